//! Takes a value out of an answer.

use std::time::Duration;

use fencepost_evidence::{Answer, NotJson};
use fencepost_specs::{Capture, CaptureSource, Value};
use fencepost_verdicts::expect::{as_text, matches};
use html5ever::tendril::TendrilSink;
use scraper::{Html, HtmlTreeSink, Selector};

/// Each tag of a page costs as much as the page is deep there.
const DEEPEST_PAGE: usize = 1024;
/// A few tags that are never closed can make the parser add hundreds of elements for each later one.
const MOST_NODES: usize = 1_000_000;
/// How much of a page is parsed between two chances for the timeout and for Ctrl-C.
const BYTES_AT_A_TIME: usize = 2048;

/// Why an answer cannot be searched.
#[derive(Debug, thiserror::Error)]
pub(super) enum Unsearchable {
    #[error("the page nests over {DEEPEST_PAGE} elements deep; capture with a `regex` instead")]
    DeepPage,
    #[error("the page has over {MOST_NODES} elements; capture with a `regex` instead")]
    LargePage,
    #[error("the page could not be read within the step's timeout; capture with a `regex` instead")]
    SlowPage,
    #[error("the reply is too large or too deep for this path; write the path without `..`")]
    DeepReply,
}

/// The captured value, if the answer has it. A path that matches several gives their list.
pub(super) async fn take(
    capture: &Capture,
    answer: &Answer,
    timeout: Duration,
) -> Result<Option<Value>, Unsearchable> {
    let text = match &capture.source {
        CaptureSource::Text => Some(answer.text.clone()),
        CaptureSource::Header(name) => answer.header(name),
        CaptureSource::Cookie(name) => (answer.cookies.iter())
            .find(|(present, _)| present == name)
            .map(|(_, value)| value.clone()),
        CaptureSource::Css(selector, attribute) => {
            let search = Box::pin(select(answer.result(), selector, attribute.as_deref()));
            let found = tokio::time::timeout(timeout, search).await;
            found.map_err(|_| Unsearchable::SlowPage)??
        }
        CaptureSource::Json(path) => match answer.json().map(|json| matches(json, path)) {
            Ok(Err(NotJson::PastLimit)) => return Err(Unsearchable::DeepReply),
            found => match found.flatten().unwrap_or_default()[..] {
                [] => None,
                [only] if capture.regex.is_some() => Some(as_text(only).into_owned()),
                [only] => return Ok(Some(only.into())),
                ref several => {
                    let several = several.iter().map(|one| Value::from(*one));
                    return Ok(Some(Value::List(several.collect())));
                }
            },
        },
    };
    Ok(text.and_then(|text| match &capture.regex {
        Some(regex) => {
            let groups = regex.captures(&text)?;
            let first = groups.iter().skip(1).flatten().next();
            Some(first.or(groups.get(0))?.as_str().into())
        }
        None => Some(text.as_str().into()),
    }))
}

/// The text, or else the `attribute`, of the first element that `selector` matches.
async fn select(
    mut page: &str,
    selector: &Selector,
    attribute: Option<&str>,
) -> Result<Option<String>, Unsearchable> {
    let sink = HtmlTreeSink::new(Html::new_document());
    let mut parser = html5ever::parse_document(sink, html5ever::ParseOpts::default());
    while !page.is_empty() {
        let (part, rest) = page.split_at(page.floor_char_boundary(BYTES_AT_A_TIME));
        parser.process(part.into());
        check_size(&parser.tokenizer.sink.sink.0.borrow())?;
        page = rest;
        tokio::task::yield_now().await;
    }
    let page = parser.finish();
    for element in page.root_element().descendent_elements() {
        if selector.matches(&element) {
            return Ok(match attribute {
                Some(attribute) => element.attr(attribute).map(str::to_owned),
                None => Some(element.text().collect::<String>().trim().to_owned()),
            });
        }
        tokio::task::consume_budget().await;
    }
    Ok(None)
}

fn check_size(page: &Html) -> Result<(), Unsearchable> {
    let mut nodes = page.tree.nodes();
    if nodes.len() > MOST_NODES {
        return Err(Unsearchable::LargePage);
    }
    match nodes
        .next_back()
        .and_then(|it| it.ancestors().nth(DEEPEST_PAGE))
    {
        Some(_) => Err(Unsearchable::DeepPage),
        None => Ok(()),
    }
}
