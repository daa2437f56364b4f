//! A plan: which probes run, and when. Making one sends nothing.

mod claims;
mod hazards;
mod sharding;
mod spending;

use std::collections::{BTreeMap, BTreeSet};

use fencepost_evidence::{self as evidence, LeftOut, Shard};
use fencepost_specs::{Assumptions, Phase, Probe, Problem, Spec, Strictness, Untested};
use fencepost_verdicts::ClaimId;
use globset::{GlobBuilder, GlobMatcher};

use crate::running::Ledger;
pub use hazards::Hazard;
use spending::Spending;

/// Which probes to run. An empty list leaves none out.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Exact names or globs.
    pub only: Vec<String>,
    /// Phases.
    pub phases: Vec<Phase>,
    /// A part of what those two pick.
    pub shard: Option<Shard>,
}

/// Why there is no plan.
#[derive(Debug, thiserror::Error)]
pub enum PlanError {
    /// The specs do not fit together.
    #[error("the specs do not fit together")]
    Specs(Vec<Problem>),
    /// A name given to `--only` picks nothing.
    #[error("--only {0:?} matches no probe; `fencepost plan` lists their names")]
    NoMatch(String),
}

/// The probes of a run, in order.
#[derive(Debug)]
pub struct Plan {
    run: String,
    specs: Vec<Spec>,
    order: Vec<(Slot, Phase)>,
    /// The same, by tester.
    turns: BTreeMap<String, Vec<(Slot, Phase)>>,
    only: Vec<Pattern>,
    phases: Vec<Phase>,
    shard: Option<Shard>,
    /// The probes that other shards have.
    elsewhere: BTreeMap<Slot, Shard>,
    /// What the command line asks for, over the specs.
    strictness: Strictness,
}

/// A probe's place in a plan.
#[derive(Clone, Copy, Debug)]
pub struct Planned<'p> {
    /// Its tester.
    pub spec: &'p Spec,
    /// The probe.
    pub probe: &'p Probe,
    /// When it runs, which for a budget may be later than the spec alone says.
    pub phase: Phase,
    pub(crate) index: usize,
}

/// A probe by the number of its tester and its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Slot {
    tester: usize,
    index: usize,
}

impl Slot {
    fn all(specs: &[Spec]) -> impl Iterator<Item = (Self, &Probe)> + Clone {
        specs.iter().enumerate().flat_map(|(tester, spec)| {
            spec.probes
                .iter()
                .enumerate()
                .map(move |(index, probe)| (Self { tester, index }, probe))
        })
    }

    fn probe(self, specs: &[Spec]) -> Option<&Probe> {
        specs.get(self.tester)?.probes.get(self.index)
    }
}

#[derive(Debug)]
struct Pattern(String, Option<GlobMatcher>);

impl Pattern {
    /// A pattern that is the exact name of something picks only that.
    fn new<'n>(
        written: &str,
        mut names: impl Iterator<Item = &'n String> + Clone,
    ) -> Result<Self, PlanError> {
        let glob = GlobBuilder::new(written)
            .build()
            .ok()
            .filter(|_| !names.clone().any(|name| name == written));
        let pattern = Self(written.to_owned(), glob.map(|glob| glob.compile_matcher()));
        if names.any(|name| pattern.picks(name)) {
            Ok(pattern)
        } else {
            Err(PlanError::NoMatch(written.to_owned()))
        }
    }

    fn picks(&self, name: &str) -> bool {
        self.0 == name || self.1.as_ref().is_some_and(|glob| glob.is_match(name))
    }
}

impl Planned<'_> {
    /// What it claims.
    pub fn claims(&self) -> Vec<ClaimId> {
        claims::of(self.spec, self.probe)
    }
}

impl Plan {
    /// The same plan, in which no probe passes on an assumption that it does not list under `assume`.
    pub fn strict(self) -> Self {
        Self {
            strictness: Strictness::Strict,
            ..self
        }
    }

    pub(crate) fn assumptions(&self, probe: &Probe) -> Assumptions {
        let mut assumptions = probe.assumptions().clone();
        assumptions.strictness = assumptions.strictness.max(self.strictness);
        assumptions
    }

    pub(crate) fn strictness(&self, spec: &Spec) -> Strictness {
        spec.probes
            .first()
            .map_or(self.strictness, |it| self.assumptions(it).strictness)
    }

    /// Plans the run called `run`.
    pub fn new(run: &str, specs: Vec<Spec>, selection: &Selection) -> Result<Self, PlanError> {
        let names = specs.iter().flat_map(|spec| {
            spec.probes
                .iter()
                .map(|probe| &probe.name)
                .chain(spec.untested.iter().map(|untested| &untested.name))
        });
        let only = selection
            .only
            .iter()
            .map(|written| Pattern::new(written, names.clone()))
            .collect::<Result<_, _>>()?;
        let mut plan = Self {
            run: run.to_owned(),
            specs,
            order: Vec::new(),
            turns: BTreeMap::new(),
            only,
            phases: selection.phases.clone(),
            shard: selection.shard,
            elsewhere: BTreeMap::new(),
            strictness: Strictness::Lenient,
        };
        claims::check_assume(&plan.specs).map_err(PlanError::Specs)?;
        plan.order = plan.schedule().map_err(PlanError::Specs)?;
        if let Some(shard) = plan.shard {
            plan.keep_shard(shard);
        }
        for (slot, phase) in &plan.order {
            let tester = plan
                .specs
                .get(slot.tester)
                .map(|spec| spec.tester.clone())
                .unwrap_or_default();
            plan.turns.entry(tester).or_default().push((*slot, *phase));
        }
        Ok(plan)
    }

    fn schedule(&self) -> Result<Vec<(Slot, Phase)>, Vec<Problem>> {
        let mut problems = Vec::new();
        let spending = Spending::of(&self.specs, &mut problems);
        let named: BTreeSet<_> = Slot::all(&self.specs)
            .filter(|(_, probe)| self.is_named(&probe.name))
            .map(|(slot, _)| slot)
            .collect();
        let mut phases = BTreeMap::new();
        let mut order = Vec::new();
        for slot in spending.order(&named, &mut problems) {
            let own = slot
                .probe(&self.specs)
                .map_or(Phase::Last, |probe| probe.phase);
            let phase = spending
                .spenders(slot)
                .filter_map(|spender| phases.get(&spender).copied())
                .fold(own, Phase::max);
            phases.insert(slot, phase);
            order.extend(self.includes(phase).then_some((slot, phase)));
        }
        spending.check_totals(
            &order.iter().map(|(slot, _)| *slot).collect(),
            &mut problems,
        );
        order.sort_by_key(|(slot, phase)| (*phase, slot.probe(&self.specs).map(Probe::looks_back)));
        if problems.is_empty() {
            Ok(order)
        } else {
            Err(problems)
        }
    }

    fn keep_shard(&mut self, own: Shard) {
        let by_name = |slot: Slot| {
            let tester = &self.specs.get(slot.tester)?.tester;
            Some((tester, &slot.probe(&self.specs)?.name, slot))
        };
        let probes = self.order.iter().filter_map(|(slot, _)| by_name(*slot));
        let joined = Spending::of(&self.specs, &mut Vec::new()).joined();
        let joined = joined
            .into_iter()
            .map(|slots| slots.into_iter().filter_map(by_name).collect());
        let dealt = sharding::deal(probes, joined, own).into_iter();
        self.elsewhere = dealt
            .filter(|(_, shard)| *shard != own)
            .map(|((.., slot), shard)| (slot, shard))
            .collect();
        self.order
            .retain(|(slot, _)| !self.elsewhere.contains_key(slot));
    }

    /// How this plan divides the probes of `spec` between itself and other runs, if it does.
    pub(crate) fn selection(&self, spec: &Spec) -> Option<evidence::Selection> {
        if self.only.is_empty() && self.phases.is_empty() && self.shard.is_none() {
            return None;
        }
        let tester = self.specs.iter().position(|it| it.tester == spec.tester)?;
        let untested = self.untested(spec).into_iter().map(|it| &it.name);
        let own = self.of(spec).map(|it| &it.probe.name).chain(untested);
        let own: BTreeSet<_> = own.collect();
        let probes = spec.probes.iter().enumerate().map(|(index, probe)| {
            (
                &probe.name,
                self.elsewhere.get(&Slot { tester, index }).copied(),
            )
        });
        let untested = spec.untested.iter().map(|it| {
            (
                &it.name,
                self.shard.map(Shard::first).filter(|_| self.lists(it)),
            )
        });
        let others = probes
            .chain(untested)
            .filter(|(name, _)| !own.contains(name));
        let idle = self.specs.iter().filter(|spec| !self.reports_on(spec));
        Some(evidence::Selection {
            shard: self.shard,
            left_out: others
                .map(|(what, shard)| LeftOut {
                    what: what.clone(),
                    shard,
                })
                .collect(),
            probes: own.into_iter().cloned().collect(),
            idle_testers: idle.map(|spec| spec.tester.clone()).collect(),
        })
    }

    fn is_named(&self, name: &str) -> bool {
        self.only.is_empty() || self.only.iter().any(|pattern| pattern.picks(name))
    }

    fn includes(&self, phase: Phase) -> bool {
        self.phases.is_empty() || self.phases.contains(&phase)
    }

    /// The run's id.
    pub fn run(&self) -> &str {
        &self.run
    }

    pub(crate) fn specs(&self) -> &[Spec] {
        &self.specs
    }

    /// The testers that have something to do or to report.
    pub fn testers(&self) -> impl Iterator<Item = &Spec> {
        self.specs.iter().filter(|spec| self.reports_on(spec))
    }

    /// A shard reports on every tester, so that a shard with nothing to do differs from a lost one.
    fn reports_on(&self, spec: &Spec) -> bool {
        self.shard.is_some()
            || self.turns.contains_key(&spec.tester)
            || !self.untested(spec).is_empty()
    }

    /// Every probe, in the order in which they start.
    pub fn probes(&self) -> impl Iterator<Item = Planned<'_>> {
        self.order.iter().filter_map(|turn| self.planned(*turn))
    }

    /// The probes of one tester, in order.
    pub fn of(&self, spec: &Spec) -> impl Iterator<Item = Planned<'_>> {
        self.turns
            .get(&spec.tester)
            .into_iter()
            .flatten()
            .filter_map(|turn| self.planned(*turn))
    }

    /// The `[[untested]]` entries of one tester. Of a run that is split, the first part lists them.
    pub fn untested<'s>(&self, spec: &'s Spec) -> Vec<&'s Untested> {
        spec.untested
            .iter()
            .filter(|untested| self.lists(untested) && self.shard == self.shard.map(Shard::first))
            .collect()
    }

    fn lists(&self, untested: &Untested) -> bool {
        self.is_named(&untested.name) && self.includes(Phase::Harmless)
    }

    fn planned(&self, (slot, phase): (Slot, Phase)) -> Option<Planned<'_>> {
        Some(Planned {
            spec: self.specs.get(slot.tester)?,
            probe: slot.probe(&self.specs)?,
            phase,
            index: slot.index,
        })
    }

    pub(crate) fn ledger(&self) -> Ledger {
        Spending::of(&self.specs, &mut Vec::new()).ledger()
    }
}
