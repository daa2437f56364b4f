//! Declares the keys of a spec's tables. The loader takes no others, and the JSON Schema is made from these.

use itertools::Itertools;

/// The keys of one table, or of one part of it. Write it with [`keys!`].
#[derive(Debug)]
pub(crate) struct KeySet {
    pub name: &'static str,
    pub keys: &'static [SpecKey],
}

#[derive(Debug)]
pub(crate) struct SpecKey {
    pub name: &'static str,
    /// The lines of its doc comment, which editors show.
    pub about: &'static [&'static str],
    pub value: ValueType,
    pub is_required: bool,
}

/// What a key takes. A template may stand for any of these but steps.
#[derive(Debug)]
pub(crate) enum ValueType {
    Any,
    Text,
    Number,
    /// A list of exactly so many numbers.
    Numbers(usize),
    Flag,
    Duration,
    Status,
    /// A program and its arguments.
    Command,
    /// A table of any keys and values.
    Fields,
    Variables,
    Steps,
    /// Steps, of which the last may have `pick`.
    Lookup,
    /// Steps, each with `allow`.
    Routes,
    Expectation,
    Choice(fn() -> Vec<&'static str>),
    Table(&'static KeySet),
    /// A table whose keys the author chooses.
    Named(&'static ValueType),
    OneOrMany(&'static ValueType),
    Either(&'static [ValueType]),
}

impl SpecKey {
    /// How to write it, and what it is for.
    pub fn hint(&self) -> String {
        format!(
            "add `{} = {}`.{}",
            self.name,
            self.value.example(),
            self.about.concat()
        )
    }
}

impl ValueType {
    fn example(&self) -> String {
        match self {
            Self::Any => "…".to_owned(),
            Self::Text => r#""…""#.to_owned(),
            Self::Number => "10".to_owned(),
            Self::Numbers(count) => format!("{:?}", vec![10; *count]),
            Self::Flag => "true".to_owned(),
            Self::Duration => r#""5s""#.to_owned(),
            Self::Status => "200".to_owned(),
            Self::Command => r#"["program", "argument"]"#.to_owned(),
            Self::Fields | Self::Variables => r#"{ name = "…" }"#.to_owned(),
            Self::Steps | Self::Lookup => r#"{ get = "/path" }"#.to_owned(),
            Self::Routes => r#"[{ get = "/path", allow = ["owner"] }]"#.to_owned(),
            Self::Expectation => r#"{ status = 200, contains = "…" }"#.to_owned(),
            Self::Choice(words) => format!("{:?}", words().first().unwrap_or(&"…")),
            Self::Table(set) => {
                let required = set.keys.iter().filter(|key| key.is_required);
                let mut entries =
                    required.map(|key| format!("{} = {}, ", key.name, key.value.example()));
                format!("{{ {}… }}", entries.join(""))
            }
            Self::Named(member) => format!("{{ name = {} }}", member.example()),
            Self::OneOrMany(member) => member.example(),
            Self::Either(all) => all.first().unwrap_or(&Self::Any).example(),
        }
    }
}

impl KeySet {
    pub const NONE: Self = Self {
        name: "",
        keys: &[],
    };

    pub fn names(&self) -> impl Iterator<Item = &'static str> + Clone + use<> {
        self.keys.iter().map(|key| key.name)
    }

    pub fn has(&self, name: &str) -> bool {
        self.names().any(|own| own == name)
    }
}

/// A [`KeySet`]: its name, and then each key with a doc comment and a [`ValueType`].
macro_rules! keys {
    ($table:literal: $($(#[doc = $about:literal])+ $name:ident $(($required:ident))?: $value:expr,)+) => {
        $crate::read::KeySet {
            name: $table,
            keys: &[$($crate::read::SpecKey {
                name: stringify!($name),
                about: &[$($about),+],
                value: {
                    #[allow(unused_imports, reason = "the value may be a constant")]
                    use $crate::read::ValueType::*;
                    $value
                },
                is_required: keys!(@ $($required)?),
            }),+],
        }
    };
    (@) => { false };
    (@ required) => { true };
}
pub(crate) use keys;
