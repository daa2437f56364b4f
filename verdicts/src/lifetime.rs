//! `[[lifetime]]`: something that works, and then does not.

use std::time::Duration;

use fencepost_specs::Lifetime;

use crate::{
    admission::{Admission, Reception},
    attempt::AttemptOutcome,
    claim::ClaimKind,
    judgement::Judgement,
    proof::{ClaimVerdict, ControlEvidence, TestResult, decide},
    words::{millis, time},
};

/// A thing that was used once, at some age.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct AgedUse {
    /// The time from the end of `before` to the request. The thing was at least so old.
    pub age: Duration,
    /// The time from the start of `before` to the answer. The thing was at most so old.
    pub oldest: Duration,
    /// The answer.
    pub admission: Admission,
}

/// What was seen of `max`.
#[derive(Debug)]
#[non_exhaustive]
pub struct Expiry {
    /// The use shortly before `max`.
    pub early: AgedUse,
    /// The use shortly after it.
    pub late: AgedUse,
    /// Uses at other ages, if one of those two went wrong.
    pub search: Vec<AgedUse>,
}

/// All that a lifetime saw.
#[derive(Debug)]
#[non_exhaustive]
pub struct LifetimeObservations<'l> {
    lifetime: &'l Lifetime,
    /// A fresh thing, used at once.
    first: Admission,
    /// What was seen of `max`, or why nothing was.
    pub expiry: Option<Result<Expiry, String>>,
    /// The request after `ends`, or why it was not sent.
    pub ended: Option<Result<Admission, String>>,
    /// A fresh thing, used after all the others.
    pub last: Option<Admission>,
}

impl AgedUse {
    /// A use at an age from `age` to `oldest`.
    pub fn new(age: Duration, oldest: Duration, admission: Admission) -> Self {
        Self {
            age,
            oldest,
            admission,
        }
    }

    fn who(&self) -> String {
        format!("one that was {} old", rounded(self.age))
    }
}

impl Expiry {
    /// The uses on either side of `max`.
    pub fn new(early: AgedUse, late: AgedUse) -> Self {
        Self {
            early,
            late,
            search: Vec::new(),
        }
    }

    fn uses(&self) -> impl Iterator<Item = &AgedUse> {
        [&self.early, &self.late].into_iter().chain(&self.search)
    }

    /// When a thing really stops working, in words.
    fn found(&self, max: Duration) -> String {
        let max = time(millis(max));
        let dead = self.uses().filter(|it| it.admission.is_kept_out());
        let dead = dead.map(|it| it.age).min();
        let alive = self
            .uses()
            .filter(|it| it.admission.is_let_in())
            .map(|it| it.age);
        let alive = alive
            .filter(|age| dead.is_none_or(|dead| *age < dead))
            .max();
        match (alive.unwrap_or_default(), dead) {
            (alive, None) => format!(
                "still works after {}, and should expire after {max}",
                rounded(alive)
            ),
            (alive, Some(dead)) if dead - alive <= (dead / 4).max(Duration::from_secs(1)) => {
                format!(
                    "expires after about {}, not {max}",
                    rounded((alive + dead) / 2)
                )
            }
            (alive, Some(dead)) => {
                format!(
                    "expires after between {} and {}, not {max}",
                    rounded(alive),
                    rounded(dead)
                )
            }
        }
    }
}

/// `age` in whole seconds, or in tenths if it is short.
fn rounded(age: Duration) -> String {
    let ms = millis(age);
    let step = if ms < 750 { 100 } else { 1000 };
    time(ms.saturating_add(step / 2) / step * step)
}

impl<'l> LifetimeObservations<'l> {
    /// Starts from the `first` use of a fresh thing. Unless that works, nothing else can show anything.
    pub fn new(lifetime: &'l Lifetime, first: Admission) -> Result<Self, Box<Judgement>> {
        match first.test_let_in("a fresh one") {
            TestResult::Yes => Ok(Self {
                lifetime,
                first,
                expiry: None,
                ended: None,
                last: None,
            }),
            TestResult::No(seen) | TestResult::Unknown(seen) => {
                Err(Box::new(Judgement::not_tested(format!(
                    "the control failed, so a refusal would show nothing; check `before` and `send` ({seen})"
                ))))
            }
        }
    }

    /// Why `ends` cannot be tried on a thing whose `uses` with no `ends` between them went so.
    pub fn gap_before_ends(uses: &[Admission]) -> Option<String> {
        let failed = uses.iter().position(|it| !it.is_let_in())?;
        let reply = uses.get(failed)?.reply();
        Some(match failed {
            0 => format!(
                "a fresh one got {reply} before `ends`, so a refusal after it would show nothing"
            ),
            _ => format!(
                "a second use got {reply} even without `ends`, so a refusal after it would show nothing; \
                 for a thing that works only once, write a [[check]]"
            ),
        })
    }

    /// The verdicts.
    pub fn judge(&self) -> Judgement {
        let mut judgement = Judgement::default();
        let mut held = Vec::new();
        if let Some((max, expiry)) = self.lifetime.max.zip(self.expiry.as_ref()) {
            let (lives, expires) = match expiry {
                Ok(expiry) => (self.lives(max, expiry), self.expires(max, expiry)),
                Err(reason) => (
                    ClaimVerdict::NotTested(reason.clone()),
                    ClaimVerdict::NotTested(reason.clone()),
                ),
            };
            let (early, late) = Lifetime::ages_around(max);
            let [early, late] = [("works", early), ("is refused", late)]
                .map(|(verb, age)| format!("{verb} after {}", time(millis(age))));
            judgement.add_with_case(ClaimKind::Lives, ("before max", &early), lives);
            judgement.add_with_case(ClaimKind::Expires, ("after max", &late), expires);
            held.extend([early, late]);
        }
        if let Some(ended) = &self.ended {
            let note = "the same request is refused after `ends`";
            judgement.add_with_case(ClaimKind::Ends, ("ends", note), self.ends(ended));
            held.push(note.to_owned());
        }
        judgement.add_with_case(
            ClaimKind::Fresh,
            ("fresh", "works, first and last"),
            self.fresh(),
        );
        judgement.summary = held.join(", and ");
        judgement
    }

    /// Why a refusal proves nothing, if a fresh thing was not seen to work after it.
    fn last_gap(&self) -> Option<String> {
        let Some(last) = &self.last else {
            return Some("the run ended before a fresh one was tried again".to_owned());
        };
        (!last.is_let_in()).then(|| {
            format!(
                "afterwards a fresh one got {} too, so the refusal proves nothing; let `before` make \
                 a new one each time",
                last.reply()
            )
        })
    }

    fn fresh(&self) -> ClaimVerdict {
        if let Some(gap) = self.last_gap() {
            return ClaimVerdict::NotTested(gap);
        }
        let aged = self.expiry.iter().flatten().flat_map(Expiry::uses);
        let aged = aged.map(|it| (it.who(), &it.admission));
        let ended = self
            .ended
            .iter()
            .flatten()
            .map(|it| ("an ended one".to_owned(), it));
        let control = aged.chain(ended).find(|(_, it)| it.is_kept_out());
        let cases: Vec<_> = [&self.first]
            .into_iter()
            .chain(&self.last)
            .map(|it| (String::new(), it))
            .collect();
        let control = ControlEvidence::or_missing(
            control.as_ref(),
            "nothing was refused, so `accepted` may hold for any reply",
        );
        decide(|(who, it)| it.test_let_in(who), &cases, control).or_not_tested()
    }

    fn lives(&self, max: Duration, expiry: &Expiry) -> ClaimVerdict {
        let Expiry {
            early,
            late,
            search,
        } = expiry;
        let is_dead_early = |it: &AgedUse| {
            it.oldest < max && it.admission.attempt.is_like(&early.admission.attempt)
        };
        let doubt = match early.admission.alone() {
            Reception::LetIn | Reception::Unclear(_) => None,
            _ if early.admission.outcome() == AttemptOutcome::Crashed => None,
            _ if early.oldest >= max => Some(format!(
                "{} was refused, but it may have been {} old by then, as `before` or the answer was slow",
                early.who(),
                time(millis(early.oldest))
            )),
            _ if !search.iter().any(is_dead_early) => Some(format!(
                "{} got {}, and no other one confirmed that; run it again",
                early.who(),
                early.admission.brief()
            )),
            _ => self.last_gap(),
        };
        if let Some(doubt) = doubt {
            return ClaimVerdict::NotTested(doubt);
        }
        let control = Some(late).filter(|it| it.admission.is_kept_out());
        let control = ControlEvidence::or_missing(
            control,
            "no old one was refused, so `accepted` may hold for any reply",
        );
        decide(
            |it: &AgedUse| it.admission.test_let_in(&it.who()),
            [early],
            control,
        )
        .or_broken(|_, seen| {
            let is_refused = early.admission.is_kept_out();
            early
                .admission
                .wrongly_kept_out(if is_refused { expiry.found(max) } else { seen })
        })
    }

    fn expires(&self, max: Duration, expiry: &Expiry) -> ClaimVerdict {
        let late = &expiry.late;
        self.refused(&late.who(), &late.admission, || expiry.found(max))
    }

    fn ends(&self, ended: &Result<Admission, String>) -> ClaimVerdict {
        match ended {
            Ok(ended) => self.refused("the same request after `ends`", ended, || {
                format!(
                    "the same request still works after `ends` ({})",
                    ended.brief()
                )
            }),
            Err(reason) => ClaimVerdict::NotTested(reason.clone()),
        }
    }

    /// The verdict on `case`, which must be refused. `works` words the bug if it is not.
    fn refused(&self, who: &str, case: &Admission, works: impl FnOnce() -> String) -> ClaimVerdict {
        let stands_alone = case.is_let_in() || case.outcome() == AttemptOutcome::Crashed;
        if let Some(gap) = self.last_gap().filter(|_| !stands_alone) {
            return ClaimVerdict::NotTested(gap);
        }
        let test = |(who, it): &(&str, &Admission)| it.test_kept_out(who, &[&self.first]);
        decide(
            test,
            [&(who, case)],
            ControlEvidence::Observed(&("a fresh one", &self.first)),
        )
        .or_broken(|_, seen| {
            case.not_kept_out(match case.is_let_in() {
                true => works(),
                false => format!("{seen}, which is not the refusal that `refused` describes"),
            })
        })
    }
}

#[cfg(test)]
mod tests;
