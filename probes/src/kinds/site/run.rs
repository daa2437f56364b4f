//! The course of a sweep: pages, controls, jumps, and a screenshot of each bug.

use fencepost_drivers::SweepStep;
use fencepost_evidence::{PageSurvey, ResponseClass};
use fencepost_specs::{Device, Site, SiteCheck, random_text};
use fencepost_verdicts::{
    Judgement, StepResult,
    site::{Arrival, Destination, SiteBug, SiteObservations, Visit, without_fragment},
};
use futures_util::{StreamExt, stream};
use itertools::Itertools;
use url::Url;

use super::{frontier::Frontier, requests::destination};
use crate::{kinds::context::ProbeContext, running::CaseRun};

/// How many links are asked for at a time.
const SIDE_BY_SIDE: usize = 4;
/// How many addresses are asked for, for each page that may be visited, and at least.
const ADDRESSES_PER_PAGE: usize = 100;
const LEAST_ADDRESSES: usize = 5000;
/// If a script has brought so many targets out from under one header, it is taken to do so for all.
const JUMPS_PER_HEADER: usize = 6;
/// Each of these takes a page load.
const MOST_MISSING_FRAGMENTS: usize = 50;
const MOST_SCREENSHOTS: usize = 30;
const BAR_WIDTH: usize = 20;

struct SiteRun<'r> {
    context: ProbeContext<'r>,
    site: &'r Site,
    case: CaseRun<'r>,
    seen: SiteObservations<'r>,
}

pub(in crate::kinds) async fn run(context: ProbeContext<'_>, site: &Site) -> Judgement {
    let made_up = beside(&site.from, &format!("no-such-page-{}", random_text(12)));
    let mut run = SiteRun {
        context,
        site,
        case: context.case("sweep"),
        seen: SiteObservations::new(site, made_up),
    };
    let judgement = run.sweep().await.unwrap_or_else(Judgement::not_tested);
    run.case.end().await;
    judgement
}

fn beside(url: &Url, name: &str) -> Url {
    url.join(name).unwrap_or_else(|_| url.clone())
}

impl SiteRun<'_> {
    async fn sweep(&mut self) -> Result<Judgement, String> {
        self.case
            .prepare(self.context.prelude, None)
            .await
            .map_err(|error| error.reason)?;
        let first = self.first_page().await?;
        self.ask([self.seen.made_up.clone()]).await;
        self.visit_pages(&first).await?;
        self.plant(&first).await;
        self.try_fragments().await;
        let mut bugs = self.seen.bugs();
        self.context.checkpoint(self.seen.judge(&bugs));
        for bug in bugs.iter_mut().take(MOST_SCREENSHOTS) {
            bug.exchange = Some(self.photograph(bug).await);
        }
        let mut judgement = self.seen.judge(&bugs);
        // Once a link has signed the tester out, every later page is the one for signing in.
        let now = destination(self.context, &self.seen, &without_fragment(&self.site.from)).await;
        if now.page().map(Url::path) != Some(first.path()) {
            let reason = "the first page no longer answers as it did; if a link has signed the tester out, add it to `avoid`";
            judgement.withdraw(reason);
        }
        Ok(judgement)
    }

    async fn first_page(&mut self) -> Result<Url, String> {
        let from = without_fragment(&self.site.from);
        self.ask([from.clone()]).await;
        let what = match self.seen.destinations.get(&from) {
            Some(destination) if let Some(page) = destination.page() => return Ok(page.clone()),
            Some(Destination::Reply { class, .. }) if class.is_success() => {
                "is no HTML page".to_owned()
            }
            Some(Destination::Reply { status, .. }) => format!("answers {status}"),
            Some(Destination::Silent(_, why)) => format!("got no answer ({why})"),
            Some(Destination::Loop) => "redirects without end".to_owned(),
            _ => "redirects to another origin, or to what `avoid` matches".to_owned(),
        };
        Err(format!(
            "the first page, {from}, {what}; check `from` and the sign-in"
        ))
    }

    /// Finds out where each of `urls` leads, unless that is known.
    async fn ask(&mut self, urls: impl IntoIterator<Item = Url>) {
        let (context, seen) = (self.context, &self.seen);
        let most = (self.site.pages * ADDRESSES_PER_PAGE).max(LEAST_ADDRESSES);
        let new = urls
            .into_iter()
            .filter(|url| !seen.destinations.contains_key(url))
            .unique();
        let asked = stream::iter(new.take(most.saturating_sub(seen.destinations.len())))
            .map(async |url| (destination(context, seen, &url).await, url));
        let answers: Vec<_> = asked.buffered(SIDE_BY_SIDE).collect().await;
        self.seen.destinations.extend(
            answers
                .into_iter()
                .map(|(destination, url)| (url, destination)),
        );
    }

    async fn visit_pages(&mut self, first: &Url) -> Result<(), String> {
        let mut frontier = Frontier::default();
        frontier.add(first);
        for done in 0..self.site.pages {
            let Some(page) = frontier.next() else { break };
            let all = frontier.found().min(self.site.pages);
            let filled = done * BAR_WIDTH / all;
            let bar = "█".repeat(filled) + &"░".repeat(BAR_WIDTH - filled);
            let label = format!("{bar} page {} of {all}: {}", done + 1, page.path());
            self.context.runner.announce(self.context.name, &label);
            for device in &self.site.devices {
                let visit = self.visit(&page, *device, Arrival::Page).await;
                let (links, images) = self.addresses_in(&visit);
                self.ask(links.iter().cloned().chain(images)).await;
                links
                    .iter()
                    .filter_map(|link| self.seen.page_of(link))
                    .for_each(|page| frontier.add(page));
                self.seen.visits.push(visit);
            }
            let mut surveys = self.seen.visits.iter().map(|visit| visit.survey.as_ref());
            if let (Some(Err(reason)), false) =
                (surveys.clone().next(), surveys.any(|it| it.is_ok()))
            {
                return Err(format!("the first page could not be looked at: {reason}"));
            }
        }
        self.seen.pages_found = frontier.found();
        Ok(())
    }

    /// The addresses of the links and of the deferred images of a visit, as far as they may be requested.
    fn addresses_in(&self, visit: &Visit) -> (Vec<Url>, Vec<Url>) {
        let Ok(survey) = &visit.survey else {
            return Default::default();
        };
        let [links, images] = [&survey.links, &survey.deferred].map(|links| {
            let urls = links.iter().filter_map(|link| Url::parse(&link.url).ok());
            urls.filter(|url| self.seen.is_in_scope(url))
                .map(|url| without_fragment(&url))
                .collect()
        });
        (links, images)
    }

    async fn visit(&mut self, page: &Url, device: Device, arrival: Arrival) -> Visit {
        let steps = match arrival {
            Arrival::Page => vec![SweepStep::Survey(page.clone(), device)],
            _ => steps_to(page, device, &arrival),
        };
        let mut survey = Ok(PageSurvey::default());
        for step in &steps {
            let result = self.case.sweep(self.site, step).await;
            if let Some(answer) = result
                .observation
                .answer()
                .filter(|_| arrival == Arrival::Page)
            {
                self.seen
                    .texts
                    .entry(page.clone())
                    .or_insert_with(|| answer.text.clone());
            }
            survey = survey.and(survey_of(result));
        }
        Visit {
            url: page.clone(),
            device,
            arrival,
            survey,
        }
    }

    async fn plant(&mut self, first: &Url) {
        self.context.runner.announce(self.context.name, "controls");
        let missing = beside(
            &self.site.from,
            &format!("{}-{}", PageSurvey::PLANTED, random_text(12)),
        );
        for &device in &self.site.devices {
            let opened = survey_of(
                self.case
                    .sweep(self.site, &SweepStep::Open(first.clone(), device))
                    .await,
            );
            let survey = match opened {
                Ok(_) => survey_of(
                    self.case
                        .sweep(self.site, &SweepStep::Plant(missing.clone()))
                        .await,
                ),
                Err(reason) => Err(reason),
            };
            let control = Visit {
                url: first.clone(),
                device,
                arrival: Arrival::Page,
                survey,
            };
            let links = self.addresses_in(&control).0.into_iter();
            self.ask(links.filter(|link| *link == missing || link.path() == first.path()))
                .await;
            self.seen.controls.push(control);
        }
        // What the site shows for a path that is not there is the measure of its links.
        if self.seen.stand_in_page().is_some() {
            for page in [self.seen.made_up.clone(), missing] {
                self.visit(&page, self.first_device(), Arrival::Page).await;
            }
        }
    }

    fn first_device(&self) -> Device {
        self.site.devices.first().copied().unwrap_or_default()
    }

    /// Makes a real jump to the fragments that look wrong.
    async fn try_fragments(&mut self) {
        self.context.runner.announce(self.context.name, "fragments");
        let is_claimed = |check| self.site.checks.contains(&check);
        let missing = is_claimed(SiteCheck::Links).then(|| self.seen.missing_fragments());
        for (page, fragment) in missing.into_iter().flatten().take(MOST_MISSING_FRAGMENTS) {
            let visit = self
                .visit(&page, self.first_device(), Arrival::Jump(fragment))
                .await;
            self.seen.visits.push(visit);
        }
        for jumps in self.seen.suspect_jumps() {
            for (page, device, arrival) in jumps.into_iter().take(JUMPS_PER_HEADER) {
                let visit = self.visit(&page, device, arrival).await;
                let is_covered = visit.survey.as_ref().is_ok_and(|it| !it.defects.is_empty());
                self.seen.visits.push(visit);
                if is_covered {
                    break;
                }
            }
        }
    }

    /// Goes back to `bug` for its evidence, and gives the line of the exchange that shows it.
    async fn photograph(&self, bug: &SiteBug) -> u64 {
        let mut case = self.context.case("screenshot");
        let mut shown = None;
        for step in steps_to(&bug.url, bug.device, &bug.arrival) {
            shown = Some(case.sweep(self.site, &step).await);
        }
        if let Some(element) = bug.element.clone() {
            let mark = match bug.arrival {
                Arrival::Page => SweepStep::Mark(element),
                Arrival::Load(_) | Arrival::Jump(_) => SweepStep::MarkInPlace(element),
            };
            case.sweep(self.site, &mark).await;
        }
        shown
            .iter()
            .for_each(|result| self.context.notes.keep(case.evidence(result)));
        case.end().await;
        shown.map_or(0, |result| result.exchange.line)
    }
}

fn steps_to(page: &Url, device: Device, arrival: &Arrival) -> Vec<SweepStep> {
    let mut url = page.clone();
    let jump = match arrival {
        Arrival::Page => None,
        Arrival::Load(fragment) => {
            url.set_fragment(Some(fragment));
            None
        }
        Arrival::Jump(fragment) => Some(SweepStep::Jump(fragment.clone())),
    };
    [SweepStep::Open(url, device)]
        .into_iter()
        .chain(jump)
        .collect()
}

/// What a step saw, or why it saw nothing.
fn survey_of(result: StepResult) -> Result<PageSurvey, String> {
    let answer = result.observation.answer();
    let page = answer
        .filter(|it| it.response_class == ResponseClass::Succeeded)
        .and_then(|it| it.page.as_ref());
    page.and_then(|page| page.survey.clone())
        .ok_or_else(|| result.exchange.reply.to_string())
}
