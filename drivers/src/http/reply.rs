//! Reads a response, in whichever version of HTTP it came.

use std::{error::Error, io, pin::pin};

use bytes::Bytes;
use encoding_rs::Encoding;
use fencepost_evidence::{Answer, Extent, ResponseClass, Silence};
use futures_util::{Stream, TryStreamExt};
use http::{HeaderMap, StatusCode, response::Parts};

use super::{
    coding::{self, BodyError, Coding},
    failure::{Failure, root_cause},
};
use crate::{Echo, capture::StreamHead};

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
    head: Parts,
    body: impl Stream<Item = Result<Bytes, impl Error + 'static>>,
    echo: Echo,
) -> Result<Answer, Failure> {
    let class = match head.status.as_u16() {
        503 if head.headers.contains_key("retry-after") => ResponseClass::RetryLater,
        status => class_of(status),
    };
    let body = pin!(body.map_err(|error| io::Error::other(root_cause(&error))));
    // A range of a packed file is not a packed file.
    let codings = Coding::listed_in(&head.headers)
        .filter(|codings| codings.is_empty() || head.status != StatusCode::PARTIAL_CONTENT);
    let is_readable = codings.is_some();
    let (capture, ending) = match codings.filter(|codings| !codings.is_empty()) {
        Some(codings) => Box::pin(coding::unpack(codings, body, StreamHead::new(echo))).await,
        None => copy(body, StreamHead::new(echo)).await,
    };
    let status = Some(head.status.as_u16().into());
    let mut answer = capture.into_answer(class, status, charset(&head.headers));
    match ending {
        Ok(()) => {}
        Err(BodyError::TooLarge(limit)) => {
            return Err(Failure::NoAnswer(Silence::TooLarge, limit.to_string()));
        }
        // A server that turns an upload down often hangs up before its explanation has arrived.
        Err(BodyError::Damaged(_)) if !class.is_success() => answer.extent = Extent::Head,
        Err(BodyError::Damaged(error)) => {
            let reason = format!("the reply broke off or is damaged: {}", root_cause(&error));
            return Err(Failure::NoAnswer(Silence::Broken, reason));
        }
    }
    // No clause can look into another coding, so none may hold or fail by it.
    if !is_readable && answer.size > 0 {
        (answer.text, answer.result_end, answer.extent) = (String::new(), 0, Extent::Head);
    }
    answer.headers = pairs(&head.headers);
    Ok(answer)
}

async fn copy(
    mut body: impl Stream<Item = io::Result<Bytes>> + Unpin,
    mut capture: StreamHead,
) -> (StreamHead, Result<(), BodyError>) {
    let ending = async {
        while let Some(chunk) = body.try_next().await.map_err(BodyError::Damaged)? {
            capture.push(&chunk).map_err(BodyError::TooLarge)?;
        }
        Ok(())
    }
    .await;
    (capture, ending)
}

fn charset(headers: &HeaderMap) -> &'static Encoding {
    let named = headers.get("content-type").and_then(|value| {
        let media_type: mime::Mime = value.to_str().ok()?.parse().ok()?;
        Encoding::for_label(media_type.get_param(mime::CHARSET)?.as_str().as_bytes())
    });
    named.unwrap_or(encoding_rs::UTF_8)
}

pub(super) fn pairs(headers: &HeaderMap) -> Vec<(String, String)> {
    let text = |value: &[u8]| String::from_utf8_lossy(value).into_owned();
    let pairs = headers.iter();
    pairs
        .map(|(name, value)| (name.to_string(), text(value.as_bytes())))
        .collect()
}
