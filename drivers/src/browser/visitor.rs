//! One session's browser: takes a step from its start to its observation.

use std::time::Duration;

use fencepost_evidence::{Answer, Outcome, Silence};
use fencepost_specs::{PageVerb, Session, TargetConfig};
use tokio::time::{Instant, timeout, timeout_at};
use url::Url;

use super::{
    launch::launch,
    link::Fault,
    sharing::Sharing,
    tab::{Stop, Tab},
    verbs::{Verb, exact_url},
};
use crate::{BrowserChoice, Cookies, capture};

/// How long a browser gets to start, on a machine that is busy starting others.
const STARTING: Duration = Duration::from_secs(120);
/// How long past a step's time a browser gets to say what it was waiting for.
const GRACE: Duration = Duration::from_secs(5);
/// How long it gets for a screenshot or its console.
const CHORE: Duration = Duration::from_secs(20);

/// What Chromium and Firefox call a request that met the fence.
const FENCED: &[&str] = &[
    "net::ERR_PROXY_CONNECTION_FAILED",
    "NS_ERROR_PROXY_CONNECTION_REFUSED",
];

pub(super) struct Visitor {
    pub session: Session,
    tab: Tab,
    sharing: Sharing,
    pub health: Health,
    has_told_of_gaps: bool,
}

/// Whether a browser can take another step.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Health {
    Ready,
    /// It is gone, or may still be busy with a step that was given up.
    Spent,
}

impl Visitor {
    pub async fn start(
        session: Session,
        choice: &BrowserChoice,
        setting: &TargetConfig,
    ) -> Result<Self, String> {
        let deadline = Instant::now() + STARTING;
        let start = async {
            let mut tab = Tab::new(
                launch(choice, setting).await?,
                setting.hosts.clone(),
                deadline,
            );
            match tab.prepare().await {
                Ok(()) => Ok(tab),
                Err(stop) => Err(format!(
                    "the browser could not be set up: {}",
                    outcome_of(stop)
                )),
            }
        };
        let late = |_| {
            format!(
                "the browser did not start in {}",
                humantime::format_duration(STARTING)
            )
        };
        Ok(Self {
            session,
            tab: timeout_at(deadline, start).await.map_err(late)??,
            sharing: Sharing::default(),
            health: Health::Ready,
            has_told_of_gaps: false,
        })
    }

    pub async fn perform(&mut self, verb: Verb<'_>, jars: &Cookies, limit: Duration) -> Outcome {
        // It stays so if this future is dropped.
        self.health = Health::Spent;
        (self.tab.deadline, self.tab.waiting) = (Instant::now() + limit, None);
        let mut outcome = match timeout(limit + GRACE, self.try_to(verb, jars)).await {
            Ok(Err(Stop::Fault(lost @ Fault::Lost(_)))) => {
                return outcome_of(lost.into());
            }
            Ok(Ok(answer)) => Outcome::Answer(answer),
            Ok(Err(stop)) => outcome_of(stop),
            Err(_) => {
                return self
                    .tab
                    .waiting
                    .take()
                    .map_or(capture::timed_out(limit), |reason| {
                        outcome_of(Stop::Waiting(reason))
                    });
            }
        };
        self.health = Health::Ready;
        if let (Outcome::NotSent(reason) | Outcome::NoAnswer(_, reason), Some(missing)) =
            (&mut outcome, self.tab.missing_parts())
        {
            *reason = format!("{reason}; {missing}");
        }
        outcome
    }

    async fn try_to(&mut self, verb: Verb<'_>, jars: &Cookies) -> Result<Answer, Stop> {
        let present = self.tab.document.url.clone();
        let url = match verb {
            Verb::Page(PageVerb::Open(address)) => Some(exact_url(address)?),
            _ => Url::parse(&present).ok(),
        };
        if let Some(url) = url {
            self.sharing
                .push(&mut self.tab.link, (jars, &self.session), &present, &url)
                .await?;
        }
        let mut answer = verb.perform(&mut self.tab).await?;
        if let Verb::Page(PageVerb::Open(_)) = verb {
            self.tab.notes.extend(self.tab.missing_parts());
        }
        if let Ok(url) = Url::parse(&self.tab.document.url) {
            // An error page has no cookies to give.
            self.sharing
                .pull(&mut self.tab.link, (jars, &self.session), &url)
                .await
                .ok();
            answer.cookies = self.sharing.cookies_for(&url);
        }
        Ok(answer)
    }

    /// The console's errors since the last step, and what else the evidence should know.
    pub async fn log(&mut self) -> Vec<String> {
        let console = match self.health {
            Health::Ready => timeout(CHORE, self.tab.link.console()).await.ok().flatten(),
            Health::Spent => Some(Vec::new()),
        };
        let is_first_gap =
            console.is_none() && !std::mem::replace(&mut self.has_told_of_gaps, true);
        let gap = is_first_gap
            .then_some("this browser cannot give its console errors or failed requests");
        let lines = console
            .into_iter()
            .flatten()
            .chain(self.tab.notes.drain(..));
        // The browser asks for an icon by itself.
        let lines = lines
            .filter(|line| !line.contains("/favicon.ico"))
            .map(|line| {
                FENCED.iter().fold(line, |line, code| {
                    line.replace(code, "its host needs --allow-host")
                })
            });
        gap.map(str::to_owned).into_iter().chain(lines).collect()
    }

    pub async fn screenshot(&mut self) -> Option<Vec<u8>> {
        timeout(CHORE, self.tab.link.screenshot()).await.ok()?
    }

    pub async fn close(self) {
        self.tab.link.close().await;
    }
}

fn outcome_of(stop: Stop) -> Outcome {
    match stop {
        Stop::Waiting(reason) => Outcome::NoAnswer(Silence::TimedOut, reason),
        Stop::Impossible(reason) => Outcome::NotSent(reason),
        Stop::Inconclusive(reason) => Outcome::NoAnswer(Silence::Disturbed, reason),
        Stop::Fault(fault) => Outcome::NoAnswer(Silence::Disturbed, fault.to_string()),
        Stop::NoPage(silence, reason) => Outcome::NoAnswer(silence, reason),
    }
}
