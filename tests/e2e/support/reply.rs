//! What a mock does with a request: answer it, or misbehave.

use std::io::{self, Write};
use std::net::TcpStream;
use std::thread::sleep;
use std::time::Duration;

use serde_json::Value;

/// A mock's response to one request.
pub enum Reply {
    /// A well-formed answer, built with [`Reply::status`] and the methods beside it.
    Answer {
        status: u16,
        headers: String,
        body: Vec<u8>,
    },
    /// A 200 whose body is `piece` sent `times` times, with a pause after each.
    Stream {
        piece: Vec<u8>,
        times: u64,
        pause: Duration,
    },
    /// This reply, and then a pause in which nothing is read.
    Lingering(Box<Reply>, Duration),
    /// Says nothing, and keeps the connection until the client gives up.
    Silence,
    /// Closes the connection without a word.
    HangUp,
    /// Closes every connection and stops listening.
    Die,
}

impl Reply {
    pub fn status(status: u16) -> Self {
        Self::text(status, "")
    }

    /// 200 if the request is `acceptable`, and otherwise 422.
    pub fn accept_if(acceptable: bool) -> Self {
        Self::status(if acceptable { 200 } else { 422 })
    }

    pub fn text(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self::Answer {
            status,
            headers: String::new(),
            body: body.into(),
        }
    }

    pub fn json(status: u16, body: Value) -> Self {
        Self::text(status, body.to_string()).header("Content-Type", "application/json")
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        let Self::Answer { headers, .. } = &mut self else {
            panic!("only an answer has headers");
        };
        headers.push_str(&format!("{name}: {value}\r\n"));
        self
    }

    pub fn then_wait(self, pause: Duration) -> Self {
        Self::Lingering(Box::new(self), pause)
    }

    /// An error means that the connection is finished.
    pub(super) fn send(self, mut wire: &TcpStream) -> io::Result<()> {
        match self {
            Self::Answer {
                status,
                headers,
                body,
            } => {
                let length = body.len();
                let head =
                    format!("HTTP/1.1 {status} Mock\r\n{headers}Content-Length: {length}\r\n\r\n");
                return wire.write_all(&[head.into_bytes(), body].concat());
            }
            Self::Stream {
                piece,
                times,
                pause,
            } => {
                wire.write_all(b"HTTP/1.1 200 Mock\r\nConnection: close\r\n\r\n")?;
                for _ in 0..times {
                    wire.write_all(&piece)?;
                    sleep(pause);
                }
            }
            Self::Lingering(reply, pause) => return reply.send(wire).map(|()| sleep(pause)),
            Self::Silence => {
                io::copy(&mut wire, &mut io::sink())?;
            }
            Self::HangUp | Self::Die => {}
        }
        Err(io::ErrorKind::ConnectionAborted.into())
    }
}
