//! Whether a link leads somewhere, and which fragments need a real jump to tell.

use std::{
    borrow::Cow,
    collections::{HashMap, HashSet},
};

use fencepost_evidence::{ResponseClass, Silence};
use fencepost_specs::Device;
use itertools::Itertools;
use percent_encoding::percent_decode_str;
use url::Url;

use super::observations::{Arrival, Destination, SiteObservations, Visit, local, without_fragment};
use crate::proof::TestResult;

/// The fragments that the browser has found in each page.
pub(super) struct KnownFragments<'o>(HashMap<&'o Url, HashSet<&'o str>>);

/// What is known of the fragment of a link.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum FragmentState {
    Found,
    Missing,
    /// Its page was not visited, and has a script that may make the target.
    Unchecked,
}

impl SiteObservations<'_> {
    pub(super) fn known_fragments(&self) -> KnownFragments<'_> {
        let mut known: HashMap<_, HashSet<_>> = HashMap::new();
        for visit in &self.visits {
            if let Ok(survey) = &visit.survey {
                known
                    .entry(&visit.url)
                    .or_default()
                    .extend(survey.fragments.iter().map(String::as_str));
            }
        }
        KnownFragments(known)
    }

    /// The one test of an address, for real links and planted ones alike.
    pub(super) fn test_link(&self, link: &Url, known: &KnownFragments<'_>) -> TestResult {
        let address = without_fragment(link);
        match self.test_address(&address) {
            TestResult::Yes if self.fragment_state(link, known) == FragmentState::Missing => {
                TestResult::No(format!(
                    "the link to {} leads to no element of that page",
                    local(link)
                ))
            }
            TestResult::No(seen) => {
                TestResult::No(format!("the link to {} {seen}", local(&address)))
            }
            TestResult::Unknown(seen) => {
                TestResult::Unknown(format!("the link to {} {seen}", local(&address)))
            }
            TestResult::Yes => TestResult::Yes,
        }
    }

    /// Its words follow the name of what has this address.
    pub(super) fn test_address(&self, address: &Url) -> TestResult {
        let (url, class, status, is_page) = match self.destinations.get(address) {
            None => {
                return TestResult::Unknown(
                    "was not tried, as the pages have too many links".to_owned(),
                );
            }
            Some(Destination::OutOfScope | Destination::Silent(Silence::TooLarge, _)) => {
                return TestResult::Yes;
            }
            Some(Destination::Loop) => return TestResult::No("redirects without end".to_owned()),
            Some(Destination::Silent(Silence::Broken, why)) => {
                return TestResult::No(format!("gets no answer ({why})"));
            }
            Some(Destination::Silent(_, why)) => {
                return TestResult::Unknown(format!("got no answer ({why})"));
            }
            Some(Destination::Reply {
                url,
                class,
                status,
                source,
            }) => (url, *class, *status, source.is_some()),
        };
        let is_like_made_up = matches!(
            self.destinations.get(&self.made_up),
            Some(Destination::Reply { status: other, .. }) if *other == status
        );
        match class {
            ResponseClass::Throttled | ResponseClass::RetryLater => {
                TestResult::Unknown(format!("got {status}"))
            }
            _ if matches!(status, 404 | 410) || class.is_failure() => {
                TestResult::No(format!("answers {status}"))
            }
            _ if class.is_success() && is_page => self.test_shown(address, url),
            // Something is there, though this visitor may not have it or must ask in another way.
            _ if class.is_success() || !is_like_made_up => TestResult::Yes,
            _ => TestResult::Unknown(format!("got {status}, as a made-up path does")),
        }
    }

    /// On a site that has a page for every path, only what the page shows can tell.
    fn test_shown(&self, address: &Url, page: &Url) -> TestResult {
        let unknown =
            |why: &str| TestResult::Unknown(format!("cannot be judged, as a made-up path {why}"));
        let Some(stand_in) = self.stand_in_page() else {
            return TestResult::Yes;
        };
        if *stand_in != self.made_up {
            // A page that needs a sign-in may be sent to the same place.
            return match page.path() == stand_in.path() && page != address {
                true => unknown(&format!("redirects to {} too", page.path())),
                false => TestResult::Yes,
            };
        }
        let first = self.page_of(&self.site.from);
        let (Some(text), Some(stand_in_text)) = (self.texts.get(page), self.texts.get(stand_in))
        else {
            return unknown("gets a page too, and this one was not visited; raise `pages`");
        };
        // Such a page often repeats the path that it did not find.
        let own = stand_in.path().trim_start_matches('/');
        let paths = [page.path(), local(page)]
            .into_iter()
            .flat_map(|it| [Cow::from(it), decoded(it)]);
        let mut echoes = paths.map(|path| stand_in_text.replace(own, path.trim_start_matches('/')));
        if first == Some(page) || !echoes.any(|echo| echo == *text) {
            TestResult::Yes
        } else if first.and_then(|first| self.texts.get(first)) == Some(text) {
            unknown("shows the same as the first page")
        } else {
            TestResult::No("shows the same page as a made-up path".to_owned())
        }
    }

    pub(super) fn fragment_state(&self, link: &Url, known: &KnownFragments<'_>) -> FragmentState {
        let Some((fragment, page)) = link
            .fragment()
            .filter(|it| names_an_element(it))
            .zip(self.page_of(link))
        else {
            return FragmentState::Found;
        };
        let names = [Cow::from(fragment), decoded(fragment)];
        let is_found = match (
            known.0.get(page),
            self.destinations.get(&without_fragment(link)),
        ) {
            (Some(known), _) => names.iter().any(|name| known.contains(&**name)),
            (
                None,
                Some(Destination::Reply {
                    source: Some(source),
                    ..
                }),
            ) => {
                let is_found = source
                    .fragments
                    .iter()
                    .any(|it| names.iter().any(|name| name == it));
                if !is_found && source.has_scripts {
                    return FragmentState::Unchecked;
                }
                is_found
            }
            (None, _) => true,
        };
        let is_unseen = !known.0.contains_key(page) && self.visits.iter().any(|it| it.url == *page);
        if !is_found && is_unseen {
            return FragmentState::Unchecked;
        }
        if is_found {
            FragmentState::Found
        } else {
            FragmentState::Missing
        }
    }

    /// Each link of `visits` that may be followed, with its visit and the way to its element.
    pub(super) fn links_of<'v>(
        &self,
        visits: &'v [Visit],
    ) -> impl Iterator<Item = (&'v Visit, Url, &'v str)> {
        let links = visits
            .iter()
            .flat_map(|visit| visit.links().iter().map(move |link| (visit, link)));
        let links = links.filter_map(|(visit, link)| {
            Some((visit, Url::parse(&link.url).ok()?, link.element.as_str()))
        });
        links.filter(|(_, url, _)| self.is_in_scope(url))
    }

    /// The pages and fragments that links lead to, and that have no element. A script may yet make something of them.
    pub fn missing_fragments(&self) -> Vec<(Url, String)> {
        let known = self.known_fragments();
        let links = self.links_of(&self.visits).map(|(_, url, _)| url);
        let missing =
            links.filter(|url| self.fragment_state(url, &known) == FragmentState::Missing);
        let places = missing
            .filter_map(|url| Some((self.page_of(&url)?.clone(), url.fragment()?.to_owned())));
        places
            .filter(|(page, _)| known.0.contains_key(page))
            .unique()
            .collect()
    }

    /// For each header on each device, the jumps that links make to what it seems to cover, the most telling first.
    pub fn suspect_jumps(&self) -> Vec<Vec<(Url, Device, Arrival)>> {
        let mut arrivals = HashMap::new();
        for (visit, url, _) in self.links_of(&self.visits) {
            let Some((fragment, page)) = url.fragment().zip(self.page_of(&url)) else {
                continue;
            };
            let place = (page, decoded(fragment).into_owned());
            // No script can catch the click on a link from another page.
            if *page == visit.url {
                arrivals
                    .entry(place)
                    .or_insert(Arrival::Jump(fragment.to_owned()));
            } else {
                arrivals.insert(place, Arrival::Load(fragment.to_owned()));
            }
        }
        let mut jumps = Vec::new();
        for visit in &self.visits {
            let suspects = visit.survey.iter().flat_map(|survey| &survey.suspects);
            let linked = suspects.filter_map(|(name, header)| {
                Some((header, arrivals.get(&(&visit.url, name.clone()))?))
            });
            jumps.extend(
                linked
                    .enumerate()
                    .map(|(rank, (header, arrival))| (header, rank, visit, arrival)),
            );
        }
        // Each page gets its turn before any has a second.
        jumps.sort_by_key(|(header, rank, visit, arrival)| {
            (
                *header,
                visit.device as u8,
                *rank,
                matches!(arrival, Arrival::Jump(_)),
            )
        });
        let groups =
            jumps.chunk_by(|one, other| (one.0, one.2.device) == (other.0, other.2.device));
        let jump = |(_, _, visit, arrival): &(_, _, &Visit, &Arrival)| {
            (visit.url.clone(), visit.device, (*arrival).clone())
        };
        groups
            .map(|group| group.iter().map(jump).collect())
            .collect()
    }
}

fn decoded(text: &str) -> Cow<'_, str> {
    percent_decode_str(text).decode_utf8_lossy()
}

/// The top of the page needs no element, and neither does a script's route or a search for a text.
fn names_an_element(fragment: &str) -> bool {
    !fragment.is_empty()
        && !fragment.eq_ignore_ascii_case("top")
        && !fragment.starts_with(['/', '!', '?'])
        && !fragment.contains(":~:")
        && !fragment.contains('=')
}
