//! Opens connections: TCP or the proxy's tunnel, and then TLS. Every protocol starts here.

use std::sync::Arc;

use fencepost_evidence::Silence;
use fencepost_specs::{HttpVersion, TargetConfig};
use tokio_rustls::TlsConnector;
use url::Url;

use super::{
    Clients, Proxy,
    failure::{Failure, NO_HTTP2},
    stream::{self, Stream},
};

pub(super) struct Connector {
    pub setting: Arc<TargetConfig>,
    pub proxy: Option<Proxy>,
    clients: Clients,
}

impl Connector {
    pub fn new(setting: &Arc<TargetConfig>, clients: &Clients) -> Self {
        Self {
            setting: Arc::clone(setting),
            proxy: setting.hosts.proxy().map(Proxy::new),
            clients: clients.clone(),
        }
    }

    /// A stream that reaches `origin` unchanged, and on which it expects `version`.
    pub async fn open(&self, origin: &Url, version: HttpVersion) -> Result<Stream, Failure> {
        let is_secure = origin.scheme() == "https";
        let tls = is_secure.then(|| self.clients.tls(&self.setting, version));
        let tls = tls.transpose()?;
        let stream = match &self.proxy {
            Some(proxy) => proxy.tunnel(origin).await?,
            None => stream::tcp(origin).await.map_err(Failure::unreachable)?,
        };
        let Some(tls) = tls else {
            return Ok(stream);
        };
        let name = stream::host(origin)
            .try_into()
            .map_err(Failure::unreachable)?;
        let stream = TlsConnector::from(tls).connect(name, stream).await;
        let stream = stream.map_err(Failure::unreachable)?;
        if version == HttpVersion::Two && stream.get_ref().1.alpn_protocol().is_none() {
            return Err(Failure::NoAnswer(Silence::Unreachable, NO_HTTP2.to_owned()));
        }
        Ok(Box::new(stream))
    }
}
