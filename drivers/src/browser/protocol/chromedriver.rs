//! Chromium over WebDriver. What WebDriver lacks goes as DevTools commands, which chromedriver passes on.

use fencepost_specs::Chord;
use serde_json::{Value as Json, json};

use super::{
    chromium::ChromiumRoute,
    interface::{MOST_CONSOLE_LINES, Pointer},
    json::{members, text},
    webdriver::WebDriver,
};
use crate::browser::error::BrowserError;

pub(in crate::browser) struct ChromeDriver(pub WebDriver);

impl ChromiumRoute for ChromeDriver {
    async fn call(&mut self, method: &str, params: Json) -> Result<Json, BrowserError> {
        self.0
            .post(
                "goog/cdp/execute",
                json!({ "cmd": method, "params": params }),
            )
            .await
    }

    async fn devtools_address(&mut self) -> Result<String, BrowserError> {
        self.0.devtools_address().await
    }

    async fn evaluate(&mut self, expression: &str) -> Result<Json, BrowserError> {
        self.0.evaluate(expression).await
    }

    async fn navigate(&mut self, url: &str) -> Result<(), BrowserError> {
        self.0.navigate(url).await
    }

    async fn point(&mut self, at: [u16; 2], pointer: Pointer) -> Result<(), BrowserError> {
        self.0.point(at, pointer).await
    }

    async fn press(&mut self, chords: &[Chord]) -> Result<(), BrowserError> {
        self.0.press(chords).await
    }

    async fn tabs(&mut self) -> Result<Vec<String>, BrowserError> {
        self.0.tabs().await
    }

    async fn switch_to(&mut self, tab: &str) -> Result<(), BrowserError> {
        self.0.switch_to(tab).await
    }

    async fn close_tab(&mut self, tab: &str) -> Result<(), BrowserError> {
        self.0.close_tab(tab).await
    }

    async fn console(&mut self) -> Option<Vec<String>> {
        let log = self
            .0
            .post("se/log", json!({ "type": "browser" }))
            .await
            .ok()?;
        let messages = members(&log).map(|entry| text(&entry["message"]).to_owned());
        Some(messages.take(MOST_CONSOLE_LINES).collect())
    }

    async fn end_session(&mut self) {
        self.0.end_session().await;
    }
}
