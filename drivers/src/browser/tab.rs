//! A browser's one page: calling the page script, waiting for it, and knowing where it has got to.

use std::{collections::BTreeSet, time::Duration};

use fencepost_evidence::{Answer, ResponseClass, Silence};
use fencepost_specs::{ForbiddenHost, Hosts};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value as Json, json};
use tokio::time::Instant;
use url::Url;

use super::{
    error::{BrowserError, PageError},
    protocol::BrowserProtocol,
};
use crate::http::class_of;

const PAGE_SCRIPT: &str = include_str!("page.js");
/// The pause before a call is made again.
const RETRY: Duration = Duration::from_millis(20);
const FIRST_VIEWPORT: [u16; 2] = [1280, 800];

/// The errors of Chromium and Firefox that mean that no connection was made.
const UNREACHABLE: &[&str] = &[
    "CONNECTION_REFUSED",
    "UNREACHABLE",
    "NAME_NOT_RESOLVED",
    "DNS_PROBE",
    "UNSAFE_PORT",
    "connectionFailure",
    "dnsNotFound",
    "deniedPortAccess",
];

/// What the page script says to a call.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum ScriptReply<T> {
    Done(T),
    Waiting(String),
    #[serde(rename = "behind")]
    InBackground(()),
    Impossible(String),
}

/// A document at rest.
#[derive(Default, Deserialize)]
pub(super) struct PageState {
    /// Tells one load from the next.
    pub id: String,
    pub url: String,
    pub status: Option<u16>,
    /// The code of the browser's own error page, if this is one.
    error: Option<String>,
    /// A 5xx that a script of the page got for a write that the step set off.
    crash: Option<u16>,
    /// What the mouse came down on, if not the element that it was aimed at.
    miss: Option<String>,
    text: String,
    /// What dialogs and the browser's own checks of a form have said since it was last looked at.
    dialogs: Vec<String>,
    /// The addresses of its scripts and style sheets.
    parts: Vec<String>,
}

pub(super) struct Tab {
    pub protocol: Box<dyn BrowserProtocol>,
    hosts: Hosts,
    /// As it was last seen.
    pub document: PageState,
    /// When the present step's time is up.
    pub deadline: Instant,
    /// What the present step was last waiting for.
    pub waiting: Option<String>,
    /// Lines for the evidence of the present step.
    pub notes: Vec<String>,
}

impl Tab {
    pub fn new(protocol: Box<dyn BrowserProtocol>, hosts: Hosts, deadline: Instant) -> Self {
        Self {
            protocol,
            hosts,
            document: PageState::default(),
            deadline,
            waiting: None,
            notes: Vec::new(),
        }
    }

    /// Makes every browser start out the same.
    pub async fn prepare(&mut self) -> Result<(), PageError> {
        // A page may keep `fetch` for later, so the script is best there first.
        self.protocol.prepare(&call("install", "")).await?;
        self.protocol.navigate("about:blank").await?;
        // A small screen may not have room for it, which is no reason to give up.
        self.resize(FIRST_VIEWPORT).await?;
        self.refresh_state().await
    }

    /// Calls the page script once. `arguments` is JavaScript.
    pub async fn call_once<T: DeserializeOwned>(
        &mut self,
        verb: &str,
        arguments: &str,
    ) -> Result<T, PageError> {
        let reply = self.protocol.evaluate(&call(verb, arguments)).await?;
        match serde_json::from_str(reply.as_str().unwrap_or_default()) {
            Ok(ScriptReply::Done(value)) => Ok(value),
            Ok(ScriptReply::Waiting(reason)) => Err(PageError::Waiting(reason)),
            Ok(ScriptReply::InBackground(())) => {
                self.protocol.bring_to_front().await?;
                Err(PageError::Waiting(
                    "the page was not being drawn".to_owned(),
                ))
            }
            Ok(ScriptReply::Impossible(reason)) => Err(PageError::Impossible(reason)),
            Err(error) => Err(BrowserError::Refused(format!(
                "the page's reply is unreadable ({error})"
            ))
            .into()),
        }
    }

    /// Calls the page script until it is done. The verb must be one that can be repeated.
    pub async fn call_until_done<T: DeserializeOwned>(
        &mut self,
        verb: &str,
        argument: impl Into<Json>,
    ) -> Result<T, PageError> {
        let argument = argument.into().to_string();
        loop {
            let reason = match self.call_once(verb, &argument).await {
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

    /// Waits until the page is at rest, and takes note of it.
    async fn refresh_state(&mut self) -> Result<(), PageError> {
        self.document = self.call_until_done("page", json!(null)).await?;
        let dialogs = self.document.dialogs.iter();
        self.notes
            .extend(dialogs.map(|text| format!("the user was told: {text}")));
        Ok(())
    }

    /// Waits for whatever a step set off, and gives the page as an answer. It has a status if it
    /// is a new one.
    pub async fn settled_answer(&mut self) -> Result<Answer, PageError> {
        let earlier = self.document.id.clone();
        self.refresh_state().await?;
        if let Some(forbidden) = self.forbidden(&self.document.url) {
            return Err(PageError::Impossible(format!(
                "the browser was kept from going on: {forbidden}"
            )));
        }
        let PageState {
            id,
            url,
            status,
            error,
            text,
            dialogs,
            ..
        } = &self.document;
        // Chromium shows a page of its own for an error status that has no body.
        if let Some(error) = error
            .as_ref()
            .filter(|_| status.is_none_or(|status| status < 400))
        {
            return Err(no_page(url, error));
        }
        if let Some(element) = &self.document.miss {
            return Err(PageError::Inconclusive(format!(
                "as the mouse arrived the page changed, and the click went to {element}"
            )));
        }
        let status = status.filter(|_| *id != earlier).or(self.document.crash);
        let lines: Vec<_> = dialogs.iter().chain([text]).map(String::as_str).collect();
        let class = status.map_or(ResponseClass::Succeeded, class_of);
        Ok(Answer::new(class, status.map(i32::from), lines.join("\n")))
    }

    /// Asks for a viewport of this size, and gives the size that it got.
    pub async fn resize(&mut self, wanted: [u16; 2]) -> Result<[u16; 2], PageError> {
        let mut present = self.call_until_done("viewport", json!(null)).await?;
        // A window's frame may change with its size.
        for _ in 0..3 {
            self.protocol.resize(wanted, present).await?;
            present = self.call_until_done("viewport", json!(null)).await?;
            if present == wanted {
                break;
            }
        }
        Ok(present)
    }

    fn forbidden(&self, url: &str) -> Option<ForbiddenHost> {
        let url = Url::parse(url).ok()?;
        let is_on_the_web = matches!(url.scheme(), "http" | "https");
        self.hosts.check(&url).err().filter(|_| is_on_the_web)
    }

    /// Says which of its scripts and style sheets the page had to do without.
    pub fn blocked_resources(&self) -> Option<String> {
        let parts = self.document.parts.iter();
        let hosts: BTreeSet<_> = parts
            .filter_map(|part| Some(self.forbidden(part)?.to_string()))
            .collect();
        let hosts = hosts
            .into_iter()
            .reduce(|all, host| format!("{all}; {host}"))?;
        Some(format!("the page lacks some scripts or styles: {hosts}"))
    }
}

fn call(verb: &str, arguments: &str) -> String {
    format!("(\n{PAGE_SCRIPT})(\"{verb}\", [{arguments}])")
}

fn no_page(url: &str, error: &str) -> PageError {
    let is_untrusted = ["CERT", "nssBadCert"]
        .iter()
        .any(|code| error.contains(code));
    let silence = if is_untrusted || UNREACHABLE.iter().any(|code| error.contains(code)) {
        Silence::Unreachable
    } else {
        Silence::Broken
    };
    let remedy = if is_untrusted {
        "; a browser does not read `ca`, so set `insecure = true` under [target]"
    } else {
        ""
    };
    PageError::NoPage(
        silence,
        format!("the browser could not load {url}: {error}{remedy}"),
    )
}
