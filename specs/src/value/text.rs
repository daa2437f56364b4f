//! Text that is produced on demand, so that its size costs no memory.

use std::{fmt, iter, sync::Arc};

use base64::{Engine, engine::general_purpose::STANDARD};
use itertools::Either;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use smallvec::SmallVec;

/// Everything but the characters that mean the same in every part of a URL.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

const CHUNK_BYTES: u64 = 256 * 1024;

type Chunks = Box<dyn Iterator<Item = Arc<[u8]>> + Send>;
/// Makes the parts of a long text afresh, one at a time.
pub type Series = Arc<dyn Fn() -> Box<dyn Iterator<Item = Text> + Send> + Send + Sync>;

/// Text of any size. Unlike a `String`, it can hold a lone surrogate.
#[derive(Clone, Default)]
pub struct Text(SmallVec<[Piece; 1]>);

#[derive(Clone)]
enum Piece {
    Run {
        text: Arc<str>,
        times: u64,
    },
    Surrogate(u16),
    /// The content of a binary file.
    Bytes(Arc<[u8]>),
    Generated(Series),
}

/// A part of a text, by how it is made.
pub enum Stretch {
    /// These bytes, so many times over.
    Repeat(Vec<u8>, u64),
    /// The items of a list.
    Series(Series),
}

impl Text {
    /// `text`, `times` over.
    pub fn repeat(text: &str, times: u64) -> Self {
        if text.is_empty() || times == 0 {
            return Self::default();
        }
        Self::of(Piece::Run {
            text: text.into(),
            times,
        })
    }

    fn of(piece: Piece) -> Self {
        Self([piece].into())
    }

    pub(crate) fn from_bytes(bytes: Vec<u8>) -> Self {
        String::from_utf8(bytes).map_or_else(
            |error| Self::of(Piece::Bytes(error.into_bytes().into())),
            Self::from,
        )
    }

    /// The memory that it takes, with `per_piece` for each of its pieces.
    pub(crate) fn held_bytes(&self, per_piece: u64) -> u64 {
        let sizes = self.0.iter().map(|piece| match piece {
            Piece::Run { text, .. } => text.len(),
            Piece::Bytes(bytes) => bytes.len(),
            Piece::Surrogate(_) | Piece::Generated(_) => 0,
        });
        sizes.map(|size| size as u64 + per_piece).sum()
    }

    pub(crate) fn surrogate(unit: u16) -> Self {
        Self::of(Piece::Surrogate(unit))
    }

    pub(crate) fn generated<I>(parts: impl Fn() -> I + Send + Sync + 'static) -> Self
    where
        I: Iterator<Item = Text> + Send + 'static,
    {
        Self::of(Piece::Generated(Arc::new(move || Box::new(parts()))))
    }

    /// Appends `more`.
    pub fn push(&mut self, more: impl Into<Self>) {
        self.0.append(&mut more.into().0);
    }

    /// The number of bytes that [`Self::chunks`] yields.
    pub fn len(&self) -> u64 {
        self.measure(&|text| text.len() as u64, 3)
    }

    /// Whether there is no text at all.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The sum of `size` over the text, with `per_surrogate` for each lone surrogate.
    pub fn measure(&self, size: &dyn Fn(&str) -> u64, per_surrogate: u64) -> u64 {
        let sizes = self.0.iter().map(|piece| match piece {
            Piece::Run { text, times } => size(text).saturating_mul(*times),
            Piece::Surrogate(_) => per_surrogate,
            Piece::Bytes(bytes) => bytes.len() as u64,
            Piece::Generated(parts) => parts().map(|part| part.measure(size, per_surrogate)).sum(),
        });
        sizes.fold(0, u64::saturating_add)
    }

    /// Whether the text is valid Unicode.
    pub fn is_unicode(&self) -> bool {
        !self
            .0
            .iter()
            .any(|piece| matches!(piece, Piece::Surrogate(_) | Piece::Bytes(_)))
    }

    /// The bytes, a bounded amount at a time. A lone surrogate takes its three-byte form.
    pub fn chunks(&self) -> Chunks {
        Box::new(self.0.clone().into_iter().flat_map(Piece::chunks))
    }

    /// The recipe of the text, for whoever must make it without fencepost.
    pub fn stretches(&self) -> impl Iterator<Item = Stretch> {
        self.0.iter().map(|piece| match piece {
            Piece::Run { text, times } => Stretch::Repeat(text.as_bytes().into(), *times),
            Piece::Surrogate(unit) => Stretch::Repeat(surrogate_bytes(*unit).into(), 1),
            Piece::Bytes(bytes) => Stretch::Repeat(bytes.to_vec(), 1),
            Piece::Generated(parts) => Stretch::Series(Arc::clone(parts)),
        })
    }

    /// The first `limit` bytes.
    pub fn head(&self, limit: usize) -> Vec<u8> {
        let mut bytes = Vec::new();
        for piece in &self.0 {
            if let Piece::Run { text, times: 1 } = piece
                && text.len() < limit - bytes.len()
            {
                bytes.extend_from_slice(text.as_bytes());
                continue;
            }
            for chunk in piece.clone().at_most(limit).chunks() {
                let room = limit - bytes.len();
                bytes.extend_from_slice(chunk.get(..room).unwrap_or(&chunk));
                if bytes.len() == limit {
                    return bytes;
                }
            }
        }
        bytes
    }

    /// The same as a string, with U+FFFD for what is not Unicode.
    pub fn lossy_head(&self, limit: usize) -> String {
        String::from_utf8(self.head(limit))
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
    }

    /// All the bytes at once.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.head(usize::MAX)
    }

    /// The text as one string, unless it holds a lone surrogate.
    pub fn to_unicode(&self) -> Option<String> {
        String::from_utf8(self.to_bytes()).ok()
    }

    /// The text as one string, with a `stand_in` for each lone surrogate.
    pub fn to_string_with(&self, stand_in: fn(u16) -> char) -> String {
        let spell = |piece: &Piece| match piece {
            Piece::Run { text, times } => text.repeat(*times as usize),
            Piece::Surrogate(unit) => stand_in(*unit).into(),
            Piece::Bytes(bytes) => String::from_utf8_lossy(bytes).into_owned(),
            Piece::Generated(parts) => parts().map(|part| part.to_string_with(stand_in)).collect(),
        };
        self.0.iter().map(spell).collect()
    }

    /// The text made safe for any part of a URL or a form.
    pub fn percent_encoded(&self) -> Self {
        self.encoded(
            |text| percent_encode(text.as_bytes(), RESERVED).to_string(),
            |unit| {
                percent_encode(&surrogate_bytes(unit), RESERVED)
                    .to_string()
                    .into()
            },
        )
    }

    /// The text as a JSON string, quotes included.
    pub fn json_quoted(&self) -> Self {
        let escape = |text: &str| {
            let mut quoted = serde_json::Value::from(text).to_string();
            quoted.pop();
            quoted.split_off(1)
        };
        let escaped = self.encoded(escape, |unit| format!("\\u{unit:04x}").into());
        ["\"".into(), escaped, "\"".into()].into_iter().collect()
    }

    /// The text as a quoted string in a MIME header, quotes included.
    pub fn header_quoted(&self) -> Self {
        // A backslash is left as browsers leave it, unless it would escape what follows.
        let escape = |text: &str| {
            let following = text.chars().skip(1).chain(['"']);
            let escaped = text.chars().zip(following).flat_map(|(own, next)| {
                let is_special = own == '"' || own == '\\' && ['"', '\\'].contains(&next);
                is_special.then_some('\\').into_iter().chain([own])
            });
            escaped.collect()
        };
        let escaped = self.encoded(escape, Self::surrogate);
        ["\"".into(), escaped, "\"".into()].into_iter().collect()
    }

    /// Each encoding works a character at a time, so a run can be encoded once and repeated.
    fn encoded(&self, text: fn(&str) -> String, surrogate: fn(u16) -> Self) -> Self {
        let encode = |piece: &Piece| match piece {
            Piece::Run { text: run, times } => Self::repeat(&text(run), *times),
            Piece::Surrogate(unit) => surrogate(*unit),
            Piece::Bytes(bytes) => text(&String::from_utf8_lossy(bytes)).into(),
            Piece::Generated(parts) => {
                let parts = Arc::clone(parts);
                Self::generated(move || parts().map(move |part| part.encoded(text, surrogate)))
            }
        };
        self.0.iter().map(encode).collect()
    }

    /// A list of runs (`["a", 5000]`), lone surrogates (their number) and bytes (in base64), for a journal.
    pub(crate) fn to_saved(&self) -> serde_json::Value {
        let save = |piece: &Piece| match piece {
            Piece::Run { text, times } => serde_json::json!([**text, times]),
            Piece::Surrogate(unit) => (*unit).into(),
            Piece::Bytes(bytes) => STANDARD.encode(bytes).into(),
            Piece::Generated(_) => serde_json::json!([Self::of(piece.clone()).to_string(), 1]),
        };
        self.0.iter().map(save).collect()
    }

    pub(crate) fn from_saved(saved: &serde_json::Value) -> Option<Self> {
        let restore = |piece: &serde_json::Value| match piece.as_u64() {
            Some(unit) => Some(Self::surrogate(unit.try_into().ok()?)),
            None if let Some(bytes) = piece.as_str() => {
                STANDARD.decode(bytes).ok().map(Self::from_bytes)
            }
            None => Some(Self::repeat(
                piece.get(0)?.as_str()?,
                piece.get(1)?.as_u64()?,
            )),
        };
        saved.as_array()?.iter().map(restore).collect()
    }
}

impl Piece {
    /// Drops the repeats that lie wholly past the first `bytes`.
    fn at_most(self, bytes: usize) -> Self {
        match self {
            Self::Run { text, times } => {
                let times = times.min(bytes.div_ceil(text.len()) as u64);
                Self::Run { text, times }
            }
            other => other,
        }
    }

    fn chunks(self) -> impl Iterator<Item = Arc<[u8]>> + Send {
        let several: Chunks = match self {
            Self::Run { text, times: 1 } => return Either::Left(iter::once(text.into())),
            Self::Surrogate(unit) => return Either::Left(iter::once(surrogate_bytes(unit).into())),
            Self::Bytes(bytes) => return Either::Left(iter::once(bytes)),
            Self::Run { text, times } => {
                let per_chunk = (CHUNK_BYTES / text.len() as u64).min(times).max(1);
                let chunk = |count: u64| Arc::from(text.as_bytes().repeat(count as usize));
                let rest = Some(times % per_chunk).filter(|rest| *rest > 0).map(chunk);
                Box::new(iter::repeat_n(chunk(per_chunk), (times / per_chunk) as usize).chain(rest))
            }
            Self::Generated(parts) => {
                let mut parts = parts();
                Box::new(iter::from_fn(move || {
                    let mut chunk = Vec::new();
                    while (chunk.len() as u64) < CHUNK_BYTES
                        && let Some(part) = parts.next()
                    {
                        chunk.append(&mut part.to_bytes());
                    }
                    (!chunk.is_empty()).then(|| chunk.into())
                }))
            }
        };
        Either::Right(several)
    }
}

fn surrogate_bytes(unit: u16) -> [u8; 3] {
    let six_bits = |shift: u16| 0x80 | ((unit >> shift) & 0x3f) as u8;
    [0xed, six_bits(6), six_bits(0)]
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        Self::repeat(text, 1)
    }
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        Self::repeat(&text, 1)
    }
}

impl FromIterator<Self> for Text {
    fn from_iter<I: IntoIterator<Item = Self>>(parts: I) -> Self {
        Self(parts.into_iter().flat_map(|part| part.0).collect())
    }
}

impl PartialEq for Text {
    fn eq(&self, other: &Self) -> bool {
        let bytes = |text: &Self| text.chunks().flat_map(|chunk| chunk.to_vec());
        self.len() == other.len() && bytes(self).eq(bytes(other))
    }
}

/// The whole text, with U+FFFD for what is not Unicode.
impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|piece| match piece {
            Piece::Run { text, times: 1 } => f.write_str(text),
            _ => (piece.clone().chunks())
                .try_for_each(|chunk| f.write_str(&String::from_utf8_lossy(&chunk))),
        })
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} ({} bytes)", self.lossy_head(80), self.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::{prelude::*, test_runner::RngSeed};

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..Default::default() })]

        #[test]
        fn lazy_text_behaves_like_the_string_it_stands_for(
            runs in prop::collection::vec(("(?s).{0,4}", 0..3_000_u64), 0..4),
            cut in 0..200_usize,
        ) {
            let text: Text = runs.iter().map(|(run, times)| Text::repeat(run, *times)).collect();
            let string: String = runs.iter().map(|(run, times)| run.repeat(*times as usize)).collect();
            prop_assert_eq!(text.len(), string.len() as u64);
            prop_assert_eq!(text.head(cut), &string.as_bytes()[..cut.min(string.len())]);
            prop_assert_eq!(text.json_quoted().to_string(), serde_json::to_string(&string).unwrap());
            prop_assert_eq!(Text::from_saved(&text.to_saved()).unwrap().to_string(), string);
        }
    }

    #[test]
    fn a_long_run_comes_in_bounded_chunks() {
        let sizes: Vec<_> = Text::repeat("é", 1_000_001)
            .chunks()
            .map(|chunk| chunk.len())
            .collect();
        assert_eq!(sizes.iter().sum::<usize>(), 2_000_002);
        assert!(sizes.iter().all(|size| *size as u64 <= CHUNK_BYTES));
    }

    #[test]
    fn a_lone_surrogate_survives_each_encoding() {
        let text = Text::surrogate(0xd83d);
        assert_eq!(text.json_quoted().to_string(), r#""\ud83d""#);
        assert_eq!(text.percent_encoded().to_string(), "%ED%A0%BD");
        assert_eq!(text.to_unicode(), None);
    }
}
