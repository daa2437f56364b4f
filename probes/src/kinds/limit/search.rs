//! Searches for the size at which the target's behaviour really changes.

use fencepost_evidence::Bound;
use fencepost_specs::{Unit, Variant};
use fencepost_verdicts::{
    AttemptOutcome,
    limit::{
        Coverage, Edge, Kept, LimitFlaw, Measure, Trial, ValueForm, ValueRecipe, measure_at_edge,
        outward,
    },
};
use itertools::Itertools;
use rust_decimal::{Decimal, prelude::ToPrimitive};

use super::{
    bisect::{Bisection, EdgeSide, Next},
    cases::{self, LONGEST_VARIED},
    prober::Prober,
    values::LINE_BREAKS,
};
use crate::kinds::attempt::REPEATS;

/// The most sizes that `upto` tries between its rungs.
const MOST_BETWEEN_RUNGS: usize = 200;

/// Sizes as whole steps outward from `origin`.
#[derive(Clone, Copy)]
struct Axis {
    origin: Decimal,
    step: Decimal,
}

impl Axis {
    fn position(self, size: Decimal) -> Option<i128> {
        size.checked_sub(self.origin)?
            .checked_div(self.step)?
            .floor()
            .to_i128()
    }

    fn size(self, position: i128) -> Option<Decimal> {
        Decimal::try_from_i128_with_scale(position, 0)
            .ok()?
            .checked_mul(self.step)?
            .checked_add(self.origin)
    }
}

/// Whether a search can go on from `trial`.
fn is_usable(trial: &Trial) -> bool {
    trial.outcome().is_evidence() && trial.outcome() != AttemptOutcome::Died
}

impl Prober<'_> {
    /// Searches from `failing`, a value that shows `flaw` near `declared`, the size of `bound`.
    pub async fn find_edge(
        &mut self,
        flaw: LimitFlaw,
        failing: ValueRecipe,
        bound: Bound,
        declared: Decimal,
    ) -> Edge {
        let axis = Axis {
            origin: declared,
            step: outward(self.limit, bound),
        };
        let found = self
            .bisect(flaw, failing, axis, self.ceiling(bound, declared))
            .await;
        let Some(Edge::At(inner)) = found else {
            return found.unwrap_or_default();
        };
        // Both sides must be taken the same way again, or a target that fails now and then would get an edge.
        let sides = [(inner, true), (inner + axis.step, false)];
        for (size, is_inner) in std::iter::repeat_n(sides, REPEATS).flatten() {
            let recipe = ValueRecipe::new(size, failing.form);
            // The inner side may be known only from a value with one character of this form.
            if !self.trials.contains_key(&recipe) {
                continue;
            }
            let trial = self.repeat("confirm the edge", recipe).await;
            if is_usable(&trial) && flaw.is_before_edge(&trial) != is_inner {
                return self.if_good_value_works(Edge::Unstable).await;
            }
        }
        self.if_good_value_works(Edge::At(inner)).await
    }

    /// A search can spend a quota too, and would then take that for the edge.
    async fn if_good_value_works(&mut self, edge: Edge) -> Edge {
        match self.good_value("control after the search").await.outcome() {
            AttemptOutcome::Accepted => edge,
            _ => Edge::Unknown,
        }
    }

    async fn bisect(
        &mut self,
        flaw: LimitFlaw,
        failing: ValueRecipe,
        axis: Axis,
        ceiling: Decimal,
    ) -> Option<Edge> {
        let start = axis.position(failing.size)?;
        let known = |before_edge: bool| {
            let trials = self.trials.values().filter(move |it| {
                it.recipe.form == failing.form
                    && it.outcome().is_evidence()
                    && flaw.is_before_edge(it) == before_edge
            });
            let telling =
                trials.filter(move |it| before_edge || it.recipe.coverage == Coverage::Full);
            telling.filter_map(|it| axis.position(it.recipe.size))
        };
        let is_before_edge = flaw.is_before_edge(self.trials.get(&failing)?);
        if is_before_edge || flaw == LimitFlaw::WronglyAccepted {
            let refused = self.trials.values().filter(|it| {
                it.recipe.form == failing.form
                    && it.outcome() != AttemptOutcome::Accepted
                    && it.outcome().is_evidence()
            });
            let nearer = refused
                .filter_map(|it| axis.position(it.recipe.size))
                .filter(|it| (1..start).contains(it));
            if let Some(refused) = nearer.min() {
                return axis.size(refused).map(Edge::Beyond);
            }
        }
        let (inner, outer) = if is_before_edge {
            let outer = known(false).filter(|it| *it > start).min();
            (
                known(true)
                    .filter(|it| outer.is_none_or(|outer| *it < outer))
                    .max()?,
                outer,
            )
        } else {
            let inner = known(true).filter(|it| *it < start).max()?;
            (inner, known(false).filter(|it| *it > inner).min())
        };
        let ceiling = axis.position(ceiling)?;
        let suspects = self
            .suspects(failing, axis.origin)
            .into_iter()
            .filter_map(|size| axis.position(size));
        let mut bisection = Bisection::new(
            inner,
            outer,
            ceiling,
            [1, -1].into_iter().chain(suspects).collect(),
        );
        loop {
            let position = match bisection.next() {
                Next::Ask(position) => position,
                Next::Edge(position) => return axis.size(position).map(Edge::At),
                Next::NoEdge(position) => {
                    return axis
                        .size(position.min(ceiling.max(start)))
                        .map(Edge::NoneUpTo);
                }
                Next::GiveUp => return None,
            };
            let trial = self
                .known_or_new(
                    "search",
                    ValueRecipe::new(axis.size(position)?, failing.form),
                )
                .await;
            if !is_usable(&trial) {
                return None;
            }
            bisection.learn(
                position,
                if flaw.is_before_edge(&trial) {
                    EdgeSide::Inner
                } else {
                    EdgeSide::Outer
                },
            );
        }
    }

    /// How far to look for an edge: four times the bound, or further where that is cheap.
    fn ceiling(&self, bound: Bound, declared: Decimal) -> Decimal {
        let size = declared.abs();
        let cheap = (size * Decimal::from(9)).min(Decimal::from(1_000_000) - size);
        let reach = (size * Decimal::from(3))
            .max(cheap)
            .max(Decimal::ONE_THOUSAND - size);
        match (bound, self.limit.unit) {
            (Bound::Max, _) => declared + reach,
            (Bound::Min, Unit::Number) => declared - reach,
            (Bound::Min, _) => self.smallest,
        }
    }

    /// Where the edge would be after the usual mistakes.
    fn suspects(&self, failing: ValueRecipe, declared: Decimal) -> Vec<Decimal> {
        let unit = self.limit.unit;
        let cuts = self
            .trials
            .values()
            .filter(|it| it.recipe.form == failing.form)
            .filter_map(|it| match it.kept()? {
                Kept::Resized(size) => Some(size),
                _ => None,
            });
        let other_prefix = (1..=3).filter(|_| unit == Unit::Bytes).flat_map(|power| {
            let [decimal, binary] = [1000_u64, 1024].map(|base| Decimal::from(base.pow(power)));
            let fitting = [(decimal, binary), (binary, decimal)]
                .into_iter()
                .filter(|(from, _)| (declared % from).is_zero());
            fitting.map(|(from, to)| declared / from * to)
        });
        let miscounts = match failing.form.character(unit) {
            Some("\n") => vec![
                declared - Decimal::from(LINE_BREAKS),
                declared + Decimal::from(LINE_BREAKS),
            ],
            Some(character) => {
                let count = |measure: Measure| Decimal::from(measure.count(character));
                let others = [
                    Measure::Chars,
                    Measure::Bytes,
                    Measure::Utf16,
                    Measure::Graphemes,
                ];
                others
                    .map(|other| declared * count(Measure::of_unit(unit)) / count(other))
                    .into()
            }
            None => Vec::new(),
        };
        cuts.max()
            .into_iter()
            .chain(other_prefix.rev())
            .chain(miscounts)
            .collect()
    }

    /// Climbs from `start` to `upto` in `form`, and bisects between every two rungs that answer
    /// differently. Gives the trials by size.
    pub async fn climb(&mut self, form: ValueForm, start: Decimal, upto: Decimal) -> Vec<Trial> {
        let axis = Axis {
            origin: start.min(upto),
            step: self.limit.step,
        };
        for size in cases::ladder(self.limit, axis.origin, upto) {
            self.known_or_new("upto", ValueRecipe::new(size, form))
                .await;
        }
        // The cases around a declared bound are rungs that cost nothing.
        let is_rung =
            |it: &&Trial| it.recipe.form == form && (axis.origin..=upto).contains(&it.recipe.size);
        let mut rungs = self
            .trials
            .values()
            .filter(is_rung)
            .cloned()
            .sorted_by_key(|it| it.recipe.size)
            .collect_vec();
        let (mut index, mut left) = (0, MOST_BETWEEN_RUNGS);
        while let Some([below, above]) = rungs.get(index..index + 2) {
            let (low, high) = (below.recipe.size, above.recipe.size);
            let ends = axis.position(low).zip(axis.position(high));
            let middle = ends
                .and_then(|(low, high)| axis.size(low.midpoint(high)))
                .filter(|it| low < *it && *it < high);
            match middle.filter(|_| {
                !below.is_like(above) && is_usable(below) && is_usable(above) && left > 0
            }) {
                Some(middle) => {
                    left -= 1;
                    rungs.insert(
                        index + 1,
                        self.known_or_new("upto", ValueRecipe::new(middle, form))
                            .await,
                    );
                }
                None => index += 1,
            }
        }
        rungs
    }

    /// Whether the discovered `edge` is accepted again, and the next size refused.
    pub async fn confirm_discovery(&mut self, edge: Decimal) -> bool {
        let inner = self
            .repeat("confirm the edge", ValueRecipe::plain(edge))
            .await;
        let outer = self
            .repeat(
                "confirm the edge",
                ValueRecipe::plain(edge + self.limit.step),
            )
            .await;
        !inner.outcome().is_refusal() && outer.outcome() != AttemptOutcome::Accepted
    }

    /// What a discovered `edge` counts, found by searching for it again in wider characters.
    pub async fn discover_measure(&mut self, edge: Decimal) -> Option<Measure> {
        let limit = self.limit;
        if !limit.unit.is_text()
            || edge > LONGEST_VARIED.into()
            || limit.skip.contains(&Variant::Wide)
        {
            return None;
        }
        for form in [ValueForm::TwoByte, ValueForm::Astral] {
            let precheck = cases::precheck(limit, form, self.good_size(), self.smallest)?;
            if !self
                .known_or_new("which unit", precheck)
                .await
                .is_taken_whole()
            {
                return None;
            }
            for (size, flaw) in [
                (edge, LimitFlaw::WronglyRefused),
                (edge + Decimal::ONE, LimitFlaw::WronglyAccepted),
            ] {
                let recipe = ValueRecipe::new(size, form);
                let is_accepted = self.known_or_new("which unit", recipe).await.outcome()
                    == AttemptOutcome::Accepted;
                if is_accepted == (flaw == LimitFlaw::WronglyAccepted) {
                    let Edge::At(found) = self.find_edge(flaw, recipe, Bound::Max, edge).await
                    else {
                        return None;
                    };
                    return measure_at_edge(limit, &self.trials, form, (Bound::Max, edge), found);
                }
            }
        }
        Some(Measure::of_unit(limit.unit))
    }
}
