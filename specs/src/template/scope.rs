//! The variables that a template can see.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
    sync::{Arc, Mutex, PoisonError},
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
    environment: Arc<Mutex<BTreeMap<String, String>>>,
    randoms: Arc<Mutex<Vec<String>>>,
    secrets: Arc<Mutex<Secrets>>,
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

#[derive(Debug, Default)]
struct Secrets {
    all: IndexSet<TemplateSecret>,
    /// How many of them have been asked for.
    known: usize,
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
        self.environment
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }

    /// What `random()` has given through this scope or a clone of it: the first, which are the
    /// spec's own variables, and the latest.
    pub fn randoms(&self) -> Vec<String> {
        let randoms = self.randoms.lock();
        randoms.unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub(super) fn note_random(&self, text: &str) {
        const KEPT: usize = 512;
        const LONGEST: usize = 1024;
        let mut randoms = self.randoms.lock().unwrap_or_else(PoisonError::into_inner);
        if randoms.len() == 3 * KEPT {
            randoms.drain(KEPT..2 * KEPT);
        }
        randoms.extend((text.len() <= LONGEST).then(|| text.to_owned()));
    }

    /// The secrets that templates have used or made through this scope or a clone of it.
    pub fn secrets(&self) -> Vec<TemplateSecret> {
        let secrets = self.secrets.lock().unwrap_or_else(PoisonError::into_inner);
        secrets.all.iter().cloned().collect()
    }

    /// Those of them that are new since this was last asked.
    pub fn new_secrets(&self) -> Vec<TemplateSecret> {
        let mut secrets = self.secrets.lock().unwrap_or_else(PoisonError::into_inner);
        let new = secrets.all.iter().skip(secrets.known).cloned().collect();
        secrets.known = secrets.all.len();
        new
    }

    pub(super) fn note_secret(&self, text: &str) {
        self.note(text, None);
    }

    pub(super) fn note_derived(&self, text: &str, source: &Text) {
        self.note(
            text,
            Some(String::from_utf8_lossy(&source.head(LONGEST_SOURCE)).into()),
        );
    }

    fn note(&self, text: &str, source: Option<String>) {
        let text = text.to_owned();
        let mut secrets = self.secrets.lock().unwrap_or_else(PoisonError::into_inner);
        secrets.all.insert(TemplateSecret { text, source });
    }

    pub(super) fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    pub(crate) fn set_folder(&mut self, folder: &Path) {
        self.folder = Some(folder.into());
    }

    pub(crate) fn read_environment(&self, name: &str) -> Option<String> {
        let mut read = self
            .environment
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        if !read.contains_key(name) {
            read.insert(name.to_owned(), std::env::var(name).ok()?);
        }
        read.get(name).cloned()
    }

    /// Makes `env.NAME` give what it gave in the run that wrote a journal.
    pub(crate) fn restore_environment(&self, name: &str, value: &str) {
        self.environment
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .insert(name.into(), value.into());
    }
}
