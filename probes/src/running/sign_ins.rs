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

use super::bug_evidence::BugEvidence;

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

    /// Notes `result`, and says whether its request should be sent again to see if it stays signed out.
    /// `changes` is how many changes to services have been made so far.
    pub fn may_be_signed_in_again(
        &mut self,
        case: u64,
        changes: usize,
        result: &StepResult,
        evidence: impl FnOnce() -> BugEvidence,
    ) -> bool {
        let sent = &result.observation.sent;
        let headers = sent
            .headers
            .iter()
            .filter(|(name, _)| !name.eq_ignore_ascii_case("cookie"));
        let key = (case, sent.action.clone(), headers.cloned().collect());
        if result
            .observation
            .response_class()
            .is_some_and(|it| it.is_success())
        {
            if self.signed_out_since.remove(&key).is_some() {
                self.lost = None;
            }
            self.worked.insert(key, changes);
            return false;
        }
        let worked_at = self.worked.get(&key).copied();
        if !is_signed_out(result) || worked_at.is_none() || is_foreseen(&self.promise, result) {
            return false;
        }
        if worked_at == Some(changes) {
            // It was signed out before any restart.
            self.worked.remove(&key);
            return false;
        }
        let since = self
            .signed_out_since
            .entry(key)
            .or_insert_with(Instant::now);
        if since.elapsed() < PATIENCE && self.lost.is_none() {
            return true;
        }
        self.lost.get_or_insert_with(evidence);
        false
    }
}
