//! Stands in for the browser driver in a build without the `browser` feature.

use std::sync::Arc;

use fencepost_evidence::{Observation, Sent};
use fencepost_specs::{PageStep, Site, TargetConfig};

use crate::{BrowserChoice, Cookies, SendOptions, SweepStep};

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

    pub async fn perform(&self, step: &PageStep, _: &Cookies, _: &SendOptions) -> Observation {
        Observation::not_sent(Sent::action(step.to_string()), REASON)
    }

    pub async fn sweep(
        &self,
        _: &Site,
        step: &SweepStep,
        _: &Cookies,
        _: &SendOptions,
    ) -> Observation {
        Observation::not_sent(Sent::action(step.to_string()), REASON)
    }

    pub fn viewports_chosen(&self) -> usize {
        0
    }

    pub fn keep_viewports(&self, _: usize) {}

    pub async fn screenshot(&self) -> Option<Vec<u8>> {
        None
    }

    pub async fn close(&self) {}
}
