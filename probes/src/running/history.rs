//! The HTTP exchanges of a tester, kept whole for its `[[contract]]`.

use std::collections::{HashMap, HashSet};

use fencepost_specs::Spec;
use fencepost_verdicts::{StepResult, contract::HttpExchange};

use super::bug_evidence::BugEvidence;

const MOST_BYTES: usize = 256 << 20;
/// About what the evidence of one exchange takes.
const EVIDENCE_BYTES: usize = 4096;

#[derive(Default)]
pub(crate) struct History {
    /// The probes that take the target down on purpose. What it says meanwhile is not the API's word.
    outages: HashSet<String>,
    fingerprints: HashSet<[u8; 32]>,
    bytes: usize,
    pub exchanges: Vec<HttpExchange>,
    /// What a bug would show, by the line of its exchange.
    pub evidence: HashMap<u64, BugEvidence>,
    /// How many exchanges came after it was full.
    pub dropped: u64,
}

impl History {
    /// An empty one, if `spec` has a use for it.
    pub fn for_spec(spec: &Spec) -> Option<Self> {
        let of_kind = |kind| spec.probes.iter().filter(move |probe| probe.kind() == kind);
        of_kind("contract").next().map(|_| Self {
            outages: of_kind("outage").map(|probe| probe.name.clone()).collect(),
            ..Self::default()
        })
    }

    /// Keeps the answer to a step of `probe`, unless it has the same one already.
    pub fn add(
        &mut self,
        probe: &str,
        result: &StepResult,
        evidence: impl FnOnce() -> BugEvidence,
    ) {
        let is_down = self.outages.contains(probe);
        let Some(exchange) = HttpExchange::of(result).filter(|_| !is_down) else {
            return;
        };
        if !self.fingerprints.insert(exchange.fingerprint().into()) {
            return;
        }
        let bytes = self.bytes + exchange.size() + EVIDENCE_BYTES;
        if bytes > MOST_BYTES {
            self.dropped += 1;
            return;
        }
        self.bytes = bytes;
        self.exchanges.push(exchange);
        self.evidence.insert(result.exchange.line, evidence());
    }
}
