//! A browser's present page: calling the page script, waiting for it, and knowing where it has got to.

use std::time::Duration;

use fencepost_evidence::Answer;
use fencepost_specs::{Device, Hosts, Locator};
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};
use tokio::time::Instant;

use super::{
    downloads::Downloads,
    error::{BrowserError, PageError},
    page_state::PageState,
    protocol::{BrowserProtocol, Viewport},
    script::{self, STATE, ScriptReply},
};

/// The pause before a call is made again.
pub(super) const RETRY: Duration = Duration::from_millis(20);

pub(super) struct Tab {
    pub protocol: Box<dyn BrowserProtocol>,
    pub hosts: Hosts,
    pub downloads: Downloads,
    /// The ids of the tabs that steps have worked in, the present one last.
    pub history: Vec<String>,
    /// The frames that the present step works in, from the outermost.
    pub frames: Vec<Locator>,
    /// That of the present frame, as it was last seen.
    pub document: PageState,
    /// The address of the top frame, as it was last seen.
    pub url: String,
    /// The id of the top frame's document, likewise.
    pub top_id: String,
    /// How many dialogs there have been.
    pub dialogs: usize,
    /// Whether the present step has put text into a field of type password.
    pub has_entered_password: bool,
    pub viewport: Viewport,
    /// The id of a script that runs in new pages until the present step ends.
    step_script: Option<Json>,
    /// When the present step's time is up.
    pub deadline: Instant,
    /// What the present step was last waiting for.
    pub waiting: Option<String>,
    /// Lines for the evidence of the present step.
    pub notes: Vec<String>,
}

impl Tab {
    /// Makes every browser start out the same.
    pub async fn first(
        mut protocol: Box<dyn BrowserProtocol>,
        hosts: Hosts,
        downloads: Downloads,
        deadline: Instant,
    ) -> Result<Self, PageError> {
        let id = protocol
            .tabs()
            .await?
            .pop()
            .ok_or(BrowserError::TabClosed)?;
        let mut tab = Self {
            protocol,
            hosts,
            downloads,
            history: vec![id],
            frames: Vec::new(),
            document: PageState::default(),
            url: String::new(),
            top_id: String::new(),
            dialogs: 0,
            has_entered_password: false,
            viewport: Viewport::of(Device::Desktop),
            step_script: None,
            deadline,
            waiting: None,
            notes: Vec::new(),
        };
        tab.switch().await?;
        tab.protocol.navigate("about:blank").await?;
        // A small screen may not have room for it, which is no reason to give up.
        tab.resize(tab.viewport).await?;
        tab.refresh_state().await?;
        Ok(tab)
    }

    /// Goes to the last tab of its history.
    pub async fn switch(&mut self) -> Result<(), BrowserError> {
        self.end_step_script().await;
        self.frames.clear();
        self.protocol
            .switch_to(self.history.last().ok_or(BrowserError::TabClosed)?)
            .await?;
        self.protocol.prepare().await?;
        // A page may keep `fetch` for later, so the script is best there first.
        match self
            .protocol
            .add_script(&script::call("install", "[]"))
            .await
        {
            Ok(_) | Err(BrowserError::Unsupported(_)) => Ok(()),
            Err(error) => Err(error),
        }
    }

    /// Has `verb` called in each page that the present step loads, before the page's own scripts.
    pub async fn call_in_new_pages(
        &mut self,
        verb: &str,
        arguments: &Json,
    ) -> Result<(), BrowserError> {
        let script = script::call(verb, &arguments.to_string());
        self.step_script = Some(self.protocol.add_script(&script).await?);
        Ok(())
    }

    pub async fn end_step_script(&mut self) {
        if let Some(id) = self.step_script.take() {
            // If the tab has closed, the script has gone with it.
            self.protocol.remove_script(id).await.ok();
        }
    }

    /// Calls the page script once. `arguments` is JavaScript for a list.
    pub async fn call_once<T: DeserializeOwned>(
        &mut self,
        verb: &str,
        arguments: impl ToString,
    ) -> Result<T, PageError> {
        let reply = self
            .protocol
            .evaluate(&script::call(verb, &arguments.to_string()))
            .await?;
        let (reply, url): (_, String) = serde_json::from_str(reply.as_str().unwrap_or_default())
            .map_err(|error| {
                BrowserError::Refused(format!("the page's reply is unreadable ({error})"))
            })?;
        if self.frames.is_empty() {
            self.url = url;
        }
        match reply {
            ScriptReply::Done(value) => Ok(value),
            ScriptReply::Waiting(reason) => Err(PageError::Waiting(reason)),
            ScriptReply::InBackground(()) => {
                self.protocol.bring_to_front().await?;
                Err(PageError::Waiting(
                    "the page was not being drawn".to_owned(),
                ))
            }
            ScriptReply::Impossible(reason) => Err(PageError::Impossible(reason)),
        }
    }

    /// Calls the page script once about the elements that `locator` finds. It is the first argument.
    async fn call_once_on<T: DeserializeOwned>(
        &mut self,
        verb: &str,
        locator: &Locator,
        more: Json,
    ) -> Result<T, PageError> {
        let sought = match locator {
            Locator::Role(role, name) => Some((Some(role.as_str()), name.as_deref())),
            Locator::Label(label) => Some((None, Some(label.as_str()))),
            _ => None,
        };
        if let Some((role, name)) = sought {
            self.call_once::<()>("install", "[]").await?;
            self.protocol
                .find_accessible(role, name, &format!("{STATE}.named"))
                .await?;
        }
        self.call_once(verb, json!([script::argument(locator), more]))
            .await
    }

    /// Makes `attempt` until it is done or the time is up. It must be one that can be repeated.
    pub async fn retry<T>(
        &mut self,
        attempt: impl AsyncFn(&mut Self) -> Result<T, PageError>,
    ) -> Result<T, PageError> {
        loop {
            let reason = match attempt(self).await {
                Err(PageError::Waiting(reason)) => reason,
                Err(PageError::Browser(error @ BrowserError::Refused(_))) => error.to_string(),
                ended => {
                    self.waiting = None;
                    return ended;
                }
            };
            if Instant::now() >= self.deadline {
                return Err(PageError::Waiting(reason));
            }
            self.waiting = Some(reason);
            tokio::time::sleep(RETRY).await;
        }
    }

    /// Calls the page script until it is done.
    pub async fn call<T: DeserializeOwned>(
        &mut self,
        verb: &str,
        arguments: Json,
    ) -> Result<T, PageError> {
        self.retry(async |tab| {
            tab.enter_frames().await?;
            tab.call_once(verb, &arguments).await
        })
        .await
    }

    /// The same, about the elements that `locator` finds.
    pub async fn call_on<T: DeserializeOwned>(
        &mut self,
        verb: &str,
        locator: &Locator,
        more: Json,
    ) -> Result<T, PageError> {
        self.retry(async |tab| {
            tab.enter_frames().await?;
            tab.call_once_on(verb, locator, more.clone()).await
        })
        .await
    }

    /// Goes from the top into the step's frames, which may have been loaded anew. Gives where each starts in its parent.
    pub async fn enter_frames(&mut self) -> Result<Vec<[f64; 2]>, PageError> {
        let mut origins = Vec::new();
        for frame in self.frames.clone() {
            if origins.is_empty() {
                self.protocol.leave_frames().await?;
            }
            origins.push(self.call_once_on("frame", &frame, Json::Null).await?);
            self.protocol.enter_frame(&format!("{STATE}.frame")).await?;
        }
        Ok(origins)
    }

    pub async fn leave_frames(&mut self) -> Result<(), BrowserError> {
        self.frames.clear();
        self.protocol.leave_frames().await
    }

    /// Waits until the page is at rest, and takes note of it.
    pub async fn refresh_state(&mut self) -> Result<(), PageError> {
        self.retry(async |tab| {
            tab.enter_frames().await?;
            tab.refresh_once().await
        })
        .await
    }

    pub async fn refresh_once(&mut self) -> Result<(), PageError> {
        self.document = self
            .call_once("page", json!([self.downloads.has_begun()]))
            .await?;
        if self.frames.is_empty() {
            self.url.clone_from(&self.document.url);
            self.top_id.clone_from(&self.document.id);
        }
        self.dialogs += self.document.dialogs.len();
        let dialogs = self.document.dialogs.iter();
        self.notes
            .extend(dialogs.map(|text| format!("the user was told: {text}")));
        Ok(())
    }

    /// Waits for whatever a step set off, and gives the page as an answer. It has a status if it is a new one.
    pub async fn settled_answer(&mut self) -> Result<Answer, PageError> {
        let earlier = self.document.id.clone();
        self.refresh_state().await?;
        self.document.answer(&earlier, &self.hosts)
    }

    /// Asks for this viewport, and gives the size that it got.
    pub async fn resize(&mut self, wanted: Viewport) -> Result<[u16; 2], PageError> {
        let mut present = self
            .call_once("size", "[]")
            .await
            .unwrap_or(self.viewport.size);
        // A window's frame may change with its size.
        for _ in 0..3 {
            self.protocol.resize(wanted, present).await?;
            let was_phone = std::mem::replace(&mut self.viewport, wanted).device == Device::Phone;
            // A phone zooms a page to fit, so the page cannot tell the size of the screen.
            if was_phone || wanted.device == Device::Phone {
                return Ok(wanted.size);
            }
            present = self.call("viewport", json!([])).await?;
            if present == wanted.size {
                break;
            }
        }
        Ok(present)
    }
}
