//! The WebSocket verb.

use super::{Action, Conventions, Driver, Reach, Request, Variant, VerbSet, address::Schemes};
use crate::{
    Phase, Text, Value,
    read::{Reader, Table, keys},
};

/// A message to send on a WebSocket, or just a wait for the next one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct WebSocketStep {
    /// The request that opens the connection, to the `http` or `https` form of its address.
    pub handshake: Request,
    /// What to send.
    pub message: Option<Text>,
    /// How to send it.
    pub kind: MessageKind,
    written: Option<Value>,
}

/// The two kinds of message that WebSocket has.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MessageKind {
    /// UTF-8.
    Text,
    /// Any bytes.
    Binary,
}

/// The close codes for a broken policy and for a message that is too big.
const REFUSALS: &[i32] = &[1008, 1009];

pub(super) const VERBS: VerbSet = VerbSet {
    driver: Driver::WebSocket,
    name: "websocket",
    verbs: &keys! { "websocket verbs":
        /// Connects to this path or ws:// URL, and observes the next message or the close code.
        websocket: Text,
    },
    options: &keys! { "websocket options":
        /// What to send first. A table or a list goes as JSON.
        message: Any,
        /// Whether the message is binary. The default is text.
        binary: Flag,
        /// The query's fields. A list repeats its name.
        query: Fields,
        /// The request's headers.
        headers: Fields,
        /// A bearer token, or false to send none.
        bearer: Either(&[Text, Flag]),
        /// Basic authentication: ["user", "password"], "user:password" or a table.
        basic: Either(&[OneOrMany(&Text), Table(&super::credentials::BASIC_KEYS)]),
        /// Steps with the same session share cookies. With false, none are sent.
        session: Either(&[Text, Flag]),
    },
    phase: Phase::Harmless,
    reach: Reach::TargetOnly,
    conventions: &Conventions {
        accepted: None,
        refused_value: REFUSALS,
        refused_attempt: REFUSALS,
        framings: &[(Variant::Fragmented, &["message"])],
    },
    read,
};

impl WebSocketStep {
    pub(super) fn visit_fields(&self, visit: &mut dyn FnMut(&str, &Text)) {
        self.handshake.visit_fields(visit);
        if let Some(message) = &self.written {
            message.visit_fields("", visit);
        }
    }
}

fn read(verb: &'static str, table: &mut Table<'_>, reader: &mut Reader) -> Option<Action> {
    let written = table.optional::<Value>("message", reader);
    let kind = match table.optional("binary", reader) {
        Some(true) => MessageKind::Binary,
        Some(false) | None => MessageKind::Text,
    };
    Some(Action::WebSocket(Box::new(WebSocketStep {
        handshake: Request::read_head(verb, Schemes::WebSocket, table, reader)?,
        message: written.as_ref().map(Value::to_text),
        kind,
        written,
    })))
}
