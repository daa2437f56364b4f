//! Sends ordinary requests over connections that are kept open.

use std::{cell::RefCell, collections::HashMap, rc::Rc, sync::Arc, time::Duration};

use fencepost_evidence::{Outcome, Silence};
use fencepost_specs::Trust;
use http::{HeaderName, HeaderValue};
use reqwest::{Client, redirect, retry};
use tokio_rustls::rustls::ClientConfig;
use url::Url;

use super::{message::Message, reply, tls};
use crate::Echo;

/// Shorter than any common server's keep-alive (gunicorn's is 2 s), so that a connection is never
/// used just as the server closes it.
const IDLE: Duration = Duration::from_millis(900);
/// After these, as after any 5xx, servers close the connection and do not always say so.
const CLOSING_STATUSES: &[i32] = &[408, 413, 414, 431];

/// TLS settings, which are slow to build and so are shared by all testers.
#[derive(Clone, Debug, Default)]
pub struct Clients(Rc<RefCell<HashMap<Trust, Built>>>);

/// TLS settings, or why there are none.
type Built = Result<Arc<ClientConfig>, String>;

impl Clients {
    /// The TLS settings for `url`; none for plain HTTP.
    pub(super) fn tls(
        &self,
        url: &Url,
        trust: &Trust,
    ) -> Result<Option<Arc<ClientConfig>>, String> {
        let config = || {
            self.0
                .borrow_mut()
                .entry(trust.clone())
                .or_insert_with(|| tls::config(trust).map(Arc::new))
                .clone()
        };
        (url.scheme() == "https").then(config).transpose()
    }
}

/// A tester's open connections, by origin.
#[derive(Default)]
pub(super) struct Pool(RefCell<HashMap<Url, Client>>);

impl Pool {
    pub async fn send(
        &self,
        message: &Message,
        url: Url,
        headers: Vec<(HeaderName, HeaderValue)>,
        tls: Option<Arc<ClientConfig>>,
        echo: Echo,
    ) -> Outcome {
        let origin = &message.address.origin;
        let client = match self.client(origin, tls) {
            Ok(client) => client,
            Err(error) => return Outcome::NotSent(reply::root_cause(&error)),
        };
        let mut request = reqwest::Request::new(message.method.parse().unwrap_or_default(), url);
        request.headers_mut().extend(headers);
        *request.body_mut() = message.body.as_ref().map(|body| body.to_bytes().into());
        let outcome = match client.execute(request).await {
            Ok(response) => reply::read(http::Response::from(response), echo).await,
            Err(error) if error.is_connect() => {
                Outcome::NoAnswer(Silence::Unreachable, reply::root_cause(&error))
            }
            Err(error) => Outcome::NoAnswer(Silence::Broken, reply::root_cause(&error)),
        };
        let status = match &outcome {
            // The client itself drops a connection whose end was announced.
            Outcome::Answer(answer)
                if answer
                    .header("connection")
                    .is_some_and(|it| it.eq_ignore_ascii_case("close")) =>
            {
                return outcome;
            }
            Outcome::Answer(answer) => answer.status,
            Outcome::NoAnswer(..) | Outcome::NotSent(_) => None,
        };
        if status.is_none_or(|status| status >= 500 || CLOSING_STATUSES.contains(&status)) {
            self.0.borrow_mut().remove(origin);
        }
        outcome
    }

    /// Closes every connection.
    pub fn close(&self) {
        self.0.borrow_mut().clear();
    }

    fn client(&self, origin: &Url, tls: Option<Arc<ClientConfig>>) -> reqwest::Result<Client> {
        if let Some(client) = self.0.borrow().get(origin) {
            return Ok(client.clone());
        }
        let builder = Client::builder()
            .redirect(redirect::Policy::none())
            .retry(retry::never())
            .no_proxy()
            .no_gzip()
            .no_brotli()
            .no_deflate()
            .no_zstd()
            .http1_only()
            .http1_title_case_headers()
            // Each step has a timeout of its own, so these would only cost system calls.
            .tcp_keepalive(None)
            .tcp_keepalive_interval(None)
            .tcp_keepalive_retries(None)
            .pool_idle_timeout(IDLE);
        let client = match tls {
            Some(tls) => builder.tls_backend_preconfigured(ClientConfig::clone(&tls)),
            None => builder.tls_certs_only([]),
        };
        let client = client.build()?;
        self.0.borrow_mut().insert(origin.clone(), client.clone());
        Ok(client)
    }
}
