//! What an exercise asks of a script: the sizes to send, the faults to notice, and the points for each.

use std::time::Duration;

use fencepost_evidence::Bound;
use rust_decimal::Decimal;

use super::CriterionKind;

/// How an exercise or an assignment is graded.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Rubric {
    /// Its name.
    pub name: String,
    /// What it asks for, in words.
    pub task: String,
    /// How long one run of a script may take.
    pub timeout: Duration,
    /// The edges around which a script must send its cases.
    pub edges: Vec<GradedEdge>,
    /// The faults that a script is tried on.
    pub faults: Vec<PlannedFault>,
    /// Its criteria, each with its points.
    pub points: Vec<(CriterionKind, Decimal)>,
}

/// One bound of a limit or a budget.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct GradedEdge {
    /// The probe's name.
    pub probe: String,
    /// Which bound it is.
    pub bound: Bound,
    /// The last size that is accepted.
    pub at: Decimal,
    /// The distance between neighbouring sizes.
    pub step: Decimal,
    /// What a size counts, as it follows a number: ` characters`.
    pub unit: String,
}

/// A fault that every edge can have.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum EdgeFlaw {
    /// The edge lies one step inside the promise.
    Strict,
    /// It lies one step outside.
    Lax,
    /// There is no edge.
    Unenforced,
    /// Past the edge, the app crashes.
    Crash,
}

/// A fault, as the feedback tells of it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PlannedFault {
    /// Its name.
    pub name: String,
    /// What an app with it does, starting with a verb.
    pub wrong: String,
    /// How a script would see that.
    pub hint: String,
    /// What missing it costs.
    pub weight: Weight,
}

/// What it costs to miss a fault.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Weight {
    /// The criterion `faults`.
    Graded,
    /// Nothing, but the script gets advice.
    Advice,
}

impl Rubric {
    /// The ids of its criteria, in order.
    pub fn criterion_ids(&self) -> Vec<&'static str> {
        self.points
            .iter()
            .map(|(kind, _)| kind.id_and_statement().0)
            .collect()
    }
}

impl EdgeFlaw {
    /// Every such fault.
    pub const ALL: [Self; 4] = [Self::Strict, Self::Lax, Self::Unenforced, Self::Crash];
}

impl PlannedFault {
    /// A fault that counts towards the grade.
    pub fn new(name: String, wrong: String, hint: &str) -> Self {
        Self {
            name,
            wrong,
            hint: hint.to_owned(),
            weight: Weight::Graded,
        }
    }
}

impl GradedEdge {
    /// The bound of `probe` that lies `at` this size, among whole sizes.
    pub fn new(probe: &str, bound: Bound, at: Decimal, unit: &str) -> Self {
        Self {
            probe: probe.to_owned(),
            bound,
            at,
            step: Decimal::ONE,
            unit: unit.to_owned(),
        }
    }

    /// The sizes that a script must send, by name.
    pub fn cases(&self) -> [(&'static str, Decimal); 3] {
        [
            ("below", self.at - self.step),
            ("at", self.at),
            ("above", self.at + self.step),
        ]
    }

    /// The first size that is refused.
    pub fn outside(&self) -> Decimal {
        match self.bound {
            Bound::Max => self.at + self.step,
            Bound::Min => self.at - self.step,
        }
    }

    /// `size` with its unit.
    pub fn amount(&self, size: Decimal) -> String {
        let unit = match size == Decimal::ONE {
            true => self.unit.trim_end_matches('s'),
            false => &self.unit,
        };
        format!("{}{unit}", size.normalize())
    }

    /// Whether an app with `flaw` answers a value of `size` wrongly.
    pub fn is_affected(&self, flaw: EdgeFlaw, size: Decimal) -> bool {
        let past = match self.bound {
            Bound::Max => size.saturating_sub(self.at),
            Bound::Min => self.at.saturating_sub(size),
        };
        match flaw {
            EdgeFlaw::Strict => -self.step < past && past <= Decimal::ZERO,
            EdgeFlaw::Lax => Decimal::ZERO < past && past <= self.step,
            EdgeFlaw::Unenforced | EdgeFlaw::Crash => Decimal::ZERO < past,
        }
    }

    /// `flaw` at this edge, in words.
    pub fn fault(&self, flaw: EdgeFlaw) -> PlannedFault {
        let (at, outside) = (self.amount(self.at), self.amount(self.outside()));
        let (part, strict, lax) = match self.bound {
            Bound::Max => ("", "one-less", "one-more"),
            Bound::Min => ("min-", "one-more", "one-less"),
        };
        let refusal = format!("Send exactly {outside}, and fail unless that is refused");
        let (name, wrong, hint) = match flaw {
            EdgeFlaw::Strict => (
                strict,
                format!("refused {at}"),
                format!("Send exactly {at}, and fail unless that gets through"),
            ),
            EdgeFlaw::Lax => (lax, format!("accepted {outside}"), refusal),
            EdgeFlaw::Unenforced => (
                "unenforced",
                format!("accepted {outside}, with no limit at all,"),
                refusal,
            ),
            EdgeFlaw::Crash => (
                "crash",
                format!("answered 500 to {outside}"),
                "Expect the exact status of a refusal: a crash is not one".to_owned(),
            ),
        };
        PlannedFault::new(format!("{}-{part}{name}", self.probe), wrong, &hint)
    }
}
