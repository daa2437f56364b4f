//! Tries `works` with the good value and with the longest ones that were accepted.

use fencepost_specs::{Scope, Steps, Value};
use fencepost_verdicts::{
    AttemptOutcome, Cause, StepError,
    limit::{LimitObservations, ValueForm, ValueRecipe, WorksReply, WorksTrial, is_inside},
};
use rust_decimal::Decimal;

use super::{prober::Prober, values};
use crate::running::{CaseRun, StepOptions, ValueMaker};

/// Letters of several bytes reach a cut at so many bytes where plain ones do not.
const FORMS: [ValueForm; 3] = [ValueForm::Plain, ValueForm::TwoByte, ValueForm::Astral];

impl Prober<'_> {
    /// Adds the trials of `works` to `seen`, up to the first that does not hold.
    pub async fn try_works(&self, works: &Steps, seen: &mut LimitObservations<'_>) {
        let longest = |form| {
            let accepted = self.trials.values().filter(|it| {
                it.recipe.form == form
                    && it.is_taken_whole()
                    && is_inside(self.limit, it.recipe.size)
            });
            accepted.map(|it| it.recipe).max_by_key(|it| it.size)
        };
        let good = ValueRecipe::plain(self.good_size());
        let others = FORMS
            .into_iter()
            .filter_map(longest)
            .filter(|it| *it != good);
        for recipe in [good].into_iter().chain(others) {
            let mut trial = self.works_trial(works, recipe).await;
            // A no may be a hiccup. A wrong yes stands.
            if !trial.same.worked() {
                trial = self.works_trial(works, recipe).await;
            }
            if trial.is_cut() && recipe.form == ValueForm::Plain && recipe != good {
                seen.working_size = self.find_cut(works, good.size, recipe.size).await;
            }
            if !seen.works.push_mut(trial).holds() {
                return;
            }
        }
    }

    /// The longest value whose last character counts. That of `whole` does, and that of `cut` does not.
    async fn find_cut(
        &self,
        works: &Steps,
        mut whole: Decimal,
        mut cut: Decimal,
    ) -> Option<Decimal> {
        while cut - whole > Decimal::ONE {
            let middle = ((whole + cut) / Decimal::TWO).floor();
            match self.works_trial(works, ValueRecipe::plain(middle)).await {
                trial if trial.holds() => whole = middle,
                trial if trial.is_cut() => cut = middle,
                _ => return None,
            }
        }
        Some(whole)
    }

    async fn works_trial(&self, works: &Steps, recipe: ValueRecipe) -> WorksTrial {
        let mut case = self.context.case(format!("works {}", recipe.size));
        let trial = match self.send_accepted(&mut case, recipe).await {
            Ok(value) => {
                let mut letters: Vec<_> = value.chars().collect();
                let mut try_with =
                    async |letters: &[char]| self.use_value(&mut case, works, letters).await;
                let right = letters.clone();
                letters.last_mut().into_iter().for_each(change);
                // The wrong one goes first, since the right one may use the value up.
                let last_changed = try_with(&letters).await;
                let mut trial = WorksTrial::new(recipe, try_with(&right).await, last_changed);
                if trial.last_changed.worked() {
                    letters.first_mut().into_iter().for_each(change);
                    trial.first_changed = Some(try_with(&letters).await);
                }
                trial
            }
            Err(error) => WorksTrial::new(recipe, Err(&error).into(), Err(&error).into()),
        };
        case.end().await;
        trial
    }

    async fn send_accepted(
        &self,
        case: &mut CaseRun<'_>,
        recipe: ValueRecipe,
    ) -> Result<String, StepError> {
        let (context, limit) = (self.context, self.limit);
        case.scope.set("n", Value::number(recipe.size));
        let maker = ValueMaker {
            needs: &limit.filler.names(),
            make: &|scope: &Scope| values::make(limit, recipe, None, scope),
        };
        case.prepare(context.prelude, Some(maker)).await?;
        let options = StepOptions::default();
        let (attempt, _) = context
            .attempt(case, &limit.send, &limit.answers, options)
            .await?;
        match case
            .scope
            .get("value")
            .filter(|_| attempt.outcome() == AttemptOutcome::Accepted)
        {
            Some(value) => Ok(value.to_text().to_string()),
            None => Err(StepError::new(
                Cause::WrongAnswer,
                format!(
                    "no turn, because the value was {} this time",
                    attempt.note()
                ),
            )),
        }
    }

    async fn use_value(
        &self,
        case: &mut CaseRun<'_>,
        works: &Steps,
        letters: &[char],
    ) -> WorksReply {
        case.set_value(String::from_iter(letters).as_str().into());
        let (_, made_from_it) = self.context.prelude.vars.split(["value".to_owned()].into());
        let sent = match case.define(&made_from_it) {
            Ok(()) => case.send(works, &StepOptions::default()).await,
            Err(error) => Err(error),
        };
        sent.iter()
            .for_each(|result| self.context.notes.keep(case.evidence(result)));
        sent.as_ref().into()
    }
}

/// Makes `letter` another of its sort, which a rule about the sorts would take as well.
fn change(letter: &mut char) {
    *letter = match *letter {
        'z' => 'y',
        'Z' => 'Y',
        '9' => '8',
        plain if plain.is_ascii_alphanumeric() => char::from(plain as u8 + 1),
        '!' => '?',
        other if other.is_ascii() => '!',
        // Only the last byte differs.
        wide => char::from_u32(u32::from(wide) ^ 2).unwrap_or('x'),
    };
}
