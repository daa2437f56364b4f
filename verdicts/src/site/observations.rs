//! What a sweep saw.

use std::collections::HashMap;

use fencepost_evidence::{PageLink, PageSurvey, ResponseClass, Silence};
use fencepost_specs::{Device, Site};
use url::{Position, Url};

/// What a sweep of one site saw.
#[derive(Debug)]
#[non_exhaustive]
pub struct SiteObservations<'s> {
    pub(super) site: &'s Site,
    /// A path at which there can be nothing.
    pub made_up: Url,
    /// Each page on each device, and each jump to a fragment.
    pub visits: Vec<Visit>,
    /// The first page on each device, with faults planted in it.
    pub controls: Vec<Visit>,
    /// What each address of the site led to. They have no fragment.
    pub destinations: HashMap<Url, Destination>,
    /// The text that the browser showed at each address.
    pub texts: HashMap<Url, String>,
    /// How many pages the links lead to.
    pub pages_found: usize,
}

/// One look at one page.
#[derive(Clone, Debug)]
pub struct Visit {
    /// The page, with no fragment.
    pub url: Url,
    /// What it was shown on.
    pub device: Device,
    /// How the browser got to where it looked.
    pub arrival: Arrival,
    /// What it saw, or why it saw nothing.
    pub survey: Result<PageSurvey, String>,
}

/// How a browser gets to a place in a page.
#[derive(Clone, Debug, PartialEq)]
pub enum Arrival {
    /// It loads the page.
    Page,
    /// It loads the page with this fragment, as from a link on another page.
    Load(String),
    /// It loads the page, and then goes to this fragment.
    Jump(String),
}

/// What a request for an address led to, after its redirects.
#[derive(Clone, Debug)]
pub enum Destination {
    /// A reply.
    Reply {
        /// The address that gave it.
        url: Url,
        /// What it means.
        class: ResponseClass,
        /// Its status.
        status: i32,
        /// What its HTML shows, if it is a page.
        source: Option<PageSource>,
    },
    /// Another origin, or what `avoid` matches. It was not requested.
    OutOfScope,
    /// Redirects without end.
    Loop,
    /// No reply, and the details.
    Silent(Silence, String),
}

/// What the HTML of a page shows without a browser.
#[derive(Clone, Debug, Default)]
pub struct PageSource {
    /// The fragments that lead somewhere in it.
    pub fragments: Vec<String>,
    /// Whether it has a script, which may add more.
    pub has_scripts: bool,
}

impl Destination {
    /// The page that it is, if it is one.
    pub fn page(&self) -> Option<&Url> {
        match self {
            Self::Reply {
                url,
                class,
                source: Some(_),
                ..
            } if class.is_success() => Some(url),
            _ => None,
        }
    }
}

impl Visit {
    pub(super) fn links(&self) -> &[PageLink] {
        self.survey.as_ref().map_or(&[], |survey| &survey.links)
    }
}

impl<'s> SiteObservations<'s> {
    /// Nothing yet of `site`.
    pub fn new(site: &'s Site, made_up: Url) -> Self {
        Self {
            site,
            made_up,
            visits: Vec::new(),
            controls: Vec::new(),
            destinations: HashMap::new(),
            texts: HashMap::new(),
            pages_found: 0,
        }
    }

    /// Whether `url` may be requested.
    pub fn is_in_scope(&self, url: &Url) -> bool {
        url.origin() == self.site.from.origin() && !self.site.avoids(url)
    }

    /// The page that the site shows for the made-up path, if it answers that with a success.
    pub fn stand_in_page(&self) -> Option<&Url> {
        self.destinations.get(&self.made_up)?.page()
    }

    /// The page that `url` leads to.
    pub fn page_of(&self, url: &Url) -> Option<&Url> {
        self.destinations.get(&without_fragment(url))?.page()
    }
}

/// `url` as a server sees it.
pub fn without_fragment(url: &Url) -> Url {
    let mut url = url.clone();
    url.set_fragment(None);
    url
}

/// `url` from its path on.
pub(super) fn local(url: &Url) -> &str {
    &url[Position::BeforePath..]
}
