//! `[[alike]]`: sends `a` and `b` in turn, as often as it takes to time them.

use fencepost_specs::{Alike, Steps, Value};
use fencepost_verdicts::{
    Judgement, StepResult,
    alike::{AlikeObservations, Round},
};

use super::context::ProbeContext;
use crate::running::{CaseRun, StepOptions};

/// Where the noise hides the result, up to this many times `samples` are taken.
const MOST_BATCHES: u64 = 3;

pub(super) async fn run(context: ProbeContext<'_>, alike: &Alike) -> Judgement {
    let spends = (alike.a.iter().chain(alike.b.iter())).any(|step| step.spends.is_some());
    let mut seen = AlikeObservations::new(alike);
    for index in 0..alike.samples * if spends { 1 } else { MOST_BATCHES } {
        let is_new_batch = index > 0 && index.is_multiple_of(alike.samples);
        if !seen.is_open() || is_new_batch && !seen.is_noisy() {
            break;
        }
        let mut case = context.case(format!("sample {}", index + 1));
        case.scope.set("index", Value::number(index));
        case.scope.set("attempt", Value::number(index + 1));
        match round(context, alike, &mut case, index, &seen).await {
            Ok(round) => seen.add(&round, &context.masker()),
            Err(reason) => seen.stop(reason),
        }
        case.end().await;
        context
            .notes
            .forget(0, |line| seen.exchange() == Some(line));
    }
    seen.judge()
}

async fn round(
    context: ProbeContext<'_>,
    alike: &Alike,
    case: &mut CaseRun<'_>,
    index: u64,
    seen: &AlikeObservations<'_>,
) -> Result<Round, String> {
    case.prepare(context.prelude, None)
        .await
        .map_err(|error| error.reason)?;
    // Each starts with the same cookies, or only the first would be given those that any visitor gets.
    let cookies = context.runner.drivers.cookies();
    let saved = cookies.to_saved();
    let ask = async |name: &str, steps: &Steps| {
        cookies.restore(&saved);
        ask(context, case, name, steps).await
    };
    // Each goes first in turn, so that warming up and drifting favour neither.
    let mut round = if index.is_multiple_of(2) {
        Round::new(ask("a", &alike.a).await?, ask("b", &alike.b).await?)
    } else {
        let b = ask("b", &alike.b).await?;
        Round::new(ask("a", &alike.a).await?, b)
    };
    if round.needs_second_look(alike) {
        round.again = Some((ask("a", &alike.a).await?, ask("b", &alike.b).await?));
    }
    if seen.needs_control() && round.gap().is_none() {
        round.control = Some(ask("control", &alike.control).await?);
    }
    Ok(round)
}

/// The answer to `steps`, whose captures stay their own.
async fn ask(
    context: ProbeContext<'_>,
    case: &CaseRun<'_>,
    name: &str,
    steps: &Steps,
) -> Result<StepResult, String> {
    let mut case = case.clone();
    case.label = format!("{} {name}", case.label);
    let sent = case.send(steps, &StepOptions::default()).await;
    let result = sent.map_err(|error| format!("in `{name}`, {}", error.reason))?;
    if result.observation.answer().is_none() {
        return Err(format!("`{name}` got {}", result.exchange.reply));
    }
    context.notes.keep(case.evidence(&result));
    Ok(result)
}
