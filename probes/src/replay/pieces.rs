//! Text as a script makes it: written out, repeated or taken from a variable.

use fencepost_specs::{Stretch, Text};

use super::Unscriptable;

/// A repeat up to this many bytes is written out.
const LONGEST_SPELLED: u64 = 40;
/// The most of a list that is written out.
const LONGEST_LITERAL: usize = 1 << 20;

#[derive(Debug, PartialEq)]
pub(super) enum ScriptPiece {
    Bytes(Vec<u8>),
    /// A shell expansion, such as `${token}`.
    Expansion(String),
    Repeat(Vec<ScriptPiece>, u64),
}

/// `text` in pieces, with `split` applied to each stretch that would be written out.
pub(super) fn of(
    text: &Text,
    split: &mut dyn FnMut(&[u8]) -> Vec<ScriptPiece>,
) -> Result<Vec<ScriptPiece>, Unscriptable> {
    let (mut pieces, mut pending) = (Vec::new(), Vec::new());
    for stretch in text.stretches() {
        let piece = match stretch {
            Stretch::Repeat(unit, times)
                if times == 1 || times.saturating_mul(unit.len() as u64) <= LONGEST_SPELLED =>
            {
                pending.append(&mut unit.repeat(times as usize));
                continue;
            }
            Stretch::Repeat(unit, times) => ScriptPiece::Repeat(split(&unit), times),
            Stretch::Series(series) => {
                for item in series() {
                    pending.append(&mut item.head(LONGEST_LITERAL + 1));
                    if pending.len() > LONGEST_LITERAL {
                        return Err(Unscriptable::Value);
                    }
                }
                continue;
            }
        };
        pieces.append(&mut split(&std::mem::take(&mut pending)));
        pieces.push(piece);
    }
    pieces.append(&mut split(&pending));
    Ok(pieces)
}
