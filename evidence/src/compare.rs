//! What changed between two sets of reports, and whether for the worse.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde::Serialize;
use serde_json::Number;

use crate::{Case, CaseResult, Ending, Measurement, Outage, Report, Tested, Verdict};

/// Downtimes of the same restart differ by about this much, or by a quarter.
const DOWNTIME_NOISE_MS: u64 = 500;

/// The differences between two sets of reports.
#[derive(Debug, Serialize)]
pub struct Comparison {
    /// Each difference, in the order of their topics.
    pub changes: Vec<Change>,
}

/// One difference.
#[derive(Debug, Serialize)]
pub struct Change {
    /// Whose.
    pub tester: String,
    /// The probe, or `run` or `clean-up`.
    pub what: String,
    /// What sort of difference it is.
    pub topic: Topic,
    /// Which way it goes.
    pub direction: Direction,
    /// The details.
    pub note: String,
}

/// A sort of difference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    /// A probe, or one more of its cases, fails now.
    NewBug,
    /// It had a result, and has none now.
    NoLongerTested,
    /// The target's behaviour changes at another size.
    MovedEdge,
    /// A disturbance costs more or less.
    ChangedDowntime,
    /// More is left behind.
    LeftBehind,
    /// It failed, and passes now.
    Fixed,
    /// The spec declares other bounds.
    ChangedPromise,
    /// A measurement has another value.
    ChangedMeasurement,
    /// It had no result, and passes now.
    NewlyTested,
    /// It failed both times.
    StillFailing,
}

/// Which way a difference goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    /// Something that held, or was known, no longer is.
    Worse,
    /// The reverse.
    Better,
    /// Neither.
    Neutral,
}

type Difference = (Topic, Direction, String);

impl Comparison {
    /// Compares the testers of the same name.
    pub fn of(before: &[Report], after: &[Report]) -> Self {
        let absent = Report {
            complete: true,
            ..Report::default()
        };
        let mut changes = Vec::new();
        for (tester, before, after) in paired(before, after, |report| &report.tester) {
            let differences = of_reports(before.unwrap_or(&absent), after.unwrap_or(&absent));
            changes.extend(
                (differences.into_iter()).map(|(what, (topic, direction, note))| Change {
                    tester: tester.to_owned(),
                    what: what.to_owned(),
                    topic,
                    direction,
                    note,
                }),
            );
        }
        changes.sort_by_key(|change| change.topic);
        Self { changes }
    }

    /// How many changes go in `direction`.
    pub fn count(&self, direction: Direction) -> usize {
        let changes = self.changes.iter();
        changes.filter(|it| it.direction == direction).count()
    }
}

impl Topic {
    /// A heading for the changes of this sort.
    pub fn heading(self) -> &'static str {
        match self {
            Self::NewBug => "New bugs",
            Self::NoLongerTested => "No longer tested",
            Self::MovedEdge => "Moved edges",
            Self::ChangedDowntime => "Changed downtime",
            Self::LeftBehind => "Left behind",
            Self::Fixed => "Fixed",
            Self::ChangedPromise => "Changed promises",
            Self::ChangedMeasurement => "Changed measurements",
            Self::NewlyTested => "Newly tested",
            Self::StillFailing => "Still failing",
        }
    }
}

/// The members of two lists, side by side under their names.
fn paired<'a, T>(
    before: &'a [T],
    after: &'a [T],
    name: fn(&T) -> &str,
) -> impl Iterator<Item = (&'a str, Option<&'a T>, Option<&'a T>)> {
    // Reversed, so that the first of a name wins: an `[[untested]]` entry may repeat a probe's.
    let [before, after] = [before, after].map(|list| {
        let named = list.iter().rev().map(|item| (name(item), item));
        named.collect::<BTreeMap<_, _>>()
    });
    let names: BTreeSet<_> = before.keys().chain(after.keys()).copied().collect();
    (names.into_iter()).map(move |name| (name, before.get(name).copied(), after.get(name).copied()))
}

fn of_reports<'a>(before: &'a Report, after: &'a Report) -> Vec<(&'a str, Difference)> {
    let mut found = Vec::new();
    let mut add = |what, difference: Option<Difference>| found.extend(Some(what).zip(difference));
    for (what, before, after) in paired(&before.tested, &after.tested, |it| &it.what) {
        add(what, of_verdicts(before, after));
        let has_result = |entry: &&Tested| entry.result != Verdict::NotTested;
        if let Some((before, after)) = before.filter(has_result).zip(after.filter(has_result)) {
            add(what, of_edges(before, after));
            add(what, of_promises(before, after));
        }
    }
    for (what, before, after) in paired(&before.outages, &after.outages, |it| &it.what) {
        add(what, before.zip(after).and_then(of_downtimes));
    }
    let judged: HashSet<_> = (after.tested.iter())
        .filter(|entry| entry.result != Verdict::NotTested)
        .map(|entry| entry.what.as_str())
        .collect();
    for (what, before, after) in paired(&before.measurements, &after.measurements, |it| &it.what) {
        if after.is_some() || !judged.contains(what) {
            add(what, before.and_then(|it| of_measurements(it, after)));
        }
    }
    if !after.complete {
        let note = "it did not finish, or a shard of it is missing".to_owned();
        add("run", Some((Topic::NoLongerTested, Direction::Worse, note)));
    }
    // The names of leftovers hold the run's id, so only their number can be compared.
    if after.left_behind.len() > before.left_behind.len() {
        let note = after.left_behind.join("; ");
        add(
            "clean-up",
            Some((Topic::LeftBehind, Direction::Worse, note)),
        );
    }
    found
}

fn of_verdicts(before: Option<&Tested>, after: Option<&Tested>) -> Option<Difference> {
    use Verdict::{Fail, NotTested, Pass};
    let [was, is] = [before, after].map(|entry| entry.map_or(NotTested, |entry| entry.result));
    let note = |entry: Option<&Tested>| {
        entry.map_or("it has no verdict in the later run".into(), |it| {
            it.note.clone()
        })
    };
    if let Some(variant) = before.zip(after).and_then(dropped_variant) {
        let note = format!("it passes, but `{variant}` is no longer tried");
        return Some((Topic::NoLongerTested, Direction::Worse, note));
    }
    Some(match (was, is) {
        (Pass, Pass) | (NotTested, NotTested) => return None,
        (Pass | NotTested, Fail) => (Topic::NewBug, Direction::Worse, note(after)),
        (Pass | Fail, NotTested) => (Topic::NoLongerTested, Direction::Worse, note(after)),
        (Fail, Pass) => (
            Topic::Fixed,
            Direction::Better,
            format!("was: {}", note(before)),
        ),
        (NotTested, Pass) => (Topic::NewlyTested, Direction::Better, note(after)),
        (Fail, Fail) => match newly_failing_case(before?, after?) {
            Some(case) => (
                Topic::NewBug,
                Direction::Worse,
                format!("the case `{case}` now fails too: {}", note(after)),
            ),
            None => (Topic::StillFailing, Direction::Neutral, note(after)),
        },
    })
}

/// A variant of a limit or a budget that had a verdict, and that the later pass does not rest on.
fn dropped_variant((before, after): (&Tested, &Tested)) -> Option<String> {
    let judged = |entry: &Tested| -> BTreeSet<String> {
        let variant = |case: &Case| {
            let words = case
                .case
                .split(' ')
                .filter(|word| !["below", "at", "above"].contains(word));
            words.collect::<Vec<_>>().join(" ")
        };
        let cases = entry
            .cases
            .iter()
            .filter(|case| matches!(case.result, CaseResult::Pass | CaseResult::Fail));
        cases.map(variant).collect()
    };
    // Other probes name their cases after values, which may hold the run's id. Other bounds call for
    // other variants.
    let is_comparable = after.declared.is_some() && of_promises(before, after).is_none();
    if !is_comparable || before.result == Verdict::NotTested || after.result != Verdict::Pass {
        return None;
    }
    judged(before).difference(&judged(after)).next().cloned()
}

fn newly_failing_case<'a>(before: &'a Tested, after: &'a Tested) -> Option<&'a str> {
    let with = |result| -> HashSet<_> {
        let cases = before.cases.iter().filter(|case| case.result == result);
        cases.map(|case| (&case.case, case.bound)).collect()
    };
    let [held, broke] = [CaseResult::Pass, CaseResult::Fail].map(with);
    let used_to_hold = |index: usize, case: &Case| {
        let key = (&case.case, case.bound);
        // A case that is named after its value may have the run's id in its name.
        let in_its_place =
            (before.cases.get(index)).filter(|_| before.cases.len() == after.cases.len());
        !broke.contains(&key)
            && (held.contains(&key) || in_its_place.is_some_and(|it| it.result == CaseResult::Pass))
    };
    let mut cases = after.cases.iter().enumerate();
    let (_, case) = cases
        .find(|(index, case)| case.result == CaseResult::Fail && used_to_hold(*index, case))?;
    Some(&case.case)
}

/// Where an edge ought to be.
#[derive(Clone, Copy, PartialEq)]
enum Aim {
    AtTheBound,
    /// It is where trouble starts, past a bound that holds or with none.
    FarOut,
}

impl Aim {
    fn of(entry: &Tested) -> Self {
        let first_fail = entry.cases.iter().find(|it| it.result == CaseResult::Fail);
        match first_fail.map(|case| case.case.as_str()) {
            Some("far" | "upto" | "arrays upto") => Self::FarOut,
            _ => Self::AtTheBound,
        }
    }
}

fn of_edges(before: &Tested, after: &Tested) -> Option<Difference> {
    let [was, is] = [before, after].map(|entry| entry.edge.as_ref().and_then(Number::as_f64));
    // A pass or a new bug already says all there is to say about an edge that came or went.
    if was == is || before.result != after.result && was.and(is).is_none() {
        return None;
    }
    let bounds = after.declared.iter().flat_map(|it| [&it.min, &it.max]);
    let bounds: Vec<_> = bounds.flatten().filter_map(Number::as_f64).collect();
    let aim = Aim::of(after);
    // With no bound to be near, the more that is handled the better. No edge is the farthest one.
    let miss = |edge: Option<f64>| {
        let edge = edge.unwrap_or(f64::INFINITY);
        let distances = bounds.iter().map(|bound| (edge - bound).abs());
        match (distances.reduce(f64::min), aim) {
            (None, _) => -edge,
            (Some(distance), Aim::AtTheBound) => distance,
            (Some(distance), Aim::FarOut) => -distance,
        }
    };
    let direction = match after.result {
        // The edge of a fail is where the trouble starts, and that of a pass is the largest size accepted.
        _ if before.result != after.result => Direction::Neutral,
        _ if !bounds.is_empty() && aim != Aim::of(before) => Direction::Neutral,
        _ if miss(is) > miss(was) => Direction::Worse,
        Verdict::Fail if miss(is) < miss(was) => Direction::Better,
        _ => Direction::Neutral,
    };
    let shown = |entry: &Tested| entry.edge.as_ref().map_or("none".into(), Number::to_string);
    let note = format!("from {} to {}", shown(before), shown(after));
    Some((Topic::MovedEdge, direction, note))
}

fn of_promises(before: &Tested, after: &Tested) -> Option<Difference> {
    let (was, is) = (before.declared.as_ref()?, after.declared.as_ref()?);
    let (was, is) = (was.to_string(), is.to_string());
    let note = format!("was {was}, is now {is}");
    (was != is).then_some((Topic::ChangedPromise, Direction::Neutral, note))
}

fn of_downtimes((before, after): (&Outage, &Outage)) -> Option<Difference> {
    let [was, is] = [before, after].map(|outage| outage.down_ms.saturating_sub(outage.hold_ms));
    // Either end of a downtime is known only to within one sample.
    let sampling = before.every_ms.max(after.every_ms).saturating_mul(2);
    let noise = DOWNTIME_NOISE_MS.max(sampling).max(was / 4);
    let (direction, remark) = match (before.ending, after.ending) {
        (Ending::GaveUp, Ending::GaveUp) => return None,
        (Ending::Recovered, Ending::GaveUp) => (Direction::Worse, ", and it did not come back"),
        (Ending::GaveUp, Ending::Recovered) => (Direction::Better, ", and it comes back now"),
        _ if was == is => return None,
        _ if was.abs_diff(is) <= noise => (Direction::Neutral, ", which is within the noise"),
        _ if is > was => (Direction::Worse, ""),
        _ => (Direction::Better, ""),
    };
    let note = format!("from {was} ms to {is} ms{remark}");
    Some((Topic::ChangedDowntime, direction, note))
}

fn of_measurements(before: &Measurement, after: Option<&Measurement>) -> Option<Difference> {
    let Some(after) = after else {
        let note = "it was not measured in the later run".to_owned();
        return Some((Topic::NoLongerTested, Direction::Worse, note));
    };
    let note = format!("{} (was: {})", after.note, before.note);
    (before.value != after.value).then_some((Topic::ChangedMeasurement, Direction::Neutral, note))
}

#[cfg(test)]
mod tests;
