//! The values that a script must not copy from the run, and the shell variables that stand for them:
//! secrets, captures, and whatever was random.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashSet},
    ops::Range,
};

use fencepost_evidence::Masker;
use fencepost_specs::{Scope, Text, Value};

use super::{
    Unscriptable,
    pieces::{self, ScriptPiece},
    shell::{self, quoted, stop},
    symbol::{Symbol, SymbolSource, ValueEncoding},
};

/// A shorter value would be found by chance, so it is followed through the templates instead.
const SHORTEST_SEARCHED: usize = 6;
const LONGEST_SECRET: usize = 1 << 16;
/// Stands in for a short value. It is a number, so that it keeps an id's type.
const FIRST_MARKER: u64 = 7_391_640_258_170_000;
/// Variables of the engine's own, which may equal a captured id by chance.
const COUNTERS: &[&str] = &["value", "n", "index", "attempt", "port"];

pub(super) struct Symbols<'m> {
    masker: &'m Masker,
    symbols: Vec<Symbol>,
    names: HashSet<String>,
    /// Short captures by name.
    markers: BTreeMap<String, Marker>,
    next_marker: u64,
}

/// What stands in for a short capture while a step is rendered.
struct Marker {
    marker: Value,
    /// The value in the run, if its step was carried out.
    value: Option<Value>,
    /// The variables from before it was captured, none of which can be a copy of it.
    earlier: Scope,
}

impl<'m> Symbols<'m> {
    pub fn new(masker: &'m Masker, run: &str, url: Option<&str>) -> Self {
        let mut symbols = Self {
            masker,
            symbols: Vec::new(),
            names: HashSet::new(),
            markers: BTreeMap::new(),
            next_marker: FIRST_MARKER,
        };
        symbols.add("run", run, SymbolSource::Random);
        if let Some(url) = url.map(|url| url.trim_end_matches('/')) {
            let source = if masker.holds_known_secret(url) {
                SymbolSource::Required("the target's URL".to_owned())
            } else {
                SymbolSource::Default(quoted(url))
            };
            symbols.add("FENCEPOST_URL", url, source);
        }
        symbols
    }

    /// The lines that define the variables of `script`, other than captures.
    pub fn definitions(&self, script: &str) -> Vec<String> {
        let mut lines: Vec<String> = Vec::new();
        // Backwards, as a default is made of variables from before it.
        for symbol in self.symbols.iter().rev() {
            if symbol.is_in(script) || lines.iter().any(|line| symbol.is_in(line)) {
                lines.extend(symbol.definition());
            }
        }
        lines.reverse();
        lines
    }

    /// Lines that stop the script if a capture that `step` uses found nothing. An empty id would
    /// turn the address of one thing into that of all of them.
    pub fn guards(&self, step: &str) -> Vec<String> {
        let captures = self
            .symbols
            .iter()
            .filter(|it| it.source == SymbolSource::Capture);
        let used = captures.filter(|it| it.is_in(step));
        used.map(|it| {
            it.or_else(&stop(&format!(
                "an earlier answer gave nothing for {}",
                it.name
            )))
        })
        .collect()
    }

    /// Learns what is random or secret in `scope`.
    pub fn learn(&mut self, scope: &Scope) -> Result<(), Unscriptable> {
        let randoms = scope.randoms();
        let known: HashSet<_> = self.symbols.iter().map(|it| it.value.clone()).collect();
        for random in &randoms {
            if random.len() >= SHORTEST_SEARCHED && !known.contains(random) {
                self.add(
                    &format!("random_{}", self.symbols.len()),
                    random,
                    SymbolSource::Random,
                );
            }
        }
        for (name, value) in scope.environment_read() {
            if self.is_unnamed(&value) {
                self.add(
                    &name,
                    &value,
                    SymbolSource::Required("what it was in the run".into()),
                );
            }
        }
        for (name, value) in scope.iter() {
            if matches!(value, Value::Forged { .. }) {
                return Err(Unscriptable::Forgery);
            }
            if name == "value" || !self.masker.is_secret_name(name) {
                continue;
            }
            let text = value.to_text().lossy_head(LONGEST_SECRET);
            if !self.is_unnamed(&text) {
                continue;
            }
            let is_part = |it: &String| it.len() >= SHORTEST_SEARCHED && text.contains(it);
            let source = match randoms.iter().any(is_part) {
                true => SymbolSource::Default(shell::word(
                    &self.split_known(text.as_bytes(), ValueEncoding::Raw),
                )?),
                false => SymbolSource::Required(format!("the spec's `{name}`")),
            };
            self.add(&environment_name(name), &text, source);
        }
        Ok(())
    }

    /// Whether `value` can be searched for, and has no variable that a user would know it by.
    fn is_unnamed(&self, value: &str) -> bool {
        let mut named = self
            .symbols
            .iter()
            .filter(|it| it.source != SymbolSource::Random);
        value.len() >= SHORTEST_SEARCHED && !named.any(|it| it.value == value)
    }

    /// Makes a variable for the capture `name`, which had `value` if its step was carried out.
    pub fn capture(&mut self, name: &str, value: Option<&Value>, earlier: &Scope) -> String {
        let text = value.map(|value| value.to_text().to_string());
        let searched = text.filter(|text| is_distinctive(text));
        self.markers.remove(name);
        let searched = searched.unwrap_or_else(|| {
            self.next_marker += 1;
            let marker = match value {
                Some(Value::Number(_)) => Value::number(self.next_marker),
                _ => self.next_marker.to_string().as_str().into(),
            };
            let (value, earlier) = (value.cloned(), earlier.clone());
            self.markers.insert(
                name.to_owned(),
                Marker {
                    marker,
                    value,
                    earlier,
                },
            );
            self.next_marker.to_string()
        });
        self.add(&format!("got_{name}"), &searched, SymbolSource::Capture)
    }

    /// `scope` with a marker for each short capture, and for each other variable that copies one.
    pub fn marked(&self, scope: &Scope) -> Scope {
        let mut marked = scope.clone();
        for (name, value) in scope.iter() {
            let is_equal = |it: &&Marker| it.value.as_ref() == Some(value);
            let is_original =
                |it: &&Marker| !COUNTERS.contains(&name) && it.earlier.get(name) != Some(value);
            let copied = || self.markers.values().filter(is_equal).find(is_original);
            if let Some(found) = self.markers.get(name).filter(is_equal).or_else(copied) {
                marked.set(name, found.marker.clone());
            }
        }
        for (name, unknown) in self.markers.iter().filter(|(_, it)| it.value.is_none()) {
            marked.set(name, unknown.marker.clone());
        }
        marked
    }

    /// The size that `text` has with the run's values in place of markers.
    pub fn unmarked_size(&self, text: &Text) -> u64 {
        let unmark = |text: String, it: &Marker| match &it.value {
            Some(value) => text.replace(
                &it.marker.to_text().to_string(),
                &value.to_text().to_string(),
            ),
            None => text,
        };
        text.measure(
            &|text| self.markers.values().fold(text.to_owned(), unmark).len() as u64,
            3,
        )
    }

    /// Whether a capture has a marker and no value from the run.
    pub fn has_unknown(&self) -> bool {
        self.markers.values().any(|marker| marker.value.is_none())
    }

    /// Drops the markers of captures that only an undo makes.
    pub fn forget_unknown(&mut self) {
        self.markers.retain(|_, marker| marker.value.is_some());
    }

    /// `text` in pieces. It stands under the name `field`, in the step written at `location`.
    pub fn pieces(
        &mut self,
        text: &Text,
        place: ValueEncoding,
        field: &str,
        location: &str,
    ) -> Result<Vec<ScriptPiece>, Unscriptable> {
        let mut field = Some(field);
        pieces::of(text, &mut |bytes| {
            let pieces = self.split_known(bytes, place);
            // Beside a variable, the rest of a field is a scheme or a suffix, and no secret.
            let field = field
                .take()
                .filter(|_| pieces.len() == 1)
                .unwrap_or_default();
            let hidden = pieces.into_iter().flat_map(|piece| match piece {
                ScriptPiece::Bytes(bytes) => self.split_secrets(bytes, place, field, location),
                other => vec![other],
            });
            hidden.collect()
        })
    }

    /// Splits at every known value: the leftmost, then the longest, then the newest.
    fn split_known(&self, bytes: &[u8], place: ValueEncoding) -> Vec<ScriptPiece> {
        let mut found = Vec::new();
        let symbols = self.symbols.iter().enumerate().rev();
        for (index, symbol) in symbols.filter(|(_, symbol)| is_distinctive(&symbol.value)) {
            for place in [place, ValueEncoding::Raw, ValueEncoding::Base64] {
                let form = place.encode(&symbol.value);
                let starts = memchr::memmem::find_iter(bytes, &form);
                found.extend(starts.map(|start| (start..start + form.len(), index, place)));
            }
        }
        self.split(bytes, found)
    }

    /// Splits at the secrets that the spec writes into a step.
    fn split_secrets(
        &mut self,
        bytes: Vec<u8>,
        place: ValueEncoding,
        field: &str,
        location: &str,
    ) -> Vec<ScriptPiece> {
        // Of the same length as `bytes`, so that a place in one is a place in the other.
        let chunks = bytes.utf8_chunks();
        let text: String = chunks
            .map(|it| it.valid().to_owned() + &"?".repeat(it.invalid().len()))
            .collect();
        let mut found = Vec::new();
        for range in self.masker.secrets_in_field(field, &text) {
            let (Some(before), Some(secret)) = (text.get(..range.start), text.get(range.clone()))
            else {
                continue;
            };
            let known = self
                .symbols
                .iter()
                .position(|it| it.value == secret && it.source != SymbolSource::Capture);
            let index = known.unwrap_or_else(|| {
                let words = before.rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '_');
                let mut names = words.filter(|word| !word.is_empty()).take(1).chain([field]);
                let name = names
                    .find(|name| self.masker.is_secret_name(name))
                    .unwrap_or("secret");
                let what = format!("the `{name}` of the step at {location}");
                self.add(
                    &environment_name(name),
                    secret,
                    SymbolSource::Required(what),
                );
                self.symbols.len() - 1
            });
            found.push((range, index, place));
        }
        self.split(&bytes, found)
    }

    fn split(
        &self,
        bytes: &[u8],
        mut found: Vec<(Range<usize>, usize, ValueEncoding)>,
    ) -> Vec<ScriptPiece> {
        found.sort_by_key(|(range, ..)| (range.start, Reverse(range.end)));
        let (mut pieces, mut done) = (Vec::new(), 0);
        let literal = |part: Option<&[u8]>| {
            Some(ScriptPiece::Bytes(
                part.filter(|it| !it.is_empty())?.to_vec(),
            ))
        };
        for (range, index, place) in found {
            let Some(symbol) = self.symbols.get(index).filter(|_| range.start >= done) else {
                continue;
            };
            pieces.extend(literal(bytes.get(done..range.start)));
            pieces.push(ScriptPiece::Expansion(symbol.expansion(place)));
            done = range.end;
        }
        pieces.extend(literal(bytes.get(done..)));
        pieces
    }

    fn add(&mut self, name: &str, value: &str, source: SymbolSource) -> String {
        let stem = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let numbered = (2..).map(|number| format!("{stem}_{number}"));
        let mut candidates = [stem.clone()].into_iter().chain(numbered);
        let name = candidates
            .find(|name| !self.names.contains(name))
            .unwrap_or_default();
        self.names.insert(name.clone());
        self.symbols.push(Symbol {
            name: name.clone(),
            value: value.to_owned(),
            source,
        });
        name
    }
}

/// A name that no shell or system already gives a meaning to, as they do `PWD` and `USER`.
fn environment_name(name: &str) -> String {
    let name = name.to_uppercase();
    let is_distinct = ["PASSWORD", "TOKEN", "SECRET", "KEY"]
        .iter()
        .any(|word| name.contains(word));
    if is_distinct && name.starts_with(|c: char| c.is_ascii_alphabetic()) {
        name
    } else {
        format!("SECRET_{name}")
    }
}

/// Whether `value` is unlikely to be in a request by chance. A path such as `/n/7` is.
fn is_distinctive(value: &str) -> bool {
    value.len() >= SHORTEST_SEARCHED || value.starts_with('/') && value.len() > 3
}
