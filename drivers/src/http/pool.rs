//! A tester's idle connections.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use fencepost_evidence::Answer;
use url::Url;

use super::{failure::Failure, http1::Http1, http2::Http2, message::Message};
use crate::SendOptions;

/// Shorter than any common server's keep-alive (gunicorn's is 2 s), so that a connection is never
/// used just as the server closes it.
const IDLE: Duration = Duration::from_millis(900);
/// How long a server gets to hang up after a reply, before it is trusted not to.
const TIME_TO_HANG_UP: Duration = Duration::from_millis(50);

/// Whether a server leaves a connection open after a reply. One that does not may never say so, and a
/// request that meets it hanging up gets no answer.
#[derive(Clone, Copy, PartialEq)]
enum Persistence {
    KeepsOpen,
    HangsUp,
}

/// A connection in either version of HTTP.
pub(super) enum Channel {
    One(Box<Http1>),
    Two(Http2),
}

struct Idle {
    origin: Url,
    channel: Channel,
    since: Instant,
}

#[derive(Default)]
struct PoolState {
    idle: Vec<Idle>,
    /// What is known of each origin.
    servers: HashMap<Url, Persistence>,
    is_watched: bool,
}

#[derive(Default)]
pub(super) struct Pool(Arc<Mutex<PoolState>>);

impl Channel {
    pub async fn send(
        &mut self,
        message: &Message,
        options: &SendOptions,
    ) -> Result<Answer, Failure> {
        match self {
            Self::One(connection) => connection.send(message, options).await,
            Self::Two(connection) => Box::pin(connection.send(message, options)).await,
        }
    }

    pub async fn abandon(self, message: &Message) -> Result<(), Failure> {
        match self {
            Self::One(connection) => connection.abandon(message).await,
            Self::Two(connection) => connection.abandon(message).await,
        }
    }

    /// Whether a proxy reads its requests and sends them on.
    pub fn is_forwarded(&self) -> bool {
        matches!(self, Self::One(connection) if connection.proxy_headers.is_some())
    }

    fn is_open(&mut self) -> bool {
        match self {
            Self::One(connection) => connection.is_open(),
            Self::Two(connection) => connection.is_open(),
        }
    }
}

impl Pool {
    /// Gives a new server the time to hang up. This is apart from [`Self::take`], so that no request is timed with it.
    pub async fn wait_for_hang_up(&self, origin: &Url) {
        let since = {
            let state = lock(&self.0);
            let idle = state.idle.iter().find(|idle| idle.origin == *origin);
            match idle.filter(|_| !state.servers.contains_key(origin)) {
                Some(idle) => idle.since,
                None => return,
            }
        };
        tokio::time::sleep_until((since + TIME_TO_HANG_UP).into()).await;
        let servers = &mut lock(&self.0).servers;
        servers
            .entry(origin.clone())
            .or_insert(Persistence::KeepsOpen);
    }

    pub async fn take(&self, origin: &Url) -> Option<Channel> {
        loop {
            let mut idle = {
                let all = &mut lock(&self.0).idle;
                all.remove(all.iter().rposition(|idle| idle.origin == *origin)?)
            };
            // Lets the runtime learn of a server that has hung up meanwhile.
            tokio::task::yield_now().await;
            match (idle.since.elapsed() < IDLE, idle.channel.is_open()) {
                (true, true) => return Some(idle.channel),
                (true, false) => self.distrust(origin),
                (false, _) => {}
            }
        }
    }

    /// Keeps no more connections to `origin`, which has closed one without a word.
    pub fn distrust(&self, origin: &Url) {
        let mut state = lock(&self.0);
        state.idle.retain(|idle| idle.origin != *origin);
        state.servers.insert(origin.clone(), Persistence::HangsUp);
    }

    /// Keeps `channel`, on which `answer` has come.
    pub fn keep(&self, origin: &Url, mut channel: Channel, answer: &Answer) {
        let mut state = lock(&self.0);
        let is_promised = || {
            let says = answer.header("connection").unwrap_or_default();
            matches!(channel, Channel::Two(_)) || says.eq_ignore_ascii_case("keep-alive")
        };
        match state.servers.get(origin) {
            Some(Persistence::HangsUp) => return,
            None if is_promised() => {
                state.servers.insert(origin.clone(), Persistence::KeepsOpen);
            }
            Some(Persistence::KeepsOpen) | None => {}
        }
        if !channel.is_open() {
            return;
        }
        let (origin, since) = (origin.clone(), Instant::now());
        state.idle.push(Idle {
            origin,
            channel,
            since,
        });
        if !std::mem::replace(&mut state.is_watched, true) {
            tokio::spawn(close_when_idle(Arc::clone(&self.0)));
        }
    }

    /// Closes every connection.
    pub fn close(&self) {
        lock(&self.0).idle.clear();
    }
}

/// A server that takes one connection at a time would wait on an idle one for ever.
async fn close_when_idle(state: Arc<Mutex<PoolState>>) {
    loop {
        tokio::time::sleep(IDLE / 2).await;
        let mut state = lock(&state);
        state.idle.retain(|idle| idle.since.elapsed() < IDLE);
        if state.idle.is_empty() {
            state.is_watched = false;
            return;
        }
    }
}

fn lock(state: &Mutex<PoolState>) -> MutexGuard<'_, PoolState> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}
