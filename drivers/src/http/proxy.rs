//! The HTTP proxy that the user has named.

use std::sync::atomic::{AtomicBool, Ordering};

use base64::{Engine, engine::general_purpose::STANDARD};
use fencepost_evidence::Silence;
use fencepost_specs::Text;
use http::StatusCode;
use percent_encoding::percent_decode_str;
use url::Url;

use super::{
    failure::{Failure, root_cause},
    http1::{self, Http1},
    stream::{self, Stream},
};

pub(crate) struct Proxy {
    url: Url,
    has_been_reached: AtomicBool,
}

impl Proxy {
    pub fn new(url: &Url) -> Self {
        Self {
            url: url.clone(),
            has_been_reached: AtomicBool::default(),
        }
    }

    /// A stream to the proxy itself, for requests that name a whole URL.
    pub async fn open(&self) -> Result<Stream, Failure> {
        let stream = stream::tcp(&self.url).await.map_err(|error| {
            // A proxy that goes away in the middle of a run must not read as a target that has died.
            let silence = match self.has_been_reached.load(Ordering::Relaxed) {
                true => Silence::Disturbed,
                false => Silence::Unreachable,
            };
            let (address, cause) = (authority(&self.url), root_cause(&error));
            Failure::NoAnswer(
                silence,
                format!("the proxy at {address} cannot be reached: {cause}"),
            )
        })?;
        self.has_been_reached.store(true, Ordering::Relaxed);
        Ok(stream)
    }

    /// A stream to `origin`.
    pub async fn tunnel(&self, origin: &Url) -> Result<Stream, Failure> {
        let mut connection = Http1::new(self.open().await?).await?;
        let target = Text::from(authority(origin));
        let headers = [
            Some(("Host".to_owned(), target.clone())),
            self.credentials(),
        ];
        let head = http1::head("CONNECT", target, headers.iter().flatten());
        let reply = connection.ask("CONNECT", head).await.map_err(|_| {
            let reason = "the proxy did not answer CONNECT; check that it is an HTTP proxy";
            Failure::NoAnswer(Silence::Unreachable, reason.to_owned())
        })?;
        if !reply.status.is_success() {
            return Err(Failure::ProxyRefused(reply.status));
        }
        Ok(connection.into_stream())
    }

    /// The header that presents the user and password in the proxy's URL, if it has them.
    pub fn credentials(&self) -> Option<(String, Text)> {
        basic_authorization(&self.url).map(|it| ("Proxy-Authorization".to_owned(), it.into()))
    }

    /// Refuses a `status` that the proxy made up, which must not pass for that of `origin`.
    pub async fn check_status(&self, status: i32, origin: &Url) -> Result<(), Failure> {
        let is_gateway_error = |status| matches!(status, 500 | 502..=504);
        if status == 407 {
            return Err(Failure::ProxyRefused(
                StatusCode::PROXY_AUTHENTICATION_REQUIRED,
            ));
        }
        if is_gateway_error(status)
            && let Err(Failure::ProxyRefused(status)) = Box::pin(self.tunnel(origin)).await
            && is_gateway_error(status.as_u16().into())
        {
            let reason = "the proxy cannot reach the target".to_owned();
            return Err(Failure::NoAnswer(Silence::Broken, reason));
        }
        Ok(())
    }
}

fn authority(url: &Url) -> String {
    let port = url.port_or_known_default().unwrap_or_default();
    format!("{}:{port}", url.host_str().unwrap_or_default())
}

/// The header value that presents the user and password in `url`, if it has them.
pub(crate) fn basic_authorization(url: &Url) -> Option<String> {
    let pair = format!("{}:{}", url.username(), url.password().unwrap_or(""));
    let encoded = STANDARD.encode(Vec::from_iter(percent_decode_str(&pair)));
    (pair != ":").then(|| format!("Basic {encoded}"))
}
