//! `[[check]]`: sends the control that its author wrote, and then the case.

use fencepost_evidence::CaseResult;
use fencepost_specs::{Check, Prelude, Steps, Value};
use fencepost_verdicts::{
    Judgement, StepError,
    check::{CheckAnswer, CheckObservations},
};

use super::{context::ProbeContext, each::Each};
use crate::running::{CaseRun, EarlyCrash, Polling, StepOptions};

struct CheckRun<'r> {
    context: ProbeContext<'r>,
    check: &'r Check,
    each: Option<Each<'r>>,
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
    let mut control = run.control(0).await;
    let mut has_failed = false;
    for (index, label) in labels.iter().enumerate() {
        if index > 0 && !sets_value {
            control = run.control(index).await;
        }
        match &control {
            Ok(control) => {
                if run.case(index, label, control, &mut seen).await == CaseResult::Fail
                    && !std::mem::replace(&mut has_failed, true)
                {
                    context.checkpoint(seen.judge());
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
        let result = case.send(send, &StepOptions { polling, ..options }).await?;
        Ok(CheckAnswer::new(
            result,
            self.check.expect.render(&case.scope)?,
        ))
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
            )
            .await;
        case.end().await;
        let answer =
            asked.map_err(|error| format!("the control proved nothing: {}", error.reason))?;
        answer
            .control_gap(&self.context.masker())
            .map_or(Ok(answer), Err)
    }

    async fn case(
        &self,
        index: usize,
        label: &str,
        control: &CheckAnswer,
        seen: &mut CheckObservations<'_>,
    ) -> CaseResult {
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
        let asked = self
            .ask(
                &mut case,
                (context.prelude, &self.check.send),
                index,
                options,
            )
            .await;
        let result = seen.add(
            label,
            asked.as_ref(),
            control,
            &case.issued(),
            &context.masker(),
        );
        if let (Ok(answer), CaseResult::Fail) = (&asked, result) {
            context.notes.keep(case.evidence(answer.step()));
        }
        case.end().await;
        result
    }
}
