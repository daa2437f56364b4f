//! WebDriver BiDi, for what Firefox does not offer over classic WebDriver: its console, failed
//! requests, its accessibility tree, a viewport of any size and a script that runs before the page's own.

use serde_json::{Value as Json, json};
use url::Url;

use super::{
    interface::MOST_CONSOLE_LINES,
    json::text,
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
    pub address: String,
    console: Vec<String>,
}

impl Bidi {
    pub async fn connect(address: &Url) -> Result<Self, BrowserError> {
        let mut bidi = Self {
            socket: CommandSocket::connect(address.as_str()).await?,
            address: address.to_string(),
            console: Vec::new(),
        };
        bidi.call("session.subscribe", json!({ "events": EVENTS }))
            .await?;
        Ok(bidi)
    }

    pub async fn call(&mut self, method: &str, params: Json) -> Result<Json, BrowserError> {
        let awaited = self.socket.send(method, params, None).await?;
        loop {
            match self.socket.receive().await? {
                Incoming::Reply { id, result } if id == awaited => return result,
                Incoming::Reply { .. } => {}
                Incoming::Event { method, params } => {
                    let line = line_of(&method, &params);
                    self.console
                        .extend(line.filter(|_| self.console.len() < MOST_CONSOLE_LINES));
                }
            }
        }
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
        // A request is called off when its page goes, or when it turns into a download.
        "network.fetchError" => Some(text(&params["errorText"]))
            .filter(|error| *error != "NS_BINDING_ABORTED")
            .map(|error| format!("{url} - {error}")),
        "network.responseCompleted" => status
            .filter(|status| *status >= 400)
            .map(|status| format!("{url} - status {status}")),
        _ => None,
    }
}
