//! A parsed TOML document in which every value remembers where it stood.

use std::{fmt, ops::Range, path::PathBuf, sync::Arc};

use toml::{
    Spanned,
    de::{DeTable, DeValue},
};

use super::{Problem, slips};
use crate::{Names, Value, template::Template};

#[derive(Debug, Default)]
pub(crate) struct Source {
    path: PathBuf,
    text: String,
    line_starts: Vec<usize>,
}

/// A place in a spec file.
#[derive(Clone, Default)]
pub struct Location {
    source: Arc<Source>,
    span: Range<usize>,
}

impl Location {
    /// The start of the file at `path`, whose content is `text`.
    pub(crate) fn in_file(path: PathBuf, text: String) -> Self {
        let line_starts = text.match_indices('\n').map(|(at, _)| at + 1).collect();
        Self {
            source: Arc::new(Source {
                path,
                text,
                line_starts,
            }),
            span: 0..0,
        }
    }

    pub(crate) fn at(&self, span: Range<usize>) -> Self {
        Self {
            source: Arc::clone(&self.source),
            span,
        }
    }

    /// The file, as the user named it.
    pub fn path(&self) -> &std::path::Path {
        &self.source.path
    }

    /// The whole text of the file.
    pub fn text(&self) -> &str {
        &self.source.text
    }

    /// The bytes of [`Self::text`] that are meant.
    pub fn span(&self) -> Range<usize> {
        self.span.clone()
    }

    /// The line, counting from 1.
    pub fn line(&self) -> usize {
        self.source
            .line_starts
            .partition_point(|start| *start <= self.span.start)
            + 1
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.path().display())?;
        if self.text().is_empty() {
            Ok(())
        } else {
            write!(f, ":{}", self.line())
        }
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub content: Content,
    pub location: Location,
}

#[derive(Clone, Debug)]
pub(crate) enum Content {
    Constant(Value),
    String(Arc<Template>),
    List(Arc<[Node]>),
    Table(Arc<[Entry]>),
}

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub key: Node,
    pub value: Node,
}

impl Entry {
    pub fn name(&self) -> &str {
        self.key.as_written().unwrap_or_default()
    }
}

impl Node {
    pub fn parse(file: &Location) -> Result<Self, Problem> {
        let table = DeTable::parse(file.text()).map_err(|error| {
            let location = file.at(error.span().unwrap_or_default());
            let mut problem = Problem::new(
                &location,
                format!("this is not valid TOML: {}", error.message()),
            );
            problem.help = file
                .text()
                .split('\n')
                .nth(location.line() - 1)
                .and_then(slips::in_syntax)
                .map(str::to_owned);
            problem
        })?;
        Ok(Self {
            content: Self::table(table.into_inner(), file),
            location: file.clone(),
        })
    }

    pub fn string(text: impl Into<String>, location: Location) -> Self {
        Self {
            content: Content::String(Arc::new(Template::new(text.into()))),
            location,
        }
    }

    /// A string that is never treated as a template.
    pub fn literal(text: &str, location: Location) -> Self {
        Self {
            content: Content::String(Arc::new(Template::literal(text.to_owned()))),
            location,
        }
    }

    fn table(table: DeTable<'_>, file: &Location) -> Content {
        let entries = table.into_iter().map(|(key, value)| {
            let location = file.at(key.span());
            Entry {
                key: Self::string(key.into_inner(), location),
                value: Self::from_toml(value, file),
            }
        });
        Content::Table(entries.collect())
    }

    fn from_toml(value: Spanned<DeValue<'_>>, file: &Location) -> Self {
        let location = file.at(value.span());
        let content = match value.into_inner() {
            DeValue::String(text) => return Self::string(text, location),
            DeValue::Integer(integer) => Content::Constant(
                match i128::from_str_radix(integer.as_str(), integer.radix()) {
                    Ok(number) => Value::number(number),
                    Err(_) => Value::number(integer.as_str()),
                },
            ),
            DeValue::Float(float) => Content::Constant(Value::number(
                match float.as_str().trim_start_matches('+') {
                    "nan" | "-nan" => "NaN",
                    "inf" => "Infinity",
                    "-inf" => "-Infinity",
                    digits => digits,
                },
            )),
            DeValue::Boolean(flag) => Content::Constant(Value::Bool(flag)),
            DeValue::Datetime(moment) => Content::Constant(moment.to_string().as_str().into()),
            DeValue::Array(items) => Content::List(
                items
                    .into_iter()
                    .map(|item| Self::from_toml(item, file))
                    .collect(),
            ),
            DeValue::Table(table) => Self::table(table, file),
        };
        Self { content, location }
    }

    /// The string as it stands, with no template applied.
    pub fn as_written(&self) -> Option<&str> {
        match &self.content {
            Content::String(template) => Some(&template.source),
            _ => None,
        }
    }

    pub fn entries(&self) -> &[Entry] {
        match &self.content {
            Content::Table(entries) => entries,
            _ => &[],
        }
    }

    /// The members of a list, or else the node alone.
    pub fn members(&self) -> &[Self] {
        match &self.content {
            Content::List(items) => items,
            _ => std::slice::from_ref(self),
        }
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        self.entries()
            .iter()
            .find(|entry| entry.name() == key)
            .map(|entry| &entry.value)
    }

    pub fn with_entries(&self, entries: impl IntoIterator<Item = Entry>) -> Self {
        Self {
            content: Content::Table(entries.into_iter().collect()),
            location: self.location.clone(),
        }
    }

    pub fn with_members(&self, members: impl IntoIterator<Item = Self>) -> Self {
        Self {
            content: Content::List(members.into_iter().collect()),
            location: self.location.clone(),
        }
    }

    /// This table without `keys`.
    pub fn without(&self, keys: &[&str]) -> Self {
        self.with_entries(
            self.entries()
                .iter()
                .filter(|entry| !keys.contains(&entry.name()))
                .cloned(),
        )
    }

    /// This table with the entries of `other` in place of its own, except that the tables under
    /// the keys in `merged` are themselves overlaid.
    pub fn overlaid(&self, other: &Self, merged: &[&str]) -> Self {
        let kept = self
            .entries()
            .iter()
            .filter(|entry| other.get(entry.name()).is_none())
            .cloned();
        let added = other
            .entries()
            .iter()
            .map(|entry| match self.get(entry.name()) {
                Some(own)
                    if merged.contains(&entry.name())
                        && matches!(entry.value.content, Content::Table(_)) =>
                {
                    Entry {
                        key: entry.key.clone(),
                        value: own.overlaid(&entry.value, &[]),
                    }
                }
                _ => entry.clone(),
            });
        self.with_entries(kept.chain(added))
    }

    /// The names that any template in here mentions.
    pub fn names(&self) -> Names {
        let mut names = Names::new();
        self.visit_templates(&mut |template| names.extend(template.names.iter().cloned()));
        names
    }

    /// The names that are a whole string by themselves, as in `"{{ value }}"`.
    pub fn lone_names(&self) -> Names {
        let mut names = Names::new();
        self.visit_templates(&mut |template| names.extend(template.lone_name().cloned()));
        names
    }

    pub fn is_plain(&self) -> bool {
        let mut plain = true;
        self.visit_templates(&mut |template| plain &= template.is_plain());
        plain
    }

    fn visit_templates(&self, visit: &mut dyn FnMut(&Template)) {
        match &self.content {
            Content::Constant(_) => {}
            Content::String(template) => visit(template),
            Content::List(items) => items.iter().for_each(|item| item.visit_templates(visit)),
            Content::Table(entries) => entries.iter().for_each(|entry| {
                entry.key.visit_templates(visit);
                entry.value.visit_templates(visit);
            }),
        }
    }
}

/// Nodes are equal when they say the same, wherever they stand and in whatever order of keys.
impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        match (&self.content, &other.content) {
            (Content::Constant(ours), Content::Constant(theirs)) => ours == theirs,
            (Content::String(ours), Content::String(theirs)) => ours.source == theirs.source,
            (Content::List(_), _) | (_, Content::List(_)) => self.members() == other.members(),
            (Content::Table(ours), Content::Table(theirs)) => {
                ours.len() == theirs.len()
                    && ours
                        .iter()
                        .all(|entry| other.get(entry.name()) == Some(&entry.value))
            }
            _ => false,
        }
    }
}

/// An empty table.
impl Default for Node {
    fn default() -> Self {
        Self {
            content: Content::Table(Arc::new([])),
            location: Location::default(),
        }
    }
}
