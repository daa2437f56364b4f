//! Stands in for the browser driver in a build without the `browser` feature.

use std::sync::Arc;

use fencepost_evidence::{Observation, Sent};
use fencepost_specs::{Gesture, PageAction, TargetConfig};

use crate::{BrowserChoice, Cookies, SendOptions};

const REASON: &str = "this fencepost was built without its `browser` feature";

pub(crate) struct Browsers {
    pub choice: BrowserChoice,
}

impl Browsers {
    pub fn new(_: &Arc<TargetConfig>) -> Self {
        Self {
            choice: BrowserChoice::default(),
        }
    }

    pub async fn perform(&self, action: &PageAction, _: &Cookies, _: &SendOptions) -> Observation {
        Observation::not_sent(Sent::action(action.verb.to_string()), REASON)
    }

    pub async fn gesture(&self, gesture: &Gesture, _: &Cookies, _: &SendOptions) -> Observation {
        Observation::not_sent(Sent::action(gesture.to_string()), REASON)
    }

    pub async fn screenshot(&self) -> Option<Vec<u8>> {
        None
    }

    pub async fn close(&self) {}
}
