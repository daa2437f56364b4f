//! `[[outage]]`: disturbs a service while watching it, and leaves it running.

mod alter;
mod cost;
mod course;
mod during;
mod judge;
mod timeline;
mod watch;
mod writes;

use std::time::Duration;

use fencepost_evidence::{self as evidence, Attachment, Ending, Measurement};
use fencepost_specs::{Expectation, Outage, Prelude, Value, WRITE_NAMES};
use tokio_util::sync::CancellationToken;

use super::Context;
use crate::{
    cleanup::Purpose,
    finding::Finding,
    judge::is_unasked_denial,
    running::{Case, How, Seen},
};
use cost::Cost;
use course::{Course, Witness};
use judge::{Account, Judgement, Sign, Stopped};
use timeline::Slot;
use watch::{Notes, Watch};
use writes::Writer;

/// The least time that a service gets to come up after fencepost has had to start it.
const LEAST_TIME_TO_START: Duration = Duration::from_secs(15);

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
    let during = outage
        .during
        .as_ref()
        .map(|during| during.render(&case.scope));
    let during = during.transpose().map_err(|problem| problem.to_string())?;
    let mut witness = Witness::new(case, outage.witness.as_ref()).await?;
    let mut disturbance = Case::new(
        runner,
        runner.next_id(),
        case.probe,
        "disturb".to_owned(),
        case.scope.clone(),
    );
    disturbance.purpose = Purpose::Undo;
    let (_, vars) = prelude.vars.split(WRITE_NAMES.map(str::to_owned).into());
    let writer = outage
        .durability
        .as_ref()
        .map(|promise| Writer::new(case, promise, vars));
    let (watch, stop) = (
        Watch::new(case, outage, during.as_ref()),
        CancellationToken::new(),
    );
    let earlier_changes = runner.drivers.changes().len();

    let (course, (), ()) = tokio::join!(
        async {
            let _stop_after_this = stop.drop_guard_ref();
            let _watching = runner.shared.services.watch();
            course::follow(
                outage,
                &mut disturbance,
                &watch,
                writer.as_ref(),
                &mut witness,
            )
            .await
        },
        watch.run(&stop),
        async {
            if let Some(writer) = &writer {
                writer.run(&stop).await;
            }
        },
    );
    let changes = runner
        .drivers
        .changes()
        .iter()
        .skip(earlier_changes)
        .cloned()
        .collect::<Vec<_>>();
    let files = attach_logs(&disturbance).await;
    let mut steps = disturbance.trail().to_vec();
    let notes = watch.into_notes();
    let ending = course.as_ref().ok().map(|course| course.ending);
    let mut stopped = Stopped::Nothing;
    if !steps.is_empty() {
        stopped = leave_running(disturbance, case, outage, ending).await;
    }
    let course = course?;

    let mut signs: Vec<_> = changes.into_iter().map(Sign::Changed).collect();
    let mut writes = None;
    if let Some(writer) = &writer {
        let failed = writer.progress().failed;
        signs
            .extend((course.early.failed == 0 && failed > 0).then_some(Sign::FailedWrites(failed)));
        writes = Some(writer.audit(course.early.acknowledged).await);
    }
    if course.ending == Ending::Recovered && witness.has_changed().await {
        signs.push(Sign::Witness);
    }
    if course.undone_ms.is_some() {
        steps.push(format!(
            "undo that after {}",
            judge::shown(millis(outage.hold))
        ));
    }
    let record = record(case.probe, outage, &course, &notes);
    let account = Account {
        cost: Cost::of(
            record
                .samples
                .get(course.baseline.first..)
                .unwrap_or_default(),
            course.baseline.usual_ms,
            &course.hold,
        ),
        ending: course.ending,
        every: outage.every,
        patience: outage.patience,
        max_down: outage.max_down,
        during: during.zip(Some(notes.during)),
        writes,
        signs,
        steps,
        trouble: notes.trouble.map(|seen| seen.exchange),
        files,
        stopped: if course.undone_ms.is_some() {
            Stopped::Nothing
        } else {
            stopped
        },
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

/// Starts whatever is still stopped, and tells the later probes if the service does not come back.
async fn leave_running(
    disturbance: Case<'_>,
    case: &Case<'_>,
    outage: &Outage,
    ending: Option<Ending>,
) -> Stopped {
    let (runner, services) = (case.runner, &case.runner.shared.services);
    let earlier_changes = runner.drivers.changes().len();
    disturbance.end().await;
    let stopped = match runner.drivers.changes().len() - earlier_changes {
        0 => Stopped::Nothing,
        _ => Stopped::UntilTheEnd,
    };
    let wait = match ending {
        _ if services.down(|down| down.is_due_to(runner)).is_some() => return stopped,
        _ if stopped == Stopped::UntilTheEnd => outage.patience.max(LEAST_TIME_TO_START),
        Some(Ending::Recovered) => return stopped,
        Some(Ending::GaveUp) => Duration::ZERO,
        None => outage.patience,
    };
    let mut check = repetition(case, "is it back", 0);
    let is_back = async {
        loop {
            let sent = check.send(&outage.watch, &How::default()).await;
            // A service that turns the caller away is up.
            if sent.is_ok_and(|seen| seen.went_well() || is_turned_away(&seen, None)) {
                break;
            }
            tokio::time::sleep(Duration::from_millis(250)).await;
        }
    };
    if tokio::time::timeout(wait + Duration::from_secs(1), is_back)
        .await
        .is_err()
    {
        services.note_down(
            runner,
            format!("the service did not come back after `{}`", case.probe),
        );
    }
    stopped
}

/// Files the logs of the containers that were disturbed, and gives the files' names.
async fn attach_logs(disturbance: &Case<'_>) -> Vec<String> {
    let runner = disturbance.runner;
    let logs = runner.drivers.docker().take_logs().await;
    for (name, value) in logs.values().flat_map(|log| &log.environment) {
        let mut masker = runner.shared.masker.borrow_mut();
        masker.learn_field(name, value);
        let url = url::Url::parse(value).ok();
        url.iter()
            .filter_map(url::Url::password)
            .for_each(|password| masker.add(password));
    }
    let stem = format!("logs/{}-", disturbance.id);
    let attach = |(name, log): (String, fencepost_drivers::ContainerLog)| {
        runner.attach(
            &stem,
            &Attachment::Text {
                name: format!("{name}.log"),
                text: log.text,
            },
        )
    };
    logs.into_iter().map(attach).collect()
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
