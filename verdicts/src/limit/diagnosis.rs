//! Says in plain words what a flaw and its edge mean.

use fencepost_evidence::Bound;
use fencepost_specs::{Limit, Over, Unit};
use rust_decimal::Decimal;

use super::{
    assess::LimitFlaw,
    measure::Measure,
    recipe::{LimitCase, Side, ValueRecipe, outward},
    stored::Kept,
    trial::{Trial, Trials, amount},
};
use crate::{
    attempt::{AttemptOutcome, Criteria},
    proof::Breach,
};

/// Where a search ended.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Edge {
    /// Going outward, the last size on the inner side.
    At(Decimal),
    /// There is none up to this size.
    NoneUpTo(Decimal),
    /// The failing size is accepted, though this one, nearer the bound, is not.
    Beyond(Decimal),
    /// The same size is taken now one way and now the other.
    Unstable,
    /// There was no search, or it could not finish.
    #[default]
    Unknown,
}

/// A failing case and what the search made of it.
pub(super) struct Diagnosis<'d> {
    pub limit: &'d Limit,
    pub case: &'d LimitCase,
    pub trial: &'d Trial,
    pub trials: &'d Trials,
    pub flaw: LimitFlaw,
    pub edge: Edge,
    /// The other way of counting that explains the edge.
    pub measure: Option<Measure>,
}

impl Diagnosis<'_> {
    pub fn breach(&self) -> Breach {
        let mut summary = self.summary();
        if self.edge == Edge::Unstable {
            summary.push_str(
                "; the edge is unstable, as the same size is not always taken the same way",
            );
        }
        summary.extend(self.round_body().map(|size| {
            format!("; at the edge the whole body is {size}, so the limit may be on that")
        }));
        let mut breach = self
            .trial
            .attempt
            .breach(summary, |criteria| self.expectation(criteria));
        if self.trial.has_left_something_wrong() {
            breach.actual = self.trial.note(self.limit);
        }
        breach
    }

    /// The value in words.
    fn value(&self) -> String {
        amount(self.limit, self.case.recipe.size) + &self.case.recipe.form.description()
    }

    /// What should have happened.
    fn expectation(&self, criteria: &Criteria) -> String {
        let (limit, value, accepted) = (self.limit, self.value(), &criteria.accepted);
        let kept = limit.stored.as_ref().map_or("", |_| " and kept whole");
        let untouched = limit
            .unchanged
            .as_ref()
            .map_or("", |_| ", with nothing changed");
        match (self.case.side, limit.over, self.case.bound) {
            (Side::Inside, ..) => format!("{value}: accepted ({accepted}){kept}"),
            (Side::Open, ..) => format!("{value}: accepted ({accepted}){kept}, or cleanly refused"),
            (Side::Unbounded, Over::Refuse, _) => format!("{value}: accepted or cleanly refused"),
            (Side::Unbounded, Over::Clamp, _) => {
                format!("{value}: no crash, and no more kept than the bound")
            }
            (_, Over::Clamp, Bound::Max) => format!("{value}: cut down to the bound"),
            (_, Over::Clamp, Bound::Min) => format!("{value}: raised to the bound"),
            (Side::Outside, Over::Refuse, _) => {
                format!("{value}: refused ({}){untouched}", criteria.refusal())
            }
            (Side::Far, Over::Refuse, _) => format!("{value}: cleanly refused{untouched}"),
        }
    }

    fn summary(&self) -> String {
        let Self {
            limit, case, trial, ..
        } = self;
        let (value, form, note) = (
            self.value(),
            case.recipe.form.description(),
            trial.note(limit),
        );
        let is_at_bound = self.edge == Edge::At(case.declared(limit));
        match (self.flaw, self.edge) {
            (LimitFlaw::Crashed, _) if trial.outcome() == AttemptOutcome::Died => {
                format!("the target died at {value}")
            }
            (LimitFlaw::Crashed, Edge::At(edge)) => {
                format!(
                    "{} from {}{form}",
                    crash(trial),
                    amount(limit, edge + outward(limit, case.bound))
                )
            }
            (LimitFlaw::Crashed, _) => format!("{} at {value}", crash(trial)),
            (LimitFlaw::KeptInPart, _) => format!("refuses {value} but keeps a part: {note}"),
            (LimitFlaw::OddAnswer, _) => {
                format!(
                    "neither accepts nor refuses {value} as the spec describes: {note}; if that is the \
                     app's way to say no, write it in `refused`"
                )
            }
            _ if let Some(measure) = self.measure => match measure {
                Measure::LineBreaksTwice | Measure::WithoutLineBreaks => {
                    format!("counts {}", measure.name())
                }
                _ => format!(
                    "counts {}, not {}",
                    measure.name(),
                    Measure::of_unit(limit.unit).name()
                ),
            },
            (LimitFlaw::Altered, Edge::At(edge)) if limit.over == Over::Clamp && !is_at_bound => {
                self.misplaced(edge) + &form
            }
            (LimitFlaw::Altered, Edge::At(edge))
                if limit.over == Over::Refuse && matches!(trial.kept(), Some(Kept::Resized(_))) =>
            {
                let what = if limit.unit.is_text() {
                    "stored text"
                } else {
                    "what is stored"
                };
                format!("{what} is cut at {}{form}", edge.normalize())
            }
            (LimitFlaw::Altered, _) if case.side == Side::Outside => {
                format!("does not keep the start of {value}: {note}")
            }
            (LimitFlaw::Altered, _) => format!("does not keep the value whole{form}: {note}"),
            (LimitFlaw::WronglyRefused, _) if case.side == Side::Outside => {
                format!("refuses {value} instead of bringing it within the bound")
            }
            (LimitFlaw::NotClamped, _) if is_at_bound || case.side == Side::Unbounded => {
                format!("does not bring {value} within the bound: {note}")
            }
            (LimitFlaw::WronglyAccepted, Edge::At(edge)) => self.past_the_edge(edge),
            (_, Edge::At(edge)) => self.misplaced(edge) + &form,
            (_, Edge::NoneUpTo(reach)) => {
                let way = if case.bound == Bound::Max {
                    "up"
                } else {
                    "down"
                };
                format!(
                    "the limit is not enforced{form}: no edge {way} to {}",
                    reach.normalize()
                )
            }
            (_, Edge::Beyond(refused))
                if limit.unit == Unit::Number && case.recipe.size.abs() > i32::MAX.into() =>
            {
                format!(
                    "accepts {value} though it refuses {refused}, as if the number wrapped around"
                )
            }
            (_, Edge::Beyond(refused)) => format!("accepts {value} though it refuses {refused}"),
            (LimitFlaw::WronglyRefused, _) => format!("refuses {value}, which is within the limit"),
            (LimitFlaw::NotClamped, _) => format!("keeps more than the bound allows of {value}"),
            (LimitFlaw::WronglyAccepted, _) => {
                format!("accepts {value}, which is outside the limit")
            }
        }
    }

    fn trial_of(&self, size: Decimal) -> Option<&Trial> {
        self.trials
            .get(&ValueRecipe::new(size, self.case.recipe.form))
    }

    /// What becomes of a value that is past the real edge, where one past the declared bound was accepted.
    fn past_the_edge(&self, edge: Decimal) -> String {
        let (form, size) = (
            self.case.recipe.form.description(),
            amount(self.limit, edge),
        );
        match self.trial_of(edge + outward(self.limit, self.case.bound)) {
            Some(outer) if outer.outcome().is_crash() => format!(
                "{}{form}, and past that it {}",
                self.misplaced(edge),
                crash(outer)
            ),
            Some(outer) if outer.outcome() == AttemptOutcome::Accepted => match outer.kept() {
                Some(Kept::Resized(kept)) if !kept.is_zero() => format!(
                    "past {size}{form} it says yes and silently cuts the value, \
                         where it should refuse"
                ),
                _ => format!(
                    "past {size}{form} it says yes and drops the value whole, where \
                         it should refuse"
                ),
            },
            _ => self.misplaced(edge) + &form,
        }
    }

    fn misplaced(&self, edge: Decimal) -> String {
        let (edge, declared) = (edge.normalize(), self.case.declared(self.limit));
        if let Some((real, meant)) =
            other_prefix(edge, declared).filter(|_| self.limit.unit == Unit::Bytes)
        {
            return format!("the edge is {real}, not {meant}");
        }
        let ends_at =
            |power: u32| (edge.abs() - Decimal::from(1_i128 << power)).abs() <= Decimal::ONE;
        let width = [32, 64]
            .into_iter()
            .find(|bits| ends_at(*bits) || ends_at(bits - 1));
        if let Some(bits) = width.filter(|_| self.limit.unit == Unit::Number) {
            return format!(
                "the limit is not enforced: the edge is {edge}, where a {bits}-bit integer ends"
            );
        }
        let gap = (edge - declared).abs().normalize();
        let gap = if gap == Decimal::ONE {
            "one".to_owned()
        } else {
            gap.to_string()
        };
        let way = if edge < declared { "below" } else { "above" };
        format!("the edge is {edge}, {gap} {way} the declared {declared}")
    }

    /// The size of the whole body at the edge, if that is round and the edge is not.
    fn round_body(&self) -> Option<String> {
        let Edge::At(edge) = self.edge else {
            return None;
        };
        let bytes = self.trial_of(edge)?.attempt.sent.as_ref()?.body_bytes?;
        round_size(bytes).filter(|_| edge != bytes.into() && edge != self.case.declared(self.limit))
    }
}

fn crash(trial: &Trial) -> String {
    let is_request = trial.attempt.route().is_some_and(|it| it.url().is_some());
    match trial.attempt.status().filter(|_| is_request) {
        Some(status) => format!("answers {status}"),
        None => "crashes".to_owned(),
    }
}

const PREFIXES: [(u32, &str, &str); 3] = [(3, "GB", "GiB"), (2, "MB", "MiB"), (1, "kB", "KiB")];

/// `bytes` in words, if it is a whole number of some unit.
fn round_size(bytes: u64) -> Option<String> {
    let mut units = PREFIXES.into_iter().flat_map(|(power, decimal, binary)| {
        [
            (1024_u64.pow(power), binary),
            (1000_u64.pow(power), decimal),
        ]
    });
    let (size, name) = units.find(|(size, _)| bytes >= *size && bytes.is_multiple_of(*size))?;
    Some(format!("{} {name}", bytes / size))
}

/// Both sizes in words, if they are the same number of a decimal and a binary unit.
fn other_prefix(edge: Decimal, declared: Decimal) -> Option<(String, String)> {
    let mut units = PREFIXES.into_iter().flat_map(|(power, decimal, binary)| {
        let decimal = (Decimal::from(1000_u64.pow(power)), decimal);
        let binary = (Decimal::from(1024_u64.pow(power)), binary);
        [(decimal, binary), (binary, decimal)]
    });
    units.find_map(|((meant_size, meant), (real_size, real))| {
        let count = (declared / meant_size).normalize();
        (count.scale() <= 2 && (count * real_size).floor() == edge)
            .then(|| (format!("{count} {real}"), format!("{count} {meant}")))
    })
}

#[cfg(test)]
mod tests;
