//! An HTTP/1.1 connection, on which requests are written byte for byte.
//!
//! An HTTP client resolves `..`, caps a URL's length, and gives up on a reply when the upload
//! fails. Here fencepost writes the request itself, and hyper only parses what comes back.

use std::{convert::Infallible, future::pending, io, pin::pin, sync::Arc};

use bytes::Bytes;
use fencepost_evidence::Answer;
use fencepost_specs::Text;
use futures_util::FutureExt;
use http::{Response, response::Parts};
use http_body_util::{BodyExt, Empty};
use hyper::{body::Incoming, client::conn::http1 as hyper1};
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncReadExt, AsyncWriteExt, BufWriter, Join, ReadHalf, Sink, WriteHalf};

use super::{
    Gate,
    failure::Failure,
    message::Message,
    reply,
    stream::Stream,
    upload::{self, LINGER},
};
use crate::SendOptions;

const BUFFER_BYTES: usize = 64 << 10;
const MOST_HEADERS: usize = 1000;

type RequestWriter = BufWriter<WriteHalf<Stream>>;
/// hyper parses a response only to a request of its own, so it sends one into the void.
type ReadOnly = TokioIo<Join<ReadHalf<Stream>, Sink>>;

pub(super) struct Http1 {
    writer: RequestWriter,
    sender: hyper1::SendRequest<Empty<Bytes>>,
    parser: Parser,
    /// Set while a part of a request is still to be written.
    is_mid_request: bool,
    /// Set if the other end is a proxy, which is asked for whole URLs and gets these too.
    pub proxy_headers: Option<Vec<(String, Text)>>,
}

/// hyper's half of the connection. Just one of the two is set.
struct Parser {
    running: Option<hyper1::Connection<ReadOnly, Empty<Bytes>>>,
    ended: Option<hyper1::Parts<ReadOnly>>,
}

impl Http1 {
    pub async fn new(stream: Stream) -> Result<Self, Failure> {
        let (reader, writer) = tokio::io::split(stream);
        // What browsers and curl read is a reply, however untidy.
        let (sender, connection) = hyper1::Builder::new()
            .allow_obsolete_multiline_headers_in_responses(true)
            .allow_spaces_after_header_name_in_responses(true)
            .ignore_invalid_headers_in_responses(true)
            .max_headers(MOST_HEADERS)
            .handshake(TokioIo::new(tokio::io::join(reader, tokio::io::sink())))
            .await
            .map_err(Failure::broken)?;
        Ok(Self {
            writer: BufWriter::with_capacity(BUFFER_BYTES, writer),
            sender,
            parser: Parser {
                running: Some(connection),
                ended: None,
            },
            is_mid_request: false,
            proxy_headers: None,
        })
    }

    /// The same, as a connection to a proxy that wants these `credentials`.
    pub fn forwarding(mut self, credentials: Option<(String, Text)>) -> Self {
        self.proxy_headers = Some(Vec::from_iter(credentials));
        self
    }

    /// Whether it can take another request, as far as is known.
    pub fn is_open(&mut self) -> bool {
        self.parser.run().now_or_never();
        self.sender.is_ready() && !self.is_mid_request
    }

    pub async fn send(
        &mut self,
        message: &Message,
        options: &SendOptions,
    ) -> Result<Answer, Failure> {
        let bytes = self.bytes_of(message);
        let response = self.response_to(&message.method);
        let answer = pin!(async {
            let (head, body) = response.await?.into_parts();
            reply::read(head, body.into_data_stream(), options.echo).await
        });
        self.is_mid_request = true;
        let upload = pin!(async {
            let written = write(&mut self.writer, bytes, options.connection.gate()).await;
            self.is_mid_request = written.is_err();
        });
        tokio::select! {
            biased;
            never = self.parser.run() => match never {},
            answer = upload::until_answered(upload, answer) => answer,
        }
    }

    /// Sends a `message` whose body is cut short, and hangs up.
    pub async fn abandon(mut self, message: &Message) -> Result<(), Failure> {
        let bytes = self.bytes_of(message);
        let written = write(&mut self.writer, bytes, None).await;
        written.map_err(Failure::broken)?;
        self.writer.shutdown().await.ok();
        // Once the server has closed its side too, it has dealt with the stump.
        let (mut stream, mut sink) = (self.into_stream(), tokio::io::sink());
        let closed = tokio::io::copy(&mut stream, &mut sink);
        tokio::time::timeout(LINGER, closed).await.ok();
        Ok(())
    }

    /// Sends the `head` of a request for another protocol, and gives the head of the reply.
    pub async fn ask(&mut self, method: &str, head: Text) -> Result<Parts, Failure> {
        let response = self.response_to(method);
        let reply = async {
            write(&mut self.writer, head.chunks(), None).await.ok();
            Ok(response.await?.into_parts().0)
        };
        tokio::select! {
            biased;
            never = self.parser.run() => match never {},
            reply = reply => reply,
        }
    }

    /// The stream, from where the reply to [`Self::ask`] ended.
    pub fn into_stream(self) -> Stream {
        let running = self.parser.running.map(hyper1::Connection::into_parts);
        let Some(parts) = running.or(self.parser.ended) else {
            return Box::new(tokio::io::empty());
        };
        let reader = io::Cursor::new(parts.read_buf).chain(parts.io.into_inner());
        Box::new(tokio::io::join(reader, self.writer.into_inner()))
    }

    fn response_to(
        &mut self,
        method: &str,
    ) -> impl Future<Output = Result<Response<Incoming>, Failure>> + use<> {
        let mut stand_in = http::Request::new(Empty::new());
        *stand_in.method_mut() = method.parse().unwrap_or_default();
        let response = self.sender.send_request(stand_in);
        response.map(|response| response.map_err(Failure::broken))
    }

    fn bytes_of<'m>(&self, message: &'m Message) -> impl Iterator<Item = Arc<[u8]>> + use<'m> {
        let head = match &self.proxy_headers {
            None => head(
                &message.method,
                message.address.path.clone(),
                &message.headers,
            ),
            Some(more) => {
                let origin = message.address.origin.origin().ascii_serialization();
                let url = Text::from_iter([origin.into(), message.address.path.clone()]);
                head(&message.method, url, message.headers.iter().chain(more))
            }
        };
        let is_chunked = message.has("transfer-encoding");
        let body = message.chunks().flat_map(move |chunk| {
            let size = is_chunked.then(|| format!("{:x}\r\n", chunk.len()).as_bytes().into());
            let end = is_chunked.then(|| b"\r\n"[..].into());
            [size, Some(chunk), end].into_iter().flatten()
        });
        let end = (is_chunked && message.cut.is_none()).then(|| b"0\r\n\r\n"[..].into());
        head.chunks().chain(body).chain(end)
    }
}

impl Parser {
    async fn run(&mut self) -> Infallible {
        if let Some(connection) = &mut self.running {
            // The response gets the error.
            connection.await.ok();
            self.ended = self.running.take().map(hyper1::Connection::into_parts);
        }
        pending().await
    }
}

/// A request line and headers.
pub(super) fn head<'h>(
    method: &str,
    target: Text,
    headers: impl IntoIterator<Item = &'h (String, Text)>,
) -> Text {
    let mut head = Text::from_iter([[method, " "].concat().into(), target, " HTTP/1.1".into()]);
    for (name, value) in headers {
        head.push(["\r\n", name, ": "].concat());
        head.push(value.clone());
    }
    head.push("\r\n\r\n");
    head
}

async fn write(
    writer: &mut RequestWriter,
    chunks: impl Iterator<Item = Arc<[u8]>>,
    gate: Option<&Gate>,
) -> io::Result<()> {
    let mut chunks = chunks.peekable();
    while let Some(chunk) = chunks.next() {
        match (gate.filter(|_| chunks.peek().is_none()), chunk.split_last()) {
            (Some(gate), Some((last, rest))) => {
                writer.write_all(rest).await?;
                writer.flush().await?;
                gate.pass().await;
                writer.write_all(&[*last]).await?;
            }
            _ => writer.write_all(&chunk).await?,
        }
        // Gives the reader a turn, so that an early reply is seen before the connection is reset.
        if chunk.len() >= BUFFER_BYTES {
            tokio::task::yield_now().await;
        }
    }
    writer.flush().await
}
