//! Grades each entry of a folder, and saves each grade as soon as it is known.

use std::{
    fs,
    path::{self, Path, PathBuf},
};

use anyhow::{Context, ensure};
use fencepost_evidence::Grade;
use fencepost_verdicts::grade::Rubric;
use futures_util::{StreamExt, stream};

use super::{AppSource, Gradebook, NotStarted, StudentScript};

/// What archivers and Python leave beside the work itself, as well as hidden entries.
const NO_SUBMISSIONS: [&str; 2] = ["__MACOSX", "__pycache__"];

/// The submissions in a folder, and what has come of them so far.
pub struct ClassGrading {
    submissions: Vec<PathBuf>,
    /// In the order of their names.
    pub marked: Vec<Marked>,
}

/// What came of one submission.
pub struct Marked {
    pub submission: String,
    /// Its grade and the folder of its evidence, or why it has none.
    pub grade: Result<(Grade, PathBuf), String>,
}

impl ClassGrading {
    pub fn of(folder: &Path) -> anyhow::Result<Self> {
        let entries = path::absolute(folder).and_then(fs::read_dir);
        let paths = entries.and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut submissions: Vec<PathBuf> =
            paths.with_context(|| format!("cannot read the folder {}", folder.display()))?;
        submissions.retain(|path| {
            !name_of(path).starts_with('.') && !NO_SUBMISSIONS.contains(&&*name_of(path))
        });
        submissions.sort();
        ensure!(
            !submissions.is_empty(),
            "there is no submission in {}",
            folder.display()
        );
        let marked = Vec::new();
        Ok(Self {
            submissions,
            marked,
        })
    }

    pub fn size(&self) -> usize {
        self.submissions.len()
    }

    /// Runs `words` for `jobs` submissions at a time, and tells `show` of each. An error is one for the whole class.
    pub async fn grade(
        &mut self,
        (subject, rubric): (&AppSource, &Rubric),
        words: &[String],
        jobs: usize,
        gradebook: &Gradebook,
        show: impl Fn(&Marked, usize),
    ) -> anyhow::Result<()> {
        let examine = async |file: &PathBuf| {
            let script = StudentScript::for_submission(words, file);
            (name_of(file), subject.examine(rubric, &script).await)
        };
        let mut examined = stream::iter(&self.submissions)
            .map(examine)
            .buffer_unordered(jobs);
        while let Some((submission, examination)) = examined.next().await {
            let grade = match examination {
                Ok(examination) => Ok(gradebook.save(examination, Some(&submission))?),
                Err(error) if error.is::<NotStarted>() => return Err(error),
                Err(error) => Err(format!("{error:#}")),
            };
            let marked = Marked { submission, grade };
            let done = self.marked.len() + 1;
            let at = self
                .marked
                .partition_point(|it| it.submission < marked.submission);
            self.marked.insert(at, marked);
            gradebook.save_csv(rubric, &self.csv(rubric))?;
            self.marked
                .get(at)
                .into_iter()
                .for_each(|marked| show(marked, done));
        }
        Ok(())
    }

    pub fn csv(&self, rubric: &Rubric) -> String {
        let rows = self.marked.iter().map(|it| {
            (
                it.submission.as_str(),
                it.grade.as_ref().ok().map(|(grade, _)| grade),
            )
        });
        Grade::csv(&rubric.criterion_ids(), rows)
    }
}

fn name_of(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}
