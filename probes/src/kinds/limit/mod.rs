//! `[[limit]]`: the good value, the cases, the good value again, and after a failure the search.

mod bisect;
mod cases;
mod prober;
mod run;
mod search;
#[cfg(test)]
mod testing;
mod values;
mod works;

use fencepost_specs::{Limit, Unit};
use fencepost_verdicts::{Judgement, limit::not_tested};

use super::context::ProbeContext;
use run::{Checkpoints, LimitRun};

pub(super) async fn run(context: ProbeContext<'_>, limit: &Limit) -> Judgement {
    // An app may drop or refuse an item that it has already, and then a list of equal ones proves nothing.
    let filler = limit
        .filler
        .with_distinct_items()
        .filter(|_| limit.unit == Unit::Items);
    let distinct = filler.map(|filler| Limit {
        filler,
        ..limit.clone()
    });
    let checkpoints = if distinct.is_some() {
        Checkpoints::NotYet
    } else {
        Checkpoints::Kept
    };
    let mut run = LimitRun::try_cases(context, limit, checkpoints).await;
    if let Some(distinct) = distinct
        .as_ref()
        .filter(|_| run.as_ref().map_or(true, LimitRun::has_trouble))
        && let Ok(again) = LimitRun::try_cases(context, distinct, Checkpoints::NotYet).await
        && again.took_several_items()
    {
        run = Ok(again);
    }
    match run {
        Ok(run) => run.finish().await,
        Err(reason) => not_tested(limit, reason),
    }
}
