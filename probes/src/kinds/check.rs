//! `[[check]]`: sends the control that its author wrote, and then the case.

use fencepost_evidence::CaseResult;
use fencepost_specs::{Check, Prelude, Steps, Value};
use fencepost_verdicts::{
    Issued, Judgement, StepError,
    check::{CheckAnswer, CheckObservations},
};

use super::{context::ProbeContext, each::Each, unchanged::FirstReading};
use crate::running::{BugEvidence, CaseRun, EarlyCrash, Polling, StepOptions};

struct CheckRun<'r> {
    context: ProbeContext<'r>,
    check: &'r Check,
    each: Option<Each<'r>>,
}

#[derive(Clone, Copy, PartialEq)]
enum CheckRole {
    Case,
    Control,
}

pub(super) async fn run(context: ProbeContext<'_>, check: &Check) -> Judgement {
    let each = match &check.each {
        Some(source) => match Each::list(context, source).await {
            Ok(each) => Some(each),
            Err(reason) => return Judgement::not_tested(reason),
        },
        None => None,
    };
    let labels = each
        .as_ref()
        .map_or(vec!["check".to_owned()], |each| each.labels(context));
    let sets_value = check
        .control
        .overrides
        .defined()
        .any(|name| name == "value");
    let run = CheckRun {
        context,
        check,
        each,
    };
    let mut seen = CheckObservations::new(check, context.prelude);
    let (mut shared_control, mut has_failed) = (None, false);
    for (index, label) in labels.iter().enumerate() {
        // After the control has made its change, the same change by the case could not be seen.
        let early = match check.unchanged {
            Some(_) => Some(run.case(index, label).await),
            None => None,
        };
        let control = match shared_control.take().filter(|_| sets_value) {
            Some(control) => control,
            None => run.control(index).await,
        };
        match shared_control.insert(control) {
            Ok(control) => {
                let (asked, issued, evidence) = match early {
                    Some(asked) => asked,
                    None => run.case(index, label).await,
                };
                let result = seen.add(label, asked.as_ref(), control, &issued, &context.masker());
                if result == CaseResult::Fail {
                    evidence.into_iter().for_each(|it| context.notes.keep(it));
                    if !std::mem::replace(&mut has_failed, true) {
                        context.checkpoint(seen.judge());
                    }
                }
            }
            Err(reason) => seen.add_without_control(label, reason),
        }
    }
    seen.judge()
}

impl CheckRun<'_> {
    async fn ask(
        &self,
        case: &mut CaseRun<'_>,
        (prelude, send): (&Prelude, &Steps),
        index: usize,
        options: StepOptions<'_>,
        role: CheckRole,
    ) -> Result<CheckAnswer, StepError> {
        match &self.each {
            Some(each) if prelude.vars.defined().any(|name| name == "value") => {
                // The control's own `value` may be made from the case's.
                case.scope.set("index", Value::number(index));
                each.values
                    .get(index)
                    .into_iter()
                    .for_each(|value| case.set_value(value.clone()));
                case.prepare(prelude, None).await?;
            }
            Some(each) => each.prepare(case, prelude, index).await?,
            None => case.prepare(prelude, None).await?,
        }
        // It cannot be rendered yet if it is made from what `send` captures.
        let expect = &self.check.expect;
        let is_known = expect.names().is_disjoint(&send.captured());
        let early = expect.render(&case.scope).ok().filter(|_| is_known);
        let polling = early.as_ref().map_or(Polling::OrLater(expect), Polling::Or);
        let baseline = match &self.check.unchanged {
            Some(lookup) => Some(FirstReading::take(case, lookup).await?),
            None => None,
        };
        let result = case.send(send, &StepOptions { polling, ..options }).await?;
        let mut answer = CheckAnswer::new(result, self.check.expect.render(&case.scope)?);
        let refused = self.check.refused.as_ref();
        answer.refused = refused.map(|it| it.render(&case.scope)).transpose()?;
        if let Some(baseline) = baseline {
            let effect = baseline.effect().await;
            answer.effect = Some(match role {
                CheckRole::Case => baseline.confirm(effect).await,
                CheckRole::Control => effect,
            });
        }
        Ok(answer)
    }

    /// The control's answer, or why there is none that could serve.
    async fn control(&self, index: usize) -> Result<CheckAnswer, String> {
        let (mut case, control) = (self.context.case("control"), &self.check.control);
        let asked = self
            .ask(
                &mut case,
                (&control.prelude, &control.send),
                index,
                StepOptions::default(),
                CheckRole::Control,
            )
            .await;
        case.end().await;
        let answer =
            asked.map_err(|error| format!("the control proved nothing: {}", error.reason))?;
        answer
            .control_gap(&self.context.masker())
            .map_or(Ok(answer), Err)
    }

    /// The case's answer, the texts that were made for it, and its evidence if it may show a bug.
    async fn case(
        &self,
        index: usize,
        label: &str,
    ) -> (Result<CheckAnswer, StepError>, Issued, Option<BugEvidence>) {
        let (context, mut case) = (self.context, self.context.case(label));
        let carriers = self
            .each
            .as_ref()
            .map(|_| context.carriers())
            .unwrap_or_default();
        let options = StepOptions {
            early_crash: EarlyCrash::Answer,
            carriers,
            ..StepOptions::default()
        };
        let steps = (context.prelude, &self.check.send);
        let asked = self
            .ask(&mut case, steps, index, options, CheckRole::Case)
            .await;
        let suspect = asked
            .as_ref()
            .ok()
            .filter(|it| it.looks_wrong(&context.masker()));
        let evidence = suspect.map(|answer| case.evidence(answer.step()));
        let issued = case.issued();
        case.end().await;
        (asked, issued, evidence)
    }
}
