//! A running browser, and the few things that fencepost asks of it over either protocol.

use std::{fmt, time::Duration};

use base64::{Engine, engine::general_purpose::STANDARD};
use fencepost_specs::Chord;
use serde::Deserialize;
use serde_json::{Value as Json, json};
use url::Url;

use super::{bidi::Bidi, cdp::Cdp, fence::Fence, keys, program::Running, webdriver::WebDriver};
use crate::{BrowserKind, http::BrowserCookie};

/// How long a remote server gets to end a session.
const CLOSING: Duration = Duration::from_secs(10);

/// Why a browser did not do as asked.
#[derive(Debug)]
pub(super) enum Fault {
    /// It said no, as it does to a script whose page goes away. It can be asked again.
    Refused(String),
    /// It is gone.
    Lost(String),
}

pub(super) enum Protocol {
    Cdp(Box<Cdp>),
    WebDriver(WebDriver),
}

pub(super) struct Link {
    pub kind: BrowserKind,
    protocol: Protocol,
    /// What was started here. A remote browser has nothing.
    running: Option<Running>,
    _fence: Fence,
}

impl Link {
    pub fn new(
        kind: BrowserKind,
        protocol: Protocol,
        running: Option<Running>,
        fence: Fence,
    ) -> Self {
        Self {
            kind,
            protocol,
            running,
            _fence: fence,
        }
    }

    /// Sends a DevTools command, which chromedriver passes on.
    async fn devtools(&mut self, method: &'static str, params: Json) -> Result<Json, Fault> {
        match &mut self.protocol {
            Protocol::Cdp(cdp) => cdp.call(method, params).await,
            Protocol::WebDriver(webdriver) => {
                let command = json!({ "cmd": method, "params": params });
                webdriver.post("goog/cdp/execute", command).await
            }
        }
    }

    fn firefox(&self) -> Option<&WebDriver> {
        match (&self.protocol, self.kind) {
            (Protocol::WebDriver(webdriver), BrowserKind::Firefox) => Some(webdriver),
            _ => None,
        }
    }

    fn bidi(&mut self) -> Option<&mut Bidi> {
        match &mut self.protocol {
            Protocol::WebDriver(webdriver) => webdriver.bidi.as_deref_mut(),
            Protocol::Cdp(_) => None,
        }
    }

    /// Makes the settings that have no argument, and has `script` run in every page before the
    /// page's own scripts.
    pub async fn prepare(&mut self, script: &str) -> Result<(), Fault> {
        if let Some(bidi) = self.bidi() {
            bidi.run_in_every_page(script).await?;
        } else if self.firefox().is_none() {
            for (method, params) in [
                (
                    "Network.enable",
                    json!({ "maxTotalBufferSize": 0, "maxPostDataSize": 1 }),
                ),
                ("Network.setCacheDisabled", json!({ "cacheDisabled": true })),
                (
                    "Emulation.setFocusEmulationEnabled",
                    json!({ "enabled": true }),
                ),
                ("Page.setDownloadBehavior", json!({ "behavior": "deny" })),
                (
                    "Page.addScriptToEvaluateOnNewDocument",
                    json!({ "source": script }),
                ),
            ] {
                self.devtools(method, params).await?;
            }
        }
        Ok(())
    }

    /// The value of `expression` in the page, awaited.
    pub async fn evaluate(&mut self, expression: &str) -> Result<Json, Fault> {
        match &mut self.protocol {
            Protocol::Cdp(cdp) => cdp.evaluate(expression).await,
            Protocol::WebDriver(webdriver) => webdriver.evaluate(expression).await,
        }
    }

    /// Goes to `url`. What came of that, an error page included, is for the page to say.
    pub async fn navigate(&mut self, url: &str) -> Result<(), Fault> {
        let params = json!({ "url": url });
        let went = match &mut self.protocol {
            Protocol::Cdp(cdp) => cdp.call("Page.navigate", params).await,
            Protocol::WebDriver(webdriver) => webdriver.post("url", params).await,
        };
        match went {
            Ok(_) | Err(Fault::Refused(_)) => Ok(()),
            Err(lost) => Err(lost),
        }
    }

    pub async fn bring_to_front(&mut self) -> Result<(), Fault> {
        let Some(firefox) = self.firefox() else {
            return self
                .devtools("Page.bringToFront", json!({}))
                .await
                .map(drop);
        };
        let own = json!({ "handle": firefox.get("window").await? });
        firefox.post("window", own).await.map(drop)
    }

    pub async fn click(&mut self, x: u16, y: u16) -> Result<(), Fault> {
        match &mut self.protocol {
            Protocol::Cdp(cdp) => cdp.click(x, y).await,
            Protocol::WebDriver(webdriver) => webdriver.click(x, y).await,
        }
    }

    /// Inserts `text` at Chromium's caret, as the user's own input.
    pub async fn insert_text(&mut self, text: &str) -> Result<(), Fault> {
        let inserted = self.devtools("Input.insertText", json!({ "text": text }));
        inserted.await.map(drop)
    }

    pub async fn press(&mut self, chords: &[Chord]) -> Result<(), Fault> {
        match &mut self.protocol {
            Protocol::Cdp(cdp) => {
                for event in chords.iter().flat_map(keys::cdp_events) {
                    cdp.call("Input.dispatchKeyEvent", event).await?;
                }
                Ok(())
            }
            Protocol::WebDriver(webdriver) => {
                let actions = chords.iter().flat_map(keys::webdriver_actions);
                webdriver.act("key", actions.collect()).await
            }
        }
    }

    /// Asks for a viewport of the `wanted` size, in place of the `present` one.
    pub async fn resize(&mut self, wanted: [u16; 2], present: [u16; 2]) -> Result<(), Fault> {
        if let Some(bidi) = self.bidi() {
            return bidi.resize(wanted).await;
        }
        let [width, height] = wanted;
        let Some(firefox) = self.firefox() else {
            let metrics = json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": false });
            let resized = self
                .devtools("Emulation.setDeviceMetricsOverride", metrics)
                .await;
            return resized.map(drop);
        };
        // Classic WebDriver sizes the window, frame and toolbars included.
        let window = firefox.get("window/rect").await?;
        let grown = |side: &str, wanted: u16, present: u16| {
            window[side].as_i64().unwrap_or_default() + i64::from(wanted) - i64::from(present)
        };
        let size = json!({
            "width": grown("width", width, present[0]),
            "height": grown("height", height, present[1]),
        });
        firefox.post("window/rect", size).await.map(drop)
    }

    /// The viewport, as a PNG.
    pub async fn screenshot(&mut self) -> Option<Vec<u8>> {
        let encoded = match &mut self.protocol {
            Protocol::Cdp(cdp) => {
                let shot = cdp
                    .call(
                        "Page.captureScreenshot",
                        json!({ "optimizeForSpeed": true }),
                    )
                    .await;
                shot.ok()?.get("data")?.clone()
            }
            Protocol::WebDriver(webdriver) => webdriver.get("screenshot").await.ok()?,
        };
        STANDARD.decode(encoded.as_str()?).ok()
    }

    /// The cookies of the page, and in Chromium those of every other page too.
    pub async fn cookies(&mut self) -> Result<Vec<BrowserCookie>, Fault> {
        let cookies = match self.firefox() {
            Some(firefox) => firefox.get("cookie").await?,
            None => self.devtools("Storage.getCookies", json!({})).await?["cookies"].clone(),
        };
        Vec::deserialize(cookies).map_err(|error| Fault::Refused(error.to_string()))
    }

    /// Stores a cookie of `url`'s host, or with `expiry` in the past removes it. Firefox must be
    /// on a page of that host.
    pub async fn set_cookie(
        &mut self,
        shared: &BrowserCookie,
        url: &Url,
        expiry: Option<u32>,
    ) -> Result<(), Fault> {
        let mut cookie = json!({
            "name": shared.name,
            "value": shared.value,
            "path": shared.path,
            "secure": shared.secure,
            "httpOnly": shared.http_only,
        });
        if shared.domain.starts_with('.') {
            cookie["domain"] = json!(shared.domain);
        }
        if let Some(expiry) = expiry {
            cookie[if self.firefox().is_some() {
                "expiry"
            } else {
                "expires"
            }] = json!(expiry);
        }
        if let Some(firefox) = self.firefox() {
            cookie["sameSite"] = json!("Lax");
            return firefox
                .post("cookie", json!({ "cookie": cookie }))
                .await
                .map(drop);
        }
        cookie["url"] = json!(url.as_str());
        self.devtools("Network.setCookie", cookie).await.map(drop)
    }

    /// The errors in the console since the last call, or `None` if this browser cannot give them.
    pub async fn console(&mut self) -> Option<Vec<String>> {
        match &mut self.protocol {
            Protocol::Cdp(cdp) => Some(cdp.take_console()),
            Protocol::WebDriver(WebDriver {
                bidi: Some(bidi), ..
            }) => bidi.take_console().await,
            Protocol::WebDriver(webdriver) => {
                let log = webdriver
                    .post("se/log", json!({ "type": "browser" }))
                    .await
                    .ok()?;
                let messages = log
                    .as_array()?
                    .iter()
                    .filter_map(|entry| entry["message"].as_str());
                Some(messages.map(str::to_owned).collect())
            }
        }
    }

    pub async fn close(self) {
        match (self.running, self.protocol) {
            (Some(running), _) => running.stop().await,
            (None, Protocol::WebDriver(webdriver)) => {
                tokio::time::timeout(CLOSING, webdriver.close()).await.ok();
            }
            (None, Protocol::Cdp(_)) => {}
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Refused(reason) => write!(f, "the browser said: {reason}"),
            Self::Lost(reason) => write!(f, "the browser is gone: {reason}"),
        }
    }
}
