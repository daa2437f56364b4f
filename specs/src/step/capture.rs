//! Where a step takes a variable from.

use regex::Regex;
use scraper::Selector;

use crate::{
    Path,
    read::{Content, KeySet, Node, Read, Reader, Table, keys},
};

/// How to take a value out of an answer.
#[derive(Clone, Debug)]
pub struct Capture {
    /// Where the value is.
    pub source: CaptureSource,
    /// Narrows it to the regex's first group, or to the whole match.
    pub regex: Option<Regex>,
}

/// The part of an answer that holds a captured value.
#[derive(Clone, Debug)]
pub enum CaptureSource {
    /// Its text.
    Text,
    /// What a JSONPath finds.
    Json(Path),
    /// A header.
    Header(String),
    /// A cookie that the step's session holds afterwards.
    Cookie(String),
    /// The first matching HTML element: this attribute of it, or else its text.
    Css(Selector, Option<String>),
}

pub(super) const KEYS: KeySet = keys! { "capture":
    /// Takes what this JSONPath finds.
    json: Text,
    /// Takes this header.
    header: Text,
    /// Takes this cookie.
    cookie: Text,
    /// Takes the text of the first element that this selector finds.
    css: Text,
    /// Takes this attribute of that element instead.
    attr: Text,
    /// Narrows the value to this regex's first group, or to its match.
    regex: Text,
};

impl Read for Capture {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        if !matches!(node.content, Content::Table(_)) {
            return Some(Self {
                source: CaptureSource::Json(Path::read(node, reader)?),
                regex: None,
            });
        }
        Table::read(node, "a capture", &[&KEYS], reader, |table, reader| {
            let attribute = table.optional("attr", reader);
            let sources = [
                table.optional("json", reader).map(CaptureSource::Json),
                table.optional("header", reader).map(CaptureSource::Header),
                table.optional("cookie", reader).map(CaptureSource::Cookie),
                table
                    .optional("css", reader)
                    .map(|selector| CaptureSource::Css(selector, attribute)),
            ];
            let regex = table.optional("regex", reader);
            let given = ["json", "header", "cookie", "css"]
                .iter()
                .filter(|key| table.has(key))
                .count();
            if given > 1 || node.entries().is_empty() || table.has("attr") && !table.has("css") {
                reader.problem(node, "a capture takes its value from one place")
                    .help(r#"write "$.path", { header = … }, { cookie = … }, { regex = … } or { css = …, attr = … }"#);
            }
            Some(Self {
                source: sources
                    .into_iter()
                    .flatten()
                    .next()
                    .unwrap_or(CaptureSource::Text),
                regex,
            })
        })
    }
}

impl Read for Selector {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        reader.convert(node, |value| {
            Self::parse(&value.to_text().to_string())
                .map_err(|_| format!("{value} is not a CSS selector"))
        })
    }
}
