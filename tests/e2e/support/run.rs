//! A finished fencepost process, and assertions about it.

use serde_json::Value;

use super::{Entry, Project, Report};

/// What one command printed and wrote. The assertions chain.
pub struct Run {
    /// `None` if a signal killed it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    /// The command and all its output, for failure messages.
    pub transcript: String,
    /// The `report.json` files that it added to the project, in the order of their paths.
    pub reports: Vec<Report>,
    /// In KiB, where the system tells.
    pub peak_memory: Option<u64>,
    pub project: Project,
}

impl Run {
    #[track_caller]
    pub fn exits(&self, code: i32) -> &Self {
        assert_eq!(self.code, Some(code), "exit code\n{}", self.transcript);
        self
    }

    /// Asserts that `text` is in the output, on either stream.
    #[track_caller]
    pub fn prints(&self, text: &str) -> &Self {
        assert!(self.printed(text), "no {text:?} in\n{}", self.transcript);
        self
    }

    #[track_caller]
    pub fn never_prints(&self, text: &str) -> &Self {
        assert!(!self.printed(text), "{text:?} in\n{}", self.transcript);
        self
    }

    /// Asserts that the process never held more than `mib`, where the system tells.
    #[track_caller]
    pub fn holds_at_most(&self, mib: u64) -> &Self {
        if cfg!(target_os = "linux") {
            let peak = self.peak_memory.unwrap();
            assert!(peak <= mib * 1024, "held {peak} KiB\n{}", self.transcript);
        }
        self
    }

    /// Standard output, which must be one JSON document.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("stdout is not JSON: {error}\n{}", self.transcript))
    }

    /// The report of a run with one tester.
    #[track_caller]
    pub fn report(&self) -> &Report {
        assert_eq!(self.reports.len(), 1, "reports\n{}", self.transcript);
        &self.reports[0]
    }

    #[track_caller]
    pub fn tester(&self, name: &str) -> &Report {
        (self.reports.iter())
            .find(|report| report.json["tester"] == name)
            .unwrap_or_else(|| panic!("no report from {name:?}\n{}", self.transcript))
    }

    /// Every tester's `tested` entries.
    pub fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        self.reports.iter().flat_map(Report::entries)
    }

    /// The one entry of that name, whichever tester it belongs to.
    #[track_caller]
    pub fn probe(&self, what: &str) -> Entry<'_> {
        let named: Vec<_> = self.entries().filter(|e| e.what() == what).collect();
        assert_eq!(named.len(), 1, "entries {what:?}\n{}", self.transcript);
        named[0]
    }

    fn printed(&self, text: &str) -> bool {
        self.stdout.contains(text) || self.stderr.contains(text)
    }
}
