//! The few things that fencepost asks of a browser, whatever drives it.

use async_trait::async_trait;
use base64::{Engine, engine::general_purpose::STANDARD};
use fencepost_specs::{Chord, Device, Site};
use serde::Deserialize;
use serde_json::{Value as Json, json};
use url::Url;

use super::{interception::Interception, json::text};
use crate::{browser::error::BrowserError, http::BrowserCookie};

/// How many lines of the console are kept from one step.
pub(super) const MOST_CONSOLE_LINES: usize = 200;

/// A connection to a running browser.
#[async_trait(?Send)]
pub(in crate::browser) trait BrowserProtocol {
    /// Makes the settings of the present tab that have no argument.
    async fn prepare(&mut self) -> Result<(), BrowserError>;

    /// Has `script` run in every page before the page's own scripts. Gives the id that removes it.
    async fn add_script(&mut self, script: &str) -> Result<Json, BrowserError>;

    async fn remove_script(&mut self, id: Json) -> Result<(), BrowserError>;

    /// The value of `expression` in the present frame, awaited.
    async fn evaluate(&mut self, expression: &str) -> Result<Json, BrowserError>;

    /// Goes into the frame whose element `expression` gives.
    async fn enter_frame(&mut self, expression: &str) -> Result<(), BrowserError>;

    async fn leave_frames(&mut self) -> Result<(), BrowserError>;

    /// Looks elements up in the accessibility tree, and assigns the list of them to `variable`.
    async fn find_accessible(
        &mut self,
        role: Option<&str>,
        name: Option<&str>,
        variable: &str,
    ) -> Result<(), BrowserError>;

    /// The ids of the open tabs.
    async fn tabs(&mut self) -> Result<Vec<String>, BrowserError>;

    async fn switch_to(&mut self, tab: &str) -> Result<(), BrowserError>;

    /// Closes `tab`. A switch must follow.
    async fn close_tab(&mut self, tab: &str) -> Result<(), BrowserError>;

    /// Stops the requests that a sweep of `site` must not make.
    async fn intercept(&mut self, site: &Site) -> Result<Interception, BrowserError>;

    async fn end_interception(&mut self, interception: Interception) -> Result<(), BrowserError>;

    /// Goes to `url`. What came of that, an error page included, is for the page to say.
    async fn navigate(&mut self, url: &str) -> Result<(), BrowserError>;

    async fn bring_to_front(&mut self) -> Result<(), BrowserError>;

    async fn point(&mut self, at: [u16; 2], pointer: Pointer) -> Result<(), BrowserError>;

    /// Inserts `text` at the caret, as the user's own input.
    async fn insert_text(&mut self, text: &str) -> Result<(), BrowserError>;

    async fn press(&mut self, chords: &[Chord]) -> Result<(), BrowserError>;

    /// Asks for the `wanted` viewport, in place of one of the `present` size.
    async fn resize(&mut self, wanted: Viewport, present: [u16; 2]) -> Result<(), BrowserError>;

    /// The viewport, as a PNG.
    async fn screenshot(&mut self) -> Result<Vec<u8>, BrowserError>;

    fn cookie_scope(&self) -> CookieScope;

    async fn cookies(&mut self) -> Result<Vec<BrowserCookie>, BrowserError>;

    /// Stores a cookie of `url`'s host, or with `expiry` in the past removes it.
    async fn set_cookie(
        &mut self,
        cookie: &BrowserCookie,
        url: &Url,
        expiry: Option<u32>,
    ) -> Result<(), BrowserError>;

    /// The errors in the console since the last call, or `None` if this browser cannot give them.
    async fn console(&mut self) -> Option<Vec<String>>;

    /// Gives the browser back to the server that provided it.
    async fn end_session(&mut self);
}

/// What the mouse does where it arrives.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::browser) enum Pointer {
    Hover,
    Click,
}

/// What a page is shown in.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::browser) struct Viewport {
    pub size: [u16; 2],
    pub device: Device,
}

impl Viewport {
    pub fn of(device: Device) -> Self {
        let size = match device {
            Device::Desktop => [1280, 800],
            Device::Phone => [375, 667],
        };
        Self { size, device }
    }
}

/// Which cookies a protocol can read and set.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::browser) enum CookieScope {
    AllPages,
    PresentPage,
}

/// The result of a navigation, which a browser refuses if it ends on an error page.
pub(super) fn navigated(reply: Result<Json, BrowserError>) -> Result<(), BrowserError> {
    match reply {
        Ok(_) | Err(BrowserError::Refused(_)) => Ok(()),
        Err(lost) => Err(lost),
    }
}

/// The fields of a cookie that all protocols name alike.
pub(super) fn cookie_fields(cookie: &BrowserCookie) -> Json {
    let mut fields = json!({
        "name": cookie.name,
        "value": cookie.value,
        "path": cookie.path,
        "secure": cookie.secure,
        "httpOnly": cookie.http_only,
    });
    if cookie.domain.starts_with('.') {
        fields["domain"] = json!(cookie.domain);
    }
    fields
}

pub(super) fn parse_cookies(cookies: &Json) -> Result<Vec<BrowserCookie>, BrowserError> {
    Vec::deserialize(cookies).map_err(|error| BrowserError::Refused(error.to_string()))
}

pub(super) fn from_base64(encoded: &Json) -> Result<Vec<u8>, BrowserError> {
    (STANDARD.decode(text(encoded))).map_err(|error| BrowserError::Refused(error.to_string()))
}

/// The name of a role in the accessibility tree. ARIA has two for some.
pub(super) fn canonical_role(role: &str) -> &str {
    match role {
        "img" => "image",
        "presentation" => "none",
        other => other,
    }
}
