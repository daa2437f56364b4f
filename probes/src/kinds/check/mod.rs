//! `[[check]]`: any other promise, with the control that its author wrote.

mod verdicts;

use fencepost_evidence::{CaseResult, Control};
use fencepost_specs::{Check, Expectation, Prelude, Steps};

use super::{Context, each::Each};
use crate::{
    finding::{Conclusion, Entry, Finding, said_no},
    judge::PAST_LIMIT,
    running::{Case, Cause, EarlyCrash, How, Obstacle, Polling, Seen},
};
use verdicts::{Baseline, CaseVerdict, ControlVerdict};

pub(super) async fn run(context: Context<'_>, check: &Check) -> Result<Finding, String> {
    let each = match &check.each {
        Some(source) => Some(Each::list(context, source).await?),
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
    let trial = Trial {
        context,
        check,
        each,
    };

    let mut control = trial.control(0).await;
    let mut shown = control.as_ref().map(|(shown, _)| shown.clone()).ok();
    let mut conclusions = Vec::new();
    for (index, label) in labels.iter().enumerate() {
        if index > 0 && !sets_value {
            control = trial.control(index).await;
            shown = shown.or(control.as_ref().map(|(shown, _)| shown.clone()).ok());
        }
        conclusions.push(match &control {
            Ok((_, baseline)) => trial.case(index, label, baseline).await,
            Err(reason) => Conclusion::NotTested(reason.clone()),
        });
    }

    let held = match &conclusions[..] {
        [only] => only.note().to_owned(),
        several => format!(
            "held for {} values",
            several
                .iter()
                .filter(|case| case.result() == CaseResult::Pass)
                .count()
        ),
    };
    let conclusion = Conclusion::of_all(conclusions.iter(), held);
    let control = shown.unwrap_or_else(|| Control {
        note: conclusion.note().to_owned(),
        ..Control::default()
    });
    let cases = conclusions
        .iter()
        .zip(&labels)
        .map(|(case, label)| case.as_case(label))
        .collect();
    Ok(Entry::new(conclusion, control, cases).into())
}

struct Trial<'t> {
    context: Context<'t>,
    check: &'t Check,
    each: Option<Each<'t>>,
}

impl Trial<'_> {
    async fn ask(
        &self,
        case: &mut Case<'_>,
        prelude: &Prelude,
        send: &Steps,
        index: usize,
        early_crash: EarlyCrash,
    ) -> Result<(Seen, Expectation), Obstacle> {
        match &self.each {
            Some(each) if prelude.vars.defined().any(|name| name == "value") => {
                // The control's own `value` may be made from the case's.
                case.scope
                    .set("index", fencepost_specs::Value::number(index));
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
        let early = self.check.expect.render(&case.scope).ok();
        let how = How {
            polling: early.as_ref().map_or(Polling::Own, Polling::Or),
            early_crash,
            ..How::default()
        };
        let seen = case.send(send, &how).await?;
        Ok((seen, self.check.expect.render(&case.scope)?))
    }

    async fn control(&self, index: usize) -> Result<(Control, Baseline), String> {
        let mut case = self.context.case("control");
        let control = &self.check.control;
        let asked = self
            .ask(
                &mut case,
                &control.prelude,
                &control.send,
                index,
                EarlyCrash::Obstacle,
            )
            .await;
        let result = asked.map_err(|obstacle| obstacle.reason).and_then(|(seen, expect)| {
            let reply = &seen.exchange.reply;
            Err(match verdicts::of_control(&expect, &seen.observation) {
                ControlVerdict::SaidNo(baseline) => {
                    let clauses = case.objections(&expect, &seen.observation);
                    return Ok((said_no(format!("`expect` said no: {}", clauses.join(", ")), clauses), baseline));
                }
                ControlVerdict::NoAnswer | ControlVerdict::RateLimited => format!("it got {reply}"),
                ControlVerdict::PastLimit => PAST_LIMIT.to_owned(),
                ControlVerdict::Held => format!("`expect` holds for it too ({reply}), so the check could not have failed; make the control show what the check looks for"),
                ControlVerdict::ContentUntried => {
                    format!("no clause about content said no to a value that was really there ({reply}); make the control show what the check looks for")
                }
            })
        });
        case.end().await;
        result.map_err(|reason| format!("the control proved nothing: {reason}"))
    }

    async fn case(&self, index: usize, label: &str, baseline: &Baseline) -> Conclusion {
        let mut case = self.context.case(label);
        let subject = if self.each.is_some() {
            format!("for {label}, ")
        } else {
            String::new()
        };
        let conclusion = match self
            .ask(
                &mut case,
                self.context.prelude,
                &self.check.send,
                index,
                EarlyCrash::Answer,
            )
            .await
        {
            Ok((seen, expect)) => self.judge(&case, &seen, &expect, baseline, &subject),
            Err(Obstacle {
                cause: Cause::NotSent,
                reason,
            }) if self.each.is_some() => Conclusion::NotApplicable(reason),
            Err(obstacle) => Conclusion::NotTested(format!("{subject}{}", obstacle.reason)),
        };
        case.end().await;
        conclusion
    }

    fn judge(
        &self,
        case: &Case<'_>,
        seen: &Seen,
        expect: &Expectation,
        baseline: &Baseline,
        subject: &str,
    ) -> Conclusion {
        let broken = |expect: &Expectation| {
            let summary = format!(
                "{subject}expected {}",
                case.objections(expect, &seen.observation).join(", ")
            );
            Conclusion::fail(
                summary,
                self.context.quote(&expect.to_string()),
                case.proof(seen),
            )
        };
        let reply = &seen.exchange.reply;
        let doubt = match verdicts::of_case(expect, &seen.observation, baseline) {
            CaseVerdict::Held => match &seen.expected {
                Some(own) if seen.breaks_own_expectation() => return broken(own),
                _ => return Conclusion::Pass(self.context.quote(&expect.to_string())),
            },
            CaseVerdict::Broken => return broken(expect),
            CaseVerdict::NotSent if self.each.is_some() => {
                return Conclusion::NotApplicable(reply.to_string());
            }
            CaseVerdict::NotSent | CaseVerdict::NoAnswer => format!("it got {reply}"),
            CaseVerdict::PastLimit => PAST_LIMIT.to_owned(),
            CaseVerdict::Denied => format!(
                "it got {reply}, which the check did not ask for; check the credentials, any rate limit and the paths"
            ),
            CaseVerdict::LookedNowhere => format!(
                "it got {reply}, and an error or a redirect lacks anything; check the path, or add the `status` or the text that you expect"
            ),
            CaseVerdict::SameErrorAsControl => format!(
                "it got {reply}, just as the control did, so neither reached what the check is about"
            ),
        };
        Conclusion::NotTested(format!("{subject}{doubt}"))
    }
}
