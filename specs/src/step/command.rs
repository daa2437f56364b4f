//! The `run` verb.

use std::path::PathBuf;

use url::Url;

use super::{Action, Conventions, Driver, Reach, VerbSet};
use crate::{
    Phase, Relocation, Text,
    read::{Content, Node, Pairs, Read, Reader, Table, keys},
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

pub(super) const VERBS: VerbSet = VerbSet {
    driver: Driver::Command,
    name: "command",
    verbs: &keys! { "command verbs":
        /// Runs this program with these arguments, and no shell.
        run: Command,
    },
    options: &keys! { "command options":
        /// What the program reads.
        stdin: Any,
        /// Additions to the program's environment.
        env: Fields,
        /// Where the program runs, from the spec's folder.
        cwd: Text,
    },
    phase: Phase::Harmless,
    reach: Reach::ThisMachine,
    conventions: &Conventions::NONE,
    read: |verb, table, reader| {
        let command = Command::read(verb, table, reader);
        let stdin = table.optional("stdin", reader);
        Some(Action::Command(Command { stdin, ..command? }))
    },
};

impl Command {
    /// A command that the user typed. It gets `url` in `BASE_URL`, and wherever a word has `{url}`.
    pub fn from_words(words: &[String], url: Option<&Url>, cwd: PathBuf) -> Self {
        let url = url.map(|url| url.as_str().trim_end_matches('/'));
        let filled = |word: &String| word.replace("{url}", url.unwrap_or("{url}")).into();
        Self {
            argv: words.iter().map(filled).collect(),
            stdin: None,
            env: Vec::from_iter(url.map(|url| ("BASE_URL".to_owned(), url.into()))),
            cwd,
        }
    }

    /// The command as it runs on a copy of the app, if there is one.
    pub fn relocated(self, relocation: Option<&Relocation>) -> Self {
        let Some(copy) = relocation else { return self };
        let env = self
            .env
            .into_iter()
            .map(|(name, value)| (name, copy.word(value)));
        // Installed packages are linked rather than copied, and Python would write its cache there.
        let no_cache = ("PYTHONDONTWRITEBYTECODE".to_owned(), "1".into());
        let is_original = copy.covers(&self.cwd) && !self.cwd.starts_with(&copy.root);
        Self {
            argv: self.argv.into_iter().map(|word| copy.word(word)).collect(),
            stdin: self.stdin,
            env: env.chain([no_cache]).collect(),
            cwd: if is_original {
                copy.path(&self.cwd)
            } else {
                self.cwd
            },
        }
    }

    /// Reads the argv list under `verb`, with `env` and `cwd`.
    pub(super) fn read(
        verb: &'static str,
        table: &mut Table<'_>,
        reader: &mut Reader,
    ) -> Option<Self> {
        let argv = table.required::<Argv>(verb, reader);
        let Pairs(env) = table.optional("env", reader).unwrap_or_default();
        let cwd: String = table.optional("cwd", reader).unwrap_or_default();
        let command = Self {
            argv: argv?.0,
            stdin: None,
            env,
            cwd: reader.setting.folder.join(cwd),
        };
        Some(command.relocated(reader.setting.relocation.as_ref()))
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
