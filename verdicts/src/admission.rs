//! Reads the answer to a request with some credential as letting the caller in, or keeping it out.

use fencepost_evidence::{Masker, ResponseClass, Route};
use url::Url;

use crate::{
    attempt::{Attempt, AttemptOutcome, Criteria},
    expect::{meets, trusts_the_status},
    proof::{Breach, TestResult},
    step::{StepError, StepResult},
};

/// One use of a credential, and what came of it.
#[derive(Clone, Debug)]
pub struct Admission {
    pub(crate) attempt: Attempt,
    /// Where the answer redirects to.
    location: Option<Url>,
    /// How many redirects led to the answer.
    redirects: usize,
    /// The hash of the headers that were sent, cookies included.
    pub(crate) headers: blake3::Hash,
}

/// What an answer did with its caller.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Reception {
    LetIn,
    KeptOut,
    /// It crashed, or said no in a way that the spec does not describe.
    Neither,
    /// There is no telling, for this reason.
    Unclear(String),
}

impl From<StepError> for Admission {
    fn from(error: StepError) -> Self {
        Self {
            attempt: error.into(),
            location: None,
            redirects: 0,
            headers: blake3::hash(&[]),
        }
    }
}

impl Admission {
    /// Reads the answer to `step` by `criteria`. The step's own `expect` replaces a default yes.
    pub fn of(step: &StepResult, mut criteria: Criteria, masker: &Masker) -> Self {
        let observation = &step.observation;
        if let Some(own) = step
            .expected
            .as_ref()
            .filter(|_| criteria.accepted.is_default())
        {
            criteria.accepted = own.clone();
        }
        let is_refused = (criteria.refused.as_ref()).is_some_and(|it| meets(Some(it), observation));
        let outranks_a_yes = criteria.accepted.is_default();
        let is_signed_out = observation.response_class() == Some(ResponseClass::Unauthenticated);
        let mut attempt = Attempt::of(step, criteria, None, masker);
        // Here a 401 is about the very thing under test, so a class such as `4xx` covers it.
        if is_refused
            && (is_signed_out || attempt.outcome == AttemptOutcome::Both && outranks_a_yes)
        {
            attempt.outcome = AttemptOutcome::Refused;
        }
        let answer = observation.answer();
        Self {
            attempt,
            location: answer.and_then(|answer| answer.location.clone()),
            redirects: answer.map_or(0, |answer| answer.redirects),
            headers: blake3::hash(format!("{:?}", observation.sent.headers).as_bytes()),
        }
    }

    /// How the target took it, going by the criteria alone.
    pub fn outcome(&self) -> AttemptOutcome {
        self.attempt.outcome
    }

    /// Whether it let in a caller who is meant to get in.
    pub fn is_let_in(&self) -> bool {
        self.alone() == Reception::LetIn
    }

    /// Whether it got the no that the spec describes.
    pub fn is_kept_out(&self) -> bool {
        self.alone() == Reception::KeptOut
    }

    /// The reply in a line, or why there is none.
    pub(crate) fn reply(&self) -> &str {
        self.attempt.reply()
    }

    /// What it shows by itself.
    pub(crate) fn alone(&self) -> Reception {
        use AttemptOutcome::*;
        let reply = self.reply();
        match self.attempt.outcome {
            Accepted => Reception::LetIn,
            Refused => Reception::KeptOut,
            Crashed | OtherRefusal => Reception::Neither,
            OtherSuccess if self.location.is_some() && self.has_default_yes() => {
                // A form that worked redirects too. A page that is only read does not.
                let is_write = !self.attempt.route().is_some_and(Route::is_read_only);
                match is_write && !self.redirects_back_later() {
                    true => Reception::LetIn,
                    false => self.unclear_redirect(),
                }
            }
            Unclear
                if self
                    .attempt
                    .class()
                    .is_some_and(ResponseClass::is_about_the_caller) =>
            {
                Reception::Unclear(format!(
                    "it got {reply}, which the spec does not list as a refusal"
                ))
            }
            _ => Reception::Unclear(self.attempt.note.clone()),
        }
    }

    /// What it shows of a caller who is meant to be kept out, beside the answers that rightly let one in.
    /// A page that says "sign in" may have a good status too.
    pub(crate) fn beside(&self, admitted: &[&Self]) -> Reception {
        let reception = self.alone();
        let is_by_status = (self.attempt.sent.as_ref())
            .is_some_and(|sent| trusts_the_status(Some(&sent.criteria.accepted)));
        if reception != Reception::LetIn || !is_by_status {
            return reception;
        }
        let is_redirected = self.location.is_some() || self.redirects > 0;
        let is_like = |other: &&Self| {
            let shapes = self.attempt.shape().zip(other.attempt.shape());
            self.destination() == other.destination()
                && (self.redirects > 0) == (other.redirects > 0)
                && (self.location.is_some() || shapes.is_some_and(|(own, its)| own.resembles(its)))
        };
        if admitted.iter().any(is_like) || admitted.is_empty() && !is_redirected {
            Reception::LetIn
        } else if is_redirected {
            self.unclear_redirect()
        } else {
            Reception::Unclear(format!(
                "it got {}, which is unlike the reply to a caller who is let in; \
                 say in the spec what a yes and a no look like",
                self.reply()
            ))
        }
    }

    /// The test that a caller is let in.
    pub(crate) fn test_let_in(&self, who: &str) -> TestResult {
        match self.alone() {
            Reception::LetIn => TestResult::Yes,
            Reception::KeptOut | Reception::Neither => TestResult::No(self.seen(who)),
            Reception::Unclear(reason) => TestResult::Unknown(format!("{who}: {reason}")),
        }
    }

    /// The test that a caller is kept out.
    pub(crate) fn test_kept_out(&self, who: &str, admitted: &[&Self]) -> TestResult {
        match self.beside(admitted) {
            Reception::KeptOut => TestResult::Yes,
            Reception::LetIn | Reception::Neither => TestResult::No(self.seen(who)),
            Reception::Unclear(reason) => TestResult::Unknown(format!("{who}: {reason}")),
        }
    }

    /// A breach by an answer that should have let the caller in.
    pub(crate) fn wrongly_kept_out(&self, summary: String) -> Breach {
        self.attempt
            .breach(summary, |it| format!("a success ({})", it.accepted))
    }

    /// A breach by an answer that should have kept the caller out.
    pub(crate) fn not_kept_out(&self, summary: String) -> Breach {
        self.attempt
            .breach(summary, |it| format!("a refusal ({})", it.refusal()))
    }

    /// Its status, or else its reply.
    pub(crate) fn brief(&self) -> String {
        (self.attempt.status()).map_or_else(|| self.reply().to_owned(), |it| format!("status {it}"))
    }

    fn seen(&self, who: &str) -> String {
        format!("{who} got {}", self.brief())
    }

    fn has_default_yes(&self) -> bool {
        (self.attempt.sent.as_ref()).is_some_and(|sent| sent.criteria.accepted.is_default())
    }

    /// Whether the redirect carries the request's own path, as one to a sign-in page does.
    fn redirects_back_later(&self) -> bool {
        let urls = self
            .attempt
            .route()
            .and_then(Route::url)
            .zip(self.location.as_ref());
        urls.is_some_and(|(own, next)| next.query_pairs().any(|(_, it)| it.contains(own.path())))
    }

    /// The path of the redirect without its ids, which differ from try to try.
    fn destination(&self) -> Option<Vec<&str>> {
        let segments = self.location.as_ref()?.path_segments()?;
        Some(
            segments
                .filter(|it| !it.contains(|c: char| c.is_ascii_digit()))
                .collect(),
        )
    }

    fn unclear_redirect(&self) -> Reception {
        Reception::Unclear(match &self.location {
            Some(url) => format!(
                "it is redirected to {path}, which may be a yes or a no; if it is a no, describe it as \
                 {{ status = {}, headers.location.contains = {path:?} }}",
                self.attempt.status().unwrap_or_default(),
                path = url.path(),
            ),
            None => "it followed a redirect, which may be a yes or a no; leave `follow` out, and \
                 describe the redirect that is a no"
                .to_owned(),
        })
    }
}

#[cfg(test)]
mod tests;
