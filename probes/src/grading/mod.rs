//! A teacher's assignment: its app behind a proxy that records what a script sends and plants faults.

mod app;
mod attempts;
mod outline;
mod place;
mod planter;
mod size;
mod trial;
mod watched;

use std::path::PathBuf;

use fencepost_drivers::ReverseProxy;
use fencepost_specs::{Assignment, HttpVersion, LoadOptions, Problem, Spec, load};
use fencepost_verdicts::grade::{
    AppRecord, CriterionKind, EdgeFlaw, GradedEdge, Leftovers, PlannedFault, Rubric,
};
use itertools::Itertools;
use rust_decimal::Decimal;
use url::Url;

use crate::{Plan, PlanError, Selection, guards::Edit};
use app::{AppCopy, FreshApp};
use planter::{Planter, Replies};
use watched::WatchedProbe;

/// Which assignment is meant.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct AssignmentOptions {
    /// The spec's file.
    pub spec: PathBuf,
    /// How to load it.
    pub load: LoadOptions,
    /// The names or globs of the probes that a script must test. With none, it must test all.
    pub only: Vec<String>,
    /// The folder of the class's work, which is not copied with the app.
    pub submissions: Option<PathBuf>,
}

/// Why nobody can be graded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum AssignmentError {
    /// The spec is no assignment, or one in which the proxy cannot plant faults.
    #[error(transparent)]
    Spec(#[from] PlanError),
    /// Running the spec has shown that a grade would mean nothing.
    #[error("the assignment is broken, so nobody was graded: {0}")]
    Broken(String),
}

/// An assignment whose own spec passes on the healthy app, and fails under each fault.
#[derive(Debug)]
pub struct Coursework {
    options: AssignmentOptions,
    rubric: Rubric,
    probes: Vec<WatchedProbe>,
    /// How each of the rubric's faults is made.
    plants: Vec<Plant>,
    healthy: AppCopy,
    replies: Replies,
    /// What `clean` found while the set-up existed, if the assignment has a `clean`.
    in_use: Option<Leftovers>,
    has_fixed_port: bool,
}

#[derive(Debug)]
enum Plant {
    InProxy(GradedEdge, EdgeFlaw),
    /// A copy that lacks the guard of this probe.
    InSource(String, AppCopy),
}

impl Coursework {
    /// Loads the assignment, and tries its own spec on the healthy app and under each fault.
    pub async fn prepare(options: AssignmentOptions) -> Result<Self, AssignmentError> {
        let specs =
            load(std::slice::from_ref(&options.spec), &options.load).map_err(PlanError::Specs)?;
        let plan = Plan::new(&options.load.run, specs, &selection(&options.only))?;
        let spec = plan
            .specs()
            .first()
            .ok_or(AssignmentError::Broken("it has no probe".to_owned()))?;
        let real = |path: &PathBuf| {
            dunce::canonicalize(path)
                .map_err(|error| AssignmentError::Broken(format!("{}: {error}", path.display())))
        };
        let (source, folder) = (real(&spec.setting.source)?, real(&spec.setting.folder)?);

        let (mut probes, mut edits, mut problems) = (Vec::new(), Vec::new(), Vec::new());
        for probe in plan.probes().map(|planned| planned.probe) {
            match WatchedProbe::of(spec, probe) {
                Ok(watched) => probes.extend(watched),
                Err(reason) => {
                    let message = format!(
                        "fencepost cannot plant faults in `{}`: {reason}",
                        probe.name
                    );
                    (problems.push_mut(Problem::new(probe.location(), message)))
                        .help("change this probe, or pick the others with --only");
                }
            }
            for guard in &probe.guards {
                match Edit::locate(guard, &source, &folder) {
                    Ok(edit) => edits.push((&probe.name, edit)),
                    Err(problem) => problems.push(problem),
                }
            }
        }
        let assignment = match assignment_of(spec, &probes) {
            Ok(assignment) if problems.is_empty() => assignment,
            Err(problem) if problems.is_empty() || spec.assignment.is_none() => {
                return Err(PlanError::Specs(vec![problem]).into());
            }
            _ => return Err(PlanError::Specs(problems).into()),
        };

        let (mut rubric, mut plants) = (rubric(spec, assignment, &probes), Vec::new());
        for (edge, flaw) in rubric.edges.iter().cartesian_product(EdgeFlaw::ALL) {
            rubric.faults.push(edge.fault(flaw));
            plants.push(Plant::InProxy(edge.clone(), flaw));
        }
        let copy = async |edit| {
            let copy = AppCopy::prepare(&options, [&source, &folder], edit).await;
            copy.map_err(AssignmentError::Broken)
        };
        let healthy = copy(None).await?;
        for (number, (probe, edit)) in (1..).zip(&edits) {
            let wrong = format!("had lost a line that keeps the promise `{probe}`,");
            rubric.faults.push(PlannedFault::new(
                format!("{probe}-guard-{number}"),
                wrong,
                "",
            ));
            plants.push(Plant::InSource((*probe).clone(), copy(Some(edit)).await?));
        }
        let has_fixed_port = healthy
            .load(&options, None)
            .is_ok_and(|(again, _)| again.setting.url == spec.setting.url);
        let mut coursework = Self {
            options,
            rubric,
            probes,
            plants,
            healthy,
            replies: Replies::new(),
            in_use: None,
            has_fixed_port,
        };
        coursework
            .try_out(assignment)
            .await
            .map_err(AssignmentError::Broken)?;
        Ok(coursework)
    }

    /// What it asks of a script.
    pub fn rubric(&self) -> &Rubric {
        &self.rubric
    }

    /// Whether the spec names the app's port, so that only one app can run at a time.
    pub fn has_fixed_port(&self) -> bool {
        self.has_fixed_port
    }

    /// Lets `script` loose on a fresh app, and says what it did there.
    ///
    /// A fault is given by its place in the rubric, along with what the script did to a healthy app.
    pub async fn run<T>(
        &self,
        fault: Option<(usize, &AppRecord)>,
        script: impl AsyncFnOnce(&Url) -> T,
    ) -> Result<(T, AppRecord), String> {
        let (result, mut record, _) = self
            .run_behind_proxy(fault, async |url, _| script(url).await)
            .await?;
        let Some(in_use) = self.in_use.as_ref().filter(|_| fault.is_none()) else {
            return Ok((result, record));
        };
        record.in_use = match record.has_made_anything() {
            true => in_use.clone(),
            false => Leftovers::Unknown(
                "your script made nothing in the app, so it had nothing to remove".to_owned(),
            ),
        };
        if matches!(record.leftovers, Leftovers::Found(_)) {
            self.require_a_clean_start().await?;
        }
        Ok((result, record))
    }

    async fn run_behind_proxy<T>(
        &self,
        fault: Option<(usize, &AppRecord)>,
        client: impl AsyncFnOnce(&Url, &AppCopy) -> T,
    ) -> Result<(T, AppRecord, Replies), String> {
        let (copy, flaw) = match fault.and_then(|(at, _)| self.plants.get(at)) {
            Some(Plant::InProxy(edge, flaw)) => (&self.healthy, Some((edge, *flaw))),
            Some(Plant::InSource(_, copy)) => (copy, None),
            None => (&self.healthy, None),
        };
        let nothing = AppRecord::default();
        let healthy = fault.map_or(&nothing, |(_, healthy)| healthy);
        let planter = Planter::new(&self.probes, flaw, healthy, self.replies.clone());
        let work = async |app: &FreshApp<'_>| {
            let proxy = ReverseProxy::before(app.url)
                .await
                .map_err(|error| format!("no port is free: {error}"))?;
            let (result, requests) = proxy
                .serve_during(Some(&planter), client(proxy.url(), app.copy))
                .await;
            // What the app took in place of a value too large is not the script's to remove.
            let leftovers = match flaw {
                Some((_, EdgeFlaw::Lax | EdgeFlaw::Unenforced)) => Leftovers::default(),
                _ => app.leftovers().await,
            };
            Ok((result, requests, leftovers))
        };
        let (result, requests, leftovers) = copy.with_fresh_app(&self.options, work).await?;
        let (mut record, replies) = planter.finish();
        (record.requests, record.leftovers) = (requests, leftovers);
        Ok((result, record, replies))
    }

    /// Nobody is blamed for what was there before they began.
    async fn require_a_clean_start(&self) -> Result<(), String> {
        let look = async |app: &FreshApp<'_>| Ok(app.leftovers().await);
        match self.healthy.with_fresh_app(&self.options, look).await? {
            Leftovers::None => Ok(()),
            Leftovers::Found(what) | Leftovers::Unknown(what) => Err(format!(
                "`clean` does not hold on an app that has just started: {what}. It runs without the set-up's \
                 captures, and the app must keep its data in memory or in its own folder"
            )),
        }
    }
}

fn selection(only: &[String]) -> Selection {
    Selection {
        only: only.to_vec(),
        ..Selection::default()
    }
}

fn assignment_of<'s>(spec: &'s Spec, probes: &[WatchedProbe]) -> Result<&'s Assignment, Problem> {
    let setting = &spec.setting;
    let is_plain = setting
        .url
        .as_ref()
        .is_some_and(|url| url.scheme() == "http")
        && setting.http == HttpVersion::One;
    let (message, help) = match &spec.assignment {
        None => (
            "this spec is no assignment",
            "add an [assignment] table, which may be empty",
        ),
        Some(_) if setting.start.is_none() => (
            "each script needs a fresh app, and this spec starts none",
            "add `start` to [target]",
        ),
        Some(_) if !is_plain => (
            "the proxy that plants faults speaks only plain HTTP/1.1",
            "start the app on {{ port }}, without TLS and without `http = \"2\"`",
        ),
        Some(_) if probes.is_empty() => (
            "there is no limit or budget in which to plant faults",
            "add a [[limit]] or a [[budget]]",
        ),
        Some(assignment) => return Ok(assignment),
    };
    let location = spec
        .assignment
        .as_ref()
        .map_or(&spec.location, |it| &it.location);
    Err(Problem {
        help: Some(help.to_owned()),
        ..Problem::new(location, message)
    })
}

fn rubric(spec: &Spec, assignment: &Assignment, probes: &[WatchedProbe]) -> Rubric {
    let kinds = CriterionKind::ALL
        .into_iter()
        .filter(|it| *it != CriterionKind::Cleanup || assignment.clean.is_some());
    let points = |kind: CriterionKind| assignment.points.get(kind.id_and_statement().0).copied();
    let mut rubric = Rubric::default();
    rubric.name = spec.tester.clone();
    rubric.task = probes.iter().map(WatchedProbe::task).join("\n");
    rubric.timeout = assignment.timeout;
    rubric.edges = probes
        .iter()
        .flat_map(|probe| probe.edges.clone())
        .collect();
    rubric.points = kinds
        .map(|kind| (kind, points(kind).unwrap_or(Decimal::ONE)))
        .collect();
    rubric
}
