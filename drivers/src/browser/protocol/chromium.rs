//! Chromium, over either of its routes. Most of what it is asked goes as DevTools commands on both.

use std::path::PathBuf;

use async_trait::async_trait;
use fencepost_specs::{Chord, Device, Site};
use serde_json::{Value as Json, json};
use url::Url;

use super::{
    interception::Interception,
    interface::{
        BrowserProtocol, CookieScope, Pointer, Viewport, canonical_role, cookie_fields,
        from_base64, parse_cookies,
    },
    json::{members, text},
};
use crate::{browser::error::BrowserError, http::BrowserCookie};

/// What the two routes do in their own ways. Each method is that of [`BrowserProtocol`].
pub(in crate::browser) trait ChromiumRoute {
    /// Delivers a DevTools command to the present tab.
    async fn call(&mut self, method: &str, params: Json) -> Result<Json, BrowserError>;
    /// The address at which the browser takes another DevTools connection.
    async fn devtools_address(&mut self) -> Result<String, BrowserError>;
    /// In the top frame.
    async fn evaluate(&mut self, expression: &str) -> Result<Json, BrowserError>;
    async fn navigate(&mut self, url: &str) -> Result<(), BrowserError>;
    async fn point(&mut self, at: [u16; 2], pointer: Pointer) -> Result<(), BrowserError>;
    async fn press(&mut self, chords: &[Chord]) -> Result<(), BrowserError>;
    async fn tabs(&mut self) -> Result<Vec<String>, BrowserError>;
    async fn switch_to(&mut self, tab: &str) -> Result<(), BrowserError>;
    async fn close_tab(&mut self, tab: &str) -> Result<(), BrowserError>;
    async fn console(&mut self) -> Option<Vec<String>>;
    async fn end_session(&mut self);
}

pub(in crate::browser) struct Chromium<R> {
    route: R,
    /// Where it saves files, if it runs on this machine.
    downloads: Option<PathBuf>,
    /// The document of the present frame, as a remote object, unless that is the top one.
    frame: Option<Json>,
}

impl<R: ChromiumRoute> Chromium<R> {
    pub fn new(route: R, downloads: Option<PathBuf>) -> Self {
        Self {
            route,
            downloads,
            frame: None,
        }
    }

    /// Sends a command whose reply is empty.
    async fn run(&mut self, method: &str, params: Json) -> Result<(), BrowserError> {
        self.route.call(method, params).await.map(drop)
    }

    /// The id of the remote object that `expression` gives in the present frame.
    async fn object(&mut self, expression: &str) -> Result<Json, BrowserError> {
        let reply = match &self.frame {
            Some(document) => {
                let call = json!({ "objectId": document, "functionDeclaration": format!("() => {expression}") });
                self.route.call("Runtime.callFunctionOn", call).await?
            }
            None => {
                self.route
                    .call("Runtime.evaluate", json!({ "expression": expression }))
                    .await?
            }
        };
        Ok(result_of(reply)?["objectId"].take())
    }

    async fn resolve(&mut self, node: &Json) -> Result<Json, BrowserError> {
        let mut resolved = self
            .route
            .call("DOM.resolveNode", json!({ "backendNodeId": node }))
            .await?;
        Ok(resolved["object"]["objectId"].take())
    }

    async fn use_cache(&mut self, is_used: bool) -> Result<(), BrowserError> {
        self.run(
            "Network.setCacheDisabled",
            json!({ "cacheDisabled": !is_used }),
        )
        .await
    }
}

#[async_trait(?Send)]
impl<R: ChromiumRoute> BrowserProtocol for Chromium<R> {
    async fn prepare(&mut self) -> Result<(), BrowserError> {
        let downloads = match &self.downloads {
            Some(folder) => {
                json!({ "behavior": "allow", "downloadPath": folder.to_string_lossy() })
            }
            None => json!({ "behavior": "deny" }),
        };
        self.run("Browser.setDownloadBehavior", downloads).await?;
        self.run(
            "Network.enable",
            json!({ "maxTotalBufferSize": 0, "maxPostDataSize": 1 }),
        )
        .await?;
        self.run(
            "Emulation.setFocusEmulationEnabled",
            json!({ "enabled": true }),
        )
        .await?;
        self.use_cache(false).await
    }

    async fn add_script(&mut self, script: &str) -> Result<Json, BrowserError> {
        self.route
            .call(
                "Page.addScriptToEvaluateOnNewDocument",
                json!({ "source": script }),
            )
            .await
    }

    async fn remove_script(&mut self, id: Json) -> Result<(), BrowserError> {
        self.run("Page.removeScriptToEvaluateOnNewDocument", id)
            .await
    }

    async fn evaluate(&mut self, expression: &str) -> Result<Json, BrowserError> {
        let Some(document) = &self.frame else {
            return self.route.evaluate(expression).await;
        };
        let call = json!({
            "objectId": document,
            "functionDeclaration": format!("() => {expression}"),
            "awaitPromise": true,
            "returnByValue": true,
        });
        Ok(result_of(self.route.call("Runtime.callFunctionOn", call).await?)?["value"].take())
    }

    async fn enter_frame(&mut self, expression: &str) -> Result<(), BrowserError> {
        let element = json!({ "objectId": self.object(expression).await?, "pierce": true });
        let described = self.route.call("DOM.describeNode", element).await?;
        let document = &described["node"]["contentDocument"]["backendNodeId"];
        if document.is_null() {
            return Err(BrowserError::Refused(
                "the frame has no document that can be reached".to_owned(),
            ));
        }
        self.frame = Some(self.resolve(document).await?);
        Ok(())
    }

    async fn leave_frames(&mut self) -> Result<(), BrowserError> {
        self.frame = None;
        Ok(())
    }

    async fn find_accessible(
        &mut self,
        role: Option<&str>,
        name: Option<&str>,
        variable: &str,
    ) -> Result<(), BrowserError> {
        let document = self.object("document").await?;
        let mut query = json!({ "objectId": document });
        if let Some(role) = role {
            query["role"] = json!(canonical_role(role));
        }
        // Chromium's own match on a name counts white space, of which a label often has some at its end.
        let is_named = |node: &Json| {
            let own = text(&node["name"]["value"]).split_whitespace();
            name.is_none_or(|name| own.eq(name.split_whitespace()))
        };
        let tree = self.route.call("Accessibility.queryAXTree", query).await?;
        let mut elements = Vec::new();
        for node in members(&tree["nodes"]).filter(|node| node["ignored"] != true && is_named(node))
        {
            if let Some(node) = node.get("backendDOMNodeId") {
                elements.push(json!({ "objectId": self.resolve(node).await? }));
            }
        }
        let keep =
            format!("(...nodes) => {{ {variable} = nodes.filter((it) => it.nodeType === 1); }}");
        let call =
            json!({ "objectId": document, "functionDeclaration": keep, "arguments": elements });
        result_of(self.route.call("Runtime.callFunctionOn", call).await?).map(drop)
    }

    async fn tabs(&mut self) -> Result<Vec<String>, BrowserError> {
        self.route.tabs().await
    }

    async fn switch_to(&mut self, tab: &str) -> Result<(), BrowserError> {
        self.frame = None;
        self.route.switch_to(tab).await
    }

    async fn close_tab(&mut self, tab: &str) -> Result<(), BrowserError> {
        self.route.close_tab(tab).await
    }

    async fn intercept(&mut self, site: &Site) -> Result<Interception, BrowserError> {
        // The pages of a site share their scripts and styles, and a visitor loads those once.
        self.use_cache(true).await?;
        Interception::over_cdp(&self.route.devtools_address().await?, site).await
    }

    async fn end_interception(&mut self, _: Interception) -> Result<(), BrowserError> {
        self.use_cache(false).await
    }

    async fn navigate(&mut self, url: &str) -> Result<(), BrowserError> {
        self.route.navigate(url).await
    }

    async fn bring_to_front(&mut self) -> Result<(), BrowserError> {
        self.run("Page.bringToFront", json!({})).await
    }

    async fn point(&mut self, at: [u16; 2], pointer: Pointer) -> Result<(), BrowserError> {
        self.route.point(at, pointer).await
    }

    async fn insert_text(&mut self, text: &str) -> Result<(), BrowserError> {
        self.run("Input.insertText", json!({ "text": text })).await
    }

    async fn press(&mut self, chords: &[Chord]) -> Result<(), BrowserError> {
        self.route.press(chords).await
    }

    async fn resize(&mut self, wanted: Viewport, _: [u16; 2]) -> Result<(), BrowserError> {
        let ([width, height], is_phone) = (wanted.size, wanted.device == Device::Phone);
        let ratio = if is_phone { 2 } else { 1 };
        let metrics = json!({ "width": width, "height": height, "deviceScaleFactor": ratio, "mobile": is_phone });
        self.run("Emulation.setDeviceMetricsOverride", metrics)
            .await?;
        self.run(
            "Emulation.setTouchEmulationEnabled",
            json!({ "enabled": is_phone }),
        )
        .await
    }

    async fn screenshot(&mut self) -> Result<Vec<u8>, BrowserError> {
        let quickly = json!({ "optimizeForSpeed": true });
        from_base64(&self.route.call("Page.captureScreenshot", quickly).await?["data"])
    }

    fn cookie_scope(&self) -> CookieScope {
        CookieScope::AllPages
    }

    async fn cookies(&mut self) -> Result<Vec<BrowserCookie>, BrowserError> {
        parse_cookies(&self.route.call("Storage.getCookies", json!({})).await?["cookies"])
    }

    async fn set_cookie(
        &mut self,
        cookie: &BrowserCookie,
        url: &Url,
        expiry: Option<u32>,
    ) -> Result<(), BrowserError> {
        let mut fields = cookie_fields(cookie);
        fields["url"] = json!(url.as_str());
        if let Some(expiry) = expiry {
            fields["expires"] = json!(expiry);
        }
        self.run("Network.setCookie", fields).await
    }

    async fn console(&mut self) -> Option<Vec<String>> {
        self.route.console().await
    }

    async fn end_session(&mut self) {
        self.route.end_session().await;
    }
}

/// The remote object that a script gave, unless it threw.
pub(super) fn result_of(mut reply: Json) -> Result<Json, BrowserError> {
    match reply.get("exceptionDetails") {
        Some(details) => Err(BrowserError::Refused(describe(&details["exception"]))),
        None => Ok(reply["result"].take()),
    }
}

/// A value of the page, as the console shows it.
pub(super) fn describe(object: &Json) -> String {
    match object.get("description").unwrap_or(&object["value"]) {
        Json::String(text) => text.clone(),
        other => other.to_string(),
    }
}
