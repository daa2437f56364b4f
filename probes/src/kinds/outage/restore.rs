//! What follows an outage's watch: the logs are filed, and the service is left running.

use std::time::Duration;

use fencepost_drivers::{Change, ContainerLog};
use fencepost_evidence::{Attachment, Ending};
use fencepost_specs::{Outage, Steps};
use fencepost_verdicts::outage::{Sign, StoppedService, is_turned_away};

use super::repetition::repetition;
use crate::running::{CaseRun, StepOptions};

/// The least time that a service gets to come up after fencepost has had to start it.
const LEAST_TIME_TO_START: Duration = Duration::from_secs(15);
/// The time for one last look at a service that the watch has given up on.
const LAST_LOOK: Duration = Duration::from_secs(1);
const PAUSE: Duration = Duration::from_millis(250);

/// What a disturbance did, and what it left.
pub(super) struct Restored {
    /// The services that it changed.
    pub signs: Vec<Sign>,
    /// Its steps, in words.
    pub steps: Vec<String>,
    /// The containers' logs.
    pub files: Vec<String>,
    pub stopped: StoppedService,
}

impl Restored {
    /// Ends `disturbance`, which starts whatever is still stopped, and tells the later probes if the
    /// service does not come back. `ending` is how the watch ended, unless it was called off.
    pub async fn after(
        disturbance: CaseRun<'_>,
        earlier_changes: usize,
        outage: &Outage,
        ending: Option<Ending>,
    ) -> Self {
        let runner = disturbance.runner;
        let changes = Vec::from_iter(
            runner
                .drivers
                .changes()
                .iter()
                .skip(earlier_changes)
                .cloned(),
        );
        let (steps, files) = (
            disturbance.trail().to_vec(),
            attach_logs(&disturbance).await,
        );
        let mut last_look = repetition(&disturbance, "is it back", 0);
        disturbance.end().await;
        let was_started = runner.drivers.changes().len() > earlier_changes + changes.len();
        let wait = match ending {
            _ if steps.is_empty() || runner.target_down().is_some() => None,
            _ if was_started => Some(outage.patience.max(LEAST_TIME_TO_START)),
            Some(Ending::Recovered) => None,
            Some(Ending::GaveUp) => Some(LAST_LOOK),
            None => Some(outage.patience.max(LAST_LOOK)),
        };
        if let Some(wait) = wait
            && tokio::time::timeout(wait, comes_back(&mut last_look, &outage.watch))
                .await
                .is_err()
        {
            let reason = format!("the service did not come back after `{}`", last_look.probe);
            runner.note_service_down(reason);
        }
        let has_undo = outage.disturb.iter().any(|step| step.undo.is_some());
        let stopped = if was_started && !has_undo {
            StoppedService::UntilTheEnd
        } else {
            StoppedService::None
        };
        let sign = |change| match change {
            Change::Container(name) => Sign::Container(name),
            Change::Target => Sign::Target,
        };
        Self {
            signs: changes.into_iter().map(sign).collect(),
            steps,
            files,
            stopped,
        }
    }
}

async fn comes_back(case: &mut CaseRun<'_>, watch: &Steps) {
    loop {
        let sent = case.send(watch, &StepOptions::default()).await;
        // A service that turns the caller away is up.
        if sent.is_ok_and(|result| result.went_well() || is_turned_away(&result, None)) {
            return;
        }
        tokio::time::sleep(PAUSE).await;
    }
}

/// Files the logs of the containers that were disturbed, and gives the files' names.
async fn attach_logs(disturbance: &CaseRun<'_>) -> Vec<String> {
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
    let attach = |(name, log): (String, ContainerLog)| {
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
