//! The browser driver: the same steps over the DevTools protocol and over WebDriver.
//!
//! Finding, waiting and reading are done by one script inside the page (`page.js`), so that all
//! browsers agree. A protocol only has to navigate, run that script and deliver keys and clicks.

mod bidi;
mod cdp;
mod fence;
mod keys;
mod launch;
mod link;
mod program;
mod sharing;
mod tab;
mod verbs;
mod visitor;
mod webdriver;

use std::{sync::Arc, time::Instant};

use fencepost_evidence::{Attachment, Observation, Sent};
use fencepost_specs::{Gesture, PageAction, PageVerb, Session, TargetConfig};
use tokio::sync::Mutex;

use crate::{BrowserChoice, Cookies, SendOptions, capture};
use verbs::Verb;
use visitor::{Health, Visitor};

/// How many sessions keep their browser. One that loses it still has its cookies.
const MOST_BROWSERS: usize = 6;

/// One tester's browsers, one for each session.
pub(crate) struct Browsers {
    setting: Arc<TargetConfig>,
    pub choice: BrowserChoice,
    /// The one used last comes last. A page does one thing at a time, so steps queue here.
    visitors: Mutex<Vec<Visitor>>,
}

impl Browsers {
    pub fn new(setting: &Arc<TargetConfig>) -> Self {
        Self {
            setting: Arc::clone(setting),
            choice: BrowserChoice::default(),
            visitors: Mutex::default(),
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
            Verb::Page(&action.verb),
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
        self.step(Verb::Gesture(gesture), None, sent, jars, options)
            .await
    }

    async fn step(
        &self,
        verb: Verb<'_>,
        session: Option<&Session>,
        mut sent: Sent,
        jars: &Cookies,
        options: &SendOptions,
    ) -> Observation {
        sent.body = verb.text().map(capture::excerpt);
        let mut visitors = self.visitors.lock().await;
        let chosen = match verb {
            Verb::Page(PageVerb::Open(_)) => {
                self.for_opening(&mut visitors, session.cloned().unwrap_or_default())
                    .await
            }
            _ => with_page(&mut visitors, session),
        };
        let visitor = match chosen {
            Ok(visitor) => visitor,
            Err(reason) => return Observation::not_sent(sent, reason),
        };
        let started = Instant::now();
        let outcome = visitor.perform(verb, jars, options.timeout).await;
        let mut observation = Observation::new(sent, outcome, started.elapsed());
        let log = visitor.log().await;
        if !log.is_empty() {
            observation.attachments.push(Attachment::Text {
                name: "console.log".to_owned(),
                text: log.join("\n") + "\n",
            });
        }
        observation
    }

    /// The session's browser, which is started if it has none that is fit for a new page.
    async fn for_opening<'v>(
        &self,
        visitors: &'v mut Vec<Visitor>,
        session: Session,
    ) -> Result<&'v mut Visitor, String> {
        let own = visitors
            .iter()
            .position(|visitor| visitor.session == session);
        let oldest = (visitors.len() >= MOST_BROWSERS).then_some(0);
        if let Some(visitor) = own.or(oldest).map(|index| visitors.remove(index)) {
            if own.is_some() && visitor.health == Health::Ready && session != Session::None {
                return Ok(visitors.push_mut(visitor));
            }
            visitor.close().await;
        }
        let visitor = Visitor::start(session, &self.choice, &self.setting).await?;
        Ok(visitors.push_mut(visitor))
    }

    /// The page used last, as a PNG.
    pub async fn screenshot(&self) -> Option<Vec<u8>> {
        let mut visitors = self.visitors.lock().await;
        with_page(&mut visitors, None).ok()?.screenshot().await
    }

    pub async fn close(&self) {
        for visitor in self.visitors.lock().await.drain(..) {
            visitor.close().await;
        }
    }
}

/// The browser of `session`, or with none, the one used last.
fn with_page<'v>(
    visitors: &'v mut Vec<Visitor>,
    session: Option<&Session>,
) -> Result<&'v mut Visitor, String> {
    let index = visitors
        .iter()
        .rposition(|visitor| session.is_none_or(|session| visitor.session == *session))
        .ok_or("this session has no page; put an `open` step first")?;
    let visitor = visitors.remove(index);
    match visitors.push_mut(visitor) {
        visitor if visitor.health == Health::Ready => Ok(visitor),
        _ => Err("the page stopped responding in an earlier step; `open` it again".to_owned()),
    }
}
