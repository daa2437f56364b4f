//! One session's browser: takes a step from its start to its observation.

use std::time::Duration;

use fencepost_evidence::{Answer, Outcome};
use fencepost_specs::{PageVerb, Session, TargetConfig};
use tokio::time::{Instant, timeout, timeout_at};
use url::Url;

use super::{
    cookie_sync::CookieSync,
    error::{BrowserError, NoBrowser, PageError},
    launch::{BrowserResources, launch},
    steps::{PageStep, exact_url},
    tab::Tab,
};
use crate::{BrowserChoice, Cookies, capture};

/// How long a browser gets to start, on a machine that is busy starting others.
const START_TIMEOUT: Duration = Duration::from_secs(120);
/// How long past a step's time a browser gets to say what it was waiting for.
const GRACE: Duration = Duration::from_secs(5);
/// How long it gets for a screenshot or its console.
const EVIDENCE_TIMEOUT: Duration = Duration::from_secs(20);

/// What Chromium and Firefox call a request that the host filter stopped.
const FILTERED_ERRORS: &[&str] = &[
    "net::ERR_PROXY_CONNECTION_FAILED",
    "NS_ERROR_PROXY_CONNECTION_REFUSED",
];

pub(super) struct BrowserSession {
    pub session: Session,
    tab: Tab,
    resources: BrowserResources,
    cookie_sync: CookieSync,
    pub state: SessionState,
    has_noted_missing_console: bool,
}

/// Whether a browser can take another step.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum SessionState {
    Ready,
    /// It is gone, or may still be busy with a step that was given up.
    Unusable,
}

impl BrowserSession {
    pub async fn start(
        session: Session,
        choice: &BrowserChoice,
        target: &TargetConfig,
    ) -> Result<Self, NoBrowser> {
        let deadline = Instant::now() + START_TIMEOUT;
        let start = async {
            let (protocol, resources) = launch(choice, target).await?;
            let mut tab = Tab::new(protocol, target.hosts.clone(), deadline);
            tab.prepare().await?;
            Ok((tab, resources))
        };
        let started = timeout_at(deadline, start).await;
        let (tab, resources) = started.unwrap_or(Err(NoBrowser::TimedOut(START_TIMEOUT)))?;
        Ok(Self {
            session,
            tab,
            resources,
            cookie_sync: CookieSync::default(),
            state: SessionState::Ready,
            has_noted_missing_console: false,
        })
    }

    pub async fn perform(
        &mut self,
        verb: PageStep<'_>,
        jars: &Cookies,
        limit: Duration,
    ) -> Outcome {
        // It stays so if this future is dropped.
        self.state = SessionState::Unusable;
        (self.tab.deadline, self.tab.waiting) = (Instant::now() + limit, None);
        let mut outcome = match timeout(limit + GRACE, self.perform_with_cookies(verb, jars)).await
        {
            Ok(Err(lost @ PageError::Browser(BrowserError::Lost(_)))) => {
                return lost.into();
            }
            Ok(Ok(answer)) => Outcome::Answer(answer),
            Ok(Err(error)) => error.into(),
            Err(_) => {
                return self
                    .tab
                    .waiting
                    .take()
                    .map_or(capture::timed_out(limit), |reason| {
                        PageError::Waiting(reason).into()
                    });
            }
        };
        self.state = SessionState::Ready;
        if let (Outcome::NotSent(reason) | Outcome::NoAnswer(_, reason), Some(missing)) =
            (&mut outcome, self.tab.blocked_resources())
        {
            *reason = format!("{reason}; {missing}");
        }
        outcome
    }

    async fn perform_with_cookies(
        &mut self,
        verb: PageStep<'_>,
        jars: &Cookies,
    ) -> Result<Answer, PageError> {
        let present = self.tab.document.url.clone();
        let url = match verb {
            PageStep::Page(PageVerb::Open(address)) => Some(exact_url(address)?),
            _ => Url::parse(&present).ok(),
        };
        if let Some(url) = url {
            self.cookie_sync
                .push(
                    &mut *self.tab.protocol,
                    (jars, &self.session),
                    &present,
                    &url,
                )
                .await?;
        }
        let mut answer = verb.perform(&mut self.tab).await?;
        if let PageStep::Page(PageVerb::Open(_)) = verb {
            self.tab.notes.extend(self.tab.blocked_resources());
        }
        if let Ok(url) = Url::parse(&self.tab.document.url) {
            // An error page has no cookies to give.
            self.cookie_sync
                .pull(&mut *self.tab.protocol, (jars, &self.session), &url)
                .await
                .ok();
            answer.cookies = self.cookie_sync.cookies_for(&url);
        }
        Ok(answer)
    }

    /// The console's errors since the last step, and what else the evidence should know.
    pub async fn log(&mut self) -> Vec<String> {
        let console = match self.state {
            SessionState::Ready => timeout(EVIDENCE_TIMEOUT, self.tab.protocol.console())
                .await
                .ok()
                .flatten(),
            SessionState::Unusable => Some(Vec::new()),
        };
        let is_first_gap =
            console.is_none() && !std::mem::replace(&mut self.has_noted_missing_console, true);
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
                FILTERED_ERRORS.iter().fold(line, |line, code| {
                    line.replace(code, "its host needs --allow-host")
                })
            });
        gap.map(str::to_owned).into_iter().chain(lines).collect()
    }

    pub async fn screenshot(&mut self) -> Option<Vec<u8>> {
        timeout(EVIDENCE_TIMEOUT, self.tab.protocol.screenshot())
            .await
            .ok()?
            .ok()
    }

    pub async fn close(mut self) {
        self.resources.close(&mut *self.tab.protocol).await;
    }
}
