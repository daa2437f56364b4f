//! The DevTools commands that Chromium gets on both of its routes: directly, or through chromedriver.

use serde_json::{Value as Json, json};
use url::Url;

use super::interface::{cookie_fields, parse_cookies};
use crate::{browser::error::BrowserError, http::BrowserCookie};

/// Something that delivers DevTools commands to a tab.
pub(super) trait DevTools {
    async fn call(&mut self, method: &str, params: Json) -> Result<Json, BrowserError>;

    /// Sends a command whose reply is empty.
    async fn run(&mut self, method: &str, params: Json) -> Result<(), BrowserError> {
        self.call(method, params).await.map(drop)
    }
}

pub(super) async fn prepare(tab: &mut impl DevTools, script: &str) -> Result<(), BrowserError> {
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
        tab.run(method, params).await?;
    }
    Ok(())
}

pub(super) async fn resize(
    tab: &mut impl DevTools,
    [width, height]: [u16; 2],
) -> Result<(), BrowserError> {
    let metrics =
        json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": false });
    tab.run("Emulation.setDeviceMetricsOverride", metrics).await
}

pub(super) async fn cookies(tab: &mut impl DevTools) -> Result<Vec<BrowserCookie>, BrowserError> {
    parse_cookies(&tab.call("Storage.getCookies", json!({})).await?["cookies"])
}

pub(super) async fn set_cookie(
    tab: &mut impl DevTools,
    cookie: &BrowserCookie,
    url: &Url,
    expiry: Option<u32>,
) -> Result<(), BrowserError> {
    let mut fields = cookie_fields(cookie);
    fields["url"] = json!(url.as_str());
    if let Some(expiry) = expiry {
        fields["expires"] = json!(expiry);
    }
    tab.run("Network.setCookie", fields).await
}
