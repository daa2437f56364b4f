//! `guard`: the piece of the app's source that keeps a probe's promise.

use std::path::PathBuf;

use crate::{
    Location,
    read::{KeySet, Node, Read, Reader, Table, keys},
};

/// An edit that should break a promise.
#[derive(Clone, Debug)]
pub struct Guard {
    /// The file to edit, relative to the app's source.
    pub file: PathBuf,
    /// The text to take out.
    pub find: String,
    /// What to put in its place.
    pub replace: String,
    /// The line on which `find` starts, if it occurs on several.
    pub line: Option<u64>,
    /// Where the spec says so.
    pub location: Location,
}

pub(super) const KEYS: KeySet = keys! { "guard":
    /// The source file, from the target's `source`.
    file (required): Text,
    /// The text that keeps the promise.
    find (required): Text,
    /// What to put in its place.
    replace: Text,
    /// The line of the match that is meant, if there are several.
    line: Number,
};

impl Read for Guard {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        Table::read(node, "`guard`", &[&KEYS], reader, |table, reader| {
            let [file, find] = ["file", "find"].map(|key| table.required::<String>(key, reader));
            let replace: String = table.optional("replace", reader).unwrap_or_default();
            let line = table.optional("line", reader);
            let (file, find) = (file?, find?);
            if find.is_empty() || find == replace {
                table
                    .problem(
                        "find",
                        "`find` must be some text, and differ from `replace`",
                        reader,
                    )
                    .help("quote the code that enforces the promise");
            }
            Some(Self {
                file: file.into(),
                find,
                replace,
                line,
                location: node.location.clone(),
            })
        })
    }
}
