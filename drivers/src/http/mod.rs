//! The HTTP driver. Nothing is retried, rewritten or followed unless the spec says so.

#[cfg(feature = "browser")]
mod browser_cookie;
mod cookies;
mod exact;
mod gate;
mod message;
mod pooled;
mod reply;
mod tls;

use std::{sync::Arc, time::Instant};

use fencepost_evidence::{Answer, Extent, Observation, Outcome, Route, Silence};
use fencepost_specs::{Address, Redirects, Request, TargetConfig};
use url::{Position, Url};

use crate::{Connection, Framing, SendOptions, capture};
pub use cookies::Cookies;
pub use gate::Gate;
use message::Message;
pub use message::encoded_body;
pub use pooled::Clients;
use pooled::Pool;
#[cfg(feature = "browser")]
pub(crate) use {browser_cookie::BrowserCookie, reply::class_of};

const MOST_REDIRECTS: usize = 10;
/// A larger request may be answered before it has been sent in full.
const LARGEST_POOLED: u64 = 60_000;

pub(crate) struct Http {
    setting: Arc<TargetConfig>,
    clients: Clients,
    pool: Pool,
    pub cookies: Cookies,
}

impl Http {
    pub fn new(setting: &Arc<TargetConfig>, clients: &Clients) -> Self {
        Self {
            setting: Arc::clone(setting),
            clients: clients.clone(),
            pool: Pool::default(),
            cookies: Cookies::default(),
        }
    }

    pub async fn send(&self, request: &Request, options: &SendOptions) -> Observation {
        let mut message = Message::new(request);
        if options.framing == Framing::Packed {
            message.pack().await;
        }
        let url = message.address.to_url_within(LARGEST_POOLED);
        let first = message.completed(
            &self.cookies.for_url(&request.session, &url),
            options.framing,
        );
        let sent = first.to_sent();
        if let Some(obstacle) = message::multipart_obstacle(request) {
            return Observation::not_sent(sent.await, obstacle);
        }
        let exchange = async {
            let started = Instant::now();
            let outcome = self.follow(request, message, first, url, options);
            let outcome = tokio::time::timeout(options.timeout, outcome).await;
            (outcome, started.elapsed())
        };
        let (sent, (outcome, elapsed)) = tokio::join!(sent, exchange);
        let outcome = outcome.unwrap_or_else(|_| capture::timed_out(options.timeout));
        Observation::new(sent, outcome, elapsed)
    }

    /// Forgets the open connections, which whatever just happened may have ended.
    pub fn close_connections(&self) {
        self.pool.close();
    }

    async fn follow(
        &self,
        request: &Request,
        mut message: Message,
        mut hop: Message,
        mut url: Url,
        options: &SendOptions,
    ) -> Outcome {
        let mut resends = 0;
        let route = Route::Request {
            method: request.method.clone(),
            url: url.clone(),
        };
        for redirects in 0..=MOST_REDIRECTS {
            let mut answer = match self.send_once(&message, &hop, &url, options).await {
                Outcome::Answer(answer) => answer,
                // The first request did arrive, and may have made something.
                Outcome::NoAnswer(Silence::Unreachable, reason) if redirects > 0 => {
                    return Outcome::NoAnswer(
                        Silence::Broken,
                        format!("after a redirect, {reason}"),
                    );
                }
                Outcome::NotSent(reason) if redirects > 0 => return not_followed(reason),
                silence => return silence,
            };
            if hop.method == "HEAD" {
                // The page has a text, and no clause can look into it.
                answer.extent = Extent::Head;
            }
            (answer.redirects, answer.resends) = (redirects, resends);
            answer.cookies = self.cookies.store(&request.session, &url, &answer.headers);
            answer.location = redirect(&answer, &url);
            let next = answer.location.clone();
            let Some(next) = next.filter(|_| request.redirects == Redirects::Follow) else {
                answer.route = Some(route);
                return Outcome::Answer(answer);
            };
            if let Err(forbidden) = self.setting.hosts.check(&next) {
                return not_followed(forbidden);
            }
            message.redirect(&next, answer.status);
            resends += usize::from(message.method == request.method);
            url = next;
            hop = message.completed(
                &self.cookies.for_url(&request.session, &url),
                options.framing,
            );
        }
        Outcome::NoAnswer(
            Silence::Broken,
            format!("more than {MOST_REDIRECTS} redirects"),
        )
    }

    /// `hop` is `written` with the headers that fencepost adds.
    async fn send_once(
        &self,
        written: &Message,
        hop: &Message,
        url: &Url,
        options: &SendOptions,
    ) -> Outcome {
        let prepared = self
            .setting
            .hosts
            .check(url)
            .map_err(|forbidden| forbidden.to_string());
        let prepared = prepared.and_then(|()| {
            Ok((
                hop.checked_headers()?,
                self.clients.tls(url, &self.setting.trust)?,
            ))
        });
        let (headers, tls) = match prepared {
            Ok(prepared) => prepared,
            Err(reason) => return Outcome::NotSent(reason),
        };
        let is_small = hop
            .head_size()
            .saturating_add(hop.body.as_ref().map_or(0, |body| body.len()))
            <= LARGEST_POOLED;
        let is_ordinary = is_small
            && matches!(options.connection, Connection::Reused)
            && options.framing == Framing::Length
            && !written.states_own_framing()
            && url[Position::BeforePath..Position::AfterQuery].as_bytes()
                == hop.address.path.to_bytes()
            && url.as_str().parse::<http::Uri>().is_ok();
        if is_ordinary {
            return self
                .pool
                .send(hop, url.clone(), headers, tls, options.echo)
                .await;
        }
        // A server that takes one connection at a time would wait on an idle one for ever.
        self.pool.close();
        Box::pin(exact::send(hop, tls, options)).await
    }
}

fn not_followed(reason: impl std::fmt::Display) -> Outcome {
    Outcome::NoAnswer(
        Silence::Disturbed,
        format!("the redirect was not followed: {reason}"),
    )
}

fn redirect(answer: &Answer, from: &Url) -> Option<Url> {
    let location = answer
        .header("location")
        .filter(|_| matches!(answer.status, Some(301..=303 | 307 | 308)))?;
    from.join(&location)
        .ok()
        .filter(|url| ["http", "https"].contains(&url.scheme()))
}

impl Message {
    /// Changes the message as a browser does when it follows a redirect with `status`.
    fn redirect(&mut self, to: &Url, status: Option<i32>) {
        let mut dropped = Vec::new();
        if status == Some(303) && self.method != "HEAD"
            || matches!(status, Some(301 | 302)) && self.method == "POST"
        {
            (self.method, self.body, self.packed) = ("GET".to_owned(), None, None);
            dropped.extend([
                "content-type",
                "content-length",
                "content-encoding",
                "transfer-encoding",
            ]);
        }
        if to.origin() != self.address.origin.origin() {
            self.headers.retain(|(name, _)| {
                ["content-type", "accept", "user-agent"].contains(&name.to_lowercase().as_str())
            });
        }
        self.headers
            .retain(|(name, _)| !dropped.contains(&name.to_lowercase().as_str()));
        self.address = Address::of(to);
    }
}
