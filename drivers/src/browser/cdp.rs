//! One tab of Chromium, over the DevTools protocol.
//!
//! Events are dealt with while a reply is awaited, so no task runs between steps.

use chromiumoxide::{
    Connection,
    error::CdpError,
    types::{CallId, CdpJsonEventMessage, Message},
};
use futures_util::StreamExt;
use serde_json::{Value as Json, json};

use super::link::Fault;

/// How many lines of the console are kept from one step.
pub(super) const MOST_LINES: usize = 200;

pub(super) struct Cdp {
    connection: Connection<CdpJsonEventMessage>,
    session: Option<String>,
    console: Vec<String>,
}

impl Cdp {
    pub async fn connect(address: &str) -> Result<Self, String> {
        let connection = Connection::connect(address).await;
        let mut cdp = Self {
            connection: connection.map_err(|error| format!("cannot reach Chromium: {error}"))?,
            session: None,
            console: Vec::new(),
        };
        cdp.attach().await.map_err(|fault| fault.to_string())?;
        Ok(cdp)
    }

    async fn attach(&mut self) -> Result<(), Fault> {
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

    pub async fn call(&mut self, method: &'static str, params: Json) -> Result<Json, Fault> {
        let id = self.submit(method, params)?;
        loop {
            match self.connection.next().await {
                Some(Ok(Message::Response(response))) if response.id == id => {
                    return match response.error {
                        Some(error) => Err(Fault::Refused(error.message)),
                        None => Ok(response.result.unwrap_or_default()),
                    };
                }
                Some(Ok(Message::Event(event))) => self.handle(&event.method, &event.params)?,
                // An event does not parse if the page put half a surrogate pair into it.
                Some(Ok(Message::Response(_)) | Err(CdpError::InvalidMessage(..))) => {}
                Some(Err(error)) => return Err(Fault::Lost(error.to_string())),
                None => return Err(Fault::Lost("it closed the connection".to_owned())),
            }
        }
    }

    fn submit(&mut self, method: &'static str, params: Json) -> Result<CallId, Fault> {
        let session = self.session.clone().map(Into::into);
        (self.connection)
            .submit_command(method.into(), session, params)
            .map_err(|error| Fault::Refused(error.to_string()))
    }

    fn handle(&mut self, event: &str, params: &Json) -> Result<(), Fault> {
        let line = match event {
            "Page.javascriptDialogOpening" => {
                let accept = json!({ "accept": true, "promptText": params["defaultPrompt"] });
                self.submit("Page.handleJavaScriptDialog", accept)?;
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
            "Inspector.targetCrashed" => return Err(Fault::Lost("its tab crashed".to_owned())),
            "Inspector.detached" => return Err(Fault::Lost("its tab was closed".to_owned())),
            _ => return Ok(()),
        };
        if self.console.len() < MOST_LINES {
            self.console.push(line);
        }
        Ok(())
    }

    pub async fn evaluate(&mut self, expression: &str) -> Result<Json, Fault> {
        let params =
            json!({ "expression": expression, "awaitPromise": true, "returnByValue": true });
        let reply = self.call("Runtime.evaluate", params).await?;
        match reply.get("exceptionDetails") {
            Some(details) => Err(Fault::Refused(describe(&details["exception"]))),
            None => Ok(reply["result"]["value"].clone()),
        }
    }

    pub async fn click(&mut self, x: u16, y: u16) -> Result<(), Fault> {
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

    pub fn take_console(&mut self) -> Vec<String> {
        std::mem::take(&mut self.console)
    }
}

pub(super) fn text(json: &Json) -> &str {
    json.as_str().unwrap_or_default()
}

/// A value of the page, as the console shows it.
fn describe(object: &Json) -> String {
    match object.get("description").unwrap_or(&object["value"]) {
        Json::String(text) => text.clone(),
        other => other.to_string(),
    }
}
