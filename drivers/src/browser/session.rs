//! One session's browser: takes a step from its start to its observation.

use std::time::Duration;

use fencepost_evidence::{Answer, Attachment, Observation, Outcome};
use fencepost_specs::{Session, TargetConfig};
use tokio::time::{Instant, timeout, timeout_at};
use url::Url;

use super::{
    cookie_sync::CookieSync,
    downloads::Downloads,
    error::{BrowserError, NoBrowser, PageError},
    job::Job,
    launch::{BrowserResources, launch},
    protocol::Viewport,
    steps,
    sweep::Sweep,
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
    sweep: Option<Sweep>,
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
            let downloads = Downloads(resources.downloads());
            Ok((
                Tab::first(protocol, target.hosts.clone(), downloads, deadline).await?,
                resources,
            ))
        };
        let started = timeout_at(deadline, start).await;
        let (tab, resources) = started.unwrap_or(Err(NoBrowser::TimedOut(START_TIMEOUT)))?;
        Ok(Self {
            session,
            tab,
            resources,
            cookie_sync: CookieSync::default(),
            sweep: None,
            state: SessionState::Ready,
            has_noted_missing_console: false,
        })
    }

    pub fn viewport(&self) -> Viewport {
        self.tab.viewport
    }

    /// Performs `job` in `viewport`.
    pub async fn observe(
        &mut self,
        job: Job<'_>,
        viewport: Viewport,
        jars: &Cookies,
        limit: Duration,
    ) -> Observation {
        let started = Instant::now();
        let outcome = self.perform(job, viewport, jars, limit).await;
        let mut observation = Observation::new(job.sent(), outcome, started.elapsed());
        if let Some(text) = job
            .text()
            .filter(|_| std::mem::take(&mut self.tab.has_entered_password))
        {
            // Under this name it is masked wherever it turns up.
            observation
                .sent
                .headers
                .push(("password".to_owned(), capture::shown(text)));
        }
        if let Some(name) = job.screenshot().filter(|_| observation.answer().is_some()) {
            match self.screenshot().await {
                Some(png) => observation
                    .attachments
                    .push(Attachment::NamedScreenshot(name.to_owned(), png)),
                None => {
                    observation.outcome =
                        PageError::Inconclusive("the browser gave no picture".to_owned()).into()
                }
            }
        }
        let errors = match self.state {
            SessionState::Ready => self.take_console().await,
            SessionState::Unusable => None,
        };
        if let Outcome::Answer(answer) = &mut observation.outcome {
            let page = answer.page.get_or_insert_default();
            page.url.clone_from(&self.tab.url);
            page.missing.clone_from(&self.tab.document.missing);
            // An error may only be due to a script that was kept from the page.
            let is_whole = self
                .tab
                .document
                .blocked_resources(&self.tab.hosts)
                .is_none();
            page.console = errors.filter(|errors| errors.is_empty() || is_whole);
        }
        if !self.tab.notes.is_empty() {
            let text = std::mem::take(&mut self.tab.notes).join("\n") + "\n";
            observation.attachments.push(Attachment::Text {
                name: "console.log".to_owned(),
                text,
            });
        }
        observation
    }

    async fn perform(
        &mut self,
        job: Job<'_>,
        viewport: Viewport,
        jars: &Cookies,
        limit: Duration,
    ) -> Outcome {
        // It stays so if this future is dropped.
        self.state = SessionState::Unusable;
        (self.tab.deadline, self.tab.waiting) = (Instant::now() + limit, None);
        let work = async {
            self.prepare(job, viewport).await?;
            self.perform_with_cookies(job, jars).await
        };
        let mut outcome = match timeout(limit + GRACE, work).await {
            Ok(Err(lost @ PageError::Browser(BrowserError::Lost(_) | BrowserError::TabClosed))) => {
                return lost.into();
            }
            Ok(Ok(answer)) => Outcome::Answer(answer),
            Ok(Err(error)) => error.into(),
            Err(_) => {
                let reason = self.tab.waiting.take();
                return reason.map_or(capture::timed_out(limit), |reason| {
                    PageError::Waiting(reason).into()
                });
            }
        };
        self.state = SessionState::Ready;
        let document = &self.tab.document;
        let failed = document
            .missing
            .first()
            .map(|url| format!("the page could not load {url}"));
        if let (Outcome::NotSent(reason) | Outcome::NoAnswer(_, reason), Some(missing)) = (
            &mut outcome,
            document.blocked_resources(&self.tab.hosts).or(failed),
        ) {
            *reason = format!("{reason}; {missing}");
        }
        outcome
    }

    /// Undoes what earlier steps have left that `job` must not see.
    async fn prepare(&mut self, job: Job<'_>, viewport: Viewport) -> Result<(), PageError> {
        self.tab.downloads.clear();
        let is_over = |sweep: &mut Sweep| !matches!(job, Job::Sweep(site, _) if sweep.is_of(site));
        if let Some(sweep) = self.sweep.take_if(is_over) {
            sweep.end(&mut self.tab).await?;
        }
        if job.destination().is_some() {
            self.tab.return_to_first().await?;
        }
        if viewport != self.tab.viewport {
            self.tab.resize(viewport).await?;
        }
        if job.destination().is_some() {
            self.take_console().await;
        }
        Ok(())
    }

    async fn perform_with_cookies(
        &mut self,
        job: Job<'_>,
        jars: &Cookies,
    ) -> Result<Answer, PageError> {
        let (tab, jar) = (&mut self.tab, (jars, &self.session));
        if let (Job::Sweep(site, _), None) = (job, &self.sweep) {
            self.sweep = Some(Sweep::begin(tab, site).await?);
        }
        let destination = job.destination().transpose()?;
        if let Some(url) = destination.clone().or_else(|| Url::parse(&tab.url).ok()) {
            self.cookie_sync
                .push(&mut *tab.protocol, jar, &tab.url, &url)
                .await?;
        }
        let mut answer = match (job, &mut self.sweep) {
            (Job::Step(step), _) => steps::perform(tab, step).await?,
            (Job::Sweep(site, step), sweep) => {
                sweep
                    .as_mut()
                    .ok_or(BrowserError::TabClosed)?
                    .perform(tab, site, step)
                    .await?
            }
        };
        if destination.is_some() {
            tab.notes.extend(tab.document.blocked_resources(&tab.hosts));
        }
        if let Ok(url) = Url::parse(&tab.url) {
            // An error page has no cookies to give.
            self.cookie_sync
                .pull(&mut *tab.protocol, jar, &url)
                .await
                .ok();
            answer.cookies = self.cookie_sync.cookies_for(&url);
        }
        Ok(answer)
    }

    /// Moves the console's errors to the notes, and gives those that are the page's own doing.
    async fn take_console(&mut self) -> Option<Vec<String>> {
        let lines = timeout(EVIDENCE_TIMEOUT, self.tab.protocol.console())
            .await
            .ok()
            .flatten();
        if lines.is_none() && !std::mem::replace(&mut self.has_noted_missing_console, true) {
            self.tab
                .notes
                .push("this browser cannot give its console errors or failed requests".to_owned());
        }
        let mut errors = Vec::new();
        // The browser asks for an icon by itself.
        for line in lines?
            .into_iter()
            .filter(|line| !line.contains("/favicon.ico"))
        {
            match FILTERED_ERRORS.iter().find(|code| line.contains(**code)) {
                Some(code) => self
                    .tab
                    .notes
                    .push(line.replace(code, "its host needs --allow-host")),
                None => errors.push(line),
            }
        }
        self.tab.notes.extend(errors.iter().cloned());
        Some(errors)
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
