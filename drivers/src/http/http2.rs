//! An HTTP/2 connection, which carries one request at a time.

use std::{future::poll_fn, time::Duration};

use bytes::Bytes;
use fencepost_evidence::{Answer, Silence};
use futures_util::{FutureExt, stream};
use h2::{
    Ping, PingPong, Reason, SendStream,
    client::{Builder, ResponseFuture, SendRequest},
};
use http::{Request, Uri, Version, header::HOST};
use tokio::task::JoinSet;

use super::{
    Gate,
    failure::{Failure, NO_HTTP2, root_cause},
    message::Message,
    reply,
    stream::Stream,
    upload::{self, LINGER},
};
use crate::SendOptions;

/// How much of a reply may be on its way. The protocol's own 64 KiB would slow a download.
const WINDOW: u32 = 1 << 20;

pub(super) struct Http2 {
    sender: SendRequest<Bytes>,
    pings: Option<PingPong>,
    /// Moves the frames. Dropping it closes the connection.
    _task: JoinSet<Result<(), h2::Error>>,
}

impl Http2 {
    /// Starts HTTP/2 on `stream`, for a step that has `timeout` in all.
    pub async fn new(stream: Stream, timeout: Duration) -> Result<Self, Failure> {
        let (sender, mut connection) = Builder::new()
            .enable_push(false)
            .initial_window_size(WINDOW)
            .initial_connection_window_size(WINDOW)
            .handshake(stream)
            .await
            .map_err(Failure::unreachable)?;
        let (pings, mut task) = (connection.ping_pong(), JoinSet::new());
        task.spawn(connection);
        let mut http2 = Self {
            sender,
            pings,
            _task: task,
        };
        // Until it has answered a ping, a server that hangs up has not seen the request.
        let reason = match tokio::time::timeout(timeout.mul_f32(0.9), http2.ping()).await {
            Ok(Ok(())) => return Ok(http2),
            Ok(Err(_)) => NO_HTTP2,
            Err(_) => "the server did not answer the HTTP/2 greeting",
        };
        Err(Failure::NoAnswer(Silence::Unreachable, reason.to_owned()))
    }

    /// Whether it can take another request, as far as is known.
    pub fn is_open(&mut self) -> bool {
        let ready = poll_fn(|context| self.sender.poll_ready(context));
        matches!(ready.now_or_never(), Some(Ok(())))
    }

    pub async fn send(
        &mut self,
        message: &Message,
        options: &SendOptions,
    ) -> Result<Answer, Failure> {
        let gate = options.connection.gate();
        if let Some(gate) = gate.filter(|_| message.body_size() == 0) {
            gate.pass().await;
        }
        let (response, mut stream) = self.start(message)?;
        let answer = async {
            let (head, mut body) = response.await.map_err(stream_failure)?.into_parts();
            let chunks = stream::poll_fn(|context| {
                body.poll_data(context).map_ok(|chunk| {
                    body.flow_control().release_capacity(chunk.len()).ok();
                    chunk
                })
            });
            reply::read(head, chunks, options.echo).await
        };
        upload::until_answered(write(&mut stream, message, gate), answer).await
    }

    /// Sends a `message` whose body is cut short, and hangs up.
    pub async fn abandon(mut self, message: &Message) -> Result<(), Failure> {
        let (response, mut stream) = self.start(message)?;
        let written = write(&mut stream, message, None).await;
        written.map_err(stream_failure)?;
        // A ping overtakes the frames that are queued, so the second one follows them.
        for _ in 0..2 {
            self.ping().await.map_err(stream_failure)?;
        }
        stream.send_reset(Reason::CANCEL);
        response.await.ok();
        tokio::time::timeout(LINGER, self.ping()).await.ok();
        Ok(())
    }

    fn start(&mut self, message: &Message) -> Result<(ResponseFuture, SendStream<Bytes>), Failure> {
        let unwritable = |error: &(dyn std::error::Error + 'static)| {
            Failure::NotSent(format!(
                "HTTP/2 cannot carry this request: {}",
                root_cause(error)
            ))
        };
        let request = request(message).map_err(|error| unwritable(&error))?;
        let started = self.sender.send_request(request, message.body_size() == 0);
        started.map_err(|error| match error.is_io() || error.reason().is_some() {
            true => Failure::unreachable(error),
            false => unwritable(&error),
        })
    }

    async fn ping(&mut self) -> Result<(), h2::Error> {
        let pings = self.pings.as_mut().ok_or(Reason::INTERNAL_ERROR)?;
        pings.ping(Ping::opaque()).await.map(drop)
    }
}

fn request(message: &Message) -> Result<Request<()>, http::Error> {
    let (mut uri, mut request) = (Uri::builder(), Request::builder());
    for (name, value) in &message.headers {
        if name.eq_ignore_ascii_case(HOST.as_str()) {
            uri = uri.authority(value.to_bytes());
        } else {
            // White space at either end is no part of a value, and here it would be a protocol error.
            request = request.header(name, value.to_bytes().trim_ascii());
        }
    }
    let uri = uri.scheme(message.address.origin.scheme());
    let uri = uri
        .path_and_query(message.address.path.to_bytes())
        .build()?;
    let request = request.version(Version::HTTP_2).uri(uri);
    request.method(message.method.as_str()).body(())
}

/// Sends the body as fast as the server makes room for it.
async fn write(
    stream: &mut SendStream<Bytes>,
    message: &Message,
    gate: Option<&Gate>,
) -> Result<(), h2::Error> {
    let mut left = message.body_size();
    for chunk in message.chunks() {
        let mut chunk = Bytes::from_owner(chunk);
        while !chunk.is_empty() {
            stream.reserve_capacity(chunk.len());
            while stream.capacity() == 0 {
                let room = poll_fn(|context| stream.poll_capacity(context)).await;
                room.ok_or(Reason::STREAM_CLOSED)??;
            }
            let mut part = chunk.split_to(stream.capacity().min(chunk.len()));
            left -= part.len() as u64;
            if let Some(gate) = gate.filter(|_| left == 0) {
                stream.send_data(part.split_to(part.len() - 1), false)?;
                gate.pass().await;
            }
            stream.send_data(part, left == 0)?;
        }
    }
    Ok(())
}

fn stream_failure(error: h2::Error) -> Failure {
    match error.reason() {
        // RFC 9113 promises that nothing was done with such a request.
        Some(Reason::REFUSED_STREAM) => Failure::unreachable(error),
        _ => Failure::broken(error),
    }
}
