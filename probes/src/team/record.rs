//! Files a tester's findings, masked, and keeps its report up to date on disk.

use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, Instant},
};

use fencepost_evidence::{
    self as evidence, Attachment, Bug, Counts, Event, Intent, Report, Tested,
};
use fencepost_specs::{Probe, Severity, Spec, Strictness, TargetConfig, Untested};
use fencepost_verdicts::{Breach, ProbeResult};

use crate::{
    cleanup::PendingUndos,
    plan::Plan,
    replay::{BugScript, Trail, rerun},
    running::{BugEvidence, FailureScreenshot, Runner},
};

/// Rewriting a report takes at most one part in this many of a run's time.
const PAUSE_PER_WRITE: u32 = 50;

/// All that a bug is written from.
pub(super) struct BugSource {
    pub breach: Breach,
    pub evidence: Option<BugEvidence>,
    /// What the target logged meanwhile.
    pub log: Option<String>,
    /// Files of the tester's folder that show it.
    pub files: Vec<String>,
}

pub(super) struct TesterRecord {
    /// Everything but `tested` and `counts`.
    report: Report,
    /// The entries of each probe, by its place in the spec.
    entries: BTreeMap<usize, Vec<Tested>>,
    /// What the script of every bug starts with.
    pub set_up: Trail,
    setting: Arc<TargetConfig>,
    strictness: Strictness,
    /// When the report on disk may next be replaced, if it is out of date.
    due: Option<Instant>,
    not_before: Instant,
}

impl TesterRecord {
    /// A record in which each planned probe is not tested yet, as a killed run will leave it.
    pub fn new(spec: &Spec, plan: &Plan, runner: &Runner<'_>) -> Self {
        let shared = runner.shared;
        let report = Report {
            format: Report::FORMAT,
            tester: spec.tester.clone(),
            run: plan.run().to_owned(),
            selection: plan.selection(spec),
            command: typed(shared.options.command.iter().map(String::as_str), runner),
            started: jiff::Timestamp::now().to_string(),
            spec: spec.location.path().display().to_string(),
            target: spec
                .setting
                .url
                .as_ref()
                .map(|url| shared.mask(url.as_str())),
            lessons: spec
                .lessons
                .iter()
                .map(|lesson| shared.mask(lesson))
                .collect(),
            ..Report::default()
        };
        let unfinished = |probe| Tested {
            note: "the run ended before this probe did".to_owned(),
            ..blank(probe)
        };
        let entries = plan
            .of(spec)
            .map(|planned| (planned.index, vec![unfinished(planned.probe)]))
            .collect();
        let now = Instant::now();
        Self {
            report,
            entries,
            set_up: Trail::default(),
            setting: Arc::clone(&spec.setting),
            strictness: plan.strictness(spec),
            due: Some(now),
            not_before: now,
        }
    }

    pub fn add_untested(&mut self, untested: Vec<&Untested>, runner: &Runner<'_>) {
        let entry = |untested: &Untested| Tested {
            what: untested.name.clone(),
            kind: "untested".to_owned(),
            intent: Intent::LeaveOut,
            note: runner.shared.mask(&untested.reason),
            ..Tested::default()
        };
        self.entries
            .insert(usize::MAX, untested.into_iter().map(entry).collect());
    }

    pub fn add(
        &mut self,
        index: usize,
        probe: &Probe,
        finding: ProbeResult,
        bugs: Vec<BugSource>,
        took: Duration,
        runner: &Runner<'_>,
    ) {
        let shared = runner.shared;
        let first_bug = self.report.bugs.len();
        let mut entries = finding.entries;
        for entry in &mut entries {
            entry.ms = took.as_millis() as u64;
            entry.mask(&shared.masker.borrow());
        }
        for source in bugs {
            let bug = self.bug(probe, source, runner);
            self.report.bugs.push(bug);
        }
        let mut measurements = finding.measurements;
        measurements
            .iter_mut()
            .for_each(|measurement| measurement.note = shared.mask(&measurement.note));
        self.report.measurements.extend(measurements.clone());
        self.report.outages.extend(finding.outages.clone());
        self.report
            .lessons
            .extend(finding.lessons.iter().map(|lesson| shared.mask(lesson)));
        self.entries.insert(index, entries.clone());
        self.due = Some(self.not_before);
        let bugs = self.report.bugs.iter().skip(first_bug).cloned().collect();
        (shared.emit)(Event::Finished {
            tester: runner.tester.clone(),
            entries,
            bugs,
            measurements,
            outages: finding.outages,
        });
    }

    fn bug(&self, probe: &Probe, source: BugSource, runner: &Runner<'_>) -> Bug {
        let BugSource {
            breach,
            evidence,
            log,
            files,
        } = source;
        let what = &probe.name;
        let screenshot = evidence.as_ref().map(|it| it.screenshot.clone());
        let replay = evidence.as_ref().map(|it| it.replay.clone());
        let (steps, exchange) = evidence.map(|it| (it.steps, it.exchange)).unzip();
        let mut bug = Bug {
            what: what.to_owned(),
            title: format!("{what}: {}", breach.summary),
            severity: severity(probe.severity),
            steps: steps.unwrap_or_default(),
            expected: breach.expected,
            actual: breach.actual,
            evidence: Vec::new(),
            exchange,
        };
        bug.steps
            .push(format!("the promise is declared at {}", probe.location()));
        bug.mask(&runner.shared.masker.borrow());
        let transcript = bug
            .exchange
            .as_ref()
            .map(ToString::to_string)
            .unwrap_or_default();
        let logged = log
            .as_ref()
            .map(|log| format!("\nThe target logged this meanwhile:\n\n{log}"));
        let text = format!(
            "{}\n\nexpected: {}\nactual: {}\n\n{transcript}{}",
            bug.title,
            bug.expected,
            bug.actual,
            logged.unwrap_or_default()
        );
        let file = Attachment::Text {
            name: format!("{}.txt", self.report.bugs.len() + 1),
            text,
        };
        bug.evidence.push(runner.attach("bugs/", &file));
        let stem = format!("bugs/{}-", self.report.bugs.len() + 1);
        let name = "target.log".to_owned();
        (bug.evidence)
            .extend(log.map(|text| runner.attach(&stem, &Attachment::Text { name, text })));
        bug.evidence.extend(files);
        let screenshot = screenshot.iter().flat_map(FailureScreenshot::evidence);
        bug.evidence
            .extend(screenshot.map(|file| runner.attach(&stem, file)));
        bug.evidence
            .extend(replay.and_then(|case| self.script(&bug, &case, runner)));
        bug.evidence.extend(
            bug.exchange
                .iter()
                .flat_map(|exchange| exchange.files.clone()),
        );
        bug
    }

    /// Writes the script that repeats `bug`, if that is about a request, and gives its name.
    fn script(&self, bug: &Bug, case: &Trail, runner: &Runner<'_>) -> Option<String> {
        if !case.ends_with_request() {
            return None;
        }
        let command = &runner.shared.options.command;
        let rerun = typed(rerun(command, &self.report.spec, &bug.what), runner);
        let masker = runner.shared.masker.borrow();
        let script = BugScript::new(&self.setting, &masker, &self.report.run);
        let script = script.write(bug, &self.set_up, case, &rerun);
        // It has variables for its secrets, which masking would garble.
        let name = format!("bugs/{}.sh", self.report.bugs.len() + 1);
        let written = runner
            .folder
            .as_ref()?
            .borrow_mut()
            .write(&name, script.as_bytes());
        runner.shared.require(written);
        Some(name)
    }

    /// Replaces the report on disk if it is out of date, and that is not too costly yet.
    pub fn save_if_due(&mut self, runner: &Runner<'_>, undos: &PendingUndos) {
        let started = Instant::now();
        if let Some(folder) = runner
            .folder
            .as_ref()
            .filter(|_| self.due.take_if(|due| *due <= started).is_some())
        {
            let mut report = self.report.clone();
            fill(
                &mut report,
                self.entries.values().flatten().cloned().collect(),
                runner,
                undos,
            );
            runner
                .shared
                .require(folder.borrow_mut().write_report(&mut report));
            self.not_before = Instant::now() + started.elapsed() * PAUSE_PER_WRITE;
        }
    }

    /// Writes the final report. It is masked once more, as later steps may have shown more secrets.
    pub fn finish(
        &mut self,
        ending: RunEnding,
        runner: &Runner<'_>,
        undos: &PendingUndos,
    ) -> Report {
        let shared = runner.shared;
        let mut entries = std::mem::take(&mut self.entries);
        let untested = entries.remove(&usize::MAX).unwrap_or_default();
        if !untested.is_empty() {
            (shared.emit)(Event::Finished {
                tester: runner.tester.clone(),
                entries: untested.clone(),
                bugs: Vec::new(),
                measurements: Vec::new(),
                outages: Vec::new(),
            });
        }
        let mut report = std::mem::take(&mut self.report);
        report.complete = ending == RunEnding::Complete;
        report.lessons.append(&mut undos.doubts.list());
        fill(
            &mut report,
            entries.into_values().flatten().chain(untested).collect(),
            runner,
            undos,
        );
        for what in undos.assumed.list() {
            match self.strictness {
                Strictness::Lenient => report.lessons.push(format!(
                    "{what} is assumed to be removed; to prove it, add `gone`"
                )),
                _ => report.left_behind.push(format!(
                    "{what}: not proved gone, and a strict run assumes nothing; add `gone`"
                )),
            }
        }
        report.mask(&shared.masker.borrow());
        if let Some(folder) = &runner.folder {
            shared.require(folder.borrow_mut().finish(&mut report));
        }
        self.due = None;
        report
    }
}

/// `words` masked, as one would type them.
fn typed<'w>(words: impl IntoIterator<Item = &'w str>, runner: &Runner<'_>) -> String {
    let words = Vec::from_iter(words.into_iter().map(|word| runner.shared.mask(word)));
    let quoter = shlex::Quoter::new().allow_nul(true);
    (quoter.join(words.iter().map(String::as_str))).unwrap_or_default()
}

/// Whether a run got through all its probes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum RunEnding {
    Complete,
    CutShort,
}

fn fill(report: &mut Report, tested: Vec<Tested>, runner: &Runner<'_>, undos: &PendingUndos) {
    report.counts = Counts::of(&tested);
    report.tested = tested;
    let still_down = runner
        .shared
        .services
        .down(|down| down.tester == runner.tester);
    report.still_down = still_down.as_ref().map(|note| runner.shared.mask(note));
    report.left_behind = (still_down.iter())
        .chain(&undos.left_behind.list())
        .map(|note| runner.shared.mask(note))
        .collect();
    report.tools_used = runner
        .drivers
        .tools_used()
        .iter()
        .map(|tool| runner.shared.mask(tool))
        .collect();
}

pub(super) fn blank(probe: &Probe) -> Tested {
    Tested {
        what: probe.name.clone(),
        kind: probe.kind().to_owned(),
        source: probe.location().to_string(),
        ..Tested::default()
    }
}

fn severity(severity: Severity) -> evidence::Severity {
    match severity {
        Severity::Info => evidence::Severity::Info,
        Severity::Low => evidence::Severity::Low,
        Severity::Medium => evidence::Severity::Medium,
        Severity::High => evidence::Severity::High,
        Severity::Critical => evidence::Severity::Critical,
    }
}
