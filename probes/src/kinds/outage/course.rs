//! The course of an outage: calm, disturbance, hold, undo, recovery.

use std::{
    ops::Range,
    time::{Duration, Instant},
};

use fencepost_evidence::Ending;
use fencepost_specs::{Lookup, Outage};
use futures_util::{FutureExt, future::OptionFuture};
use serde_json::Value as Json;
use tokio_util::sync::CancellationToken;

use super::{
    millis,
    timeline::{Baseline, SIGN_MS},
    watch::{Notes, Watch},
    writes::{Progress, Writer},
};
use crate::{
    cleanup,
    judge::values::pick,
    running::{Case, How, Polling},
};

/// When each thing happened, on the watch's clock.
pub(super) struct Course {
    pub baseline: Baseline,
    /// The writes before the disturbance.
    pub early: Progress,
    pub disturbed_ms: u64,
    pub hold: Range<u64>,
    pub undone_ms: Option<u64>,
    pub ending: Ending,
}

/// Keeps the watch and the writes going for as long as the outage takes.
pub(super) async fn run(
    outage: &Outage,
    disturbance: &mut Case<'_>,
    watch: &Watch<'_>,
    writer: Option<&Writer<'_>>,
    witness: &mut Witness<'_>,
) -> Result<Course, String> {
    let _watching = disturbance.runner.shared.services.watch();
    let stop = CancellationToken::new();
    let course = follow(outage, disturbance, watch, writer, witness).inspect(|_| stop.cancel());
    let writes = OptionFuture::from(writer.map(|writer| writer.run(&stop)));
    tokio::join!(course, watch.run(&stop), writes).0
}

/// Disturbs the service once `watch` finds it steady, and waits for it to be so again.
async fn follow(
    outage: &Outage,
    disturbance: &mut Case<'_>,
    watch: &Watch<'_>,
    writer: Option<&Writer<'_>>,
    witness: &mut Witness<'_>,
) -> Result<Course, String> {
    watch.steady().await?;
    if let Some(writer) = writer {
        let deadline = watch.now() + SIGN_MS;
        watch
            .until(|_, now| (writer.progress().acknowledged > 0 || now > deadline).then_some(()))
            .await;
        writer.check_first().await?;
    }
    witness.confirm().await?;
    let baseline = watch.steady().await?;

    disturbance.runner.drivers.docker().record_logs();
    let (early, disturbed_ms) = (
        writer.map(Writer::progress).unwrap_or_default(),
        watch.now(),
    );
    let disturbed = disturbance.help(&outage.disturb).await;
    disturbed.map_err(|obstacle| format!("the disturbance failed: {}", obstacle.reason))?;
    let returned_ms = watch.now();
    tokio::time::sleep(outage.hold).await;
    let hold = returned_ms..returned_ms + millis(outage.hold);
    let undone_ms = outage
        .disturb
        .iter()
        .any(|step| step.undo.is_some())
        .then(|| watch.now());
    cleanup::undo(disturbance).await?;

    let (released, patience) = (watch.now(), millis(outage.patience));
    let decide = |notes: &Notes, now| match &notes.spoiled {
        Some(reason) => Some(Err(reason.clone())),
        None => baseline
            .ending(&notes.slots, now, released, patience)
            .map(Ok),
    };
    let ending = watch.until(decide).await?;
    Ok(Course {
        baseline,
        early,
        disturbed_ms,
        hold,
        undone_ms,
        ending,
    })
}

/// A value that only the disturbance should change.
pub(super) struct Witness<'a> {
    case: Case<'a>,
    lookup: Option<&'a Lookup>,
    testimony: Testimony,
    first_read: Instant,
}

enum Testimony {
    /// The spec names no witness.
    None,
    Steady(Json),
    /// It changed before anything was disturbed.
    Restless,
}

impl<'a> Witness<'a> {
    pub async fn new(case: &Case<'a>, lookup: Option<&'a Lookup>) -> Result<Self, String> {
        let case = super::repetition(case, "witness", 0);
        let mut witness = Self {
            case,
            lookup,
            testimony: Testimony::None,
            first_read: Instant::now(),
        };
        witness.testimony = witness
            .read()
            .await?
            .map_or(Testimony::None, Testimony::Steady);
        Ok(witness)
    }

    /// Reads it again, a calm second later. A clock or a counter would vouch for any disturbance.
    async fn confirm(&mut self) -> Result<(), String> {
        if let (Some(now), Testimony::Steady(was)) = (self.read().await?, &self.testimony)
            && now != *was
        {
            self.testimony = Testimony::Restless;
        }
        Ok(())
    }

    pub async fn has_changed(&mut self) -> bool {
        matches!((self.read().await, &self.testimony), (Ok(Some(now)), Testimony::Steady(was)) if now != *was)
    }

    /// Whether it now stays the same for as long as the outage took. A slow clock would not.
    pub async fn stays(&mut self) -> bool {
        let span = self.first_read.elapsed();
        let before = self.read().await;
        tokio::time::sleep(span).await;
        if self.read().await != before {
            self.testimony = Testimony::Restless;
        }
        !matches!(self.testimony, Testimony::Restless)
    }

    /// What to add to the news that nothing showed the disturbance.
    pub fn remark(&self) -> &'static str {
        match self.testimony {
            Testimony::Restless => " (this one also changes by itself, so it shows nothing)",
            Testimony::None | Testimony::Steady(_) => "",
        }
    }

    async fn read(&mut self) -> Result<Option<Json>, String> {
        let Some(Lookup {
            steps: Some(steps),
            pick: path,
        }) = self.lookup
        else {
            return Ok(None);
        };
        let unreadable = |reason: String| format!("the witness could not be read: {reason}");
        let how = How {
            polling: Polling::AtLeast(Duration::from_millis(SIGN_MS)),
            ..How::default()
        };
        let seen = self
            .case
            .send(steps, &how)
            .await
            .map_err(|obstacle| unreadable(obstacle.reason))?;
        let reply = &seen.exchange.reply;
        let answer = seen.observation.answer().filter(|_| seen.went_well());
        let answer = answer.ok_or_else(|| unreadable(format!("it got {reply}")))?;
        let Some(path) = path else {
            return Ok(Some(answer.result().into()));
        };
        let path = path
            .render(&self.case.scope)
            .map_err(|problem| unreadable(problem.to_string()))?;
        match pick(answer, &path) {
            Ok(Some(found)) => Ok(Some(found.into_owned())),
            _ => Err(unreadable(format!("{path} finds nothing in {reply}"))),
        }
    }
}
