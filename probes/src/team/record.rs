//! Files a tester's findings, masked, and keeps its report up to date on disk.

use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, Instant},
};

use fencepost_evidence::{
    self as evidence, Attachment, Bug, Counts, Event, Intent, Report, Tested, Verdict,
};
use fencepost_specs::{Probe, Setting, Severity, Spec, Untested};

use crate::{
    Plan,
    finding::{Breach, Conclusion, Entry, Finding},
    replay::{Script, Trail},
    running::{Runner, Scene},
};

/// Rewriting a report takes at most one part in this many of a run's time.
const PAUSE_PER_WRITE: u32 = 50;

pub(super) struct Record {
    /// Everything but `tested` and `counts`.
    report: Report,
    /// The entries of each probe, by its place in the spec.
    entries: BTreeMap<usize, Vec<Tested>>,
    /// What the script of every bug starts with.
    pub set_up: Trail,
    setting: Arc<Setting>,
    /// When the report on disk may next be replaced, if it is out of date.
    due: Option<Instant>,
    not_before: Instant,
}

impl Record {
    /// A record in which each planned probe is not tested yet, as a killed run will leave it.
    pub fn new(spec: &Spec, plan: &Plan, runner: &Runner<'_>) -> Self {
        let shared = runner.shared;
        let command: Vec<_> = shared
            .options
            .command
            .iter()
            .map(|word| shared.mask(word))
            .collect();
        let report = Report {
            format: Report::FORMAT,
            tester: spec.tester.clone(),
            run: plan.run().to_owned(),
            selection: plan.selection(spec),
            command: shlex::Quoter::new()
                .allow_nul(true)
                .join(command.iter().map(String::as_str))
                .unwrap_or_default(),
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
        finding: Finding,
        took: Duration,
        runner: &Runner<'_>,
    ) {
        let shared = runner.shared;
        let first_bug = self.report.bugs.len();
        let mut entries = Vec::new();
        for entry in finding.entries {
            let (mut tested, breach) = tested(probe, entry);
            tested.ms = took.as_millis() as u64;
            tested.mask(&shared.masker.borrow());
            if let Some(breach) = breach {
                let bug = self.bug(&tested.what, probe, *breach, runner);
                self.report.bugs.push(bug);
            }
            entries.push(tested);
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

    fn bug(&self, what: &str, probe: &Probe, breach: Breach, runner: &Runner<'_>) -> Bug {
        let scene = (breach.proof.as_ref()).map(|proof| proof.scene.clone());
        let replay = breach.proof.as_ref().map(|proof| proof.replay.clone());
        let (steps, exchange) = breach
            .proof
            .map(|proof| (proof.steps, proof.exchange))
            .unzip();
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
        let text = format!(
            "{}\n\nexpected: {}\nactual: {}\n\n{transcript}",
            bug.title, bug.expected, bug.actual
        );
        let file = Attachment::Text {
            name: format!("{}.txt", self.report.bugs.len() + 1),
            text,
        };
        bug.evidence.push(runner.attach("bugs/", &file));
        let stem = format!("bugs/{}-", self.report.bugs.len() + 1);
        let scene = scene.iter().flat_map(Scene::evidence);
        bug.evidence
            .extend(scene.map(|file| runner.attach(&stem, file)));
        bug.evidence
            .extend(replay.and_then(|case| self.script(&bug, &case, runner)));
        bug.evidence.extend(
            bug.exchange
                .iter()
                .flat_map(|exchange| exchange.files.clone()),
        );
        bug
    }

    /// Writes the script that repeats `bug`, if one can, and gives its name.
    fn script(&self, bug: &Bug, case: &Trail, runner: &Runner<'_>) -> Option<String> {
        let masker = runner.shared.masker.borrow();
        let script = Script::new(&self.setting, &masker, &self.report.run)
            .write(bug, &self.set_up, case)
            .inspect_err(|why| tracing::debug!("{:?} gets no script: {why}", bug.what))
            .ok()?;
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
    pub fn save_if_due(&mut self, runner: &Runner<'_>) {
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
            );
            runner
                .shared
                .require(folder.borrow_mut().write_report(&mut report));
            self.not_before = Instant::now() + started.elapsed() * PAUSE_PER_WRITE;
        }
    }

    /// Writes the final report. It is masked once more, as later steps may have shown more secrets.
    pub fn finish(&mut self, ending: Ending, runner: &Runner<'_>) -> Report {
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
        report.complete = ending == Ending::Complete;
        report.lessons.append(&mut runner.debts.doubts());
        fill(
            &mut report,
            entries.into_values().flatten().chain(untested).collect(),
            runner,
        );
        report.mask(&shared.masker.borrow());
        if let Some(folder) = &runner.folder {
            shared.require(folder.borrow_mut().finish(&mut report));
        }
        self.due = None;
        report
    }
}

/// Whether a run got through all its probes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ending {
    Complete,
    CutShort,
}

fn fill(report: &mut Report, tested: Vec<Tested>, runner: &Runner<'_>) {
    report.counts = Counts::of(&tested);
    report.tested = tested;
    let still_down = runner.shared.services.down(|down| down.is_due_to(runner));
    report.still_down = still_down.as_ref().map(|note| runner.shared.mask(note));
    report.left_behind = (still_down.iter())
        .chain(&runner.debts.left_behind())
        .map(|note| runner.shared.mask(note))
        .collect();
    report.tools_used = runner
        .drivers
        .tools_used()
        .iter()
        .map(|tool| runner.shared.mask(tool))
        .collect();
}

fn blank(probe: &Probe) -> Tested {
    Tested {
        what: probe.name.clone(),
        kind: probe.kind().to_owned(),
        source: probe.location().to_string(),
        ..Tested::default()
    }
}

/// Every verdict passes through here, so no kind of probe can pass without its control.
fn tested(probe: &Probe, entry: Entry) -> (Tested, Option<Box<Breach>>) {
    let (result, note, breach) = match entry.conclusion {
        Conclusion::Pass(note) if entry.control.said_no => (Verdict::Pass, note, None),
        Conclusion::Pass(_) => (
            Verdict::NotTested,
            "the control did not say no".to_owned(),
            None,
        ),
        Conclusion::Fail(breach) => (Verdict::Fail, breach.summary.clone(), Some(breach)),
        Conclusion::NotTested(note) | Conclusion::NotApplicable(note) => {
            (Verdict::NotTested, note, None)
        }
    };
    let what = entry.part.map_or(probe.name.clone(), |part| {
        format!("{} ({part})", probe.name)
    });
    let Entry {
        edge,
        declared,
        cases,
        control,
        ..
    } = entry;
    (
        Tested {
            what,
            result,
            note,
            edge,
            declared,
            cases,
            control,
            ..blank(probe)
        },
        breach,
    )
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
