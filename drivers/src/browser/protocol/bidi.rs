//! WebDriver BiDi, for what Firefox does not offer over classic WebDriver: its console, failed
//! requests, a viewport of any size and a script that runs before the page's own.

use serde_json::{Value as Json, json};
use url::Url;

use super::{
    interface::{MOST_CONSOLE_LINES, text},
    socket::{CommandSocket, Incoming},
};
use crate::browser::error::BrowserError;

const EVENTS: &[&str] = &[
    "log.entryAdded",
    "network.fetchError",
    "network.responseCompleted",
];

pub(super) struct Bidi {
    socket: CommandSocket,
    /// The tab.
    context: Json,
    console: Vec<String>,
}

impl Bidi {
    /// Connects to `address` for the tab `context`.
    pub async fn connect(address: &Url, context: Json) -> Result<Self, BrowserError> {
        let mut bidi = Self {
            socket: CommandSocket::connect(address.as_str()).await?,
            context,
            console: Vec::new(),
        };
        let subscription = json!({ "events": EVENTS, "contexts": [bidi.context] });
        bidi.call("session.subscribe", subscription).await?;
        Ok(bidi)
    }

    async fn call(&mut self, method: &str, params: Json) -> Result<(), BrowserError> {
        let awaited = self.socket.send(method, params, None).await?;
        loop {
            match self.socket.receive().await? {
                Incoming::Reply { id, result } if id == awaited => return result.map(drop),
                Incoming::Reply { .. } => {}
                Incoming::Event { method, params } => {
                    let line = line_of(&method, &params);
                    self.console
                        .extend(line.filter(|_| self.console.len() < MOST_CONSOLE_LINES));
                }
            }
        }
    }

    pub async fn run_in_every_page(&mut self, script: &str) -> Result<(), BrowserError> {
        let function = json!({ "functionDeclaration": format!("() => {{ {script} }}") });
        self.call("script.addPreloadScript", function).await
    }

    pub async fn resize(&mut self, [width, height]: [u16; 2]) -> Result<(), BrowserError> {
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
