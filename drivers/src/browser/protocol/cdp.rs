//! One tab of Chromium, over the DevTools protocol.
//!
//! Events are dealt with while a reply is awaited, so no task runs between steps.

use async_trait::async_trait;
use fencepost_specs::Chord;
use serde_json::{Value as Json, json};
use url::Url;

use super::{
    devtools::{self, DevTools},
    interface::{BrowserProtocol, CookieScope, MOST_CONSOLE_LINES, from_base64, navigated, text},
    keys,
    socket::{CommandSocket, Incoming},
};
use crate::{browser::error::BrowserError, http::BrowserCookie};

pub(in crate::browser) struct Cdp {
    socket: CommandSocket,
    session: Option<String>,
    console: Vec<String>,
}

impl Cdp {
    pub async fn connect(address: &str) -> Result<Self, BrowserError> {
        let mut cdp = Self {
            socket: CommandSocket::connect(address).await?,
            session: None,
            console: Vec::new(),
        };
        cdp.attach().await?;
        Ok(cdp)
    }

    async fn attach(&mut self) -> Result<(), BrowserError> {
        let targets = self.call("Target.getTargets", json!({})).await?;
        let mut targets = targets["targetInfos"].as_array().into_iter().flatten();
        let tab = match targets.find(|target| target["type"] == "page") {
            Some(tab) => tab.clone(),
            None => (self.call("Target.createTarget", json!({ "url": "about:blank" }))).await?,
        };
        let attach = json!({ "targetId": tab["targetId"], "flatten": true });
        let attached = self.call("Target.attachToTarget", attach).await?;
        self.session = attached["sessionId"].as_str().map(str::to_owned);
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

    async fn send(&mut self, method: &str, params: Json) -> Result<u64, BrowserError> {
        self.socket
            .send(method, params, self.session.as_deref())
            .await
    }

    async fn handle(&mut self, event: &str, params: &Json) -> Result<(), BrowserError> {
        let line = match event {
            "Page.javascriptDialogOpening" => {
                let accept = json!({ "accept": true, "promptText": params["defaultPrompt"] });
                self.send("Page.handleJavaScriptDialog", accept).await?;
                format!("accepted a dialog: {}", text(&params["message"]))
            }
            "Runtime.consoleAPICalled" if matches!(text(&params["type"]), "error" | "assert") => {
                let values = params["args"].as_array().into_iter().flatten();
                values.map(describe).collect::<Vec<_>>().join(" ")
            }
            "Runtime.exceptionThrown" => {
                format!(
                    "Uncaught {}",
                    describe(&params["exceptionDetails"]["exception"])
                )
            }
            "Log.entryAdded" if params["entry"]["level"] == "error" => {
                let entry = &params["entry"];
                format!("{} - {}", text(&entry["url"]), text(&entry["text"]))
            }
            "Inspector.targetCrashed" => {
                return Err(BrowserError::Lost("its tab crashed".to_owned()));
            }
            "Inspector.detached" => {
                return Err(BrowserError::Lost("its tab was closed".to_owned()));
            }
            _ => return Ok(()),
        };
        if self.console.len() < MOST_CONSOLE_LINES {
            self.console.push(line);
        }
        Ok(())
    }
}

impl DevTools for Cdp {
    async fn call(&mut self, method: &str, params: Json) -> Result<Json, BrowserError> {
        let awaited = self.send(method, params).await?;
        loop {
            match self.socket.receive().await? {
                Incoming::Reply { id, result } if id == awaited => return result,
                Incoming::Reply { .. } => {}
                Incoming::Event { method, params } => self.handle(&method, &params).await?,
            }
        }
    }
}

#[async_trait(?Send)]
impl BrowserProtocol for Cdp {
    async fn prepare(&mut self, script: &str) -> Result<(), BrowserError> {
        devtools::prepare(self, script).await
    }

    async fn bring_to_front(&mut self) -> Result<(), BrowserError> {
        self.run("Page.bringToFront", json!({})).await
    }

    async fn insert_text(&mut self, text: &str) -> Result<(), BrowserError> {
        self.run("Input.insertText", json!({ "text": text })).await
    }

    async fn resize(&mut self, wanted: [u16; 2], _: [u16; 2]) -> Result<(), BrowserError> {
        devtools::resize(self, wanted).await
    }

    fn cookie_scope(&self) -> CookieScope {
        CookieScope::AllPages
    }

    async fn cookies(&mut self) -> Result<Vec<BrowserCookie>, BrowserError> {
        devtools::cookies(self).await
    }

    async fn set_cookie(
        &mut self,
        cookie: &BrowserCookie,
        url: &Url,
        expiry: Option<u32>,
    ) -> Result<(), BrowserError> {
        devtools::set_cookie(self, cookie, url, expiry).await
    }

    async fn evaluate(&mut self, expression: &str) -> Result<Json, BrowserError> {
        let params =
            json!({ "expression": expression, "awaitPromise": true, "returnByValue": true });
        let reply = self.call("Runtime.evaluate", params).await?;
        match reply.get("exceptionDetails") {
            Some(details) => Err(BrowserError::Refused(describe(&details["exception"]))),
            None => Ok(reply["result"]["value"].clone()),
        }
    }

    async fn click(&mut self, x: u16, y: u16) -> Result<(), BrowserError> {
        for (kind, button) in [
            ("mouseMoved", "none"),
            ("mousePressed", "left"),
            ("mouseReleased", "left"),
        ] {
            let event = json!({ "type": kind, "x": x, "y": y, "button": button, "clickCount": 1 });
            self.call("Input.dispatchMouseEvent", event).await?;
        }
        Ok(())
    }

    async fn navigate(&mut self, url: &str) -> Result<(), BrowserError> {
        navigated(self.call("Page.navigate", json!({ "url": url })).await)
    }

    async fn press(&mut self, chords: &[Chord]) -> Result<(), BrowserError> {
        for event in chords.iter().flat_map(keys::cdp_events) {
            self.run("Input.dispatchKeyEvent", event).await?;
        }
        Ok(())
    }

    async fn screenshot(&mut self) -> Result<Vec<u8>, BrowserError> {
        let quickly = json!({ "optimizeForSpeed": true });
        from_base64(&self.call("Page.captureScreenshot", quickly).await?["data"])
    }

    async fn console(&mut self) -> Option<Vec<String>> {
        Some(std::mem::take(&mut self.console))
    }

    async fn end_session(&mut self) {}
}

/// A value of the page, as the console shows it.
fn describe(object: &Json) -> String {
    match object.get("description").unwrap_or(&object["value"]) {
        Json::String(text) => text.clone(),
        other => other.to_string(),
    }
}
