//! Waits while the target throttles, and stops the run when going on would only fill the report with noise.

use std::{
    cell::{Cell, RefCell},
    time::Duration,
};

use fencepost_evidence::{Observation, ResponseClass};

use crate::Interrupt;

const FIRST_PAUSE: Duration = Duration::from_millis(250);
/// The longest wait for one request. With no `Retry-After` to go by, it gives up after half of that.
const PATIENCE: Duration = Duration::from_secs(62);
/// What clean-up waits for each request once the target has been given up on.
const LAST_PATIENCE: Duration = Duration::from_secs(1);

pub(crate) struct Pacing {
    stop: Interrupt,
    reason: RefCell<Option<String>>,
    /// How many good requests in a row have been denied.
    denials: Cell<u32>,
    pub waited: Cell<Duration>,
}

impl Pacing {
    pub fn new(stop: &Interrupt) -> Self {
        Self {
            stop: stop.clone(),
            reason: RefCell::default(),
            denials: Cell::default(),
            waited: Cell::default(),
        }
    }

    pub fn stop(&self, reason: String) {
        self.reason.borrow_mut().get_or_insert(reason);
        self.stop.cancel();
    }

    /// Why it has stopped the run.
    pub fn reason(&self) -> Option<String> {
        self.reason.borrow().clone()
    }

    /// What `send` gets once the target takes requests again.
    pub async fn send(&self, mut send: impl AsyncFnMut() -> Observation) -> Observation {
        let mut waited = Duration::ZERO;
        loop {
            let observation = send().await;
            let is_throttled = |it: &&fencepost_evidence::Answer| {
                matches!(
                    it.response_class,
                    ResponseClass::Throttled | ResponseClass::RetryLater
                )
            };
            let Some(answer) = observation.answer().filter(is_throttled) else {
                return observation;
            };
            let asked = answer
                .header("retry-after")
                .and_then(|it| it.trim().parse::<u32>().ok());
            let pause = asked
                .map_or(waited, |it| Duration::from_secs(it.into()))
                .max(FIRST_PAUSE);
            let patience = match asked {
                _ if self.reason.borrow().is_some() => LAST_PATIENCE,
                Some(_) => PATIENCE,
                None => PATIENCE / 2,
            };
            if waited + pause > patience {
                let (status, seconds) = (&observation.outcome, (waited + pause).as_secs());
                self.stop(format!(
                    "the server throttles with {status}, and one request would wait {seconds} s; lift its rate limit"
                ));
                return observation;
            }
            tokio::time::sleep(pause).await;
            waited += pause;
            self.waited.set(self.waited.get() + pause);
        }
    }

    /// Notes the answer to a request that has been accepted before.
    pub fn note_good_request(&self, observation: &Observation) {
        // A 403 may be about one record, so it takes more of them.
        let (denials, most) = match observation.response_class() {
            Some(ResponseClass::Unauthenticated) => (self.denials.get() + 1, 2),
            Some(ResponseClass::Forbidden) => (self.denials.get() + 1, 25),
            _ => (0, 1),
        };
        self.denials.set(denials);
        if denials >= most {
            self.stop(format!(
                "the credentials have stopped working: requests that were accepted now get {}",
                observation.outcome
            ));
        }
    }
}
