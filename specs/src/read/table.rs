//! Reads a table key by key, and refuses the keys that nobody asked for.

use std::fmt::Display;

use super::{Content, KeySet, Node, Problem, Read, Reader, nearest, slips};

pub(crate) struct Table<'n> {
    pub node: &'n Node,
    /// What the table is, for messages: "a step", "`[[limit]]`".
    what: &'n dyn Display,
    declared: &'n [&'static KeySet],
    asked: Vec<&'static str>,
    missing: Vec<&'static str>,
}

impl<'n> Table<'n> {
    /// Runs `read` on the table at `node`. A key is valid if `read` asks for it, and must be `declared`.
    /// It must ask for every key before it gives up, so that all problems are found in one go.
    pub fn read<T>(
        node: &Node,
        what: impl Display,
        declared: &[&'static KeySet],
        reader: &mut Reader,
        read: impl FnOnce(&mut Table<'_>, &mut Reader) -> Option<T>,
    ) -> Option<T> {
        let node = &reader.expanded(node)?;
        if !matches!(node.content, Content::Table(_)) {
            reader
                .problem(node, format!("{what} must be a table"))
                .help("write it as { key = value, … }");
            return None;
        }
        let mut table = Table {
            node,
            what: &what,
            declared,
            asked: Vec::with_capacity(32),
            missing: Vec::new(),
        };
        let result = read(&mut table, reader);
        table.finish(reader);
        result
    }

    pub fn node(&mut self, key: &'static str) -> Option<&'n Node> {
        let is_declared = || self.declared.iter().any(|keys| keys.has(key));
        debug_assert!(
            is_declared(),
            "declare `{key}` in the keys! of {}",
            self.what
        );
        self.asked.push(key);
        self.node.get(key)
    }

    /// Takes `keys` as valid here, though someone else reads them.
    pub fn allow(&mut self, keys: impl IntoIterator<Item = &'static str>) {
        self.asked.extend(keys);
    }

    pub fn has(&self, key: &str) -> bool {
        self.node.get(key).is_some()
    }

    pub fn required_node(&mut self, key: &'static str) -> Option<&'n Node> {
        if !self.has(key) {
            self.missing.push(key);
        }
        self.node(key)
    }

    pub fn optional<T: Read>(&mut self, key: &'static str, reader: &mut Reader) -> Option<T> {
        T::read(self.node(key)?, reader)
    }

    pub fn required<T: Read>(&mut self, key: &'static str, reader: &mut Reader) -> Option<T> {
        T::read(self.required_node(key)?, reader)
    }

    /// Reports a problem at the value of `key`, or at the table if it has no such key.
    pub fn problem<'r>(
        &self,
        key: &str,
        message: impl Into<String>,
        reader: &'r mut Reader,
    ) -> &'r mut Problem {
        reader.problem(self.node.get(key).unwrap_or(self.node), message)
    }

    /// Whether an unknown key looks like a slip for `key`, and so explains its absence.
    pub fn misspells(&self, key: &str) -> bool {
        let mut unknown = self
            .node
            .entries()
            .iter()
            .filter(|entry| !self.asked.contains(&entry.name()));
        unknown.any(|entry| nearest(entry.name(), &[key]).is_some())
    }

    fn finish(self, reader: &mut Reader) {
        for entry in self
            .node
            .entries()
            .iter()
            .filter(|entry| !self.asked.contains(&entry.name()))
        {
            let message = format!("{} has no key `{}`", self.what, entry.name());
            let problem = reader.problem(&entry.key, message);
            match slips::in_key(entry.name(), &self.asked) {
                Some(hint) => problem.help(hint),
                None => problem.suggest(entry.name(), &self.asked),
            };
        }
        let declared = self.declared.iter().flat_map(|set| set.keys);
        for key in
            declared.filter(|key| self.missing.contains(&key.name) && !self.misspells(key.name))
        {
            reader
                .problem(self.node, format!("{} needs `{}`", self.what, key.name))
                .help(key.hint());
        }
    }
}
