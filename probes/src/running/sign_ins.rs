//! Notices a request that worked before a restart, and is told afterwards that it is not signed in.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use fencepost_specs::{Probe, Promise};
use fencepost_verdicts::{
    StepResult,
    signed_out::{is_foreseen, is_signed_out},
};

use super::case::{BugEvidence, CaseRun};

/// How long an app gets to find its sessions again.
const PATIENCE: Duration = Duration::from_secs(5);

/// A request within its case. Cookies are left out, since an app may renew them with each reply.
type RequestKey = (u64, String, Vec<(String, String)>);

/// What the requests of one probe have got.
pub(crate) struct SignIns {
    promise: Promise,
    /// The requests that have worked, each with how many changes to services had been made by then.
    worked: HashMap<RequestKey, usize>,
    signed_out_since: HashMap<RequestKey, Instant>,
    /// The request that never worked again.
    pub lost: Option<BugEvidence>,
}

impl SignIns {
    /// An empty record, if `probe` can restart anything.
    pub fn for_probe(probe: &Probe, promise: &Promise) -> Option<Self> {
        probe.uses.disturbs_services().then(|| Self {
            promise: promise.clone(),
            worked: HashMap::new(),
            signed_out_since: HashMap::new(),
            lost: None,
        })
    }
}

impl CaseRun<'_> {
    /// Notes `result`, and says whether its request should be sent again to see if it stays signed out.
    pub(super) fn may_be_signed_in_again(&self, result: &StepResult) -> bool {
        let mut sign_ins = self.runner.sign_ins.borrow_mut();
        let Some(sign_ins) = sign_ins.as_mut() else {
            return false;
        };
        let (sent, changes) = (
            &result.observation.sent,
            self.runner.drivers.changes().len(),
        );
        let headers = sent
            .headers
            .iter()
            .filter(|(name, _)| !name.eq_ignore_ascii_case("cookie"));
        let key = (self.id, sent.action.clone(), headers.cloned().collect());
        if result
            .observation
            .response_class()
            .is_some_and(|it| it.is_success())
        {
            if sign_ins.signed_out_since.remove(&key).is_some() {
                sign_ins.lost = None;
            }
            sign_ins.worked.insert(key, changes);
            return false;
        }
        let worked_at = sign_ins.worked.get(&key).copied();
        if !is_signed_out(result) || worked_at.is_none() || is_foreseen(&sign_ins.promise, result) {
            return false;
        }
        if worked_at == Some(changes) {
            // It was signed out before any restart.
            sign_ins.worked.remove(&key);
            return false;
        }
        let since = sign_ins
            .signed_out_since
            .entry(key)
            .or_insert_with(Instant::now);
        if since.elapsed() < PATIENCE && sign_ins.lost.is_none() {
            return true;
        }
        sign_ins.lost.get_or_insert(self.evidence(result));
        false
    }
}
