//! Reads a value out of a request, and puts another in its place.

use std::{fmt, ops::Range, sync::LazyLock};

use bytes::Bytes;
use fencepost_evidence::{Answer, Class};
use http::{HeaderName, Request, header::CONTENT_TYPE};
use itertools::Itertools;
use memchr::memmem;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode, percent_encode};
use regex::bytes::{Captures, Regex};
use serde_json::Value as Json;

/// A part of a request.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum RequestPart {
    /// This segment of the path.
    Segment(usize),
    Query(String),
    Header(String),
    /// What this JSON pointer finds in the body.
    Json(String),
    /// A field of a form, or a part of an upload.
    Field(String),
    /// The name of the file in this part of an upload.
    FileName(String),
    Body,
}

/// Where a value travels, and the text around it there.
#[derive(Debug)]
pub(super) struct Carrier {
    pub place: RequestPart,
    pub before: String,
    pub after: String,
}

/// A value as a request holds it.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum HeldValue {
    /// Any JSON but a string.
    Json(Json),
    Text(Bytes),
    /// The values of a name that is repeated.
    Several(Vec<Bytes>),
}

impl Carrier {
    pub fn read(&self, request: &Request<Bytes>) -> Option<HeldValue> {
        match self.place.read(request)? {
            HeldValue::Text(text) => {
                let inner = text
                    .strip_prefix(self.before.as_bytes())?
                    .strip_suffix(self.after.as_bytes())?;
                Some(HeldValue::Text(text.slice_ref(inner)))
            }
            other => Some(other),
        }
    }

    /// `request` with `value` in place of the one that it has.
    pub fn write(&self, request: &Request<Bytes>, value: HeldValue) -> Option<Request<Bytes>> {
        let value = match value {
            HeldValue::Text(text) => HeldValue::Text(
                [self.before.as_bytes(), &text, self.after.as_bytes()]
                    .concat()
                    .into(),
            ),
            other => other,
        };
        self.place.write(request.clone(), value)
    }
}

impl HeldValue {
    fn of(mut texts: Vec<Bytes>) -> Self {
        match texts.len() {
            1 => Self::Text(texts.swap_remove(0)),
            _ => Self::Several(texts),
        }
    }

    pub fn into_texts(self) -> Vec<Bytes> {
        match self {
            Self::Json(json) => vec![json.to_string().into()],
            Self::Text(text) => vec![text],
            Self::Several(texts) => texts,
        }
    }
}

impl RequestPart {
    /// The places of `request` that could tell one caller from another.
    pub fn all_in(request: &Request<Bytes>) -> Vec<Self> {
        let names = |form: &[u8]| {
            url::form_urlencoded::parse(form)
                .map(|(name, _)| name.into_owned())
                .collect_vec()
        };
        let mut places = match (parse_json(request.body()), parts(request)) {
            (Some(json), _) => pointers(&json, "")
                .into_iter()
                .map(Self::Json)
                .collect_vec(),
            (None, Some(parts)) => parts
                .into_iter()
                .map(|part| Self::Field(part.name))
                .collect(),
            (None, None) => names(request.body()).into_iter().map(Self::Field).collect(),
        };
        places.extend(names(query(request)).into_iter().map(Self::Query));
        places.extend((1..request.uri().path().split('/').count()).map(Self::Segment));
        places.extend(
            request
                .headers()
                .keys()
                .map(|name| Self::Header(name.to_string())),
        );
        places
    }

    pub fn read(&self, request: &Request<Bytes>) -> Option<HeldValue> {
        let body = request.body();
        Some(match self {
            Self::Segment(at) => {
                let segment = request.uri().path().split('/').nth(*at)?;
                HeldValue::Text(percent_decode(segment.as_bytes()).collect())
            }
            Self::Query(name) => HeldValue::of(form_values(query(request), name)),
            Self::Header(name) => HeldValue::Text(Bytes::copy_from_slice(
                request.headers().get(name)?.as_bytes(),
            )),
            Self::Json(pointer) => match parse_json(body)?.pointer_mut(pointer)?.take() {
                Json::String(text) => HeldValue::Text(text.into()),
                other => HeldValue::Json(other),
            },
            Self::Field(name) => HeldValue::of(match parts(request) {
                Some(parts) => named(parts, name)
                    .map(|part| body.slice(part.content))
                    .collect(),
                None => form_values(body, name),
            }),
            Self::FileName(name) => {
                HeldValue::Text(body.slice(named(parts(request)?, name).next()?.file_name?))
            }
            Self::Body => HeldValue::Text(body.clone()),
        })
    }

    fn write(&self, mut request: Request<Bytes>, value: HeldValue) -> Option<Request<Bytes>> {
        let (body, path) = (request.body().clone(), request.uri().path());
        let one = |value: HeldValue| value.into_texts().pop();
        match self {
            Self::Segment(at) => {
                let mut segments = path.split('/').map(str::to_owned).collect_vec();
                *segments.get_mut(*at)? = encoded(&one(value)?);
                let query = request.uri().query().map(|query| format!("?{query}"));
                *request.uri_mut() = (segments.join("/") + &query.unwrap_or_default())
                    .parse()
                    .ok()?;
            }
            Self::Query(name) => {
                let query = with_form_values(query(&request), name, value.into_texts());
                *request.uri_mut() = format!("{path}?{query}").parse().ok()?;
            }
            Self::Header(name) => {
                let name: HeaderName = name.parse().ok()?;
                request
                    .headers_mut()
                    .insert(name, one(value)?.as_ref().try_into().ok()?);
            }
            Self::Json(pointer) => {
                let mut json = parse_json(&body)?;
                *json.pointer_mut(pointer)? = match value {
                    HeldValue::Json(json) => json,
                    text => String::from_utf8(one(text)?.into()).ok()?.into(),
                };
                *request.body_mut() = json.to_string().into();
            }
            Self::Field(name) => {
                *request.body_mut() = match parts(&request) {
                    Some(parts) => {
                        with_parts(&body, &named(parts, name).collect_vec(), value.into_texts())?
                    }
                    None => with_form_values(&body, name, value.into_texts()).into(),
                }
            }
            Self::FileName(name) => {
                let old = named(parts(&request)?, name).next()?.file_name?;
                *request.body_mut() = [body.get(..old.start)?, &one(value)?, body.get(old.end..)?]
                    .concat()
                    .into();
            }
            Self::Body => *request.body_mut() = one(value)?,
        }
        Some(request)
    }
}

/// As a student is told of it.
impl fmt::Display for RequestPart {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Segment(at) => write!(f, "part {at} of the path"),
            Self::Query(name) => write!(f, "the query's `{name}`"),
            Self::Header(name) => write!(f, "the header `{name}`"),
            Self::Json(pointer) => write!(
                f,
                "the JSON field `{}`",
                pointer.trim_start_matches('/').replace('/', ".")
            ),
            Self::Field(name) => write!(f, "the form's `{name}`"),
            Self::FileName(name) => write!(f, "the name of the file `{name}`"),
            Self::Body => f.write_str("the body"),
        }
    }
}

/// Parsed as a reply is, so that deep nesting can be measured.
pub(super) fn parse_json(text: &[u8]) -> Option<Json> {
    let answer = Answer::new(
        Class::Succeeded,
        None,
        str::from_utf8(text).ok()?.to_owned(),
    );
    answer.json().ok().cloned()
}

/// The pointers to what is not an object.
fn pointers(json: &Json, pointer: &str) -> Vec<String> {
    match json {
        Json::Object(members) => (members.iter())
            .flat_map(|(key, it)| {
                pointers(
                    it,
                    &format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1")),
                )
            })
            .collect(),
        _ => vec![pointer.to_owned()],
    }
}

fn query(request: &Request<Bytes>) -> &[u8] {
    request.uri().query().unwrap_or_default().as_bytes()
}

fn encoded(text: &[u8]) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.');
    percent_encode(text, ESCAPED).to_string()
}

fn form_values(form: &[u8], name: &str) -> Vec<Bytes> {
    let pairs = url::form_urlencoded::parse(form).filter(|(key, _)| key == name);
    pairs.map(|(_, value)| value.into_owned().into()).collect()
}

fn with_form_values(form: &[u8], name: &str, values: Vec<Bytes>) -> String {
    let others = url::form_urlencoded::parse(form).filter(|(key, _)| key != name);
    let mut form = url::form_urlencoded::Serializer::new(String::new());
    let own = values
        .iter()
        .map(|value| (name, String::from_utf8_lossy(value)));
    form.extend_pairs(others).extend_pairs(own).finish()
}

/// A part of a multipart body, by its offsets in that.
struct MultipartPart {
    name: String,
    /// Where its boundary starts.
    start: usize,
    file_name: Option<Range<usize>>,
    content: Range<usize>,
}

fn named(parts: Vec<MultipartPart>, name: &str) -> impl Iterator<Item = MultipartPart> {
    parts.into_iter().filter(move |part| part.name == name)
}

/// The parts of `request`, if it is multipart. A parser that streams would not say where they lie.
fn parts(request: &Request<Bytes>) -> Option<Vec<MultipartPart>> {
    let (body, media_type) = (
        request.body(),
        request.headers().get(CONTENT_TYPE)?.as_bytes(),
    );
    let boundary = [b"--", media_type.get(parameter(media_type, "boundary")?)?].concat();
    let at_line_start = |at: &usize| {
        body.get(..*at)
            .is_some_and(|it| it.is_empty() || it.ends_with(b"\r\n"))
    };
    let bounds = memmem::find_iter(body, &boundary)
        .filter(at_line_start)
        .tuple_windows();
    let parts = bounds.filter_map(|(start, next)| {
        let head = body.get(start..start + memmem::find(body.get(start..next)?, b"\r\n\r\n")?)?;
        let content = start + head.len() + 4..next - 2;
        Some(MultipartPart {
            name: String::from_utf8_lossy(head.get(parameter(head, "name")?)?).into_owned(),
            start,
            file_name: parameter(head, "filename").map(|it| start + it.start..start + it.end),
            content: Some(content).filter(|it| it.start <= it.end)?,
        })
    });
    Some(parts.collect())
}

/// Where the value of `; name=value` or `; name="value"` lies in `header`.
fn parameter(header: &[u8], name: &str) -> Option<Range<usize>> {
    static PARAMETER: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r#"(?-u);\s*(\w+)=(?:"([^"]*)"|([^;\s]+))"#).ok());
    let is_named = |found: &Captures<'_>| found[1].eq_ignore_ascii_case(name.as_bytes());
    let found = PARAMETER.as_ref()?.captures_iter(header).find(is_named)?;
    Some(found.get(2).or(found.get(3))?.range())
}

/// `body` with a part for each of `contents` in place of the `old` ones, whose headers they take in turn.
fn with_parts(body: &[u8], old: &[MultipartPart], contents: Vec<Bytes>) -> Option<Bytes> {
    let mut new = body.get(..old.first()?.start)?.to_vec();
    for (at, content) in contents.iter().enumerate() {
        let part = old.get(at).or(old.last())?;
        new.extend_from_slice(body.get(part.start..part.content.start)?);
        new.extend_from_slice(content);
        new.extend_from_slice(b"\r\n");
    }
    let ends = old
        .iter()
        .skip(1)
        .map(|part| part.start)
        .chain([body.len()]);
    for (part, end) in old.iter().zip(ends) {
        new.extend_from_slice(body.get(part.content.end + 2..end)?);
    }
    Some(new.into())
}
