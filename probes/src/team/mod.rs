//! Runs a plan: all set-ups, the five phases, then clean-up.

mod bug_log;
mod locks;
mod record;
mod tester;

use std::{collections::BTreeSet, future::Future, time::Duration};

use fencepost_evidence::{Event, FolderError};
use fencepost_specs::Phase;
use fencepost_verdicts::log::TesterSecrets;
use futures_util::{StreamExt, future::LocalBoxFuture, stream};

use crate::{
    Interrupt, Plan, RunOptions,
    running::{RunState, Targets},
};
use locks::{Locks, Sharing};
use record::RunEnding;

pub use tester::Finished;
use tester::Tester;

const SAVE_EVERY: Duration = Duration::from_millis(100);

/// What a run came to.
#[derive(Debug)]
pub struct Outcome {
    /// Each tester's results.
    pub testers: Vec<Finished>,
    /// Evidence that could not be written, which ended the run early.
    pub failure: Option<FolderError>,
}

/// Runs `plan`. After `interrupt` it only cleans up. An error means that nothing was sent.
///
/// The future needs a thread with a large stack, as replies may nest thousands of levels deep.
pub async fn run(
    plan: &Plan,
    options: &RunOptions,
    interrupt: &Interrupt,
    emit: &dyn Fn(Event),
) -> Result<Outcome, FolderError> {
    run_in(plan, RunState::new(options, interrupt, plan.ledger(), emit)).await
}

/// Boxed, so that the run is compiled once, here, and not again in each crate that awaits it.
pub(crate) fn run_in<'a>(
    plan: &'a Plan,
    shared: RunState<'a>,
) -> LocalBoxFuture<'a, Result<Outcome, FolderError>> {
    Box::pin(run_team(plan, shared))
}

async fn run_team(plan: &Plan, shared: RunState<'_>) -> Result<Outcome, FolderError> {
    if plan.probes().any(|planned| planned.probe.kind() == "log") {
        shared
            .tester_secrets
            .replace(Some(TesterSecrets::default()));
    }
    for name in plan.specs().iter().flat_map(|spec| &spec.secrets) {
        shared.tell_maskers(|masker| masker.add_name(name));
    }
    plan.specs()
        .iter()
        .for_each(|spec| shared.learn_scope(&spec.scope));
    let targets = Targets::default();
    let testers = plan
        .testers()
        .map(|spec| Tester::new(plan, spec, &shared, &targets))
        .collect::<Result<_, _>>()?;
    let team = TeamRun {
        plan,
        shared: &shared,
        testers,
        targets,
    };
    (shared.emit)(Event::Started {
        probes: plan.probes().count(),
    });

    let ending = tokio::select! {
        biased;
        never = team.save_progress() => never,
        ending = team.work() => ending,
    };
    team.targets.stop_all().await;
    let testers = team
        .testers
        .iter()
        .map(|tester| tester.finish(ending, &team.targets))
        .collect();
    Ok(Outcome {
        testers,
        failure: shared.failure.take(),
    })
}

struct TeamRun<'a> {
    plan: &'a Plan,
    shared: &'a RunState<'a>,
    testers: Vec<Tester<'a>>,
    targets: Targets,
}

impl TeamRun<'_> {
    async fn work(&self) -> RunEnding {
        let locks = self
            .lock(self.busy(), Sharing::Shared, "set-up and harmless probes")
            .await;
        self.side_by_side(|tester| tester.set_up(&self.targets))
            .await;
        self.side_by_side(|tester| async move {
            for planned in self
                .plan
                .of(tester.spec)
                .filter(|planned| planned.phase == Phase::Harmless)
            {
                tester.probe(planned.index).await;
            }
        })
        .await;
        drop(locks);

        for phase in Phase::all().filter(|phase| *phase != Phase::Harmless) {
            self.one_at_a_time(phase).await;
        }
        let ending = if self.shared.interrupt.is_cancelled() {
            RunEnding::CutShort
        } else {
            RunEnding::Complete
        };

        self.side_by_side(Tester::restore).await;
        let _locks = self.lock(self.busy(), Sharing::Shared, "clean-up").await;
        self.side_by_side(Tester::clean_up).await;
        ending
    }

    /// The testers that have a probe to run, as opposed to only `[[untested]]` entries.
    fn busy(&self) -> impl Iterator<Item = &Tester<'_>> + Clone {
        self.testers
            .iter()
            .filter(|tester| self.plan.of(tester.spec).next().is_some())
    }

    async fn side_by_side<'s, F: Future<Output = ()>>(
        &'s self,
        work: impl Fn(&'s Tester<'s>) -> F,
    ) {
        stream::iter(self.busy())
            .for_each_concurrent(self.shared.options.jobs.max(1), work)
            .await;
    }

    async fn one_at_a_time(&self, phase: Phase) {
        let planned = self.plan.probes().filter(|planned| planned.phase == phase);
        let turns: Vec<_> = planned
            .filter_map(|planned| {
                Some((
                    self.testers
                        .iter()
                        .find(|tester| tester.spec.tester == planned.spec.tester)?,
                    planned.index,
                ))
            })
            .collect();
        let _locks = self
            .lock(
                turns.iter().map(|(tester, _)| *tester),
                Sharing::Alone,
                &format!("{phase} probes"),
            )
            .await;
        for (tester, index) in turns {
            tester.probe(index).await;
        }
    }

    /// Locks what `testers` work on. An interrupt ends the wait, so that clean-up is not held up.
    async fn lock<'s>(
        &self,
        testers: impl Iterator<Item = &'s Tester<'s>> + Clone,
        access: Sharing,
        doing: &str,
    ) -> Option<Locks> {
        let names: BTreeSet<_> = testers
            .clone()
            .filter_map(|tester| locks::target_of(&tester.spec.setting))
            .collect();
        let doing = format!("{doing} of {}", testers.clone().next()?.spec.tester);
        let acquire = locks::acquire(&names, access, &doing, self.shared.emit);
        match self.shared.interrupt.run_until_cancelled(acquire).await? {
            Ok(locks) => Some(locks),
            Err(error) => {
                testers.for_each(|tester| {
                    tester.give_up(format!(
                        "cannot lock the target against other runs: {error}; check TMPDIR"
                    ))
                });
                None
            }
        }
    }

    async fn save_progress(&self) -> RunEnding {
        loop {
            self.testers.iter().for_each(Tester::save_progress);
            tokio::time::sleep(SAVE_EVERY).await;
        }
    }
}
