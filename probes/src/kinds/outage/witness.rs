//! Reads a value that only the disturbance should change.

use std::time::{Duration, Instant};

use fencepost_evidence::Ending;
use fencepost_specs::Lookup;
use fencepost_verdicts::{
    expect::pick,
    outage::{SIGN_MS, Sign},
};
use serde_json::Value as Json;

use super::repetition::repetition;
use crate::running::{CaseRun, Polling, StepOptions};

pub(super) struct Witness<'a> {
    case: CaseRun<'a>,
    lookup: Option<&'a Lookup>,
    state: WitnessState,
    first_read: Instant,
}

enum WitnessState {
    /// The spec names no witness.
    None,
    Steady(Json),
    /// It changed before anything was disturbed.
    Restless,
}

impl<'a> Witness<'a> {
    pub async fn new(case: &CaseRun<'a>, lookup: Option<&'a Lookup>) -> Result<Self, String> {
        let case = repetition(case, "witness", 0);
        let mut witness = Self {
            case,
            lookup,
            state: WitnessState::None,
            first_read: Instant::now(),
        };
        witness.state = witness
            .read()
            .await?
            .map_or(WitnessState::None, WitnessState::Steady);
        Ok(witness)
    }

    /// Reads it again, a calm second later. A clock or a counter would vouch for any disturbance.
    pub async fn confirm(&mut self) -> Result<(), String> {
        if let (Some(now), WitnessState::Steady(was)) = (self.read().await?, &self.state)
            && now != *was
        {
            self.state = WitnessState::Restless;
        }
        Ok(())
    }

    async fn has_changed(&mut self) -> bool {
        matches!((self.read().await, &self.state), (Ok(Some(now)), WitnessState::Steady(was)) if now != *was)
    }

    /// Whether it now stays the same for as long as the outage took. A slow clock would not.
    async fn stays(&mut self) -> bool {
        let span = self.first_read.elapsed();
        let before = self.read().await;
        tokio::time::sleep(span).await;
        if self.read().await != before {
            self.state = WitnessState::Restless;
        }
        !matches!(self.state, WitnessState::Restless)
    }

    /// What it shows after a watch that had this `ending`. A second look takes time, so only a witness
    /// that `is_alone` in showing the disturbance gets one.
    pub async fn sign(&mut self, ending: Option<Ending>, is_alone: bool) -> Option<Sign> {
        if ending == Some(Ending::Recovered)
            && self.has_changed().await
            && (!is_alone || self.stays().await)
        {
            return Some(Sign::Witness);
        }
        matches!(self.state, WitnessState::Restless).then_some(Sign::RestlessWitness)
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
        let options = StepOptions {
            polling: Polling::AtLeast(Duration::from_millis(SIGN_MS)),
            ..StepOptions::default()
        };
        let result = self
            .case
            .send(steps, &options)
            .await
            .map_err(|error| unreadable(error.reason))?;
        let reply = &result.exchange.reply;
        let answer = result.observation.answer().filter(|_| result.went_well());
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
