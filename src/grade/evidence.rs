//! Saves a grade as a tester's report, beside what the script printed in each run.

use std::{
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    path::PathBuf,
};

use anyhow::Context;
use fencepost_evidence::{Bug, Counts, Folder, Grade, GradedRun, Report, Verdict};
use fencepost_specs::random_text;
use fencepost_verdicts::grade::Rubric;

use super::{Examination, script::end_of};

/// How much of the end of each run's output the report itself shows.
const LONGEST_EXCERPT: usize = 4000;
const LONGEST_NAME: usize = 80;

/// Where grades are saved.
pub struct Gradebook {
    pub out: PathBuf,
    /// The command line, for the reports.
    pub command: String,
}

impl Gradebook {
    /// Writes the evidence of `examination`, and gives its grade and the folder.
    pub fn save(
        &self,
        examination: Examination,
        submission: Option<&str>,
    ) -> anyhow::Result<(Grade, PathBuf)> {
        let Examination {
            started,
            mut grade,
            entries,
            runs,
            mut masker,
        } = examination;
        // Each submission is a tester of its own, so that merging keeps the latest grade of each.
        let whose = submission
            .map(|name| format!("-{}", file_name(name)))
            .unwrap_or_default();
        let (tester, run) = (format!("grade-{}{whose}", grade.exercise), random_text(8));
        let mut folder = Folder::create(&self.out, &tester, &run)?;
        grade.submission = submission.map(str::to_owned);
        for (name, outcome, output) in runs {
            let run = grade.runs.push_mut(GradedRun::default());
            run.log = format!("{}.log", file_name(&name));
            (run.name, run.outcome) = (name, outcome.to_owned());
            run.output = end_of(&output, LONGEST_EXCERPT).to_owned();
            folder.write(&run.log, output.as_bytes())?;
        }

        masker.learn_from_text(&self.command);
        let command = masker.mask(&self.command);
        let missed = entries.iter().filter(|entry| entry.result == Verdict::Fail);
        let bugs = missed.map(|entry| Bug {
            what: entry.what.clone(),
            title: format!("not met: the script {}", entry.what),
            steps: vec![command.clone()],
            expected: format!("the script {}", entry.what),
            actual: entry.note.clone(),
            evidence: grade.runs.iter().map(|run| run.log.clone()).collect(),
            ..Bug::default()
        });
        folder.finish(&mut Report {
            format: Report::FORMAT,
            tester,
            run,
            bugs: bugs.collect(),
            command: command.clone(),
            complete: true,
            started,
            counts: Counts::of(&entries),
            tested: entries.clone(),
            tools_used: vec!["command".to_owned()],
            lessons: grade.advice.clone(),
            grade: Some(grade.clone()),
            ..Report::default()
        })?;
        Ok((grade, folder.path().to_owned()))
    }

    pub fn csv_path(&self, rubric: &Rubric) -> PathBuf {
        self.out.join(format!("grade-{}.csv", rubric.name))
    }

    /// Replaces the class's table in one step, so that a kill leaves the grades so far.
    pub(super) fn save_csv(&self, rubric: &Rubric, csv: &str) -> anyhow::Result<()> {
        let path = self.csv_path(rubric);
        let draft = path.with_added_extension("part");
        fs::create_dir_all(&self.out)
            .and_then(|()| fs::write(&draft, format!("{csv}\n")))
            .and_then(|()| fs::rename(&draft, &path))
            .with_context(|| format!("cannot write {}", path.display()))
    }
}

/// `name` as a file can have it on any system. Names that differ still do.
fn file_name(name: &str) -> String {
    let is_safe = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    if name.len() <= LONGEST_NAME && name.chars().all(is_safe) {
        return name.to_owned();
    }
    let mut hasher = DefaultHasher::new();
    name.hash(&mut hasher);
    format!(
        "{:.LONGEST_NAME$}-{:08x}",
        name.replace(|c| !is_safe(c), "_"),
        hasher.finish() as u32
    )
}
