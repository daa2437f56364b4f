//! An open WebSocket. A task of its own answers pings and queues what comes, also between steps.

use std::{io, sync::Arc, time::Duration};

use fencepost_evidence::{Answer, ResponseClass, Silence};
use fencepost_specs::{MessageKind, Text};
use tokio::{
    io::{AsyncReadExt, BufReader, BufWriter, ReadHalf, WriteHalf},
    sync::{Mutex, OwnedSemaphorePermit, Semaphore, mpsc, watch},
    task::JoinSet,
};
use tungstenite::protocol::frame::coding::{CloseCode, Control, Data, OpCode};

use super::frames;
use crate::{
    Echo, Framing,
    capture::StreamHead,
    http::{Failure, Stream},
};

const BUFFER_BYTES: usize = 64 << 10;
/// How much may wait for a step to read it. The server is then held up.
const BACKLOG_BYTES: usize = 4 << 20;
/// What a message takes of that, besides its text.
const MESSAGE_BYTES: usize = 512;
/// The most that RFC 6455 allows in a ping or a close.
const CONTROL_BYTES: u64 = 125;
const LARGEST_FRAGMENT: u64 = 64 << 10;
/// How long a server gets to answer a close.
const CLOSING: Duration = Duration::from_millis(500);

type SocketWriter = Arc<Mutex<BufWriter<WriteHalf<Stream>>>>;

pub(super) struct Socket {
    writer: SocketWriter,
    events: mpsc::UnboundedReceiver<(SocketEvent, Option<OwnedSemaphorePermit>)>,
    echo: watch::Sender<Echo>,
    /// Dropping it ends the reading.
    _task: JoinSet<()>,
}

/// Something that the server did.
pub(super) enum SocketEvent {
    Message(Answer),
    /// It sent a close frame.
    Closed(Answer),
    /// The connection ended without one.
    Lost(Failure),
}

impl Socket {
    pub fn new(stream: Stream) -> Self {
        let (reader, writer) = tokio::io::split(stream);
        let writer = Arc::new(Mutex::new(BufWriter::with_capacity(BUFFER_BYTES, writer)));
        let ((queue, events), echo) = (mpsc::unbounded_channel(), watch::Sender::default());
        let (ping, pings) = watch::channel(Vec::new());
        let mut reader = SocketReader {
            stream: BufReader::with_capacity(BUFFER_BYTES, reader),
            echo: echo.subscribe(),
            ping,
        };
        let mut task = JoinSet::new();
        task.spawn(answer_pings(pings, Arc::clone(&writer)));
        task.spawn(async move {
            let backlog = Arc::new(Semaphore::new(BACKLOG_BYTES));
            let last = loop {
                let message = match reader.next().await {
                    Ok(SocketEvent::Message(message)) => message,
                    Ok(last) => break last,
                    Err(error) => break lost(error),
                };
                let size = BACKLOG_BYTES.min(message.text.len() + MESSAGE_BYTES) as u32;
                let room = Arc::clone(&backlog).acquire_many_owned(size).await.ok();
                queue.send((SocketEvent::Message(message), room)).ok();
            };
            queue.send((last, None)).ok();
        });
        Self {
            writer,
            events,
            echo,
            _task: task,
        }
    }

    /// Makes room for this in the messages to come.
    pub fn expect(&self, echo: Echo) {
        self.echo.send_replace(echo);
    }

    pub async fn next(&mut self) -> SocketEvent {
        let event = self.events.recv().await;
        event.map_or_else(
            || lost(io::ErrorKind::UnexpectedEof.into()),
            |(event, _)| event,
        )
    }

    /// Sends `message`, unless the connection ends first. What came before it had gone out cannot be its
    /// answer, and is passed over.
    pub async fn send(
        &mut self,
        message: &Text,
        kind: MessageKind,
        framing: Framing,
    ) -> Option<SocketEvent> {
        // The queue is emptied first, as a short message goes out at once.
        tokio::task::yield_now().await;
        while let Ok((event, _)) = self.events.try_recv() {
            if !matches!(event, SocketEvent::Message(_)) {
                return Some(event);
            }
        }
        let size = message.len();
        let frame_size = match framing {
            Framing::Fragmented => size.div_ceil(4).min(LARGEST_FRAGMENT),
            _ => size,
        };
        let opcode = OpCode::Data(if kind == MessageKind::Text {
            Data::Text
        } else {
            Data::Binary
        });
        let writer = Arc::clone(&self.writer);
        let written = async {
            let mut writer = writer.lock().await;
            frames::write(&mut *writer, opcode, message.chunks(), size, frame_size).await
        };
        tokio::select! {
            biased;
            Ok(()) = written => None,
            // A failed write is no verdict: the server may have sent its close code and hung up.
            last = self.last() => Some(last),
        }
    }

    /// How the connection ends.
    async fn last(&mut self) -> SocketEvent {
        loop {
            match self.next().await {
                SocketEvent::Message(_) => {}
                last => return last,
            }
        }
    }

    /// Ends the connection in good order, if the server is quick about it.
    pub async fn close(mut self) {
        let closed = async {
            let code = u16::from(CloseCode::Normal).to_be_bytes();
            let opcode = OpCode::Control(Control::Close);
            frames::write_control(&mut *self.writer.lock().await, opcode, &code)
                .await
                .ok();
            self.last().await
        };
        tokio::time::timeout(CLOSING, closed).await.ok();
    }
}

/// Of several pings that come during a long frame, only the last needs an answer.
async fn answer_pings(mut pings: watch::Receiver<Vec<u8>>, writer: SocketWriter) {
    while pings.changed().await.is_ok() {
        let mut writer = writer.lock().await;
        let payload = pings.borrow_and_update().clone();
        frames::write_control(&mut *writer, OpCode::Control(Control::Pong), &payload)
            .await
            .ok();
    }
}

struct SocketReader {
    stream: BufReader<ReadHalf<Stream>>,
    echo: watch::Receiver<Echo>,
    ping: watch::Sender<Vec<u8>>,
}

impl SocketReader {
    async fn next(&mut self) -> io::Result<SocketEvent> {
        let mut message = None;
        loop {
            let (header, size) = frames::read_header(&mut self.stream).await?;
            let is_plain = header.mask.is_none() && !(header.rsv1 || header.rsv2 || header.rsv3);
            match header.opcode {
                OpCode::Control(control) if is_plain && size <= CONTROL_BYTES => {
                    let mut payload = vec![0; size as usize];
                    self.stream.read_exact(&mut payload).await?;
                    match control {
                        Control::Close => return Ok(closed(&payload)),
                        Control::Ping => drop(self.ping.send_replace(payload)),
                        Control::Pong | Control::Reserved(_) => {}
                    }
                }
                OpCode::Data(data) if is_plain && (data == Data::Continue) == message.is_some() => {
                    let mut capture = message
                        .take()
                        .unwrap_or_else(|| StreamHead::new(*self.echo.borrow()));
                    let take = |part: &[u8]| {
                        capture
                            .push(part)
                            .map_err(|it| io::Error::other(it.to_string()))
                    };
                    frames::read_payload(&mut self.stream, size, take).await?;
                    if header.is_final {
                        let answer =
                            capture.into_answer(ResponseClass::Succeeded, None, encoding_rs::UTF_8);
                        return Ok(SocketEvent::Message(answer));
                    }
                    message = Some(capture);
                }
                _ => {
                    return Err(io::Error::other(
                        "the server sent a frame that RFC 6455 does not allow",
                    ));
                }
            }
        }
    }
}

fn closed(payload: &[u8]) -> SocketEvent {
    let (code, reason) = match payload.split_first_chunk() {
        Some((code, reason)) => (u16::from_be_bytes(*code).into(), reason),
        None => (CloseCode::Status, &[][..]),
    };
    let class = match code {
        CloseCode::Error => ResponseClass::Crashed,
        CloseCode::Again => ResponseClass::RetryLater,
        CloseCode::Away | CloseCode::Restart => ResponseClass::Unavailable,
        _ => ResponseClass::Refused,
    };
    let reason = String::from_utf8_lossy(reason).into_owned();
    SocketEvent::Closed(Answer::new(class, Some(u16::from(code).into()), reason))
}

fn lost(error: io::Error) -> SocketEvent {
    SocketEvent::Lost(match error.kind() {
        io::ErrorKind::UnexpectedEof => Failure::NoAnswer(
            Silence::Broken,
            "the connection ended with no close code".to_owned(),
        ),
        _ => Failure::broken(error),
    })
}
