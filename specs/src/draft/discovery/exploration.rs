//! What the first requests have come to, as the spec that measures and as the spec that is kept.

use itertools::Itertools;

use super::{
    client::{Client, STAMP_ENDING, Transport},
    probes::{DraftedProbe, ProbeGoal, REFUSALS, SetUpStep, mentions, needs},
    sweep::{self, LeftoverSearch},
    values::texts,
};
use crate::{
    Spec,
    draft::{
        fill::{Fill, Keys, keys},
        sample::PASSWORD,
        write::{one_line, section},
    },
};

/// Whatever is neither a success nor a crash, nor about the caller.
const CLEAN_REFUSALS: [u16; 20] = [
    301, 302, 303, 307, 308, 400, 402, 403, 404, 405, 406, 409, 410, 412, 413, 414, 415, 422, 423,
    431,
];

/// The probes that a discovery has drafted.
pub struct Exploration {
    pub(super) target: Keys,
    pub(super) vars: Keys,
    pub(super) marker: String,
    pub(super) set_up: Vec<SetUpStep>,
    pub(super) probes: Vec<DraftedProbe>,
    /// Names and reasons.
    pub(super) unreached: Vec<(String, String)>,
    pub(super) sweeps: Vec<LeftoverSearch>,
    /// What the first requests made and could not remove.
    pub left_behind: Vec<String>,
}

/// What running a drafted probe has shown.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum ProbeFinding {
    /// The value is refused past this size.
    Limit(u64),
    /// It is cut past this size, or crashes the app.
    Fault(u64),
    /// The probe passed or failed, and is kept as it is.
    Judged,
    /// It showed nothing, for this reason.
    Nothing(String),
}

impl Exploration {
    /// The spec whose run measures the limits. Its records bear the run's marker.
    pub fn measuring_spec(&self, tester: &str) -> String {
        let started_high = |probe: &DraftedProbe| {
            let mut probe = probe.clone();
            let good = probe.keys.iter_mut().find(|(key, _)| key == "good");
            good.zip(probe.shortcut)
                .into_iter()
                .for_each(|((_, good), size)| *good = Fill::token(size));
            (probe, "")
        };
        let stamp = format!("{}{{{{ random({STAMP_ENDING}) }}}}", self.marker);
        let name = format!("tester = {}\n", Fill::text(tester));
        name + &self.write(
            &stamp,
            &self.probes.iter().map(started_high).collect_vec(),
            &self.unreached,
        )
    }

    /// The spec that declares the limits which were found.
    pub fn regression_spec(&self, finding: impl Fn(&str) -> ProbeFinding) -> String {
        let (mut probes, mut unreached) = (Vec::new(), Vec::new());
        for probe in &self.probes {
            match finding(&probe.name) {
                ProbeFinding::Nothing(reason) => unreached.push((probe.name.clone(), reason)),
                ProbeFinding::Limit(max) if probe.purpose == ProbeGoal::Size => {
                    probes.push((bounded(probe, max), ""))
                }
                ProbeFinding::Fault(max) if probe.purpose == ProbeGoal::Size => {
                    let note = "# Past `max` the app cuts the value or crashes. This fails until it refuses instead.\n\
                                # If a cut is meant, add over = \"clamp\".\n";
                    probes.push((bounded(probe, max), note));
                }
                _ => probes.push((probe.clone(), "")),
            }
        }
        unreached.extend(self.unreached.iter().cloned());
        let mut notes = "# Written by `fencepost discover`. `fencepost run` checks that these limits still hold.\n".to_owned();
        for name in self.environment() {
            notes += &format!("# Set the environment variable {name} first.\n");
        }
        notes
            + &self.write(
                &format!("fp{{{{ random({}) }}}}", STAMP_ENDING + 4),
                &probes,
                &unreached,
            )
    }

    /// The environment variables that its specs read.
    pub fn environment(&self) -> Vec<String> {
        let words = mentions(&self.vars).into_iter();
        words
            .filter(|it| it.starts_with(super::PREFIX))
            .sorted()
            .collect()
    }

    /// Removes what still bears the run's marker, and brings `left_behind` up to date with that.
    pub async fn sweep(
        &self,
        transport: &dyn Transport,
        target: &Spec,
        left_behind: &mut Vec<String>,
    ) {
        let mut client = Client::new(transport, target, &self.marker);
        let (removed, left) = sweep::run(&self.sweeps, &mut client).await;
        left_behind.extend(self.left_behind.iter().cloned());
        left_behind.retain(|note| !removed.iter().any(|stamp| note.contains(stamp)));
        left_behind.extend(left.into_iter().unique());
    }

    fn write(
        &self,
        stamp: &str,
        probes: &[(DraftedProbe, &str)],
        unreached: &[(String, String)],
    ) -> String {
        let (needed, words) = needs(&self.set_up, probes.iter().map(|(probe, _)| probe));
        let needed = needed.into_iter().map(|place| &self.set_up[place]);
        let new_stamp = |name: &str| (name.to_owned(), Fill::Template(stamp.to_owned()));
        let mut vars = self.vars.clone();
        vars.push((
            REFUSALS.to_owned(),
            Fill::List(CLEAN_REFUSALS.map(Fill::token).into()),
        ));
        vars.extend(
            words
                .contains("password")
                .then(|| ("password".to_owned(), Fill::Template(PASSWORD.to_owned()))),
        );
        vars.extend(
            needed
                .clone()
                .filter(|it| words.contains(&it.stamp))
                .map(|it| new_stamp(&it.stamp)),
        );

        let mut sections = vec![
            String::new(),
            section("[target]", &self.target),
            section("[vars]", &vars),
        ];
        sections.extend(needed.map(|step| section("[[setup]]", &step.keys(&words))));
        for (probe, note) in probes {
            let words = mentions(&probe.keys);
            let stamps = ["stamp", "own_stamp"]
                .into_iter()
                .filter(|it| words.contains(*it));
            let stamps = Some(stamps.map(new_stamp).collect_vec()).filter(|it| !it.is_empty());
            let mut all = keys([("name", Fill::text(&probe.name))]);
            all.extend(stamps.map(|it| ("vars".to_owned(), Fill::Table(it))));
            all.extend(probe.keys.iter().cloned());
            let header = if probe.purpose == ProbeGoal::OddValues {
                "[[input]]"
            } else {
                "[[limit]]"
            };
            sections.push(format!("{note}{}", section(header, &all)));
        }
        sections.extend(unreached.iter().map(|(name, reason)| {
            let entry = keys([
                ("name", Fill::text(name)),
                ("reason", Fill::text(one_line(reason))),
            ]);
            section("[[untested]]", &entry)
        }));
        sections.join("\n")
    }
}

/// `probe` with `max` in place of its `upto`.
fn bounded(probe: &DraftedProbe, max: u64) -> DraftedProbe {
    let mut probe = probe.clone();
    let is_unit = |unit| probe.keys.contains(&("unit".to_owned(), Fill::text(unit)));
    // Only what was measured is declared: arrays may nest deeper than objects, and no number was far out.
    let skipped = [("depth", "arrays"), ("number", "far")]
        .into_iter()
        .find(|(unit, _)| is_unit(*unit));
    probe.keys.retain(|(key, _)| key != "upto");
    let own = skipped.map(|(_, variant)| ("skip".to_owned(), texts(&[variant])));
    probe.keys.splice(
        ..0,
        [("max".to_owned(), Fill::token(max))]
            .into_iter()
            .chain(own),
    );
    probe
}
