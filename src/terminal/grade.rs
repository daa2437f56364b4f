//! Shows a grade, or a class's grades.

use std::path::Path;

use console::style;
use fencepost_evidence::{Grade, Verdict};
use itertools::Itertools;

use super::{plain, print, summary::shown};
use crate::grade::Marked;

/// One grade with its feedback.
pub fn grade(grade: &Grade, folder: &Path) {
    for criterion in &grade.criteria {
        let word = match criterion.result {
            Verdict::Pass => style("met").green(),
            Verdict::Fail => style("MISSED").red(),
            Verdict::NotTested => style("not tested").yellow(),
        };
        print(&format!("{:>10}  {}", word.bold(), criterion.what));
        (criterion.feedback.iter())
            .for_each(|line| print(&format!("{:10}  - {}", "", plain(line))));
    }
    if !grade.advice.is_empty() {
        print("\nAdvice, which does not change the grade:");
        grade
            .advice
            .iter()
            .for_each(|line| print(&format!("  - {}", plain(line))));
    }
    let met = grade
        .criteria
        .iter()
        .filter(|it| it.result == Verdict::Pass)
        .count();
    print(&format!(
        "\n{met} of {} criteria met, for {} of {} points. Feedback: {}",
        grade.criteria.len(),
        grade.score,
        grade.max_score,
        shown(&folder.join("report.html"))
    ));
}

/// What came of one submission, in a line that starts with its name padded to `width`.
pub fn submission_line(marked: &Marked, width: usize) -> String {
    let outcome = match &marked.grade {
        Ok((grade, _)) => {
            let mut missed = grade
                .criteria
                .iter()
                .filter(|it| it.result != Verdict::Pass)
                .map(|it| &it.id);
            let missed = Some(missed.join(", "))
                .filter(|it| !it.is_empty())
                .map(|it| format!("  missed {it}"));
            format!(
                "{:>3} of {}{}",
                grade.score.to_string(),
                grade.max_score,
                missed.unwrap_or_default()
            )
        }
        Err(reason) => format!("not graded: {}", plain(reason)),
    };
    format!("{:width$}  {outcome}", plain(&marked.submission))
}
