//! Writes pieces as POSIX shell, so that every byte arrives as it was and none is run.

use fencepost_evidence::visible;
use fencepost_specs::Session;

use super::{Unscriptable, pieces::ScriptPiece};

/// `text` as one word.
pub(super) fn quoted(text: &str) -> String {
    word(&[ScriptPiece::Bytes(text.replace('\0', "").into_bytes())]).unwrap_or_default()
}

/// The command that ends the script, for `reason`.
pub(super) fn stop(reason: &str) -> String {
    format!("stop {}", quoted(&visible(reason)))
}

/// `text` as a comment of one line.
pub(super) fn comment(text: &str) -> String {
    format!("# {}", visible(text).replace('\n', " "))
}

/// The file that holds the cookies of `session`.
pub(super) fn jar(session: &Session) -> Option<String> {
    match session {
        Session::None => None,
        Session::Named(name) if name.is_empty() => Some("\"$work/cookies\"".to_owned()),
        Session::Named(name) => {
            let hex: String = name.bytes().map(|byte| format!("{byte:02x}")).collect();
            Some(format!("\"$work/cookies-{hex}\""))
        }
    }
}

/// `pieces` as one word, which cannot hold a NUL.
pub(super) fn word(pieces: &[ScriptPiece]) -> Result<String, Unscriptable> {
    let mut word = String::new();
    for piece in pieces {
        match piece {
            ScriptPiece::Bytes(bytes) if bytes.contains(&0) => return Err(Unscriptable::Value),
            ScriptPiece::Bytes(bytes) => {
                let literal = literal(bytes);
                match literal.strip_prefix('\'').filter(|_| word.ends_with('\'')) {
                    Some(rest) => word.replace_range(word.len() - 1.., rest),
                    None => word.push_str(&literal),
                }
            }
            ScriptPiece::Expansion(expansion) => word.push_str(&format!("\"{expansion}\"")),
            // Command substitution would drop the last line break.
            ScriptPiece::Repeat(unit, _) if matches!(unit.last(), Some(ScriptPiece::Bytes(it)) if it.ends_with(b"\n")) =>
            {
                return Err(Unscriptable::Value);
            }
            made => word.push_str(&format!("\"$({})\"", command(made)?)),
        }
    }
    Ok(if word.is_empty() {
        "''".to_owned()
    } else {
        word
    })
}

/// Commands that print `pieces`.
pub(super) fn commands(pieces: &[ScriptPiece]) -> Result<Vec<String>, Unscriptable> {
    let fits_a_word = |piece: &ScriptPiece| match piece {
        ScriptPiece::Bytes(bytes) => !bytes.contains(&0),
        ScriptPiece::Expansion(_) => true,
        ScriptPiece::Repeat(..) => false,
    };
    let groups = pieces.chunk_by(|a, b| fits_a_word(a) && fits_a_word(b));
    let commands = groups.map(|group| match group {
        [only] if !fits_a_word(only) => command(only),
        words => Ok(format!("printf %s {}", word(words)?)),
    });
    commands.collect()
}

fn command(piece: &ScriptPiece) -> Result<String, Unscriptable> {
    Ok(match piece {
        ScriptPiece::Bytes(bytes) => format!("printf '{}'", octal(bytes)),
        ScriptPiece::Expansion(expansion) => format!("printf %s \"{expansion}\""),
        ScriptPiece::Repeat(unit, times) => format!("repeated {times} {}", word(unit)?),
    })
}

/// Plain text goes in single quotes. What an editor or a terminal could alter or hide is spelled
/// in octal, a line break apart: command substitution would drop that.
fn literal(bytes: &[u8]) -> String {
    let is_plain =
        |c: &char| visible(c.encode_utf8(&mut [0; 4])).len() == c.len_utf8() && *c != '\r';
    let spelled = |bytes: &[u8]| format!("\"$(printf '{}')\"", octal(bytes));
    let mut word = String::new();
    for chunk in bytes.utf8_chunks() {
        let chars: Vec<_> = chunk.valid().chars().collect();
        for group in chars.chunk_by(|a, b| is_plain(a) == is_plain(b)) {
            let text = String::from_iter(group);
            word.push_str(&if group.iter().all(is_plain) {
                format!("'{}'", text.replace('\'', r"'\''"))
            } else {
                spelled(text.as_bytes())
            });
        }
        word.extend((!chunk.invalid().is_empty()).then(|| spelled(chunk.invalid())));
    }
    word
}

fn octal(bytes: &[u8]) -> String {
    let spell = |byte: &u8| match byte {
        b'a'..=b'z' | b'A'..=b'Z' | b'{' | b'}' | b'"' | b':' | b' ' => {
            char::from(*byte).to_string()
        }
        _ => format!("\\{byte:03o}"),
    };
    bytes.iter().map(spell).collect()
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use super::*;
    use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};
    use std::process::Command;

    const AWKWARD: &[u8] = b"'\"\\$`%!-#*(); \t\r\n\0\x1b\xc3\xa9\xed\xa0\x80a1";

    fn printed_by(commands: &str) -> Vec<u8> {
        let script = [include_str!("tools.sh"), commands].concat();
        Command::new("sh")
            .args(["-c", &script])
            .output()
            .unwrap()
            .stdout
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..Default::default() })]

        #[test]
        fn a_shell_prints_exactly_the_bytes(bytes in vec(select(AWKWARD), 1..24), times in 0..2500_u64) {
            let unit: Vec<_> = bytes.iter().copied().filter(|byte| *byte != 0).collect();
            let bytes = bytes.repeat(times as usize % 40 + 1);
            let pieces = [ScriptPiece::Bytes(bytes.clone()), ScriptPiece::Repeat(vec![ScriptPiece::Bytes(unit.clone())], times)];
            prop_assert_eq!(printed_by(&commands(&pieces).unwrap().join("\n")), [bytes, unit.repeat(times as usize)].concat());
        }
    }
}
