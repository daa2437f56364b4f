//! The browser driver: the same steps over the DevTools protocol and over WebDriver.
//!
//! Finding, waiting and reading are done by one script inside the page (`script/`), so that all
//! browsers agree. A protocol only has to navigate, run that script and deliver keys and clicks.

mod cookie_sync;
mod downloads;
mod error;
mod evaluation;
mod executable;
mod fields;
mod host_filter;
mod job;
mod launch;
mod navigation;
mod page_state;
mod process;
mod protocol;
mod relay;
mod script;
mod session;
mod steps;
mod sweep;
mod tab;

use std::{cell::RefCell, sync::Arc};

use fencepost_evidence::Observation;
use fencepost_specs::{Device, PageStep, Session, Site, TargetConfig};
use tokio::sync::Mutex;

use crate::{BrowserChoice, Cookies, SendOptions, SweepStep};
use error::NoBrowser;
use job::Job;
use protocol::Viewport;
use session::{BrowserSession, SessionState};

/// How many sessions keep their browser. One that loses it still has its cookies.
const MOST_BROWSERS: usize = 6;

/// One tester's browsers, one for each session.
pub(crate) struct Browsers {
    target: Arc<TargetConfig>,
    pub choice: BrowserChoice,
    /// The one used last comes last. A page does one thing at a time, so steps queue here.
    browsers: Mutex<Vec<BrowserSession>>,
    /// The viewports that steps have chosen, the latest last. A case takes its own back when it ends.
    viewports: RefCell<Vec<(Session, Viewport)>>,
}

impl Browsers {
    pub fn new(target: &Arc<TargetConfig>) -> Self {
        Self {
            target: Arc::clone(target),
            choice: BrowserChoice::default(),
            browsers: Mutex::default(),
            viewports: RefCell::default(),
        }
    }

    pub async fn perform(
        &self,
        step: &PageStep,
        jars: &Cookies,
        options: &SendOptions,
    ) -> Observation {
        self.run(Job::Step(step), jars, options).await
    }

    pub async fn sweep(
        &self,
        site: &Site,
        step: &SweepStep,
        jars: &Cookies,
        options: &SendOptions,
    ) -> Observation {
        self.run(Job::Sweep(site, step), jars, options).await
    }

    async fn run(&self, job: Job<'_>, jars: &Cookies, options: &SendOptions) -> Observation {
        let mut browsers = self.browsers.lock().await;
        let chosen = match job.destination() {
            Some(_) => {
                self.browser_for_open(&mut browsers, job.session().cloned().unwrap_or_default())
                    .await
            }
            None => browser_with_page(&mut browsers, job.session()),
        };
        let browser = match chosen {
            Ok(browser) => browser,
            Err(error) => return Observation::not_sent(job.sent(), error.to_string()),
        };
        let earlier = self.viewport_of(&browser.session);
        let viewport = job.device().map_or(earlier, Viewport::of);
        let observation = browser.observe(job, viewport, jars, options.timeout).await;
        if browser.viewport() != earlier && observation.answer().is_some() {
            self.viewports
                .borrow_mut()
                .push((browser.session.clone(), browser.viewport()));
        }
        observation
    }

    fn viewport_of(&self, session: &Session) -> Viewport {
        let viewports = self.viewports.borrow();
        let latest = viewports.iter().rfind(|(owner, _)| owner == session);
        latest.map_or(Viewport::of(Device::Desktop), |(_, viewport)| *viewport)
    }

    /// How many viewports have been chosen so far.
    pub fn viewports_chosen(&self) -> usize {
        self.viewports.borrow().len()
    }

    /// Takes back all choices of a viewport but the first so many.
    pub fn keep_viewports(&self, kept: usize) {
        self.viewports.borrow_mut().truncate(kept);
    }

    /// The session's browser, which is started if it has none that is fit for a new page.
    async fn browser_for_open<'v>(
        &self,
        browsers: &'v mut Vec<BrowserSession>,
        session: Session,
    ) -> Result<&'v mut BrowserSession, NoBrowser> {
        let own = browsers
            .iter()
            .position(|browser| browser.session == session);
        let oldest = (browsers.len() >= MOST_BROWSERS).then_some(0);
        if let Some(browser) = own.or(oldest).map(|index| browsers.remove(index)) {
            if own.is_some() && browser.state == SessionState::Ready && session != Session::None {
                return Ok(browsers.push_mut(browser));
            }
            browser.close().await;
        }
        let browser = BrowserSession::start(session, &self.choice, &self.target).await?;
        Ok(browsers.push_mut(browser))
    }

    /// The page used last, as a PNG.
    pub async fn screenshot(&self) -> Option<Vec<u8>> {
        let mut browsers = self.browsers.lock().await;
        browser_with_page(&mut browsers, None)
            .ok()?
            .screenshot()
            .await
    }

    pub async fn close(&self) {
        for browser in self.browsers.lock().await.drain(..) {
            browser.close().await;
        }
    }
}

/// The browser of `session`, or with none, the one used last.
fn browser_with_page<'v>(
    browsers: &'v mut Vec<BrowserSession>,
    session: Option<&Session>,
) -> Result<&'v mut BrowserSession, NoBrowser> {
    let index = browsers
        .iter()
        .rposition(|browser| session.is_none_or(|session| browser.session == *session))
        .ok_or(NoBrowser::NothingOpened)?;
    let browser = browsers.remove(index);
    match browsers.push_mut(browser) {
        browser if browser.state == SessionState::Ready => Ok(browser),
        _ => Err(NoBrowser::Unresponsive),
    }
}
