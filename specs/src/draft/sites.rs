//! Finds the values of an operation, and the way to each.

use std::{collections::VecDeque, ptr, rc::Rc};

use indexmap::IndexSet;
use serde_json::Value as Json;

use super::{
    conditions::{has_bound, reaches},
    document::Document,
    fill::Fill,
    leaf::JsonRoute,
    nodes::entries,
    operation::{ApiOperation, InputPlace, OperationInput, unfollowed},
    pattern::compiled,
    sample::{Nth, Sampler, can_differ},
    schema::{Schema, SchemaType},
};

const DEEPEST: usize = 12;
const MOST_VISITS: usize = 3000;
const MOST_SITES: usize = 300;
/// The name under which a value goes into an object that takes any names.
const ANY_KEY: &str = "key";

/// A value in a request.
#[derive(Clone)]
pub(super) struct ValueSlot<'o, 'd> {
    pub input: &'o OperationInput<'d>,
    /// Which of the operation's inputs that is.
    pub place: usize,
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
    pub sites: Vec<ValueSlot<'o, 'd>>,
    /// What could not be looked into.
    pub unread: IndexSet<String>,
    /// The values that have a bound which is in no site, each with the reason.
    pub left_out: IndexSet<(String, String)>,
    pub is_cut_short: bool,
}

/// Breadth first, so that a search that is cut short has found the values nearest the top.
pub(super) fn search<'o, 'd>(
    operation: &'o ApiOperation<'d>,
    is_wanted: impl Fn(&ValueSlot<'o, 'd>) -> bool,
) -> Found<'o, 'd> {
    let mut found = Found::default();
    found.unread.extend(operation.unread.iter().cloned());
    let mut pending: VecDeque<_> = operation
        .inputs
        .iter()
        .enumerate()
        .map(ValueSlot::of)
        .collect();
    let mut visits = pending.len();
    while let Some(site) = pending.pop_front() {
        found
            .unread
            .extend(site.schema.broken_reference.map(unfollowed));
        if site.schema.is_read_only || !site.schema.choices.is_empty() {
            continue;
        }
        let left_out = site.left_out(operation.document).into_iter();
        found
            .left_out
            .extend(left_out.map(|reason| (site.name.clone(), reason)));
        if visits > MOST_VISITS || site.route.len() > DEEPEST {
            found.is_cut_short = true;
        } else {
            let inner = site.inner(operation.document);
            visits += inner.len();
            pending.extend(inner);
        }
        if site.schema.branches.is_empty() && is_wanted(&site) {
            found.sites.push(site);
        }
    }
    found.is_cut_short |= found.sites.len() > MOST_SITES;
    found.sites.truncate(MOST_SITES);
    found
}

impl<'o, 'd> ValueSlot<'o, 'd> {
    fn of((place, input): (usize, &'o OperationInput<'d>)) -> Self {
        let name = match input.place {
            InputPlace::Path => format!("path {}", input.name),
            InputPlace::Query => format!("query {}", input.name),
            InputPlace::Header => format!("header {}", input.name),
            InputPlace::Cookie => format!("cookie {}", input.name),
            _ => input.name.to_owned(),
        };
        let schema = Rc::new(input.schema.clone());
        Self {
            input,
            place,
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

    pub fn is_bounded(&self) -> bool {
        self.schema.bounds(self.schema.kind)
    }

    pub fn json_route(&self) -> JsonRoute {
        JsonRoute(
            self.route
                .iter()
                .map(|hop| hop.key.map(str::to_owned))
                .collect(),
        )
    }

    /// Whether it is a list whose items, as they are made, all differ.
    pub fn has_distinct_items(&self, document: &'d Document) -> bool {
        can_differ(
            &self.schema.item(document),
            self.schema.count.max.unwrap_or(10_000).saturating_add(1),
        )
    }

    /// The bounds of its schema that no site has.
    fn left_out(&self, document: &'d Document) -> Vec<String> {
        let schema = &self.schema;
        let conditional = (schema.conditions.iter())
            .filter(|(keyword, node)| {
                !["if", "not"].contains(keyword) && reaches(document, node, has_bound)
            })
            .map(|(keyword, _)| format!("a bound under its `{keyword}` is not drafted"));
        let other_type = [SchemaType::Text, SchemaType::Number, SchemaType::List]
            .into_iter()
            .filter(|kind| {
                let is_like = |other: &SchemaType| {
                    other == kind || (*other, *kind) == (SchemaType::Integer, SchemaType::Number)
                };
                schema.bounds(*kind)
                    && !is_like(&schema.kind)
                    && schema.branches.is_empty()
                    && (schema.kinds.is_empty() || schema.kinds.iter().any(is_like))
            });
        let other_type = other_type.map(|_| {
            "it takes several types, and only the bounds of the first are drafted".to_owned()
        });
        schema
            .unread
            .iter()
            .cloned()
            .chain(conditional)
            .chain(other_type)
            .collect()
    }

    /// Why its bounds may not be all that applies to it.
    pub fn condition(&self, document: &'d Document) -> Option<String> {
        let about_the_value = self
            .schema
            .conditions
            .iter()
            .filter(|(keyword, _)| *keyword != "not");
        let about_a_member = self.route.iter().enumerate().flat_map(|(depth, hop)| {
            // Only a condition that names each key on the way from its container can reach the value.
            let keys = self.route.iter().skip(depth).filter_map(|hop| hop.key);
            hop.container
                .conditions
                .iter()
                .filter(move |(keyword, node)| match *keyword {
                    "patternProperties" => hop.key.is_some_and(|key| matches_a_key(node, key)),
                    "propertyNames" | "unevaluatedProperties" => hop
                        .key
                        .is_some_and(|key| !hop.container.properties.contains_key(key)),
                    _ => keys.clone().all(|key| {
                        reaches(document, node, |it| it["properties"].get(key).is_some())
                    }),
                })
        });
        let (keyword, _) = about_the_value.chain(about_a_member).next()?;
        Some(format!(
            "`{keyword}` may rule out a value inside its bounds"
        ))
    }

    /// The template `value` in its place, inside `base` where that has the containers that lead to it.
    pub fn around_value(&self, base: Option<&Fill>, sampler: &mut Sampler<'_, 'd>) -> Fill {
        let field = self.route.last().and_then(|hop| hop.key);
        let value = match self.input.separator_of(field) {
            Some(separator) if self.schema.kind == SchemaType::List => {
                Fill::expression(format_args!("value | join('{separator}')"))
            }
            _ => Fill::expression("value"),
        };
        self.around(value, base, sampler)
    }

    /// The same for any `value`.
    pub fn around(&self, value: Fill, base: Option<&Fill>, sampler: &mut Sampler<'_, 'd>) -> Fill {
        let bases = self.route.iter().scan(base, |base, hop| {
            let inner = base.and_then(|it| it.inner(hop.key));
            Some((hop, std::mem::replace(base, inner)))
        });
        let bases: Vec<_> = bases.collect();
        bases
            .into_iter()
            .rev()
            .fold(value, |inner, (hop, base)| match (hop.key, base) {
                (Some(key), Some(Fill::Table(entries))) => {
                    Fill::Table(sampler.properties_beside(&hop.container, entries, (key, inner)))
                }
                (Some(key), _) => {
                    Fill::Table(sampler.properties(&hop.container, Some((key, inner)), Nth::Only))
                }
                (None, _) => Fill::List(sampler.members(&hop.container, self.field, Some(inner))),
            })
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
        let is_typed = matches!(self.input.place, InputPlace::Json(_));
        let overlap = |ours: &Schema<'_>, theirs: &Schema<'_>| {
            let is_alike = [ours.kind, SchemaType::Any].contains(&theirs.kind)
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

/// Whether one of the patterns that are the keys of `node` may match `key`.
fn matches_a_key(node: &Json, key: &str) -> bool {
    entries(node)
        .take(20)
        .any(|(pattern, _)| compiled(pattern).is_none_or(|it| it.is_match(key)))
}
