//! Grades a student's script by running it against an app, healthy and with faults.

mod class;
mod evidence;
mod exercise;
mod script;

use std::time::SystemTime;

use fencepost_evidence::{Grade, Masker, Tested};
use fencepost_probes::Coursework;
use fencepost_verdicts::grade::{AppRecord, GradeObservations, Rubric, ScriptRun};

pub use class::{ClassGrading, Marked};
pub use evidence::Gradebook;
pub use exercise::{Exercise, Task};
pub use script::{NotStarted, StudentScript};

/// Where the apps that a script meets come from.
pub enum AppSource {
    /// The practice app, which has its faults built in.
    Exercise(Box<Task>),
    /// A teacher's app, in which a proxy plants them.
    Assignment(Box<Coursework>),
}

/// A grade, and what it rests on.
pub struct Examination {
    /// When the first run began (RFC 3339).
    started: String,
    grade: Grade,
    entries: Vec<Tested>,
    /// The name, the outcome and the masked output of each run.
    runs: Vec<(String, &'static str, String)>,
    masker: Masker,
}

impl AppSource {
    pub fn rubric(&self) -> &Rubric {
        match self {
            Self::Exercise(task) => &task.rubric,
            Self::Assignment(coursework) => coursework.rubric(),
        }
    }

    /// Runs `script` as often as it takes. An error means that it, or the app, could not start.
    pub async fn examine(
        &self,
        rubric: &Rubric,
        script: &StudentScript,
    ) -> anyhow::Result<Examination> {
        let started = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
        let mut seen = GradeObservations::new(rubric);
        let (mut healthy_logs, mut faulty_logs) = (Vec::new(), Vec::new());
        let mut run_healthy = async |seen: &mut GradeObservations<'_>| {
            let (run, log) = self.run(rubric, script, None).await?;
            healthy_logs.push((format!("healthy-{}", healthy_logs.len() + 1), log));
            anyhow::Ok(seen.healthy.push_mut(run).transcript.has_ended())
        };
        if run_healthy(&mut seen).await? {
            run_healthy(&mut seen).await?;
        }
        if let Some(healthy) = seen
            .healthy
            .first()
            .filter(|_| seen.can_try_faults())
            .map(|run| run.app.clone())
        {
            for (at, fault) in rubric.faults.iter().enumerate() {
                let (run, log) = self.run(rubric, script, Some((at, &healthy))).await?;
                faulty_logs.push((fault.name.clone(), log));
                seen.faulty.push((fault, run));
            }
            // A script that has merely stopped working would seem to notice every fault.
            run_healthy(&mut seen).await?;
        }

        let (logs, mut masker) = (healthy_logs.iter().chain(&faulty_logs), Masker::default());
        masker.learn_from_text(&script.words.join(" "));
        logs.clone()
            .for_each(|(_, log)| masker.learn_from_text(log));
        let (grade, entries) = seen.grade(&masker);
        let runs = logs.zip(seen.outcomes());
        Ok(Examination {
            started,
            grade,
            entries,
            runs: runs
                .map(|((name, log), outcome)| (name.clone(), outcome, masker.mask(log)))
                .collect(),
            masker,
        })
    }

    /// One run against an app of its own, and the end of what the script printed.
    async fn run(
        &self,
        rubric: &Rubric,
        script: &StudentScript,
        fault: Option<(usize, &AppRecord)>,
    ) -> anyhow::Result<(ScriptRun, String)> {
        let client = async |url: &url::Url| script.run(url, rubric.timeout).await;
        let (said, app) = match self {
            Self::Exercise(task) => task.run(fault.map(|(at, _)| at), client).await?,
            Self::Assignment(coursework) => coursework
                .run(fault, client)
                .await
                .map_err(anyhow::Error::msg)?,
        };
        let (transcript, log) = said?;
        Ok((ScriptRun::new(transcript, app), log))
    }
}
