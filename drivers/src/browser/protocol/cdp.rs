//! Chromium over the DevTools protocol, one tab at a time.
//!
//! Events are dealt with while a reply is awaited, so no task runs between steps.

use fencepost_specs::Chord;
use serde_json::{Value as Json, json};

use super::{
    chromium::{ChromiumRoute, describe, result_of},
    interface::{MOST_CONSOLE_LINES, Pointer, navigated},
    json::{members, text},
    keys,
    socket::{CommandSocket, Incoming},
};
use crate::browser::error::BrowserError;

pub(in crate::browser) struct Cdp {
    address: String,
    socket: CommandSocket,
    /// That of the present tab, unless it has closed.
    session: Option<String>,
    console: Vec<String>,
}

impl Cdp {
    pub async fn connect(address: String) -> Result<Self, BrowserError> {
        let mut cdp = Self {
            socket: CommandSocket::connect(&address).await?,
            address,
            session: None,
            console: Vec::new(),
        };
        if cdp.tabs().await?.is_empty() {
            cdp.call("Target.createTarget", json!({ "url": "about:blank" }))
                .await?;
        }
        Ok(cdp)
    }

    async fn send(&mut self, method: &str, params: Json) -> Result<u64, BrowserError> {
        let session = match is_for_the_browser(method) {
            true => None,
            false => Some(self.session.as_deref().ok_or(BrowserError::TabClosed)?),
        };
        self.socket.send(method, params, session).await
    }

    async fn handle(&mut self, event: &str, params: &Json) -> Result<(), BrowserError> {
        let line = match event {
            "Page.javascriptDialogOpening" => {
                let accept = json!({ "accept": true, "promptText": params["defaultPrompt"] });
                return self
                    .send("Page.handleJavaScriptDialog", accept)
                    .await
                    .map(drop);
            }
            "Runtime.consoleAPICalled" if matches!(text(&params["type"]), "error" | "assert") => {
                members(&params["args"])
                    .map(describe)
                    .collect::<Vec<_>>()
                    .join(" ")
            }
            "Runtime.exceptionThrown" => format!(
                "Uncaught {}",
                describe(&params["exceptionDetails"]["exception"])
            ),
            "Log.entryAdded" if params["entry"]["level"] == "error" => {
                let entry = &params["entry"];
                format!("{} - {}", text(&entry["url"]), text(&entry["text"]))
            }
            "Inspector.targetCrashed" => {
                return Err(BrowserError::Lost("its tab crashed".to_owned()));
            }
            "Target.detachedFromTarget" => {
                self.session.take_if(|own| params["sessionId"] == **own);
                return Ok(());
            }
            _ => return Ok(()),
        };
        if self.console.len() < MOST_CONSOLE_LINES {
            self.console.push(line);
        }
        Ok(())
    }
}

fn is_for_the_browser(method: &str) -> bool {
    ["Target.", "Browser.", "Storage."]
        .iter()
        .any(|domain| method.starts_with(domain))
}

impl ChromiumRoute for Cdp {
    async fn call(&mut self, method: &str, params: Json) -> Result<Json, BrowserError> {
        let awaited = self.send(method, params).await?;
        while self.session.is_some() || is_for_the_browser(method) {
            match self.socket.receive().await? {
                Incoming::Reply { id, result } if id == awaited => return result,
                Incoming::Reply { .. } => {}
                Incoming::Event { method, params } => self.handle(&method, &params).await?,
            }
        }
        Err(BrowserError::TabClosed)
    }

    async fn devtools_address(&mut self) -> Result<String, BrowserError> {
        Ok(self.address.clone())
    }

    async fn evaluate(&mut self, expression: &str) -> Result<Json, BrowserError> {
        let params =
            json!({ "expression": expression, "awaitPromise": true, "returnByValue": true });
        Ok(result_of(self.call("Runtime.evaluate", params).await?)?["value"].take())
    }

    async fn navigate(&mut self, url: &str) -> Result<(), BrowserError> {
        navigated(self.call("Page.navigate", json!({ "url": url })).await)
    }

    async fn point(&mut self, [x, y]: [u16; 2], pointer: Pointer) -> Result<(), BrowserError> {
        let events = [
            ("mouseMoved", "none"),
            ("mousePressed", "left"),
            ("mouseReleased", "left"),
        ];
        for (kind, button) in events
            .into_iter()
            .take(if pointer == Pointer::Click { 3 } else { 1 })
        {
            let event = json!({ "type": kind, "x": x, "y": y, "button": button, "clickCount": 1 });
            self.call("Input.dispatchMouseEvent", event).await?;
        }
        Ok(())
    }

    async fn press(&mut self, chords: &[Chord]) -> Result<(), BrowserError> {
        for event in chords.iter().flat_map(keys::cdp_events) {
            self.call("Input.dispatchKeyEvent", event).await?;
        }
        Ok(())
    }

    async fn tabs(&mut self) -> Result<Vec<String>, BrowserError> {
        let targets = self.call("Target.getTargets", json!({})).await?;
        // A page that is being prerendered has a subtype.
        let tabs = members(&targets["targetInfos"])
            .filter(|it| it["type"] == "page" && it["subtype"].is_null());
        Ok(tabs.map(|tab| text(&tab["targetId"]).to_owned()).collect())
    }

    async fn switch_to(&mut self, tab: &str) -> Result<(), BrowserError> {
        if let Some(session) = self.session.take() {
            // The tab may be closing.
            self.call("Target.detachFromTarget", json!({ "sessionId": session }))
                .await
                .ok();
        }
        let attached = self
            .call(
                "Target.attachToTarget",
                json!({ "targetId": tab, "flatten": true }),
            )
            .await;
        self.session =
            Some(text(&attached.map_err(|_| BrowserError::TabClosed)?["sessionId"]).to_owned());
        for method in [
            "Page.enable",
            "Runtime.enable",
            "Log.enable",
            "Inspector.enable",
        ] {
            self.call(method, json!({})).await?;
        }
        Ok(())
    }

    async fn close_tab(&mut self, tab: &str) -> Result<(), BrowserError> {
        self.call("Target.closeTarget", json!({ "targetId": tab }))
            .await
            .map(drop)
    }

    async fn console(&mut self) -> Option<Vec<String>> {
        // Events are read on the way to a reply.
        self.call("Browser.getVersion", json!({})).await.ok()?;
        Some(std::mem::take(&mut self.console))
    }

    async fn end_session(&mut self) {}
}
