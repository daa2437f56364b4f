//! One thing that `before` has made, with the very request that uses it.

use std::time::Instant;

use fencepost_specs::{Scope, Steps};
use fencepost_verdicts::{StepError, lifetime::AgedUse};
use serde_json::Value as Json;

use super::LifetimeRun;
use crate::running::{CaseRun, Polling, StepOptions};

pub(super) struct Thing<'r> {
    run: LifetimeRun<'r>,
    pub case: CaseRun<'r>,
    /// The variables, the steps and the cookies as they were when it was made. A thief's copy forgets nothing.
    scope: Scope,
    send: Steps,
    cookies: Json,
    /// The thing came to be between these two.
    pub begun: Instant,
    pub made: Instant,
}

impl<'r> Thing<'r> {
    pub async fn make(run: LifetimeRun<'r>, label: &str) -> Result<Self, StepError> {
        let (mut case, begun) = (run.context.case(label), Instant::now());
        if let Err(error) = case.prepare(run.context.prelude, None).await {
            case.end().await;
            return Err(error);
        }
        Ok(Self {
            run,
            scope: case.scope.clone(),
            send: run.lifetime.send.frozen(&case.scope),
            cookies: case.runner.drivers.cookies().to_saved_without_expiry(),
            begun,
            made: Instant::now(),
            case,
        })
    }

    /// Whether it is used by the same request as `other`, so that `before` made nothing new.
    pub fn is_same_as(&self, other: &Self) -> bool {
        let values = |thing: &Self| {
            let names = thing.send.sent_names().into_iter();
            Vec::from_iter(names.map(|name| thing.scope.get(&name).cloned()))
        };
        values(self) == values(other) && self.cookies == other.cookies
    }

    pub async fn use_once(&mut self, polling: Polling<'static>) -> AgedUse {
        let LifetimeRun { context, lifetime } = self.run;
        context.runner.drivers.cookies().restore(&self.cookies);
        self.case.scope = self.scope.clone();
        let options = StepOptions {
            polling,
            ..StepOptions::default()
        };
        let age = self.made.elapsed();
        let admission = context
            .admission(&mut self.case, &self.send, &lifetime.answers, options)
            .await;
        AgedUse::new(age, self.begun.elapsed(), admission)
    }

    /// Uses it, and removes what its case made.
    pub async fn use_last(mut self, polling: Polling<'static>) -> AgedUse {
        let used = self.use_once(polling).await;
        self.case.end().await;
        used
    }
}
