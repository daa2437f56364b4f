//! One case of a limit, with its verdict.

use fencepost_evidence::{Bound, Case};
use fencepost_specs::Limit;
use rust_decimal::Decimal;
use serde_json::Number;

use super::{
    assess::{Assessment, Flaw, assess},
    cases::{Planned, Side},
    diagnosis::{self, Diagnosis},
    sample::{Flavour, Measure},
    search::Edge,
    stored::Kept,
    trial::Trial,
};
use crate::{finding::Conclusion, kinds::offer::Took};

pub(super) struct Judged {
    pub planned: Planned,
    pub trial: Trial,
    pub flaw: Option<Flaw>,
    pub conclusion: Conclusion,
}

impl Judged {
    pub fn new(limit: &Limit, planned: Planned, trial: Trial) -> Self {
        let note = trial.offer.note.clone();
        let is_optional = planned.sample.flavour != Flavour::Plain
            || planned.name == "far"
            || planned.sample.size < limit.unit.least();
        let mut judged = Self {
            conclusion: Conclusion::Pass(note.clone()),
            flaw: None,
            planned,
            trial,
        };
        match assess(
            limit,
            judged.planned.side,
            judged.trial.offer.took,
            judged.trial.kept,
        ) {
            Assessment::Held => {}
            Assessment::Unproved if is_optional && judged.trial.offer.took == Took::NotSent => {
                judged.conclusion = Conclusion::NotApplicable(note)
            }
            Assessment::Unproved => {
                judged.conclusion = Conclusion::NotTested(format!(
                    "{} ({}): {note}",
                    judged.planned.name, judged.planned.sample.size
                ))
            }
            Assessment::Broken(flaw) => {
                judged.flaw = Some(flaw);
                judged.conclusion = judged.fail(limit, flaw, Edge::Unknown, None);
            }
        }
        judged
    }

    pub fn declared(&self, limit: &Limit) -> Decimal {
        let bound = if self.planned.bound == Bound::Min {
            limit.min
        } else {
            limit.max
        };
        bound.unwrap_or(self.planned.sample.size)
    }

    pub fn fail(
        &self,
        limit: &Limit,
        flaw: Flaw,
        edge: Edge,
        measure: Option<Measure>,
    ) -> Conclusion {
        let diagnosis = Diagnosis {
            limit,
            case: &self.planned,
            trial: &self.trial,
            flaw,
            declared: self.declared(limit),
            edge,
            measure,
        };
        self.trial.offer.fail(diagnosis.summary(), |rubric| {
            diagnosis::expectation(limit, &self.planned, rubric)
        })
    }

    /// What a clamp kept of a value past its bound, if that is less than the bound allows.
    pub fn short_cut(&self, limit: &Limit) -> Option<String> {
        let Planned { sample, side, .. } = self.planned;
        match self.trial.kept? {
            Kept::Resized(kept)
                if side == Side::Outside
                    && sample.flavour == Flavour::Plain
                    && kept != self.declared(limit) =>
            {
                Some(format!("of {} it keeps {kept}", sample.size))
            }
            _ => None,
        }
    }

    pub fn as_case(&self) -> Case {
        let Planned {
            name,
            bound,
            sample,
            ..
        } = &self.planned;
        Case {
            bound: Some(*bound),
            size: number(sample.size),
            note: self.trial.offer.note.clone(),
            ..self.conclusion.as_case(name)
        }
    }
}

/// `size` as a report holds it.
pub(super) fn number(size: Decimal) -> Option<Number> {
    size.normalize().to_string().parse().ok()
}
