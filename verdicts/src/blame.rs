//! What must be true before an attempt counts against the app. A fail is a claim too.

use fencepost_evidence::ResponseClass;

use crate::{
    attempt::{Attempt, AttemptOutcome},
    proof::Breach,
};

/// How often a failing value failed, when it was sent again.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Frequency {
    pub failed: usize,
    pub sent: usize,
}

impl Frequency {
    /// That of a value which failed once, and whose repeats failed or not as `again` says.
    pub fn of(again: impl Iterator<Item = bool>) -> Self {
        again.fold(Self { failed: 1, sent: 1 }, |so_far, failed| Self {
            failed: so_far.failed + usize::from(failed),
            sent: so_far.sent + 1,
        })
    }

    pub fn is_steady(self) -> bool {
        self.failed == self.sent
    }

    /// Why a failure that a passing condition could cause is not held against the app.
    pub fn doubt(self, note: &str) -> Option<String> {
        if self.sent == 1 {
            Some(format!(
                "{note}, and the run ended before the value was sent again"
            ))
        } else if self.failed == 1 {
            Some(format!(
                "{note}, but not when the value was sent again; something else may \
                     be using the app, so run it again"
            ))
        } else {
            None
        }
    }

    /// Says in `breach` how often it happened.
    pub fn add_to(self, breach: &mut Breach) {
        let how_often = format!(" ({} of {} times)", self.failed, self.sent);
        if !self.is_steady() {
            breach.summary.push_str(&how_often);
        }
        if self.sent > 1 {
            breach.actual.push_str(&how_often);
        }
    }
}

/// What an acceptance is compared with before it is called wrong.
pub(crate) struct RealAcceptances<'a> {
    pub good: &'a Attempt,
    /// The other attempts that were rightly accepted.
    pub others: Vec<&'a Attempt>,
    /// The failing step, sent to a path that cannot exist.
    pub made_up_path: Option<&'a Attempt>,
}

impl RealAcceptances<'_> {
    /// Why `attempt`, which should have been refused, may not have been accepted after all.
    /// `yes_key` is where the spec describes a yes, and `refuses_at_once` says whether the app has refused a value that
    /// is farther out.
    pub fn doubt(
        &self,
        yes_key: &str,
        attempt: &Attempt,
        refuses_at_once: impl FnOnce() -> bool,
    ) -> Option<String> {
        let (sent, good) = attempt.sent.as_ref().zip(self.good.shape())?;
        let is_default = sent.criteria.accepted.is_default();
        let mut real = self.others.iter().chain([&self.good]);
        let reply = &sent.reply;
        if is_default && !real.any(|it| it.shape() == Some(&sent.shape)) {
            let accepted = good.told_from(&sent.shape);
            Some(format!(
                "it got {reply}, which is unlike the reply to a good value, so it \
                     may be a refusal; write {yes_key} = {accepted}, and say what a no \
                     looks like with `refused`"
            ))
        } else if is_default && sent.class == Some(ResponseClass::Queued) && !refuses_at_once() {
            Some(format!(
                "it got {reply}, so the app may still refuse it later; add a step \
                     that fetches the result, or write {yes_key} = {} if that is the \
                     app's last word",
                sent.status?
            ))
        } else if self.is_catch_all(attempt) {
            Some(
                "it got an HTML page, and so does a made-up path, so the request may \
                 never have reached the app's code; check the path in `send`"
                    .to_owned(),
            )
        } else {
            None
        }
    }

    fn is_catch_all(&self, attempt: &Attempt) -> bool {
        let same_page = |made_up: &Attempt| {
            Some(
                made_up
                    .page()?
                    .has_all_of(attempt.page()?, self.good.page()?),
            )
        };
        (self.made_up_path).is_some_and(|it| {
            it.outcome == AttemptOutcome::Accepted
                && it.is_like(attempt)
                && same_page(it) == Some(true)
        })
    }
}

#[cfg(test)]
mod tests;
