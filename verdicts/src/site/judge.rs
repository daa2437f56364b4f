//! Gives each claim of a site its verdict. One cause on many pages is one bug.

use std::collections::{BTreeSet, HashMap};

use fencepost_evidence::{CaseResult, PageDefect, PageSurvey};
use fencepost_specs::{Device, SiteCheck};
use itertools::Itertools;
use url::Url;

use super::{
    links::FragmentState,
    observations::{Arrival, Destination, SiteObservations, Visit, local, without_fragment},
};
use crate::{
    claim::ClaimKind,
    judgement::{Judgement, case},
    proof::{Breach, ClaimVerdict, ControlEvidence, Decision, TestResult, decide},
    words::counted,
};

/// How many pages or hosts a sentence names.
const MOST_NAMED: usize = 10;

/// One thing that is wrong with a site, and the first place at which it shows.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SiteBug {
    /// The page.
    pub url: Url,
    /// What it is shown on.
    pub device: Device,
    /// How the browser gets to the place.
    pub arrival: Arrival,
    /// The way to the element, if there is one.
    pub element: Option<String>,
    /// The line of the exchange that shows it, once the browser has been back for a screenshot.
    pub exchange: Option<u64>,
    check: SiteCheck,
    cause: String,
    detail: String,
    /// Every page and device on which it shows.
    places: Vec<(Url, Device)>,
}

impl SiteBug {
    fn at(
        visit: &Visit,
        check: SiteCheck,
        cause: &str,
        detail: String,
        element: Option<&str>,
    ) -> Self {
        Self {
            url: visit.url.clone(),
            device: visit.device,
            arrival: visit.arrival.clone(),
            element: element.map(str::to_owned),
            exchange: None,
            check,
            cause: cause.to_owned(),
            detail,
            places: vec![(visit.url.clone(), visit.device)],
        }
    }

    fn breach(&self) -> Breach {
        let pages: Vec<_> = self
            .places
            .iter()
            .map(|(url, _)| local(url))
            .unique()
            .collect();
        let others = match pages.len() {
            ..=1 => String::new(),
            all => format!(" and {}", counted(all as u64 - 1, "more page")),
        };
        let is_on_phones = self
            .places
            .iter()
            .all(|(_, device)| *device == Device::Phone);
        let device = if is_on_phones { ", on a phone" } else { "" };
        let (detail, claim) = (&self.detail, ClaimKind::of_site(self.check));
        let (summary, actual) = match self.check {
            SiteCheck::NotFound => (detail.clone(), detail.clone()),
            _ => (
                format!("{detail}, on {}{others}{device}", local(&self.url)),
                format!("{detail}, on {}{device}", listed(pages)),
            ),
        };
        Breach {
            summary,
            expected: format!("{}: {}", claim.id(), claim.statement()),
            actual,
            exchange: self.exchange,
        }
    }
}

impl SiteObservations<'_> {
    /// What is wrong with the site.
    pub fn bugs(&self) -> Vec<SiteBug> {
        let (mut bugs, mut by_cause) = (Vec::<SiteBug>::new(), HashMap::new());
        for bug in self
            .site
            .checks
            .iter()
            .flat_map(|check| self.sightings(*check))
        {
            let index = *by_cause
                .entry((bug.check, bug.cause.clone()))
                .or_insert(bugs.len());
            match bugs.get_mut(index) {
                Some(first) => first.places.extend(bug.places),
                None => bugs.push(bug),
            }
        }
        bugs
    }

    /// Each place at which the test of `check` says no.
    fn sightings(&self, check: SiteCheck) -> Vec<SiteBug> {
        match check {
            SiteCheck::Links => {
                let known = self.known_fragments();
                let broken = self
                    .links_of(&self.visits)
                    .filter_map(|(visit, url, element)| {
                        let TestResult::No(seen) = self.test_link(&url, &known) else {
                            return None;
                        };
                        Some(SiteBug::at(
                            visit,
                            check,
                            &seen,
                            seen.clone(),
                            Some(element),
                        ))
                    });
                broken.collect()
            }
            SiteCheck::NotFound => {
                match (self.test_not_found(&self.made_up), self.visits.first()) {
                    (TestResult::No(seen), Some(first)) => {
                        let visit = Visit {
                            url: self.made_up.clone(),
                            ..first.clone()
                        };
                        vec![SiteBug::at(&visit, check, "", seen, None)]
                    }
                    _ => Vec::new(),
                }
            }
            _ => {
                let defects = self.visits.iter().flat_map(|visit| {
                    let certain = self
                        .defects(visit, check)
                        .into_iter()
                        .filter(|it| it.excuses.is_empty());
                    certain.map(move |it| {
                        SiteBug::at(visit, check, &it.cause, it.detail, it.element.as_deref())
                    })
                });
                defects.collect()
            }
        }
    }

    /// What breaks `check` in a visit. An image that the browser put off was asked for apart.
    fn defects(&self, visit: &Visit, check: SiteCheck) -> Vec<PageDefect> {
        let Ok(survey) = &visit.survey else {
            return Vec::new();
        };
        let deferred = survey
            .deferred
            .iter()
            .filter(|_| check == SiteCheck::Console);
        let unloaded = deferred.filter_map(|image| {
            let url = without_fragment(&Url::parse(&image.url).ok()?);
            let is_a_page = self.page_of(&url).is_some();
            let mut defect = PageDefect::default();
            (defect.cause, defect.element) = (image.url.clone(), Some(image.element.clone()));
            defect.detail = format!("the image {} does not load", local(&url));
            (is_a_page || matches!(self.test_address(&url), TestResult::No(_))).then_some(defect)
        });
        let own = survey
            .defects
            .iter()
            .filter(|defect| defect.claim == check.id());
        own.cloned().chain(unloaded).collect()
    }

    /// The one test of a page, for real ones and the one with planted faults alike.
    fn test_page(&self, visit: &Visit, check: SiteCheck) -> TestResult {
        let place = format!("{} on a {}", local(&visit.url), visit.device);
        if let Err(reason) = &visit.survey {
            return TestResult::Unknown(format!("{place} could not be looked at: {reason}"));
        }
        let defects = self.defects(visit, check);
        match defects.iter().min_by_key(|defect| defect.excuses.len()) {
            None => TestResult::Yes,
            Some(defect) => match defect.excuses.first() {
                None => TestResult::No(defect.detail.clone()),
                Some(excuse) => TestResult::Unknown(format!(
                    "at {place}, {}; that may be as the page lacks a script or a style sheet: {excuse}",
                    defect.detail
                )),
            },
        }
    }

    fn test_not_found(&self, url: &Url) -> TestResult {
        let name = if *url == self.made_up {
            "the made-up path"
        } else {
            "the first page"
        };
        let about = |words: &str| format!("{name} {} {words}", local(url));
        match self.destinations.get(url) {
            Some(Destination::Reply {
                status: 404 | 410, ..
            }) => TestResult::Yes,
            Some(Destination::Reply {
                url: end,
                class,
                status,
                ..
            }) => {
                let redirect = (end != url).then(|| format!("redirects to {}, which ", end.path()));
                let seen = about(&format!("{}answers {status}", redirect.unwrap_or_default()));
                match class.is_about_the_caller() || class.is_busy() || *status == 403 {
                    true => {
                        TestResult::Unknown(format!("{seen}, which says nothing about the path"))
                    }
                    false => TestResult::No(seen),
                }
            }
            Some(Destination::Loop) => TestResult::No(about("redirects without end")),
            Some(Destination::Silent(_, why)) => {
                TestResult::Unknown(about(&format!("got no answer ({why})")))
            }
            Some(Destination::OutOfScope) | None => {
                TestResult::Unknown(about("leads to another host, or to what `avoid` matches"))
            }
        }
    }

    /// The verdicts on the cases of `check`, one for each of its controls.
    fn verdicts(&self, check: SiteCheck) -> Vec<ClaimVerdict> {
        match check {
            SiteCheck::NotFound => {
                let first = without_fragment(&self.site.from);
                vec![verdict(decide(
                    |url| self.test_not_found(url),
                    [&self.made_up],
                    ControlEvidence::Observed(&first),
                ))]
            }
            SiteCheck::Links => self.verdicts_on_links(),
            _ => {
                let controls = self
                    .site
                    .devices
                    .iter()
                    .flat_map(|device| self.planted(check, *device));
                let test = |visit: &Visit| self.test_page(visit, check);
                let cases = || {
                    self.visits
                        .iter()
                        .filter(|it| check == SiteCheck::Anchors || it.arrival == Arrival::Page)
                };
                controls
                    .map(|it| {
                        verdict(decide(
                            test,
                            cases(),
                            ControlEvidence::or_missing(it.as_ref(), NO_CONTROL),
                        ))
                    })
                    .collect()
            }
        }
    }

    fn verdicts_on_links(&self) -> Vec<ClaimVerdict> {
        let known = self.known_fragments();
        // A page that could not be looked at has links that nobody has seen.
        let is_seen = |url: &Url| {
            self.visits
                .iter()
                .any(|it| it.url == *url && it.survey.is_ok())
        };
        let test = |link: &Url| match self
            .visits
            .iter()
            .find(|it| it.survey.is_err() && it.url == *link)
        {
            Some(visit) if !is_seen(link) => self.test_page(visit, SiteCheck::Links),
            _ => self.test_link(link, &known),
        };
        let links = self.links_of(&self.visits).map(|(_, url, _)| url);
        let cases: Vec<_> = links
            .chain(self.visits.iter().map(|it| it.url.clone()))
            .unique()
            .collect();
        let planted: Vec<_> = self
            .links_of(&self.controls)
            .map(|(_, url, _)| url)
            .collect();
        let is_planted = |part: &str| part.contains(PageSurvey::PLANTED);
        let controls = [
            planted.iter().find(|url| is_planted(url.path())),
            planted
                .iter()
                .find(|url| url.fragment().is_some_and(is_planted)),
        ];
        controls
            .map(|it| {
                verdict(decide(
                    test,
                    &cases,
                    ControlEvidence::or_missing(it, NO_CONTROL),
                ))
            })
            .into()
    }

    /// The control on `device`, once for each fault of `check` that was planted, with all else left out.
    fn planted(&self, check: SiteCheck, device: Device) -> Vec<Option<Visit>> {
        fn is_planted(defect: &PageDefect) -> bool {
            defect.detail.contains(PageSurvey::PLANTED)
        }
        let faults: &[fn(&PageDefect) -> bool] = match (check, device) {
            // A script's error has no element, and a missing image has one.
            (SiteCheck::Console, _) => &[
                |it| is_planted(it) && it.element.is_none(),
                |it| is_planted(it) && it.element.is_some(),
            ],
            (SiteCheck::Overflow, Device::Phone) => {
                &[is_planted, |it| it.cause == PageSurvey::DESKTOP_WIDTH]
            }
            _ => &[is_planted],
        };
        let with_only = |is_fault: &fn(&PageDefect) -> bool| {
            let mut control = self.controls.iter().find(|it| it.device == device)?.clone();
            if let Ok(survey) = &mut control.survey {
                survey.deferred.clear();
                survey.defects.retain(is_fault);
                survey.defects.iter_mut().for_each(|it| it.excuses.clear());
            }
            Some(control)
        };
        faults.iter().map(with_only).collect()
    }

    /// The verdicts. `bugs` are those of [`Self::bugs`].
    pub fn judge(&self, bugs: &[SiteBug]) -> Judgement {
        let mut judgement = Judgement::default();
        for check in &self.site.checks {
            let own: Vec<_> = bugs.iter().filter(|bug| bug.check == *check).collect();
            for mut verdict in self.verdicts(*check) {
                if let (ClaimVerdict::Broken(breach), Some(first)) = (&mut verdict, own.first()) {
                    let summaries = own
                        .iter()
                        .take(3)
                        .map(|bug| bug.breach().summary)
                        .join("; ");
                    let more = (own.len() > 3).then(|| format!("; and {} more", own.len() - 3));
                    **breach = Breach {
                        summary: summaries + &more.unwrap_or_default(),
                        ..first.breach()
                    };
                }
                judgement.keep_worse(ClaimKind::of_site(*check), verdict);
            }
        }
        judgement.bugs = bugs.iter().map(SiteBug::breach).collect();
        for url in self.visits.iter().map(|visit| &visit.url).unique() {
            let mut own = bugs
                .iter()
                .filter(|bug| bug.places.iter().any(|(page, _)| page == url));
            let seen = self
                .visits
                .iter()
                .any(|it| it.url == *url && it.survey.is_ok());
            judgement.cases.push(match own.next() {
                Some(bug) => case(local(url), CaseResult::Fail, &bug.detail),
                None if seen => case(local(url), CaseResult::Pass, ""),
                None => case(
                    local(url),
                    CaseResult::NotTested,
                    "the page could not be looked at",
                ),
            });
        }
        let devices = self.site.devices.iter().join(" and ");
        judgement.summary = format!(
            "visited {} of {} found, on {devices}",
            judgement.cases.len(),
            counted(self.pages_found as u64, "page")
        );
        if let Some(first) = self
            .page_of(&self.site.from)
            .filter(|it| it.path() != self.site.from.path())
        {
            judgement.summary +=
                &format!("; {} redirects to {}", self.site.from.path(), first.path());
        }
        judgement.coverage = Some(judgement.summary.clone());
        judgement.lessons = self.lessons();
        judgement
    }

    /// What the sweep left alone.
    fn lessons(&self) -> Vec<String> {
        let links = self
            .visits
            .iter()
            .flat_map(Visit::links)
            .filter_map(|link| Url::parse(&link.url).ok());
        let others: BTreeSet<_> = links
            .filter(|url| url.origin() != self.site.from.origin())
            .map(String::from)
            .collect();
        let known = self.known_fragments();
        let links = self.links_of(&self.visits).map(|(_, url, _)| url).unique();
        let unchecked: Vec<_> = links
            .filter(|url| self.fragment_state(url, &known) == FragmentState::Unchecked)
            .collect();
        [
            (
                others.len(),
                format!(
                    "links to other hosts were not followed: {}",
                    others.iter().join(", ")
                ),
            ),
            (
                unchecked.len(),
                format!(
                    "fragments on pages past `pages` were not checked: {}",
                    listed(unchecked.iter().map(local).collect())
                ),
            ),
        ]
        .into_iter()
        .filter_map(|(count, lesson)| (count > 0).then_some(lesson))
        .collect()
    }
}

const NO_CONTROL: &str = "fencepost could not plant this fault in its copy of the first page";

fn verdict<E>(decision: Decision<'_, E>) -> ClaimVerdict {
    match decision {
        Decision::ControlHeld => ClaimVerdict::NotTested(
            "the fault that fencepost planted was not found, so a real one would not be either"
                .to_owned(),
        ),
        other => other.or_broken(|_, summary| Breach {
            summary,
            ..Breach::default()
        }),
    }
}

fn listed(names: Vec<&str>) -> String {
    let more =
        (names.len() > MOST_NAMED).then(|| format!(" and {} more", names.len() - MOST_NAMED));
    names.iter().take(MOST_NAMED).join(", ") + &more.unwrap_or_default()
}
