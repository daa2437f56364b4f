//! A request as it goes on the wire.

use std::{io::Write, sync::Arc};

use fencepost_evidence::Sent;
use fencepost_specs::{Address, Body, HttpVersion, Request, Text, url_encoded};
use flate2::{Compression, write::GzEncoder};
use http::{HeaderName, HeaderValue};
use url::Position;

use super::{failure::Failure, multipart};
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
    /// How many bytes of the body are sent before the connection is dropped.
    pub cut: Option<u64>,
    pub version: HttpVersion,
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
            cut: None,
            version: HttpVersion::One,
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

    /// The size of the whole body on the wire.
    pub fn body_size(&self) -> u64 {
        match (&self.packed, &self.body) {
            (Some(packed), _) => packed.len() as u64,
            (None, body) => body.as_ref().map_or(0, Text::len),
        }
    }

    /// The body's bytes as they are sent.
    pub fn chunks(&self) -> impl Iterator<Item = Arc<[u8]>> {
        let plain = self.body.iter().filter(|_| self.packed.is_none());
        let whole = self
            .packed
            .iter()
            .cloned()
            .chain(plain.flat_map(Text::chunks));
        whole.scan(self.cut.unwrap_or(u64::MAX), |left, chunk| {
            let room = usize::try_from(*left).unwrap_or(usize::MAX);
            *left = left.saturating_sub(chunk.len() as u64);
            let start = chunk.get(..room).map(Arc::from);
            (room > 0).then(|| start.unwrap_or(chunk))
        })
    }

    /// The message with the headers that belong to one hop: its host, its cookies and its framing.
    pub fn completed(
        &self,
        cookies: &[(String, String)],
        framing: Framing,
        version: HttpVersion,
    ) -> Self {
        let mut message = Self {
            version,
            ..self.clone()
        };
        if !self.has("host") {
            let host = ("Host".to_owned(), self.authority().into());
            message.headers.insert(0, host);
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
            // HTTP/2 has frames, so leaving the length out is enough.
            (Some(_), Framing::Chunked) if version == HttpVersion::Two => {}
            (Some(_), Framing::Chunked) => message.add_missing("Transfer-Encoding", "chunked"),
            (Some(_), _) => message.add_missing("Content-Length", self.body_size().to_string()),
            (None, _) if ["POST", "PUT", "PATCH"].contains(&self.method.as_str()) => {
                message.add_missing("Content-Length", "0")
            }
            (None, _) => {}
        }
        message
    }

    /// The host, and the port unless that is the scheme's own.
    fn authority(&self) -> &str {
        &self.address.origin[Position::BeforeHost..Position::AfterPort]
    }

    pub fn states_own_framing(&self) -> bool {
        self.has("content-length") || self.has("transfer-encoding")
    }

    pub fn has(&self, name: &str) -> bool {
        self.headers
            .iter()
            .any(|(present, _)| present.eq_ignore_ascii_case(name))
    }

    pub fn add_missing(&mut self, name: &str, value: impl Into<Text>) {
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

    /// Refuses a request line or headers that cannot be sent as written.
    pub fn check_head(&self) -> Result<(), Failure> {
        let refuse = |reason| Err(Failure::NotSent(reason));
        if self.head_size() > LONGEST_HEAD {
            let mib = LONGEST_HEAD >> 20;
            return refuse(format!("the request line and headers are over {mib} MiB"));
        }
        for (name, value) in &self.headers {
            if name.parse::<HeaderName>().is_err() {
                return refuse(format!("{name:?} is not a header's name"));
            }
            if value
                .chunks()
                .any(|part| HeaderValue::from_bytes(&part).is_err())
            {
                return refuse(format!(
                    "the header {name} cannot hold a line break or a control character"
                ));
            }
        }
        Ok(())
    }

    /// The evidence of the message. A large body is hashed while the future is pending.
    pub fn to_sent(&self) -> impl Future<Output = Sent> + use<> {
        let mut sent = Sent {
            action: format!(
                "{} {}://{}{}",
                self.method,
                self.address.origin.scheme(),
                self.authority(),
                capture::shown(&self.address.path)
            ),
            headers: self
                .headers
                .iter()
                .map(|(name, value)| (name.clone(), capture::shown(value)))
                .collect(),
            body: None,
        };
        if let Some(cut) = self.cut {
            sent.action
                .push_str(&format!(", dropped after {cut} bytes"));
        }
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
            let boundary = multipart::boundary(request);
            (
                Some(multipart::body(fields, files, &boundary)),
                Some(format!("multipart/form-data; boundary={boundary}")),
            )
        }
    }
}
