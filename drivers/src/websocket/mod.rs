//! The WebSocket driver: it sends a message, and observes the next one or the close code.

mod frames;
mod socket;

use std::{
    cell::RefCell,
    collections::HashMap,
    time::{Duration, Instant},
};

use fencepost_evidence::{Answer, Extent, Observation, Outcome, ResponseClass, Silence};
use fencepost_specs::{MessageKind, Request, WebSocketStep};
use tokio::time::timeout;
use tungstenite::handshake::{client::generate_key, derive_accept_key};

use crate::{
    Connection, SendOptions, capture,
    http::{Failure, Http},
};
use socket::{Socket, SocketEvent};

/// How long the first connection to an address listens for a greeting.
const FIRST_SILENCE: Duration = Duration::from_millis(250);
/// How long a later one waits for each greeting that the first got.
const LATE_GREETING: Duration = Duration::from_secs(2);
/// A server that goes on talking after so many messages is not greeting.
const MOST_GREETINGS: usize = 8;

/// One tester's WebSocket driver.
#[derive(Default)]
pub(crate) struct WebSockets {
    /// How many messages the server sends unasked on a new connection, by origin and path.
    greetings: RefCell<HashMap<String, usize>>,
}

/// The open connections of one case. A step takes its connection out while it uses it.
#[derive(Default)]
pub(crate) struct OpenSockets(RefCell<Vec<OpenSocket>>);

struct OpenSocket {
    handshake: Request,
    /// The server's answer to it.
    accepted: Answer,
    socket: Socket,
}

/// What came of a handshake.
enum Opening {
    Open(Box<OpenSocket>),
    /// The server refused it, or closed the connection at once.
    Ended(Box<Answer>),
}

impl OpenSockets {
    pub async fn close(&self) {
        for open in self.0.take() {
            open.socket.close().await;
        }
    }

    /// The connection that the same caller has to the same address.
    fn take(&self, handshake: &Request) -> Option<OpenSocket> {
        let mut all = self.0.borrow_mut();
        let at = all.iter().position(|OpenSocket { handshake: own, .. }| {
            (&own.address.origin, &own.address.path)
                == (&handshake.address.origin, &handshake.address.path)
                && (&own.headers, &own.session) == (&handshake.headers, &handshake.session)
        });
        Some(all.remove(at?))
    }
}

impl WebSockets {
    pub async fn perform(
        &self,
        step: &WebSocketStep,
        sockets: &OpenSockets,
        http: &Http,
        options: &SendOptions,
    ) -> Observation {
        let mut sent = http.describe(&step.handshake).await;
        sent.action = sent.action.replacen("GET http", "websocket ws", 1);
        if let Some(message) = &step.message {
            sent.body = Some(capture::excerpt_meanwhile(message.clone()).await);
            if step.kind == MessageKind::Text && !message.is_unicode() {
                return Observation::not_sent(sent, "a text message cannot hold a lone surrogate");
            }
        }
        let mut started = Instant::now();
        let outcome = match self.connection(step, sockets, http, options).await {
            Ok(Opening::Open(open)) => {
                // Listening for a greeting is no part of how long the answer took.
                started = Instant::now();
                exchange(step, *open, sockets, options).await
            }
            Ok(Opening::Ended(answer)) => Outcome::Answer(*answer),
            Err(failure) => failure.into(),
        };
        Observation::new(sent, outcome, started.elapsed())
    }

    /// The case's connection for `step`, or else a new one.
    async fn connection(
        &self,
        step: &WebSocketStep,
        sockets: &OpenSockets,
        http: &Http,
        options: &SendOptions,
    ) -> Result<Opening, Failure> {
        if matches!(options.connection, Connection::Reused)
            && let Some(open) = sockets.take(&step.handshake)
        {
            return Ok(Opening::Open(Box::new(open)));
        }
        let opening = timeout(options.timeout, shake_hands(&step.handshake, http)).await;
        let mut opening = opening.map_err(|_| no_handshake("no answer came in time"))??;
        if let (Opening::Open(open), Some(_)) = (&mut opening, &step.message)
            && let Some(closed) = self.pass_greetings(open).await?
        {
            return Ok(Opening::Ended(Box::new(closed)));
        }
        Ok(opening)
    }

    /// Reads what the server says unasked, which would otherwise pass for its yes to the first message.
    /// Gives its close, if that comes instead.
    async fn pass_greetings(&self, open: &mut OpenSocket) -> Result<Option<Answer>, Failure> {
        let url = open.handshake.address.to_url_within(1000);
        let address = &url[..url::Position::AfterPath];
        let known = self.greetings.borrow().get(address).copied();
        let patience = known.map_or(FIRST_SILENCE, |_| LATE_GREETING);
        let mut count = 0;
        while count < known.unwrap_or(MOST_GREETINGS)
            && let Ok(event) = timeout(patience, open.socket.next()).await
        {
            match event {
                SocketEvent::Message(_) => count += 1,
                SocketEvent::Closed(answer) => return Ok(Some(answer)),
                SocketEvent::Lost(failure) => return Err(failure),
            }
        }
        self.greetings
            .borrow_mut()
            .entry(address.to_owned())
            .or_insert(count);
        Ok(None)
    }
}

async fn shake_hands(handshake: &Request, http: &Http) -> Result<Opening, Failure> {
    let (mut request, key) = (handshake.clone(), generate_key());
    let headers = [
        ("Connection", "Upgrade"),
        ("Upgrade", "websocket"),
        ("Sec-WebSocket-Version", "13"),
        ("Sec-WebSocket-Key", &key),
    ];
    request.headers.retain(|(name, _)| {
        !headers
            .iter()
            .any(|(own, _)| own.eq_ignore_ascii_case(name))
    });
    request
        .headers
        .extend(headers.map(|(name, value)| (name.to_owned(), value.into())));
    let (answer, stream) = http
        .upgrade(&request)
        .await
        .map_err(|failure| match failure {
            Failure::NoAnswer(Silence::Broken, reason) => no_handshake(&reason),
            other => other,
        })?;
    let is_proved =
        answer.header("sec-websocket-accept") == Some(derive_accept_key(key.as_bytes()));
    // No message was seen, so a refusal is at most about the caller. A spec may name its status.
    let class = match answer.status.unwrap_or_default() {
        101 if is_proved => {
            return Ok(Opening::Open(Box::new(OpenSocket {
                handshake: handshake.clone(),
                accepted: answer,
                socket: Socket::new(stream),
            })));
        }
        429 => ResponseClass::Throttled,
        400..500 => ResponseClass::Unauthenticated,
        101 => return Err(no_handshake("its Sec-WebSocket-Accept is wrong")),
        status => return Err(no_handshake(&format!("status {status}"))),
    };
    let mut refusal = answer.with_class(class);
    refusal.text = "the WebSocket handshake was refused".to_owned();
    // The words are for the reader of the report, so no clause may hold or fail by their absence.
    refusal.extent = Extent::Head;
    Ok(Opening::Ended(Box::new(refusal)))
}

fn no_handshake(detail: &str) -> Failure {
    let reason = format!(
        "the WebSocket handshake failed: {detail}; check that this address serves WebSocket"
    );
    Failure::NoAnswer(Silence::Unreachable, reason)
}

async fn exchange(
    step: &WebSocketStep,
    mut open: OpenSocket,
    sockets: &OpenSockets,
    options: &SendOptions,
) -> Outcome {
    open.socket.expect(options.echo);
    let event = async {
        if let Some(gate) = options.connection.gate() {
            gate.pass().await;
        }
        if let Some(message) = &step.message
            && let Some(last) = open.socket.send(message, step.kind, options.framing).await
        {
            return last;
        }
        open.socket.next().await
    };
    let (mut answer, is_open) = match timeout(options.timeout, event).await {
        Ok(SocketEvent::Message(answer)) => (answer, true),
        Ok(SocketEvent::Closed(answer)) => (answer, false),
        Ok(SocketEvent::Lost(failure)) => return failure.into(),
        Err(_) => {
            // A late answer must not pass for that of the next message.
            sockets
                .0
                .borrow_mut()
                .extend(step.message.is_none().then_some(open));
            return capture::timed_out(options.timeout);
        }
    };
    answer.route.clone_from(&open.accepted.route);
    answer.cookies.clone_from(&open.accepted.cookies);
    if is_open && matches!(options.connection, Connection::Reused) {
        sockets.0.borrow_mut().push(open);
    } else if is_open {
        open.socket.close().await;
    }
    Outcome::Answer(answer)
}
