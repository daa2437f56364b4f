//! WebDriver BiDi, for what Firefox does not offer over classic WebDriver: its console, failed
//! requests, a viewport of any size and a script that runs before the page's own.
//!
//! Its messages have the shape of CDP's, so the same connection carries them.

use chromiumoxide::{
    Connection,
    error::CdpError,
    types::{CallId, CdpJsonEventMessage, Message},
};
use futures_util::StreamExt;
use serde::Deserialize;
use serde_json::{Value as Json, json};
use url::Url;

use super::{
    cdp::{MOST_LINES, text},
    link::Fault,
};

const EVENTS: &[&str] = &[
    "log.entryAdded",
    "network.fetchError",
    "network.responseCompleted",
];

pub(super) struct Bidi {
    connection: Connection<CdpJsonEventMessage>,
    /// The tab.
    context: Json,
    console: Vec<String>,
}

/// The one message that CDP has no shape for.
#[derive(Deserialize)]
struct Refusal {
    id: CallId,
    message: String,
}

impl Bidi {
    /// Connects to `address` for the tab `context`. Not every server offers that.
    pub async fn connect(address: &Url, context: Json) -> Option<Self> {
        let mut bidi = Self {
            connection: Connection::connect(address).await.ok()?,
            context,
            console: Vec::new(),
        };
        let subscription = json!({ "events": EVENTS, "contexts": [bidi.context] });
        bidi.call("session.subscribe", subscription).await.ok()?;
        Some(bidi)
    }

    async fn call(&mut self, method: &'static str, params: Json) -> Result<(), Fault> {
        let id = (self.connection)
            .submit_command(method.into(), None, params)
            .map_err(|error| Fault::Refused(error.to_string()))?;
        loop {
            match self.connection.next().await {
                Some(Ok(Message::Response(response))) if response.id == id => return Ok(()),
                Some(Ok(Message::Response(_))) => {}
                Some(Ok(Message::Event(event))) => {
                    let line = line_of(&event.method, &event.params);
                    self.console
                        .extend(line.filter(|_| self.console.len() < MOST_LINES));
                }
                Some(Err(CdpError::InvalidMessage(message, _))) => {
                    let refusal = serde_json::from_str::<Refusal>(&message).ok();
                    if let Some(refusal) = refusal.filter(|refusal| refusal.id == id) {
                        return Err(Fault::Refused(refusal.message));
                    }
                }
                Some(Err(error)) => return Err(Fault::Lost(error.to_string())),
                None => return Err(Fault::Lost("it closed the connection".to_owned())),
            }
        }
    }

    pub async fn run_in_every_page(&mut self, script: &str) -> Result<(), Fault> {
        let function = json!({ "functionDeclaration": format!("() => {{ {script} }}") });
        self.call("script.addPreloadScript", function).await
    }

    pub async fn resize(&mut self, [width, height]: [u16; 2]) -> Result<(), Fault> {
        let viewport =
            json!({ "context": self.context, "viewport": { "width": width, "height": height } });
        self.call("browsingContext.setViewport", viewport).await
    }

    pub async fn take_console(&mut self) -> Option<Vec<String>> {
        // Events are read on the way to a reply.
        self.call("session.status", json!({})).await.ok()?;
        Some(std::mem::take(&mut self.console))
    }
}

fn line_of(event: &str, params: &Json) -> Option<String> {
    let (url, status) = (
        text(&params["request"]["url"]),
        params["response"]["status"].as_u64(),
    );
    match event {
        "log.entryAdded" if params["level"] == "error" => Some(text(&params["text"]).to_owned()),
        "network.fetchError" => Some(format!("{url} - {}", text(&params["errorText"]))),
        "network.responseCompleted" => status
            .filter(|status| *status >= 400)
            .map(|status| format!("{url} - status {status}")),
        _ => None,
    }
}
