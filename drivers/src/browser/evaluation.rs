//! Runs a spec's own JavaScript in a page.

use fencepost_evidence::Answer;
use serde_json::json;

use super::{
    error::{BrowserError, PageError},
    tab::Tab,
};

/// How many of a script's last line breaks and semicolons may be the start of its last statement.
const MOST_SPLITS: usize = 40;

pub(super) async fn evaluate(tab: &mut Tab, script: &str) -> Result<Answer, PageError> {
    let mut value = Ok(serde_json::Value::Null);
    for function in readings(script) {
        value = tab.call_once("evaluate", format!("[{function}]")).await;
        if !matches!(&value, Err(PageError::Browser(BrowserError::Refused(reason))) if is_syntax_error(reason))
        {
            break;
        }
    }
    let value = value.map_err(|error| match error {
        PageError::Browser(BrowserError::Refused(reason)) => {
            PageError::Inconclusive(format!("the script gave no value: {reason}"))
        }
        other => other,
    })?;
    let page = tab.settled_answer().await?;
    let mut answer = Answer::of_value(value);
    answer.status = page.status;
    if page.response_class.is_failure() {
        answer = answer.with_class(page.response_class);
    }
    Ok(answer)
}

/// The functions that `script` may stand for. The first that the browser can parse is the one.
fn readings(script: &str) -> Vec<String> {
    let code = script.trim_end().trim_end_matches(';');
    // Written out, an expression runs whatever the page's content security policy says of `eval`.
    let mut readings = vec![format!("async () => (\n{code}\n)")];
    // `eval` gives the value of any last statement, and takes no `await`.
    if !code.contains("await") {
        readings.push(format!("() => (0, eval)({})", json!(script)));
        return readings;
    }
    let splits = code
        .rmatch_indices([';', '\n', '}'])
        .take(MOST_SPLITS)
        .map(|(at, _)| code.split_at(at + 1));
    // These would carry on the line before them, and a comment would hide the split.
    let splits = splits.filter(|(first, last)| {
        let is_in_a_comment = first
            .rsplit('\n')
            .next()
            .is_some_and(|line| line.trim_start().starts_with("//"));
        !is_in_a_comment
            && (first.trim_end().ends_with(';')
                || !last.trim_start().starts_with(['+', '-', '(', '[', '`']))
    });
    readings.extend(
        splits.map(|(first, last)| format!("async () => {{\n{first}\nreturn (\n{last}\n);\n}}")),
    );
    readings.push(format!("async () => {{\n{code}\n}}"));
    readings
}

/// Whether a script failed before any of it ran. chromedriver leaves out the error's name.
fn is_syntax_error(reason: &str) -> bool {
    [
        "SyntaxError",
        "Unexpected ",
        "missing ) ",
        "Missing ",
        "Illegal ",
        "Unterminated ",
        "Invalid regular expression",
        "Invalid or unexpected token",
    ]
    .iter()
    .any(|sign| reason.contains(sign))
}
