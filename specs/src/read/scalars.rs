//! Readers for plain values: text, flags, counts, sizes, durations, lists and tables of them.

use std::time::Duration;

use parse_size::{ByteSuffix, Config};
use regex::Regex;
use rust_decimal::{Decimal, prelude::ToPrimitive};

use super::{Content, Node, Read, Reader};
use crate::{Text, Value};

const LONGEST_DURATION: Duration = Duration::from_secs(366 * 24 * 60 * 60);

impl Read for Value {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        reader.value(node)
    }
}

impl Read for Text {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        reader.value(node).map(|value| value.to_text())
    }
}

impl Read for String {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        reader.convert(node, string)
    }
}

fn string(value: &Value) -> Result<String, String> {
    match value {
        Value::Text(_) | Value::Number(_) | Value::Forged { .. } => value
            .to_text()
            .to_unicode()
            .ok_or_else(|| "a lone surrogate cannot be used here".to_owned()),
        other => Err(format!("expected text, found {}", other.kind())),
    }
}

impl Read for bool {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        reader.convert(node, |value| {
            (value.to_text().to_string().parse())
                .map_err(|_| format!("expected true or false, found {value}"))
        })
    }
}

/// A number, or a size such as `"200 MB"`.
impl Read for Decimal {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        reader.convert(node, |value| {
            let written =
                string(value).map_err(|_| format!("expected a number, found {}", value.kind()))?;
            let written = written.trim();
            let number = Self::from_str_exact(written).or_else(|_| Self::from_scientific(written));
            number
                .map(|number| number.normalize())
                .or_else(|_| size(written))
        })
    }
}

fn size(written: &str) -> Result<Decimal, String> {
    let parse = |suffix| {
        Config::new()
            .with_byte_suffix(suffix)
            .parse_size(written.replace(char::is_whitespace, ""))
    };
    match (parse(ByteSuffix::Require), parse(ByteSuffix::Allow)) {
        (Ok(bytes), _) => Ok(bytes.into()),
        (_, Ok(_)) => Err(format!(
            "`{written}` could count in 1000s or 1024s; write the unit in full, as in MB or MiB"
        )),
        _ if written.contains(',') => Err(format!(
            "the comma in `{written}` could group digits or start decimals; leave \
                 it out or use a point"
        )),
        _ => Err(format!(
            "`{written}` is neither a number of up to 28 digits nor a size such as \
                 \"200 MB\" or \"2 MiB\""
        )),
    }
}

impl Read for u64 {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        let number = Decimal::read(node, reader)?;
        let whole = number.to_u64().filter(|_| number.is_integer());
        if whole.is_none() {
            reader.problem(
                node,
                format!("expected a whole number from 0 up, found {number}"),
            );
        }
        whole
    }
}

impl Read for Duration {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        reader.convert(node, |value| {
            // In capitals, `M` would mean months.
            match humantime::parse_duration(
                value.to_text().to_string().trim().to_lowercase().as_str(),
            ) {
                Ok(duration) if duration <= LONGEST_DURATION => Ok(duration),
                Ok(_) => Err("a duration can be at most a year".to_owned()),
                Err(_) => Err(format!(
                    "{value} is not a duration with a unit, such as \"250ms\", \"5s\" or \"15m\""
                )),
            }
        })
    }
}

impl Read for Regex {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        reader.convert(node, |value| {
            Self::new(&string(value)?).map_err(|error| {
                format!(
                    "this is not a valid regex: {}",
                    error.to_string().lines().last().unwrap_or_default()
                )
            })
        })
    }
}

/// A list; a single value stands for a list of one.
impl<T: Read> Read for Vec<T> {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        let node = reader.expanded(node)?;
        let members: Vec<_> = node
            .members()
            .iter()
            .map(|member| T::read(member, reader))
            .collect();
        members.into_iter().collect()
    }
}

/// A table whose keys the spec's author chooses.
pub(crate) struct Pairs<K, V>(pub Vec<(K, V)>);

impl<K, V> Default for Pairs<K, V> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<K: Read, V: Read> Read for Pairs<K, V> {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        let node = reader.expanded(node)?;
        let Content::Table(entries) = &node.content else {
            reader
                .problem(&node, "expected a table")
                .help("write it as { name = value, … }");
            return None;
        };
        let pairs: Vec<_> = entries
            .iter()
            .map(|entry| K::read(&entry.key, reader).zip(V::read(&entry.value, reader)))
            .collect();
        pairs.into_iter().collect::<Option<_>>().map(Self)
    }
}

/// An enum that a spec writes as one of a few words.
pub(crate) trait Word: Copy + PartialEq + 'static {
    const WORDS: &'static [(&'static str, Self)];

    fn words() -> Vec<&'static str> {
        Self::WORDS.iter().map(|(word, _)| *word).collect()
    }

    fn word(self) -> &'static str {
        Self::WORDS
            .iter()
            .find(|(_, choice)| *choice == self)
            .map_or("", |(word, _)| word)
    }
}

impl<T: Word> Read for T {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        let written = String::read(node, reader)?;
        let found = T::WORDS
            .iter()
            .find(|(word, _)| word.eq_ignore_ascii_case(written.trim()));
        if found.is_none() {
            reader
                .problem(node, format!("`{written}` is not a choice here"))
                .suggest(&written, &T::words());
        }
        found.map(|(_, choice)| *choice)
    }
}

impl Read for f64 {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        Decimal::read(node, reader)?.to_f64()
    }
}
