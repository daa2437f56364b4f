//! Writes and reads frames a part at a time, so that a message of any size costs no memory.
//!
//! tungstenite codes their headers. Its own streams hold each message whole.

use std::io::{self, Cursor};

use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tungstenite::protocol::frame::{
    FrameHeader,
    coding::{Data, OpCode},
};

/// Sends `payload` as one message, in frames of at most `frame_size` bytes.
pub(super) async fn write(
    writer: &mut (impl AsyncWrite + Unpin),
    opcode: OpCode,
    payload: impl Iterator<Item = impl AsRef<[u8]>>,
    size: u64,
    frame_size: u64,
) -> io::Result<()> {
    let mut frame = Outgoing::start(writer, opcode, size, frame_size).await?;
    for chunk in payload {
        let mut chunk = chunk.as_ref();
        // Gives the reader a turn, so that an early close is seen before the connection is reset.
        tokio::task::yield_now().await;
        while !chunk.is_empty() {
            if frame.left == 0 {
                frame = Outgoing::start(
                    writer,
                    OpCode::Data(Data::Continue),
                    frame.later,
                    frame_size,
                )
                .await?;
            }
            let part;
            (part, chunk) = chunk.split_at(frame.left.min(chunk.len() as u64) as usize);
            writer.write_all(&frame.masked(part)).await?;
        }
    }
    writer.flush().await
}

/// Sends a ping's answer or a close.
pub(super) async fn write_control(
    writer: &mut (impl AsyncWrite + Unpin),
    opcode: OpCode,
    payload: &[u8],
) -> io::Result<()> {
    write(
        writer,
        opcode,
        [payload].iter(),
        payload.len() as u64,
        u64::MAX,
    )
    .await
}

/// The frame that is being written.
struct Outgoing {
    /// Turned so that it starts with the byte that masks the next one.
    mask: [u8; 4],
    left: u64,
    /// The bytes of the message that later frames will carry.
    later: u64,
}

impl Outgoing {
    async fn start(
        writer: &mut (impl AsyncWrite + Unpin),
        opcode: OpCode,
        size: u64,
        frame_size: u64,
    ) -> io::Result<Self> {
        let (left, mask) = (size.min(frame_size), fastrand::u32(..).to_ne_bytes());
        let header = FrameHeader {
            is_final: left == size,
            opcode,
            mask: Some(mask),
            ..FrameHeader::default()
        };
        let mut bytes = Vec::new();
        header.format(left, &mut bytes).map_err(io::Error::other)?;
        writer.write_all(&bytes).await?;
        Ok(Self {
            mask,
            left,
            later: size - left,
        })
    }

    fn masked(&mut self, part: &[u8]) -> Vec<u8> {
        let mut masked = part.to_vec();
        let mask = u128::from_ne_bytes(std::array::from_fn(|at| self.mask[at % 4]));
        let (blocks, rest) = masked.as_chunks_mut();
        for block in blocks {
            *block = (u128::from_ne_bytes(*block) ^ mask).to_ne_bytes();
        }
        for (byte, mask) in rest.iter_mut().zip(mask.to_ne_bytes()) {
            *byte ^= mask;
        }
        self.mask.rotate_left(part.len() % 4);
        self.left -= part.len() as u64;
        masked
    }
}

/// The header of the next frame, and the size of its payload.
pub(super) async fn read_header(
    reader: &mut (impl AsyncBufRead + Unpin),
) -> io::Result<(FrameHeader, u64)> {
    let mut bytes = Vec::new();
    loop {
        bytes.push(reader.read_u8().await?);
        if let Some(header) =
            FrameHeader::parse(&mut Cursor::new(&bytes)).map_err(io::Error::other)?
        {
            return Ok(header);
        }
    }
}

/// Gives the next `size` bytes to `take`.
pub(super) async fn read_payload(
    reader: &mut (impl AsyncBufRead + Unpin),
    size: u64,
    mut take: impl FnMut(&[u8]) -> io::Result<()>,
) -> io::Result<()> {
    let mut payload = reader.take(size);
    while payload.limit() > 0 {
        let part = payload.fill_buf().await?;
        let length = part.len();
        if length == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        take(part)?;
        payload.consume(length);
    }
    Ok(())
}
