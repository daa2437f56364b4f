//! A request as a mock received it, with nothing decoded or tidied.

use std::io::{self, BufRead, Read};
use std::time::Instant;

use serde_json::Value;

/// Bodies are counted in full, but only this much of each is kept.
const KEPT: u64 = 4 << 20;

/// One HTTP/1.1 request.
#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// The path and query, exactly as they were on the wire.
    pub target: String,
    pub headers: Vec<(String, String)>,
    /// The first 4 MiB of the body.
    pub body: Vec<u8>,
    /// The length of the whole body.
    pub size: u64,
    /// Which connection carried it, counting from 0 in the order of their arrival.
    pub connection: usize,
    /// When its last byte was read.
    pub arrived: Instant,
}

impl Request {
    /// The target without its query.
    pub fn path(&self) -> &str {
        self.target.split('?').next().unwrap()
    }

    /// The method and the path, to match on.
    pub fn route(&self) -> (&str, &str) {
        (&self.method, self.path())
    }

    /// A query parameter, decoded.
    pub fn query(&self, name: &str) -> Option<String> {
        field(self.target.split_once('?')?.1.as_bytes(), name)
    }

    /// A field of a URL-encoded form, decoded.
    pub fn form(&self, name: &str) -> Option<String> {
        field(&self.body, name)
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        let mut headers = self.headers.iter();
        let (_, value) = headers.find(|(key, _)| key.eq_ignore_ascii_case(name))?;
        Some(value)
    }

    pub fn is_chunked(&self) -> bool {
        self.header("transfer-encoding") == Some("chunked")
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    /// The body as JSON, or null if it is not.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    /// A string member of the JSON body, or "" if there is none.
    pub fn string(&self, key: &str) -> String {
        self.json()[key].as_str().unwrap_or_default().into()
    }

    pub(super) fn read_head(wire: &mut impl BufRead, connection: usize) -> io::Result<Self> {
        let mut head = Vec::new();
        while !head.ends_with(b"\r\n\r\n") {
            head.extend(read_line(wire)?);
        }
        let mut headers = [httparse::EMPTY_HEADER; 64];
        let mut parsed = httparse::Request::new(&mut headers);
        parsed.parse(&head).map_err(io::Error::other)?;
        Ok(Self {
            method: parsed.method.unwrap().into(),
            target: parsed.path.unwrap().into(),
            headers: (parsed.headers.iter())
                .map(|h| (h.name.into(), String::from_utf8_lossy(h.value).into()))
                .collect(),
            body: Vec::new(),
            size: 0,
            connection,
            arrived: Instant::now(),
        })
    }

    pub(super) fn read_body(&mut self, wire: &mut impl BufRead) -> io::Result<()> {
        if self.is_chunked() {
            while self.read_chunk(wire)? > 0 {}
        } else if let Some(length) = self.header("content-length") {
            self.read_bytes(wire, length.parse().map_err(io::Error::other)?)?;
        }
        self.arrived = Instant::now();
        Ok(())
    }

    fn read_chunk(&mut self, wire: &mut impl BufRead) -> io::Result<u64> {
        let Ok(httparse::Status::Complete((_, length))) =
            httparse::parse_chunk_size(&read_line(wire)?)
        else {
            return Err(io::Error::other("bad chunk size"));
        };
        self.read_bytes(wire, length)?;
        read_line(wire)?;
        Ok(length)
    }

    fn read_bytes(&mut self, wire: &mut impl BufRead, length: u64) -> io::Result<()> {
        let mut part = wire.take(length);
        let room = KEPT.saturating_sub(self.size);
        part.by_ref().take(room).read_to_end(&mut self.body)?;
        io::copy(&mut part, &mut io::sink())?;
        self.size += length;
        match part.limit() {
            0 => Ok(()),
            _ => Err(io::ErrorKind::UnexpectedEof.into()),
        }
    }
}

fn read_line(wire: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let mut line = Vec::new();
    match wire.read_until(b'\n', &mut line)? {
        0 => Err(io::ErrorKind::UnexpectedEof.into()),
        _ => Ok(line),
    }
}

fn field(encoded: &[u8], name: &str) -> Option<String> {
    let (_, value) = form_urlencoded::parse(encoded).find(|(key, _)| key == name)?;
    Some(value.into())
}
