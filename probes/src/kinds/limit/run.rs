//! The order in which a limit's values are sent.

use fencepost_evidence::Bound;
use fencepost_specs::{Limit, Over, Variant};
use fencepost_verdicts::{
    AttemptOutcome, Judgement,
    limit::{
        Coverage, Edge, LimitCase, LimitFlaw, LimitObservations, Precheck, Trial, TriedCase,
        ValueForm, ValueRecipe, amount,
    },
};
use rust_decimal::Decimal;

use super::{cases, prober::Prober};
use crate::{
    kinds::{attempt::REPEATS, context::ProbeContext},
    running::Addressing,
};

pub(super) struct LimitRun<'r> {
    prober: Prober<'r>,
    seen: LimitObservations<'r>,
    checkpoints: Checkpoints,
}

/// Whether a failing case stays in the report if the run is interrupted.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Checkpoints {
    Kept,
    /// Another run of the cases may still clear it.
    NotYet,
}

impl<'r> LimitRun<'r> {
    /// Sends the good value and every case. An error says why nothing can be tested.
    pub async fn try_cases(
        context: ProbeContext<'r>,
        limit: &'r Limit,
        checkpoints: Checkpoints,
    ) -> Result<Self, String> {
        let mut prober = Prober::new(context, limit)
            .await
            .map_err(|error| error.reason)?;
        let mut good = find_good_value(&mut prober).await;
        // A spec may rely on the very letters that its alphabet starts with.
        if good.is_err() && prober.serial.take().is_some() {
            good = find_good_value(&mut prober).await;
        }
        let good = good?;
        let mut run = Self {
            prober,
            seen: LimitObservations::new(limit, good),
            checkpoints,
        };
        run.try_each(cases::around_bounds(limit)).await?;
        let is_bounded = cases::bounds(limit).next().is_some();
        let mut applying = Vec::new();
        for form in cases::forms(limit, context.prelude) {
            if is_bounded || form == ValueForm::Arrays {
                applying.extend(run.try_form(form).await?);
            }
        }
        let is_wide = |it: &&ValueRecipe| matches!(it.form, ValueForm::TwoByte | ValueForm::Astral);
        if let Some(widest) = applying
            .iter()
            .rfind(is_wide)
            .filter(|_| run.seen.cases.iter().all(|it| it.flaw(limit).is_none()))
        {
            run.try_each(cases::shifted(limit, widest.form)).await?;
        }
        run.prober.limit_waiting();
        run.try_each(cases::far(
            limit,
            run.prober.good_size(),
            run.prober.smallest,
        ))
        .await?;
        if let Some(upto) = limit.upto {
            let arrays = applying
                .into_iter()
                .filter(|it| it.form == ValueForm::Arrays);
            for start in [ValueRecipe::plain(run.prober.good_size())]
                .into_iter()
                .chain(arrays)
            {
                let rungs = run.prober.climb(start.form, start.size, upto).await;
                if let Some(case) = run.seen.case_of_climb(rungs) {
                    run.add(case).await;
                }
            }
        }
        run.seen.last = Some(run.prober.good_value("last control").await);
        Ok(run)
    }

    /// Whether a case went otherwise than promised.
    pub fn has_trouble(&self) -> bool {
        let limit = self.seen.limit;
        let refuses_early = limit.max.is_none()
            && self
                .seen
                .discovered()
                .is_some_and(|size| size == Decimal::ONE);
        refuses_early
            || self.seen.cases.iter().any(|it| {
                it.flaw(limit).is_some()
                    || it.trial.has_left_something_wrong() && limit.over == Over::Refuse
            })
    }

    /// Whether a list of more than one item was accepted.
    pub fn took_several_items(&self) -> bool {
        (self.prober.trials.values())
            .any(|it| it.recipe.size > Decimal::ONE && it.outcome() == AttemptOutcome::Accepted)
    }

    /// Searches from the first failing case, or finds out what is still unknown, and judges.
    pub async fn finish(mut self) -> Judgement {
        let (context, limit) = (self.prober.context, self.seen.limit);
        self.checkpoints = Checkpoints::Kept;
        self.prober.limit_waiting();
        if let Some((tried, flaw)) = self.seen.first_failure() {
            self.checkpoint();
            let TriedCase { case, .. } = tried;
            let is_alive = self
                .seen
                .last
                .as_ref()
                .is_some_and(|it| it.outcome() == AttemptOutcome::Accepted);
            if is_alive
                && tried.fails_steadily(limit)
                && flaw != LimitFlaw::KeptInPart
                && case.recipe.coverage == Coverage::Full
            {
                self.seen.edge = self
                    .prober
                    .find_edge(flaw, case.recipe, case.bound, case.declared(limit))
                    .await;
            }
        } else if let Some(largest) = self.seen.discovered() {
            if self.prober.confirm_discovery(largest).await {
                self.seen.measure = self.prober.discover_measure(largest).await;
            } else {
                self.seen.edge = Edge::Unstable;
            }
        }
        if let Some(works) = limit
            .works
            .as_ref()
            .filter(|_| self.seen.first_failure().is_none())
        {
            self.prober.try_works(works, &mut self.seen).await;
        }
        if self.seen.needs_wrong_type(&self.prober.trials) {
            let good = self.prober.good.as_ref().and_then(Trial::value);
            self.seen.wrong_type = context
                .try_wrong_type(&limit.send, &limit.answers, good)
                .await;
        }
        self.seen.judge(context.name, &self.prober.trials)
    }

    fn checkpoint(&self) {
        let context = self.prober.context;
        if self.checkpoints == Checkpoints::Kept {
            context.checkpoint(self.seen.judge(context.name, &self.prober.trials));
        }
    }

    async fn try_each(&mut self, cases: Vec<LimitCase>) -> Result<(), String> {
        for case in cases {
            let trial = self.prober.new_trial(&case.name, case.recipe).await;
            if trial.outcome() == AttemptOutcome::Both {
                return Err(trial.attempt.note().to_owned());
            }
            self.add(TriedCase::new(case, trial)).await;
        }
        Ok(())
    }

    /// Adds a case. If it looks wrong, it is first sent again, and to a path that cannot exist.
    async fn add(&mut self, mut tried: TriedCase) {
        let (limit, recipe) = (self.seen.limit, tried.case.recipe);
        let Some(flaw) = tried.flaw(limit) else {
            return self.seen.cases.push(tried);
        };
        let has_failed = self
            .seen
            .cases
            .iter()
            .any(|it| it.flaw(limit).is_some() && it.fails_steadily(limit));
        let repeats = if has_failed {
            usize::from(!flaw.stands_once(&tried.trial))
        } else {
            REPEATS
        };
        let unlimited = self.prober.wait_left.is_none();
        if unlimited {
            self.prober.limit_waiting();
        }
        for _ in 0..repeats {
            tried.repeats.push(
                self.prober
                    .repeat(&format!("{} again", tried.case.name), recipe)
                    .await,
            );
        }
        self.prober.wait_left.take_if(|_| unlimited);
        if flaw == LimitFlaw::WronglyAccepted
            && tried.trial.attempt.is_accepted_with_a_page()
            && self.seen.made_up_path.is_none()
        {
            self.seen.made_up_path = Some(
                self.prober
                    .run("made-up path", recipe, Addressing::MadeUp)
                    .await
                    .attempt,
            );
        }
        self.seen.cases.push(tried);
        self.checkpoint();
    }

    /// Tries both sides of each bound in `form`, if the target takes that form at all. If so, it gives
    /// the small value that showed it.
    async fn try_form(&mut self, form: ValueForm) -> Result<Option<ValueRecipe>, String> {
        let (limit, smallest, name) = (self.seen.limit, self.prober.smallest, form.case_name(None));
        let roomy = cases::precheck(limit, form, self.prober.good_size(), smallest);
        let Some(recipe) = roomy.or_else(|| cases::narrow_precheck(limit, form, smallest)) else {
            self.seen.skip(form, None);
            return Ok(None);
        };
        let trial = self.prober.new_trial(&name, recipe).await;
        match Precheck::of(limit, &trial) {
            Precheck::Applies => {
                self.try_each(cases::both_sides(limit, form)).await?;
                return Ok(Some(recipe));
            }
            Precheck::IsACase => {
                let bound = limit.max.map_or(Bound::Min, |_| Bound::Max);
                self.add(TriedCase::new(
                    LimitCase::near(limit, name, bound, recipe),
                    trial,
                ))
                .await;
            }
            _ => {
                // A target that counts another unit refuses that value too, and accepts one of another size.
                let is_ambiguous = roomy.is_none()
                    && form.variant() == Some(Variant::Wide)
                    && trial.outcome().is_refusal();
                for case in cases::miscounted(limit, recipe, smallest)
                    .into_iter()
                    .filter(|_| is_ambiguous)
                {
                    let other = self.prober.new_trial(&case.name, case.recipe).await;
                    if !other.outcome().is_refusal() {
                        self.add(TriedCase::new(case, other)).await;
                        return Ok(None);
                    }
                }
                self.seen.skip(form, Some(&trial));
            }
        }
        Ok(None)
    }
}

/// Finds a value that is accepted, that comes back whole, and that `unchanged` notices.
async fn find_good_value(prober: &mut Prober<'_>) -> Result<Trial, String> {
    let (limit, mut first_gap) = (prober.limit, None);
    for size in cases::good_sizes(limit, prober.smallest) {
        let trial = prober
            .run("control", ValueRecipe::plain(size), Addressing::AsWritten)
            .await;
        let Some(gap) = trial.control_gap(limit) else {
            prober.trials.insert(trial.recipe, trial.clone());
            return Ok(prober.good.insert(trial).clone());
        };
        first_gap.get_or_insert(gap);
        if !trial.is_taken_whole() && !trial.outcome().is_refusal() {
            break;
        }
    }
    Err(first_gap.unwrap_or_else(|| {
        format!(
            "`shape` alone takes {}, so no value fits within the limit; shorten \
                `shape`",
            amount(limit, prober.smallest)
        )
    }))
}
