//! The `run` verb.

use std::path::PathBuf;

use super::{Action, Driver, Family, Reach};
use crate::{
    Phase, Text,
    read::{Content, Node, Pairs, Read, Reader, Table},
};

/// A program to run, with no shell in between.
#[derive(Clone, Debug, PartialEq)]
pub struct Command {
    /// The program and its arguments. Never empty.
    pub argv: Vec<Text>,
    /// What it reads.
    pub stdin: Option<Text>,
    /// Additions to its environment.
    pub env: Vec<(String, Text)>,
    /// Where it runs.
    pub cwd: PathBuf,
}

pub(super) const FAMILY: Family = Family {
    driver: Driver::Command,
    name: "command",
    verbs: &["run"],
    phase: Phase::Harmless,
    reach: Reach::ThisMachine,
    streamed_keys: &[],
    read: |verb, table, reader| {
        let command = Command::read(verb, table, reader);
        let stdin = table.optional("stdin", reader);
        Some(Action::Command(Command { stdin, ..command? }))
    },
};

impl Command {
    /// Reads the argv list under `verb`, with `env` and `cwd`.
    pub(super) fn read(
        verb: &'static str,
        table: &mut Table<'_>,
        reader: &mut Reader,
    ) -> Option<Self> {
        let argv = table.required::<Argv>(verb, reader);
        let Pairs(env) = table.optional("env", reader).unwrap_or_default();
        let cwd: String = table.optional("cwd", reader).unwrap_or_default();
        Some(Self {
            argv: argv?.0,
            stdin: None,
            env,
            cwd: reader.setting.folder.join(cwd),
        })
    }
}

/// A program and its arguments.
pub(crate) struct Argv(pub Vec<Text>);

impl Read for Argv {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        let node = reader.expanded(node)?;
        if !matches!(&node.content, Content::List(words) if !words.is_empty()) {
            reader
                .problem(&node, "expected a list of the program and its arguments")
                .help(r#"write ["grep", "-r", "text"]; for a shell, write ["sh", "-c", "…"]"#);
            return None;
        }
        Vec::read(&node, reader).map(Self)
    }
}
