//! Searches for the size at which the target's behaviour really changes.

use fencepost_evidence::Bound;
use fencepost_specs::Unit;
use itertools::Itertools;
use rust_decimal::{Decimal, prelude::ToPrimitive};

use super::{
    assess::Flaw,
    bisect::{Bisection, Next, Place},
    cases::{is_inside, ladder, outward},
    sample::{Dose, Flavour, LINE_BREAKS, Measure, Sample},
    stored::Kept,
    trial::{Prober, Trial},
};
use crate::kinds::offer::Took;

/// The most sizes that `upto` tries between its rungs.
const MOST_BETWEEN_RUNGS: usize = 200;

/// Where a search ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Edge {
    /// Going outward, the last size on the inner side.
    At(Decimal),
    /// There is none up to this size.
    NoneUpTo(Decimal),
    /// The failing size is accepted, though one nearer the bound is not.
    Beyond(Decimal),
    Unknown,
}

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

impl Prober<'_> {
    /// Searches from `failing`, a sample that shows `flaw` near `declared`, the size of `bound`.
    pub async fn find_edge(
        &mut self,
        flaw: Flaw,
        failing: Sample,
        bound: Bound,
        declared: Decimal,
        smallest: Decimal,
    ) -> Option<Edge> {
        let axis = Axis {
            origin: declared,
            step: outward(self.limit, bound),
        };
        let start = axis.position(failing.size)?;
        let known = |before_edge: bool| {
            let tried = self.tried.iter().filter(|(sample, trial)| {
                sample.flavour == failing.flavour && trial.offer.took.is_evidence()
            });
            let tried = tried
                .filter(move |(_, trial)| flaw.is_before_edge(trial.offer.took) == before_edge);
            tried
                .filter(move |(sample, _)| before_edge || sample.dose == Dose::Full)
                .filter_map(|(sample, _)| axis.position(sample.size))
        };
        let (inner, outer) = if flaw.is_before_edge(self.tried.get(&failing)?.offer.took) {
            if let Some(refused) = known(false)
                .filter(|position| (1..start).contains(position))
                .min()
            {
                return axis.size(refused).map(Edge::Beyond);
            }
            let outer = known(false).filter(|position| *position > start).min();
            (
                known(true)
                    .filter(|position| outer.is_none_or(|outer| *position < outer))
                    .max()?,
                outer,
            )
        } else {
            let inner = known(true).filter(|position| *position < start).max()?;
            (
                inner,
                known(false).filter(|position| *position > inner).min(),
            )
        };
        let ceiling = axis.position(self.ceiling(bound, declared, smallest))?;
        let suspects = self
            .suspects(failing, declared)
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
                Next::GiveUp => return Some(Edge::Unknown),
            };
            let took = self
                .trial("search", Sample::new(axis.size(position)?, failing.flavour))
                .await
                .offer
                .took;
            if !took.is_evidence() || took == Took::Died {
                return Some(Edge::Unknown);
            }
            bisection.learn(
                position,
                if flaw.is_before_edge(took) {
                    Place::Inner
                } else {
                    Place::Outer
                },
            );
        }
    }

    /// How far to look for an edge: twice the bound, or further where that is cheap.
    fn ceiling(&self, bound: Bound, declared: Decimal, smallest: Decimal) -> Decimal {
        let size = declared.abs();
        let reach = size
            .max((size * Decimal::from(9)).min(Decimal::from(1_000_000) - size))
            .max(Decimal::ONE_THOUSAND - size);
        match (bound, self.limit.unit) {
            (Bound::Max, _) => declared + reach,
            (Bound::Min, Unit::Number) => declared - reach,
            (Bound::Min, _) => smallest,
        }
    }

    /// Where the edge would be after the usual mistakes.
    fn suspects(&self, failing: Sample, declared: Decimal) -> Vec<Decimal> {
        let cut = self.tried.get(&failing).and_then(|trial| {
            if let Some(Kept::Resized(size)) = trial.kept {
                Some(size)
            } else {
                None
            }
        });
        let other_prefix = (1..=3)
            .filter(|_| self.limit.unit == Unit::Bytes)
            .flat_map(|power| {
                let (decimal, binary) = (
                    Decimal::from(1000_u64.pow(power)),
                    Decimal::from(1024_u64.pow(power)),
                );
                [(decimal, binary), (binary, decimal)]
                    .into_iter()
                    .filter(|(from, _)| (declared % from).is_zero())
                    .map(|(from, to)| declared / from * to)
            });
        let own = Measure::of_unit(self.limit.unit);
        let character = failing
            .flavour
            .character(self.limit.unit)
            .filter(|_| failing.flavour != Flavour::Newlines);
        let other_unit = character.into_iter().flat_map(|character| {
            [Measure::Chars, Measure::Bytes, Measure::Utf16].map(|other| {
                declared * Decimal::from(own.count(character))
                    / Decimal::from(other.count(character))
            })
        });
        let line_breaks =
            [-Decimal::from(LINE_BREAKS), LINE_BREAKS.into()].map(|shift| declared + shift);
        let line_breaks = line_breaks
            .into_iter()
            .filter(|_| failing.flavour == Flavour::Newlines);
        cut.into_iter()
            .chain(line_breaks)
            .chain(other_prefix.rev())
            .chain(other_unit)
            .collect()
    }

    /// Climbs to `upto`, and bisects between every two rungs that answer differently.
    /// Gives the sizes tried, in order.
    pub async fn climb(&mut self, upto: Decimal) -> Vec<(Decimal, Trial)> {
        let axis = Axis {
            origin: self.good.min(upto),
            step: self.limit.step,
        };
        let mut sizes = ladder(self.limit, axis.origin, upto);
        for size in &sizes {
            self.trial("upto", Sample::plain(*size)).await;
        }
        // The cases around a declared bound are rungs that cost nothing.
        sizes.extend(
            self.tried
                .keys()
                .filter(|sample| {
                    sample.flavour == Flavour::Plain && (axis.origin..=upto).contains(&sample.size)
                })
                .map(|sample| sample.size),
        );
        let mut rungs: Vec<_> = sizes
            .into_iter()
            .sorted()
            .dedup()
            .filter_map(|size| Some((size, self.tried.get(&Sample::plain(size))?.clone())))
            .collect();
        let mut index = 0;
        let mut budget = MOST_BETWEEN_RUNGS;
        while let Some([(low, below), (high, above)]) = rungs.get(index..index + 2) {
            let differs =
                (below.offer.took, below.offer.status) != (above.offer.took, above.offer.status);
            let is_evidence = [below, above]
                .iter()
                .all(|trial| trial.offer.took.is_evidence() && trial.offer.took != Took::Died);
            let middle = axis
                .position(*low)
                .zip(axis.position(*high))
                .and_then(|(low, high)| axis.size(low.midpoint(high)));
            match middle.filter(|middle| {
                differs && is_evidence && budget > 0 && middle > low && middle < high
            }) {
                Some(middle) => {
                    budget -= 1;
                    let trial = self.trial("upto", Sample::plain(middle)).await;
                    rungs.insert(index + 1, (middle, trial));
                }
                None => index += 1,
            }
        }
        rungs
    }

    /// The other way of counting that agrees with every acceptance and refusal so far.
    pub fn consistent_measure(&self) -> Option<Measure> {
        let agrees = |measure: &Measure| {
            let answered = self.tried.values().filter(|trial| {
                trial.offer.took.is_acceptance() || trial.offer.took == Took::Refused
            });
            let mut answered = answered.filter_map(|trial| {
                Some((trial.value.as_ref()?, trial.offer.took.is_acceptance()))
            });
            answered.all(|(value, accepted)| {
                is_inside(self.limit, measure.size_of(value).into()) == accepted
            })
        };
        Measure::ALL
            .into_iter()
            .filter(|measure| *measure != Measure::of_unit(self.limit.unit))
            .find(agrees)
    }

    /// The way of counting under which `declared` falls between the sizes `edge` and the next.
    pub fn explain_by_measure(
        &self,
        flavour: Flavour,
        bound: Bound,
        declared: Decimal,
        edge: Decimal,
    ) -> Option<Measure> {
        let value = |size| self.tried.get(&Sample::new(size, flavour))?.value.as_ref();
        let (inner, outer) = (value(edge)?, value(edge + outward(self.limit, bound))?);
        let is_within = |size: u64| {
            if bound == Bound::Max {
                Decimal::from(size) <= declared
            } else {
                Decimal::from(size) >= declared
            }
        };
        let others = Measure::ALL.into_iter().filter(|measure| {
            self.limit.unit.is_text() && *measure != Measure::of_unit(self.limit.unit)
        });
        others
            .into_iter()
            .find(|measure| is_within(measure.size_of(inner)) && !is_within(measure.size_of(outer)))
    }
}
