//! Takes a value out of an answer.

use fencepost_evidence::Answer;
use fencepost_specs::{Capture, CaptureSource, Value};
use fencepost_verdicts::expect::as_text;
use scraper::Html;

/// The captured value, if the answer has it. A path that matches several gives their list.
pub(super) fn take(capture: &Capture, answer: &Answer) -> Option<Value> {
    let text = match &capture.source {
        CaptureSource::Text => answer.text.clone(),
        CaptureSource::Header(name) => answer.header(name)?,
        CaptureSource::Cookie(name) => answer
            .cookies
            .iter()
            .find(|(present, _)| present == name)?
            .1
            .clone(),
        CaptureSource::Css(selector, attribute) => {
            let page = Html::parse_document(answer.result());
            let element = page.select(selector).next()?;
            match attribute {
                Some(attribute) => element.attr(attribute)?.to_owned(),
                None => element.text().collect::<String>().trim().to_owned(),
            }
        }
        CaptureSource::Json(path) => match path.query.query(answer.json().ok()?).all()[..] {
            [] => return None,
            [only] if capture.regex.is_some() => as_text(only).into_owned(),
            [only] => return Some(only.into()),
            ref several => {
                return Some(Value::List(
                    several.iter().map(|one| Value::from(*one)).collect(),
                ));
            }
        },
    };
    let Some(regex) = &capture.regex else {
        return Some(text.as_str().into());
    };
    let groups = regex.captures(&text)?;
    Some(
        groups
            .iter()
            .skip(1)
            .flatten()
            .next()
            .or(groups.get(0))?
            .as_str()
            .into(),
    )
}
