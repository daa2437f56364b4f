//! JUnit XML, as pytest, Maven, Gradle, nextest, Jest and node write it.

use itertools::Itertools;

use super::case::{CaseOutcome, RecordedResult};
use crate::xml::{self, Element, XmlError};

/// Suites further out than this tell nothing more.
const NEAREST_SUITES: usize = 8;

/// Nothing if the text is some other XML.
pub fn cases(text: &str) -> Result<Option<Vec<RecordedResult>>, XmlError> {
    let (mut cases, mut is_junit) = (Vec::new(), false);
    let mut outcome = CaseOutcome::Passed;
    xml::walk(text, |open| match open {
        [root] => is_junit = root.is("testsuites") || root.is("testsuite"),
        [suites @ .., case] if case.is("testcase") => {
            // Node escapes quotes twice.
            let name = case
                .attribute("name")
                .unwrap_or_default()
                .replace("&quot;", "\"");
            cases.push(RecordedResult {
                name,
                context: context(suites, case),
                outcome,
            });
            outcome = CaseOutcome::Passed;
        }
        [.., case, child] if case.is("testcase") && child.is("skipped") => {
            outcome = CaseOutcome::Skipped
        }
        [.., case, child] if case.is("testcase") && (child.is("failure") || child.is("error")) => {
            outcome = CaseOutcome::Failed
        }
        _ => {}
    })?;
    Ok(is_junit.then_some(cases))
}

fn context(suites: &[Element], case: &Element) -> String {
    let suites = suites
        .iter()
        .rev()
        .take(NEAREST_SUITES)
        .map(|suite| suite.attribute("name"));
    [case.attribute("file"), case.attribute("classname")]
        .into_iter()
        .chain(suites)
        .flatten()
        .join(" ")
}
