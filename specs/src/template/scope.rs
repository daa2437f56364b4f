//! The variables that a template can see.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use indexmap::IndexSet;

use crate::{Text, Value};

/// How much of a text is kept to find out whether it holds a secret.
const LONGEST_SOURCE: usize = 4096;

/// A set of variable names.
pub type Names = BTreeSet<String>;

/// Variables by name. Cloning is cheap, and a clone does not see later changes.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    values: Arc<BTreeMap<Arc<str>, Value>>,
    record: Arc<Mutex<TemplateRecord>>,
    /// The spec's folder, in which `file()` reads.
    folder: Option<Arc<Path>>,
}

/// Something that a template has used or made, and that the evidence must not show.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct TemplateSecret {
    /// A key, or what was made from one.
    pub text: String,
    /// If this is given, `text` is only as secret as this, from which it was made.
    pub source: Option<String>,
}

/// What templates have read and made, which a scope shares with its clones.
#[derive(Debug, Default)]
struct TemplateRecord {
    environment: BTreeMap<String, String>,
    randoms: Vec<String>,
    secrets: IndexSet<TemplateSecret>,
    /// How many of the secrets have been asked for.
    known_secrets: usize,
}

impl Scope {
    /// The value of `name`.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.values.get(name)
    }

    /// Defines or replaces `name`.
    pub fn set(&mut self, name: &str, value: Value) {
        Arc::make_mut(&mut self.values).insert(name.into(), value);
    }

    /// Forgets `name`.
    pub fn remove(&mut self, name: &str) {
        Arc::make_mut(&mut self.values).remove(name);
    }

    /// This scope with a 1 for each of `names` that it lacks, to see the form of what needs them.
    pub(crate) fn padded<'n>(&self, names: impl Iterator<Item = &'n String>) -> Self {
        let mut padded = self.clone();
        let lacking = names.filter(|name| self.get(name).is_none());
        lacking.for_each(|name| padded.set(name, Value::number(1)));
        padded
    }

    /// Every variable.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.values.iter().map(|(name, value)| (&**name, value))
    }

    /// The environment variables that templates have read through this scope or a clone of it.
    pub fn environment_read(&self) -> BTreeMap<String, String> {
        self.record().environment.clone()
    }

    /// What `random()` has given through this scope or a clone of it: the first, which are the
    /// spec's own variables, and the latest.
    pub fn randoms(&self) -> Vec<String> {
        self.record().randoms.clone()
    }

    pub(super) fn note_random(&self, text: &str) {
        const KEPT: usize = 512;
        const LONGEST: usize = 1024;
        let randoms = &mut self.record().randoms;
        if randoms.len() == 3 * KEPT {
            randoms.drain(KEPT..2 * KEPT);
        }
        randoms.extend((text.len() <= LONGEST).then(|| text.to_owned()));
    }

    /// The secrets that templates have used or made through this scope or a clone of it.
    pub fn secrets(&self) -> Vec<TemplateSecret> {
        self.record().secrets.iter().cloned().collect()
    }

    /// Those of them that are new since this was last asked.
    pub fn new_secrets(&self) -> Vec<TemplateSecret> {
        let record = &mut *self.record();
        let known = std::mem::replace(&mut record.known_secrets, record.secrets.len());
        record.secrets.iter().skip(known).cloned().collect()
    }

    pub(super) fn note_secret(&self, text: &str) {
        self.note(text, None);
    }

    pub(super) fn note_derived(&self, text: &str, source: &Text) {
        self.note(text, Some(source.lossy_head(LONGEST_SOURCE)));
    }

    fn note(&self, text: &str, source: Option<String>) {
        let text = text.to_owned();
        self.record()
            .secrets
            .insert(TemplateSecret { text, source });
    }

    fn record(&self) -> MutexGuard<'_, TemplateRecord> {
        self.record.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    pub(crate) fn set_folder(&mut self, folder: &Path) {
        self.folder = Some(folder.into());
    }

    pub(crate) fn read_environment(&self, name: &str) -> Option<String> {
        let read = &mut self.record().environment;
        if !read.contains_key(name) {
            read.insert(name.to_owned(), std::env::var(name).ok()?);
        }
        read.get(name).cloned()
    }

    /// Makes `env.NAME` give what it gave in the run that wrote a journal.
    pub(crate) fn restore_environment(&self, name: &str, value: &str) {
        self.record().environment.insert(name.into(), value.into());
    }
}
