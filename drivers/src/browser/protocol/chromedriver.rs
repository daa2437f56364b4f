//! Chromium over WebDriver. What WebDriver lacks goes as DevTools commands, which chromedriver passes on.

use async_trait::async_trait;
use fencepost_specs::Chord;
use serde_json::{Value as Json, json};
use url::Url;

use super::{
    devtools::{self, DevTools},
    interface::{BrowserProtocol, CookieScope},
    webdriver::WebDriver,
};
use crate::{browser::error::BrowserError, http::BrowserCookie};

pub(in crate::browser) struct ChromeDriver {
    webdriver: WebDriver,
}

impl ChromeDriver {
    pub fn new(webdriver: WebDriver) -> Self {
        Self { webdriver }
    }
}

impl DevTools for ChromeDriver {
    async fn call(&mut self, method: &str, params: Json) -> Result<Json, BrowserError> {
        let command = json!({ "cmd": method, "params": params });
        self.webdriver.post("goog/cdp/execute", command).await
    }
}

#[async_trait(?Send)]
impl BrowserProtocol for ChromeDriver {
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
        self.webdriver.evaluate(expression).await
    }

    async fn navigate(&mut self, url: &str) -> Result<(), BrowserError> {
        self.webdriver.navigate(url).await
    }

    async fn click(&mut self, x: u16, y: u16) -> Result<(), BrowserError> {
        self.webdriver.click(x, y).await
    }

    async fn press(&mut self, chords: &[Chord]) -> Result<(), BrowserError> {
        self.webdriver.press(chords).await
    }

    async fn screenshot(&mut self) -> Result<Vec<u8>, BrowserError> {
        self.webdriver.screenshot().await
    }

    async fn end_session(&mut self) {
        self.webdriver.end_session().await;
    }

    async fn console(&mut self) -> Option<Vec<String>> {
        let log = self.webdriver.post("se/log", json!({ "type": "browser" }));
        let log = log.await.ok()?;
        let messages = log
            .as_array()?
            .iter()
            .filter_map(|entry| entry["message"].as_str());
        Some(messages.map(str::to_owned).collect())
    }
}
