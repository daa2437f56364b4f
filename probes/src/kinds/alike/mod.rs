//! `[[alike]]`: two answers that must not be told apart, by status, body or time.

mod likeness;
mod timing;

use std::collections::BTreeSet;

use fencepost_evidence::{CaseResult, Control};
use fencepost_specs::{Alike, Steps, Value};
use itertools::Itertools;

use super::Context;
use crate::{
    finding::{Conclusion, Entry, Finding, Proof, said_no},
    judge::is_unasked_denial,
    running::{Case, How, Seen},
};
use likeness::{Difference, differences};
use timing::Gap;

/// Where the noise hides the result, up to this many times `samples` are taken.
const MOST_BATCHES: u64 = 3;

pub(super) async fn run(context: Context<'_>, alike: &Alike) -> Result<Finding, String> {
    let mut run = Run {
        context,
        alike,
        control: None,
        times: Vec::new(),
        last: None,
    };
    let (answers, timing) = match run.sample().await {
        Ok(timing) => (
            Conclusion::Pass("`a` and `b` agree in status and body".to_owned()),
            Some(timing),
        ),
        Err(conclusion) => (conclusion, None),
    };
    let control = run.control.ok_or_else(|| answers.note().to_owned())?;
    let (timing, apart) = match timing {
        Some(timing) if timing.result() == CaseResult::NotTested => (
            None,
            Some(Entry {
                part: Some("timing"),
                ..Entry::not_tested(timing.note())
            }),
        ),
        timing => (timing, None),
    };
    let judged = [("status and body", Some(answers)), ("timing", timing)];
    let judged = judged
        .iter()
        .filter_map(|(name, case)| Some((*name, case.as_ref()?)));
    let conclusion = Conclusion::of_all(
        judged.clone().map(|(_, case)| case),
        judged.clone().map(|(_, case)| case.note()).join("; "),
    );
    let entry = Entry::new(
        conclusion,
        control,
        judged.map(|(name, case)| case.as_case(name)).collect(),
    );
    Ok(Finding {
        entries: [entry].into_iter().chain(apart).collect(),
        ..Finding::default()
    })
}

struct Run<'r> {
    context: Context<'r>,
    alike: &'r Alike,
    control: Option<Control>,
    /// The milliseconds that `a` and `b` took in each round.
    times: Vec<(f64, f64)>,
    last: Option<Proof>,
}

impl Run<'_> {
    /// The verdict on timing, or as an error, the verdict on answers that did not agree.
    async fn sample(&mut self) -> Result<Conclusion, Conclusion> {
        let Alike {
            a,
            b,
            samples,
            tolerance,
            ..
        } = self.alike;
        let tolerance = tolerance.as_secs_f64() * 1000.0;
        let spends = a.iter().chain(b.iter()).any(|step| step.spends.is_some());
        let mut gap = Gap::Hidden(f64::INFINITY);
        for _ in 0..if spends { 1 } else { MOST_BATCHES } {
            for _ in 0..*samples {
                match self.round().await {
                    Ok(()) => {}
                    // The answers did agree before a rate limit or the like got in the way.
                    Err(Conclusion::NotTested(reason)) if !self.times.is_empty() => {
                        return Ok(Conclusion::NotTested(format!(
                            "after {} samples, {reason}",
                            self.times.len()
                        )));
                    }
                    Err(conclusion) => return Err(conclusion),
                }
            }
            let (a, b): (Vec<_>, Vec<_>) = self.times.iter().copied().unzip();
            gap = timing::compare(&a, &b, tolerance);
            if !matches!(gap, Gap::Hidden(_)) {
                break;
            }
        }
        let samples = self.times.len();
        Ok(match (gap, self.last.take()) {
            (Gap::Within(gap), _) => Conclusion::Pass(format!(
                "their times are {:.1} ms apart over {samples} samples",
                gap.abs()
            )),
            (Gap::Over(gap), Some(proof)) => {
                let (slow, fast) = if gap > 0.0 { ("a", "b") } else { ("b", "a") };
                let summary = format!(
                    "timing tells them apart: `{slow}` takes {:.0} ms longer than `{fast}`, over {samples} samples",
                    gap.abs()
                );
                let mut conclusion =
                    Conclusion::fail(&summary, format!("a gap of at most {tolerance} ms"), proof);
                if let Conclusion::Fail(breach) = &mut conclusion {
                    breach.actual = summary;
                }
                conclusion
            }
            _ => Conclusion::NotTested(format!(
                "over {samples} samples, the noise could hide a gap over {tolerance} ms; raise `samples` or `tolerance`"
            )),
        })
    }

    async fn round(&mut self) -> Result<(), Conclusion> {
        let round = self.times.len();
        let mut case = self.context.case(format!("sample {}", round + 1));
        case.scope.set("index", Value::number(round));
        case.scope.set("attempt", Value::number(round + 1));
        let result = self.compare(&mut case).await;
        case.end().await;
        result
    }

    async fn compare(&mut self, case: &mut Case<'_>) -> Result<(), Conclusion> {
        let alike = self.alike;
        case.prepare(self.context.prelude, None)
            .await
            .map_err(|obstacle| Conclusion::NotTested(obstacle.reason))?;
        // Each goes first in turn, so that warming up and drifting favour neither.
        let (a, b) = if self.times.len().is_multiple_of(2) {
            (
                ask(case, "a", &alike.a).await?,
                ask(case, "b", &alike.b).await?,
            )
        } else {
            let b = ask(case, "b", &alike.b).await?;
            (ask(case, "a", &alike.a).await?, b)
        };
        if let Some((name, (seen, _))) = [("a", &a), ("b", &b)]
            .into_iter()
            .find(|(_, (seen, _))| is_unasked_denial(&seen.observation, &seen.expected))
        {
            return Err(Conclusion::NotTested(format!(
                "`{name}` got {}; if that is right, give it an `expect`",
                seen.exchange.reply
            )));
        }
        let ((a, _), (b, proof)) = (a, b);
        if !a.went_well() && !b.went_well() {
            return Err(Conclusion::NotTested(format!(
                "neither `a` nor `b` went as the spec says: `a` got {}",
                a.exchange.reply
            )));
        }
        let mut found = self.differences(&a, &b);
        let mut volatile = BTreeSet::new();
        if !found.is_empty() && !found.contains(&Difference::Status) {
            // What differs between two answers to `a` says nothing about `b`.
            volatile = self.differences(&a, &ask(case, "a", &alike.a).await?.0);
            found.retain(|difference| !volatile.contains(difference));
        }
        if self.control.is_none() {
            let told =
                &self.differences(&a, &ask(case, "control", &alike.control).await?.0) - &volatile;
            let clauses: Vec<_> = told
                .iter()
                .take(5)
                .map(|difference| self.context.quote(&difference.to_string()))
                .collect();
            if told.is_empty() && volatile.is_empty() {
                return Err(Conclusion::NotTested(
                    "the control proved nothing: its answer cannot be told from that of `a`"
                        .to_owned(),
                ));
            }
            self.control = (!told.is_empty()).then(|| {
                said_no(
                    format!("the control was told from `a` by {}", clauses.join(", ")),
                    clauses,
                )
            });
        }
        let list = |differences: &BTreeSet<Difference>| {
            self.context.quote(&differences.iter().take(5).join(", "))
        };
        if !found.is_empty() {
            let summary = format!("`a` and `b` can be told apart by {}", list(&found));
            return Err(Conclusion::fail(
                summary,
                format!("the answer that `a` got: {}", a.exchange.reply),
                proof,
            ));
        }
        if !volatile.is_empty() {
            return Err(Conclusion::NotTested(format!(
                "{} differs between any two answers; if that tells nothing, list it in `ignore`",
                list(&volatile)
            )));
        }
        if let Some(seen) = [&a, &b].into_iter().find(|seen| !seen.went_well()) {
            return Err(Conclusion::NotTested(format!(
                "a step did not meet its `expect`: {}",
                seen.exchange.reply
            )));
        }
        self.times.push((a.exchange.ms, b.exchange.ms));
        self.last = Some(proof);
        Ok(())
    }

    fn differences(&self, a: &Seen, b: &Seen) -> BTreeSet<Difference> {
        let answers = a.observation.answer().zip(b.observation.answer());
        answers
            .map(|(a, b)| differences(a, b, &self.alike.ignore))
            .unwrap_or_default()
    }
}

/// The answer to `steps`, whose captures stay their own.
async fn ask(case: &Case<'_>, name: &str, steps: &Steps) -> Result<(Seen, Proof), Conclusion> {
    let mut case = case.clone();
    case.label = format!("{} {name}", case.label);
    let seen = case
        .send(steps, &How::default())
        .await
        .map_err(|obstacle| Conclusion::NotTested(format!("in `{name}`, {}", obstacle.reason)))?;
    if seen.observation.answer().is_none() {
        return Err(Conclusion::NotTested(format!(
            "`{name}` got {}",
            seen.exchange.reply
        )));
    }
    let proof = case.proof(&seen);
    Ok((seen, proof))
}
