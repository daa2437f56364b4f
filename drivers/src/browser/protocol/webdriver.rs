//! One session of a WebDriver server.

use std::error::Error;

use bytes::Bytes;
use fencepost_specs::{Chord, Hosts};
use http::{
    Method, Request, StatusCode,
    header::{AUTHORIZATION, CONTENT_TYPE},
};
use http_body_util::BodyExt;
use hyper_util::{
    client::legacy::{self, connect::HttpConnector},
    rt::TokioExecutor,
};
use serde_json::{Value as Json, json};
use url::Url;

use super::{
    interface::{Pointer, from_base64, navigated},
    json::{members, text},
    keys,
};
use crate::{
    browser::error::{BrowserError, NoBrowser},
    http::basic_authorization,
};

pub(in crate::browser) struct WebDriver {
    server: DriverServer,
    /// The address of the session, under which its commands are.
    session: String,
    /// Where the session takes BiDi commands, if it does.
    pub(super) bidi_address: Option<Url>,
    /// Where Chromium takes DevTools commands, or says where it does.
    devtools: Option<Url>,
}

impl WebDriver {
    pub async fn connect(server: &Url, capabilities: Json) -> Result<Self, NoBrowser> {
        Self::new_session(server, capabilities)
            .await
            .map_err(|error| {
                let cause = match error {
                    BrowserError::Refused(cause) | BrowserError::Lost(cause) => cause,
                    other => other.to_string(),
                };
                let server = server.origin().ascii_serialization();
                NoBrowser::NoSession { server, cause }
            })
    }

    async fn new_session(address: &Url, capabilities: Json) -> Result<Self, BrowserError> {
        let sessions = format!("{}/session", address.as_str().trim_end_matches('/'));
        let server = DriverServer::new(address);
        let wanted = json!({ "capabilities": { "alwaysMatch": capabilities } });
        let session = server.send(Method::POST, &sessions, Some(wanted)).await?;
        // The user named the server, and no other host.
        let at_the_server = |written: &str| {
            let url = Url::parse(written).ok()?;
            (url.host() == address.host() || [&url, address].into_iter().all(Hosts::is_loopback))
                .then_some(url)
        };
        let granted = &session["capabilities"];
        let debugger = text(&granted["goog:chromeOptions"]["debuggerAddress"]);
        Ok(Self {
            server,
            session: format!("{sessions}/{}", text(&session["sessionId"])),
            bidi_address: at_the_server(text(&granted["webSocketUrl"])),
            devtools: match granted["se:cdp"].as_str() {
                Some(of_a_grid) => at_the_server(of_a_grid),
                None => at_the_server(&format!("http://{debugger}/json/version")),
            },
        })
    }

    pub async fn devtools_address(&self) -> Result<String, BrowserError> {
        let missing = || {
            BrowserError::Unsupported(
                "this WebDriver server gives no way to hold a page's requests back",
            )
        };
        let address = self.devtools.as_ref().ok_or_else(missing)?;
        if address.scheme() != "http" {
            return Ok(address.to_string());
        }
        let (_, version) = DriverServer::new(address)
            .exchange(Method::GET, address.as_str(), None)
            .await?;
        let version: Json = serde_json::from_slice(&version).map_err(|_| missing())?;
        Ok(text(&version["webSocketDebuggerUrl"]).to_owned())
    }

    pub async fn tabs(&self) -> Result<Vec<String>, BrowserError> {
        Ok(members(&self.get("window/handles").await?)
            .map(|tab| text(tab).to_owned())
            .collect())
    }

    pub async fn switch_to(&self, tab: &str) -> Result<(), BrowserError> {
        self.post("window", json!({ "handle": tab }))
            .await
            .map(drop)
    }

    pub async fn close_tab(&self, tab: &str) -> Result<(), BrowserError> {
        self.switch_to(tab).await?;
        self.server
            .send(Method::DELETE, &format!("{}/window", self.session), None)
            .await
            .map(drop)
    }

    pub async fn get(&self, path: &str) -> Result<Json, BrowserError> {
        let address = format!("{}/{path}", self.session);
        self.server.send(Method::GET, &address, None).await
    }

    pub async fn post(&self, path: &str, body: Json) -> Result<Json, BrowserError> {
        let address = format!("{}/{path}", self.session);
        self.server.send(Method::POST, &address, Some(body)).await
    }

    pub async fn navigate(&self, url: &str) -> Result<(), BrowserError> {
        navigated(self.post("url", json!({ "url": url })).await)
    }

    pub async fn evaluate(&self, expression: &str) -> Result<Json, BrowserError> {
        let script = json!({ "script": format!("return {expression}"), "args": [] });
        self.post("execute/sync", script).await
    }

    pub async fn point(&self, [x, y]: [u16; 2], pointer: Pointer) -> Result<(), BrowserError> {
        let mut actions = vec![json!({ "type": "pointerMove", "x": x, "y": y, "duration": 0 })];
        if pointer == Pointer::Click {
            actions.extend(
                ["pointerDown", "pointerUp"].map(|kind| json!({ "type": kind, "button": 0 })),
            );
        }
        self.act("pointer", actions.into()).await
    }

    pub async fn press(&self, chords: &[Chord]) -> Result<(), BrowserError> {
        let actions = chords.iter().flat_map(keys::webdriver_actions);
        self.act("key", actions.collect()).await
    }

    /// Performs `actions` with the input device of this `kind`.
    async fn act(&self, kind: &str, actions: Json) -> Result<(), BrowserError> {
        let device = json!({ "type": kind, "id": kind, "actions": actions });
        let performed = self.post("actions", json!({ "actions": [device] })).await;
        performed.map(drop)
    }

    pub async fn screenshot(&self) -> Result<Vec<u8>, BrowserError> {
        from_base64(&self.get("screenshot").await?)
    }

    pub async fn end_session(&self) {
        let ended = self.server.send(Method::DELETE, &self.session, None);
        ended.await.ok();
    }
}

struct DriverServer {
    client: legacy::Client<HttpConnector, String>,
    /// From the user and password in its address.
    authorization: Option<String>,
}

impl DriverServer {
    fn new(address: &Url) -> Self {
        let mut connector = HttpConnector::new();
        connector.set_nodelay(true);
        Self {
            client: legacy::Client::builder(TokioExecutor::new()).build(connector),
            authorization: basic_authorization(address),
        }
    }

    /// Sends a command, and gives the `value` of its reply.
    async fn send(
        &self,
        method: Method,
        address: &str,
        body: Option<Json>,
    ) -> Result<Json, BrowserError> {
        let (status, reply) = self.exchange(method, address, body).await?;
        value_of(status, &reply)
    }

    async fn exchange(
        &self,
        method: Method,
        address: &str,
        body: Option<Json>,
    ) -> Result<(StatusCode, Bytes), BrowserError> {
        let mut request = Request::builder().method(method).uri(address);
        if let Some(authorization) = &self.authorization {
            request = request.header(AUTHORIZATION, authorization);
        }
        let request = request
            .header(CONTENT_TYPE, "application/json; charset=utf-8")
            .body(body.map(|body| body.to_string()).unwrap_or_default());
        let response = self.client.request(request.map_err(lost)?).await;
        let (head, body) = response.map_err(lost)?.into_parts();
        Ok((head.status, body.collect().await.map_err(lost)?.to_bytes()))
    }
}

fn value_of(status: StatusCode, reply: &[u8]) -> Result<Json, BrowserError> {
    let reply = serde_json::from_slice::<Json>(reply);
    let Some(value) = reply
        .ok()
        .and_then(|mut reply| Some(reply.get_mut("value")?.take()))
    else {
        return Err(BrowserError::Refused(format!(
            "its reply, with status {status}, is not WebDriver's"
        )));
    };
    if status.is_success() {
        return Ok(value);
    }
    let message = one_line(text(&value["message"]));
    Err(match text(&value["error"]) {
        "no such window" => BrowserError::TabClosed,
        code if code == "invalid session id" || message.contains("tab crashed") => {
            BrowserError::Lost(message)
        }
        _ => BrowserError::Refused(message),
    })
}

/// Only the root cause is shown, since the address may hold a password.
fn lost(error: impl Error) -> BrowserError {
    let causes = std::iter::successors(Some(&error as &dyn Error), |cause| (*cause).source());
    BrowserError::Lost(causes.last().map(ToString::to_string).unwrap_or_default())
}

/// A driver's message without its stack trace.
fn one_line(message: &str) -> String {
    let lines = message.lines().map(str::trim);
    let lines = lines.take_while(|line| !line.starts_with("(Session info"));
    lines.take(2).collect::<Vec<_>>().join(" ")
}
