//! Finds the bounded values of an operation, and the way to each.

use std::{collections::VecDeque, ptr, rc::Rc};

use indexmap::IndexSet;
use serde_json::Value as Json;

use super::{
    document::Document,
    operation::{Input, Operation, Place, unfollowed},
    schema::{Kind, Schema},
};

const DEEPEST: usize = 12;
const MOST_VISITS: usize = 3000;
const MOST_SITES: usize = 300;
/// The name under which a value goes into an object that takes any names.
const ANY_KEY: &str = "key";

/// A value in a request.
#[derive(Clone)]
pub(super) struct Site<'o, 'd> {
    pub input: &'o Input<'d>,
    /// `notes`, `address.street`, `tags[]`, `query limit`.
    pub name: String,
    /// The name of the nearest property or parameter.
    pub field: &'d str,
    /// The containers around it, outermost first.
    pub route: Vec<Hop<'d>>,
    pub schema: Rc<Schema<'d>>,
    /// Whether a refused value might fit another branch of a union instead.
    pub is_ambiguous: bool,
}

#[derive(Clone)]
pub(super) struct Hop<'d> {
    pub container: Rc<Schema<'d>>,
    /// The property; none for an item of a list.
    pub key: Option<&'d str>,
    /// The node that describes what is inside. Meeting it again closes a cycle.
    node: &'d Json,
}

#[derive(Default)]
pub(super) struct Found<'o, 'd> {
    pub sites: Vec<Site<'o, 'd>>,
    /// What could not be looked into.
    pub unread: IndexSet<String>,
    pub is_cut_short: bool,
}

/// Breadth first, so that a search that is cut short has found the values nearest the top.
pub(super) fn search<'o, 'd>(operation: &'o Operation<'d>) -> Found<'o, 'd> {
    let mut found = Found::default();
    found.unread.extend(operation.unread.iter().cloned());
    let mut pending: VecDeque<_> = operation.inputs.iter().map(Site::of).collect();
    let mut visits = pending.len();
    while let Some(site) = pending.pop_front() {
        found
            .unread
            .extend(site.schema.broken_reference.map(unfollowed));
        if site.schema.is_read_only || !site.schema.choices.is_empty() {
            continue;
        }
        if visits > MOST_VISITS || site.route.len() > DEEPEST {
            found.is_cut_short = true;
        } else {
            let inner = site.inner(operation.document);
            visits += inner.len();
            pending.extend(inner);
        }
        if site.is_bounded() {
            found.sites.push(site);
        }
    }
    found.is_cut_short |= found.sites.len() > MOST_SITES;
    found.sites.truncate(MOST_SITES);
    found
}

impl<'o, 'd> Site<'o, 'd> {
    fn of(input: &'o Input<'d>) -> Self {
        let name = match input.place {
            Place::Path => format!("path {}", input.name),
            Place::Query => format!("query {}", input.name),
            Place::Header => format!("header {}", input.name),
            Place::Cookie => format!("cookie {}", input.name),
            _ => input.name.to_owned(),
        };
        let schema = Rc::new(input.schema.clone());
        Self {
            input,
            name,
            field: input.name,
            route: Vec::new(),
            schema,
            is_ambiguous: false,
        }
    }

    /// Whether a request without this value is refused.
    pub fn is_required(&self) -> bool {
        match self.route.last() {
            Some(hop) => hop
                .key
                .is_some_and(|key| hop.container.required.contains(key)),
            None => self.input.is_required,
        }
    }

    /// Whether it is a number in a list that needs other items too, none of which may be equal.
    pub fn may_repeat_a_neighbour(&self) -> bool {
        let is_crowded_set =
            |hop: &Hop<'_>| hop.container.has_unique_items && hop.container.count.min > 1;
        self.schema.is_numeric() && self.route.iter().any(is_crowded_set)
    }

    fn is_bounded(&self) -> bool {
        let schema = &self.schema;
        schema.branches.is_empty()
            && match schema.kind {
                Kind::Text => schema.length.is_bounded(),
                Kind::Integer | Kind::Number => schema.minimum.or(schema.maximum).is_some(),
                Kind::List => schema.count.is_bounded(),
                Kind::Object => schema.property_count.is_bounded(),
                Kind::Any | Kind::Boolean => false,
            }
    }

    fn inner(&self, document: &'d Document) -> Vec<Self> {
        let schema = &self.schema;
        if !schema.branches.is_empty() {
            return self.branches(document);
        }
        let named = schema
            .properties
            .iter()
            .map(|(key, parts)| (Some(*key), parts));
        named
            .chain([
                (Some(ANY_KEY), &schema.other_properties),
                (None, &schema.items),
            ])
            .take_while(|_| !document.is_spent())
            .filter_map(|(key, parts)| self.enter(document, key, parts.first()?))
            .collect()
    }

    fn enter(&self, document: &'d Document, key: Option<&'d str>, node: &'d Json) -> Option<Self> {
        if self.route.iter().any(|hop| ptr::eq(hop.node, node)) {
            return None;
        }
        let (name, schema) = match key {
            Some(key) if self.route.is_empty() && self.input.place.is_body() => {
                (key.to_owned(), self.schema.property(document, key))
            }
            Some(key) => (
                format!("{}.{key}", self.name),
                self.schema.property(document, key),
            ),
            None => (format!("{}[]", self.name), self.schema.item(document)),
        };
        let mut route = self.route.clone();
        route.push(Hop {
            container: Rc::clone(&self.schema),
            key,
            node,
        });
        Some(Self {
            name,
            field: key.unwrap_or(self.field),
            route,
            schema: Rc::new(schema),
            ..*self
        })
    }

    fn branches(&self, document: &'d Document) -> Vec<Self> {
        let branches: Vec<_> = (self.schema.branches.iter())
            .take_while(|_| !document.is_spent())
            .map(|branch| Rc::new(self.schema.branch(document, branch)))
            .collect();
        // Outside JSON everything is text, so a value does not show which branch it is meant for.
        let is_typed = matches!(self.input.place, Place::Json(_));
        let overlap = |ours: &Schema<'_>, theirs: &Schema<'_>| {
            let is_alike = [ours.kind, Kind::Any].contains(&theirs.kind)
                || ours.is_numeric() && theirs.is_numeric();
            !is_typed || is_alike && ours.tag.is_none()
        };
        let narrowed = |branch: &Rc<Schema<'d>>| Self {
            is_ambiguous: self.is_ambiguous
                || (branches.iter())
                    .any(|other| !Rc::ptr_eq(branch, other) && overlap(branch, other)),
            schema: Rc::clone(branch),
            ..self.clone()
        };
        branches.iter().map(narrowed).collect()
    }
}
