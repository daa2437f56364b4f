//! Sends a request byte for byte on a connection of its own.
//!
//! An HTTP client resolves `..`, caps a URL's length, and gives up on a reply when the upload
//! fails. Here fencepost writes the request itself, and hyper only parses what comes back.

use std::{future::pending, io, sync::Arc, time::Duration};

use bytes::Bytes;
use fencepost_evidence::{Outcome, Silence};
use fencepost_specs::Text;
use http_body_util::Empty;
use hyper_util::rt::TokioIo;
use tokio::{
    io::{AsyncRead, AsyncWrite, AsyncWriteExt},
    net::TcpStream,
    sync::Notify,
};
use tokio_rustls::{TlsConnector, rustls::ClientConfig};
use url::{Host, Url};

use super::{Gate, message::Message, reply};
use crate::{Connection, SendOptions};

/// A success that comes before the upload has ended waits this long for the rest to be taken.
const FINISH_UPLOAD: Duration = Duration::from_secs(1);

pub(super) async fn send(
    message: &Message,
    tls: Option<Arc<ClientConfig>>,
    options: &SendOptions,
) -> Outcome {
    let origin = &message.address.origin;
    let unreachable =
        |error: io::Error| Outcome::NoAnswer(Silence::Unreachable, reply::root_cause(&error));
    let host = host(origin);
    let stream = match TcpStream::connect((
        host.as_str(),
        origin.port_or_known_default().unwrap_or_default(),
    ))
    .await
    {
        Ok(stream) => stream,
        Err(error) => return unreachable(error),
    };
    stream.set_nodelay(true).ok();
    let Some(tls) = tls else {
        return exchange(stream, message, options).await;
    };
    let Ok(name) = host.try_into() else {
        return Outcome::NotSent("this host has no name that TLS can use".to_owned());
    };
    match TlsConnector::from(tls).connect(name, stream).await {
        Ok(stream) => exchange(stream, message, options).await,
        Err(error) => unreachable(error),
    }
}

fn host(origin: &Url) -> String {
    match origin.host() {
        Some(Host::Ipv6(address)) => address.to_string(),
        _ => origin.host_str().unwrap_or_default().to_owned(),
    }
}

async fn exchange(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    message: &Message,
    options: &SendOptions,
) -> Outcome {
    let (reader, mut writer) = tokio::io::split(stream);
    let gate = match &options.connection {
        Connection::Racing(gate) => Some(gate),
        Connection::Reused | Connection::Fresh => None,
    };
    let uploaded = Notify::new();
    let upload = async {
        // A failed write is no verdict: the server may have answered and hung up.
        write(&mut writer, message, gate).await.ok();
        uploaded.notify_one();
        pending().await
    };
    let response = async {
        let outcome = receive(reader, message, options).await;
        if matches!(&outcome, Outcome::Answer(answer) if answer.status < Some(300)) {
            tokio::time::timeout(FINISH_UPLOAD, uploaded.notified())
                .await
                .ok();
        }
        outcome
    };
    // hyper must have sent its stand-in request before any reply can arrive.
    tokio::select! {
        biased;
        outcome = response => outcome,
        never = upload => never,
    }
}

async fn receive(
    reader: impl AsyncRead + Unpin,
    message: &Message,
    options: &SendOptions,
) -> Outcome {
    let broken =
        |error: hyper::Error| Outcome::NoAnswer(Silence::Broken, reply::root_cause(&error));
    // hyper parses a response only to a request of its own, so it sends one into the void.
    let io = TokioIo::new(tokio::io::join(reader, tokio::io::sink()));
    let (mut sender, connection) = match hyper::client::conn::http1::handshake(io).await {
        Ok(halves) => halves,
        Err(error) => return broken(error),
    };
    let mut request = http::Request::new(Empty::<Bytes>::new());
    *request.method_mut() = message.method.parse().unwrap_or_default();
    let response = sender.send_request(request);
    let read = async {
        match response.await {
            Ok(response) => reply::read(response, options.echo).await,
            Err(error) => broken(error),
        }
    };
    tokio::select! {
        outcome = read => outcome,
        never = async { connection.await.ok(); pending().await } => never,
    }
}

async fn write(
    writer: &mut (impl AsyncWrite + Unpin),
    message: &Message,
    gate: Option<&Gate>,
) -> io::Result<()> {
    let mut head = Text::from_iter([
        format!("{} ", message.method).into(),
        message.address.path.clone(),
        " HTTP/1.1\r\n".into(),
    ]);
    for (name, value) in &message.headers {
        head.push(Text::from_iter([
            format!("{name}: ").into(),
            value.clone(),
            "\r\n".into(),
        ]));
    }
    head.push("\r\n");
    let is_chunked = message.has("transfer-encoding");
    let body = message.chunks().flat_map(|chunk| match is_chunked {
        true => vec![
            format!("{:x}\r\n", chunk.len()).as_bytes().into(),
            chunk,
            b"\r\n"[..].into(),
        ],
        false => vec![chunk],
    });
    let end = is_chunked.then(|| Arc::from(&b"0\r\n\r\n"[..]));

    let mut writer = tokio::io::BufWriter::with_capacity(64 * 1024, writer);
    let mut chunks = head.chunks().chain(body).chain(end).peekable();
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
        if chunk.len() >= 64 * 1024 {
            tokio::task::yield_now().await;
        }
    }
    writer.flush().await
}
