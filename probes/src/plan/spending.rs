//! Which probe spends which budget, and the order that follows from it.

use std::collections::{BTreeMap, BTreeSet};

use fencepost_specs::{Budget, Problem, Promise, Spec, Spend};

use super::Slot;
use crate::running::Ledger;

/// A step that spends a budget.
struct Draw<'s> {
    tester: usize,
    /// The probe that it is in; none for a set-up.
    by: Option<Slot>,
    spend: &'s Spend,
}

pub(super) struct Spending<'s> {
    specs: &'s [Spec],
    draws: BTreeMap<Slot, Vec<Draw<'s>>>,
}

impl<'s> Spending<'s> {
    pub fn of(specs: &'s [Spec], problems: &mut Vec<Problem>) -> Self {
        let mut spending = Self {
            specs,
            draws: BTreeMap::new(),
        };
        for (tester, spec) in specs.iter().enumerate() {
            let probes = spec
                .probes
                .iter()
                .enumerate()
                .map(|(index, probe)| (Some(Slot { tester, index }), &probe.uses));
            for (by, uses) in probes.chain([(None, &spec.setup_uses)]) {
                for spend in &uses.spends {
                    match spending.budget_meant(tester, spend) {
                        Ok(budget) => spending.draws.entry(budget).or_default().push(Draw {
                            tester,
                            by,
                            spend,
                        }),
                        Err(problem) => problems.push(problem),
                    }
                }
            }
        }
        spending
    }

    /// A tester's own budget of that name, or else the only one in the run.
    fn budget_meant(&self, tester: usize, spend: &Spend) -> Result<Slot, Problem> {
        let budgets = Slot::all(self.specs).filter(|(_, probe)| probe.kind() == "budget");
        let named: Vec<_> = budgets
            .clone()
            .filter(|(_, probe)| probe.name == spend.budget)
            .map(|(slot, _)| slot)
            .collect();
        let mut problem = match (named.iter().find(|slot| slot.tester == tester), &named[..]) {
            (Some(slot), _) | (None, [slot]) => return Ok(*slot),
            (None, []) => Problem::new(
                &spend.location,
                format!("no spec of this run has a budget called `{}`", spend.budget),
            ),
            (None, _) => Problem::new(
                &spend.location,
                format!("several testers have a budget called `{}`", spend.budget),
            ),
        };
        problem.help("name a [[budget]] of one of the specs that run together");
        if named.is_empty() {
            problem.suggest(
                &spend.budget,
                &budgets
                    .map(|(_, probe)| probe.name.as_str())
                    .collect::<Vec<_>>(),
            );
        }
        Err(problem)
    }

    fn budget(&self, slot: Slot) -> Option<&Budget> {
        match slot.probe(self.specs)?.at_load.as_ref()? {
            Promise::Budget(budget) => Some(budget),
            _ => None,
        }
    }

    /// The other probes that spend the budget in `slot`.
    pub fn spenders(&self, slot: Slot) -> impl Iterator<Item = Slot> {
        self.draws
            .get(&slot)
            .into_iter()
            .flatten()
            .filter_map(|draw| draw.by)
            .filter(move |by| *by != slot)
    }

    /// Each budget with whatever spends it. A set-up spends on behalf of all its tester's probes.
    pub fn joined(&self) -> Vec<Vec<Slot>> {
        let group = |(budget, draws): (&Slot, &Vec<Draw<'_>>)| {
            let is_behind = |slot: &Slot, draw: &Draw<'_>| {
                draw.by.map_or(slot.tester == draw.tester, |by| by == *slot)
            };
            let slots = Slot::all(self.specs).map(|(slot, _)| slot);
            slots
                .filter(|slot| slot == budget || draws.iter().any(|draw| is_behind(slot, draw)))
                .collect()
        };
        self.draws.iter().map(group).collect()
    }

    /// Refuses a budget of which the `chosen` probes would leave nothing to test.
    pub fn check_totals(&self, chosen: &BTreeSet<Slot>, problems: &mut Vec<Problem>) {
        for (slot, draws) in &self.draws {
            let runs = |draw: &&Draw<'_>| match draw.by {
                Some(by) => by != *slot && chosen.contains(&by),
                None => chosen.iter().any(|slot| slot.tester == draw.tester),
            };
            let total = draws.iter().filter(runs).fold(0_u64, |total, draw| {
                total.saturating_add(draw.spend.at_least)
            });
            let (Some(budget), Some(last)) = (self.budget(*slot), draws.iter().rfind(runs)) else {
                continue;
            };
            if total > budget.max || total == budget.max && chosen.contains(slot) {
                let message = format!(
                    "this plan spends at least {total} of the {} attempts of `{}` before testing it",
                    budget.max, last.spend.budget
                );
                problems
                    .push_mut(Problem::new(&last.spend.location, message))
                    .help("spend fewer, or split the probes over runs with --only");
            }
        }
    }

    /// `chosen` in the order written, except that a budget comes after whatever spends it.
    pub fn order(&self, chosen: &BTreeSet<Slot>, problems: &mut Vec<Problem>) -> Vec<Slot> {
        let (mut waiting, mut order): (Vec<_>, Vec<_>) = chosen
            .iter()
            .copied()
            .partition(|slot| self.draws.contains_key(slot));
        while let Some(next) = waiting.iter().position(|slot| {
            !self
                .spenders(*slot)
                .any(|spender| waiting.contains(&spender))
        }) {
            order.push(waiting.remove(next));
        }
        if let Some(probe) = waiting.first().and_then(|slot| slot.probe(self.specs)) {
            problems
                .push_mut(Problem::new(
                    probe.location(),
                    "budgets spend each other in a circle, so none of them can \
                        run last; remove one `spends`",
                ))
                .help("remove one `spends`");
        }
        order
    }

    pub fn ledger(&self) -> Ledger {
        let mut ledger = Ledger::default();
        for (slot, draws) in &self.draws {
            let name = draws
                .first()
                .map(|draw| draw.spend.budget.clone())
                .unwrap_or_default();
            let testers = draws
                .iter()
                .map(|draw| draw.tester)
                .chain([slot.tester])
                .filter_map(|tester| self.specs.get(tester));
            ledger.open(
                self.budget(*slot).cloned(),
                testers.map(|spec| (spec.tester.clone(), name.clone())),
            );
        }
        ledger
    }
}
