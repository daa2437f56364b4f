//! A student's grade, and the forms in which a course's other tools take it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Number, Value as Json, json};

use crate::{Verdict, visible};

/// What a student's script earned.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Grade {
    /// The name of the exercise or the assignment.
    pub exercise: String,
    /// What it asks for.
    pub task: String,
    /// Whose work it is, where several were graded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub submission: Option<String>,
    /// A pass if every criterion is met.
    pub result: Verdict,
    /// The points of the criteria that are met.
    pub score: Number,
    /// The points of all criteria.
    pub max_score: Number,
    /// Each thing that the script must do.
    pub criteria: Vec<CriterionGrade>,
    /// What would make the script better, and does not change the result.
    pub advice: Vec<String>,
    /// Each run of the script.
    pub runs: Vec<GradedRun>,
}

/// How a script did on one criterion.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CriterionGrade {
    /// A name that stays the same between versions.
    pub id: String,
    /// The criterion in words.
    pub what: String,
    /// Whether it is met.
    pub result: Verdict,
    /// All of its points, or none.
    pub score: Number,
    /// Its points.
    pub max_score: Number,
    /// For each miss, what went wrong and what to do.
    pub feedback: Vec<String>,
}

/// One run of a script.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct GradedRun {
    /// `healthy-1` and so on, or the name of the fault.
    pub name: String,
    /// What came of it, in a few words.
    pub outcome: String,
    /// The end of what the script printed.
    pub output: String,
    /// The file that has more of that, relative to the run's folder.
    pub log: String,
}

/// A request that a script sent to the app.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct RelayedRequest {
    /// Its method and path.
    pub route: String,
    /// The status of the reply, if there was one.
    pub status: Option<u16>,
}

impl CriterionGrade {
    /// A criterion that is worth `points`, with no feedback yet.
    pub fn new((id, what): (&str, &str), result: Verdict, points: Number) -> Self {
        Self {
            id: id.to_owned(),
            what: what.to_owned(),
            result,
            score: match result {
                Verdict::Pass => points.clone(),
                Verdict::Fail | Verdict::NotTested => 0.into(),
            },
            max_score: points,
            feedback: Vec::new(),
        }
    }
}

impl Grade {
    /// The grade that `criteria` come to, which is `score` out of `max_score`.
    pub fn new(
        exercise: &str,
        criteria: Vec<CriterionGrade>,
        [score, max_score]: [Number; 2],
    ) -> Self {
        let is_met = criteria.iter().all(|it| it.result == Verdict::Pass);
        Self {
            exercise: exercise.to_owned(),
            task: String::new(),
            submission: None,
            result: if is_met { Verdict::Pass } else { Verdict::Fail },
            score,
            max_score,
            criteria,
            advice: Vec::new(),
            runs: Vec::new(),
        }
    }

    /// The `results.json` of a Gradescope autograder. It asks for plain text, as feedback quotes the script.
    pub fn to_gradescope(&self) -> Json {
        let tests = self.criteria.iter().map(|criterion| {
            json!({
                "name": format!("{}: {}", criterion.id, criterion.what),
                "score": criterion.score,
                "max_score": criterion.max_score,
                "status": if criterion.result == Verdict::Pass { "passed" } else { "failed" },
                "output": criterion.feedback.join("\n"),
                "visibility": "visible",
            })
        });
        let advice = self.advice.iter().map(|line| format!("\nAdvice: {line}"));
        json!({
            "score": self.score,
            "output": format!("{}{}", self.task, advice.collect::<String>()),
            "output_format": "text",
            "test_output_format": "text",
            "test_name_format": "text",
            "tests": tests.collect::<Vec<_>>(),
        })
    }

    /// The CSV of `rows` for the `criteria` with these ids. A submission that has no grade has empty cells.
    pub fn csv<'g>(
        criteria: &[&str],
        rows: impl IntoIterator<Item = (&'g str, Option<&'g Self>)>,
    ) -> String {
        let mut csv = format!("submission,score,max_score,{}", criteria.join(","));
        for (submission, grade) in rows {
            let scores = grade.into_iter().flat_map(|grade| {
                let parts = grade.criteria.iter().map(|it| &it.score);
                [&grade.score, &grade.max_score].into_iter().chain(parts)
            });
            let mut cells: Vec<_> = scores.map(Number::to_string).collect();
            cells.resize(criteria.len() + 2, String::new());
            csv += &format!("\n{},{}", text_cell(submission), cells.join(","));
        }
        csv
    }
}

/// `text` as a CSV cell that a spreadsheet shows and does not evaluate.
fn text_cell(text: &str) -> String {
    let shown = visible(text);
    let is_formula =
        shown.starts_with('\t') || shown.trim_start().starts_with(['=', '+', '-', '@']);
    let cell = format!("{}{shown}", if is_formula { "'" } else { "" });
    // In some languages a spreadsheet splits at a semicolon.
    match cell.contains([',', ';', '"', '\n', '\t']) {
        true => format!("\"{}\"", cell.replace('"', "\"\"")),
        false => cell,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_becomes_a_formula_or_a_second_cell() {
        for (name, cell) in [
            ("ada.py", "ada.py"),
            ("=1+1", "'=1+1"),
            (" @SUM(A1)", "' @SUM(A1)"),
            ("-2", "'-2"),
            ("+x,\"y\"", "\"'+x,\"\"y\"\"\""),
            ("a;=1", "\"a;=1\""),
            ("\tx", "\"'\tx\""),
            ("\r=1", "\\r=1"),
        ] {
            assert_eq!(text_cell(name), cell);
        }
    }

    #[test]
    fn a_submission_with_no_grade_has_no_zero() {
        let missed = CriterionGrade::new(("cases", ""), Verdict::Fail, 2.into());
        let grade = Grade::new("notes", vec![missed], [0.into(), 2.into()]);
        assert_eq!(
            Grade::csv(&["cases"], [("ada", Some(&grade)), ("bo", None)]),
            "submission,score,max_score,cases\nada,0,2,0\nbo,,,"
        );
    }
}
