//! Takes in a stream of any length at a bounded cost.

use encoding_rs::Encoding;
use fencepost_evidence::{Answer, Excerpt, Extent, Outcome, ResponseClass, Silence};
use fencepost_specs::Text;

use crate::Echo;

/// How much of a reply is kept for clauses to look at.
const KEPT: u64 = 8 << 20;
/// How much is kept of a reply that only its hash can vouch for.
const GLIMPSE: u64 = 64 << 10;
/// The most that is kept to find a stored value in.
const MOST_KEPT: u64 = 256 << 20;
/// How much of a reply is read and hashed before it counts as never ending.
const READ: u64 = 1 << 30;
/// Hashing this much takes less than a millisecond.
const HASHED_IN_PLACE: u64 = 1 << 20;

/// Keeps the start of a stream, and the length and hash of all of it.
pub(crate) struct StreamHead {
    head: Vec<u8>,
    size: u64,
    /// Boxed, as it takes 2 kB and the futures that hold it are moved about.
    hasher: Box<blake3::Hasher>,
    keep: u64,
    read: u64,
}

/// A stream went on past what is read.
pub(crate) struct TooLarge(u64);

impl StreamHead {
    pub fn new(echo: Echo) -> Self {
        // JSON can spend six bytes on one.
        let (keep, read) = match echo {
            Echo::None => (KEPT, READ),
            Echo::Whole(bytes) if bytes > KEPT => (GLIMPSE, READ.saturating_add(bytes)),
            Echo::Whole(bytes) => (KEPT, READ.saturating_add(bytes)),
            Echo::Inside(bytes) => (
                KEPT.saturating_add(bytes.saturating_mul(6)).min(MOST_KEPT),
                READ.saturating_add(bytes),
            ),
        };
        Self {
            head: Vec::new(),
            size: 0,
            hasher: Box::default(),
            keep,
            read,
        }
    }

    pub fn push(&mut self, chunk: &[u8]) -> Result<(), TooLarge> {
        let room = self.keep.saturating_sub(self.size) as usize;
        self.head
            .extend_from_slice(chunk.get(..room).unwrap_or(chunk));
        self.hasher.update(chunk);
        self.size += chunk.len() as u64;
        if self.size > self.read {
            Err(TooLarge(self.read))
        } else {
            Ok(())
        }
    }

    pub fn into_answer(
        mut self,
        class: ResponseClass,
        status: Option<i32>,
        encoding: &'static Encoding,
    ) -> Answer {
        let extent = if self.size > self.keep {
            Extent::Head
        } else {
            Extent::Whole
        };
        let head = std::mem::take(&mut self.head);
        let decoded = match encoding.decode(&head).0 {
            std::borrow::Cow::Borrowed(text) if text.len() == head.len() => None,
            text => Some(text.into_owned()),
        };
        let mut answer = Answer::new(class, status, String::new());
        answer.text = decoded
            .or_else(|| String::from_utf8(head).ok())
            .unwrap_or_default();
        (answer.result_end, answer.extent) = (answer.text.len(), extent);
        (answer.size, answer.hash) = (self.size, self.hasher.finalize());
        answer
    }
}

impl std::fmt::Display for TooLarge {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mib = self.0 >> 20;
        write!(
            f,
            "the reply went on past {mib} MiB, which is all that fencepost reads; ask for a smaller one"
        )
    }
}

impl From<TooLarge> for Outcome {
    fn from(limit: TooLarge) -> Self {
        Self::NoAnswer(Silence::TooLarge, limit.to_string())
    }
}

pub(crate) fn timed_out(after: std::time::Duration) -> Outcome {
    Outcome::NoAnswer(
        Silence::TimedOut,
        format!("timed out after {}", humantime::format_duration(after)),
    )
}

/// The hash of all of `text`.
pub fn hash(text: &Text) -> blake3::Hash {
    let mut hasher = blake3::Hasher::new();
    for chunk in text.chunks() {
        hasher.update(&chunk);
    }
    hasher.finalize()
}

pub(crate) fn excerpt(text: &Text) -> Excerpt {
    Excerpt::new(&text.head(Excerpt::HANDED_OVER), text.len(), || hash(text))
}

/// The same, with a large text hashed on another thread, so that nothing else is held up by it.
pub(crate) async fn excerpt_meanwhile(text: Text) -> Excerpt {
    if text.len() <= HASHED_IN_PLACE {
        return excerpt(&text);
    }
    let hashed = tokio::task::spawn_blocking(move || excerpt(&text)).await;
    hashed.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
}

/// As much of `text` as the evidence can use.
pub(crate) fn shown(text: &Text) -> String {
    text.lossy_head(Excerpt::HANDED_OVER)
}
