//! Commands, replies and events as JSON over a WebSocket, which is the shape of both CDP and BiDi.

use futures_util::{SinkExt, StreamExt};
use serde_json::{Value as Json, json};
use tokio::net::TcpStream;
use tokio_tungstenite::{
    MaybeTlsStream, WebSocketStream, connect_async_with_config,
    tungstenite::{self, Message, protocol::WebSocketConfig},
};

use super::json::text;
use crate::browser::error::BrowserError;

pub(super) struct CommandSocket {
    stream: WebSocketStream<MaybeTlsStream<TcpStream>>,
    last_id: u64,
}

/// What a browser sends.
pub(super) enum Incoming {
    Reply {
        id: u64,
        result: Result<Json, BrowserError>,
    },
    Event {
        method: String,
        params: Json,
    },
}

impl CommandSocket {
    pub async fn connect(address: &str) -> Result<Self, BrowserError> {
        // A page's text or picture comes as one message, whatever its size.
        let config = WebSocketConfig::default()
            .max_message_size(None)
            .max_frame_size(None);
        let (stream, _) = connect_async_with_config(address, Some(config), true)
            .await
            .map_err(lost)?;
        Ok(Self { stream, last_id: 0 })
    }

    /// Sends a command, and gives the id of its reply. `session` is one of CDP's tabs.
    pub async fn send(
        &mut self,
        method: &str,
        params: Json,
        session: Option<&str>,
    ) -> Result<u64, BrowserError> {
        self.last_id += 1;
        let mut command = json!({ "id": self.last_id, "method": method });
        command["params"] = params;
        if let Some(session) = session {
            command["sessionId"] = json!(session);
        }
        let message = Message::text(command.to_string());
        self.stream.send(message).await.map_err(lost)?;
        Ok(self.last_id)
    }

    pub async fn receive(&mut self) -> Result<Incoming, BrowserError> {
        while let Some(message) = self.stream.next().await {
            // An event does not parse if the page put half a surrogate pair into it.
            if let Message::Text(message) = message.map_err(lost)?
                && let Ok(message @ Json::Object(_)) = serde_json::from_str(&message)
            {
                return Ok(Incoming::of(message));
            }
        }
        Err(BrowserError::Lost("it closed the connection".to_owned()))
    }
}

impl Incoming {
    fn of(mut message: Json) -> Self {
        let Some(id) = message["id"].as_u64() else {
            let method = text(&message["method"]).to_owned();
            return Self::Event {
                method,
                params: message["params"].take(),
            };
        };
        let refused = |error: &Json| Err(BrowserError::Refused(text(&error["message"]).to_owned()));
        let result = match &message["error"] {
            Json::Null => Ok(message["result"].take()),
            // BiDi puts the message beside the error's code, and CDP inside the error.
            Json::String(_) => refused(&message),
            error => refused(error),
        };
        Self::Reply { id, result }
    }
}

fn lost(error: tungstenite::Error) -> BrowserError {
    BrowserError::Lost(error.to_string())
}
