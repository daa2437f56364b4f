//! Makes text that matches a schema's `pattern`.

use regex::{Regex, RegexBuilder};
use regex_syntax::{
    ParserBuilder,
    hir::{Class, Hir, HirKind},
};

use super::{fill::Fill, nodes::LONGEST_TEXT};
use crate::template::escape;

/// The characters that are taken from a class, the most ordinary first.
const PREFERRED: &str =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ1234567890_-.+=/:,;!@#$%^&*~ ";

/// How many different letters stand in a text that need not differ from others.
const PLAIN_LETTERS: usize = 5;

/// Text that matches a pattern, with one place at which it can grow.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Stretchable {
    pub before: String,
    /// What may stand at that place. Empty if the text cannot grow.
    pub alphabet: String,
    /// How many of those letters the pattern asks for.
    pub least: u64,
    pub after: String,
}

/// `pattern`, unless it is too large or uses what the library does not know, such as a lookahead.
pub(super) fn compiled(pattern: &str) -> Option<Regex> {
    let mut builder = RegexBuilder::new(pattern);
    builder.size_limit(1 << 20);
    (pattern.len() <= LONGEST_TEXT).then(|| builder.build().ok())?
}

impl Stretchable {
    /// It grows at the repetition that allows the most. The caller checks what comes of it against the pattern.
    pub fn of(pattern: &str) -> Option<Self> {
        let pieces = pieces_of(pattern)?;
        let widest = (pieces.iter().enumerate().rev())
            .filter(|(_, piece)| piece.room > 0)
            .max_by_key(|(_, piece)| piece.room);
        Some(match widest {
            Some((index, piece)) => Self {
                alphabet: piece.letters.chars().take(PLAIN_LETTERS).collect(),
                ..Self::around(index, &pieces)?
            },
            None => Self {
                before: shortest(&pieces),
                ..Self::default()
            },
        })
    }

    /// The same, stretched to about `length` at the place where texts can differ the most, with all the letters
    /// that may stand there.
    pub fn most_varied(pattern: &str, length: u64) -> Option<Self> {
        let pieces = pieces_of(pattern)?;
        let spare = length.saturating_sub(shortest(&pieces).chars().count() as u64);
        let stretched = pieces.iter().enumerate().map(|(index, piece)| {
            let count = u64::from(piece.least) + spare.min(piece.room.into());
            (combinations(&piece.letters, count), index, count)
        });
        let (_, index, least) = stretched.max()?;
        Some(Self {
            least,
            ..Self::around(index, &pieces)?
        })
    }

    fn around(index: usize, pieces: &[PatternPiece]) -> Option<Self> {
        let (before, rest) = pieces.split_at_checked(index)?;
        let (piece, after) = rest.split_first()?;
        Some(Self {
            before: shortest(before),
            alphabet: piece.letters.clone(),
            least: piece.least.into(),
            after: shortest(after),
        })
    }

    /// How many different texts of its least length there are.
    pub fn combinations(&self) -> u64 {
        combinations(&self.alphabet, self.least)
    }

    /// The template of one of those texts, which `variable` picks.
    pub fn picked_by(&self, variable: &str) -> Fill {
        let [before, after] = [&self.before, &self.after].map(|it| escape(it));
        let pad = format!(
            "({variable} | letters('{}', {}))",
            self.alphabet, self.least
        );
        Fill::Template(format!("{before}{{{{ {pad} }}}}{after}"))
    }

    /// How many characters are not in the part that grows.
    pub fn fixed(&self) -> u64 {
        (self.before.chars().count() + self.after.chars().count()) as u64
    }

    /// The `shape` of a limit.
    pub fn shape(&self) -> Fill {
        Fill::Template(format!(
            "{}{{{{ pad }}}}{}",
            escape(&self.before),
            escape(&self.after)
        ))
    }

    /// The text that is nearest to `length` characters long.
    pub fn instance(&self, length: u64) -> String {
        let count = length.saturating_sub(self.fixed()).max(self.least);
        let pad: String = self.alphabet.chars().cycle().take(count as usize).collect();
        format!("{}{pad}{}", self.before, self.after)
    }
}

/// One of some letters, repeated.
struct PatternPiece {
    letters: String,
    least: u32,
    /// How many more times it may stand.
    room: u32,
}

fn shortest(pieces: &[PatternPiece]) -> String {
    let letters = pieces.iter().flat_map(|piece| {
        let plain = piece.letters.chars().take(PLAIN_LETTERS);
        plain.cycle().take(piece.least as usize)
    });
    letters.collect()
}

fn combinations(alphabet: &str, count: u64) -> u64 {
    (alphabet.chars().count() as u64).saturating_pow(count.try_into().unwrap_or(u32::MAX))
}

fn pieces_of(pattern: &str) -> Option<Vec<PatternPiece>> {
    let parsed = ParserBuilder::new().nest_limit(40).build().parse(pattern);
    let mut pieces = Vec::new();
    flatten(&parsed.ok()?, &mut pieces)?;
    Some(pieces)
}

/// Adds the pieces of one way through `hir`.
fn flatten(hir: &Hir, pieces: &mut Vec<PatternPiece>) -> Option<()> {
    let once = |letters| PatternPiece {
        letters,
        least: 1,
        room: 0,
    };
    match hir.kind() {
        _ if pieces.len() > LONGEST_TEXT => return None,
        HirKind::Empty | HirKind::Look(_) => {}
        HirKind::Literal(literal) => pieces.extend(
            str::from_utf8(&literal.0)
                .ok()?
                .chars()
                .map(|it| once(it.into())),
        ),
        HirKind::Class(class) => pieces.push(once(letters(class)?)),
        HirKind::Capture(group) => flatten(&group.sub, pieces)?,
        HirKind::Concat(parts) => parts.iter().try_for_each(|part| flatten(part, pieces))?,
        HirKind::Alternation(ways) => {
            // A way that is only there to allow a blank makes a poor sample.
            let has_text = |way: &&Hir| way.properties().maximum_len() != Some(0);
            flatten(ways.iter().find(has_text).or(ways.first())?, pieces)?;
        }
        HirKind::Repetition(repetition) if repetition.min as usize > LONGEST_TEXT => return None,
        HirKind::Repetition(repetition) => {
            let mut inner = Vec::new();
            flatten(&repetition.sub, &mut inner)?;
            match &mut inner[..] {
                [only] if (only.least, only.room) == (1, 0) => pieces.push(PatternPiece {
                    letters: std::mem::take(&mut only.letters),
                    least: repetition.min,
                    room: repetition
                        .max
                        .unwrap_or(u32::MAX)
                        .saturating_sub(repetition.min),
                }),
                // An optional group is taken if the text has nowhere else to grow.
                _ if repetition.min == 0 && pieces.iter().any(|piece| piece.room > 0) => {}
                _ => {
                    let copies = shortest(&inner);
                    let further = repetition.min.saturating_sub(1) as usize;
                    (copies.len() * further <= LONGEST_TEXT).then_some(())?;
                    pieces.append(&mut inner);
                    pieces.extend(copies.repeat(further).chars().map(|it| once(it.into())));
                }
            }
        }
    }
    Some(())
}

/// The letters of `class` that are of one sort. If there are several, they are ASCII letters or digits.
fn letters(class: &Class) -> Option<String> {
    let Class::Unicode(class) = class else {
        return None;
    };
    let holds = |letter: &char| {
        class
            .iter()
            .any(|range| (range.start()..=range.end()).contains(letter))
    };
    let first = PREFERRED
        .chars()
        .find(holds)
        .or(class.iter().next().map(|range| range.start()))?;
    let sort = |letter: char| {
        (
            letter.is_lowercase(),
            letter.is_uppercase(),
            letter.is_numeric(),
        )
    };
    // A server that takes digits for a number would drop a zero at their start.
    let alike = PREFERRED.chars().filter(|it| {
        it.is_alphanumeric() && ![first, '0'].contains(it) && sort(*it) == sort(first)
    });
    Some([first].into_iter().chain(alike.filter(holds)).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_of_the_wanted_length_matches_its_pattern() {
        for pattern in [
            r"^[A-Z]+$",
            r"^[A-Z]+-\d+$",
            r"^[-a-zA-Z0-9_]+$",
            r"^[a-z0-9]+(?:-[a-z0-9]+)*$",
            r"^[a-z]([-a-z0-9]*[a-z0-9])?$",
            r"^$|^\+?[1-9]\d{1,14}$",
            r"^(SKU|ART)-[0-9A-F]{2,}$",
            r"^(\d+\.){2}\d+$",
            r"^[а-я]*$",
        ] {
            let text = Stretchable::of(pattern).unwrap().instance(9);
            assert_eq!(text.chars().count(), 9, "{pattern}: {text}");
            assert!(
                compiled(pattern).unwrap().is_match(&text),
                "{pattern}: {text}"
            );
        }
    }

    #[test]
    fn text_varies_where_its_pattern_leaves_the_most_choice() {
        for (pattern, before, count, after) in [
            (r"^[A-Z]{2,8}$", "", 8, ""),
            (r"^SKU-\d{4}$", "SKU-", 4, ""),
            (r"^[A-Z]{4}-\d{2}$", "", 4, "-12"),
            (r"^[a-z][a-z0-9]*[a-z]$", "a", 6, "a"),
        ] {
            let text = Stretchable::most_varied(pattern, 8).unwrap();
            assert_eq!(
                (&*text.before, text.least, &*text.after),
                (before, count, after)
            );
        }
    }

    #[test]
    fn a_pattern_that_multiplies_gives_no_text() {
        assert_eq!(Stretchable::of("(((ab){900}){900}){900}"), None);
    }
}
