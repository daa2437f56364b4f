//! An observation as the evidence keeps it: masked, and cut down to size.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Answer, Class, Extent, Masker, Observation, Outcome};

/// How much of a value the evidence shows.
const SHOWN_BYTES: usize = 2048;
/// How much it also shows of the end of a longer answer, where a traceback names its error.
const END_BYTES: usize = 1024;

/// One line of `exchanges.jsonl`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Exchange {
    /// Its line in the log, from 1.
    pub line: u64,
    /// When it ended.
    pub at: String,
    /// The probe, or `set-up` or `clean-up`.
    pub probe: String,
    /// The case.
    pub case: String,
    /// What went out.
    pub sent: Sent,
    /// What came back.
    pub reply: Reply,
    /// How long it took.
    pub ms: f64,
    /// Files that go with it, relative to the run's folder.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
}

/// What a step sent.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Sent {
    /// The request line, the command line, or the like.
    pub action: String,
    /// Headers, or a program's added environment.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub headers: Vec<(String, String)>,
    /// The body, stdin or typed text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub body: Option<Excerpt>,
}

/// What a step got.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Reply {
    /// An answer.
    Answer {
        /// The driver's reading of it.
        class: Class,
        /// The HTTP status or exit code.
        status: Option<i32>,
        /// Its headers.
        headers: Vec<(String, String)>,
        /// Its text.
        body: Excerpt,
    },
    /// None, for this reason.
    NoAnswer(String),
    /// Nothing was sent, for this reason.
    NotSent(String),
}

/// A value that may be too big to keep.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Excerpt {
    /// Its start.
    pub head: String,
    /// Its end, if it is an answer that `head` is not all of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tail: Option<String>,
    /// The size of the whole.
    pub bytes: u64,
    /// The hash of the whole, if `head` is not all of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub blake3: Option<String>,
}

impl Excerpt {
    /// How much a driver hands over: more than is shown, so that a secret across the cut is seen whole.
    pub const HANDED_OVER: usize = SHOWN_BYTES + 8192;

    /// The excerpt of a value of `bytes` that starts with `head`. `hash` is asked only of a big one.
    pub fn new(head: &[u8], bytes: u64, hash: impl FnOnce() -> blake3::Hash) -> Self {
        let head =
            String::from_utf8_lossy(head.get(..Self::HANDED_OVER).unwrap_or(head)).into_owned();
        Self {
            head,
            tail: None,
            bytes,
            blake3: (bytes > SHOWN_BYTES as u64).then(|| hash().to_string()),
        }
    }

    fn masked(&self, masker: &Masker) -> Self {
        Self {
            head: masker.mask_head(&self.head, SHOWN_BYTES),
            tail: None,
            bytes: self.bytes,
            blake3: self.blake3.clone(),
        }
    }

    fn of_answer(answer: &Answer, masker: &Masker) -> Self {
        let text = &answer.text;
        let rest = text.len().saturating_sub(SHOWN_BYTES);
        let has_end = rest > 0 && answer.extent == Extent::Whole;
        Self {
            tail: has_end.then(|| masker.mask_tail(text, rest.min(END_BYTES))),
            ..Self::new(text.as_bytes(), answer.size, || answer.hash).masked(masker)
        }
    }

    /// It on one line: whole if it is short, and else its start and its end.
    pub fn brief(&self) -> String {
        const START: usize = 120;
        const END: usize = 100;
        let kept = [&self.head].into_iter().chain(&self.tail);
        let words: Vec<_> = kept.flat_map(|text| text.split_whitespace()).collect();
        let text = words.join(" ");
        let length = text.chars().count();
        if length <= START + END {
            return text;
        }
        let offset = |nth| text.char_indices().nth(nth).map_or(0, |(at, _)| at);
        let (start, _) = text.split_at(offset(START));
        let (_, end) = text.split_at(offset(length - END));
        let has_end = self.blake3.is_none() || self.tail.is_some();
        [start, "…", if has_end { end } else { "" }].concat()
    }
}

impl Sent {
    /// A step that is fully described by `action`.
    pub fn action(action: impl Into<String>) -> Self {
        Self {
            action: action.into(),
            ..Self::default()
        }
    }
}

impl Exchange {
    /// The masked record of `observation`, whose own secrets `masker` learns first.
    pub fn of(observation: &Observation, probe: &str, case: &str, masker: &mut Masker) -> Self {
        masker.learn_from(observation);
        let headers = |headers: &[(String, String)]| {
            headers
                .iter()
                .map(|(name, value)| (name.clone(), masker.mask_header(name, value, SHOWN_BYTES)))
                .collect()
        };
        let Sent {
            action,
            headers: sent_headers,
            body,
        } = &observation.sent;
        Self {
            line: 0,
            at: jiff::Timestamp::now().to_string(),
            probe: probe.to_owned(),
            case: masker.mask(case),
            sent: Sent {
                action: masker.mask_head(action, SHOWN_BYTES),
                headers: headers(sent_headers),
                body: body.as_ref().map(|body| body.masked(masker)),
            },
            reply: match &observation.outcome {
                Outcome::Answer(answer) => Reply::Answer {
                    class: answer.class,
                    status: answer.status,
                    headers: headers(&answer.headers),
                    body: Excerpt::of_answer(answer, masker),
                },
                Outcome::NoAnswer(_, detail) => Reply::NoAnswer(masker.mask(detail)),
                Outcome::NotSent(reason) => Reply::NotSent(masker.mask(reason)),
            },
            ms: observation.elapsed.as_micros() as f64 / 1000.0,
            files: Vec::new(),
        }
    }
}

/// The exchange as a transcript, with `>` before what was sent and `<` before what came back.
impl fmt::Display for Exchange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_message(
            f,
            '>',
            &self.sent.action,
            &self.sent.headers,
            self.sent.body.as_ref(),
        )?;
        match &self.reply {
            Reply::Answer {
                status,
                headers,
                body,
                ..
            } => {
                let status =
                    status.map_or("answered".to_owned(), |status| format!("status {status}"));
                write_message(
                    f,
                    '<',
                    &format!("{status} after {:.0} ms", self.ms),
                    headers,
                    Some(body),
                )
            }
            Reply::NoAnswer(detail) => writeln!(f, "< no answer: {detail}"),
            Reply::NotSent(reason) => writeln!(f, "< not sent: {reason}"),
        }
    }
}

fn write_message(
    f: &mut fmt::Formatter<'_>,
    mark: char,
    first: &str,
    headers: &[(String, String)],
    body: Option<&Excerpt>,
) -> fmt::Result {
    writeln!(f, "{mark} {first}")?;
    headers
        .iter()
        .try_for_each(|(name, value)| writeln!(f, "{mark} {name}: {value}"))?;
    let Some(body) = body.filter(|body| !body.head.is_empty()) else {
        return Ok(());
    };
    writeln!(f, "{mark}")?;
    let kept = [&body.head].into_iter().chain(&body.tail);
    kept.flat_map(|text| text.lines())
        .try_for_each(|line| writeln!(f, "{mark} {line}"))?;
    body.blake3
        .iter()
        .try_for_each(|hash| writeln!(f, "{mark} ({} bytes in all, BLAKE3 {hash})", body.bytes))
}

/// The reply in one line: its status and its text in brief.
impl fmt::Display for Reply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Answer { status, body, .. } => {
                let text = body.brief();
                match status {
                    Some(status) if text.is_empty() => write!(f, "status {status}"),
                    Some(status) => write!(f, "status {status}: {text}"),
                    None if text.starts_with(['{', '[']) => write!(f, "{text}"),
                    None => write!(f, "\"{text}\""),
                }
            }
            Self::NoAnswer(detail) => write!(f, "no answer ({detail})"),
            Self::NotSent(reason) => write!(f, "not sent ({reason})"),
        }
    }
}
