//! `[[lifetime]]`: uses a fresh thing, an old one, an ended one, and a fresh one again.

mod expiry;
mod thing;

use fencepost_specs::{Lifetime, Steps};
use fencepost_verdicts::{Admission, Judgement, lifetime::LifetimeObservations};

use super::{attempt::until_available, context::ProbeContext};
use crate::running::Polling;
use expiry::Ageing;
use thing::Thing;

#[derive(Clone, Copy)]
struct LifetimeRun<'r> {
    context: ProbeContext<'r>,
    lifetime: &'r Lifetime,
}

pub(super) async fn run(context: ProbeContext<'_>, lifetime: &Lifetime) -> Judgement {
    let run = LifetimeRun { context, lifetime };
    let mut seen = match LifetimeObservations::new(lifetime, run.use_fresh("control").await) {
        Ok(seen) => seen,
        Err(judgement) => return *judgement,
    };
    if let Some(ends) = &lifetime.ends {
        seen.ended = Some(run.use_after(ends).await);
        context.checkpoint(seen.judge());
    }
    if let Some(max) = lifetime.max {
        let mut ageing = Ageing::new(run, max);
        seen.expiry = Some(ageing.around_max().await);
        context.checkpoint(seen.judge());
        if let Some(Ok(expiry)) = &mut seen.expiry {
            expiry.search = ageing.search(expiry).await;
        }
    }
    seen.last = Some(run.use_fresh("last control").await);
    seen.judge()
}

impl LifetimeRun<'_> {
    async fn use_fresh(self, label: &str) -> Admission {
        let use_once = async || match Thing::make(self, label).await {
            Ok(thing) => thing.use_last(Polling::Own).await.admission,
            Err(error) => error.into(),
        };
        until_available(use_once, Admission::outcome).await
    }

    /// The answer to a request that worked, once `ends` has run.
    async fn use_after(self, ends: &Steps) -> Result<Admission, String> {
        let mut control = Thing::make(self, "control without ends")
            .await
            .map_err(|it| it.reason)?;
        let first = control.use_once(Polling::Own).await.admission;
        let uses = [first, control.use_last(Polling::Never).await.admission];
        LifetimeObservations::gap_before_ends(&uses).map_or(Ok(()), Err)?;

        let mut thing = Thing::make(self, "ends").await.map_err(|it| it.reason)?;
        let first = thing.use_once(Polling::Own).await.admission;
        let ended = async {
            LifetimeObservations::gap_before_ends(&[first]).map_or(Ok(()), Err)?;
            let done = thing.case.help(ends).await;
            done.map_err(|error| format!("`ends` failed: {}", error.reason))?;
            let cookies = self.context.runner.drivers.cookies();
            let after_ends = cookies.to_saved();
            let use_again = async || thing.use_once(Polling::Never).await.admission;
            let ended = until_available(use_again, Admission::outcome).await;
            cookies.restore(&after_ends);
            Ok(ended)
        }
        .await;
        thing.case.end().await;
        ended
    }
}
