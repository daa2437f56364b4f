//! A schema with its `$ref`, `allOf` and nullable `anyOf` folded in.

use std::{collections::HashSet, ptr};

use indexmap::{IndexMap, IndexSet};
use rust_decimal::{Decimal, prelude::ToPrimitive};
use serde_json::Value as Json;

use super::{
    conditions::{BOUNDS, CONDITIONS, has_bound},
    description::as_written,
    document::{Dialect, Document},
    nodes::{LONGEST_TEXT, text},
};

/// The keyword by which a description that is made from a recording names the variable of a credential.
pub(super) const VARIABLE: &str = "x-fencepost-variable";

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum SchemaType {
    #[default]
    Any,
    Text,
    Integer,
    Number,
    Boolean,
    List,
    Object,
}

/// An end of a range of numbers.
#[derive(Clone, Copy, Debug)]
pub(super) struct RangeEnd {
    pub value: Decimal,
    pub is_exclusive: bool,
}

/// The least and the most that a length or a count may be.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Span {
    pub min: u64,
    pub max: Option<u64>,
}

/// The nodes that all apply to one value.
pub(super) type Parts<'d> = Vec<&'d Json>;

#[derive(Clone, Default)]
pub(super) struct Schema<'d> {
    pub kind: SchemaType,
    pub format: &'d str,
    pub description: &'d str,
    pub length: Span,
    pub count: Span,
    pub property_count: Span,
    pub minimum: Option<RangeEnd>,
    pub maximum: Option<RangeEnd>,
    pub multiple_of: Option<Decimal>,
    pub patterns: Vec<&'d str>,
    /// From `enum` or `const`.
    pub choices: Parts<'d>,
    /// Examples and defaults, the most specific first.
    pub examples: Parts<'d>,
    pub properties: IndexMap<&'d str, Parts<'d>>,
    pub required: IndexSet<&'d str>,
    pub other_properties: Parts<'d>,
    pub items: Parts<'d>,
    pub tuple: Parts<'d>,
    pub has_unique_items: bool,
    pub is_read_only: bool,
    pub is_write_only: bool,
    /// The first reference that it is made of, by which two uses of one named schema are known.
    pub model: Option<&'d str>,
    /// The variable that holds the value, where that is a credential.
    pub variable: Option<&'d str>,
    /// Every type that it allows. A value is made of the first.
    pub kinds: Vec<SchemaType>,
    /// The subschemas that apply only at times, by keyword.
    pub conditions: Vec<(&'static str, &'d Json)>,
    /// The nodes that have `dependentRequired`.
    pub companions: Parts<'d>,
    /// Why some of its bounds are not among these fields.
    pub unread: Vec<String>,
    /// Whether a union allows the empty text, whatever the least length.
    pub allows_blank: bool,
    /// Whether a `not` rules out more than null and the empty text.
    pub has_exceptions: bool,
    /// The members of a union, apart from null and blank.
    pub branches: Parts<'d>,
    /// The branches of a union that only asks for one of several sets of fields.
    pub alternatives: Parts<'d>,
    /// The property that tells the branches apart, and its value in this branch.
    pub discriminator: Option<&'d Json>,
    pub tag: Option<(&'d str, &'d str)>,
    /// A `$ref` that could not be followed.
    pub broken_reference: Option<&'d str>,
    absorbed: HashSet<*const Json>,
}

impl<'d> Schema<'d> {
    pub fn of(document: &'d Document, parts: &[&'d Json]) -> Self {
        let mut schema = Self::default();
        schema.absorb(document, parts);
        schema
    }

    /// The schema of a property, which inherits its share of the object's examples.
    pub fn property(&self, document: &'d Document, name: &str) -> Self {
        let parts = self.properties.get(name).unwrap_or(&self.other_properties);
        let mut property = Self::of(document, parts);
        document.spend(self.examples.len());
        let inherited = self.examples.iter().filter_map(|example| example.get(name));
        property.examples.extend(inherited);
        property
    }

    pub fn item(&self, document: &'d Document) -> Self {
        let mut item = Self::of(document, &self.items);
        document.spend(self.examples.len());
        let inherited = self.examples.iter().filter_map(|example| example.get(0));
        item.examples.extend(inherited);
        item
    }

    /// This schema, narrowed to one of its branches.
    pub fn branch(&self, document: &'d Document, branch: &'d Json) -> Self {
        document.spend(self.absorbed.len() + self.properties.len() + self.branches.len());
        let mut narrowed = self.clone();
        narrowed.branches.clear();
        if let (Some(discriminator), Some(reference)) = (self.discriminator, text(&branch["$ref"]))
        {
            let mapped = (document.entries(&discriminator["mapping"]))
                .find_map(|(tag, target)| (target == reference).then_some(tag));
            let tag = mapped.or(reference.rsplit('/').next());
            narrowed.tag = text(&discriminator["propertyName"]).zip(tag);
        }
        narrowed.absorb(document, &[branch]);
        // A number that may also be text is a decimal, which may take no more places than its bounds have.
        if narrowed.kind == SchemaType::Number
            && self.branches.iter().any(|other| other["type"] == "string")
        {
            let places = narrowed
                .minimum
                .into_iter()
                .chain(narrowed.maximum)
                .map(|edge| edge.value.normalize().scale())
                .max();
            narrowed
                .multiple_of
                .get_or_insert(Decimal::new(1, places.unwrap_or(0)));
        }
        narrowed
    }

    /// Whether it has a bound for values of `kind`.
    pub fn bounds(&self, kind: SchemaType) -> bool {
        match kind {
            SchemaType::Text => self.length.is_bounded(),
            SchemaType::Integer | SchemaType::Number => self.minimum.or(self.maximum).is_some(),
            SchemaType::List => self.count.is_bounded(),
            SchemaType::Object => self.property_count.is_bounded(),
            SchemaType::Any | SchemaType::Boolean => false,
        }
    }

    pub fn is_binary(&self) -> bool {
        self.format == "binary"
    }

    pub fn is_numeric(&self) -> bool {
        matches!(self.kind, SchemaType::Integer | SchemaType::Number)
    }

    /// A work list rather than recursion, and each node once, so that cycles and chains end.
    fn absorb(&mut self, document: &'d Document, parts: &[&'d Json]) {
        let mut pending: Vec<_> = parts.iter().rev().copied().collect();
        while let Some(node) = pending.pop().filter(|_| !document.is_spent()) {
            document.spend(1);
            if !self.absorbed.insert(ptr::from_ref(node)) {
                continue;
            }
            if let Some(reference) = node.get("$ref") {
                self.model = self.model.or(reference.as_str());
                match document.target(reference) {
                    Some(target) => pending.push(target),
                    None => self.broken_reference = text(as_written(node)).or(Some("")),
                }
                if document.dialect == Dialect::OpenApi30 {
                    let beside =
                        "a bound stands beside a `$ref`, where this version of OpenAPI ignores it";
                    self.unread
                        .extend(has_bound(node).then(|| beside.to_owned()));
                    continue;
                }
            }
            pending.extend(document.members(&node["allOf"]));
            for union in ["anyOf", "oneOf"] {
                pending.extend(self.absorb_union(document, union, &node[union]));
            }
            self.absorb_value_keywords(document, node);
            self.absorb_container_keywords(document, node);
        }
        if self.kind == SchemaType::Any {
            self.kind = self.implied_kind();
        }
    }

    /// Gives the branch of a union that is as good as its only one.
    fn absorb_union(
        &mut self,
        document: &'d Document,
        keyword: &'static str,
        union: &'d Json,
    ) -> Option<&'d Json> {
        let resolved = |branch: &'d Json| document.resolve(branch).unwrap_or(branch);
        let (nothings, branches): (Vec<_>, Vec<_>) = document
            .members(union)
            .partition(|it| is_nothing(resolved(it)));
        self.allows_blank |= nothings
            .into_iter()
            .any(|branch| !is_null(resolved(branch)));
        // Such a union asks for one of several fields, and says nothing about their values.
        let only_requires = |branch: &&'d Json| {
            let mut keywords = document
                .entries(resolved(branch))
                .map(|(keyword, _)| keyword);
            branch.get("required").is_some()
                && keywords.all(|it| ["required", "type", "title", "description"].contains(&it))
        };
        match branches[..] {
            [] => return None,
            [only] => return Some(only),
            _ if branches.iter().all(only_requires) => self.alternatives = branches,
            _ if self.branches.is_empty() => self.branches = branches,
            _ => self.conditions.push((keyword, union)),
        }
        None
    }

    fn absorb_value_keywords(&mut self, document: &'d Document, node: &'d Json) {
        let types = document.members(&node["type"]).chain([&node["type"]]);
        let kinds: Vec<_> = types.filter_map(kind_named).collect();
        if let Some(kind) = kinds.first().copied()
            && (self.kind, kind) != (SchemaType::Integer, SchemaType::Number)
        {
            (self.kind, self.kinds) = (kind, kinds);
        }
        let is_unreadable = |key: &&&str| {
            node.get(**key).is_some_and(|bound| {
                !bound.is_boolean() && !bound.is_null() && number(bound).is_none()
            })
        };
        self.unread.extend(
            BOUNDS
                .iter()
                .filter(is_unreadable)
                .map(|key| format!("its `{key}` is not a number")),
        );
        self.conditions.extend(
            CONDITIONS
                .iter()
                .filter_map(|key| Some((*key, node.get(key)?))),
        );
        self.variable = self
            .variable
            .or(text(&node[VARIABLE]).filter(|_| document.is_recorded));
        let is_file = node["type"] == "file"
            || node.get("contentEncoding").is_none()
                && text(&node["contentMediaType"]).is_some_and(|media| !media.contains("json"));
        let encoded = node.get("contentEncoding").map(|_| "byte");
        if let Some(format) = text(&node["format"])
            .or(is_file.then_some("binary"))
            .or(encoded)
        {
            self.format = format;
        }
        if self.description.is_empty() {
            self.description = text(&node["description"]).unwrap_or_default();
        }
        self.length.narrow(&node["minLength"], &node["maxLength"]);
        let lows = edges(&node["minimum"], &node["exclusiveMinimum"]).chain(self.minimum);
        self.minimum = lows.max_by_key(|edge| (edge.value, edge.is_exclusive));
        let highs = edges(&node["maximum"], &node["exclusiveMaximum"]).chain(self.maximum);
        self.maximum = highs.min_by_key(|edge| (edge.value, !edge.is_exclusive));
        let multiple = number(&node["multipleOf"]).filter(|step| *step > Decimal::ZERO);
        self.multiple_of = (self.multiple_of.into_iter().chain(multiple)).reduce(common_multiple);
        self.patterns.extend(node["pattern"].as_str());
        if self.choices.is_empty() {
            let choices = node.get("const").into_iter();
            self.choices = choices.chain(document.members(&node["enum"])).collect();
        }
        self.examples.extend(node.get("example"));
        self.examples.extend(document.members(&node["examples"]));
        self.examples.extend(node.get("default"));
        self.has_exceptions |= node.get("not").is_some_and(|not| !is_nothing(not));
        self.is_read_only |= node["readOnly"] == true;
        self.is_write_only |= node["writeOnly"] == true;
    }

    fn absorb_container_keywords(&mut self, document: &'d Document, node: &'d Json) {
        self.count.narrow(&node["minItems"], &node["maxItems"]);
        (self.property_count).narrow(&node["minProperties"], &node["maxProperties"]);
        for (name, property) in document.entries(&node["properties"]) {
            if name.len() <= LONGEST_TEXT {
                self.properties.entry(name).or_default().push(property);
            }
        }
        (self.required).extend(document.members(&node["required"]).filter_map(text));
        let schema_at = |key: &str| node.get(key).filter(|schema| schema.is_object());
        (self.other_properties).extend(schema_at("additionalProperties"));
        self.items.extend(schema_at("items"));
        (self.tuple).extend(
            ["prefixItems", "items"]
                .into_iter()
                .flat_map(|key| document.members(&node[key])),
        );
        (self.conditions).extend(
            node.get("items")
                .filter(|it| it.is_array())
                .map(|it| ("items", it)),
        );
        self.companions.extend(node.get("dependentRequired"));
        self.has_unique_items |= node["uniqueItems"] == true;
        self.discriminator = self.discriminator.or(node.get("discriminator"));
    }

    fn implied_kind(&self) -> SchemaType {
        if !self.branches.is_empty() {
            SchemaType::Any
        } else if !self.properties.is_empty() {
            SchemaType::Object
        } else if !self.items.is_empty() || self.count.is_bounded() {
            SchemaType::List
        } else if self.length.is_bounded() || self.is_binary() {
            SchemaType::Text
        } else if self.minimum.or(self.maximum).is_some() {
            SchemaType::Number
        } else {
            SchemaType::Any
        }
    }
}

impl Span {
    pub fn is_bounded(self) -> bool {
        self.min > 0 || self.max.is_some()
    }

    pub fn holds(self, size: u64) -> bool {
        size >= self.min && self.max.is_none_or(|max| size <= max)
    }

    /// The size within the span that is nearest to `wanted`.
    pub fn nearest(self, wanted: u64) -> u64 {
        wanted.min(self.max.unwrap_or(u64::MAX)).max(self.min)
    }

    fn narrow(&mut self, min: &Json, max: &Json) {
        let size = |node: &Json| {
            number(node).map(|size| size.max(Decimal::ZERO).to_u64().unwrap_or(u64::MAX))
        };
        self.min = self.min.max(size(min).unwrap_or_default());
        self.max = self.max.into_iter().chain(size(max)).min();
    }
}

/// Whether a branch only adds null or the empty text to a union.
fn is_nothing(branch: &Json) -> bool {
    let is_empty = |value: &Json| value.is_null() || value == "";
    let choices = branch["enum"]
        .as_array()
        .filter(|choices| choices.len() <= 2);
    is_null(branch)
        || branch["maxLength"] == 0
        || branch.get("const").is_some_and(is_empty)
        || choices.is_some_and(|all| all.iter().all(is_empty))
}

fn is_null(branch: &Json) -> bool {
    let is_null_type = branch
        .get("type")
        .is_some_and(|name| name.is_null() || name == "null");
    is_null_type
        || branch["enum"]
            .as_array()
            .is_some_and(|all| all.len() == 1 && all.contains(&Json::Null))
}

/// The least number that both divide, or else the larger.
pub(super) fn common_multiple(one: Decimal, other: Decimal) -> Decimal {
    let (small, large) = (one.min(other), one.max(other));
    let mut multiples = (1..=1000).map_while(|times| large.checked_mul(times.into()));
    let common = multiples.find(|it| it.checked_rem(small) == Some(Decimal::ZERO));
    common.unwrap_or(large).normalize()
}

fn kind_named(name: &Json) -> Option<SchemaType> {
    Some(match name.as_str()? {
        "string" | "file" => SchemaType::Text,
        "integer" => SchemaType::Integer,
        "number" => SchemaType::Number,
        "boolean" => SchemaType::Boolean,
        "array" => SchemaType::List,
        "object" => SchemaType::Object,
        _ => return None,
    })
}

/// In 3.0 `exclusive` is a flag on the bound, and in 3.1 it is a bound of its own.
fn edges(bound: &Json, exclusive: &Json) -> impl Iterator<Item = RangeEnd> {
    let edge = |node, is_exclusive| {
        number(node).map(|value| RangeEnd {
            value,
            is_exclusive,
        })
    };
    [edge(bound, exclusive == true), edge(exclusive, true)]
        .into_iter()
        .flatten()
}

/// A number, cut to a size at which sums of a few cannot overflow.
pub(super) fn number(node: &Json) -> Option<Decimal> {
    const LARGEST: f64 = 1e20;
    let quoted = || {
        node.as_str()?
            .trim()
            .parse()
            .ok()
            .filter(|it: &f64| it.is_finite())
    };
    let rough = node.as_f64().or_else(quoted)?;
    let written = match node.as_i64() {
        Some(whole) => whole.to_string(),
        None => rough.clamp(-LARGEST, LARGEST).to_string(),
    };
    let exact = Decimal::from_str_exact(&written).unwrap_or_default();
    Some(exact.normalize())
}
