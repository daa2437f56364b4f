//! A request as it goes on the wire.

use std::{io::Write, sync::Arc};

use fencepost_evidence::Sent;
use fencepost_specs::{Address, Body, Fields, File, Request, Text, random_text, url_encoded};
use flate2::{Compression, write::GzEncoder};
use http::{HeaderName, HeaderValue};
use url::Position;

use crate::{Framing, capture};

/// The longest request line and headers that are sent.
const LONGEST_HEAD: u64 = 64 << 20;

#[derive(Clone)]
pub(super) struct Message {
    pub method: String,
    pub address: Address,
    pub headers: Vec<(String, Text)>,
    pub body: Option<Text>,
    /// The body as gzip, which is sent in its place.
    pub packed: Option<Arc<[u8]>>,
}

impl Message {
    pub fn new(request: &Request) -> Self {
        let (body, media_type) = encoded_body(request);
        let mut message = Self {
            method: request.method.clone(),
            address: request.address.clone(),
            headers: request.headers.clone(),
            body,
            packed: None,
        };
        media_type
            .into_iter()
            .for_each(|media_type| message.add_missing("Content-Type", media_type));
        message.add_missing(
            "User-Agent",
            concat!("fencepost/", env!("CARGO_PKG_VERSION")),
        );
        message.add_missing("Accept", "*/*");
        message
    }

    /// Compresses the body, on another thread as it may be large.
    pub async fn pack(&mut self) {
        let Some(body) = self.body.clone() else {
            return;
        };
        let packed = tokio::task::spawn_blocking(move || {
            let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
            body.chunks()
                .try_for_each(|chunk| encoder.write_all(&chunk))?;
            encoder.finish()
        });
        if let Ok(Ok(packed)) = packed.await {
            self.packed = Some(packed.into());
            self.add_missing("Content-Encoding", "gzip");
        }
    }

    /// The body's bytes as they are sent.
    pub fn chunks(&self) -> impl Iterator<Item = Arc<[u8]>> {
        let plain = self.body.iter().filter(|_| self.packed.is_none());
        self.packed
            .clone()
            .into_iter()
            .chain(plain.flat_map(Text::chunks))
    }

    /// The message with the headers that belong to one hop: its host, its cookies and its framing.
    pub fn completed(&self, cookies: &[(String, String)], framing: Framing) -> Self {
        let mut message = self.clone();
        if !self.has("host") {
            message.headers.insert(
                0,
                (
                    "Host".to_owned(),
                    self.address.origin[Position::BeforeHost..Position::AfterPort].into(),
                ),
            );
        }
        if !cookies.is_empty() {
            message.add_missing(
                "Cookie",
                cookies
                    .iter()
                    .map(|(name, value)| format!("{name}={value}"))
                    .collect::<Vec<_>>()
                    .join("; "),
            );
        }
        match (&self.body, framing) {
            _ if self.states_own_framing() => {}
            (Some(_), Framing::Chunked) => message.add_missing("Transfer-Encoding", "chunked"),
            (Some(body), _) => {
                let length = self
                    .packed
                    .as_ref()
                    .map_or(body.len(), |packed| packed.len() as u64);
                message.add_missing("Content-Length", length.to_string())
            }
            (None, _) if ["POST", "PUT", "PATCH"].contains(&self.method.as_str()) => {
                message.add_missing("Content-Length", "0")
            }
            (None, _) => {}
        }
        message
    }

    pub fn states_own_framing(&self) -> bool {
        self.has("content-length") || self.has("transfer-encoding")
    }

    pub fn has(&self, name: &str) -> bool {
        self.headers
            .iter()
            .any(|(present, _)| present.eq_ignore_ascii_case(name))
    }

    fn add_missing(&mut self, name: &str, value: impl Into<Text>) {
        if !self.has(name) {
            self.headers.push((name.to_owned(), value.into()));
        }
    }

    pub fn head_size(&self) -> u64 {
        self.headers
            .iter()
            .map(|(_, value)| value.len())
            .fold(self.address.path.len(), u64::saturating_add)
    }

    /// The headers, or why they cannot be sent as written.
    pub fn checked_headers(&self) -> Result<Vec<(HeaderName, HeaderValue)>, String> {
        if self.head_size() > LONGEST_HEAD {
            return Err(format!(
                "the request line and headers are over {} MiB",
                LONGEST_HEAD >> 20
            ));
        }
        let check = |(name, value): &(String, Text)| {
            let value = HeaderValue::from_bytes(&value.to_bytes()).map_err(|_| {
                format!("the header {name} cannot hold a line break or a control character")
            });
            Ok((
                name.parse()
                    .map_err(|_| format!("{name:?} is not a header's name"))?,
                value?,
            ))
        };
        self.headers.iter().map(check).collect()
    }

    /// The evidence of the message. A large body is hashed while the future is pending.
    pub fn to_sent(&self) -> impl Future<Output = Sent> + use<> {
        let mut sent = Sent {
            action: format!(
                "{} {}{}",
                self.method,
                self.address.origin.origin().ascii_serialization(),
                capture::shown(&self.address.path)
            ),
            headers: self
                .headers
                .iter()
                .map(|(name, value)| (name.clone(), capture::shown(value)))
                .collect(),
            body: None,
        };
        let body = self.body.clone();
        async move {
            if let Some(body) = body {
                sent.body = Some(capture::excerpt_meanwhile(body).await);
            }
            sent
        }
    }
}

/// The body of `request` as it is sent, and the media type that goes with it.
pub fn encoded_body(request: &Request) -> (Option<Text>, Option<String>) {
    match &request.body {
        None => (None, None),
        Some(Body::Json(json)) => (
            Some(json.to_json_text()),
            Some("application/json".to_owned()),
        ),
        Some(Body::Form(fields)) => (
            Some(url_encoded(fields)),
            Some("application/x-www-form-urlencoded".to_owned()),
        ),
        Some(Body::Raw(text)) => (Some(text.clone()), None),
        Some(Body::Multipart(fields, files)) => {
            let boundary = format!("fencepost{}", random_text(24));
            (
                Some(multipart(fields, files, &boundary)),
                Some(format!("multipart/form-data; boundary={boundary}")),
            )
        }
    }
}

/// Why a multipart body cannot be sent as written, if so.
pub(super) fn multipart_obstacle(request: &Request) -> Option<&'static str> {
    let Some(Body::Multipart(fields, files)) = &request.body else {
        return None;
    };
    let media_types: Vec<Text> = files
        .iter()
        .filter_map(|(_, file)| Some(file.media_type.as_deref()?.into()))
        .collect();
    let names = fields
        .iter()
        .map(|(name, _)| name)
        .chain(files.iter().flat_map(|(name, file)| [name, &file.name]));
    let has_line_break =
        |name: &Text| name.measure(&|text| text.contains(['\r', '\n']).into(), 0) > 0;
    names
        .chain(&media_types)
        .any(has_line_break)
        .then_some("the name of a field or a file cannot hold a line break")
}

fn multipart(fields: &Fields, files: &[(Text, File)], boundary: &str) -> Text {
    let mut body = Text::default();
    let mut add_part = |name: &Text, file: Option<&File>, content: &Text| {
        body.push(format!(
            "--{boundary}\r\nContent-Disposition: form-data; name="
        ));
        body.push(name.header_quoted());
        if let Some(file) = file {
            let guessed = || {
                mime_guess::from_path(capture::shown(&file.name))
                    .first_or_octet_stream()
                    .to_string()
            };
            body.push("; filename=");
            body.push(file.name.header_quoted());
            body.push(format!(
                "\r\nContent-Type: {}",
                file.media_type.clone().unwrap_or_else(guessed)
            ));
        }
        body.push(Text::from_iter([
            "\r\n\r\n".into(),
            content.clone(),
            "\r\n".into(),
        ]));
    };
    fields
        .iter()
        .for_each(|(name, value)| add_part(name, None, value));
    files
        .iter()
        .for_each(|(name, file)| add_part(name, Some(file), &file.content));
    body.push(format!("--{boundary}--\r\n"));
    body
}
