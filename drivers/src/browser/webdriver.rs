//! One session of a WebDriver server.

use fantoccini::{
    Client, ClientBuilder,
    error::{CmdError, ErrorStatus},
    wd::WebDriverCompatibleCommand,
};
use fencepost_specs::Hosts;
use http::Method;
use hyper_util::client::legacy::connect::HttpConnector;
use serde_json::{Value as Json, json};
use url::Url;

use super::{bidi::Bidi, link::Fault};

pub(super) struct WebDriver {
    client: Client,
    pub bidi: Option<Box<Bidi>>,
}

/// A command by its path within the session, which reaches the vendors' own commands too.
#[derive(Debug)]
struct Command {
    method: Method,
    path: String,
    body: Option<Json>,
}

impl WebDriverCompatibleCommand for Command {
    fn endpoint(&self, server: &Url, session: Option<&str>) -> Result<Url, url::ParseError> {
        server.join(&format!(
            "session/{}/{}",
            session.unwrap_or_default(),
            self.path
        ))
    }

    fn method_and_body(&self, _: &Url) -> (Method, Option<String>) {
        (self.method.clone(), self.body.as_ref().map(Json::to_string))
    }
}

impl WebDriver {
    pub async fn connect(server: &Url, capabilities: Json) -> Result<Self, String> {
        let mut connector = HttpConnector::new();
        connector.set_nodelay(true);
        // Without the slash, the `hub` of `/wd/hub` would be replaced.
        let base = format!("{}/", server.as_str().trim_end_matches('/'));
        let client = ClientBuilder::new(connector)
            .capabilities(capabilities.as_object().cloned().unwrap_or_default())
            .connect(&base)
            .await;
        let client = client.map_err(|error| {
            let server = server.origin().ascii_serialization();
            format!(
                "the WebDriver server at {server} gave no browser: {}",
                one_line(&error.to_string())
            )
        })?;
        let mut webdriver = Self { client, bidi: None };
        webdriver.bidi = webdriver.connect_bidi(server).await.map(Box::new);
        Ok(webdriver)
    }

    async fn connect_bidi(&self, server: &Url) -> Option<Bidi> {
        let address = self.client.capabilities()?.get("webSocketUrl")?.as_str()?;
        // The user named the server, and no other host.
        let address = Url::parse(address).ok().filter(|address| {
            address.host() == server.host() || [address, server].into_iter().all(Hosts::is_loopback)
        })?;
        Bidi::connect(&address, self.get("window").await.ok()?).await
    }

    pub async fn get(&self, path: &str) -> Result<Json, Fault> {
        self.issue(Method::GET, path, None).await
    }

    pub async fn post(&self, path: &str, body: Json) -> Result<Json, Fault> {
        self.issue(Method::POST, path, Some(body)).await
    }

    async fn issue(&self, method: Method, path: &str, body: Option<Json>) -> Result<Json, Fault> {
        let path = path.to_owned();
        let reply = self.client.issue_cmd(Command { method, path, body }).await;
        reply.map_err(|error| match error {
            CmdError::Standard(error) => {
                let message = one_line(&error.message);
                let is_gone = matches!(
                    error.error,
                    ErrorStatus::InvalidSessionId | ErrorStatus::NoSuchWindow
                ) || message.contains("tab crashed");
                if is_gone {
                    Fault::Lost(message)
                } else {
                    Fault::Refused(message)
                }
            }
            CmdError::Failed(_) | CmdError::FailedC(_) | CmdError::Lost(_) => {
                Fault::Lost(error.to_string())
            }
            other => Fault::Refused(one_line(&other.to_string())),
        })
    }

    pub async fn evaluate(&self, expression: &str) -> Result<Json, Fault> {
        let script = json!({ "script": format!("return {expression}"), "args": [] });
        self.post("execute/sync", script).await
    }

    pub async fn click(&self, x: u16, y: u16) -> Result<(), Fault> {
        let actions = json!([
            { "type": "pointerMove", "x": x, "y": y, "duration": 0 },
            { "type": "pointerDown", "button": 0 },
            { "type": "pointerUp", "button": 0 },
        ]);
        self.act("pointer", actions).await
    }

    /// Performs `actions` with the input device of this `kind`.
    pub async fn act(&self, kind: &str, actions: Json) -> Result<(), Fault> {
        let device = json!({ "type": kind, "id": kind, "actions": actions });
        let performed = self.post("actions", json!({ "actions": [device] })).await;
        performed.map(drop)
    }

    pub async fn close(self) {
        self.client.close().await.ok();
    }
}

/// A driver's message without its stack trace.
fn one_line(message: &str) -> String {
    let lines = message.lines().map(str::trim);
    let lines = lines.take_while(|line| !line.starts_with("(Session info"));
    lines.take(2).collect::<Vec<_>>().join(" ")
}
