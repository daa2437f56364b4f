//! The HTTP driver. Nothing is retried, rewritten or followed unless the spec says so.

#[cfg(feature = "browser")]
mod browser_cookie;
mod coding;
mod connector;
mod cookies;
mod failure;
mod gate;
mod http1;
mod http2;
mod message;
mod multipart;
mod pool;
mod proxy;
mod redirect;
mod reply;
mod set_cookie;
mod stream;
mod tls;
mod upgrade;
mod upload;

use std::{pin::pin, sync::Arc, time::Instant};

use fencepost_evidence::{Answer, Extent, Observation, Outcome, ResponseClass, Route, Silence};
use fencepost_specs::{HttpVersion, Redirects, Request, TargetConfig};
use url::{Position, Url};

use crate::{Connection, Framing, SendOptions, capture};
#[cfg(feature = "browser")]
pub(crate) use browser_cookie::BrowserCookie;
use connector::Connector;
pub use cookies::Cookies;
pub(crate) use failure::Failure;
pub use gate::Gate;
use http1::Http1;
use http2::Http2;
use message::Message;
pub use message::encoded_body;
use pool::{Channel, Pool};
pub(crate) use proxy::Proxy;
#[cfg(feature = "browser")]
pub(crate) use proxy::basic_authorization;
pub(crate) use reply::class_of;
pub(crate) use stream::Stream;
pub use tls::Clients;

/// A larger request may be answered before it has been sent in full.
const LARGEST_ORDINARY: u64 = 60_000;
/// After these, as after any 5xx, servers close the connection and do not always say so.
const CLOSING_STATUSES: &[i32] = &[408, 413, 414, 431];

pub(crate) struct Http {
    connector: Connector,
    pool: Pool,
    pub cookies: Cookies,
}

/// What a request needs of its connection.
#[derive(Clone, Copy, PartialEq)]
enum Need {
    /// Nothing: any client could have sent it.
    Ordinary,
    /// One of its own, with nothing in between that reads it.
    Exclusive,
}

impl Http {
    pub fn new(setting: &Arc<TargetConfig>, clients: &Clients) -> Self {
        Self {
            connector: Connector::new(setting, clients),
            pool: Pool::default(),
            cookies: Cookies::default(),
        }
    }

    pub async fn send(&self, request: &Request, options: &SendOptions) -> Observation {
        let mut message = Message::new(request);
        if options.framing == Framing::Packed {
            message.pack().await;
        }
        message.cut = request.drop_after.map(|it| it.of(message.body_size()));
        let url = message.address.to_url_within(LARGEST_ORDINARY);
        let first = self.hop(request, &message, &url, options);
        let sent = first.to_sent();
        if let Some(obstacle) = multipart::obstacle(request) {
            return Observation::not_sent(sent.await, obstacle);
        }
        self.pool.wait_for_hang_up(&first.address.origin).await;
        // Pinned where it is made, or each future round it would hold and move a copy.
        let answer = pin!(async {
            match first.cut {
                Some(cut) => Box::pin(self.abandon(&first, cut, options)).await,
                None => self.follow(request, message, first, url, options).await,
            }
        });
        let exchange = async {
            let started = Instant::now();
            let answer = tokio::time::timeout(options.timeout, answer).await;
            (answer, started.elapsed())
        };
        let (sent, (answer, elapsed)) = tokio::join!(sent, exchange);
        let outcome = match answer {
            Ok(answer) => answer.map_or_else(Outcome::from, Outcome::Answer),
            Err(_) => capture::timed_out(options.timeout),
        };
        Observation::new(sent, outcome, elapsed)
    }

    /// Forgets the open connections, which whatever just happened may have ended.
    pub fn close_connections(&self) {
        self.pool.close();
    }

    /// `message` as it goes to `url`.
    fn hop(
        &self,
        request: &Request,
        message: &Message,
        url: &Url,
        options: &SendOptions,
    ) -> Message {
        let cookies = self.cookies.for_url(&request.session, url);
        let version = self.connector.setting.http_version_for(url);
        message.completed(&cookies, options.framing, version)
    }

    async fn follow(
        &self,
        request: &Request,
        mut message: Message,
        mut hop: Message,
        mut url: Url,
        options: &SendOptions,
    ) -> Result<Answer, Failure> {
        let mut resends = 0;
        let route = Route::Request {
            method: request.method.clone(),
            url: url.clone(),
        };
        for redirects in 0..=redirect::MOST {
            let need = Need::of(&message, &url, options);
            let mut answer = match self.send_once(&hop, need, options).await {
                Err(failure) if redirects > 0 => return Err(failure.after_a_redirect()),
                answer => answer?,
            };
            if hop.method == "HEAD" {
                // The page has a text, and no clause can look into it.
                answer.extent = Extent::Head;
            }
            (answer.redirects, answer.resends) = (redirects, resends);
            answer.cookies = self.cookies.store(&request.session, &url, &answer.headers);
            answer.location = redirect::location(&answer, &url);
            let next = answer.location.clone();
            let Some(next) = next.filter(|_| request.redirects == Redirects::Follow) else {
                answer.route = Some(route);
                return Ok(answer);
            };
            message.redirect(&next, answer.status);
            resends += usize::from(message.method == request.method);
            url = next;
            hop = self.hop(request, &message, &url, options);
        }
        let reason = format!("more than {} redirects", redirect::MOST);
        Err(Failure::NoAnswer(Silence::Broken, reason))
    }

    async fn send_once(
        &self,
        hop: &Message,
        need: Need,
        options: &SendOptions,
    ) -> Result<Answer, Failure> {
        self.check(hop)?;
        let origin = &hop.address.origin;
        let kept = match need {
            Need::Ordinary => self.pool.take(origin).await,
            Need::Exclusive => None,
        };
        let is_kept = kept.is_some();
        let mut channel = match kept {
            Some(channel) => channel,
            None => Box::pin(self.connect(hop, need, options)).await?,
        };
        let answer = channel.send(hop, options).await;
        if is_kept && answer.is_err() {
            self.pool.distrust(origin);
        }
        let answer = answer?;
        let status = answer.status.unwrap_or_default();
        let is_forwarded = channel.is_forwarded();
        // Some proxies read only a connection's first request, and would hand the target their password.
        let may_stay = need == Need::Ordinary && !is_forwarded;
        if may_stay && status < 500 && !CLOSING_STATUSES.contains(&status) {
            self.pool.keep(origin, channel, &answer);
        }
        if let Some(proxy) = self.connector.proxy.as_ref().filter(|_| is_forwarded) {
            proxy.check_status(status, origin).await?;
        }
        Ok(answer)
    }

    async fn abandon(
        &self,
        hop: &Message,
        cut: u64,
        options: &SendOptions,
    ) -> Result<Answer, Failure> {
        self.check(hop)?;
        let size = hop.body_size();
        if cut >= size {
            let reason = format!("`drop_after` must be less than the body, which has {size} bytes");
            return Err(Failure::NotSent(reason));
        }
        let channel = self.connect(hop, Need::Exclusive, options).await?;
        channel.abandon(hop).await.map_err(|_| {
            let reason = "the server hung up before `drop_after` was reached; check the request";
            Failure::NoAnswer(Silence::Disturbed, reason.to_owned())
        })?;
        Ok(Answer::new(ResponseClass::Succeeded, None, String::new()))
    }

    fn check(&self, hop: &Message) -> Result<(), Failure> {
        let allowed = self.connector.setting.hosts.check(&hop.address.origin);
        allowed.map_err(|forbidden| Failure::NotSent(forbidden.to_string()))?;
        hop.check_head()
    }

    async fn connect(
        &self,
        hop: &Message,
        need: Need,
        options: &SendOptions,
    ) -> Result<Channel, Failure> {
        if need == Need::Exclusive {
            // A server that takes one connection at a time would wait on an idle one.
            self.pool.close();
        }
        let (origin, connector) = (&hop.address.origin, &self.connector);
        let open = || connector.open(origin, hop.version);
        if hop.version == HttpVersion::Two {
            return Ok(Channel::Two(
                Http2::new(open().await?, options.timeout).await?,
            ));
        }
        let connection = match connector
            .proxy
            .as_ref()
            .filter(|_| origin.scheme() == "http")
        {
            None => Http1::new(open().await?).await?,
            // A proxy tidies what it reads, so an odd request takes a tunnel if it can have one.
            Some(_)
                if need == Need::Exclusive
                    && let Ok(tunnel) = open().await =>
            {
                Http1::new(tunnel).await?
            }
            Some(proxy) => Http1::new(proxy.open().await?)
                .await?
                .forwarding(proxy.credentials()),
        };
        Ok(Channel::One(Box::new(connection)))
    }
}

impl Need {
    /// What `message`, as the spec wrote it, needs on its way to `url`.
    fn of(message: &Message, url: &Url, options: &SendOptions) -> Self {
        let is_ordinary = message.head_size().saturating_add(message.body_size())
            <= LARGEST_ORDINARY
            && matches!(options.connection, Connection::Reused)
            && matches!(options.framing, Framing::Length | Framing::Fragmented)
            && !message.states_own_framing()
            && !message.has("connection")
            && url[Position::BeforePath..Position::AfterQuery].as_bytes()
                == message.address.path.to_bytes();
        if is_ordinary {
            Self::Ordinary
        } else {
            Self::Exclusive
        }
    }
}
