//! Makes valid values for the parts of a request that are not under test.

mod fresh;

use std::cell::Cell;

use indexmap::{IndexMap, IndexSet};
use rust_decimal::Decimal;
use serde_json::Value as Json;

use super::{
    DraftOptions,
    document::Document,
    fill::{Fill, Keys},
    names::{is_identifying, is_risky_flag, names_an_end, names_an_id, words},
    nodes::{LONGEST_TEXT, text},
    operation::unfollowed,
    pattern::{Stretchable, compiled},
    range::Range,
    schema::{self, Schema, SchemaType},
};

const DEEPEST: usize = 16;
const MOST_MEMBERS: u64 = 100;
const LONGEST_RANDOM: u64 = 1 << 20;
/// With fewer, a record that was there before the run may have the same.
const FEWEST_TO_BE_NEW: u64 = 10_000_000;
/// The year of the dates that are made up.
pub(super) const SAMPLE_YEAR: &str = "2024";
/// What follows the tester's name in `unique`, at its shortest and at its longest.
const UNIQUE_ENDINGS: [&str; 2] = ["-a1b2c3d4-1", "-z9zzzzzz-99999"];
/// What stands for a record's own text in [`Naming::Stamp`]. Each request that makes one has its own variable.
pub(super) const STAMP: &str = "{{ stamp }}";
/// The definition of the variable `password`, which most rules on passwords accept.
pub(super) const PASSWORD: &str = "Pw9!{{ random(12) }}";

/// Which of several members of a list is being made, so that they differ.
#[derive(Clone, Copy, Default)]
pub(super) enum Nth {
    #[default]
    Only,
    Fixed(u64),
    /// The one that `index` names when the spec runs.
    Indexed,
}

/// What made-up text is made of.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Naming {
    /// Of `unique`, so that it names its tester.
    Unique,
    /// Of a stamp of eleven letters and digits, which most rules on names accept, and of a number for each field.
    Stamp(u32),
}

#[derive(Clone)]
pub(super) struct Sampler<'s, 'd> {
    document: &'d Document,
    options: &'s DraftOptions,
    depth: usize,
    pub naming: Naming,
    /// What follows `unique`, so that the records of one case differ.
    pub ending: String,
    /// The values of the fields that refer to records, by name.
    pub known: IndexMap<String, Fill>,
    /// The fields that refer to records, and are not known.
    pub missing: IndexSet<String>,
    /// What had to be guessed.
    pub gaps: IndexSet<String>,
    /// The fewest texts that any of its made-up ones was picked from.
    fewest_choices: Cell<u64>,
}

/// The most characters that `unique` takes.
pub(super) fn unique_length(options: &DraftOptions) -> u64 {
    (options.tester.len() + UNIQUE_ENDINGS[1].len()) as u64
}

pub(super) fn must_exist(name: &str) -> String {
    format!("`{name}` must be the id of something that exists")
}

/// The format of a text, going by its name where the schema gives none.
pub(super) fn format_of<'d>(schema: &Schema<'d>, name: &str) -> &'d str {
    let name = name.to_lowercase();
    match schema.format {
        "" if name.ends_with("email") => "email",
        "" if name.contains("password") => "password",
        "idn-email" => "email",
        "url" | "iri" | "uri-reference" => "uri",
        "text" | "string" | "textarea" | "markdown" | "html" => "",
        format => format,
    }
}

/// The same, and a field whose name says that the server may call it gets an address that leads nowhere.
pub(super) fn guessed_format<'d>(schema: &Schema<'d>, name: &str) -> &'d str {
    const LINKS: &str =
        "url uri urls website homepage link href endpoint callback webhook addr uris";
    match (
        format_of(schema, name),
        words(name).pop().unwrap_or_default().as_str(),
    ) {
        ("", "host" | "hostname" | "domain" | "server") => "hostname",
        ("", "mail" | "emails") => "email",
        ("", last) if LINKS.split(' ').any(|it| it == last) => "uri",
        (format, _) => format,
    }
}

impl<'s, 'd> Sampler<'s, 'd> {
    pub fn new(document: &'d Document, options: &'s DraftOptions) -> Self {
        Self {
            document,
            options,
            depth: 0,
            naming: Naming::Unique,
            ending: String::new(),
            known: IndexMap::new(),
            missing: IndexSet::new(),
            gaps: IndexSet::new(),
            fewest_choices: Cell::new(u64::MAX),
        }
    }

    /// Whether each text that it has made from a stamp is all but sure to be new.
    pub fn has_made_only_new_texts(&self) -> bool {
        self.fewest_choices.get() >= FEWEST_TO_BE_NEW
    }

    /// Notes a gap, and gives what stands in it until the user fills it.
    pub fn gap(&mut self, reason: String) -> Fill {
        self.gaps.insert(reason);
        Fill::text("FILL IN")
    }

    pub fn value(&mut self, schema: &Schema<'d>, name: &str, nth: Nth) -> Fill {
        self.document.spend(1 + name.len() / 32);
        if self.depth > DEEPEST || self.document.is_spent() {
            return self.gap(format!(
                "`{name}` is required inside itself, or nested too deep"
            ));
        }
        if let Some(reference) = schema.broken_reference {
            return self.gap(unfollowed(reference));
        }
        if let Some(variable) = schema.variable {
            return Fill::expression(variable);
        }
        self.depth += 1;
        let value = match schema.kind {
            _ if !schema.choices.is_empty() => self.choice(schema, name, nth),
            _ if !schema.branches.is_empty() => self.branch(schema, name, nth),
            SchemaType::Object => Fill::Table(self.properties(schema, None, nth)),
            SchemaType::List => Fill::List(self.members(schema, name, None)),
            _ if schema.is_binary() => self.random(schema, name),
            _ => self.scalar(schema, name, nth),
        };
        self.depth -= 1;
        value
    }

    /// The properties that an object needs, with `given` among them.
    pub fn properties(
        &mut self,
        schema: &Schema<'d>,
        given: Option<(&str, Fill)>,
        nth: Nth,
    ) -> Keys {
        let tag = schema.tag.map(|(key, _)| key);
        let mut names: IndexSet<&str> = schema.required.iter().copied().chain(tag).collect();
        let key = given.as_ref().map(|(key, _)| *key);
        names.extend(key);
        let listed = |node: &'d Json| self.document.members(node).filter_map(text);
        let has_key =
            |branch: &&&'d Json| listed(&branch["required"]).any(|name| Some(name) == key);
        let alternative = schema
            .alternatives
            .iter()
            .find(has_key)
            .or(schema.alternatives.first());
        names.extend(
            alternative
                .into_iter()
                .flat_map(|branch| listed(&branch["required"])),
        );
        let companions = names
            .iter()
            .flat_map(|name| schema.companions.iter().flat_map(|it| listed(&it[*name])));
        names.extend(companions.collect::<Vec<_>>());
        let missing = schema.property_count.min.saturating_sub(names.len() as u64);
        let spare = schema
            .properties
            .keys()
            .filter(|name| !names.contains(*name));
        names.extend(spare.take(missing as usize).copied().collect::<Vec<_>>());
        self.document.spend(names.len());

        let mut keys = Keys::new();
        for name in names.into_iter().take_while(|_| !self.document.is_spent()) {
            let property = schema.property(self.document, name);
            let value = match (&given, schema.tag) {
                (Some((key, value)), _)
                    if *key == name || confirms(name, key) || confirms(key, name) =>
                {
                    value.clone()
                }
                _ if property.is_read_only => continue,
                (_, Some((key, tag))) if key == name && property.choices.len() != 1 => {
                    Fill::text(tag)
                }
                _ => self.value(&property, name, nth),
            };
            keys.push((name.to_owned(), value));
        }
        keys
    }

    /// The properties in `base`, with `given` and what that needs among them.
    pub fn properties_beside(
        &mut self,
        schema: &Schema<'d>,
        base: &Keys,
        given: (&str, Fill),
    ) -> Keys {
        let (key, gaps) = (given.0, self.gaps.clone());
        let mut all: IndexMap<_, _> = base.iter().cloned().collect();
        for (name, value) in self.properties(schema, Some(given), Nth::Only) {
            if name == key
                || confirms(&name, key)
                || confirms(key, &name)
                || !all.contains_key(&name)
            {
                all.insert(name, value);
            }
        }
        // What could not be made for a property of `base` does not matter.
        self.gaps = gaps;
        all.into_iter().collect()
    }

    /// Whether a field of this name and schema holds the id of another record.
    pub fn refers(&self, schema: &Schema<'d>, name: &str) -> bool {
        let lower = name.to_lowercase();
        let could_be_key = schema.kind == SchemaType::Integer && schema.maximum.is_none()
            || schema.format == "uuid";
        let names_a_model =
            self.document.has_model(name) || self.document.has_model(lower.trim_end_matches('s'));
        // A bare `id` is the record's own, and a header's is a mere label.
        names_an_id(name) && !["id", "uid", "uuid"].contains(&lower.as_str()) && !name.contains('-')
            || could_be_key && names_a_model
    }

    /// The members that a list needs, starting with `given`.
    pub fn members(&mut self, schema: &Schema<'d>, name: &str, given: Option<Fill>) -> Vec<Fill> {
        if !schema.tuple.is_empty() {
            let places = schema
                .tuple
                .iter()
                .map(|node| Schema::of(self.document, &[node]));
            let places: Vec<_> = places.collect();
            let members = places
                .iter()
                .map(|place| self.value(place, name, Nth::Only));
            return members.chain(given).collect();
        }
        let item = schema.item(self.document);
        // An empty list of objects ends a cycle, and needs no guesses.
        let count = schema.count.nearest(u64::from(!matches!(
            item.kind,
            SchemaType::Object | SchemaType::Any | SchemaType::List
        )));
        if count > MOST_MEMBERS {
            return vec![self.gap(format!("`{name}` needs at least {count} items"))];
        }
        let mut members = Vec::from_iter(given);
        for position in members.len() as u64..count {
            let nth = if count > 1 {
                Nth::Fixed(position)
            } else {
                Nth::Only
            };
            members.push(self.value(&item, name, nth));
        }
        members
    }

    /// The first of the schema's examples that it really allows.
    pub fn example(&self, schema: &Schema<'d>) -> Option<Fill> {
        let is_valid = |example: &Json| match (schema.kind, example) {
            (SchemaType::Text | SchemaType::Any, Json::String(text)) => {
                !text.is_empty() && self.allows(schema, text)
            }
            (SchemaType::Integer | SchemaType::Number, _) => (schema::number(example)
                .zip(Range::of(schema)))
            .is_some_and(|(number, range)| range.holds(number)),
            (SchemaType::Boolean | SchemaType::Any, Json::Bool(_))
            | (SchemaType::Any, Json::Number(_)) => true,
            _ => false,
        };
        let mut examples = schema
            .examples
            .iter()
            .take_while(|_| !self.document.is_spent());
        examples
            .find(|example| is_valid(example))
            .and_then(|example| literal(example))
    }

    fn choice(&mut self, schema: &Schema<'d>, name: &str, nth: Nth) -> Fill {
        let position = if let Nth::Fixed(position) = nth {
            position as usize
        } else {
            0
        };
        let choices: Vec<_> = schema
            .choices
            .iter()
            .filter_map(|choice| literal(choice))
            .collect();
        self.document.spend(choices.len());
        (choices.into_iter().cycle().nth(position))
            .unwrap_or_else(|| self.gap(format!("`{name}` must be one of its `enum`")))
    }

    /// A value of the first branch that needs no guess, or else of the last.
    fn branch(&mut self, schema: &Schema<'d>, name: &str, nth: Nth) -> Fill {
        let earlier = std::mem::take(&mut self.gaps);
        let mut value = Fill::text("");
        for branch in schema
            .branches
            .iter()
            .take_while(|_| !self.document.is_spent())
        {
            self.gaps.clear();
            value = self.value(&schema.branch(self.document, branch), name, nth);
            if self.gaps.is_empty() {
                break;
            }
        }
        self.gaps = earlier.into_iter().chain(self.gaps.drain(..)).collect();
        value
    }

    fn scalar(&mut self, schema: &Schema<'d>, name: &str, nth: Nth) -> Fill {
        if let Some(known) = self.known.get(name) {
            return known.clone();
        }
        let mut example = self.example(schema);
        let refers = self.refers(schema, name);
        if refers {
            self.missing.insert(name.to_owned());
        }
        if refers && self.naming == Naming::Unique {
            return example.unwrap_or_else(|| self.gap(must_exist(name)));
        }
        if let Naming::Stamp(number) = &mut self.naming {
            *number += 1;
            // An example may name a real host or mailbox, or a record that exists.
            example.take_if(|it| {
                refers
                    || names_an_id(name)
                    || ["uri", "hostname"].contains(&guessed_format(schema, name))
                    || ["://", "@"]
                        .iter()
                        .any(|mark| it.to_template("").contains(mark))
            });
            if schema.kind == SchemaType::Boolean && is_risky_flag(name) {
                return Fill::token(false);
            } else if names_an_id(name) && schema.is_numeric() && schema.maximum.is_none() {
                return Fill::token(fastrand::u32(1_000_000_000..2_000_000_000));
            } else if schema.format == "uuid" {
                return Fill::text(format!(
                    "{:08x}-7d4a-4e6b-9c5d-{:012x}",
                    fastrand::u32(..),
                    fastrand::u64(..1 << 48)
                ));
            }
        }
        match schema.kind {
            SchemaType::Boolean => example.unwrap_or(Fill::token(true)),
            SchemaType::Integer | SchemaType::Number => (example
                .filter(|_| matches!(nth, Nth::Only)))
            .unwrap_or_else(|| self.number(schema, name, nth)),
            _ => {
                let must_differ = !matches!(nth, Nth::Only) || is_identifying(name);
                let made = self.text(schema, name, nth);
                let value = match example {
                    Some(example) if !must_differ => Some(example),
                    example => made.or_else(|| self.picked(schema, nth)).or(example),
                };
                let value = value.or_else(|| self.matching(schema));
                value.unwrap_or_else(|| match schema.patterns.first() {
                    Some(pattern) => {
                        self.gap(format!("`{name}` must match the pattern `{pattern:.200}`"))
                    }
                    None => self.gap(format!(
                        "`{name}` needs a value in the format `{}`",
                        schema.format
                    )),
                })
            }
        }
    }

    fn number(&mut self, schema: &Schema<'d>, name: &str, nth: Nth) -> Fill {
        let Some(range) = Range::of(schema) else {
            return self.gap(format!("no number fits the bounds of `{name}`"));
        };
        let whole = range.ordinary();
        let room = range
            .max
            .filter(|_| schema.multiple_of.is_none())
            .map(|max| (max - whole).floor() + Decimal::ONE);
        match (nth, room) {
            _ if schema.multiple_of.is_some() => Fill::token(whole),
            (Nth::Only, _) => Fill::token(whole),
            (Nth::Fixed(position), room) => {
                let offset = room.and_then(|room| Decimal::from(position).checked_rem(room));
                Fill::token(whole + offset.unwrap_or(position.into()))
            }
            (Nth::Indexed, Some(room)) => {
                Fill::expression(format_args!("{whole} + index % {room}"))
            }
            (Nth::Indexed, None) => Fill::expression(format_args!("{whole} + index")),
        }
    }

    /// Text that fits the schema's format, length and patterns, if an ordinary one does.
    fn text(&self, schema: &Schema<'d>, name: &str, nth: Nth) -> Option<Fill> {
        let (start, instances) = match self.naming {
            Naming::Unique => {
                let instance = |ending| format!("{}{ending}{}", self.options.tester, self.ending);
                (
                    format!("{{{{ unique }}}}{}", self.ending),
                    UNIQUE_ENDINGS.map(instance),
                )
            }
            Naming::Stamp(number) => (
                format!("{STAMP}{number}"),
                ["fpa1bcdefgh", "fpz92345678"].map(|stamp| format!("{stamp}{number}")),
            ),
        };
        let dash = if self.naming == Naming::Unique {
            "-"
        } else {
            "n"
        };
        let (unique, counted) = match nth {
            Nth::Only => (start, String::new()),
            Nth::Fixed(position) => (format!("{start}{dash}{position}"), format!("{dash}99")),
            Nth::Indexed => (
                format!("{start}{dash}{{{{ index }}}}"),
                format!("{dash}99999"),
            ),
        };
        let around_unique = |before: &str, after: &str| {
            let fits = instances
                .iter()
                .all(|it| self.allows(schema, &format!("{before}{it}{counted}{after}")));
            fits.then(|| Fill::Template(format!("{before}{unique}{after}")))
        };
        let like = |instance: &str, template: &str| {
            self.allows(schema, instance)
                .then(|| Fill::Template(template.to_owned()))
        };
        let random = || {
            let length =
                Some(schema.length.nearest(12)).filter(|length| *length <= LONGEST_RANDOM)?;
            let instance = |start: &str| {
                start
                    .chars()
                    .cycle()
                    .take(length as usize)
                    .collect::<String>()
            };
            let fits = schema.patterns.is_empty()
                || ["a1bcdefgh", "z92345678"]
                    .iter()
                    .all(|start| self.allows(schema, &instance(start)));
            fits.then(|| match self.naming {
                // The same text must come of it each time, as the record may be addressed by it.
                Naming::Stamp(_) if length <= 11 => {
                    self.fewest_choices
                        .update(|it| it.min(36_u64.pow(length as u32)));
                    Fill::expression(format_args!("stamp[-{length}:]"))
                }
                Naming::Stamp(_) => {
                    Fill::expression(format_args!("(stamp * {})[:{length}]", length / 10 + 1))
                }
                Naming::Unique => Fill::expression(format_args!("random({length})")),
            })
        };
        let format = match self.naming {
            Naming::Unique => format_of(schema, name),
            Naming::Stamp(_) => guessed_format(schema, name),
        };
        match format {
            "email" => around_unique("", "@example.com")
                .or_else(|| like("a1b2c3@example.com", "{{ random(6) }}@example.com")),
            "uri" => around_unique("https://example.invalid/", ""),
            "hostname" | "idn-hostname" => around_unique("", ".invalid"),
            "password" if self.naming != Naming::Unique => {
                like("Pw9!fpa1bcdefgh", &format!("Pw9!{STAMP}")).or_else(random)
            }
            "password" => like("Pw9!a1b2c3d4e5f6", "{{ password }}").or_else(random),
            "" => around_unique("", "").or_else(random),
            format => fixed_sample(format, name)
                .filter(|text| self.allows(schema, text))
                .map(Fill::text),
        }
    }

    /// Text that is made from the schema's pattern.
    fn matching(&self, schema: &Schema<'d>) -> Option<Fill> {
        let made = schema
            .patterns
            .iter()
            .take(8)
            .filter_map(|pattern| Stretchable::of(pattern));
        let lengths = [schema.length.nearest(8), schema.length.min.max(1)]
            .map(|it| it.min(LONGEST_TEXT as u64));
        let mut instances = made.flat_map(|text| lengths.map(|length| text.instance(length)));
        instances
            .find(|text| self.allows(schema, text))
            .map(Fill::text)
    }

    fn random(&mut self, schema: &Schema<'d>, name: &str) -> Fill {
        match schema.length.nearest(12) {
            length @ ..=LONGEST_RANDOM => Fill::expression(format_args!("random({length})")),
            length => self.gap(format!("`{name}` needs at least {length} bytes")),
        }
    }

    pub fn allows(&self, schema: &Schema<'d>, text: &str) -> bool {
        let matches = |pattern: &&str| {
            self.document.spend(20);
            !self.document.is_spent() && compiled(pattern).is_some_and(|regex| regex.is_match(text))
        };
        self.document.spend(1);
        text.len() <= LONGEST_TEXT
            && schema.length.holds(text.chars().count() as u64)
            && schema.patterns.iter().all(matches)
    }
}

/// Whether the field `name` repeats `other`, as `password_confirm` repeats `password`.
fn confirms(name: &str, other: &str) -> bool {
    let (name, other) = (name.to_lowercase(), other.to_lowercase());
    let rest = name.replacen(other.trim_end_matches('1'), "", 1);
    rest != name
        && ["2", "re", "confirm", "confirmation", "repeat", "again"]
            .contains(&rest.trim_matches(['_', '-']))
        && other.contains("password")
}

fn fixed_sample(format: &str, name: &str) -> Option<&'static str> {
    Some(match format {
        "date" if names_an_end(name) => "2024-01-16",
        "date" => "2024-01-15",
        "date-time" if names_an_end(name) => "2024-01-15T13:00:00Z",
        "date-time" => "2024-01-15T12:00:00Z",
        "time" if names_an_end(name) => "13:00:00",
        "time" => "12:00:00",
        "duration" => "P1D",
        "uuid" | "uuid4" => "3f2b8c1e-7d4a-4e6b-9c5d-1a2b3c4d5e6f",
        "ipv4" | "ipvanyaddress" => "192.0.2.1",
        "ipv6" => "2001:db8::1",
        "byte" | "base64" => "c2FtcGxl",
        "decimal" | "int32" | "int64" => "1",
        _ => return None,
    })
}

pub(super) fn literal(node: &Json) -> Option<Fill> {
    match node {
        Json::Bool(flag) => Some(Fill::token(flag)),
        Json::Number(_) => schema::number(node).map(Fill::token),
        _ => text(node).map(Fill::text),
    }
}

/// Whether the sampler makes `count` different values of `item`.
pub(super) fn can_differ(item: &Schema<'_>, count: u64) -> bool {
    let is_free = item.choices.is_empty() && item.branches.is_empty() && item.multiple_of.is_none();
    is_free
        && match item.kind {
            SchemaType::Text => {
                let is_unique = ["", "email", "uri", "hostname"].contains(&item.format);
                is_unique && item.patterns.is_empty() && item.length.nearest(6) >= 6
            }
            SchemaType::Integer | SchemaType::Number => Range::of(item).is_some_and(|range| {
                range
                    .max
                    .is_none_or(|max| max - range.ordinary() >= count.into())
            }),
            _ => false,
        }
}
