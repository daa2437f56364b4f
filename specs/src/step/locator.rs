//! The ways to name an element of a page.

use std::fmt;

use crate::read::{Content, KeySet, Node, Read, Reader, Table, ValueType, keys};

/// Finds elements. A name, a label or a text matches whole, and its white space does not count.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Locator {
    /// By a CSS selector.
    Css(String),
    /// By the role, and perhaps the name, in the browser's accessibility tree.
    Role(String, Option<String>),
    /// By the label of a field.
    Label(String),
    /// By the text that it shows.
    Text(String),
}

const KEYS: KeySet = keys! { "locator":
    /// The element's role in the accessibility tree, such as button, link or heading.
    role: Text,
    /// With `role`, its accessible name.
    name: Text,
    /// The label of a field.
    label: Text,
    /// The text that the element shows.
    text: Text,
};

pub(super) const LOCATOR: ValueType =
    ValueType::Either(&[ValueType::Text, ValueType::Table(&KEYS)]);

impl Read for Locator {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        let node = reader.expanded(node)?;
        if !matches!(node.content, Content::Table(_)) {
            return String::read(&node, reader).map(Self::Css);
        }
        Table::read(&node, "a locator", &[&KEYS], reader, |table, reader| {
            let [role, name, label, text] = ["role", "name", "label", "text"].map(|key| {
                let written: String = table.optional(key, reader)?;
                Some(itertools::join(written.split_whitespace(), " "))
            });
            match ["role", "name", "label", "text"].map(|key| table.has(key)) {
                [true, false, false, false] => Some(Self::Role(role?.to_lowercase(), None)),
                [true, true, false, false] => Some(Self::Role(role?.to_lowercase(), Some(name?))),
                [false, false, true, false] => label.map(Self::Label),
                [false, false, false, true] => text.map(Self::Text),
                _ if KEYS.names().any(|key| table.misspells(key)) => None,
                _ => {
                    reader
                        .problem(&node, "a locator has one of `role`, `label` and `text`")
                        .help(
                            r#"`name` goes with a role, as in { role = "button", name = "Save" }"#,
                        );
                    None
                }
            }
        })
    }
}

impl Locator {
    /// What the element goes by, which may say that it takes a secret.
    pub(super) fn name(&self) -> &str {
        match self {
            Self::Css(name) | Self::Label(name) | Self::Text(name) => name,
            Self::Role(role, name) => name.as_ref().unwrap_or(role),
        }
    }
}

impl fmt::Display for Locator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Css(selector) => f.write_str(selector),
            Self::Role(role, None) => write!(f, "role {role}"),
            Self::Role(role, Some(name)) => write!(f, "{role} {name:?}"),
            Self::Label(label) => write!(f, "label {label:?}"),
            Self::Text(text) => write!(f, "text {text:?}"),
        }
    }
}
