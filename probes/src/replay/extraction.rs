//! A capture as a shell pipeline over the last answer.

use fencepost_evidence::{Answer, Masker};
use fencepost_specs::{Capture, CaptureSource, Path, Session, Value};
use regex::Regex;
use serde_json::Value as Json;

use super::shell::{jar, quoted};

/// How much of the page before a value may be used to find its place again.
const LONGEST_LEAD: usize = 200;

#[derive(Debug)]
pub(super) struct Extraction {
    source: ExtractionSource,
    regex: Option<String>,
}

#[derive(Debug)]
enum ExtractionSource {
    Body,
    /// The keys and indexes that lead to the value.
    Json(Json),
    Header(String),
    Cookie(String),
    /// A regex made from the markup around the value, as no common tool runs CSS selectors.
    Markup(String),
}

impl Extraction {
    /// `example` is an answer and what was captured from it. Plain captures need none.
    pub fn of(capture: &Capture, example: Option<(&Answer, &Value)>) -> Option<Self> {
        let source = match &capture.source {
            CaptureSource::Text => ExtractionSource::Body,
            CaptureSource::Header(name) => ExtractionSource::Header(name.clone()),
            CaptureSource::Cookie(name) => ExtractionSource::Cookie(name.clone()),
            CaptureSource::Json(path) => ExtractionSource::Json(plain_path(path)?),
            CaptureSource::Css(..) => {
                let (answer, value) = example?;
                let regex = surroundings(answer.result(), &value.to_text().to_string())?;
                return Some(Self {
                    source: ExtractionSource::Markup(regex),
                    regex: None,
                });
            }
        };
        let regex = capture.regex.as_ref().map(Regex::to_string);
        Some(Self { source, regex })
    }

    /// The pipeline, unless it would give a secret away.
    pub fn command(&self, session: &Session, masker: &Masker) -> Option<String> {
        let source = match &self.source {
            ExtractionSource::Body => "reply".to_owned(),
            ExtractionSource::Json(path) => {
                format!("reply | json_at {}", quoted(&path.to_string()))
            }
            ExtractionSource::Header(name) => format!("header {}", quoted(name)),
            ExtractionSource::Cookie(name) => format!("cookie {} {}", jar(session)?, quoted(name)),
            ExtractionSource::Markup(regex)
                if masker.holds_known_secret(&regex.replace('\\', "")) =>
            {
                return None;
            }
            ExtractionSource::Markup(regex) => format!("reply | only_match {}", quoted(regex)),
        };
        Some(match &self.regex {
            Some(regex) => format!("{source} | matching {}", quoted(regex)),
            None => source,
        })
    }
}

/// The keys and indexes of a path such as `$.user['key ids'][0]`. A path that searches has none: next
/// time, the same position may hold someone else's record, which an undo would then delete.
fn plain_path(path: &Path) -> Option<Json> {
    let segment = Regex::new(r#"\.(\w+)|\['([^'\\]*)'\]|\["([^"\\]*)"\]|\[(-?\d+)\]"#).ok()?;
    let written = path.to_string();
    let key = |found: regex::Captures<'_>| match found.get(4) {
        Some(index) => index.as_str().parse::<i64>().ok().map(Json::from),
        None => Some(found.extract::<1>().1[0].into()),
    };
    (segment.replace_all(&written, "") == "$")
        .then(|| segment.captures_iter(&written).map(key).collect())?
}

/// A regex that finds `value` in `page` by the tag before it, and finds nothing else there.
fn surroundings(page: &str, value: &str) -> Option<String> {
    let places = page.match_indices(value).filter(|_| !value.is_empty());
    places.take(20).find_map(|(at, _)| {
        let before = page.get(page.ceil_char_boundary(at.saturating_sub(LONGEST_LEAD))..at)?;
        let lead = regex::escape(before.get(before.rfind('<')?..)?);
        let next = page.get(at + value.len()..)?.chars().next()?;
        let regex = format!("{lead}(.*?){}", regex::escape(&next.to_string()));
        let searcher = Regex::new(&regex).ok()?;
        let mut found = searcher.captures_iter(page).map(|it| it[1] == *value);
        (found.next()? && found.all(|is_value| is_value)).then_some(regex)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_finds_the_new_value_unless_it_has_lookalikes() {
        let page = |id| format!("<b>9</b><b id=seat>{id}</b><a href='/{id}'></a><a href='/9'></a>");
        let regex = Regex::new(&surroundings(&page(7), "7").unwrap()).unwrap();
        assert_eq!(&regex.captures(&page(1234)).unwrap()[1], "1234");
        assert_eq!(surroundings(&page(7), "/7"), None);
    }
}
