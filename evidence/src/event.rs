//! What the engine tells whoever shows its progress. All text in an event is already masked.

use crate::{Bug, Measurement, Outage, Tested};

/// Something that happened in a run.
#[derive(Clone, Debug)]
pub enum Event {
    /// The run has this many probes ahead of it.
    Started {
        /// How many.
        probes: usize,
    },
    /// A tester has moved on to another case.
    Working {
        /// Who.
        tester: String,
        /// The probe, or `set-up` or `clean-up`.
        what: String,
        /// The case.
        case: String,
    },
    /// Another process holds a lock that this one needs.
    Waiting {
        /// Who that is, and what the lock is on.
        holder: String,
    },
    /// A probe is done.
    Finished {
        /// Whose.
        tester: String,
        /// Its results.
        entries: Vec<Tested>,
        /// Its bugs.
        bugs: Vec<Bug>,
        /// What it measured.
        measurements: Vec<Measurement>,
        /// What its disturbance cost.
        outages: Vec<Outage>,
    },
}
