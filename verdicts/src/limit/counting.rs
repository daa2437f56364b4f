//! Finds the way of counting that explains where a target draws the line.

use fencepost_evidence::Bound;
use fencepost_specs::Limit;
use rust_decimal::Decimal;

use super::{
    measure::Measure,
    recipe::{ValueForm, ValueRecipe, is_inside, outward},
    trial::Trials,
};
use crate::attempt::AttemptOutcome;

fn other_measures(limit: &Limit) -> impl Iterator<Item = Measure> {
    (Measure::ALL.into_iter())
        .filter(|it| limit.unit.is_text() && *it != Measure::of_unit(limit.unit))
}

/// The other way of counting that agrees with every acceptance and refusal, given the `failing` form.
pub(super) fn measure_of_all(
    limit: &Limit,
    trials: &Trials,
    failing: ValueForm,
) -> Option<Measure> {
    let answered = || {
        // A target that counts CRLF twice counts a bare line feed once.
        let trials = trials
            .values()
            .filter(|it| (failing, it.recipe.form) != (ValueForm::Crlf, ValueForm::Newlines));
        trials.filter_map(|trial| match trial.outcome() {
            AttemptOutcome::Accepted => Some((trial.value.as_ref()?, true)),
            AttemptOutcome::Refused => Some((trial.value.as_ref()?, false)),
            _ => None,
        })
    };
    other_measures(limit).find(|measure| {
        answered().all(|(value, is_accepted)| {
            is_inside(limit, measure.size_of(value).into()) == is_accepted
        })
    })
}

/// The other way of counting under which `declared` falls between the size `edge` and the next.
pub fn measure_at_edge(
    limit: &Limit,
    trials: &Trials,
    form: ValueForm,
    (bound, declared): (Bound, Decimal),
    edge: Decimal,
) -> Option<Measure> {
    let value = |size| trials.get(&ValueRecipe::new(size, form))?.value.as_ref();
    let (inner, outer) = (value(edge)?, value(edge + outward(limit, bound))?);
    let is_within = |size: u64| match bound {
        Bound::Max => Decimal::from(size) <= declared,
        Bound::Min => Decimal::from(size) >= declared,
    };
    other_measures(limit).find(|it| is_within(it.size_of(inner)) && !is_within(it.size_of(outer)))
}
