//! What a bug is shown with.

use std::ops::Range;

use fencepost_drivers::LogMark;
use fencepost_evidence::Exchange;

use super::screenshot::FailureScreenshot;
use crate::replay::Trail;

/// The exchange that shows a bug, and the steps that led up to it.
#[derive(Clone, Debug)]
pub(crate) struct BugEvidence {
    pub steps: Vec<String>,
    pub exchange: Exchange,
    pub screenshot: FailureScreenshot,
    pub replay: Trail,
    /// What the target logged during the case.
    pub log: Option<Range<LogMark>>,
}
