//! Firefox over WebDriver, with BiDi beside it where the server offers that.

use async_trait::async_trait;
use fencepost_specs::{Chord, Device, Site};
use serde_json::{Value as Json, json};
use url::Url;

use super::{
    bidi::Bidi,
    interception::Interception,
    interface::{
        BrowserProtocol, CookieScope, Pointer, Viewport, canonical_role, cookie_fields,
        parse_cookies,
    },
    json::members,
    webdriver::WebDriver,
};
use crate::{browser::error::BrowserError, http::BrowserCookie};

/// The key under which WebDriver gives the id of an element, which BiDi shares.
const ELEMENT: &str = "element-6066-11e4-a52e-4f735466cecf";

pub(in crate::browser) struct Firefox {
    webdriver: WebDriver,
    bidi: Option<Bidi>,
}

impl Firefox {
    pub async fn connect(webdriver: WebDriver) -> Self {
        let bidi = match &webdriver.bidi_address {
            Some(address) => Bidi::connect(address).await.ok(),
            None => None,
        };
        Self { webdriver, bidi }
    }

    fn bidi(&mut self) -> Result<&mut Bidi, BrowserError> {
        let missing = BrowserError::Unsupported(
            "this needs WebDriver BiDi, which this Firefox's server does not offer",
        );
        self.bidi.as_mut().ok_or(missing)
    }

    /// The id of the present frame.
    async fn context(&self) -> Result<Json, BrowserError> {
        let window = self.webdriver.evaluate("window").await?;
        Ok(window
            .as_object()
            .and_then(|it| it.values().next())
            .cloned()
            .unwrap_or_default())
    }
}

#[async_trait(?Send)]
impl BrowserProtocol for Firefox {
    async fn prepare(&mut self) -> Result<(), BrowserError> {
        Ok(())
    }

    async fn add_script(&mut self, script: &str) -> Result<Json, BrowserError> {
        let function = json!({ "functionDeclaration": format!("() => {{ {script} }}") });
        self.bidi()?.call("script.addPreloadScript", function).await
    }

    async fn remove_script(&mut self, id: Json) -> Result<(), BrowserError> {
        self.bidi()?
            .call("script.removePreloadScript", id)
            .await
            .map(drop)
    }

    async fn enter_frame(&mut self, expression: &str) -> Result<(), BrowserError> {
        let element = self.webdriver.evaluate(expression).await?;
        self.webdriver
            .post("frame", json!({ "id": element }))
            .await
            .map(drop)
    }

    async fn leave_frames(&mut self) -> Result<(), BrowserError> {
        self.webdriver
            .post("frame", json!({ "id": null }))
            .await
            .map(drop)
    }

    async fn find_accessible(
        &mut self,
        role: Option<&str>,
        name: Option<&str>,
        variable: &str,
    ) -> Result<(), BrowserError> {
        // The search does not go into shadow roots by itself.
        const ROOTS: &str = "(function roots(root) { return [...root.querySelectorAll('*')].flatMap((it) => \
            it.shadowRoot ? [...it.shadowRoot.children, ...roots(it.shadowRoot)] : []) })(document)\
            .concat(document.documentElement)";
        let roots = self.webdriver.evaluate(ROOTS).await?;
        let sought = [("role", role.map(canonical_role)), ("name", name)].into_iter();
        let query = json!({
            "context": self.context().await?,
            "locator": { "type": "accessibility", "value": Json::from_iter(sought.filter(|(_, it)| it.is_some())) },
            "startNodes": Json::from_iter(members(&roots).map(|root| json!({ "sharedId": root[ELEMENT] }))),
        });
        let found = self
            .bidi()?
            .call("browsingContext.locateNodes", query)
            .await?;
        let elements = Json::from_iter(
            members(&found["nodes"]).map(|node| json!({ ELEMENT: node["sharedId"] })),
        );
        let keep = json!({ "script": format!("{variable} = [...arguments];"), "args": elements });
        self.webdriver.post("execute/sync", keep).await.map(drop)
    }

    async fn tabs(&mut self) -> Result<Vec<String>, BrowserError> {
        self.webdriver.tabs().await
    }

    async fn switch_to(&mut self, tab: &str) -> Result<(), BrowserError> {
        self.webdriver.switch_to(tab).await
    }

    async fn close_tab(&mut self, tab: &str) -> Result<(), BrowserError> {
        self.webdriver.close_tab(tab).await
    }

    async fn intercept(&mut self, site: &Site) -> Result<Interception, BrowserError> {
        Interception::over_bidi(&self.bidi()?.address, site).await
    }

    async fn end_interception(&mut self, interception: Interception) -> Result<(), BrowserError> {
        self.bidi()?
            .call("network.removeIntercept", interception.id.clone())
            .await
            .map(drop)
    }

    async fn evaluate(&mut self, expression: &str) -> Result<Json, BrowserError> {
        self.webdriver.evaluate(expression).await
    }

    async fn navigate(&mut self, url: &str) -> Result<(), BrowserError> {
        self.webdriver.navigate(url).await
    }

    async fn point(&mut self, at: [u16; 2], pointer: Pointer) -> Result<(), BrowserError> {
        self.webdriver.point(at, pointer).await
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

    async fn resize(&mut self, wanted: Viewport, present: [u16; 2]) -> Result<(), BrowserError> {
        if wanted.device == Device::Phone {
            return Err(BrowserError::Unsupported(
                "Firefox cannot stand in for a phone, as it ignores the viewport tag; use Chromium, or only the desktop",
            ));
        }
        let wanted = wanted.size;
        if let Some(bidi) = &mut self.bidi {
            let size = json!({ "width": wanted[0], "height": wanted[1] });
            let viewport =
                json!({ "context": self.webdriver.get("window").await?, "viewport": size });
            return bidi
                .call("browsingContext.setViewport", viewport)
                .await
                .map(drop);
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
