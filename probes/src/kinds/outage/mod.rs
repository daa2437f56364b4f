//! `[[outage]]`: disturbs a service while watching it, and leaves it running.

mod aftermath;
mod alter;
mod cost;
mod course;
mod during;
mod judge;
mod timeline;
mod watch;
mod writes;

use std::time::Duration;

use fencepost_evidence::{self as evidence, Ending, Measurement};
use fencepost_specs::{Expectation, Outage, Prelude, Value};

use super::Context;
use crate::{
    cleanup::Purpose,
    finding::Finding,
    judge::is_unasked_denial,
    running::{Case, Seen},
};
use aftermath::Aftermath;
use cost::Cost;
use course::{Course, Witness};
use judge::{Account, Judgement, Sign};
use timeline::Slot;
use watch::{Notes, Watch};
use writes::Writer;

pub(super) async fn run(context: Context<'_>, outage: &Outage) -> Result<Finding, String> {
    let mut case = context.case("outage");
    number(&mut case, 0);
    let finding = match case.prepare(context.prelude, None).await {
        Ok(()) => measure(&case, context.prelude, outage).await,
        Err(obstacle) => Err(obstacle.reason),
    };
    case.end().await;
    finding
}

async fn measure(case: &Case<'_>, prelude: &Prelude, outage: &Outage) -> Result<Finding, String> {
    let runner = case.runner;
    let during = outage.during.as_ref().map(|it| it.render(&case.scope));
    let during = during.transpose().map_err(|problem| problem.to_string())?;
    let mut witness = Witness::new(case, outage.witness.as_ref()).await?;
    let writer = (outage.durability.as_ref()).map(|promise| Writer::new(case, promise, prelude));
    let watch = Watch::new(case, outage, during.as_ref());
    // With an id of its own, it is undone before what `before` and the writes have made.
    let mut disturbance = repetition(case, "disturb", 0).apart();
    disturbance.purpose = Purpose::Undo;

    let earlier_changes = runner.drivers.changes().len();
    let course = course::run(
        outage,
        &mut disturbance,
        &watch,
        writer.as_ref(),
        &mut witness,
    )
    .await;
    let ending = course.as_ref().ok().map(|course| course.ending);
    let mut aftermath = Aftermath::of(disturbance, earlier_changes, outage, ending).await;
    let (course, notes) = (course?, watch.into_notes());

    let mut signs: Vec<_> = aftermath.changes.into_iter().map(Sign::Changed).collect();
    let mut writes = None;
    if let Some(writer) = &writer {
        signs.extend(writer.sign(course.early));
        writes = Some(writer.audit(course.early.acknowledged).await);
    }
    // That second look takes time, so only a witness that stands alone gets it.
    let is_alone = signs.is_empty() && notes.trouble.is_none();
    if course.ending == Ending::Recovered
        && witness.has_changed().await
        && (!is_alone || witness.stays().await)
    {
        signs.push(Sign::Witness);
    }
    let undo = format!("undo that after {}", judge::shown(millis(outage.hold)));
    aftermath.steps.extend(course.undone_ms.and(Some(undo)));
    let record = record(case.probe, outage, &course, &notes);
    let counted = record.samples.get(course.baseline.first..).unwrap_or(&[]);
    let account = Account {
        cost: Cost::of(
            counted,
            course.baseline.usual_ms,
            record.every_ms,
            &course.hold,
        ),
        ending: course.ending,
        every: outage.every,
        patience: outage.patience,
        max_down: outage.max_down,
        during: during.zip(Some(notes.during)),
        writes,
        signs,
        steps: aftermath.steps,
        trouble: notes.trouble.map(|seen| seen.exchange),
        files: aftermath.files,
        stopped: aftermath.stopped,
    };
    conclude(&account, record).map_err(|reason| reason + witness.remark())
}

/// The report's record of the outage, without its figures.
fn record(name: &str, outage: &Outage, course: &Course, notes: &Notes) -> evidence::Outage {
    let samples = notes.slots.iter().filter_map(|slot| match slot {
        Slot::Done(sample) => Some(*sample),
        Slot::Waiting(_) => None,
    });
    evidence::Outage {
        what: name.to_owned(),
        every_ms: millis(outage.every),
        disturbed_ms: course.disturbed_ms,
        undone_ms: course.undone_ms,
        ending: course.ending,
        samples: samples.collect(),
        ..evidence::Outage::default()
    }
}

fn conclude(account: &Account, record: evidence::Outage) -> Result<Finding, String> {
    let Cost {
        failed,
        down_ms,
        held_ms,
        longest_stall_ms,
    } = account.cost;
    let mut finding = Finding::default();
    match account.judge() {
        Judgement::Unnoticed(reason) => return Err(reason),
        Judgement::Tested(entry) => finding.entries.push(*entry),
        Judgement::Measured(note) => finding.measurements.push(Measurement {
            what: record.what.clone(),
            note,
            value: Some(down_ms.into()),
            unit: "ms".to_owned(),
        }),
    }
    finding.outages.push(evidence::Outage {
        failed,
        down_ms,
        longest_stall_ms,
        hold_ms: held_ms,
        ..record
    });
    Ok(finding)
}

/// One of many runs of the same steps within `case`, with its own `index` and `attempt`.
fn repetition<'r>(case: &Case<'r>, label: &str, index: usize) -> Case<'r> {
    let mut repetition = case.clone();
    label.clone_into(&mut repetition.label);
    number(&mut repetition, index);
    repetition
}

/// Whether `seen` is a 401 or a 429 that the spec does not ask for. A program's missing file or
/// socket is a denial too, but here it is just what an outage looks like.
fn is_turned_away(seen: &Seen, during: Option<&Expectation>) -> bool {
    matches!(seen.observation.status(), Some(401 | 429))
        && is_unasked_denial(&seen.observation, seen.expected.iter().chain(during))
}

fn number(case: &mut Case<'_>, index: usize) {
    case.scope.set("index", Value::number(index));
    case.scope.set("attempt", Value::number(index + 1));
}

fn millis(duration: Duration) -> u64 {
    duration.as_millis().try_into().unwrap_or(u64::MAX)
}
