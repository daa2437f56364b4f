//! `[[limit]]`: a size or a range.

use std::{fmt, sync::Arc};

use rust_decimal::Decimal;

use super::{Answers, Kind, MOST_ATTEMPTS, Phase, Prelude, Promise};
use crate::{
    Deferred, Lookup, Names, Problem, Scope, Steps, Value, Variant,
    read::{KeySet, Reader, Table, Word, keys},
    value::Items,
};

/// A promise about how big a value may be.
#[derive(Clone, Debug)]
pub struct Limit {
    /// The smallest size that is accepted.
    pub min: Option<Decimal>,
    /// The largest size that is accepted.
    pub max: Option<Decimal>,
    /// Every size up to this gets a clean answer.
    pub upto: Option<Decimal>,
    /// What a size counts.
    pub unit: Unit,
    /// The distance between neighbouring sizes.
    pub step: Decimal,
    /// The size of the control's value, if the spec sets it.
    pub good: Option<Decimal>,
    /// What a value is made of.
    pub filler: Filler,
    /// Sends `value`.
    pub send: Steps,
    /// What counts as accepted and as refused.
    pub answers: Answers,
    /// Reads an accepted value back.
    pub stored: Option<Lookup>,
    /// Succeeds with an accepted value, and not with a slightly different one.
    pub works: Option<Steps>,
    /// Reads what a refusal must leave as it was.
    pub unchanged: Option<Lookup>,
    /// What the target does past the bound.
    pub over: Over,
    /// The variants not to try.
    pub skip: Vec<Variant>,
}

/// What a value of a given size is made of.
#[derive(Clone, Debug)]
pub struct Filler {
    /// The characters of text.
    pub alphabet: Option<String>,
    /// A template in which `pad` stretches.
    pub shape: Option<Deferred<Value>>,
    item: Deferred<Value>,
    numbering: Numbering,
}

/// Whether fencepost makes the items of a list differ.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Numbering {
    AsWritten,
    Numbered,
}

/// What a size counts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unit {
    /// Code points.
    Chars,
    /// UTF-16 code units.
    Utf16,
    /// What a reader sees as one character.
    Graphemes,
    /// Bytes of UTF-8.
    Bytes,
    /// Members of a list.
    Items,
    /// The number itself.
    Number,
    /// Levels of nested JSON.
    Depth,
}

/// What the target does with a value past the bound.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Over {
    /// It says no.
    #[default]
    Refuse,
    /// It cuts the value down.
    Clamp,
}

const KEYS: KeySet = keys! { "limit":
    /// The smallest size that is accepted.
    min: Number,
    /// The largest size that is accepted, as in 5000 or "2 MiB".
    max: Number,
    /// Every size up to this gets a clean answer.
    upto: Number,
    /// What a size counts.
    unit: Choice(Unit::words),
    /// The distance between neighbouring numbers. The default is 1.
    step: Number,
    /// The size of the control's value.
    good: Number,
    /// The characters that text is made of.
    alphabet: Text,
    /// A template in which {{ pad }} stretches to give the size.
    shape: Any,
    /// A template for each item of a list. It sees {{ index }}.
    item: Any,
    /// Sends {{ value }}.
    send (required): Steps,
    /// What an accepted value gets. The default is 2xx, or outside HTTP a success.
    accepted: Expectation,
    /// What a refused value gets. Over HTTP the default is 400, 413, 414, 422 or 431.
    refused: Expectation,
    /// Reads an accepted value back.
    stored: Lookup,
    /// Uses an accepted {{ value }} that cannot be read back, such as a password.
    works: Steps,
    /// Reads what a refusal must leave as it was.
    unchanged: Lookup,
    /// What the target does past the bound. A clamp needs `stored`.
    over: Choice(Over::words),
    /// Variants not to try.
    skip: OneOrMany(&Choice(Variant::words)),
};

pub(super) const KIND: Kind = Kind {
    about: "A size or a range.",
    keys: &KEYS,
    phase: Phase::Harmless,
    case_names: &["value", "n"],
    read,
};

fn read(table: &mut Table<'_>, prelude: &Prelude, reader: &mut Reader) -> Option<Promise> {
    let [min, max, upto, step, good] =
        ["min", "max", "upto", "step", "good"].map(|key| table.optional::<Decimal>(key, reader));
    let unit = read_unit(table, reader);
    let filler = Filler::read(table, reader);
    // Two controls, and the two cases inside the bound.
    let send: Option<Steps> = reader.repeated(4, |reader| table.required("send", reader));
    let answers = Answers::read(
        "accepted",
        |it| it.refused_value,
        send.as_ref(),
        table,
        reader,
    );
    let stored = reader.scoped(|reader| table.optional("stored", reader));
    let works: Option<Steps> =
        reader.scoped(|reader| reader.repeated(6, |it| table.optional("works", it)));
    if works
        .as_ref()
        .is_some_and(|it| !prelude.vars.sources(it.sent_names()).contains("value"))
    {
        (table.problem("works", "`works` never uses `value`", reader))
            .help("put {{ value }} where the accepted value is used, as in a login");
    }
    let unchanged = Lookup::read_unchanged(table, reader);
    let over = table.optional("over", reader).unwrap_or_default();
    let skip = table.optional("skip", reader).unwrap_or_default();

    if !["min", "max", "upto"]
        .iter()
        .any(|key| table.has(key) || table.misspells(key))
    {
        table
            .problem("max", "[[limit]] needs a bound", reader)
            .help("add `max`, `min` or `upto`");
    }
    if let Some(send) = &send {
        prelude.require_use_of(&["value", "n"], send, table, reader);
    }
    match over {
        Over::Refuse => answers.require_refused(table, reader),
        Over::Clamp if table.has("stored") => {}
        Over::Clamp => {
            table
                .problem(
                    "over",
                    "a clamp shows only in what is kept, so it needs `stored`",
                    reader,
                )
                .help(r#"add, say, stored = { pick = "$.items" }"#);
        }
    }
    let step = step.unwrap_or(Decimal::ONE);
    let limit = Limit {
        min,
        max,
        upto,
        unit: unit?,
        step,
        good,
        filler,
        send: send.unwrap_or_default(),
        answers,
        stored,
        works,
        unchanged,
        over,
        skip,
    };
    limit.check_keys(table, reader);
    limit.check_sizes(table, reader);
    Some(Promise::Limit(Box::new(limit)))
}

fn read_unit(table: &mut Table<'_>, reader: &mut Reader) -> Option<Unit> {
    let ends_in_bytes = |key| {
        table
            .node
            .get(key)
            .and_then(|size| size.as_written())
            .is_some_and(|size| size.trim_end().ends_with(['B', 'b']))
    };
    let implied = if ["min", "max", "upto"].into_iter().any(ends_in_bytes) {
        Some(Unit::Bytes)
    } else {
        (!table.has("min") && !table.has("max")).then_some(Unit::Chars)
    };
    match implied {
        Some(unit) => table.optional("unit", reader).or(Some(unit)),
        None => table.required("unit", reader),
    }
}

impl Limit {
    fn check_keys(&self, table: &Table<'_>, reader: &mut Reader) {
        let keys = [
            ("alphabet", self.unit.is_text(), "text"),
            ("shape", self.unit.is_text(), "text"),
            ("works", self.unit.is_text(), "text"),
            ("item", self.unit == Unit::Items, "items"),
            ("step", self.unit == Unit::Number, "a number"),
        ];
        for (key, _, meant_for) in keys
            .into_iter()
            .filter(|(key, fits, _)| table.has(key) && !fits)
        {
            table
                .problem(
                    key,
                    format!(
                        "`{key}` is for {meant_for}, and this limit counts {}",
                        self.unit
                    ),
                    reader,
                )
                .help("remove it, or change `unit`");
        }
    }

    fn check_sizes(&self, table: &Table<'_>, reader: &mut Reader) {
        let sizes = [
            ("min", self.min),
            ("max", self.max),
            ("upto", self.upto),
            ("good", self.good),
        ];
        let (least, most) = (self.unit.least(), self.unit.most());
        for (key, size) in sizes
            .into_iter()
            .filter_map(|(key, size)| Some((key, size?)))
        {
            if size < least || size > most {
                table
                    .problem(
                        key,
                        format!("`{key}` is past what fencepost can send in {}", self.unit),
                        reader,
                    )
                    .help(format!("keep it from {least} to {most}"));
            } else if self.unit != Unit::Number && !size.is_integer() {
                table.problem(
                    key,
                    format!("`{key}` counts {}, so it must be a whole number", self.unit),
                    reader,
                );
            } else if self.step > Decimal::ZERO
                && size
                    .checked_add(self.step)
                    .and_then(|next| next.checked_sub(size))
                    != Some(self.step)
            {
                table.problem(
                    key,
                    format!("`{key}` and `step` together need more than 28 digits"),
                    reader,
                );
            }
        }
        if self.step <= Decimal::ZERO || self.step > most {
            table.problem(
                "step",
                format!("`step` must be over 0 and at most {most}"),
                reader,
            );
        }
        for (key, upper) in [("max", self.max), ("upto", self.upto)] {
            if self.min.zip(upper).is_some_and(|(min, upper)| min > upper) {
                table
                    .problem("min", format!("`min` is over `{key}`"), reader)
                    .help("swap them");
            }
        }
        if self.good.is_some_and(|good| {
            self.min.is_some_and(|min| good < min) || self.max.is_some_and(|max| good > max)
        }) {
            table
                .problem("good", "`good` must lie within the bounds", reader)
                .help("it is the size of a value that is accepted");
        }
    }
}

impl Filler {
    fn read(table: &mut Table<'_>, reader: &mut Reader) -> Self {
        let alphabet: Option<String> = table.optional("alphabet", reader);
        if alphabet.as_ref().is_some_and(String::is_empty) {
            table
                .problem("alphabet", "`alphabet` is empty", reader)
                .help("give the characters to make text of");
        }
        let [shape, item] = [("shape", "pad"), ("item", "index")].map(|(key, name)| {
            reader.scoped(|reader| {
                reader.declare_later([name]);
                table.optional::<Deferred<Value>>(key, reader)
            })
        });
        if shape
            .as_ref()
            .is_some_and(|shape| !shape.names().contains("pad"))
        {
            table
                .problem(
                    "shape",
                    "`shape` never uses `pad`, so it cannot stretch",
                    reader,
                )
                .help(r#"write, say, "{{ pad }}@example.com""#);
        }
        Self {
            alphabet,
            shape,
            item: item.unwrap_or(Value::number(1).into()),
            numbering: Numbering::AsWritten,
        }
    }

    /// The variables that a value is made from.
    pub fn names(&self) -> Names {
        self.shape
            .iter()
            .chain([&self.item])
            .flat_map(Deferred::names)
            .collect()
    }

    /// The same with items that differ from each other, if they are all one number or one text.
    pub fn with_distinct_items(&self) -> Option<Self> {
        let is_constant = self.item.names().is_empty();
        let item = self.item.outline().filter(|_| is_constant)?;
        matches!(item, Value::Number(_) | Value::Text(_)).then(|| Self {
            numbering: Numbering::Numbered,
            ..self.clone()
        })
    }

    /// A list of `count` items.
    pub fn items(&self, count: u64, scope: &Scope) -> Result<Value, Problem> {
        /// A longer list is made again whenever it is needed, rather than kept.
        const MOST_KEPT: u64 = 20_000;
        let (template, scope, numbering) = (self.item.clone(), scope.clone(), self.numbering);
        let item = move |index: u64| {
            let mut scope = scope.clone();
            scope.set("index", Value::number(index));
            template.render(&scope).map(|item| match (numbering, item) {
                (Numbering::Numbered, Value::Number(_)) => Value::number(index + 1),
                (Numbering::Numbered, Value::Text(text)) => {
                    format!("{text}{index}").as_str().into()
                }
                (_, item) => item,
            })
        };
        if count <= MOST_KEPT {
            return (0..count)
                .map(item)
                .collect::<Result<_, _>>()
                .map(Value::List);
        }
        (0..count).try_for_each(|index| item(index).map(drop))?;
        Ok(Value::Items(Items {
            count,
            item: Arc::new(move |index| item(index).unwrap_or(Value::Null)),
        }))
    }
}

impl Unit {
    /// Whether the value is text.
    pub fn is_text(self) -> bool {
        matches!(
            self,
            Self::Chars | Self::Utf16 | Self::Graphemes | Self::Bytes
        )
    }

    /// The smallest size that fencepost can send.
    pub fn least(self) -> Decimal {
        match self {
            Self::Number => -self.most(),
            _ => Decimal::ZERO,
        }
    }

    /// The largest size that a spec may name.
    pub fn most(self) -> Decimal {
        match self {
            Self::Number => Decimal::from(10_i128.pow(26)),
            Self::Items => 10_000_000.into(),
            Self::Depth => MOST_ATTEMPTS.into(),
            _ => (16_u64 << 30).into(),
        }
    }
}

impl fmt::Display for Unit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.word())
    }
}

impl fmt::Display for Variant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.word())
    }
}

impl Word for Unit {
    const WORDS: &'static [(&'static str, Self)] = &[
        ("chars", Self::Chars),
        ("utf16", Self::Utf16),
        ("graphemes", Self::Graphemes),
        ("bytes", Self::Bytes),
        ("items", Self::Items),
        ("number", Self::Number),
        ("depth", Self::Depth),
    ];
}

impl Word for Over {
    const WORDS: &'static [(&'static str, Self)] =
        &[("refuse", Self::Refuse), ("clamp", Self::Clamp)];
}

impl Word for Variant {
    const WORDS: &'static [(&'static str, Self)] = &[
        ("wide", Self::Wide),
        ("newlines", Self::Newlines),
        ("chunked", Self::Chunked),
        ("far", Self::Far),
        ("arrays", Self::Arrays),
        ("packed", Self::Packed),
        ("fragmented", Self::Fragmented),
    ];
}
