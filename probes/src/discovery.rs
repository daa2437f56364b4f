//! Runs a discovery: the first requests, an ordinary run of the probes that they lead to, and a last sweep.

use std::{cell::Cell, collections::HashMap, fs, pin::Pin, time::Duration};

use fencepost_drivers::{Echo, SendOptions};
use fencepost_evidence::{
    Discovered, Event, Folder, FolderError, Outcome, PastLimit, Report, ResponseClass, Silence,
    Tested, Verdict,
};
use fencepost_specs::{
    Action, ApiReply, Discovery, DraftError, ProbeFinding, Problem, Transport, random_text,
};

use crate::{
    Finished, Interrupt, Plan, PlanError, RunOptions, Selection,
    running::{Ledger, Pacing, RunState, Runner},
    team,
};

/// Room for a page of long records in a reply.
const LARGEST_REPLY: u64 = 16 << 20;
/// After so many first requests in a row with no answer, the target is taken to be down.
const MOST_SILENCES: u32 = 3;
const PAUSE: Duration = Duration::from_millis(250);

/// What a discovery came to.
#[derive(Debug)]
#[non_exhaustive]
pub struct DiscoveryOutcome {
    /// The report of its run.
    pub finished: Finished,
    /// The spec that declares what it found.
    pub spec: String,
    /// The environment variables that this spec reads.
    pub environment: Vec<String>,
    /// Why it stopped early, unless it was interrupted.
    pub stopped: Option<String>,
}

/// Why a discovery has no result.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum DiscoveryError {
    /// The description cannot be drafted from.
    #[error(transparent)]
    Draft(#[from] DraftError),
    /// The target or a header is not valid, or a drafted spec is not.
    #[error(transparent)]
    Plan(#[from] PlanError),
    /// Evidence could not be written.
    #[error(transparent)]
    Folder(#[from] FolderError),
}

impl From<Vec<Problem>> for DiscoveryError {
    fn from(problems: Vec<Problem>) -> Self {
        PlanError::Specs(problems).into()
    }
}

struct FirstRequests<'a> {
    runner: Runner<'a>,
    pacing: &'a Pacing,
    silences: Cell<u32>,
}

impl Transport for FirstRequests<'_> {
    fn send<'a>(&'a self, action: &'a Action) -> Pin<Box<dyn Future<Output = ApiReply> + 'a>> {
        Box::pin(async move {
            let (runner, mut reply) = (&self.runner, ApiReply::default());
            let options = SendOptions {
                timeout: runner.setting.timeout,
                echo: Echo::Inside(LARGEST_REPLY),
                ..SendOptions::default()
            };
            let send = async || runner.drivers.perform(action, &options).await;
            let mut observation = self.pacing.send(send).await;
            // A database that is busy for a moment must not keep a record from being removed.
            if observation.response_class() == Some(ResponseClass::Unavailable) {
                tokio::time::sleep(PAUSE).await;
                observation = self.pacing.send(send).await;
            }
            let exchange = runner.log(&observation, "", "");
            (reply.summary, reply.elapsed) = (exchange.reply.to_string(), observation.elapsed);
            tracing::debug!(
                "first request {:?}: {:?}",
                exchange.sent.action,
                reply.summary
            );
            match &observation.outcome {
                Outcome::Answer(answer) => {
                    self.silences.set(0);
                    (reply.status, reply.location) = (answer.status, answer.header("location"));
                    reply.json = answer.json().cloned().unwrap_or_default();
                    reply.text.clone_from(&answer.text);
                }
                Outcome::NoAnswer(Silence::Unreachable | Silence::TimedOut, _) => {
                    self.silences.set(self.silences.get() + 1);
                }
                _ => {}
            }
            if self.silences.get() >= MOST_SILENCES {
                let action = runner.shared.quote(&exchange.sent.action);
                self.pacing.stop(format!(
                    "the target does not answer: `{action}` got {}",
                    reply.summary
                ));
            }
            reply
        })
    }

    fn is_stopped(&self) -> bool {
        self.runner.shared.interrupt.is_cancelled()
    }

    fn announce(&self, operation: &str, done: usize, total: usize) {
        self.runner.announce(
            operation,
            &format!("first requests, {done} of {total} operations done"),
        );
    }
}

/// Probes the API of `discovery`, as the tester `tester`. After `interrupt` it only cleans up.
pub async fn discover(
    discovery: &Discovery,
    tester: &str,
    options: &RunOptions,
    interrupt: &Interrupt,
    emit: &dyn Fn(Event),
) -> Result<DiscoveryOutcome, DiscoveryError> {
    let (run, stop) = (random_text(8), interrupt.child_token());
    let (target, pacing) = (discovery.target(&run)?, Pacing::new(&stop));
    let path = options.out.join(tester).join(format!("{run}.spec"));
    // Whatever keeps the evidence from being written must show before anything is sent.
    fs::create_dir_all(path.with_file_name("")).map_err(FolderError::at(&path))?;
    let state = RunState::new(options, &stop, Ledger::default(), emit);
    state.learn_scope(&target.scope);
    let transport = FirstRequests {
        runner: Runner::new(&state, tester, &target.setting, None),
        pacing: &pacing,
        silences: Cell::default(),
    };
    let exploration = discovery.explore(&transport, &target).await?;
    let measured = async {
        fs::write(&path, exploration.measuring_spec(tester)).map_err(FolderError::at(&path))?;
        let specs =
            fencepost_specs::load(std::slice::from_ref(&path), &discovery.load_options(&run))?;
        let plan = Plan::new(&run, specs, &Selection::default())?;
        let mut shared = RunState::new(options, &stop, plan.ledger(), emit);
        shared.pacing = Some(&pacing);
        Ok::<_, DiscoveryError>(team::run_in(&plan, shared).await?)
    };
    let mut measured = measured.await;
    let mut finished = measured.as_mut().ok().and_then(|it| it.testers.pop());
    let mut nowhere = Vec::new();
    let left_behind = finished
        .as_mut()
        .map_or(&mut nowhere, |it| &mut it.report.left_behind);
    transport.runner.announce("clean-up", "");
    let stopped = pacing.reason();
    exploration.sweep(&transport, &target, left_behind).await;
    let failure = measured?.failure;
    let mut finished = finished.ok_or(PlanError::Specs(Vec::new()))?;

    let (report, stopped) = (
        &mut finished.report,
        stopped.or(failure.map(|it| it.to_string())),
    );
    report.tools_used.push(Report::DISCOVERY.to_owned());
    report.lessons.extend(
        stopped
            .iter()
            .map(|reason| format!("the run stopped early, because {reason}")),
    );
    let waited = pacing.waited.get().as_secs();
    report.lessons.extend(
        (waited > 0).then(|| format!("the server throttled, so the run waited {waited} s in all")),
    );
    report.mask(&state.masker.borrow());
    Folder::reopen(&finished.folder, report)?.finish(report)?;

    let entries: HashMap<_, _> = report
        .tested
        .iter()
        .map(|it| (it.what.as_str(), it))
        .collect();
    Ok(DiscoveryOutcome {
        spec: exploration.regression_spec(|name| {
            entries
                .get(name)
                .map_or(ProbeFinding::Judged, |it| finding(it))
        }),
        environment: exploration.environment(),
        finished,
        stopped,
    })
}

fn finding(entry: &Tested) -> ProbeFinding {
    let found = Discovered::of(entry).and_then(|it| Some((it.max?.as_u64()?, it.over)));
    match found {
        _ if entry.result == Verdict::NotTested => ProbeFinding::Nothing(entry.note.clone()),
        Some((max, PastLimit::Refuse)) => ProbeFinding::Limit(max),
        Some((max, _)) => ProbeFinding::Fault(max),
        None => ProbeFinding::Judged,
    }
}
