//! Says in plain words what a flaw and its edge mean.

use fencepost_evidence::Bound;
use fencepost_specs::{Limit, Over, Unit};
use rust_decimal::Decimal;

use super::{
    assess::Flaw,
    cases::{Planned, Side, outward},
    sample::{Flavour, Measure},
    search::Edge,
    stored::Kept,
    trial::Trial,
};
use crate::{judge::Rubric, kinds::offer::Took};

/// A failing case and what the search made of it.
pub(super) struct Diagnosis<'d> {
    pub limit: &'d Limit,
    pub case: &'d Planned,
    pub trial: &'d Trial,
    pub flaw: Flaw,
    pub declared: Decimal,
    pub edge: Edge,
    /// The other way of counting that explains the edge.
    pub measure: Option<Measure>,
}

/// `size` with its unit: "5000 characters", "depth 32".
pub(super) fn amount(limit: &Limit, size: Decimal) -> String {
    let size = size.normalize();
    match limit.unit {
        Unit::Number => size.to_string(),
        Unit::Depth => format!("depth {size}"),
        unit => {
            let name = if unit == Unit::Items {
                "items"
            } else {
                Measure::of_unit(unit).name()
            };
            format!(
                "{size} {}",
                if size == Decimal::ONE {
                    name.trim_end_matches('s')
                } else {
                    name
                }
            )
        }
    }
}

/// What should have happened to `case`.
pub(super) fn expectation(limit: &Limit, case: &Planned, rubric: &Rubric) -> String {
    let value = format!(
        "{}{}",
        amount(limit, case.sample.size),
        manner(case.sample.flavour)
    );
    let kept = if limit.stored.is_some() {
        " and kept whole"
    } else {
        ""
    };
    let untouched = if limit.unchanged.is_some() {
        ", with nothing changed"
    } else {
        ""
    };
    match (case.side, limit.over) {
        (Side::Inside, _) => format!("{value}: accepted ({}){kept}", rubric.accepted),
        (Side::Open, _) => format!(
            "{value}: accepted ({}){kept}, or cleanly refused",
            rubric.accepted
        ),
        (Side::Outside | Side::Far, Over::Clamp) => match case.bound {
            Bound::Max => format!("{value}: cut down to the bound"),
            Bound::Min => format!("{value}: raised to the bound"),
        },
        (Side::Outside, Over::Refuse) => {
            format!("{value}: refused ({}){untouched}", rubric.refusal())
        }
        (Side::Far, Over::Refuse) => format!("{value}: cleanly refused{untouched}"),
    }
}

fn manner(flavour: Flavour) -> &'static str {
    match flavour {
        Flavour::Plain => "",
        Flavour::Wide => " in multi-byte text",
        Flavour::Astral => " in astral text",
        Flavour::Newlines => " with line breaks",
        Flavour::Chunked => " without Content-Length",
    }
}

impl Diagnosis<'_> {
    pub fn summary(&self) -> String {
        let Self {
            limit, case, trial, ..
        } = self;
        let (value, manner, note) = (
            amount(limit, case.sample.size),
            manner(case.sample.flavour),
            &trial.offer.note,
        );
        match (self.flaw, self.edge) {
            (Flaw::Crashed, _) if trial.offer.took == Took::Died => {
                format!("the target died at {value}{manner}")
            }
            (Flaw::Crashed, edge) => {
                let answer = trial
                    .offer
                    .status
                    .filter(|status| *status >= 500)
                    .map_or("crashes".to_owned(), |status| format!("answers {status}"));
                match edge {
                    Edge::At(edge) => format!(
                        "{answer} from {}{manner}",
                        amount(limit, edge + outward(limit, case.bound))
                    ),
                    _ => format!("{answer} at {value}{manner}"),
                }
            }
            (Flaw::KeptInPart, _) => format!("refuses {value}{manner} but keeps a part: {note}"),
            (Flaw::OddAnswer, _) => {
                format!("neither accepts nor refuses {value}{manner} as the spec describes: {note}")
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
            (Flaw::Altered, Edge::At(edge))
                if limit.over == Over::Clamp && edge != self.declared =>
            {
                format!("{}{manner}", self.misplaced(edge.normalize()))
            }
            (Flaw::Altered, Edge::At(edge)) if matches!(trial.kept, Some(Kept::Resized(_))) => {
                let what = if limit.unit.is_text() {
                    "stored text"
                } else {
                    "what is stored"
                };
                format!("{what} is cut at {}{manner}", edge.normalize())
            }
            (Flaw::Altered, _) => format!("does not keep the value whole{manner}: {note}"),
            (Flaw::WronglyRefused, _) if case.side == Side::Outside => {
                format!("refuses {value}{manner} instead of bringing it within the bound")
            }
            (Flaw::NotClamped, Edge::At(edge)) if edge == self.declared => {
                format!("does not bring {value}{manner} within the bound: {note}")
            }
            (_, Edge::At(edge)) => format!("{}{manner}", self.misplaced(edge.normalize())),
            (_, Edge::NoneUpTo(reach)) => {
                let way = if case.bound == Bound::Max {
                    "up"
                } else {
                    "down"
                };
                format!(
                    "the limit is not enforced{manner}: no edge {way} to {}",
                    reach.normalize()
                )
            }
            (_, Edge::Beyond(refused))
                if case.sample.size.abs() > i32::MAX.into() && limit.unit == Unit::Number =>
            {
                format!(
                    "accepts {value} though it refuses {refused}, as if the number wrapped around"
                )
            }
            (_, Edge::Beyond(refused)) => format!("accepts {value} though it refuses {refused}"),
            (Flaw::WronglyRefused, Edge::Unknown) => {
                format!("refuses {value}{manner}, which is within the limit")
            }
            (Flaw::NotClamped, Edge::Unknown) => {
                format!("keeps more than the bound allows of {value}{manner}")
            }
            (Flaw::WronglyAccepted, Edge::Unknown) => {
                format!("accepts {value}{manner}, which is outside the limit")
            }
        }
    }

    fn misplaced(&self, edge: Decimal) -> String {
        let declared = self.declared;
        if let Some((real, meant)) =
            other_prefix(edge, declared).filter(|_| self.limit.unit == Unit::Bytes)
        {
            return format!("the edge is {real}, not {meant}");
        }
        if let Some(bits) = [31, 32, 63, 64]
            .into_iter()
            .find(|bits| (edge.abs() - Decimal::from(1_i128 << bits)).abs() <= Decimal::ONE)
            && self.limit.unit == Unit::Number
        {
            return format!(
                "the limit is not enforced: the edge is {edge}, where a {}-bit integer ends",
                (bits + 1) / 32 * 32
            );
        }
        let gap = (edge - declared).abs().normalize();
        let gap = if gap == Decimal::ONE {
            "one".to_owned()
        } else {
            gap.to_string()
        };
        format!(
            "the edge is {edge}, {gap} {} the declared {declared}",
            if edge < declared { "below" } else { "above" }
        )
    }
}

/// Both sizes in words, if they are the same number of a decimal and a binary unit.
fn other_prefix(edge: Decimal, declared: Decimal) -> Option<(String, String)> {
    let units = [(3, "GB", "GiB"), (2, "MB", "MiB"), (1, "kB", "KiB")]
        .into_iter()
        .flat_map(|(power, decimal, binary)| {
            let (decimal, binary) = (
                (Decimal::from(1000_u64.pow(power)), decimal),
                (Decimal::from(1024_u64.pow(power)), binary),
            );
            [(decimal, binary), (binary, decimal)]
        });
    units
        .into_iter()
        .find_map(|((meant_size, meant), (real_size, real))| {
            let count = (declared / meant_size).normalize();
            (count.scale() <= 2 && (count * real_size).floor() == edge)
                .then(|| (format!("{count} {real}"), format!("{count} {meant}")))
        })
}
