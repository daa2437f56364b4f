//! A tester's idle connections.

use std::{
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
    pub async fn take(&self, origin: &Url) -> Option<Channel> {
        loop {
            let mut idle = {
                let all = &mut lock(&self.0).idle;
                all.remove(all.iter().rposition(|idle| idle.origin == *origin)?)
            };
            // Lets the runtime learn of a server that has hung up meanwhile.
            tokio::task::yield_now().await;
            if idle.since.elapsed() < IDLE && idle.channel.is_open() {
                return Some(idle.channel);
            }
        }
    }

    pub fn keep(&self, origin: &Url, mut channel: Channel) {
        if !channel.is_open() {
            return;
        }
        let (mut state, origin, since) = (lock(&self.0), origin.clone(), Instant::now());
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
