//! The page for grades: points and feedback, where another run has bugs.

use crate::{Grade, Report, formats::text::fill};

const TEMPLATE: &str = include_str!("../../../templates/grade.html");

/// The page, if all of `reports` are grades.
pub(super) fn render(reports: &[Report]) -> Option<Result<String, minijinja::Error>> {
    let grades = reports.iter().map(|report| report.grade.as_ref());
    let grades: Vec<&Grade> = grades.collect::<Option<_>>()?;
    let context = serde_json::json!({ "grades": grades });
    (!grades.is_empty()).then(|| fill("grade.html", TEMPLATE, context))
}
