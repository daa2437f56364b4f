//! `[[limit]]`: the control, the cases, the control again, and on a failure the search.

mod assess;
mod bisect;
mod cases;
mod diagnosis;
mod judged;
mod sample;
mod search;
mod stored;
mod trial;
mod upto;
mod variant;

use fencepost_evidence::{Case, CaseResult, Control, Declared, Measurement};
use fencepost_specs::{Limit, Over, Unit};
use itertools::Itertools;
use rust_decimal::Decimal;

use super::{
    Context,
    offer::{Offer, Took, last_control_failed, without_last_control},
};
use crate::finding::{Conclusion, Entry, Finding};
use assess::Flaw;
use cases::{Planned, Side};
use diagnosis::amount;
use judged::{Judged, number};
use sample::{Flavour, Sample};
use search::Edge;
use stored::Kept;
use trial::{Care, Prober, State};

pub(super) async fn run(context: Context<'_>, limit: &Limit) -> Result<Finding, String> {
    let prober = Prober::new(context, limit);
    let smallest = prober
        .smallest()
        .await
        .map_err(|obstacle| obstacle.reason)?;
    let mut run = Run {
        prober,
        limit,
        smallest,
        judged: Vec::new(),
        skipped: Vec::new(),
        lessons: Vec::new(),
        measurements: Vec::new(),
    };
    let mut finding = Finding::from(run.entry().await.unwrap_or_else(Entry::not_tested));
    let [min, max, upto] = [limit.min, limit.max, limit.upto].map(|size| size.and_then(number));
    finding.entries.iter_mut().for_each(|entry| {
        entry.declared = Some(Declared {
            min: min.clone(),
            max: max.clone(),
            upto: upto.clone(),
            unit: limit.unit.to_string(),
        })
    });
    (finding.lessons, finding.measurements) = (run.lessons, run.measurements);
    Ok(finding)
}

struct Run<'r> {
    prober: Prober<'r>,
    limit: &'r Limit,
    /// The size of an empty value.
    smallest: Decimal,
    judged: Vec<Judged>,
    /// The variants that do not apply.
    skipped: Vec<Case>,
    lessons: Vec<String>,
    measurements: Vec<Measurement>,
}

impl Run<'_> {
    async fn entry(&mut self) -> Result<Entry, String> {
        let limit = self.limit;
        let mut control = self.first_control().await?;
        self.try_cases().await?;
        self.require_clamp_control()?;
        let climb = match limit.upto {
            Some(upto) => self.prober.run_upto(upto).await,
            None => None,
        };
        let (recovery, largest) = climb
            .as_ref()
            .map(|climb| (climb.recovery.clone(), climb.largest_accepted))
            .unwrap_or_default();
        self.judged.extend(climb.map(|climb| climb.case));

        let last = self.prober.good_value("last control").await;
        if last.took != Took::Accepted {
            for case in &mut self.judged {
                case.conclusion =
                    without_last_control(case.conclusion.clone(), case.trial.offer.took, &last);
            }
        }
        let failing = self
            .judged
            .iter()
            .position(|case| case.conclusion.result() == CaseResult::Fail);
        let (mut conclusion, edge) = match failing {
            Some(index) => self.explain(index, &last, recovery).await,
            None if last.took != Took::Accepted => {
                control.said_no = false;
                (Conclusion::NotTested(last_control_failed(&last)), None)
            }
            None => self.conclude_without_failure(largest).await,
        };
        if limit.over == Over::Clamp
            && limit.unit == Unit::Number
            && let Some(max) = limit.max
        {
            conclusion.add_note(&format!(
                "for a page size, this assumes that more than {max} items exist"
            ));
        }
        let cases = self
            .judged
            .iter()
            .map(Judged::as_case)
            .chain(self.skipped.drain(..))
            .collect();
        Ok(Entry {
            edge: edge.and_then(number),
            ..Entry::new(conclusion, control, cases)
        })
    }

    /// Finds a good value: one that is accepted, that comes back whole, and that `unchanged` notices.
    async fn first_control(&mut self) -> Result<Control, String> {
        let mut first_failure = None;
        for size in cases::good_sizes(self.limit, self.smallest) {
            let trial = self
                .prober
                .run("control", Sample::plain(size), Care::Control)
                .await;
            let failure = match trial.offer.as_control(&format!("a good value ({})", amount(self.limit, size))) {
                Ok(_) if trial.state == Some(State::Same) => "the control failed: `unchanged` reads the same after a good value, so it could not show a change".to_owned(),
                Ok(control) => {
                    self.prober.good = size;
                    self.prober.tried.insert(Sample::plain(size), trial);
                    return Ok(control);
                }
                Err(failure) => failure,
            };
            first_failure.get_or_insert(failure);
            if !matches!(
                trial.offer.took,
                Took::Accepted | Took::Refused | Took::OtherRefusal
            ) {
                break;
            }
        }
        Err(first_failure.unwrap_or_else(|| {
            format!(
                "`shape` alone takes {}, so no value fits within the limit",
                amount(self.limit, self.smallest)
            )
        }))
    }

    async fn try_cases(&mut self) -> Result<(), String> {
        let (limit, good) = (self.limit, self.prober.good);
        self.try_each(cases::around_bounds(limit)).await?;
        if cases::bounds(limit).next().is_some() {
            for flavour in cases::flavours(limit, self.prober.context.prelude) {
                self.try_variant(flavour).await?;
            }
        }
        self.try_each(cases::far(limit, good, self.smallest)).await
    }

    async fn try_each(&mut self, cases: Vec<Planned>) -> Result<(), String> {
        for case in cases {
            let trial = self.prober.fresh_trial(&case.name, case.sample).await;
            if trial.offer.took == Took::Both {
                return Err(trial.offer.note);
            }
            self.judged.push(Judged::new(self.limit, case, trial));
        }
        Ok(())
    }

    /// A `stored` that reads the same for every value would make any clamp look right.
    fn require_clamp_control(&self) -> Result<(), String> {
        let kept = |case: &Judged| match case.trial.kept? {
            Kept::Whole => Some(case.planned.sample.size),
            Kept::Resized(size) => Some(size),
            Kept::Changed | Kept::Missing | Kept::Unknown => None,
        };
        let at_bounds = self.judged.iter().filter(|case| {
            case.planned.name == "at" && case.planned.sample.size != self.prober.good
        });
        if self.limit.over == Over::Clamp
            && at_bounds
                .map(kept)
                .all(|size| size == Some(self.prober.good))
        {
            return Err("the control failed: `stored` reads the same for the good value and at the bound; is there enough data?".to_owned());
        }
        Ok(())
    }

    /// Searches from the failing case at `index`, and says what was found.
    async fn explain(
        &mut self,
        index: usize,
        last: &Offer,
        recovery: Option<String>,
    ) -> (Conclusion, Option<Decimal>) {
        let limit = self.limit;
        let Some((case, flaw)) = self
            .judged
            .get(index)
            .and_then(|case| Some((case, case.flaw?)))
        else {
            return (Conclusion::NotTested("no case was judged".to_owned()), None);
        };
        let (Planned { sample, bound, .. }, declared) = (&case.planned, case.declared(limit));
        let (mut edge, tried) = (Edge::Unknown, self.prober.tried.len());
        if last.took == Took::Accepted
            && flaw != Flaw::KeptInPart
            && sample.dose == sample::Dose::Full
        {
            edge = self
                .prober
                .find_edge(flaw, *sample, *bound, declared, self.smallest)
                .await
                .unwrap_or(Edge::Unknown);
        }
        // The search can spend a quota too, and would then take that for the edge.
        if matches!(edge, Edge::At(_))
            && self.prober.tried.len() > tried
            && self
                .prober
                .good_value("control after the search")
                .await
                .took
                != Took::Accepted
        {
            edge = Edge::Unknown;
        }
        // A size far out can be wrong by itself, with the edge just where it should be.
        if edge == Edge::At(declared) && case.planned.side == Side::Far && flaw != Flaw::Crashed {
            edge = Edge::Unknown;
        }
        let mut size = if let Edge::At(size) = edge {
            Some(size)
        } else {
            None
        };
        let mut measure = None;
        if sample.flavour.character(limit.unit).is_some()
            && matches!(flaw, Flaw::WronglyAccepted | Flaw::WronglyRefused)
        {
            measure = size.and_then(|size| {
                self.prober
                    .explain_by_measure(sample.flavour, *bound, declared, size)
            });
            // In a narrow range a value can be refused for the other bound, and then has no edge here.
            if measure.is_none()
                && let Some(consistent) = self.prober.consistent_measure()
            {
                (measure, size) = (Some(consistent), None);
            }
        }
        self.lessons.extend(
            measure
                .map(|measure| format!("{} counts {}", self.prober.context.name, measure.name())),
        );
        let mut conclusion = case.fail(limit, flaw, edge, measure);
        recovery
            .filter(|_| case.planned.name == "upto")
            .into_iter()
            .for_each(|recovery| conclusion.add_note(&recovery));
        let mut others = self
            .judged
            .iter()
            .skip(index + 1)
            .filter(|other| other.conclusion.result() == CaseResult::Fail);
        if let Some(other) =
            others.find(|other| other.flaw == Some(Flaw::Crashed) && flaw != Flaw::Crashed)
        {
            conclusion.add_note(&format!("it also {}", other.conclusion.note()));
        }
        (conclusion, size)
    }

    async fn conclude_without_failure(
        &mut self,
        largest: Option<Decimal>,
    ) -> (Conclusion, Option<Decimal>) {
        let limit = self.limit;
        let conclusions = self.judged.iter().map(|case| &case.conclusion);
        let past_bound = self.judged.iter().filter(|case| {
            case.planned.side == Side::Outside && case.conclusion.result() == CaseResult::Pass
        });
        let verb = if limit.over == Over::Clamp {
            "cuts"
        } else {
            "refuses"
        };
        let held = past_bound
            .filter(|case| case.planned.sample.flavour == Flavour::Plain)
            .map(|case| amount(limit, case.planned.sample.size))
            .unique()
            .join(" and ");
        let bounds = cases::bounds(limit)
            .map(|(_, size)| size)
            .dedup()
            .join(" to ");
        let bounded = (!held.is_empty()).then(|| format!("accepts {bounds} and {verb} {held}"));
        let climbed = limit
            .upto
            .map(|upto| format!("clean answers up to {}", amount(limit, upto)));
        let mut conclusion = match (bounded, climbed) {
            (None, None)
                if conclusions
                    .clone()
                    .all(|case| case.result() != CaseResult::NotTested) =>
            {
                Conclusion::NotTested(
                    "no value lies outside this range, so nothing could be refused".to_owned(),
                )
            }
            (bounded, climbed) => {
                Conclusion::of_all(conclusions, bounded.into_iter().chain(climbed).join("; "))
            }
        };
        if let Some(note) = self.judged.iter().find_map(|case| case.short_cut(limit)) {
            conclusion.add_note(&note);
        }
        let mut trials = self.prober.tried.values();
        if conclusion.result() == CaseResult::Pass
            && limit.stored.is_none()
            && trials.all(|trial| trial.offer.took == Took::Accepted)
        {
            conclusion.add_note(
                "no size was refused, so `stored` is needed to show that the app reads the value",
            );
        }
        let Some(largest) =
            largest.filter(|_| limit.max.is_none() && conclusion.result() == CaseResult::Pass)
        else {
            return (conclusion, None);
        };
        let (name, found) = (
            self.prober.context.name,
            format!("the largest accepted is {}", amount(limit, largest)),
        );
        conclusion.add_note(&found);
        self.measurements.push(Measurement {
            what: name.to_owned(),
            note: found,
            value: number(largest),
            unit: limit.unit.to_string(),
        });
        if let Some(measure) = self.prober.discover_measure(largest, self.smallest).await {
            conclusion.add_note(&format!("it counts {}", measure.name()));
            self.lessons
                .push(format!("{name} counts {}", measure.name()));
        }
        (conclusion, Some(largest))
    }
}

#[cfg(test)]
pub(super) mod tests {
    use fencepost_specs::{Limit, Promise};

    /// A limit with these `keys`.
    pub fn limit(keys: &str) -> Limit {
        let spec = format!(
            "[[limit]]\nname = 'l'\nsend = {{ post = '/', body = '{{{{ value }}}}' }}\n{keys}"
        );
        let Promise::Limit(limit) = crate::judge::tests::promise(&spec) else {
            panic!("not a limit")
        };
        *limit
    }
}
