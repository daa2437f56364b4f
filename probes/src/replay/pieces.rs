//! Text as a script makes it: written out, repeated, counted up or taken from a variable.

use fencepost_specs::{Series, Stretch, Text};

use super::Unscriptable;

/// A repeat up to this many bytes is written out.
const LONGEST_SPELLED: u64 = 40;
/// The longest text whose repeats are looked for.
const LONGEST_UNIT: usize = 32;
/// The most of a list that is written out because it follows no pattern.
const LONGEST_LITERAL: usize = 1 << 20;

#[derive(Debug, PartialEq)]
pub(super) enum Piece {
    Bytes(Vec<u8>),
    /// A shell expansion, such as `${token}`.
    Expansion(String),
    Repeat(Vec<Piece>, u64),
    /// The pieces once for each `$i` from the first number to the second.
    Count(Vec<Piece>, u64, u64),
}

/// `text` in pieces, with `split` applied to each stretch that would be written out.
pub(super) fn of(
    text: &Text,
    split: &mut dyn FnMut(&[u8]) -> Vec<Piece>,
) -> Result<Vec<Piece>, Unscriptable> {
    let (mut pieces, mut pending) = (Vec::new(), Vec::new());
    for stretch in text.stretches() {
        let piece = match stretch {
            Stretch::Repeat(unit, times)
                if times == 1 || times.saturating_mul(unit.len() as u64) <= LONGEST_SPELLED =>
            {
                pending.append(&mut unit.repeat(times as usize));
                continue;
            }
            Stretch::Repeat(unit, times) => Piece::Repeat(split(&unit), times),
            Stretch::Series(series) => match Pattern::of(&series) {
                Some(pattern) => {
                    pending.extend(series().take(1).flat_map(|first| first.to_bytes()));
                    pattern.piece(split)
                }
                None => {
                    for item in series() {
                        pending.append(&mut item.head(LONGEST_LITERAL + 1));
                        if pending.len() > LONGEST_LITERAL {
                            return Err(Unscriptable::Value);
                        }
                    }
                    continue;
                }
            },
        };
        pieces.append(&mut split(&std::mem::take(&mut pending)));
        pieces.push(piece);
    }
    pieces.append(&mut split(&pending));
    Ok(pieces.into_iter().flat_map(Piece::folded).collect())
}

impl Piece {
    /// The same bytes with their long repeats found again, which templates write out.
    pub fn folded(self) -> Vec<Self> {
        let Self::Bytes(bytes) = self else {
            return vec![self];
        };
        let (mut pieces, mut pending, mut rest) = (Vec::new(), Vec::new(), bytes.as_slice());
        while let Some((first, others)) = rest.split_first() {
            let Some((unit, times)) = leading_repeat(rest) else {
                pending.push(*first);
                rest = others;
                continue;
            };
            pieces.push(Self::Bytes(std::mem::take(&mut pending)));
            pieces.push(Self::Repeat(vec![Self::Bytes(unit.into())], times as u64));
            rest = rest.get(unit.len() * times..).unwrap_or_default();
        }
        pieces.push(Self::Bytes(pending));
        pieces.retain(|piece| *piece != Self::Bytes(Vec::new()));
        pieces
    }
}

fn leading_repeat(bytes: &[u8]) -> Option<(&[u8], usize)> {
    let units = (1..=LONGEST_UNIT).map_while(|length| bytes.get(..length));
    units
        .take_while(|unit| !unit.ends_with(&[0]))
        .find_map(|unit| {
            let times = bytes
                .chunks(unit.len())
                .take_while(|it| it == &unit)
                .count();
            (times > 2 && (unit.len() * times) as u64 > LONGEST_SPELLED).then_some((unit, times))
        })
}

/// The items of a list after the first, which has no comma: the same text around a rising number.
struct Pattern {
    around: Vec<String>,
    first: u64,
    last: u64,
}

impl Pattern {
    fn of(series: &Series) -> Option<Self> {
        let (position, item) = (0_u64..).zip(series()).skip(1).last()?;
        let item = item.to_unicode()?;
        // Counted from 0 or from 1. The last number is the least likely to be there by chance.
        [0, 1].into_iter().find_map(|start| {
            let last = position + start;
            let around: Vec<_> = item.split(&last.to_string()).map(str::to_owned).collect();
            let mut items = (start..).zip(series()).skip(1);
            let fits = items.all(|(i, it)| it.to_bytes() == around.join(&i.to_string()).as_bytes());
            fits.then_some(Self {
                around,
                first: start + 1,
                last,
            })
        })
    }

    fn piece(self, split: &mut dyn FnMut(&[u8]) -> Vec<Piece>) -> Piece {
        let mut pieces = Vec::new();
        for (index, text) in self.around.iter().enumerate() {
            pieces.extend((index > 0).then(|| Piece::Expansion("${i}".to_owned())));
            pieces.append(&mut split(text.as_bytes()));
        }
        match self.around.len() {
            1 => Piece::Repeat(pieces, self.last - self.first + 1),
            _ => Piece::Count(pieces, self.first, self.last),
        }
    }
}
