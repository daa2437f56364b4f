//! What a run of a script said, without what differs from run to run anyway.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::marks::{Certainty, Mark, VerdictLine};

/// The exit code with which fencepost says that it proved nothing.
const UNPROVED: i32 = 3;
/// A longer line is a value or a reply. A verdict on it would stand at one of its ends.
const LONGEST_LINE: usize = 1000;

/// How a script's process ended.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum ScriptExit {
    /// It exited with this code.
    Code(i32),
    /// It was stopped, as its time was up.
    Hung,
    /// It was stopped, as it printed too much.
    Flooded,
    /// It could not be started.
    NotStarted,
}

/// What a run of a script said.
#[derive(Debug)]
pub struct Transcript {
    pub(super) exit: ScriptExit,
    pub(super) ending: ScriptEnding,
    /// The first line that reports a fail.
    pub(super) reported_fail: Option<String>,
    pub(super) last_line: Option<String>,
    /// Sorted, as cases may finish in any order.
    verdicts: Vec<VerdictLine>,
    /// The lines that have no verdict, without their numbers other than statuses.
    other_lines: BTreeSet<String>,
    /// How often it printed "fail", as a verdict or not.
    mentions: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum ScriptEnding {
    Success,
    Failure,
    /// fencepost's way of saying that it proved nothing.
    NotTested,
    Stopped,
}

/// What a script made of a fault.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Reaction {
    /// It failed, printed a fail, or held back a pass.
    Noticed,
    /// It printed the passes that it prints for a healthy app.
    SaidPass,
    /// It printed no fail, and those passes neither.
    SaidNothing,
    NotTested,
    Stopped,
}

impl Transcript {
    /// Reads the plain `output` of a script that ended with `exit`.
    pub fn of(exit: ScriptExit, output: &str) -> Self {
        let lower = output.to_lowercase();
        let ending = match exit {
            ScriptExit::Hung | ScriptExit::Flooded | ScriptExit::NotStarted => {
                ScriptEnding::Stopped
            }
            ScriptExit::Code(0) => ScriptEnding::Success,
            ScriptExit::Code(UNPROVED) if lower.contains("not tested") => ScriptEnding::NotTested,
            ScriptExit::Code(_) => ScriptEnding::Failure,
        };
        let lines = output
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty());
        let (mut judged, mut other_lines) = (Vec::new(), BTreeSet::new());
        for line in lines.clone().map(ends_of) {
            match VerdictLine::of(&line) {
                Some(verdicts) => judged.push((verdicts, line)),
                None => drop(other_lines.insert(without_numbers(&line))),
            }
        }
        // A script that says PASS does not say "failed": that is a log line, or the app's reply.
        let is_emphatic = judged.iter().any(|(it, _)| it.strength >= Certainty::Word);
        let quotes_a_pass = (judged.iter())
            .any(|(it, _)| it.strength == Certainty::Quoted && it.marks.contains(&Mark::Pass));
        judged.retain(|(it, _)| match it.strength {
            Certainty::Quoted => quotes_a_pass && !is_emphatic,
            Certainty::Inflected => !is_emphatic || !it.cases.is_empty(),
            _ => true,
        });
        let failed = judged.iter().find(|(it, _)| it.marks.contains(&Mark::Fail));
        Self {
            exit,
            ending,
            reported_fail: failed.map(|(_, line)| line.clone()),
            last_line: lines.clone().next_back().map(ends_of),
            verdicts: judged.into_iter().map(|(it, _)| it).sorted().collect(),
            other_lines,
            mentions: lower.matches("fail").count(),
        }
    }

    /// Whether it ended by itself, so that another run is worth the time.
    pub fn has_ended(&self) -> bool {
        self.ending != ScriptEnding::Stopped
    }

    pub(super) fn is_success(&self) -> bool {
        self.ending == ScriptEnding::Success && self.reported_fail.is_none()
    }

    pub(super) fn has_verdicts(&self) -> bool {
        !self.verdicts.is_empty()
    }

    pub(super) fn agrees_with(&self, other: &Self) -> bool {
        self.ending == other.ending && self.verdicts == other.verdicts
    }

    fn passes(&self) -> usize {
        let marks = self.verdicts.iter().flat_map(|line| &line.marks);
        marks.filter(|mark| **mark == Mark::Pass).count()
    }

    /// What this run made of a fault, given what the script says to a `healthy` app.
    pub(super) fn reaction(&self, healthy: &Self) -> Reaction {
        let objects = !self.is_success()
            || self.mentions > healthy.mentions
            || self.passes() < healthy.passes();
        match self.ending {
            ScriptEnding::Stopped => Reaction::Stopped,
            ScriptEnding::NotTested => Reaction::NotTested,
            _ if objects => Reaction::Noticed,
            _ if self.passes() > 0 && self.agrees_with(healthy) => Reaction::SaidPass,
            _ => Reaction::SaidNothing,
        }
    }

    /// Whether it changes a result that all the `healthy` runs print. What it only adds, such as a
    /// traceback, changes none.
    pub(super) fn changes_a_result_of(&self, healthy: &[&Self]) -> bool {
        let Some((first, others)) = healthy.split_first().filter(|_| self.has_ended()) else {
            return false;
        };
        let is_steady = |line: &&String| others.iter().all(|run| run.other_lines.contains(*line));
        let mut steady = first.other_lines.iter().filter(is_steady);
        first.has_verdicts() && self.verdicts != first.verdicts
            || steady.any(|line| !self.other_lines.contains(line))
    }
}

fn ends_of(line: &str) -> String {
    if line.len() <= LONGEST_LINE {
        return line.to_owned();
    }
    let (start, _) = line.split_at(line.floor_char_boundary(LONGEST_LINE / 2));
    let (_, end) = line.split_at(line.ceil_char_boundary(line.len() - LONGEST_LINE / 2));
    format!("{start} … {end}")
}

/// A time or a port may be the same in every healthy run by chance, and then differ in another.
fn without_numbers(line: &str) -> String {
    let is_status = |word: &str| {
        let core = word.trim_matches(|c: char| !c.is_alphanumeric());
        core.len() == 3 && core.bytes().all(|byte| byte.is_ascii_digit())
    };
    let words = line.split([' ', '=']);
    (words.filter(|word| is_status(word) || !word.contains(|c: char| c.is_ascii_digit()))).join(" ")
}
