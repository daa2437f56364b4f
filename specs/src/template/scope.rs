//! The variables that a template can see.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, Mutex, PoisonError},
};

use crate::Value;

/// A set of variable names.
pub type Names = BTreeSet<String>;

/// Variables by name. Cloning is cheap, and a clone does not see later changes.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    values: Arc<BTreeMap<Arc<str>, Value>>,
    environment: Arc<Mutex<BTreeMap<String, String>>>,
    randoms: Arc<Mutex<Vec<String>>>,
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
