//! Gives each claim of a limit its verdict.

use fencepost_evidence::{Case, CaseResult, Declared, Measurement};
use fencepost_specs::{Limit, Over, Unit};
use itertools::Itertools;
use rust_decimal::Decimal;
use serde_json::Number;

use super::{
    assess::{Assessment, LimitFlaw, assess},
    counting::{measure_at_edge, measure_of_all},
    diagnosis::{Diagnosis, Edge},
    measure::Measure,
    observations::{LimitObservations, TriedCase},
    recipe::{Side, ValueForm},
    stored::Kept,
    trial::{Trials, amount},
    works,
};
use crate::{
    assumption::Assumption,
    claim::{ClaimKind, of_limit},
    judgement::{Judgement, case},
    proof::{Breach, ClaimVerdict, ControlEvidence, TestResult, decide},
    reads,
};

/// A case, with why it proves nothing, if so.
struct Weighed<'w> {
    tried: &'w TriedCase,
    doubt: Option<String>,
}

struct LimitJudge<'j> {
    seen: &'j LimitObservations<'j>,
    limit: &'j Limit,
    trials: &'j Trials,
    good: Weighed<'j>,
    /// The cases that apply.
    cases: Vec<Weighed<'j>>,
}

/// The judgement of a limit that ended, for `reason`, before it had a good value.
pub fn not_tested(limit: &Limit, reason: String) -> Judgement {
    Judgement {
        declared: Some(declared(limit)),
        ..Judgement::not_tested(reason)
    }
}

fn declared(limit: &Limit) -> Declared {
    let [min, max, upto] = [limit.min, limit.max, limit.upto].map(|size| size.and_then(number));
    Declared {
        min,
        max,
        upto,
        unit: limit.unit.to_string(),
    }
}

/// `size` as a report holds it.
fn number(size: Decimal) -> Option<Number> {
    size.normalize().to_string().parse().ok()
}

impl LimitObservations<'_> {
    /// The verdicts on the limit called `name`. `trials` has every value that was tried.
    pub fn judge(&self, name: &str, trials: &Trials) -> Judgement {
        let limit = self.limit;
        let applicable = self.cases.iter().filter(|it| it.is_applicable(limit));
        let judge = LimitJudge {
            seen: self,
            limit,
            trials,
            good: Weighed {
                tried: &self.good,
                doubt: None,
            },
            cases: applicable
                .map(|tried| Weighed {
                    tried,
                    doubt: self.doubt(tried),
                })
                .collect(),
        };
        let mut judgement = Judgement {
            summary: judge.summary(),
            // A case that proved nothing says more than the claims that it leaves without a control.
            stopped: judge.cases.iter().find_map(|it| it.doubt.clone()),
            objections: self.good.trial.attempt.objections(),
            cases: self.reported_cases(),
            declared: Some(declared(limit)),
            lessons: (self.rewritten.iter())
                .map(|form| {
                    format!(
                        "{name} accepts a value of the variant `{}`, and does not keep it as it is",
                        form.case_name(None)
                    )
                })
                .collect(),
            ..Judgement::default()
        };
        judge.add_verdicts(&mut judgement);
        let measure = match self.first_failure() {
            Some((tried, flaw)) => judge.explain(tried, flaw, &mut judgement),
            None => self.add_discovery(name, &mut judgement),
        };
        judgement.edge = self.working_size.and_then(number).or(judgement.edge);
        judgement
            .lessons
            .extend(measure.map(|it| format!("{name} counts {}", it.name())));
        judgement
    }

    fn reported_cases(&self) -> Vec<Case> {
        let tried = self.cases.iter().map(|tried| {
            let (result, note) = match (self.doubt(tried), tried.flaw(self.limit)) {
                _ if !tried.is_applicable(self.limit) => (CaseResult::NotApplicable, None),
                (Some(doubt), _) => (CaseResult::NotTested, Some(doubt)),
                (None, Some(_)) => (CaseResult::Fail, None),
                (None, None) => (CaseResult::Pass, None),
            };
            let note = note.unwrap_or_else(|| tried.trial.note(self.limit));
            Case {
                bound: Some(tried.case.bound),
                size: number(tried.case.recipe.size),
                ..case(&tried.case.name, result, &note)
            }
        });
        let skipped = (self.skipped.iter())
            .map(|(form, reason)| case(&form.case_name(None), CaseResult::NotApplicable, reason));
        tried.chain(skipped).collect()
    }

    fn add_discovery(&self, name: &str, judgement: &mut Judgement) -> Option<Measure> {
        let largest = self.discovered()?;
        if self.edge == Edge::Unstable {
            judgement.summary += "; it refuses some sizes, but the edge is unstable";
            return None;
        }
        let found = format!("the largest accepted is {}", amount(self.limit, largest));
        judgement.summary += &format!("; {found}");
        judgement
            .summary
            .extend(self.measure.map(|it| format!("; it counts {}", it.name())));
        judgement.edge = number(largest);
        judgement.measurements.push(Measurement {
            what: name.to_owned(),
            note: found,
            value: number(largest),
            unit: self.limit.unit.to_string(),
        });
        self.measure
    }
}

impl<'j> LimitJudge<'j> {
    fn add_verdicts(&self, judgement: &mut Judgement) {
        let (seen, good) = (self.seen, &self.seen.good.trial);
        let good_value = reads::good_value(
            &good.attempt,
            seen.last.as_ref(),
            &good.as_good_value(self.limit),
        );
        // What shows that the values reached the app, for the claims that have no control of their own.
        let mut reached = good_value.clone();
        for claim in of_limit(self.limit).iter().map(|claim| claim.kind()) {
            let verdict = match claim {
                ClaimKind::Good => good_value.clone(),
                ClaimKind::Reads => (seen.reads_by_values(self.trials))
                    .unwrap_or_else(|| reads::shown_by_wrong_type(&good.attempt, &seen.wrong_type)),
                ClaimKind::Works => works::verdict(self.limit, &seen.works, seen.working_size),
                _ => self.verdict(claim, &reached),
            };
            let is_about_reach = matches!(
                claim,
                ClaimKind::Reads | ClaimKind::Min | ClaimKind::Max | ClaimKind::Clamp
            );
            if is_about_reach && verdict.is_proved()
                || claim == ClaimKind::Reads && !matches!(verdict, ClaimVerdict::Assumed(_))
            {
                reached = verdict.clone();
            }
            judgement.add(claim, verdict);
        }
    }

    fn verdict(&self, claim: ClaimKind, reached: &ClaimVerdict) -> ClaimVerdict {
        let limit = self.limit;
        let test = |Weighed { tried, doubt }: &Weighed<'_>| {
            let TriedCase { case, trial, .. } = tried;
            let value = amount(limit, case.recipe.size);
            match (doubt, assess(limit, claim, case.side, trial)) {
                (Some(doubt), _) => TestResult::Unknown(doubt.clone()),
                (None, Assessment::Held) => TestResult::Yes,
                (None, Assessment::Broken(LimitFlaw::KeptInPart)) => {
                    TestResult::No(format!("`unchanged` read differently after {value}"))
                }
                (None, Assessment::Broken(LimitFlaw::NotClamped)) => {
                    TestResult::No(format!("{value} came back whole"))
                }
                (None, Assessment::Broken(LimitFlaw::OddAnswer | LimitFlaw::Crashed)) => {
                    TestResult::No(format!(
                        "a value of {value} was not accepted: {}",
                        trial.attempt.note
                    ))
                }
                (None, Assessment::Broken(_)) => {
                    TestResult::No(format!("a value of {value} was {}", trial.attempt.note))
                }
                (None, Assessment::Unclear) => {
                    TestResult::Unknown(format!("{} ({value}): {}", case.name, trial.note(limit)))
                }
            }
        };
        let is_its_case = |it: &&Weighed<'_>| {
            it.tried
                .case
                .claims(limit, &it.tried.trial)
                .contains(&claim)
        };
        let cases = || self.cases.iter().chain([&self.good]).filter(is_its_case);
        let plain = |side| {
            self.cases
                .iter()
                .filter(move |it| it.tried.case.side == side && it.doubt.is_none())
        };
        let at_bound = plain(Side::Inside)
            .find(|it| it.tried.case.name == "at" && it.tried.trial.is_taken_whole());
        let control = match claim {
            ClaimKind::Within
                if limit.over == Over::Clamp
                    || limit.upto.is_some() && plain(Side::Outside).next().is_none() =>
            {
                ControlEvidence::RestsOn(reached)
            }
            ClaimKind::Within => ControlEvidence::or_missing(
                plain(Side::Outside)
                    .chain(plain(Side::Far))
                    .find(|it| it.tried.trial.outcome().is_refusal()),
                "no value outside the range was refused, so nothing shows that \
                    the app can say no; check the bounds and `refused`",
            ),
            ClaimKind::Min | ClaimKind::Max | ClaimKind::Clamp => {
                ControlEvidence::Observed(at_bound.unwrap_or(&self.good))
            }
            ClaimKind::Stored => return self.stored_verdict(test, cases()),
            // With nothing refused, no refusal has changed anything.
            ClaimKind::Unchanged
                if cases().next().is_none()
                    && self.cases.iter().all(|it| {
                        it.tried.case.side != Side::Outside || limit.over == Over::Clamp
                    }) =>
            {
                return self.verdict(ClaimKind::Clean, reached);
            }
            ClaimKind::Unchanged => ControlEvidence::Observed(&self.good),
            _ => ControlEvidence::RestsOn(reached),
        };
        match decide(test, cases(), control).or_broken(|it, _| self.breach(it.tried, claim)) {
            ClaimVerdict::Proved(_)
                if claim == ClaimKind::Clamp
                    && let Some(max) = self.page_size() =>
            {
                ClaimVerdict::Assumed(Assumption::MoreItemsThan(max.to_string()))
            }
            verdict => verdict,
        }
    }

    /// The comparison that finds each value in its own reading must not find another value there.
    fn stored_verdict<'c>(
        &'c self,
        is_kept: impl Fn(&Weighed<'_>) -> TestResult,
        cases: impl Iterator<Item = &'c Weighed<'j>>,
    ) -> ClaimVerdict {
        let size = |it: &Weighed<'_>| it.tried.case.recipe.size;
        let test = |(sent, read): &(Decimal, &Weighed<'_>)| match is_kept(read) {
            TestResult::Yes => TestResult::of(*sent == size(read), || {
                format!(
                    "what `stored` gave back for {} does not match {}",
                    amount(self.limit, size(read)),
                    amount(self.limit, *sent)
                )
            }),
            other => other,
        };
        let cases: Vec<_> = cases.map(|it| (size(it), it)).collect();
        let other = self
            .cases
            .iter()
            .map(size)
            .find(|other| *other != size(&self.good));
        let control = other.map(|other| (other, &self.good));
        let control = ControlEvidence::or_missing(
            control.as_ref(),
            "only one size could be tried, so `stored` may give back the same \
                whatever is sent; widen the range, or leave `stored` out",
        );
        decide(test, &cases, control)
            .or_broken(|(_, it), _| self.breach(it.tried, ClaimKind::Stored))
    }

    /// The bound, if the clamp is on how many items a reply lists.
    fn page_size(&self) -> Option<Decimal> {
        let good = &self.seen.good.trial;
        let lists =
            good.is_read_as_a_list() || good.attempt.route().is_some_and(|it| it.is_read_only());
        self.limit
            .max
            .filter(|_| self.limit.unit == Unit::Number && lists)
    }

    fn diagnosis<'d>(&'d self, tried: &'d TriedCase, flaw: LimitFlaw) -> Diagnosis<'d> {
        let TriedCase { case, trial, .. } = tried;
        Diagnosis {
            limit: self.limit,
            case,
            trial,
            trials: self.trials,
            flaw,
            edge: Edge::Unknown,
            measure: None,
        }
    }

    fn breach(&self, tried: &TriedCase, claim: ClaimKind) -> Breach {
        match assess(self.limit, claim, tried.case.side, &tried.trial) {
            Assessment::Broken(flaw) => self.diagnosis(tried, flaw).breach(),
            Assessment::Held | Assessment::Unclear => Breach::default(),
        }
    }

    /// Files the bug of the first failing case, with what the search found. Gives what the app counts.
    fn explain(
        &self,
        tried: &TriedCase,
        flaw: LimitFlaw,
        judgement: &mut Judgement,
    ) -> Option<Measure> {
        let (limit, case, frequency) = (self.limit, &tried.case, tried.frequency(self.limit));
        let declared = case.declared(limit);
        let edge = match self.seen.edge {
            _ if !frequency.is_steady() => Edge::Unstable,
            // A size far out can be wrong by itself, with the edge just where it should be.
            Edge::At(edge)
                if edge == declared && case.side == Side::Far && flaw != LimitFlaw::Crashed =>
            {
                Edge::Unknown
            }
            edge => edge,
        };
        let mut size = if let Edge::At(size) = edge {
            Some(size)
        } else {
            None
        };
        let mut measure = None;
        let is_miscounted = matches!(flaw, LimitFlaw::WronglyAccepted | LimitFlaw::WronglyRefused);
        if is_miscounted
            && frequency.is_steady()
            && case.recipe.form.character(limit.unit).is_some()
        {
            measure = size.and_then(|size| {
                measure_at_edge(
                    limit,
                    self.trials,
                    case.recipe.form,
                    (case.bound, declared),
                    size,
                )
            });
            // In a narrow range a value can be refused for the other bound, and then has no edge here.
            if let (None, Some(overall)) = (
                measure,
                measure_of_all(limit, self.trials, case.recipe.form),
            ) {
                (measure, size) = (Some(overall), None);
            }
        }
        let mut breach = Diagnosis {
            edge,
            measure,
            ..self.diagnosis(tried, flaw)
        }
        .breach();
        frequency.add_to(&mut breach);
        breach.summary.extend(
            tried
                .clean_again
                .map(|size| format!("; answers are clean again from {}", amount(limit, size))),
        );
        let crash = self
            .seen
            .failures()
            .find(|(_, other)| *other == LimitFlaw::Crashed);
        if let Some((other, _)) = crash.filter(|_| flaw != LimitFlaw::Crashed) {
            breach.summary +=
                &format!("; it also {}", self.breach(other, ClaimKind::Clean).summary);
        }
        (judgement.bugs, judgement.edge) = (vec![breach], size.and_then(number));
        measure
    }

    /// What a pass says.
    fn summary(&self) -> String {
        let limit = self.limit;
        let past = self.cases.iter().map(|it| it.tried);
        let past = past
            .filter(|it| it.case.side == Side::Outside && it.case.recipe.form == ValueForm::Plain);
        let verb = if limit.over == Over::Clamp {
            "cuts"
        } else {
            "refuses"
        };
        let sizes = past
            .clone()
            .map(|it| amount(limit, it.case.recipe.size))
            .unique()
            .join(" and ");
        let bounds = limit.min.iter().chain(&limit.max).dedup().join(" to ");
        let bounded = (!sizes.is_empty()).then(|| format!("accepts {bounds} and {verb} {sizes}"));
        let climbed = limit
            .upto
            .map(|upto| format!("clean answers up to {}", amount(limit, upto)));
        let short_cuts = past.filter_map(|it| match it.trial.kept()? {
            Kept::Resized(kept) if kept != it.case.declared(limit) => {
                Some(format!("of {} it keeps {kept}", it.case.recipe.size))
            }
            _ => None,
        });
        bounded
            .into_iter()
            .chain(climbed)
            .chain(short_cuts)
            .join("; ")
    }
}

#[cfg(test)]
mod tests;
