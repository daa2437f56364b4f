//! Chooses the runs that make up each tester's latest results, and names what none of them covers.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    path::Path,
};

use jiff::Timestamp;

use super::{Origin, SavedRun, Team};
use crate::{Counts, Intent, Report, Selection, Shard, Tested};

pub(super) fn merge(mut runs: Vec<SavedRun>) -> Team {
    name_grades_apart(&mut runs);
    let mut by_tester: BTreeMap<String, Vec<SavedRun>> = BTreeMap::new();
    for run in runs {
        let runs = by_tester.entry(run.report.tester.clone()).or_default();
        runs.push(run);
    }
    let testers: HashSet<_> = by_tester.keys().cloned().collect();
    let mut never_run = BTreeMap::new();
    let mut team = Team::default();
    for runs in by_tester.into_values() {
        let (mut runs, gaps) = latest(runs);
        runs.sort_by_key(|run| shard_of(&run.report).ok_or(()));
        for SavedRun { report, .. } in &runs {
            let idle = report.selection.iter().flat_map(|it| &it.idle_testers);
            for tester in idle.filter(|tester| !testers.contains(*tester)) {
                never_run.insert(tester.clone(), idle_report(tester, report));
            }
        }
        let reports = runs.into_iter().map(|run| team.adopt_evidence(run));
        if let Some(mut report) = reports.reduce(join) {
            gaps.declare_in(&mut report);
            report.counts = Counts::of(&report.tested);
            team.reports.push(report);
        }
    }
    team.reports.extend(never_run.into_values());
    team
}

/// Students who were graded one by one share a tester's name, and none of their runs replaces another.
fn name_grades_apart(runs: &mut [SavedRun]) {
    let is_nameless = |run: &&mut SavedRun| {
        let Report { tested, grade, .. } = &run.report;
        tested.iter().any(|it| it.kind == "criterion")
            && grade.as_ref().is_none_or(|it| it.submission.is_none())
    };
    let nameless: Vec<_> = runs.iter_mut().filter(is_nameless).collect();
    if nameless.len() < 2 {
        return;
    }
    for SavedRun { report, folder } in nameless {
        if !report.tester.ends_with(&report.run) {
            report.tester = format!("{}-{}", report.tester, report.run);
        }
        if let Some(grade) = &mut report.grade {
            grade.submission = Some(folder.display().to_string());
        }
    }
}

/// The report of a tester that the run of `teammate` left out, and no other run took on.
fn idle_report(tester: &str, teammate: &Report) -> Report {
    let tested = vec![left_out("every probe".to_owned())];
    Report {
        format: Report::FORMAT,
        tester: tester.to_owned(),
        run: teammate.run.clone(),
        command: teammate.command.clone(),
        complete: true,
        counts: Counts::of(&tested),
        tested,
        ..Report::default()
    }
}

fn left_out(what: String) -> Tested {
    Tested {
        what,
        kind: LEFT_OUT.to_owned(),
        note: "--phase or --only left it out of the latest runs; `report --partial` accepts that"
            .to_owned(),
        ..Tested::default()
    }
}

/// The newest run, and of each older one, the probes that the newer ones left to others.
fn latest(mut runs: Vec<SavedRun>) -> (Vec<SavedRun>, Gaps) {
    runs.sort_by_cached_key(|run| Reverse(run.report.started.parse::<Timestamp>().ok()));
    let mut runs = runs.into_iter();
    let Some(mut newest) = runs.next() else {
        return Default::default();
    };
    let selection = newest.report.selection.as_ref();
    let mut gaps = selection.map(Gaps::left_by).unwrap_or_default();
    let mut older = Vec::new();
    for mut run in runs {
        if gaps.fill_from(&mut run.report) {
            older.push(run);
        } else if Path::new(&run.report.spec).file_name()
            != Path::new(&newest.report.spec).file_name()
        {
            let note = format!(
                "an older run of {} is not in this report, as a newer run has the same `tester`",
                run.report.spec
            );
            add_new(&mut newest.report.lessons, vec![note]);
        }
    }
    ([newest].into_iter().chain(older).collect(), gaps)
}

/// The probe that each entry of `report` belongs to. A part follows its probe, as `NAME (part)`.
fn probes_by_entry(report: &Report) -> HashMap<String, String> {
    let mut probes = HashMap::new();
    let mut head: Option<&Tested> = None;
    for entry in &report.tested {
        let is_part_of = |head: &&Tested| {
            let rest = entry.what.strip_prefix(&head.what);
            head.source == entry.source && rest.is_some_and(|rest| rest.starts_with(" ("))
        };
        let probe = head.filter(is_part_of).unwrap_or(entry);
        probes.insert(entry.what.clone(), probe.what.clone());
        head = Some(probe);
    }
    probes
}

/// Drops all that `report` says about other probes than `wanted`.
fn narrow(report: &mut Report, wanted: &BTreeSet<String>) {
    let probes = probes_by_entry(report);
    let is_wanted = |what: &String| wanted.contains(probes.get(what).unwrap_or(what));
    report.tested.retain(|it| is_wanted(&it.what));
    report.bugs.retain(|it| is_wanted(&it.what));
    report.outages.retain(|it| is_wanted(&it.what));
    report.measurements.retain(|it| is_wanted(&it.what));
}

/// What the runs chosen so far do not cover.
#[derive(Default)]
struct Gaps {
    /// Each probe, with the shard that should have it.
    probes: BTreeMap<String, Option<Shard>>,
    /// The shards that were chosen.
    seen: BTreeSet<Shard>,
    /// Those that ran, and whose every probe a newer run has repeated.
    superseded: BTreeSet<Shard>,
}

impl Gaps {
    fn left_by(newest: &Selection) -> Self {
        let left_out = newest.left_out.iter();
        Self {
            probes: left_out.map(|it| (it.what.clone(), it.shard)).collect(),
            seen: newest.shard.into_iter().collect(),
            superseded: BTreeSet::new(),
        }
    }

    fn missing_shards(&self) -> BTreeSet<Shard> {
        let splits: BTreeSet<_> = self.seen.iter().map(|shard| shard.first()).collect();
        let expected = splits.into_iter().flat_map(Shard::siblings);
        let has_run = |shard: &Shard| self.seen.contains(shard) || self.superseded.contains(shard);
        expected.filter(|it| !has_run(it)).collect()
    }

    /// Cuts `older` down to the gaps that it fills, and says whether it has a place in the report.
    fn fill_from(&mut self, older: &mut Report) -> bool {
        let selection = older.selection.clone().unwrap_or_else(|| Selection {
            probes: (probes_by_entry(older).into_values())
                .chain(older.measurements.iter().map(|it| it.what.clone()))
                .collect(),
            ..Selection::default()
        });
        let Selection { shard, probes, .. } = &selection;
        let is_gap = |probe: &&String| {
            (self.probes.get(*probe)).is_some_and(|owner| owner.is_none() || owner == shard)
        };
        let wanted: BTreeSet<_> = probes.iter().filter(is_gap).cloned().collect();
        let is_idle_shard =
            probes.is_empty() && shard.is_some_and(|it| self.missing_shards().contains(&it));
        if wanted.is_empty() && !is_idle_shard {
            self.superseded.extend(*shard);
            return false;
        }
        narrow(older, &wanted);
        self.probes.retain(|probe, _| !wanted.contains(probe));
        for other in &selection.left_out {
            if let Some(owner @ None) = self.probes.get_mut(&other.what) {
                *owner = other.shard;
            }
        }
        self.seen.extend(*shard);
        true
    }

    fn declare_in(self, report: &mut Report) {
        let named: BTreeSet<_> = self.probes.values().flatten().copied().collect();
        let missing = &self.missing_shards() | &named;
        report.complete &= missing.is_empty();
        let empty_shards =
            (missing.difference(&named)).map(|shard| (format!("shard {shard}"), Some(*shard)));
        for (what, shard) in self.probes.into_iter().chain(empty_shards) {
            report.tested.push(match shard {
                Some(shard) => Tested {
                    what,
                    note: format!(
                        "shard {shard} is missing: run it, or add the folder that holds its results"
                    ),
                    ..Tested::default()
                },
                None => left_out(what),
            });
        }
    }
}

/// The `kind` of an entry that stands for a probe which no run was asked to take on.
const LEFT_OUT: &str = "left out";

impl Team {
    /// Takes it as intended that `--phase` or `--only` left some probes out of every run.
    pub fn excuse_left_out(&mut self) {
        let entries = self.reports.iter_mut().flat_map(|it| &mut it.tested);
        entries
            .filter(|entry| entry.kind == LEFT_OUT)
            .for_each(|entry| entry.intent = Intent::LeaveOut);
    }

    /// The run's report, with paths that start from the team's folder.
    pub(super) fn adopt_evidence(&mut self, run: SavedRun) -> Report {
        let SavedRun { mut report, folder } = run;
        let prefix = format!("evidence/{}-{}-", report.tester, report.run);
        report.files_added.clear();
        let of_claims = report
            .tested
            .iter_mut()
            .flat_map(|it| &mut it.claims)
            .flat_map(|it| &mut it.evidence);
        for name in report
            .bugs
            .iter_mut()
            .flat_map(|bug| &mut bug.evidence)
            .chain(of_claims)
        {
            let copy = format!("{prefix}{name}");
            let source = (folder.clone(), std::mem::replace(name, copy.clone()));
            if self.files.insert(copy.clone(), source).is_none() {
                report.files_added.push(copy);
            }
        }
        for bug in &mut report.bugs {
            let attached = bug.exchange.iter_mut().flat_map(|it| &mut it.files);
            attached.for_each(|name| name.insert_str(0, &prefix));
        }
        if report.merged_from.is_empty() {
            report.merged_from.push(Origin {
                run: report.run.clone(),
                shard: shard_of(&report),
                command: report.command.clone(),
                started: report.started.clone(),
                complete: report.complete,
            });
        }
        report.selection = None;
        report
    }
}

fn shard_of(report: &Report) -> Option<Shard> {
    report.selection.as_ref()?.shard
}

fn join(mut whole: Report, mut part: Report) -> Report {
    add_new(&mut whole.lessons, part.lessons);
    add_new(&mut whole.tools_used, part.tools_used);
    whole.complete &= part.complete;
    whole.still_down = whole.still_down.or(part.still_down);
    whole.merged_from.append(&mut part.merged_from);
    whole.tested.append(&mut part.tested);
    whole.bugs.append(&mut part.bugs);
    whole.outages.append(&mut part.outages);
    whole.measurements.append(&mut part.measurements);
    whole.left_behind.append(&mut part.left_behind);
    whole.files_added.append(&mut part.files_added);
    whole
}

fn add_new(list: &mut Vec<String>, mut more: Vec<String>) {
    let known: HashSet<_> = list.iter().collect();
    more.retain(|item| !known.contains(item));
    list.append(&mut more);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{LeftOut, RunResult, Verdict, samples};
    use proptest::{prelude::*, test_runner::RngSeed};

    const PROBES: [&str; 5] = ["a", "b", "c", "d", "e"];

    /// The shards of a run of `chosen` that started in `year`, where every probe had `result`.
    fn split(chosen: &[&str], count: usize, year: u32, result: Verdict) -> Vec<Report> {
        let shards = format!("1/{count}").parse::<Shard>().unwrap().siblings();
        let dealt: BTreeMap<_, _> = chosen.iter().zip(shards.clone().cycle()).collect();
        let report = |shard| {
            let (own, others): (Vec<&&str>, Vec<_>) =
                (PROBES.iter()).partition(|probe| dealt.get(probe) == Some(&shard));
            let left_out = others.into_iter().map(|probe| LeftOut {
                what: (*probe).to_owned(),
                shard: dealt.get(probe).copied(),
            });
            let entries: Vec<_> = own.iter().map(|probe| (**probe, result)).collect();
            Report {
                started: format!("{year}-01-01T00:00:00Z"),
                selection: Some(Selection {
                    shard: Some(shard),
                    probes: own.iter().map(|probe| (**probe).to_owned()).collect(),
                    left_out: left_out.collect(),
                    idle_testers: Vec::new(),
                }),
                ..samples::report(&entries)
            }
        };
        shards.map(report).collect()
    }

    fn standing(reports: Vec<Report>) -> RunResult {
        RunResult::of(&Team::of(reports).reports)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 128, ..Default::default() })]

        #[test]
        fn a_whole_new_split_hides_every_older_run(old in 1..9_usize, new in 1..9_usize, turn in 0..9_usize) {
            let mut reports = [split(&PROBES, old, 2001, Verdict::Fail), split(&PROBES, new, 2002, Verdict::Pass)].concat();
            reports.rotate_left(turn % (old + new));
            let team = Team::of(reports);
            prop_assert_eq!(team.reports[0].counts, Counts { pass: 5, total: 5, ..Counts::default() });
            prop_assert_eq!(RunResult::of(&team.reports), RunResult::Passed);
        }

        #[test]
        fn no_other_split_stands_in_for_a_missing_shard(old in 1..9_usize, new in 2..9_usize, lost in 0..9_usize) {
            prop_assume!(old != new);
            let mut reports = split(&PROBES, new, 2002, Verdict::Pass);
            reports.remove(lost % new);
            reports.append(&mut split(&PROBES, old, 2001, Verdict::Pass));
            prop_assert_eq!(standing(reports), RunResult::Unproved);
        }

        #[test]
        fn phases_that_are_split_differently_add_up(first in 1..5_usize, second in 1..5_usize) {
            let (early, late) = PROBES.split_at(3);
            let mut reports = split(early, first, 2001, Verdict::Pass);
            prop_assert_eq!(standing(reports.clone()), RunResult::Unproved);
            reports.append(&mut split(late, second, 2002, Verdict::Pass));
            prop_assert_eq!(standing(reports), RunResult::Passed);
        }
    }

    #[test]
    fn a_shard_that_is_run_again_replaces_only_itself() {
        let mut reports = split(&PROBES, 2, 2001, Verdict::Fail);
        reports.push(split(&PROBES, 2, 2002, Verdict::Pass).remove(0));
        let counts = Team::of(reports).reports[0].counts;
        assert_eq!((counts.pass, counts.fail, counts.total), (3, 2, 5));
    }

    #[test]
    fn one_incomplete_shard_keeps_the_team_from_passing() {
        let mut reports = split(&PROBES, 2, 2001, Verdict::Pass);
        reports[1].complete = false;
        assert_eq!(standing(reports), RunResult::Unproved);
    }

    #[test]
    fn only_what_was_left_out_on_purpose_can_be_excused() {
        let excused = |reports: &[Report]| {
            let mut team = Team::of(reports.to_vec());
            team.excuse_left_out();
            RunResult::of(&team.reports)
        };
        let reports = split(&PROBES[..3], 2, 2001, Verdict::Pass);
        assert_eq!(excused(&reports), RunResult::Passed);
        assert_eq!(excused(&reports[..1]), RunResult::Unproved);
    }

    /// A run of `--only`, in which `chosen` passed.
    fn rerun(chosen: &[&str], year: u32) -> Report {
        let mut report = split(chosen, 1, year, Verdict::Pass).remove(0);
        report.selection.as_mut().unwrap().shard = None;
        report
    }

    #[test]
    fn a_rerun_of_some_probes_keeps_the_fails_of_the_others() {
        let entries = ["a", "a (resets)", "b", "b (resets)", "c", "d", "e"];
        let whole = Report {
            started: "2001-01-01T00:00:00Z".to_owned(),
            ..samples::report(&entries.map(|what| (what, Verdict::Fail)))
        };
        let team = Team::of(vec![whole, rerun(&["a", "c"], 2002)]);
        let bugs: Vec<_> = team.reports[0].bugs.iter().map(|it| &it.what).collect();
        assert_eq!(bugs, ["b", "b (resets)", "d", "e"]);
        let counts = team.reports[0].counts;
        assert_eq!((counts.pass, counts.fail, counts.total), (2, 4, 6));
    }

    #[test]
    fn a_shard_whose_probes_were_all_run_again_is_not_missing() {
        let mut reports = split(&PROBES, 2, 2001, Verdict::Pass);
        reports.push(rerun(&["a", "b", "d"], 2002));
        assert_eq!(standing(reports), RunResult::Passed);
    }

    #[test]
    fn a_run_of_another_spec_under_the_same_name_is_not_dropped_in_silence() {
        let of = |spec: &str, year| Report {
            spec: spec.to_owned(),
            started: format!("{year}-01-01T00:00:00Z"),
            ..samples::report(&[])
        };
        let runs = vec![
            of("old.toml", 2001),
            of("/ci/new.toml", 2002),
            of("new.toml", 2003),
        ];
        let lessons = &Team::of(runs).reports[0].lessons;
        assert!(
            matches!(&lessons[..], [only] if only.contains("old.toml")),
            "{lessons:?}"
        );
    }
}
