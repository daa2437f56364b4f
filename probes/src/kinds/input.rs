//! `[[input]]`: odd values get a clean answer.

use fencepost_evidence::CaseResult;
use fencepost_specs::{Input, Scope, Value};
use itertools::Itertools;

use super::{
    Context,
    each::Each,
    offer::{Offer, Took, last_control_failed, without_last_control},
};
use crate::{
    finding::{Conclusion, Entry, Finding},
    running::{Case, How, Maker, Obstacle},
};

pub(super) async fn run(context: Context<'_>, input: &Input) -> Result<Finding, String> {
    let each = Each::list(context, &input.each).await?;
    let mut control = offer_good(context, input, "control")
        .await
        .as_control("the good value")?;
    let labels = each.labels(context);
    let mut offers = Vec::new();
    for (index, label) in labels.iter().enumerate() {
        let mut case = context.case(label);
        let prepared = each.prepare(&mut case, context.prelude, index).await;
        let mut offer = finish(case, prepared, input).await;
        match offer.took {
            Took::Both => return Err(offer.note),
            Took::Silent => {
                offer.explain_silence(&offer_good(context, input, "control after no answer").await)
            }
            _ => {}
        }
        if offers.push_mut(offer).took == Took::Died {
            break;
        }
    }
    let last = offer_good(context, input, "last control").await;

    let judge = |(index, (value, label)): (usize, (&Value, &String))| match offers.get(index) {
        Some(offer) if last.took == Took::Accepted => judge(value, label, offer),
        Some(offer) => without_last_control(judge(value, label, offer), offer.took, &last),
        None => Conclusion::NotTested("the target had died".to_owned()),
    };
    let conclusions: Vec<_> = each
        .values
        .iter()
        .zip(&labels)
        .enumerate()
        .map(judge)
        .collect();
    let with = |result| {
        conclusions
            .iter()
            .zip(&labels)
            .filter(move |(case, _)| case.result() == result)
            .map(|(_, label)| label)
    };
    let mut conclusion = Conclusion::of_all(
        conclusions.iter(),
        format!(
            "every value got a clean answer ({} tried)",
            with(CaseResult::Pass).count()
        ),
    );
    if with(CaseResult::Fail).nth(1).is_some() {
        conclusion.add_note(&format!(
            "it also fails on {}",
            with(CaseResult::Fail).skip(1).take(8).format(", ")
        ));
    }
    if let (CaseResult::Pass, unsent @ 1..) =
        (conclusion.result(), with(CaseResult::NotApplicable).count())
    {
        conclusion.add_note(&format!("{unsent} could not be sent"));
    }
    if conclusion.result() == CaseResult::Pass && !offers.iter().any(|it| it.took == Took::Refused)
    {
        conclusion.add_note("none was refused");
    }
    if last.took != Took::Accepted && conclusion.result() != CaseResult::Fail {
        (conclusion, control.said_no) = (Conclusion::NotTested(last_control_failed(&last)), false);
    }
    let cases = conclusions
        .iter()
        .zip(&labels)
        .map(|(case, label)| case.as_case(label))
        .collect();
    Ok(Entry::new(conclusion, control, cases).into())
}

async fn offer_good(context: Context<'_>, input: &Input, label: &str) -> Offer {
    let mut case = context.case(label);
    case.scope.set("index", Value::number(0));
    let make = |scope: &Scope| Ok(input.good.render(scope)?);
    let prepared = case
        .prepare(
            context.prelude,
            Some(Maker {
                needs: &input.good.names(),
                make: &make,
            }),
        )
        .await;
    finish(case, prepared, input).await
}

async fn finish(mut case: Case<'_>, prepared: Result<(), Obstacle>, input: &Input) -> Offer {
    let offer = match prepared {
        Ok(()) => Offer::make(&mut case, &input.send, &input.answers, &How::default())
            .await
            .map(|(offer, _)| offer),
        Err(obstacle) => Err(obstacle),
    };
    case.end().await;
    offer.unwrap_or_else(Offer::from)
}

fn judge(value: &Value, label: &str, offer: &Offer) -> Conclusion {
    let note = offer.note.clone();
    match offer.took {
        // Accepting is a clean answer to any other value, but a pass here would hide the worst result.
        Took::Accepted if matches!(value, Value::Forged { .. }) => offer
            .fail(format!("accepts a forged token ({label})"), |rubric| {
                format!("a forged token is refused ({})", rubric.refusal())
            }),
        Took::Accepted | Took::Refused => Conclusion::Pass(note),
        Took::NotSent => Conclusion::NotApplicable(note),
        took if took.is_evidence() => offer.fail(format!("{label} gets {note}"), |rubric| {
            format!(
                "{label} is accepted ({}) or refused ({})",
                rubric.accepted,
                rubric.refusal()
            )
        }),
        _ => Conclusion::NotTested(format!("{label}: {note}")),
    }
}
