//! Unpacks a reply's content codings. It happens on another thread, as a small reply can hold gigabytes.

use std::io::{self, BufRead, BufReader, Read};

use bytes::{Buf, Bytes};
use flate2::bufread::{DeflateDecoder, MultiGzDecoder, ZlibDecoder};
use futures_util::{Stream, StreamExt};
use http::HeaderMap;
use ruzstd::decoding::{
    FrameDecoder, StreamingDecoder,
    errors::{FrameDecoderError, ReadFrameHeaderError},
};
use tokio::sync::{mpsc, oneshot};

use crate::capture::{StreamHead, TooLarge};

/// curl's limit too. Each layer has a window of its own in memory.
const MOST_CODINGS: usize = 5;
const BUFFER_BYTES: usize = 32 << 10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Coding {
    Gzip,
    Deflate,
    Brotli,
    Zstd,
}

/// Why a body was not read to its end.
pub(super) enum BodyError {
    TooLarge(TooLarge),
    /// It broke off, or its coding is damaged.
    Damaged(io::Error),
}

type EncodedStream = Box<dyn BufRead>;

impl Coding {
    /// The codings in the order in which they were applied, unless one of them cannot be unpacked.
    pub fn listed_in(headers: &HeaderMap) -> Option<Vec<Self>> {
        let values = ["content-encoding", "transfer-encoding"].map(|name| headers.get_all(name));
        let mut codings = Vec::new();
        for value in values.iter().flatten() {
            for name in value.to_str().ok()?.to_lowercase().split(',') {
                codings.push(match name.trim() {
                    "" | "identity" | "chunked" => continue,
                    "gzip" | "x-gzip" => Self::Gzip,
                    "deflate" => Self::Deflate,
                    "br" => Self::Brotli,
                    "zstd" => Self::Zstd,
                    _ => return None,
                });
            }
        }
        (codings.len() <= MOST_CODINGS).then_some(codings)
    }

    fn decoder(self, mut source: EncodedStream) -> io::Result<EncodedStream> {
        let decoder: Box<dyn Read> = match (self, source.fill_buf()?.first()) {
            // The answer to HEAD, for one, names a coding and has no body.
            (_, None) => return Ok(source),
            (Self::Gzip, _) => Box::new(MultiGzDecoder::new(source)),
            (Self::Deflate, Some(first)) if first & 0x0f == 8 => Box::new(ZlibDecoder::new(source)),
            // Some servers leave zlib's wrapper off, as RFC 9110 notes.
            (Self::Deflate, _) => Box::new(DeflateDecoder::new(source)),
            (Self::Brotli, _) => {
                Box::new(brotli_decompressor::Decompressor::new(source, BUFFER_BYTES))
            }
            (Self::Zstd, _) => Box::new(ZstdFrames {
                source,
                frame: None,
            }),
        };
        Ok(Box::new(BufReader::with_capacity(BUFFER_BYTES, decoder)))
    }
}

/// Gives `capture` what `body` holds under `codings`.
pub(super) async fn unpack(
    codings: Vec<Coding>,
    mut body: impl Stream<Item = io::Result<Bytes>> + Unpin,
    mut capture: StreamHead,
) -> (StreamHead, Result<(), BodyError>) {
    let (chunks, receiver) = mpsc::channel(2);
    // Dropped with this future, which is how the thread learns of a timeout.
    let (waiting, _is_wanted) = oneshot::channel::<()>();
    let unpacked = tokio::task::spawn_blocking(move || {
        let source = BufReader::new(Received(receiver, Bytes::new()));
        let result = copy(&codings, Box::new(source), &mut capture, &waiting);
        (capture, result)
    });
    while let Some(chunk) =
        tokio::select! { chunk = body.next() => chunk, () = chunks.closed() => None }
    {
        chunks.send(chunk).await.ok();
    }
    drop(chunks);
    let unpacked = unpacked.await;
    unpacked.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
}

fn copy(
    codings: &[Coding],
    source: EncodedStream,
    capture: &mut StreamHead,
    waiting: &oneshot::Sender<()>,
) -> Result<(), BodyError> {
    let mut layers = codings.iter().rev();
    let plain = layers.try_fold(source, |source, coding| coding.decoder(source));
    let mut plain = plain.map_err(BodyError::Damaged)?;
    while !waiting.is_closed() {
        let chunk = plain.fill_buf().map_err(BodyError::Damaged)?;
        let size = chunk.len();
        if size == 0 {
            break;
        }
        capture.push(chunk).map_err(BodyError::TooLarge)?;
        plain.consume(size);
    }
    Ok(())
}

/// The chunks that another thread receives, and the rest of the latest one.
struct Received(mpsc::Receiver<io::Result<Bytes>>, Bytes);

impl Read for Received {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.1.is_empty()
            && let Some(chunk) = self.0.blocking_recv()
        {
            self.1 = chunk?;
        }
        (&mut self.1).reader().read(buffer)
    }
}

/// ruzstd reads one frame and leaves its checksum to the caller. A reply may have many.
struct ZstdFrames {
    source: EncodedStream,
    frame: Option<FrameDecoder>,
}

impl Read for ZstdFrames {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            if let Some(frame) = &mut self.frame {
                while frame.can_collect() == 0 && !frame.is_finished() {
                    let one = ruzstd::decoding::BlockDecodingStrategy::UptoBlocks(1);
                    frame
                        .decode_blocks(&mut self.source, one)
                        .map_err(io::Error::other)?;
                }
                if frame.can_collect() > 0 {
                    return frame.read(buffer);
                }
                let stated = frame.get_checksum_from_data();
                if stated.is_some() && stated != frame.get_calculated_checksum() {
                    return Err(io::Error::other("its checksum is wrong"));
                }
            }
            if self.source.fill_buf()?.is_empty() {
                return Ok(0);
            }
            self.frame = match StreamingDecoder::new(&mut self.source) {
                Ok(started) => Some(started.into_frame_decoder()),
                Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame {
                    length,
                    ..
                })) => {
                    io::copy(&mut (&mut self.source).take(length.into()), &mut io::sink())?;
                    None
                }
                Err(error) => return Err(io::Error::other(error)),
            };
        }
    }
}
