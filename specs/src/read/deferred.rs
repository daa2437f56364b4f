//! Parts of a spec that can only be rendered once their variables exist.

use super::{Entry, Node, Problem, Read, Reader};
use crate::{Names, Scope, Value, template::is_variable};

/// A `T` whose templates are filled in at each use.
#[derive(Clone, Debug)]
pub struct Deferred<T>(DeferredState<T>);

#[derive(Clone, Debug)]
enum DeferredState<T> {
    Ready(T),
    Later(Node, fn(&Node, &mut Reader) -> Option<T>),
}

impl<T: Clone> Deferred<T> {
    /// The value that the templates give in `scope`.
    pub fn render(&self, scope: &Scope) -> Result<T, Problem> {
        match &self.0 {
            DeferredState::Ready(value) => Ok(value.clone()),
            DeferredState::Later(node, read) => {
                Reader::render(scope, node, |reader| read(node, reader))
            }
        }
    }

    /// Its form as far as the spec alone shows it, with a 1 in place of each variable.
    pub fn outline(&self) -> Option<T> {
        self.render(&Scope::default().padded(self.names().iter().filter(is_variable)))
            .ok()
    }

    /// The variables that it mentions.
    pub fn names(&self) -> Names {
        match &self.0 {
            DeferredState::Ready(_) => Names::new(),
            DeferredState::Later(node, _) => node.names(),
        }
    }
}

impl<T> From<T> for Deferred<T> {
    fn from(value: T) -> Self {
        Self(DeferredState::Ready(value))
    }
}

impl<T: Read> Read for Deferred<T> {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        if node.is_plain() {
            return T::read(node, reader).map(Self::from);
        }
        if reader.is_checking() {
            T::read(node, reader);
        }
        Some(Self(DeferredState::Later(node.clone(), T::read)))
    }
}

/// Variables to define, in order.
#[derive(Clone, Debug, Default)]
pub struct Vars(pub(crate) Vec<Entry>);

impl Vars {
    /// Evaluates each variable in turn and defines it in `scope`.
    pub fn define(&self, scope: &mut Scope) -> Result<(), Problem> {
        for entry in &self.0 {
            let value = Reader::render(scope, &entry.value, |reader| reader.value(&entry.value))?;
            scope.set(entry.name(), value);
        }
        Ok(())
    }

    /// The names defined.
    pub fn defined(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(Entry::name)
    }

    /// Splits into the variables that can be defined without `missing` and those that cannot.
    pub fn split(&self, mut missing: Names) -> (Self, Self) {
        let (later, now) = self.0.iter().cloned().partition(|entry| {
            let waits = missing.contains(entry.name()) && self.redefines(entry)
                || !entry.value.names().is_disjoint(&missing);
            if waits {
                missing.insert(entry.name().to_owned());
            }
            waits
        });
        (Self(now), Self(later))
    }

    /// `names`, and those of these variables that are made from them.
    pub fn with_derived(&self, mut names: Names) -> Names {
        let (_, derived) = self.split(names.clone());
        names.extend(derived.defined().map(str::to_owned));
        names
    }

    /// Whether an earlier entry has the same name, so that the two must stay in order.
    fn redefines(&self, entry: &Entry) -> bool {
        self.0
            .iter()
            .filter(|other| other.name() == entry.name())
            .count()
            > 1
    }

    /// `names`, with each of these variables replaced by what it is made from.
    pub fn sources(&self, mut names: Names) -> Names {
        for entry in self.0.iter().rev() {
            if names.remove(entry.name()) {
                names.append(&mut entry.value.names());
            }
        }
        names
    }

    /// `names`, with each of these variables replaced by those that it passes on unchanged.
    pub fn originals(&self, mut names: Names) -> Names {
        for entry in self.0.iter().rev() {
            if names.remove(entry.name()) {
                names.append(&mut entry.value.lone_names());
            }
        }
        names
    }

    /// These variables, then `overrides`, then again those of these that are made from an override.
    pub(crate) fn overridden(&self, overrides: &Self) -> Self {
        let overridden: Names = overrides.defined().map(str::to_owned).collect();
        let others = Self(
            self.0
                .iter()
                .filter(|entry| !overridden.contains(entry.name()))
                .cloned()
                .collect(),
        );
        let (_, derived) = others.split(overridden);
        Self([self.0.clone(), overrides.0.clone(), derived.0].concat())
    }

    /// The entries of a table, with nothing evaluated or defined.
    pub(crate) fn unevaluated(node: &Node, reader: &mut Reader) -> Self {
        if !matches!(node.content, super::Content::Table(_)) {
            reader
                .problem(node, "`vars` must be a table")
                .help("write it as { name = value, … }");
        }
        node.entries()
            .iter()
            .for_each(|entry| reader.check_name(&entry.key));
        Self(node.entries().to_vec())
    }

    /// Makes the variables known to `reader`: with their values, where those are constant.
    pub(crate) fn declare(&self, reader: &mut Reader) {
        for entry in &self.0 {
            let value: Option<Value> = reader.value(&entry.value);
            reader.declare(entry.name(), value);
        }
    }
}
