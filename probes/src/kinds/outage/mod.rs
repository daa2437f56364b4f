//! `[[outage]]`: disturbs a service while watching it, and leaves it running.

mod alter;
mod disturb;
mod repetition;
mod restore;
mod watch;
mod witness;
mod writes;

use fencepost_drivers::Process;
use fencepost_specs::{Driver, OpenRequests, Outage};
use fencepost_verdicts::{Judgement, outage::OutageObservations};

use super::context::ProbeContext;
use crate::{
    replay::Trail,
    running::{BugEvidence, CaseRun, FailureScreenshot, UndoPurpose},
};
use disturb::Disturbance;
use repetition::{number, repetition};
use restore::Restored;
use watch::Watch;
use witness::Witness;
use writes::OutageWriter;

pub(super) async fn run(context: ProbeContext<'_>, outage: &Outage) -> Judgement {
    let mut case = context.case("outage");
    number(&mut case, 0);
    let judgement = match case.prepare(context.prelude, None).await {
        Ok(()) => measure(context, &case, outage).await,
        Err(error) => Err(error.reason),
    };
    case.end().await;
    judgement.unwrap_or_else(Judgement::not_tested)
}

async fn measure(
    context: ProbeContext<'_>,
    case: &CaseRun<'_>,
    outage: &Outage,
) -> Result<Judgement, String> {
    let stops_the_target = outage
        .disturb
        .iter()
        .any(|step| step.driver() == Driver::Target);
    if outage.open_requests == OpenRequests::Drained && stops_the_target && !Process::STOPS_GENTLY {
        let reason = "on this system a target can only be killed; stop it with a `run` step to test `drains`";
        return Err(reason.to_owned());
    }
    let during = outage.during.as_ref().map(|it| it.render(&case.scope));
    let during = during.transpose().map_err(|problem| problem.to_string())?;
    let mut witness = Witness::new(case, outage.witness.as_ref()).await?;
    let writer = (outage.durability.as_ref())
        .map(|promise| OutageWriter::new(case, promise, context.prelude));
    let watch = Watch::new(case, outage, during);

    // With an id of its own, it is undone before what `before` and the writes have made.
    let mut disturbing = repetition(case, "disturb", 0).apart();
    disturbing.purpose = UndoPurpose::Undo;
    let earlier_changes = case.runner.drivers.changes().len();
    let disturbance = Disturbance {
        outage,
        undos: context.undos,
        watch: &watch,
        writer: writer.as_ref(),
    };
    let course = disturbance.run(&mut disturbing, &mut witness).await;
    let ending = course
        .as_ref()
        .ok()
        .and_then(|(_, ending)| ending.clone().ok());
    let mut restored = Restored::after(disturbing, earlier_changes, outage, ending).await;
    let ((times, watch_ending), log) = (course?, watch.into_log());

    let mut signs = restored.signs;
    let writer = writer.filter(|_| ending.is_some());
    signs.extend(writer.as_ref().and_then(OutageWriter::sign));
    let writes = match writer {
        Some(writer) => Some(writer.audit().await),
        None => None,
    };
    let is_alone = signs.is_empty() && log.is_untroubled();
    signs.extend(witness.sign(ending, is_alone).await);
    let hold = humantime::format_duration(outage.hold);
    restored
        .steps
        .extend(times.undone_ms.map(|_| format!("undo that after {hold}")));

    let mut seen = OutageObservations::new(outage, log, times, watch_ending);
    (seen.signs, seen.writes, seen.stopped) = (signs, writes, restored.stopped);
    for mut exchange in seen.exchanges().cloned() {
        exchange.files.extend(restored.files.iter().cloned());
        let steps = restored
            .steps
            .iter()
            .chain([&exchange.sent.action])
            .cloned()
            .collect();
        // No script could keep up a watch while it disturbs the target.
        context.notes.keep(BugEvidence {
            steps,
            exchange,
            screenshot: FailureScreenshot::default(),
            replay: Trail::default(),
            log: None,
        });
    }
    Ok(seen.judge(context.name))
}
