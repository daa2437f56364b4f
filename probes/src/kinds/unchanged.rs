//! Reads `unchanged` on either side of a request.

use std::time::Duration;

use fencepost_specs::Lookup;
use fencepost_verdicts::{Effect, Snapshot, StepError};

use crate::running::{CaseRun, StepOptions};

/// Long enough for a clock that counts seconds to move on.
const CLOCK_TICK: Duration = Duration::from_millis(1100);

/// The reading before a request.
pub(super) struct FirstReading<'r> {
    /// The case as it was then, so that the request's own captures do not change what is read.
    case: CaseRun<'r>,
    lookup: Lookup,
    before: Snapshot,
}

impl<'r> FirstReading<'r> {
    /// Reads `lookup` twice, as what changes by itself can show nothing.
    pub async fn take(case: &CaseRun<'r>, lookup: &Lookup) -> Result<Self, StepError> {
        let baseline = Self {
            before: snapshot(&mut case.clone(), lookup).await?,
            case: case.clone(),
            lookup: lookup.clone(),
        };
        baseline.before.require_steady(&baseline.read().await?)?;
        Ok(baseline)
    }

    /// What has changed since.
    pub async fn effect(&self) -> Effect {
        Effect::between(&self.before, self.read().await)
    }

    /// Makes sure that a change is not the work of a clock, before the app is blamed for it.
    pub async fn confirm(&self, effect: Effect) -> Effect {
        if !effect.is_change() {
            return effect;
        }
        tokio::time::sleep(CLOCK_TICK).await;
        effect.unless_restless(self.read().await)
    }

    async fn read(&self) -> Result<Snapshot, StepError> {
        snapshot(&mut self.case.clone(), &self.lookup).await
    }
}

/// What `lookup` reads now.
pub(super) async fn snapshot(
    case: &mut CaseRun<'_>,
    lookup: &Lookup,
) -> Result<Snapshot, StepError> {
    let steps = lookup.steps.clone().unwrap_or_default();
    let result = case.send(&steps, &StepOptions::default()).await?;
    let path = lookup.pick.as_ref().map(|path| path.render(&case.scope));
    let masker = case.runner.shared.masker.borrow();
    Snapshot::of(&result, path.transpose()?.as_ref(), &masker)
}
