//! What a browser knows about a page, beyond the answer to a step.

use serde::Deserialize;

/// The state of the page after a step.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct PageFacts {
    /// Its address.
    pub url: String,
    /// Its errors and failed requests during the step, if the browser can tell them.
    pub console: Option<Vec<String>>,
    /// The scripts and style sheets that it has had to do without.
    pub missing: Vec<String>,
    /// What a sweep saw in it.
    pub survey: Option<PageSurvey>,
}

/// What a sweep saw in one page on one device.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct PageSurvey {
    /// The addresses that its links lead to.
    pub links: Vec<PageLink>,
    /// The icons and images that it names, and that the browser has put off loading.
    pub deferred: Vec<PageLink>,
    /// The fragments that lead somewhere in it.
    pub fragments: Vec<String>,
    /// Those of them that a header seems to cover, each with that header. A real jump shows whether it does.
    pub suspects: Vec<(String, String)>,
    /// What is wrong with it.
    pub defects: Vec<PageDefect>,
}

impl PageSurvey {
    /// What is in the name of everything that fencepost plants.
    pub const PLANTED: &str = "fencepost-planted";
    /// The cause of a page being laid out at desktop width on a phone.
    pub const DESKTOP_WIDTH: &str = "viewport";
}

/// An address in a page.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct PageLink {
    /// In full.
    pub url: String,
    /// The way to its element, for marking that in a screenshot.
    pub element: String,
}

/// Something that is wrong with a page.
#[derive(Clone, Debug, Default, Deserialize)]
#[non_exhaustive]
pub struct PageDefect {
    /// The id of the claim that it breaks.
    pub claim: String,
    /// The same on every page that has this defect for the same reason.
    pub cause: String,
    /// The defect in words.
    pub detail: String,
    /// The way to its element, for marking that in a screenshot.
    pub element: Option<String>,
    /// Why the page lacked a script or a style sheet with which it might not have this defect.
    pub excuses: Vec<String>,
}
