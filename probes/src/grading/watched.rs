//! A limit or a budget as the proxy watches it.

use bytes::Bytes;
use fencepost_drivers::Upstream;
use fencepost_evidence::Bound;
use fencepost_specs::{
    Answers, Clause, Deferred, Expectation, LockPoint, Over, Probe, Promise, Spec, Unit,
};
use fencepost_verdicts::{expect::meets, grade::GradedEdge};
use http::Response;
use itertools::Itertools;
use rust_decimal::Decimal;

use super::{
    outline::{RoutePattern, SendOutline},
    size::Sizing,
};

/// The proxy holds a request in memory, and the spec's own test sends twice the limit.
const LARGEST_LIMIT: u64 = 250_000_000;

#[derive(Debug)]
pub(super) struct WatchedProbe {
    pub name: String,
    pub route: RoutePattern,
    pub counting: Counting,
    pub edges: Vec<GradedEdge>,
    accepted: Option<Expectation>,
    refused: Option<Expectation>,
}

#[derive(Debug)]
pub(super) enum Counting {
    Size(Box<Sizing>),
    /// So many are allowed.
    Attempts(u64),
}

/// What the app said to a value or an attempt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum AppAnswer {
    Accepted,
    Refused,
}

impl WatchedProbe {
    /// None for another kind of probe. An error says why no fault can be planted in this one.
    pub fn of(spec: &Spec, probe: &Probe) -> Result<Option<Self>, String> {
        let Some((prelude, promise)) = probe.outline(&spec.scope) else {
            let is_needed = ["limit", "budget"].contains(&probe.kind());
            return if is_needed {
                Err("it cannot be read until the set-up has run".to_owned())
            } else {
                Ok(None)
            };
        };
        let edge = |bound, at, unit| GradedEdge::new(&probe.name, bound, at, unit);
        let (outline, counting, edges, answers) = match promise {
            Promise::Limit(limit) => {
                // Nothing lies below a `min` of no characters.
                let min = limit.min.filter(|min| *min > limit.unit.least());
                let bounds = [(Bound::Min, min), (Bound::Max, limit.max)].into_iter();
                let mut edges = bounds
                    .filter_map(|(bound, at)| Some(edge(bound, at?, unit_name(limit.unit))))
                    .collect_vec();
                edges.iter_mut().for_each(|edge| edge.step = limit.step);
                if edges.is_empty() {
                    return Err("it has no `min` or `max` that a value could break".to_owned());
                } else if limit.over == Over::Clamp {
                    return Err("it is a clamp, and no proxy can make the app keep more".to_owned());
                } else if limit.unit.is_text()
                    && edges.iter().any(|edge| edge.at > LARGEST_LIMIT.into())
                {
                    return Err(
                        "its values are over 250 MB, which is more than the proxy holds".to_owned(),
                    );
                }
                let carriers: &[_] = if limit.unit == Unit::Number {
                    &["value", "n"]
                } else {
                    &["value"]
                };
                let outline = SendOutline::of(spec, &prelude, &limit.send, carriers)?;
                let sizing = Sizing {
                    carrier: outline.carrier()?,
                    unit: limit.unit,
                    filler: limit.filler,
                    scope: outline.scope.clone(),
                };
                (
                    outline,
                    Counting::Size(Box::new(sizing)),
                    edges,
                    limit.answers,
                )
            }
            Promise::Budget(budget) if budget.lock_point == LockPoint::Exact => (
                SendOutline::of(spec, &prelude, &budget.send, &[])?,
                Counting::Attempts(budget.max),
                vec![edge(Bound::Max, budget.max.into(), " attempts")],
                budget.answers,
            ),
            Promise::Budget(_) => return Err("it has no `max` that a count could break".to_owned()),
            _ => return Ok(None),
        };
        let Answers { accepted, refused } = answers;
        Ok(Some(Self {
            name: probe.name.clone(),
            route: outline.route()?,
            counting,
            edges,
            accepted: for_any_caller(&accepted),
            refused: refused.as_ref().and_then(for_any_caller),
        }))
    }

    /// What `reply` says, if it is either of the probe's two answers.
    pub fn answer_in(&self, reply: &Response<Bytes>) -> Option<AppAnswer> {
        let observation = Upstream::observed(reply);
        let is_accepted = meets(self.accepted.as_ref(), &observation);
        match &self.refused {
            Some(refused) if meets(Some(refused), &observation) => Some(AppAnswer::Refused),
            None if !is_accepted => Some(AppAnswer::Refused),
            _ => is_accepted.then_some(AppAnswer::Accepted),
        }
    }

    /// Its promise, as a student is told of it.
    pub fn task(&self) -> String {
        let mut bounds = self.edges.iter().map(|edge| match edge.bound {
            Bound::Min => format!("at least {}", edge.amount(edge.at)),
            Bound::Max => format!("at most {}", edge.amount(edge.at)),
        });
        let (route, bounds) = (&self.route.shown, bounds.join(" and "));
        match &self.counting {
            Counting::Size(sizing) => {
                format!("{route} takes {bounds} in {}.", sizing.carrier.place)
            }
            Counting::Attempts(_) => format!("{route} allows {bounds}."),
        }
    }

    /// The size to which a value is changed so that the app gives `answer` at `edge`.
    pub fn size_for(edge: &GradedEdge, answer: AppAnswer) -> Decimal {
        match answer {
            AppAnswer::Accepted => edge.at,
            AppAnswer::Refused => edge.outside(),
        }
    }
}

/// A clause that is made from the teacher's own variables would not hold for a student, so only statuses are kept.
fn for_any_caller(expectation: &Deferred<Expectation>) -> Option<Expectation> {
    let outline = expectation.outline()?;
    if expectation.names().is_empty() {
        return Some(outline);
    }
    let statuses = outline
        .0
        .iter()
        .flatten()
        .filter(|it| matches!(it, Clause::Status(_)));
    let alternatives = statuses.map(|status| vec![status.clone()]).collect_vec();
    (!alternatives.is_empty()).then(|| Expectation(alternatives.into()))
}

fn unit_name(unit: Unit) -> &'static str {
    match unit {
        Unit::Chars => " characters",
        Unit::Utf16 => " UTF-16 units",
        Unit::Graphemes => " graphemes",
        Unit::Bytes => " bytes",
        Unit::Items => " items",
        Unit::Depth => " levels",
        Unit::Number => "",
    }
}
