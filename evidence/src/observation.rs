//! What a driver saw. Nothing here says whether that was right.

use std::{fmt, sync::OnceLock, time::Duration};

use serde_json::Value as Json;
use url::Url;

use crate::{Class, NotJson, PageFacts, ResponseClass, Route, Sent, json};

/// One step, carried out.
#[derive(Debug)]
pub struct Observation {
    /// What went out.
    pub sent: Sent,
    /// What came of it.
    pub outcome: Outcome,
    /// How long that took.
    pub elapsed: Duration,
    /// Files that belong in the evidence.
    pub attachments: Vec<Attachment>,
}

/// A file for the evidence.
#[derive(Clone, Debug)]
pub enum Attachment {
    /// A PNG of a page or a window.
    Screenshot(Vec<u8>),
    /// The same, under a name that the spec gives.
    NamedScreenshot(String, Vec<u8>),
    /// Text such as a log, which is masked before it is written.
    Text {
        /// The end of the file's name, as in `console.log`.
        name: String,
        /// Its content.
        text: String,
    },
}

/// How a step ended.
#[derive(Debug)]
#[expect(
    clippy::large_enum_variant,
    reason = "nearly every outcome is an answer"
)]
pub enum Outcome {
    /// The target said something.
    Answer(Answer),
    /// It did not; the text gives the details.
    NoAnswer(Silence, String),
    /// The step could not be done as written, for this reason.
    NotSent(String),
}

/// Why there was no answer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Silence {
    /// No connection was made, so nothing arrived.
    Unreachable,
    /// The time ran out.
    TimedOut,
    /// The connection ended, or what came was not a reply.
    Broken,
    /// The reply went past the size that fencepost reads.
    TooLarge,
    /// The step could not observe, for a cause that says nothing of the target's health: another
    /// program's window, a missing element, a browser that crashed.
    Disturbed,
}

/// How much of an answer's text is at hand.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Extent {
    /// All of it.
    Whole,
    /// Only its start.
    Head,
}

/// What the target said.
#[derive(Debug)]
pub struct Answer {
    /// What it means, as its driver reads it.
    pub response_class: ResponseClass,
    /// The same, coarsely.
    pub class: Class,
    /// What it is the answer to, where the driver has addresses.
    pub route: Option<Route>,
    /// Where it redirects to.
    pub location: Option<Url>,
    /// The HTTP status or exit code.
    pub status: Option<i32>,
    /// Headers, with names in lower case.
    pub headers: Vec<(String, String)>,
    /// The cookies that the session holds for this address afterwards.
    pub cookies: Vec<(String, String)>,
    /// The body, stdout then stderr, or an element's text.
    pub text: String,
    /// Where the result ends in `text` and a program's stderr starts.
    pub result_end: usize,
    /// Whether `text` is all there was.
    pub extent: Extent,
    /// The size in bytes of the whole result.
    pub size: u64,
    /// The hash of the whole result.
    pub hash: blake3::Hash,
    /// Always none.
    #[deprecated(note = "use `stderr()`: no class depends on the words of a complaint")]
    pub missing: Option<String>,
    /// How many redirects were followed on the way to it.
    pub redirects: usize,
    /// How many of those only had the same request sent elsewhere, as a 307 does.
    pub resends: usize,
    /// The state of the page afterwards, if it is a browser's answer.
    pub page: Option<Box<PageFacts>>,
    json: OnceLock<Result<Json, NotJson>>,
}

impl Answer {
    /// An answer that is all of `text`.
    pub fn new(class: impl Into<ResponseClass>, status: Option<i32>, text: String) -> Self {
        let response_class = class.into();
        #[expect(deprecated, reason = "the field must still be filled")]
        Self {
            response_class,
            class: response_class.into(),
            route: None,
            location: None,
            status,
            headers: Vec::new(),
            cookies: Vec::new(),
            result_end: text.len(),
            extent: Extent::Whole,
            size: text.len() as u64,
            hash: blake3::hash(text.as_bytes()),
            missing: None,
            redirects: 0,
            resends: 0,
            page: None,
            text,
            json: OnceLock::new(),
        }
    }

    /// The answer of a step that was carried out and gave `value`.
    pub fn of_value(value: Json) -> Self {
        let text = value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned);
        Self {
            json: OnceLock::from(Ok(value)),
            ..Self::new(Class::Succeeded, None, text)
        }
    }

    /// The same answer with another class.
    pub fn with_class(mut self, class: ResponseClass) -> Self {
        (self.response_class, self.class) = (class, class.into());
        self
    }

    /// What a program wrote to stderr.
    pub fn stderr(&self) -> &str {
        self.text.get(self.result_end..).unwrap_or_default()
    }

    /// The media type that it names, in lower case and without parameters.
    pub fn media_type(&self) -> Option<String> {
        let value = self.header("content-type")?;
        Some(value.split(';').next()?.trim().to_lowercase())
    }

    /// The text without a program's stderr.
    pub fn result(&self) -> &str {
        self.text.get(..self.result_end).unwrap_or(&self.text)
    }

    /// The values of the header `name`, joined as HTTP joins them. Cookies cannot be joined, and get
    /// a line each.
    pub fn header(&self, name: &str) -> Option<String> {
        let is_cookie = name.eq_ignore_ascii_case("set-cookie");
        let separator = if is_cookie { "\n" } else { ", " };
        let named = self
            .headers
            .iter()
            .filter(|(present, _)| present.eq_ignore_ascii_case(name));
        named
            .map(|(_, value)| value.clone())
            .reduce(|joined, value| format!("{joined}{separator}{value}"))
    }

    /// The result, parsed. A deep one needs a large stack.
    pub fn json(&self) -> Result<&Json, NotJson> {
        let parse = || match self.extent {
            Extent::Head if json::starts_like_json(self.result()) => Err(NotJson::PastLimit),
            _ => json::parse(self.result()),
        };
        self.json
            .get_or_init(parse)
            .as_ref()
            .map_err(|reason| *reason)
    }
}

impl Observation {
    /// An observation with no attachment.
    pub fn new(sent: Sent, outcome: Outcome, elapsed: Duration) -> Self {
        Self {
            sent,
            outcome,
            elapsed,
            attachments: Vec::new(),
        }
    }

    /// A step that could not be done as written.
    pub fn not_sent(sent: Sent, reason: impl Into<String>) -> Self {
        Self::new(sent, Outcome::NotSent(reason.into()), Duration::ZERO)
    }

    /// The answer, if there was one.
    pub fn answer(&self) -> Option<&Answer> {
        match &self.outcome {
            Outcome::Answer(answer) => Some(answer),
            Outcome::NoAnswer(..) | Outcome::NotSent(_) => None,
        }
    }

    /// The answer's class, if there was one.
    pub fn class(&self) -> Option<Class> {
        self.answer().map(|answer| answer.class)
    }

    /// What the answer means, if there was one.
    pub fn response_class(&self) -> Option<ResponseClass> {
        self.answer().map(|answer| answer.response_class)
    }

    /// The answer's status, if it had one.
    pub fn status(&self) -> Option<i32> {
        self.answer()?.status
    }
}

/// The outcome in a few words, with none of the answer's text.
impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Answer(Answer {
                status: Some(status),
                ..
            }) => write!(f, "status {status}"),
            Self::Answer(Answer {
                class: Class::Succeeded,
                ..
            }) => f.write_str("success"),
            Self::Answer(Answer {
                class: Class::Crashed,
                ..
            }) => f.write_str("a crash"),
            Self::Answer(_) => f.write_str("a failure"),
            Self::NoAnswer(_, detail) => write!(f, "no answer ({detail})"),
            Self::NotSent(reason) => write!(f, "not sent ({reason})"),
        }
    }
}
