//! `[[log]]`: what the app wrote.

use std::ops::Range;

use fencepost_evidence::{Extent, Masker};
use fencepost_specs::{Log, LoggedSecrets};

use crate::{
    claim::ClaimKind,
    judgement::Judgement,
    proof::{Breach, ClaimVerdict, ControlEvidence, TestResult, decide},
    words::counted,
};

/// How much of a line is shown on either side of what was found.
const CONTEXT_BYTES: usize = 80;
/// A secret of letters alone that is shorter than this may be one of the log's own words.
const SHORTEST_UNLIKE_A_WORD: usize = 12;
/// What an app hands out is at least this long, if it is a credential.
const SHORTEST_ISSUED: usize = 16;

/// The secrets of a run's testers. A run masks more than these, since masking too much does no harm.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct TesterSecrets {
    /// What the testers have in variables, or have sent, under a secret's name.
    pub held: Masker,
    /// What was under such a name in any request or reply. That may be a message, or a cookie for the language.
    pub seen: Masker,
}

/// The log of a run.
#[derive(Debug)]
#[non_exhaustive]
pub struct RunLog<'l> {
    text: &'l str,
    extent: Extent,
    marker: &'l str,
}

impl TesterSecrets {
    /// Where they are in `text`, in order.
    fn find_in(&self, text: &str) -> Vec<Range<usize>> {
        let is_issued = |found: &Range<usize>| {
            let found = text.get(found.clone()).unwrap_or_default();
            found.len() >= SHORTEST_ISSUED
                && !found.contains(' ')
                && found.contains(char::is_numeric)
        };
        // A code of six digits is in many a timestamp.
        let stands_alone = |found: &Range<usize>| {
            let is_joined = |c: char| c.is_alphanumeric() || c == '.';
            let digits = text
                .get(found.clone())
                .is_some_and(|it| it.bytes().all(|b| b.is_ascii_digit()));
            !digits
                || !text
                    .get(..found.start)
                    .is_some_and(|it| it.ends_with(is_joined))
                    && !text
                        .get(found.end..)
                        .is_some_and(|it| it.starts_with(char::is_alphanumeric))
        };
        let mut found = self.held.known_secrets_in(text);
        found.retain(stands_alone);
        found.extend(
            self.seen
                .known_secrets_in(text)
                .into_iter()
                .filter(is_issued),
        );
        found.sort_by_key(|it| it.start);
        found
    }
}

impl<'l> RunLog<'l> {
    /// `text` was logged during the run, at whose end the app was made to log `marker`.
    pub fn new(text: &'l str, extent: Extent, marker: &'l str) -> Self {
        Self {
            text,
            extent,
            marker,
        }
    }

    /// The verdicts on `promise`. Whatever is quoted is masked by `masker` before it is cut.
    pub fn judge(&self, promise: &Log, secrets: &TesterSecrets, masker: &Masker) -> Judgement {
        let (mut judgement, shown) = (Judgement::default(), self.marker_verdict());
        let mut absent = Vec::new();
        for sought in &promise.lacks {
            let found = self
                .text
                .match_indices(sought)
                .map(|(at, it)| at..at + it.len());
            let what = format!("{sought:?}");
            let verdict = self.absence(&what, found.collect(), &shown, masker);
            judgement.add(ClaimKind::Lacks.named(sought), verdict);
            absent.push(what);
        }
        if promise.secrets == LoggedSecrets::Forbidden {
            judgement.add(
                ClaimKind::Secrets,
                self.secrets_verdict(secrets, &shown, masker),
            );
            absent.push("secret".to_owned());
        }
        judgement.add(ClaimKind::Marker, shown);
        let lines = counted(self.text.lines().count() as u64, "line");
        judgement.summary = format!("no {} in {lines}", absent.join(" and no "));
        judgement
    }

    /// The search must find the marker, and not a text that nobody sent.
    fn marker_verdict(&self) -> ClaimVerdict {
        let is_found = |sought: &String| {
            TestResult::of(self.text.contains(sought), || match sought == self.marker {
                true => format!(
                    "the log does not show the marker {sought}, so it may be the wrong log; check `logs`, \
                     have the app write its log at once, or give a `marker` step that the app logs"
                ),
                false => {
                    "the log shows the marker that fencepost sent, and not one that it did not"
                        .to_owned()
                }
            })
        };
        let (sent, unsent) = (self.marker.to_owned(), self.marker.chars().rev().collect());
        decide(is_found, [&sent], ControlEvidence::Observed(&unsent)).or_not_tested()
    }

    fn secrets_verdict(
        &self,
        secrets: &TesterSecrets,
        shown: &ClaimVerdict,
        masker: &Masker,
    ) -> ClaimVerdict {
        let is_a_word = |found: &Range<usize>| {
            let found = self.text.get(found.clone()).unwrap_or_default();
            found.len() < SHORTEST_UNLIKE_A_WORD && found.chars().all(char::is_alphabetic)
        };
        let (words, found): (Vec<_>, _) =
            secrets.find_in(self.text).into_iter().partition(is_a_word);
        match (self.absence("a secret", found, shown, masker), words.first()) {
            (ClaimVerdict::Proved(_), Some(word)) => ClaimVerdict::NotTested(format!(
                "a secret of the run is a plain word, which the log may have by chance: {}; put a digit \
                 into that secret",
                self.quote(word, masker)
            )),
            (ClaimVerdict::Proved(_), _) if secrets.held.is_empty() && secrets.seen.is_empty() => {
                ClaimVerdict::NotTested(
                    "no tester had a secret of six characters or more, so the log could not have shown one; \
                     sign in during the run, or list the secret's name under `secrets`"
                        .to_owned(),
                )
            }
            (verdict, _) => verdict,
        }
    }

    /// The verdict on the absence of `what`, which is at the places `found`.
    fn absence(
        &self,
        what: &str,
        found: Vec<Range<usize>>,
        shown: &ClaimVerdict,
        masker: &Masker,
    ) -> ClaimVerdict {
        let is_absent = |found: &Vec<Range<usize>>| {
            match (found.first(), self.extent) {
            (Some(first), _) => TestResult::No(self.quote(first, masker)),
            (None, Extent::Whole) => TestResult::Yes,
            (None, _) => TestResult::Unknown(
                "the log grew past what fencepost keeps, which is 256 MiB, or 8 MiB for a container; \
                 have the app log less, or run fewer probes at a time"
                    .to_owned(),
            ),
        }
        };
        decide(is_absent, [&found], ControlEvidence::RestsOn(shown)).or_broken(|found, line| {
            let start = found.first().and_then(|it| self.text.get(..it.start));
            let number = start.unwrap_or_default().matches('\n').count() + 1;
            Breach {
                summary: format!("the log has {what}, first in line {number}: {line}"),
                expected: format!("a log without {what}"),
                actual: line,
                exchange: None,
            }
        })
    }

    /// The line that has `found`, masked, and shortened around it.
    fn quote(&self, found: &Range<usize>, masker: &Masker) -> String {
        let (before, rest) = self
            .text
            .split_at(self.text.floor_char_boundary(found.start));
        let start = before.rfind('\n').map_or(0, |at| at + 1);
        let end = before.len() + rest.find('\n').unwrap_or(rest.len());
        let (_, line) = self.text.split_at(end).0.split_at(start);
        let shown = before.len() - start + found.len().min(CONTEXT_BYTES) + CONTEXT_BYTES;
        let line = masker.mask_head(line.trim_end(), shown);
        match line.split_at(line.ceil_char_boundary(line.len().saturating_sub(3 * CONTEXT_BYTES))) {
            ("", whole) => whole.to_owned(),
            (_, end) => format!("…{end}"),
        }
    }
}

#[cfg(test)]
mod tests;
