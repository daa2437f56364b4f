//! Gives each claim of an `[[alike]]` its verdict.

use std::collections::BTreeSet;

use fencepost_evidence::Masker;
use fencepost_specs::Alike;
use itertools::Itertools;

use super::{
    differences::{AnswerDifference, differences, matches_any_key},
    timing::{self, Gap},
};
use crate::{
    assumption::Assumption,
    claim::ClaimKind,
    expect::is_unasked_denial,
    judgement::Judgement,
    proof::{Breach, ClaimVerdict, ControlEvidence, TestResult, decide},
    step::StepResult,
};

/// The answers of one sample.
#[derive(Debug)]
#[non_exhaustive]
pub struct Round {
    a: StepResult,
    b: StepResult,
    /// Both again, if they differed.
    pub again: Option<(StepResult, StepResult)>,
    /// The control, until it has been told from `a`.
    pub control: Option<StepResult>,
}

/// All that an `[[alike]]` saw.
#[derive(Debug)]
pub struct AlikeObservations<'a> {
    alike: &'a Alike,
    /// How `b` differed from `a` in the latest round that showed anything.
    latest: Option<AnswerComparison>,
    /// How the control differed from `a`.
    control: Option<AnswerComparison>,
    /// The milliseconds that `a` and `b` took in each round.
    times: Vec<(f64, f64)>,
    /// Why no more rounds were made.
    stopped: Option<String>,
}

#[derive(Debug)]
struct AnswerComparison {
    /// The places that differ, in words.
    places: Vec<String>,
    /// The replies of `a` and of the other.
    replies: [String; 2],
    exchange: u64,
}

impl Round {
    /// A round in which `a` and `b` have been answered.
    pub fn new(a: StepResult, b: StepResult) -> Self {
        Self {
            a,
            b,
            again: None,
            control: None,
        }
    }

    /// Whether they differ in something that may also differ between two answers to the same request.
    pub fn needs_second_look(&self, alike: &Alike) -> bool {
        let found = differences(&self.a.observation, &self.b.observation, &alike.ignore);
        let is_busy = |it: &StepResult| {
            it.observation
                .response_class()
                .is_some_and(|it| it.is_busy())
        };
        let may_pass =
            !found.contains(&AnswerDifference::Status) || is_busy(&self.a) || is_busy(&self.b);
        self.gap().is_none() && !found.is_empty() && may_pass
    }

    /// Why its answers show nothing.
    pub fn gap(&self) -> Option<String> {
        let both = [("a", &self.a), ("b", &self.b)];
        if let Some((name, step)) = both
            .iter()
            .find(|(_, it)| is_unasked_denial(&it.observation, &it.expected))
        {
            return Some(format!(
                "`{name}` got {}; if that is right, give it an `expect`",
                step.exchange.reply
            ));
        }
        let again = self.again.iter().flat_map(|(a, b)| [a, b]);
        let mut repeats = both.iter().zip(again);
        if let Some(((name, first), second)) = repeats
            .find(|((_, first), second)| first.observation.status() != second.observation.status())
        {
            return Some(format!(
                "`{name}` got {} and then {}, so the app is not steady; run it again",
                first.observation.outcome, second.observation.outcome
            ));
        }
        (!self.a.went_well() && !self.b.went_well()).then(|| {
            format!(
                "neither `a` nor `b` went as the spec says: `a` got {}; correct \
                    the steps, or give each an `expect`",
                self.a.exchange.reply
            )
        })
    }
}

impl<'a> AlikeObservations<'a> {
    /// No round yet of `alike`.
    pub fn new(alike: &'a Alike) -> Self {
        let blind = alike.ignore.iter().find(|path| matches_any_key(path));
        let stopped = blind.map(|path| {
            format!(
                "`ignore` has {path}, which matches every key, so no body could differ; \
             list only the keys that may"
            )
        });
        Self {
            alike,
            latest: None,
            control: None,
            times: Vec::new(),
            stopped,
        }
    }

    /// Whether the next round must include the control.
    pub fn needs_control(&self) -> bool {
        self.control.as_ref().is_none_or(|it| it.places.is_empty())
    }

    /// Whether a further round could change anything.
    pub fn is_open(&self) -> bool {
        self.stopped.is_none() && self.latest.as_ref().is_none_or(|it| it.places.is_empty())
    }

    /// Whether noise hides the gap in time, so that more samples would help.
    pub fn is_noisy(&self) -> bool {
        matches!(self.gap(&self.times), Gap::Hidden(_))
    }

    /// The line of the exchange that a bug would show.
    pub fn exchange(&self) -> Option<u64> {
        self.latest.as_ref().map(|it| it.exchange)
    }

    /// Notes that no more rounds can be made, for `reason`.
    pub fn stop(&mut self, reason: String) {
        self.stopped = Some(reason);
    }

    /// Adds a round.
    pub fn add(&mut self, round: &Round, masker: &Masker) {
        if let Some(gap) = round.gap() {
            return self.stop(gap);
        }
        let Round {
            a,
            b,
            again,
            control,
        } = round;
        let between = |one: &StepResult, other: &StepResult| {
            differences(&one.observation, &other.observation, &self.alike.ignore)
        };
        let (mut found, mut restless) = (between(a, b), BTreeSet::new());
        if let Some((a_again, b_again)) = again {
            // What differs between two answers to the same request says nothing about the other one.
            restless = &between(a, a_again)
                | &between(b, b_again)
                    .into_iter()
                    .filter(|it| !it.is_in_the_body())
                    .collect();
            found = &found - &restless;
        }
        let words = |places: &BTreeSet<AnswerDifference>| {
            places
                .iter()
                .map(|it| masker.quote(&it.to_string()))
                .dedup()
                .take(5)
                .collect_vec()
        };
        let compared = |places, other: &StepResult| AnswerComparison {
            places: words(&places),
            replies: [a, other].map(|it| it.exchange.reply.to_string()),
            exchange: other.exchange.line,
        };
        if let Some(control) = control {
            self.control = Some(compared(&between(a, control) - &restless, control));
        }
        restless.retain(AnswerDifference::is_in_the_body);
        let unmet = [a, b].into_iter().find(|it| !it.went_well());
        let stopped = match (restless.is_empty(), unmet) {
            _ if !found.is_empty() => None,
            (false, _) => Some(format!(
                "{} differs between any two answers, so they cannot be compared; \
                    if it says nothing about the account, list it in `ignore`",
                words(&restless).join(", ")
            )),
            (true, Some(step)) => Some(format!(
                "a step did not meet its `expect`: {}",
                step.exchange.reply
            )),
            (true, None) if let Some(control) = control.as_ref().filter(|it| has_crashed(it)) => {
                Some(format!(
                    "the control crashed ({}), which shows nothing about real answers; make it a request \
                 that the app answers differently",
                    control.exchange.reply
                ))
            }
            (true, None) if self.needs_control() => Some(
                "the control proved nothing: its answer cannot be told from that of \
                 `a`; make it a request that the app answers differently"
                    .to_owned(),
            ),
            (true, None) => None,
        };
        match stopped {
            Some(reason) => self.stop(reason),
            None => {
                self.latest = Some(compared(found, b));
                self.times.push((a.exchange.ms, b.exchange.ms));
            }
        }
    }

    fn tolerance(&self) -> f64 {
        self.alike.tolerance.as_secs_f64() * 1000.0
    }

    fn gap(&self, times: &[(f64, f64)]) -> Gap {
        let (a, b): (Vec<_>, Vec<_>) = times.iter().copied().unzip();
        timing::compare(&a, &b, self.tolerance())
    }

    /// The verdicts.
    pub fn judge(&self) -> Judgement {
        let Some(latest) = &self.latest else {
            return Judgement::not_tested(self.stopped.clone().unwrap_or_default());
        };
        let agrees = |it: &AnswerComparison| {
            TestResult::of(it.places.is_empty(), || {
                format!(
                    "the control's answer differed from that of `a` in {}",
                    it.places.join(", ")
                )
            })
        };
        let answers = decide(
            agrees,
            [latest],
            ControlEvidence::or_missing(self.control.as_ref(), "the control was not sent"),
        )
        .or_broken(|it, _| {
            let [a, b] = it.replies.clone();
            let summary = format!("`a` and `b` can be told apart by {}", it.places.join(", "));
            Breach {
                summary,
                expected: format!("the answer that `a` got: {a}"),
                actual: b,
                exchange: Some(it.exchange),
            }
        });
        let mut judgement = Judgement {
            summary: "`a` and `b` agree in status, headers and body".to_owned(),
            objections: self
                .control
                .iter()
                .flat_map(|it| it.places.clone())
                .collect(),
            ..Judgement::default()
        };
        let do_agree = answers.is_proved();
        judgement.add_with_case(
            ClaimKind::Answers,
            ("status and body", "they agree"),
            answers,
        );
        if do_agree {
            self.judge_timing(latest.exchange, &mut judgement);
            judgement.add(
                ClaimKind::Differ,
                ClaimVerdict::Assumed(Assumption::DifferentSubjects),
            );
        }
        judgement
    }

    /// The control is the same samples with a gap planted in them, which the test must have the power to see.
    fn judge_timing(&self, exchange: u64, judgement: &mut Judgement) {
        let (samples, tolerance) = (self.times.len(), self.tolerance());
        let planted = 2.0 * tolerance + 1.0;
        let slowed: Vec<_> = self.times.iter().map(|(a, b)| (a + planted, *b)).collect();
        let is_within = |gap: &Gap| {
            TestResult::of(matches!(gap, Gap::Within(_)), || {
                format!("the same samples did not pass with {planted} ms added to `a`")
            })
        };
        let gap = self.gap(&self.times);
        let unclear = match (&self.stopped, gap) {
            (Some(reason), _) => Some(format!("after {samples} samples, {reason}")),
            (None, Gap::Hidden(_)) => Some(format!(
                "over {samples} samples, the noise could hide a gap over \
                     {tolerance} ms; raise `samples` or `tolerance`"
            )),
            (None, _) => None,
        };
        if let Some(reason) = unclear {
            judgement.postponed = Some(ClaimKind::Timing);
            return judgement.add(ClaimKind::Timing, ClaimVerdict::NotTested(reason));
        }
        let (Gap::Within(ms) | Gap::Over(ms) | Gap::Hidden(ms)) = gap;
        let verdict = decide(
            is_within,
            [&gap],
            ControlEvidence::Observed(&self.gap(&slowed)),
        )
        .or_broken(|_, _| {
            let (slow, fast) = if ms.is_sign_positive() {
                ("a", "b")
            } else {
                ("b", "a")
            };
            let summary = format!(
                "timing tells them apart: `{slow}` takes {:.0} ms longer than `{fast}`, \
                 over {samples} samples",
                ms.abs()
            );
            Breach {
                actual: summary.clone(),
                summary,
                expected: format!("a gap of at most {tolerance} ms"),
                exchange: Some(exchange),
            }
        });
        let held = format!(
            "their times are {:.1} ms apart over {samples} samples",
            ms.abs()
        );
        judgement.add_with_case(ClaimKind::Timing, ("timing", &held), verdict);
        judgement.summary += &format!("; {held}");
    }
}

/// A crash that the step does not expect.
fn has_crashed(step: &StepResult) -> bool {
    !step.went_well() && (step.observation.response_class()).is_some_and(|it| it.is_failure())
}

#[cfg(test)]
mod tests;
