//! A document at rest, and the answer that it makes.

use std::collections::BTreeSet;

use fencepost_evidence::{Answer, ResponseClass, Silence};
use fencepost_specs::{ForbiddenHost, Hosts};
use serde::Deserialize;
use url::Url;

use super::error::PageError;
use crate::http::class_of;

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

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct PageState {
    /// Tells one load from the next.
    pub id: String,
    pub url: String,
    status: Option<u16>,
    /// The code of the browser's own error page, if this is one.
    error: Option<String>,
    /// A 5xx that a script of the page got for a write that the step set off.
    crash: Option<u16>,
    /// What the mouse came down on, if not the element that it was aimed at.
    miss: Option<String>,
    /// The address of a link with `download` that the step followed.
    pub download: Option<String>,
    /// Whether it set out for another page, and stayed.
    pub has_stayed: bool,
    text: String,
    /// What dialogs and the browser's own checks of a form have said since it was last looked at.
    pub dialogs: Vec<String>,
    /// The addresses of its scripts and style sheets.
    parts: Vec<String>,
    /// Those that did not load.
    pub missing: Vec<String>,
}

impl PageState {
    /// The page as an answer. It has a status unless its id is the `earlier` one.
    pub fn answer(&self, earlier: &str, hosts: &Hosts) -> Result<Answer, PageError> {
        if let Some(forbidden) = forbidden(hosts, &self.url) {
            return Err(PageError::Impossible(format!(
                "the browser was kept from going on: {forbidden}"
            )));
        }
        // Chromium shows a page of its own for an error status that has no body.
        if let Some(error) = self
            .error
            .as_ref()
            .filter(|_| self.status.is_none_or(|status| status < 400))
        {
            return Err(no_page(&self.url, error));
        }
        if let Some(element) = &self.miss {
            return Err(PageError::Inconclusive(format!(
                "as the mouse arrived the page changed, and the click went to {element}"
            )));
        }
        let status = self.status.filter(|_| self.id != earlier).or(self.crash);
        let lines: Vec<_> = self
            .dialogs
            .iter()
            .chain([&self.text])
            .map(String::as_str)
            .collect();
        let class = status.map_or(ResponseClass::Succeeded, class_of);
        Ok(Answer::new(class, status.map(i32::from), lines.join("\n")))
    }

    /// Says which of its scripts and style sheets were kept from it.
    pub fn blocked_resources(&self, hosts: &Hosts) -> Option<String> {
        let reasons = self
            .parts
            .iter()
            .filter_map(|part| Some(forbidden(hosts, part)?.to_string()));
        let reasons = BTreeSet::from_iter(reasons).into_iter();
        let reasons = reasons.reduce(|all, host| format!("{all}; {host}"))?;
        Some(format!("the page lacks some scripts or styles: {reasons}"))
    }
}

/// Why the browser may not go to `url`.
pub(super) fn forbidden(hosts: &Hosts, url: &str) -> Option<ForbiddenHost> {
    let url = Url::parse(url).ok()?;
    let is_on_the_web = matches!(url.scheme(), "http" | "https");
    hosts.check(&url).err().filter(|_| is_on_the_web)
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
