//! Firefox over WebDriver, with BiDi beside it where the server offers that.

use async_trait::async_trait;
use fencepost_specs::Chord;
use serde_json::{Value as Json, json};
use url::Url;

use super::{
    bidi::Bidi,
    interface::{BrowserProtocol, CookieScope, cookie_fields, parse_cookies},
    webdriver::WebDriver,
};
use crate::{browser::error::BrowserError, http::BrowserCookie};

pub(in crate::browser) struct Firefox {
    webdriver: WebDriver,
    bidi: Option<Bidi>,
}

impl Firefox {
    pub async fn connect(webdriver: WebDriver) -> Self {
        let bidi = match (&webdriver.bidi_address, webdriver.get("window").await) {
            (Some(address), Ok(tab)) => Bidi::connect(address, tab).await.ok(),
            _ => None,
        };
        Self { webdriver, bidi }
    }
}

#[async_trait(?Send)]
impl BrowserProtocol for Firefox {
    async fn prepare(&mut self, script: &str) -> Result<(), BrowserError> {
        match &mut self.bidi {
            Some(bidi) => bidi.run_in_every_page(script).await,
            None => Ok(()),
        }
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

    async fn bring_to_front(&mut self) -> Result<(), BrowserError> {
        let own = json!({ "handle": self.webdriver.get("window").await? });
        self.webdriver.post("window", own).await.map(drop)
    }

    /// The page script enters text itself in Firefox, and leaves nothing to insert.
    async fn insert_text(&mut self, _: &str) -> Result<(), BrowserError> {
        Err(BrowserError::Refused(
            "Firefox cannot insert text".to_owned(),
        ))
    }

    async fn resize(&mut self, wanted: [u16; 2], present: [u16; 2]) -> Result<(), BrowserError> {
        if let Some(bidi) = &mut self.bidi {
            return bidi.resize(wanted).await;
        }
        // Classic WebDriver sizes the window, frame and toolbars included.
        let window = self.webdriver.get("window/rect").await?;
        let grown = |side: &str, wanted: u16, present: u16| {
            window[side].as_i64().unwrap_or_default() + i64::from(wanted) - i64::from(present)
        };
        let size = json!({
            "width": grown("width", wanted[0], present[0]),
            "height": grown("height", wanted[1], present[1]),
        });
        self.webdriver.post("window/rect", size).await.map(drop)
    }

    fn cookie_scope(&self) -> CookieScope {
        CookieScope::PresentPage
    }

    async fn cookies(&mut self) -> Result<Vec<BrowserCookie>, BrowserError> {
        parse_cookies(&self.webdriver.get("cookie").await?)
    }

    async fn set_cookie(
        &mut self,
        cookie: &BrowserCookie,
        _: &Url,
        expiry: Option<u32>,
    ) -> Result<(), BrowserError> {
        let mut fields = cookie_fields(cookie);
        fields["sameSite"] = json!("Lax");
        if let Some(expiry) = expiry {
            fields["expiry"] = json!(expiry);
        }
        self.webdriver
            .post("cookie", json!({ "cookie": fields }))
            .await
            .map(drop)
    }

    async fn console(&mut self) -> Option<Vec<String>> {
        self.bidi.as_mut()?.take_console().await
    }
}
