//! Gives each claim of a check its verdict, one value at a time.

use fencepost_evidence::{CaseResult, Masker, Route, Sent};
use fencepost_specs::{Check, Prelude};
use itertools::Itertools;

use super::{
    answer::CheckAnswer,
    spelling::{ControlChange, has_same_credentials, unvouched},
};
use crate::{
    assumption::Assumption,
    claim::{ClaimKind, is_search, of_check},
    expect::{
        ClauseResult, Evaluation, is_about_presence, matched_line, objections,
        says_only_what_is_absent,
    },
    judgement::{Judgement, case},
    proof::{Breach, ClaimVerdict, ControlEvidence, Decision, TestResult, decide},
    reply::ReplyShape,
    routes::Issued,
    snapshot::Effect,
    step::{Cause, StepError},
};

/// The verdicts on a check's cases so far. An answer may be large, so none is kept.
#[derive(Debug)]
pub struct CheckObservations<'c> {
    check: &'c Check,
    change: ControlChange,
    judgement: Judgement,
}

/// A case that met `expect`, beside a control that did not.
struct Contrast<'c> {
    case: &'c CheckAnswer,
    control: &'c CheckAnswer,
    expect: &'c ClaimVerdict,
}

impl<'c> CheckObservations<'c> {
    /// No case yet of `check`, which has `prelude`.
    pub fn new(check: &'c Check, prelude: &Prelude) -> Self {
        let change = if check.control_changes_only_the_sought(prelude) {
            ControlChange::Sought
        } else if check.control_has_own_send() {
            ControlChange::Steps
        } else {
            ControlChange::Circumstances
        };
        Self {
            check,
            change,
            judgement: Judgement::default(),
        }
    }

    /// Adds the case called `label`, which was not sent as its control proved nothing.
    pub fn add_without_control(&mut self, label: &str, reason: &str) {
        self.add_expect(
            label,
            ClaimVerdict::NotTested(self.about(label, reason)),
            "",
        );
    }

    /// Adds the case called `label`, and says whether it held.
    pub fn add(
        &mut self,
        label: &str,
        asked: Result<&CheckAnswer, &StepError>,
        control: &CheckAnswer,
        issued: &Issued,
        masker: &Masker,
    ) -> CaseResult {
        let unsent = match asked {
            Ok(answer) => answer.is_unsent().then(|| answer.reply()),
            Err(error) => (error.cause == Cause::NotSent).then(|| error.reason.clone()),
        };
        if let Some(reason) = unsent.filter(|_| self.check.each.is_some()) {
            self.judgement
                .cases
                .push(case(label, CaseResult::NotApplicable, &reason));
            return CaseResult::NotApplicable;
        }
        let answer = match asked {
            Ok(answer) => answer,
            Err(error) => {
                return self.add_expect(
                    label,
                    ClaimVerdict::NotTested(self.about(label, &error.reason)),
                    "",
                );
            }
        };
        let expect = self.judge_expect(label, answer, control, masker);
        if expect.is_proved() {
            let contrast = Contrast {
                case: answer,
                control,
                expect: &expect,
            };
            let listed = of_check(self.check);
            let verdicts = [
                (ClaimKind::Absent, contrast.absent(masker)),
                (ClaimKind::Page, contrast.page(self.change)),
                (
                    ClaimKind::Spelling,
                    contrast.spelling(self.change, issued, masker),
                ),
            ];
            // An `expect` that a variable holds may turn out to make claims that the spec did not show.
            for (claim, verdict) in verdicts {
                if listed.contains(&claim.into()) || !verdict.is_proved() {
                    self.judgement.keep_worse(claim, verdict);
                }
            }
            if self.judgement.objections.is_empty() {
                self.judgement.objections = control.evaluation().objections(masker);
            }
        }
        // A `send` that did not get its answer has shown nothing about what a refusal changes.
        let unchanged = (answer.effect.as_ref().zip(control.effect.as_ref()))
            .filter(|_| expect.is_proved())
            .map(|(own, other)| self.judge_unchanged(label, answer, own, other));
        let result = self.add_expect(label, expect, &masker.quote(&answer.expect.to_string()));
        let Some(verdict) = unchanged else {
            return result;
        };
        let (result, note) = verdict.as_case("");
        if let Some(own) = self
            .judgement
            .cases
            .last_mut()
            .filter(|_| !verdict.is_proved())
        {
            *own = case(label, result, note);
        }
        self.judgement.keep_worse(ClaimKind::Unchanged, verdict);
        result
    }

    fn judge_unchanged(
        &self,
        label: &str,
        answer: &CheckAnswer,
        own: &Effect,
        control: &Effect,
    ) -> ClaimVerdict {
        let test = |(who, effect): &(&str, &Effect)| effect.test(who);
        match decide(test, [&("the case", own)], ControlEvidence::Observed(&("the control", control))) {
            Decision::ControlHeld => ClaimVerdict::NotTested(self.about(
                label,
                "the control does not change what `unchanged` reads, so it could not show a change; \
                 read what `send` would write",
            )),
            decision => decision.or_broken(|_, _| Breach {
                summary: self.about(label, &format!("it gets {}, and takes effect all the same", answer.reply())),
                expected: "an answer that changes nothing".to_owned(),
                actual: own.to_string(),
                exchange: Some(answer.step.exchange.line),
            }),
        }
    }

    fn judge_expect(
        &self,
        label: &str,
        answer: &CheckAnswer,
        control: &CheckAnswer,
        masker: &Masker,
    ) -> ClaimVerdict {
        if let Some(gap) = control
            .control_gap(masker)
            .or_else(|| answer.case_gap(control, masker))
        {
            return ClaimVerdict::NotTested(self.about(label, &gap));
        }
        let breach = |expect: &dyn ToString, seen: String| Breach {
            summary: self.about(label, &format!("expected {seen}")),
            expected: masker.quote(&expect.to_string()),
            actual: matched_line([&answer.expect], &answer.step.observation, masker)
                .unwrap_or_else(|| answer.reply()),
            exchange: Some(answer.step.exchange.line),
        };
        let test = |asked: &CheckAnswer| match asked.test(masker) {
            TestResult::No(seen) => TestResult::No(format!("`expect` said no: {seen}")),
            TestResult::Unknown(reason) => TestResult::Unknown(self.about(label, &reason)),
            TestResult::Yes => TestResult::Yes,
        };
        let decision = decide(test, [answer], ControlEvidence::Observed(control));
        match &answer.step.expected {
            Some(own) if decision.cases_held() && answer.step.breaks_own_expectation() => {
                ClaimVerdict::Broken(Box::new(breach(
                    own,
                    objections(own, &answer.step.observation, masker).join(", "),
                )))
            }
            _ => decision.or_broken(|_, _| match answer.test(masker) {
                TestResult::No(seen) | TestResult::Unknown(seen) => breach(&answer.expect, seen),
                TestResult::Yes => Breach::default(),
            }),
        }
    }

    /// `text`, after the value that it is about if the check has several.
    fn about(&self, label: &str, text: &str) -> String {
        match self.check.each {
            Some(_) => format!("for {label}, {text}"),
            None => text.to_owned(),
        }
    }

    fn add_expect(&mut self, label: &str, verdict: ClaimVerdict, held: &str) -> CaseResult {
        let (result, note) = verdict.as_case(held);
        self.judgement.cases.push(case(label, result, note));
        self.judgement.keep_worse(ClaimKind::Expect, verdict);
        result
    }

    /// The verdicts.
    pub fn judge(&self) -> Judgement {
        let mut judgement = self.judgement.clone();
        let with = |result| {
            self.judgement
                .cases
                .iter()
                .filter(move |it| it.result == result)
        };
        judgement.summary = match &judgement.cases[..] {
            [only] => only.note.clone(),
            _ => format!("held for {} values", with(CaseResult::Pass).count()),
        };
        judgement.stopped = with(CaseResult::NotTested).next().map(|it| it.note.clone());
        if let (Some(unsent), true) = (
            with(CaseResult::NotApplicable).next(),
            judgement.verdicts.is_empty(),
        ) {
            judgement.stopped = Some(format!("no case could be tried: {}", unsent.note));
        }
        judgement
    }
}

impl Contrast<'_> {
    /// With nothing to assume, the control of `expect` proves the claim too.
    fn unless(&self, assumption: Option<Assumption>) -> ClaimVerdict {
        match assumption {
            Some(assumption) => ClaimVerdict::Assumed(assumption),
            None => self.expect.clone(),
        }
    }

    /// Each clause that names something to be absent must have found it in the control.
    fn absent(&self, masker: &Masker) -> ClaimVerdict {
        let (ours, theirs) = (self.case.evaluation(), self.control.evaluation());
        let searches = |evaluation: &Evaluation<'_>| -> Vec<(String, ClauseResult)> {
            let clauses = evaluation
                .0
                .iter()
                .flatten()
                .filter(|(clause, _)| is_search(clause));
            clauses
                .map(|(clause, result)| (clause.to_string(), result.clone()))
                .collect()
        };
        let (ours, theirs) = (searches(&ours), searches(&theirs));
        let test = |(clause, result): &(String, ClauseResult)| match result {
            ClauseResult::Yes => TestResult::Yes,
            ClauseResult::No(_) => {
                TestResult::No(masker.quote(&format!("{clause} said no to the control")))
            }
            _ => TestResult::Unknown(String::new()),
        };
        let held = ours
            .iter()
            .enumerate()
            .filter(|(_, (_, result))| *result == ClauseResult::Yes);
        let verdicts = held.map(|(place, clause)| {
            let verdict = decide(
                test,
                [clause],
                ControlEvidence::or_missing(theirs.get(place), ""),
            )
            .or_not_tested();
            (masker.quote(&clause.0), verdict)
        });
        let (shown, unshown): (Vec<_>, Vec<_>) =
            verdicts.partition(|(_, verdict)| verdict.is_proved());
        match (shown.into_iter().next(), unshown.is_empty()) {
            (Some((_, verdict)), true) => verdict,
            (None, true) => self.expect.clone(),
            (_, false) => ClaimVerdict::Assumed(Assumption::Absence(
                unshown
                    .iter()
                    .map(|(clause, _)| format!("`{clause}`"))
                    .join(" and "),
            )),
        }
    }

    /// Where nothing was found, the control must have found something by the same request.
    fn page(&self, change: ControlChange) -> ClaimVerdict {
        let is_seen = !says_only_what_is_absent(&self.case.expect)
            || self.case.evaluation().holds_by(is_about_presence);
        let is_same_place =
            self.case
                .answer()
                .zip(self.control.answer())
                .is_some_and(|(ours, theirs)| {
                    let [sent, other] =
                        [self.case, self.control].map(|it| &it.step.observation.sent);
                    let body = |sent: &Sent| sent.body.as_ref().map(|body| body.head.clone());
                    match (&ours.route, &theirs.route) {
                        (Some(Route::Program(_)), _) => change != ControlChange::Steps,
                        (Some(route), Some(other_route)) => {
                            let is_same_request = route == other_route && body(sent) == body(other);
                            let has_same_keys = ours.json().is_ok_and(|it| it.is_object())
                                && ReplyShape::of(ours) == ReplyShape::of(theirs);
                            route.words() == other_route.words()
                                && sent.headers.len() == other.headers.len()
                                && has_same_credentials(self.case, self.control)
                                && (is_same_request || has_same_keys)
                        }
                        _ => false,
                    }
                });
        self.unless(
            (!is_seen && !is_same_place && change != ControlChange::Sought)
                .then_some(Assumption::RightPage),
        )
    }

    fn spelling(&self, change: ControlChange, issued: &Issued, masker: &Masker) -> ClaimVerdict {
        let names = unvouched(self.case, self.control, change, issued);
        self.unless(
            names
                .first()
                .map(|_| Assumption::Spelling(masker.quote(&names.join(" or ")))),
        )
    }
}
