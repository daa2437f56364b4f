//! What a limit has seen, and what of that counts against the app.

use fencepost_evidence::Bound;
use fencepost_specs::Limit;
use rust_decimal::Decimal;

use super::{
    assess::LimitFlaw,
    diagnosis::Edge,
    measure::Measure,
    precheck::Precheck,
    recipe::{LimitCase, Side, ValueForm},
    stored::Kept,
    trial::{Trial, Trials, amount},
    works::WorksTrial,
};
use crate::{
    attempt::{Attempt, AttemptOutcome},
    blame::{Frequency, RealAcceptances},
    claim::{ClaimKind, of_limit},
    proof::ClaimVerdict,
    reads::{self, WrongType},
};

/// All that a limit saw, besides its searches' trials.
#[derive(Debug)]
#[non_exhaustive]
pub struct LimitObservations<'l> {
    /// The promise.
    pub limit: &'l Limit,
    /// Each case, in order.
    pub cases: Vec<TriedCase>,
    /// The good value, sent last.
    pub last: Option<Attempt>,
    /// A wrongly accepted value, sent to a path that cannot exist.
    pub made_up_path: Option<Attempt>,
    /// A value of the wrong type.
    pub wrong_type: WrongType,
    /// Where the search from the first failing case ended.
    pub edge: Edge,
    /// What a limit that `upto` found counts.
    pub measure: Option<Measure>,
    /// What `works` made of the good value, and then of the longest ones.
    pub works: Vec<WorksTrial>,
    /// How much of a value counts there, if not all of it does.
    pub working_size: Option<Decimal>,
    pub(super) good: TriedCase,
    /// The variants that do not apply, each with the reason.
    pub(super) skipped: Vec<(ValueForm, String)>,
    /// Those of them that the target takes and rewrites.
    pub(super) rewritten: Vec<ValueForm>,
    /// The last plain size that `upto` saw accepted before the first refusal.
    pub(super) largest_accepted: Option<Decimal>,
}

/// A case, and how it was taken.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TriedCase {
    /// The case.
    pub case: LimitCase,
    /// The first time.
    pub trial: Trial,
    /// Each further time, if it failed.
    pub repeats: Vec<Trial>,
    /// Where the trouble ends again, further up under `upto`.
    pub(super) clean_again: Option<Decimal>,
}

impl TriedCase {
    /// `case`, tried once.
    pub fn new(case: LimitCase, trial: Trial) -> Self {
        Self {
            case,
            trial,
            repeats: Vec::new(),
            clean_again: None,
        }
    }

    /// What is wrong with its first trial, unless a second look clears it.
    pub fn flaw(&self, limit: &Limit) -> Option<LimitFlaw> {
        self.case.flaw(limit, &self.trial)
    }

    /// Whether it failed every time.
    pub fn fails_steadily(&self, limit: &Limit) -> bool {
        self.frequency(limit).is_steady()
    }

    pub(super) fn frequency(&self, limit: &Limit) -> Frequency {
        // A repeat that could not be made, or that was throttled, says nothing either way.
        let repeats = self.repeats.iter().filter(|it| it.outcome().is_evidence());
        Frequency::of(repeats.map(|trial| self.case.flaw(limit, trial).is_some()))
    }

    /// Whether there is such a case to try.
    pub(super) fn is_applicable(&self, limit: &Limit) -> bool {
        let LimitCase { recipe, side, .. } = self.case;
        let is_optional = recipe.form != ValueForm::Plain
            || side == Side::Far
            || recipe.size < limit.unit.least();
        match self.trial.outcome() {
            outcome if side == Side::Unbounded => outcome.is_evidence(),
            outcome => outcome != AttemptOutcome::NotSent || !is_optional,
        }
    }
}

impl<'l> LimitObservations<'l> {
    /// Starts from the trial of the good value.
    pub fn new(limit: &'l Limit, good: Trial) -> Self {
        let case = LimitCase::new("control".to_owned(), Bound::Max, good.recipe, Side::Inside);
        Self {
            limit,
            cases: Vec::new(),
            last: None,
            made_up_path: None,
            wrong_type: WrongType::NotSent,
            edge: Edge::Unknown,
            measure: None,
            works: Vec::new(),
            working_size: None,
            good: TriedCase::new(case, good),
            skipped: Vec::new(),
            rewritten: Vec::new(),
            largest_accepted: None,
        }
    }

    /// Notes that `form` does not apply, as `trial` shows. With no trial, no such value fits the range.
    pub fn skip(&mut self, form: ValueForm, trial: Option<&Trial>) {
        let reason = trial.map_or(
            "the range is too narrow for such a value".to_owned(),
            |trial| {
                format!(
                    "the target does not take such values: {}",
                    trial.note(self.limit)
                )
            },
        );
        self.rewritten.extend(
            trial
                .filter(|it| Precheck::of(self.limit, it) == Precheck::Rewritten)
                .map(|_| form),
        );
        self.skipped.push((form, reason));
    }

    /// The case that stands for the `rungs` of `upto`: the first that is wrong, or else the first that
    /// proves nothing, or else the last.
    pub fn case_of_climb(&mut self, rungs: Vec<Trial>) -> Option<TriedCase> {
        let limit = self.limit;
        let form = rungs.first()?.recipe.form;
        if form == ValueForm::Plain {
            let refused = rungs
                .iter()
                .position(|it| it.outcome() != AttemptOutcome::Accepted);
            let accepted = refused.and_then(|index| rungs.get(index.checked_sub(1)?));
            self.largest_accepted = accepted.map(|it| it.recipe.size);
        }
        let case = |trial: Trial| {
            let side = match limit.max {
                Some(max) if trial.recipe.size > max => Side::Far,
                Some(_) => Side::Inside,
                None => Side::Open,
            };
            TriedCase::new(
                LimitCase::new(form.case_name(Some("upto")), Bound::Max, trial.recipe, side),
                trial,
            )
        };
        let mut cases: Vec<_> = rungs.into_iter().map(case).collect();
        let is_unclear = |it: &TriedCase| it.case.is_unclear(limit, &it.trial);
        let worst = cases.iter().position(|it| it.flaw(limit).is_some());
        let index = worst
            .or_else(|| cases.iter().position(is_unclear))
            .unwrap_or(cases.len() - 1);
        let clean = cases
            .iter()
            .skip(index + 1)
            .find(|it| it.flaw(limit).is_none() && !is_unclear(it));
        let clean_again = clean.map(|it| it.case.recipe.size);
        Some(TriedCase {
            clean_again,
            ..cases.swap_remove(index)
        })
    }

    /// The limit that `upto` found, if the spec declares none and nothing is wrong.
    pub fn discovered(&self) -> Option<Decimal> {
        let is_sound = |it: &TriedCase| {
            !it.is_applicable(self.limit)
                || it.flaw(self.limit).is_none() && self.doubt(it).is_none()
        };
        self.largest_accepted
            .filter(|_| self.limit.max.is_none() && self.cases.iter().all(is_sound))
    }

    /// The first case that counts against the app, and what is wrong with it.
    pub fn first_failure(&self) -> Option<(&TriedCase, LimitFlaw)> {
        self.failures().next()
    }

    pub(super) fn failures(&self) -> impl Iterator<Item = (&TriedCase, LimitFlaw)> {
        let flawed = self
            .cases
            .iter()
            .filter_map(|it| Some((it, it.flaw(self.limit)?)));
        flawed.filter(|(case, _)| self.doubt(case).is_none())
    }

    /// Whether only a value of the wrong type can still show that the app reads the value.
    pub fn needs_wrong_type(&self, trials: &Trials) -> bool {
        of_limit(self.limit).contains(&ClaimKind::Reads.into())
            && self.first_failure().is_none()
            && self.reads_by_values(trials).is_none()
    }

    pub(super) fn reads_by_values(&self, trials: &Trials) -> Option<ClaimVerdict> {
        let mut trials: Vec<_> = trials.values().collect();
        trials.sort_by_key(|trial| trial.attempt.exchange());
        let good = &self.good.trial;
        reads::shown_by_values(&good.attempt, trials.iter().map(|trial| &trial.attempt)).or_else(
            || {
                let other = trials.iter().find(|it| {
                    it.kept() == Some(Kept::Whole) && it.recipe.size != good.recipe.size
                })?;
                Some(reads::came_back(
                    &good.recipe.size,
                    &other.recipe.size,
                    "`stored`",
                ))
            },
        )
    }

    /// Why `tried` proves nothing either way.
    pub(super) fn doubt(&self, tried: &TriedCase) -> Option<String> {
        let (limit, TriedCase { case, trial, .. }) = (self.limit, tried);
        let flaw = tried.flaw(limit);
        let last_gap = || {
            reads::last_control_gap(self.last.as_ref()).filter(|_| !trial.outcome().stands_alone())
        };
        let doubt = match flaw {
            None if case.is_unclear(limit, trial) => Some(trial.note(limit)),
            _ if let Some(gap) = last_gap() => return Some(gap),
            // What is stored shows that the value arrived, whatever the reply looks like.
            Some(LimitFlaw::WronglyAccepted)
                if matches!(trial.kept(), Some(Kept::Whole | Kept::Resized(_))) =>
            {
                None
            }
            Some(LimitFlaw::WronglyAccepted) => {
                self.real_acceptances()
                    .doubt("accepted", &trial.attempt, || self.refuses_past(case))
            }
            Some(flaw) if !flaw.stands_once(trial) => {
                tried.frequency(limit).doubt(&trial.note(limit))
            }
            _ => None,
        };
        doubt.map(|doubt| {
            format!(
                "{} ({}): {doubt}",
                case.name,
                amount(limit, case.recipe.size)
            )
        })
    }

    fn real_acceptances(&self) -> RealAcceptances<'_> {
        let inside = self
            .cases
            .iter()
            .filter(|it| it.case.side == Side::Inside && it.trial.is_taken_whole());
        RealAcceptances {
            good: &self.good.trial.attempt,
            others: inside.map(|it| &it.trial.attempt).collect(),
            made_up_path: self.made_up_path.as_ref(),
        }
    }

    /// Whether a value at least as far out as that of `case` was refused.
    fn refuses_past(&self, case: &LimitCase) -> bool {
        let is_past = |size: Decimal| match case.bound {
            Bound::Min => size <= case.recipe.size,
            Bound::Max => size >= case.recipe.size,
        };
        self.cases
            .iter()
            .any(|it| it.trial.outcome() == AttemptOutcome::Refused && is_past(it.case.recipe.size))
    }
}
