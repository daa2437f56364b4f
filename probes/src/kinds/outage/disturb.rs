//! The course of an outage: calm, disturbance, hold, undo, recovery.

use std::time::SystemTime;

use fencepost_evidence::Ending;
use fencepost_specs::{Driver, OpenRequests, Outage};
use fencepost_verdicts::outage::{OutageTimes, SIGN_MS};
use futures_util::{FutureExt, future::OptionFuture};
use tokio_util::sync::CancellationToken;

use super::{watch::Watch, witness::Witness, writes::OutageWriter};
use crate::{cleanup::PendingUndos, running::CaseRun};

/// When each thing happened, and how the watch ended or why it stopped showing anything.
type TimesAndEnding = (OutageTimes, Result<Ending, String>);

pub(super) struct Disturbance<'d> {
    pub outage: &'d Outage,
    pub undos: &'d PendingUndos,
    pub watch: &'d Watch<'d>,
    pub writer: Option<&'d OutageWriter<'d>>,
}

impl Disturbance<'_> {
    /// Keeps the watch and the writes going for as long as the outage takes.
    pub async fn run(
        &self,
        case: &mut CaseRun<'_>,
        witness: &mut Witness<'_>,
    ) -> Result<TimesAndEnding, String> {
        let _watching = case.runner.shared.services.watch();
        let stop = CancellationToken::new();
        let course = self.follow(case, witness).inspect(|_| stop.cancel());
        let writes = OptionFuture::from(self.writer.map(|writer| writer.run(&stop)));
        tokio::join!(course, self.watch.run(&stop), writes).0
    }

    /// Disturbs the service once the watch finds it steady, and waits for it to be so again.
    async fn follow(
        &self,
        case: &mut CaseRun<'_>,
        witness: &mut Witness<'_>,
    ) -> Result<TimesAndEnding, String> {
        let Self { outage, watch, .. } = *self;
        watch.until(|log, now| log.settle(now)).await?;
        if let Some(writer) = self.writer {
            let deadline = watch.now() + SIGN_MS;
            watch
                .until(|_, now| (writer.has_written() || now > deadline).then_some(()))
                .await;
            writer.check_first().await?;
        }
        witness.confirm().await?;
        watch.until(|log, now| log.settle(now)).await?;

        case.runner.drivers.docker().record_logs();
        self.writer
            .into_iter()
            .for_each(OutageWriter::note_disturbance);
        let mut times = OutageTimes::default();
        let disturbed_at = SystemTime::now();
        times.disturbed_ms = watch.now();
        // A `target` step has sent its signal by the time that it first waits.
        let (disturbed, first_wait_ms) =
            tokio::join!(biased; case.help(&outage.disturb), async { watch.now() });
        let is_signal = outage
            .disturb
            .iter()
            .next()
            .is_some_and(|it| it.driver() == Driver::Target);
        times.signalled_ms = is_signal.then_some(first_wait_ms);
        disturbed.map_err(|error| format!("the disturbance failed: {}", error.reason))?;
        let returned_ms = watch.now();
        tokio::time::sleep(outage.hold).await;
        times.hold = returned_ms..returned_ms.saturating_add(outage.hold.as_millis() as u64);
        times.undone_ms =
            (outage.disturb.iter().any(|step| step.undo.is_some())).then(|| watch.now());
        self.undos.end_disturbance(case).await?;

        let released = watch.now();
        let ending = watch
            .until(|log, now| log.ending(now, released, outage.patience))
            .await;
        if outage.open_requests == OpenRequests::Drained && !is_signal {
            let signal = case
                .runner
                .drivers
                .docker()
                .first_signal(disturbed_at)
                .await;
            let delay = signal.and_then(|it| it.duration_since(disturbed_at).ok());
            times.signalled_ms = delay.map(|it| times.disturbed_ms + it.as_millis() as u64);
        }
        Ok((times, ending))
    }
}
