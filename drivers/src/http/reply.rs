//! Reads a response, whichever way the request was sent.

use std::{error::Error, io::Write, pin::pin};

use bytes::Bytes;
use fencepost_evidence::{Extent, Outcome, ResponseClass, Silence};
use flate2::write::MultiGzDecoder;
use http_body_util::BodyExt;
use hyper::body::Body;

use crate::{Echo, capture::Capture};

pub(crate) fn class_of(status: u16) -> ResponseClass {
    match status {
        202 => ResponseClass::Queued,
        ..300 => ResponseClass::Succeeded,
        300..400 => ResponseClass::Redirected,
        401 => ResponseClass::Unauthenticated,
        403 => ResponseClass::Forbidden,
        404 | 405 => ResponseClass::NotFound,
        429 => ResponseClass::Throttled,
        400..500 => ResponseClass::Refused,
        501 => ResponseClass::Unsupported,
        502..=504 | 507 => ResponseClass::Unavailable,
        500.. => ResponseClass::Crashed,
    }
}

pub(super) async fn read(
    response: http::Response<impl Body<Data = Bytes, Error: Error>>,
    echo: Echo,
) -> Outcome {
    let (head, body) = response.into_parts();
    let class = match head.status.as_u16() {
        503 if head.headers.contains_key("retry-after") => ResponseClass::RetryLater,
        status => class_of(status),
    };
    let coding = head
        .headers
        .get("content-encoding")
        .filter(|coding| *coding != "identity");
    let mut capture = Capture::new(echo);
    let mut sink = match coding {
        Some(coding) if coding == "gzip" => Sink::Gzip(Box::new(MultiGzDecoder::new(&mut capture))),
        _ => Sink::Plain(&mut capture),
    };
    let mut body = pin!(body);
    while let Some(frame) = body.frame().await {
        match frame {
            Ok(frame) => {
                if let Some(silence) = frame.data_ref().and_then(|chunk| sink.push(chunk)) {
                    return silence;
                }
            }
            // A server that turns an upload down often hangs up before its explanation has arrived.
            Err(_) if !class.is_success() => break,
            Err(error) => {
                return Outcome::NoAnswer(
                    Silence::Broken,
                    format!("the reply broke off: {}", root_cause(&error)),
                );
            }
        }
    }
    drop(sink);
    let media_type = head
        .headers
        .get("content-type")
        .and_then(|value| value.to_str().ok()?.parse::<mime::Mime>().ok());
    let encoding = media_type.and_then(|media_type| {
        encoding_rs::Encoding::for_label(media_type.get_param(mime::CHARSET)?.as_str().as_bytes())
    });
    let mut answer = capture.into_answer(
        class,
        Some(head.status.as_u16().into()),
        encoding.unwrap_or(encoding_rs::UTF_8),
    );
    // No clause can look into another coding, so none may hold or fail by it.
    if coding.is_some_and(|coding| coding != "gzip") && answer.size > 0 {
        (answer.text, answer.result_end, answer.extent) = (String::new(), 0, Extent::Head);
    }
    answer.headers = head
        .headers
        .iter()
        .map(|(name, value)| {
            (
                name.to_string(),
                String::from_utf8_lossy(value.as_bytes()).into_owned(),
            )
        })
        .collect();
    Outcome::Answer(answer)
}

/// Where a body goes.
enum Sink<'c> {
    Plain(&'c mut Capture),
    Gzip(Box<MultiGzDecoder<&'c mut Capture>>),
}

impl Sink<'_> {
    /// Gives the outcome if the reply ends here.
    fn push(&mut self, chunk: &[u8]) -> Option<Outcome> {
        match self {
            Self::Plain(capture) => capture.push(chunk).err().map(Outcome::from),
            Self::Gzip(decoder) => {
                let error = decoder.write_all(chunk).err()?;
                Some(Outcome::NoAnswer(
                    Silence::Broken,
                    format!("the gzip reply cannot be read: {error}"),
                ))
            }
        }
    }
}

/// The innermost error, which is the one that says what happened.
pub(super) fn root_cause(mut error: &dyn Error) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    let message = error.to_string();
    let message = message.split(" (os error").next().unwrap_or_default();
    if message.contains("certificate") {
        return format!("{message}; set `ca` or `insecure` under [target]");
    }
    message.to_lowercase()
}
