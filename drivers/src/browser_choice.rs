//! Which browser a run drives, and how.

use std::{
    env,
    sync::atomic::{AtomicBool, Ordering},
};

use serde::{Deserialize, Serialize};
use url::Url;

/// The browser for every page step of a run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct BrowserChoice {
    /// The browser and its protocol.
    pub kind: BrowserKind,
    /// A WebDriver server to ask for the browser, instead of starting one here.
    pub remote: Option<Url>,
    /// Whether it has a window.
    pub showing: Showing,
}

/// A browser, and the protocol that drives it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum BrowserKind {
    /// Chromium over the DevTools protocol.
    #[default]
    Cdp,
    /// Chromium over WebDriver.
    WebDriver,
    /// Firefox over WebDriver.
    Firefox,
}

impl BrowserKind {
    /// Its name among a report's tools.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Cdp => "chromium (cdp)",
            Self::WebDriver => "chromium (webdriver)",
            Self::Firefox => "firefox (webdriver)",
        }
    }
}

/// Whether a browser can be watched.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Showing {
    /// It has no window.
    #[default]
    Headless,
    /// It has one on the user's display.
    Headed,
}

/// Whether a sandbox works is a fact about the machine, so it holds for the whole process.
static IS_SANDBOX_DISABLED: AtomicBool = AtomicBool::new(false);

/// Makes every Chromium that is started from now on run without its sandbox.
pub fn disable_browser_sandbox() {
    IS_SANDBOX_DISABLED.store(true, Ordering::Relaxed);
}

#[cfg_attr(
    not(feature = "browser"),
    expect(dead_code, reason = "only a browser asks")
)]
pub(crate) fn is_sandbox_disabled() -> bool {
    IS_SANDBOX_DISABLED.load(Ordering::Relaxed)
        || env::var_os("FENCEPOST_NO_BROWSER_SANDBOX")
            .is_some_and(|value| !value.is_empty() && value != "0")
}
