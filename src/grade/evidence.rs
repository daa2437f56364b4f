//! Saves a grade as a tester's report, beside what the script printed in each run.

use std::path::{Path, PathBuf};

use fencepost_evidence::{Bug, Counts, Folder, Masker, Report, Tested, Verdict};
use fencepost_practice::Fault;
use fencepost_specs::random_text;

use super::{Attempts, Grade, Task};

/// Writes the tester's folder below `out`, and masks `grade` as it does the files.
pub fn save(
    grade: &mut Grade,
    task: &Task,
    attempts: &Attempts,
    command: &str,
    out: &Path,
) -> anyhow::Result<PathBuf> {
    let (tester, run) = (format!("grade-{}", task.exercise), random_text(8));
    let mut folder = Folder::create(out, &tester, &run)?;
    let healthy = (1..)
        .zip(&attempts.healthy)
        .map(|(number, attempt)| (format!("healthy-{number}.log"), attempt));
    let faulty = attempts.faulty.iter().map(|(flaw, attempt)| {
        (
            format!("{}.log", Fault::Limit(task.limit(), *flaw)),
            attempt,
        )
    });
    let logs: Vec<_> = healthy.chain(faulty).collect();

    let mut masker = Masker::default();
    masker.learn_from_text(command);
    logs.iter()
        .for_each(|(_, attempt)| masker.learn_from_text(&attempt.process.output));
    for (name, attempt) in &logs {
        folder.write(name, masker.mask(&attempt.process.output).as_bytes())?;
    }
    for line in grade
        .criteria
        .iter_mut()
        .flat_map(|criterion| &mut criterion.feedback)
    {
        *line = masker.mask(line);
    }

    let entries = grade.criteria.iter().map(|criterion| Tested {
        note: criterion.feedback.join("; "),
        ..criterion.entry.clone()
    });
    let tested: Vec<_> = entries.collect();
    let bugs = tested
        .iter()
        .filter(|entry| entry.result == Verdict::Fail)
        .map(|entry| Bug {
            what: entry.what.clone(),
            title: format!("not met: the script {}", entry.what),
            steps: vec![masker.mask(command)],
            expected: format!("the script {}", entry.what),
            actual: entry.note.clone(),
            evidence: logs.iter().map(|(name, _)| name.clone()).collect(),
            ..Bug::default()
        });
    folder.finish(&mut Report {
        format: Report::FORMAT,
        tester,
        run,
        command: masker.mask(command),
        complete: true,
        started: attempts.started.clone(),
        counts: Counts::of(&tested),
        bugs: bugs.collect(),
        tested,
        tools_used: vec!["command".to_owned()],
        lessons: grade.advice.clone(),
        ..Report::default()
    })?;
    Ok(folder.path().to_owned())
}
