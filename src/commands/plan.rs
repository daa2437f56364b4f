//! `fencepost plan`.

use std::path::{Path, PathBuf};

use clap::Args;
use console::style;
use fencepost_probes::{Plan, Planned};
use fencepost_specs::{Phase, Spec, Uses};
use fencepost_verdicts::ClaimId;
use itertools::Itertools;
use serde::Serialize;

use super::{OutputFormat, specs::SpecArguments};
use crate::{
    exit::Exit,
    terminal::{self, plain},
};

/// What keeps testers apart. The first two hold only if the plan has no warning.
const ISOLATION: [&str; 4] = [
    "Each tester has its own cookies, its own evidence folder, and a prefix to name its data with.",
    "Only harmless probes run side by side: none of them uses up a budget, restarts \
         anything or moves the mouse.",
    "In each later phase one probe runs at a time, and a budget runs after whatever spends it.",
    "Other fencepost processes on this machine keep to the same rule, through file \
         locks on the target and the display.",
];

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    specs: SpecArguments,
    /// Where each tester's evidence would go
    #[arg(long, value_name = "DIR", default_value = "test-results")]
    out: PathBuf,
    /// What to print
    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
}

#[derive(Serialize)]
struct TesterPlan {
    tester: String,
    spec: String,
    prefix: String,
    folder: String,
    setup: Touches,
    probes: Vec<ProbePlan>,
    untested: Vec<String>,
}

#[derive(Serialize)]
struct ProbePlan {
    what: String,
    kind: &'static str,
    phase: String,
    claims: Vec<PlannedClaim>,
    #[serde(flatten)]
    touches: Touches,
}

#[derive(Serialize)]
struct PlannedClaim {
    id: String,
    statement: &'static str,
}

#[derive(Serialize)]
struct Touches {
    drivers: Vec<&'static str>,
    /// The state that it has in common with other testers.
    shares: Vec<String>,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<Exit> {
    let plan = arguments.specs.plan()?;
    let testers: Vec<_> = plan
        .testers()
        .map(|spec| TesterPlan::of(&plan, spec, &arguments.out))
        .collect();
    let warnings: Vec<_> = plan.hazards().iter().map(ToString::to_string).collect();
    let isolation = ISOLATION
        .iter()
        .skip(if warnings.is_empty() { 0 } else { 2 })
        .collect_vec();
    match arguments.format {
        OutputFormat::Json => terminal::print_json(
            &serde_json::json!({ "testers": testers, "isolation": isolation, "warnings": warnings }),
        ),
        OutputFormat::Human if testers.is_empty() => terminal::print(
            "There is no probe to run, so a run would test nothing and exit with 3.",
        ),
        OutputFormat::Human => {
            let order = Phase::all()
                .filter_map(|phase| describe_phase(&plan, phase))
                .join("\n");
            let testers = testers.iter().map(TesterPlan::describe).join("\n\n");
            let first = style("Order, after all set-ups and before clean-up").bold();
            let (why, lines) = match warnings.as_slice() {
                [] => (
                    "What keeps the testers apart",
                    isolation.iter().join("\n  "),
                ),
                warnings => (
                    "Where testers could disturb each other",
                    warnings
                        .iter()
                        .map(|it| format!("warning: {}.", plain(it)))
                        .join("\n  "),
                ),
            };
            let why = style(why).bold();
            terminal::print(&format!(
                "{testers}\n\n{first}\n{order}\n\n{why}\n  {lines}\n\nNothing was sent."
            ));
        }
    }
    Ok(Exit::Passed)
}

impl TesterPlan {
    fn of(plan: &Plan, spec: &Spec, out: &Path) -> Self {
        Self {
            tester: spec.tester.clone(),
            spec: spec.location.path().display().to_string(),
            prefix: format!("{}-<run>", spec.tester),
            folder: out.join(&spec.tester).join("<run>").display().to_string(),
            setup: Touches::of(&spec.setup_uses),
            probes: plan.of(spec).map(ProbePlan::of).collect(),
            untested: plan
                .untested(spec)
                .iter()
                .map(|untested| untested.name.clone())
                .collect(),
        }
    }

    fn describe(&self) -> String {
        let width = self
            .probes
            .iter()
            .map(|probe| probe.what.chars().count())
            .max()
            .unwrap_or_default();
        let probes = self.probes.iter().flat_map(|probe| probe.describe(width));
        let untested = self
            .untested
            .iter()
            .map(|name| format!("  {:18} {name}", "left untested"));
        let facts = format!("  prefix {}, evidence in {}", self.prefix, self.folder);
        let lines = [facts]
            .into_iter()
            .chain(probes)
            .chain(untested)
            .map(|line| plain(&line))
            .join("\n");
        format!(
            "{} ({})\n{lines}",
            style(plain(&self.tester)).bold(),
            plain(&self.spec)
        )
    }
}

impl ProbePlan {
    /// Its own line, with a name padded to `width`, and a line for each claim.
    fn describe(&self, width: usize) -> impl Iterator<Item = String> {
        let Self {
            what,
            kind,
            phase,
            touches,
            claims,
        } = self;
        let shares =
            (!touches.shares.is_empty()).then(|| format!("  shares {}", touches.shares.join(", ")));
        let drivers = touches.drivers.join(", ");
        let head = format!(
            "  {phase:10} {kind:8} {what:width$}  {drivers}{}",
            shares.unwrap_or_default()
        );
        let claims = claims
            .iter()
            .map(|it| format!("{:23}{}: {}", "", it.id, it.statement));
        [head].into_iter().chain(claims)
    }

    fn of(planned: Planned<'_>) -> Self {
        let Planned { probe, phase, .. } = planned;
        let claim = |id: ClaimId| PlannedClaim {
            id: id.to_string(),
            statement: id.kind().statement(),
        };
        let mut touches = Touches::of(&probe.uses);
        if probe.kind() == "budget" {
            touches.shares.insert(
                0,
                "a count of attempts (logins, a rate limit or a quota)".to_owned(),
            );
        }
        Self {
            what: probe.name.clone(),
            kind: probe.kind(),
            phase: phase.to_string(),
            claims: planned.claims().into_iter().map(claim).collect(),
            touches,
        }
    }
}

impl Touches {
    fn of(uses: &Uses) -> Self {
        let by_driver = uses
            .drivers
            .iter()
            .filter_map(|driver| match driver.phase() {
                Phase::Robustness => Some("the running service (restarts)".to_owned()),
                Phase::Desktop => Some("the keyboard and the mouse".to_owned()),
                Phase::Harmless | Phase::Security | Phase::Last => None,
            });
        let spent = uses
            .spends
            .iter()
            .map(|spend| format!("the budget `{}`", spend.budget));
        Self {
            drivers: uses
                .drivers
                .iter()
                .map(|driver| driver.name())
                .unique()
                .collect(),
            shares: by_driver.chain(spent).unique().collect(),
        }
    }
}

fn describe_phase(plan: &Plan, phase: Phase) -> Option<String> {
    let mut probes = plan
        .probes()
        .filter(|planned| planned.phase == phase)
        .peekable();
    probes.peek()?;
    let who = match phase {
        Phase::Harmless => format!(
            "side by side: {}",
            probes
                .map(|planned| &planned.spec.tester)
                .unique()
                .join(", ")
        ),
        _ => format!(
            "one at a time: {}",
            probes
                .map(|planned| format!("{} ({})", planned.probe.name, planned.spec.tester))
                .join(", then ")
        ),
    };
    Some(format!("  {phase:10} {}", plain(&who)))
}
