//! Holds a check's `expect` against one answer, and says whether that answer could show anything.

use fencepost_evidence::{Answer, Masker, Outcome, ResponseClass, Route};
use fencepost_specs::{Clause, Expectation, Statuses, Subject, Test};

use crate::{
    expect::{
        ClauseResult, Evaluation, Truth, is_about_presence, is_asked_for, is_unasked_denial, meets,
        says_only_what_is_absent,
    },
    proof::TestResult,
    reply::ReplyShape,
    snapshot::Effect,
    step::StepResult,
};

/// The answer to a check's case or control, with `expect` as it is there.
#[derive(Debug)]
pub struct CheckAnswer {
    pub(super) step: StepResult,
    pub(super) expect: Expectation,
    /// The check's `refused`.
    pub refused: Option<Expectation>,
    /// What the check's `unchanged` shows.
    pub effect: Option<Effect>,
}

impl CheckAnswer {
    /// The answer of `step`, which is held against `expect`.
    pub fn new(step: StepResult, expect: Expectation) -> Self {
        Self {
            step,
            expect,
            refused: None,
            effect: None,
        }
    }

    /// The step.
    pub fn step(&self) -> &StepResult {
        &self.step
    }

    /// Whether, as the answer to a case, it may show a bug.
    pub fn looks_wrong(&self, masker: &Masker) -> bool {
        self.test(masker) != TestResult::Yes
            || self.step.breaks_own_expectation()
            || self.effect.as_ref().is_some_and(Effect::is_change)
    }

    pub(super) fn evaluation(&self) -> Evaluation<'_> {
        Evaluation::of(&self.expect, &self.step.observation)
    }

    pub(super) fn answer(&self) -> Option<&Answer> {
        self.step.observation.answer()
    }

    /// Whether it is the no that the spec names.
    fn is_refused(&self) -> bool {
        (self.refused.as_ref()).is_some_and(|it| meets(Some(it), &self.step.observation))
    }

    pub(super) fn reply(&self) -> String {
        self.step.exchange.reply.to_string()
    }

    /// The one test, for the case and the control alike.
    pub(super) fn test(&self, masker: &Masker) -> TestResult {
        let evaluation = self.evaluation();
        let Some(answer) = self.answer() else {
            let verb = match self.step.observation.outcome {
                Outcome::NotSent(_) => "was",
                _ => "got",
            };
            return TestResult::Unknown(format!("it {verb} {}", self.reply()));
        };
        match evaluation.truth() {
            Truth::Unknown => {
                TestResult::Unknown(evaluation.why_unknown(&self.step.observation).to_owned())
            }
            Truth::No => TestResult::No(evaluation.objections(masker).join(", ")),
            // A crash has the same exit code as a plain no.
            Truth::Yes
                if answer.response_class == ResponseClass::Traceback
                    && !evaluation.holds_by(is_about_presence) =>
            {
                TestResult::No(format!(
                    "{} with no crash (found a crash report)",
                    self.expect
                ))
            }
            Truth::Yes => TestResult::Yes,
        }
    }

    /// Why this answer cannot serve as the control.
    pub fn control_gap(&self, masker: &Masker) -> Option<String> {
        const ADVICE: &str = "make the control show what the check looks for";
        let reply = self.reply();
        let gap = match (self.test(masker), self.answer()) {
            (TestResult::Unknown(reason), _) => reason,
            (TestResult::Yes, _) => format!(
                "`expect` holds for it too ({reply}), so the check could not have failed; {ADVICE}"
            ),
            (_, Some(answer))
                if answer.response_class == ResponseClass::Throttled
                    && !is_asked_for(&self.step.observation, [&self.expect])
                    && !self.is_refused() =>
            {
                format!("it got {reply}")
            }
            (_, Some(answer))
                if answer.response_class.is_failure() && !self.asks_only_for_success() =>
            {
                format!(
                    "it crashed ({reply}), and a crash is not the answer that the \
                         check is about; {ADVICE}"
                )
            }
            (_, Some(answer)) if !self.content_said_no(answer) => {
                format!(
                    "the control's reply ({reply}) does not have what `expect` \
                        looks for either, so this check would pass on any reply; {ADVICE}"
                )
            }
            _ => return None,
        };
        Some(format!("the control proved nothing: {gap}"))
    }

    fn asks_only_for_success(&self) -> bool {
        self.expect.clauses().all(|clause| match clause {
            Clause::Status(statuses) => statuses.are_successes(),
            Clause::Succeeded | Clause::Within(_) => true,
            Clause::Content(..) => false,
        })
    }

    /// Whether a clause about content, if there is any, said no to a value that was really there.
    fn content_said_no(&self, answer: &Answer) -> bool {
        let evaluation = self.evaluation();
        let content = || {
            evaluation
                .0
                .iter()
                .flatten()
                .filter(|(clause, _)| matches!(clause, Clause::Content(..)))
        };
        let said_no = |(clause, result): &(&Clause, ClauseResult)| match (clause, result) {
            (_, ClauseResult::No(_)) => !is_only_a_complaint(clause, answer),
            // That a value exists can only ever be denied by not finding it.
            (Clause::Content(_, Test::Exists), ClauseResult::NothingFound) => {
                content().all(|(clause, _)| matches!(clause, Clause::Content(_, Test::Exists)))
            }
            _ => false,
        };
        content().next().is_none() || content().any(said_no)
    }

    /// Why this answer, to a case, shows nothing beside that of `control`.
    pub(super) fn case_gap(&self, control: &Self, masker: &Masker) -> Option<String> {
        let reply = self.reply();
        let (answer, other) = self.answer().zip(control.answer())?;
        let surprise = || ReplyShape::of(answer).surprise(Some(&ReplyShape::of(other)));
        let advice = match self.test(masker) {
            TestResult::No(_) if self.is_refused() => return None,
            _ if is_unasked_denial(&self.step.observation, [&self.expect]) => {
                "which the check did not ask for; check the credentials and any rate limit, or if \
                 that answer is the bug, name it in `refused`"
                    .to_owned()
            }
            TestResult::Yes if self.looked_nowhere(answer, other) => {
                "and any error or redirect would meet an `expect` that only says \
                    what is absent; check the path, or add the `status` or the text that you expect"
                    .to_owned()
            }
            TestResult::Yes
                if says_only_what_is_absent(&self.expect)
                    && !self.evaluation().holds_by(is_about_presence)
                    && answer.response_class.is_success() =>
            {
                format!(
                    "{}, which would meet any `expect` that only says what is \
                        absent; check the credentials, and also expect something that must be there",
                    surprise()?
                )
            }
            TestResult::No(_) if self.shares_error(answer, other) => {
                "just as the control did, so neither reached what the check is \
                    about; check the path and the credentials"
                    .to_owned()
            }
            TestResult::No(_) if self.could_not_look(answer, other) => {
                "so the program could not look where it was meant to; check its arguments"
                    .to_owned()
            }
            _ => return None,
        };
        Some(format!("it got {reply}, {advice}"))
    }

    /// Whether the value could not be sent.
    pub(super) fn is_unsent(&self) -> bool {
        matches!(self.step.observation.outcome, Outcome::NotSent(_))
    }

    /// Whether the expectation holds only because an error has nothing in it.
    fn looked_nowhere(&self, answer: &Answer, control: &Answer) -> bool {
        let evaluation = self.evaluation();
        let names_a_failure = evaluation
            .holds_by(|it| matches!(it, Clause::Status(statuses) if !statuses.include_success()));
        let names_the_status = evaluation.holds_by(|it| matches!(it, Clause::Status(_)));
        let is_other = answer.status != control.status;
        let is_elsewhere = match answer.response_class {
            _ if control.redirects == 0 && answer.redirects > 0 => !names_the_status,
            // A program may complain of a folder that it could not search, and still end well.
            ResponseClass::Succeeded | ResponseClass::Queued | ResponseClass::Negative => {
                complains(answer) && !complains(control) && !names_a_failure
            }
            ResponseClass::Errored => !names_a_failure,
            _ => is_other && !names_the_status,
        };
        is_elsewhere && !evaluation.holds_by(is_about_presence)
    }

    /// Whether the control and the case got one and the same error, where the check is about another:
    /// a 404 for both the owner and a stranger shows a mistyped path, not a broken promise.
    fn shares_error(&self, answer: &Answer, control: &Answer) -> bool {
        let class = answer.response_class;
        let is_same = !class.is_success()
            && (class, answer.status) == (control.response_class, control.status);
        is_same
            && !self.has_status_of(answer)
            && (class == ResponseClass::Errored || self.expects_failure())
    }

    /// Whether a program that was to find nothing complained instead.
    fn could_not_look(&self, answer: &Answer, control: &Answer) -> bool {
        let evaluation = self.evaluation();
        let mut objecting = evaluation
            .0
            .iter()
            .flatten()
            .filter(|(_, result)| *result != ClauseResult::Yes);
        let has_errored = answer.response_class == ResponseClass::Errored;
        complains(answer)
            && objecting.all(|(clause, _)| match clause {
                Clause::Status(statuses) => has_errored && !statuses.include_success(),
                _ => {
                    is_only_a_complaint(clause, answer)
                        || complains(control) && holds_without_stderr(clause, answer)
                }
            })
    }

    fn statuses(&self) -> impl Iterator<Item = &Statuses> {
        self.expect.clauses().filter_map(|clause| {
            if let Clause::Status(statuses) = clause {
                Some(statuses)
            } else {
                None
            }
        })
    }

    fn has_status_of(&self, answer: &Answer) -> bool {
        answer
            .status
            .is_some_and(|status| self.statuses().any(|it| it.include(status)))
    }

    fn expects_failure(&self) -> bool {
        self.statuses().next().is_some() && !self.statuses().any(|it| it.include_success())
    }
}

fn complains(answer: &Answer) -> bool {
    !answer.stderr().trim().is_empty()
}

/// Whether `clause` asks for exactly the text that a program printed, were it not for its stderr.
fn holds_without_stderr(clause: &Clause, answer: &Answer) -> bool {
    let Clause::Content(Subject::Text, Test::Equals(text)) = clause else {
        return false;
    };
    text.to_text() == answer.result().trim().into()
}

/// Whether `clause` says no only to a program's complaint. That is not empty, and it often quotes the
/// very name that was searched for.
fn is_only_a_complaint(clause: &Clause, answer: &Answer) -> bool {
    let is_an_argument = |sought: String| match &answer.route {
        Some(Route::Program(words)) => {
            words.iter().any(|word| word.contains(&sought)) && !answer.result().contains(&sought)
        }
        _ => false,
    };
    complains(answer)
        && match clause {
            Clause::Content(Subject::Text, Test::Lacks(sought)) => {
                !answer.response_class.is_success() && is_an_argument(sought.to_text().to_string())
            }
            _ => {
                holds_without_stderr(clause, answer)
                    && (!answer.response_class.is_success() || !clause.is_about_absence())
            }
        }
}
