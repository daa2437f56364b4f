//! The browser driver: the same steps over the DevTools protocol and over WebDriver.
//!
//! Finding, waiting and reading are done by one script inside the page (`page.js`), so that all
//! browsers agree. A protocol only has to navigate, run that script and deliver keys and clicks.

mod cookie_sync;
mod error;
mod executable;
mod host_filter;
mod launch;
mod process;
mod protocol;
mod relay;
mod session;
mod steps;
mod tab;

use std::{sync::Arc, time::Instant};

use fencepost_evidence::{Attachment, Observation, Sent};
use fencepost_specs::{Gesture, PageAction, PageVerb, Session, TargetConfig};
use tokio::sync::Mutex;

use crate::{BrowserChoice, Cookies, SendOptions, capture};
use error::NoBrowser;
use session::{BrowserSession, SessionState};
use steps::PageStep;

/// How many sessions keep their browser. One that loses it still has its cookies.
const MOST_BROWSERS: usize = 6;

/// One tester's browsers, one for each session.
pub(crate) struct Browsers {
    target: Arc<TargetConfig>,
    pub choice: BrowserChoice,
    /// The one used last comes last. A page does one thing at a time, so steps queue here.
    browsers: Mutex<Vec<BrowserSession>>,
}

impl Browsers {
    pub fn new(target: &Arc<TargetConfig>) -> Self {
        Self {
            target: Arc::clone(target),
            choice: BrowserChoice::default(),
            browsers: Mutex::default(),
        }
    }

    pub async fn perform(
        &self,
        action: &PageAction,
        jars: &Cookies,
        options: &SendOptions,
    ) -> Observation {
        let sent = Sent::action(action.verb.to_string());
        self.step(
            PageStep::Page(&action.verb),
            action.session.as_ref(),
            sent,
            jars,
            options,
        )
        .await
    }

    pub async fn gesture(
        &self,
        gesture: &Gesture,
        jars: &Cookies,
        options: &SendOptions,
    ) -> Observation {
        let sent = Sent::action(gesture.to_string());
        self.step(PageStep::Gesture(gesture), None, sent, jars, options)
            .await
    }

    async fn step(
        &self,
        verb: PageStep<'_>,
        session: Option<&Session>,
        mut sent: Sent,
        jars: &Cookies,
        options: &SendOptions,
    ) -> Observation {
        sent.body = verb.text().map(capture::excerpt);
        let mut browsers = self.browsers.lock().await;
        let chosen = match verb {
            PageStep::Page(PageVerb::Open(_)) => {
                self.browser_for_open(&mut browsers, session.cloned().unwrap_or_default())
                    .await
            }
            _ => browser_with_page(&mut browsers, session),
        };
        let browser = match chosen {
            Ok(browser) => browser,
            Err(error) => return Observation::not_sent(sent, error.to_string()),
        };
        let started = Instant::now();
        let outcome = browser.perform(verb, jars, options.timeout).await;
        let mut observation = Observation::new(sent, outcome, started.elapsed());
        let log = browser.log().await;
        if !log.is_empty() {
            observation.attachments.push(Attachment::Text {
                name: "console.log".to_owned(),
                text: log.join("\n") + "\n",
            });
        }
        observation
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
