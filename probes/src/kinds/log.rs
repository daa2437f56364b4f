//! `[[log]]`: makes the app log a marker, and reads all that it has logged during the run.

use std::time::{Duration, Instant};

use fencepost_drivers::{LogText, TargetLog};
use fencepost_evidence::Attachment;
use fencepost_specs::{Log, random_text};
use fencepost_verdicts::{Judgement, log::RunLog};

use super::context::ProbeContext;
use crate::running::StepOptions;

/// How long an app that writes its log in batches gets to show the marker.
const PATIENCE: Duration = Duration::from_secs(5);
const PAUSE: Duration = Duration::from_millis(100);
const NO_LOG: &str =
    r#"fencepost does not know the target's log; add logs = { file = "app.log" } to [target]"#;

pub(super) async fn run(context: ProbeContext<'_>, promise: &Log) -> Judgement {
    let runner = context.runner;
    let Some(log) = &runner.target_log else {
        return Judgement::not_tested(NO_LOG);
    };
    let mut case = context.case("marker");
    let marker = format!("fencepost-{}", random_text(12));
    case.scope.set("unique", marker.as_str().into());
    let sent = match case.prepare(context.prelude, None).await {
        Ok(()) => case.send(&promise.marker, &StepOptions::default()).await,
        Err(error) => Err(error),
    };
    case.end().await;
    let read = match sent {
        Ok(_) => read_up_to(&marker, log).await,
        Err(error) => Err(format!("the marker could not be sent: {}", error.reason)),
    };
    let LogText { text, extent, .. } = match read {
        Ok(read) => read,
        Err(reason) => return Judgement::not_tested(reason),
    };
    let secrets = runner.shared.tester_secrets.borrow();
    let secrets = secrets.as_ref();
    let judgement = RunLog::new(&text, extent, &marker).judge(
        promise,
        secrets.unwrap_or(&Default::default()),
        &context.masker(),
    );
    if judgement.is_broken() {
        let name = format!("{}-whole.log", runner.next_id());
        context
            .notes
            .attach(runner.attach("logs/", &Attachment::Text { name, text }));
    }
    judgement
}

/// The marker comes last, so a log that has it has caught up.
async fn read_up_to(marker: &str, log: &TargetLog) -> Result<LogText, String> {
    let started = Instant::now();
    loop {
        tokio::time::sleep(PAUSE).await;
        let read = log.read(log.start()..log.mark()).await;
        if read.as_ref().is_ok_and(|it| it.text.contains(marker)) || started.elapsed() > PATIENCE {
            return read.map_err(|reason| {
                format!("the log cannot be read: {reason}; check `logs` in [target]")
            });
        }
    }
}
