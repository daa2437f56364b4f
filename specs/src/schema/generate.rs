//! Writes the declared keys as a JSON Schema.

use itertools::Itertools;
use serde_json::{Map, Value as Json, json};

use crate::{
    expect::CLAUSE_KEYS,
    load::SPEC_KEYS,
    probe::{KINDS, PROBE_KEYS, ROUTE_KEYS},
    read::{KeySet, ValueType},
    step::{COMMON_KEYS, LOOKUP_KEYS, USE_KEYS, VERB_SETS},
};

pub(super) fn schema() -> String {
    let mut definitions = Definitions::default();
    let mut root = definitions.table(&[&SPEC_KEYS]);
    for kind in KINDS {
        let probe = definitions.define(kind.keys.name, &[&PROBE_KEYS, kind.keys]);
        root["properties"][kind.keys.name] = described(kind.about, one_or_many(probe));
    }
    definitions.define_steps();
    let header = json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "fencepost spec",
        "description": "What an app promises, for one tester to try.",
    });
    let parts = [header, root, json!({ "definitions": definitions.0 })];
    let whole: Map<_, _> = parts
        .iter()
        .filter_map(Json::as_object)
        .flatten()
        .map(|(k, v)| (k.clone(), v.clone()))
        .collect();
    format!("{}\n", lines(&whole.into(), ""))
}

/// JSON with one line for each key of a spec, which keeps the file short and its changes readable.
fn lines(json: &Json, indent: &str) -> String {
    let is_a_key = !indent.is_empty() && json["description"].is_string();
    let Some(members) = json.as_object().filter(|_| !is_a_key) else {
        return json.to_string();
    };
    let inner = format!("{indent}  ");
    let mut members = members
        .iter()
        .map(|(name, value)| format!("{inner}{name:?}: {}", lines(value, &inner)));
    format!("{{\n{}\n{indent}}}", members.join(",\n"))
}

#[derive(Default)]
struct Definitions(Map<String, Json>);

impl Definitions {
    fn define(&mut self, name: &str, sets: &[&KeySet]) -> Json {
        let table = self.table(sets);
        self.0.insert(name.to_owned(), table);
        reference(name)
    }

    fn define_steps(&mut self) {
        let of_drivers = VERB_SETS.iter().flat_map(|it| [it.verbs, it.options]);
        let sets: Vec<_> = of_drivers
            .chain([&USE_KEYS, &COMMON_KEYS, &LOOKUP_KEYS, &ROUTE_KEYS])
            .collect();
        let keys = self.define("stepKeys", &sets);
        let verbs = VERB_SETS
            .iter()
            .flat_map(|it| it.verbs.names())
            .chain(["use"]);
        let verbs: Vec<_> = verbs.map(|verb| json!({ "required": [verb] })).collect();
        let misplaced = json!({ "anyOf": [{ "required": ["pick"] }, { "required": ["allow"] }] });
        let step = json!({ "allOf": [keys], "oneOf": verbs, "not": misplaced });
        self.0.insert("step".to_owned(), step);
        self.0.insert(
            "template".to_owned(),
            json!({ "type": "string", "pattern": r"\{[{%]" }),
        );
        let clauses =
            json!({ "allOf": [self.define("clauses", &[&CLAUSE_KEYS])], "minProperties": 1 });
        let alternative = json!({ "anyOf": [clauses, self.value(&ValueType::Status)] });
        self.0
            .insert("expectation".to_owned(), one_or_many(alternative));
    }

    /// Where several sets have a key of the same name, it may be any of them.
    fn table(&mut self, sets: &[&KeySet]) -> Json {
        let keys = || sets.iter().flat_map(|set| set.keys);
        let mut properties = Map::new();
        for name in keys().map(|key| key.name).unique() {
            let same = || keys().filter(|key| key.name == name);
            let about = same().map(|key| key.about.concat()).unique().join("");
            let values: Vec<_> = same().map(|key| self.value(&key.value)).unique().collect();
            let value = values
                .iter()
                .exactly_one()
                .map_or_else(|_| json!({ "anyOf": values }), Json::clone);
            properties.insert(name.to_owned(), described(about.trim(), value));
        }
        let required: Vec<_> = keys()
            .filter(|key| key.is_required)
            .map(|key| key.name)
            .collect();
        json!({ "type": "object", "additionalProperties": false, "required": required, "properties": properties })
    }

    fn value(&mut self, value: &ValueType) -> Json {
        let written_out = match value {
            ValueType::Any => return json!({}),
            ValueType::Text | ValueType::Number => return json!({ "type": ["string", "number"] }),
            ValueType::Duration => {
                return json!({ "type": "string", "examples": ["250ms", "5s", "15m"] });
            }
            ValueType::Variables => {
                return json!({ "type": "object", "propertyNames": { "pattern": "^[A-Za-z_][A-Za-z0-9_]*$" } });
            }
            ValueType::Steps => return one_or_many(reference("step")),
            ValueType::Lookup => return one_or_many(reference("stepKeys")),
            ValueType::Routes => {
                return one_or_many(
                    json!({ "allOf": [reference("stepKeys")], "required": ["allow"] }),
                );
            }
            ValueType::Expectation => return reference("expectation"),
            ValueType::OneOrMany(member) => return one_or_many(self.value(member)),
            ValueType::Either(all) => {
                return json!({ "anyOf": all.iter().map(|it| self.value(it)).collect_vec() });
            }
            ValueType::Numbers(count) => {
                json!({ "type": "array", "minItems": count, "maxItems": count })
            }
            ValueType::Flag => json!({ "type": "boolean" }),
            ValueType::Status => {
                let pattern = "^([1-5][xX]{2}|[0-9]{1,3})$";
                json!({ "type": ["integer", "string"], "minimum": 0, "maximum": 999, "pattern": pattern })
            }
            ValueType::Command => json!({ "type": "array", "minItems": 1 }),
            ValueType::Fields => json!({ "type": "object" }),
            ValueType::Choice(words) => json!({ "enum": words() }),
            ValueType::Table(keys) => self.define(keys.name, &[keys]),
            ValueType::Named(member) => {
                json!({ "type": "object", "additionalProperties": self.value(member) })
            }
        };
        json!({ "anyOf": [written_out, reference("template")] })
    }
}

fn reference(name: &str) -> Json {
    json!({ "$ref": format!("#/definitions/{name}") })
}

fn one_or_many(member: Json) -> Json {
    json!({ "anyOf": [member, { "type": "array", "items": member }] })
}

/// In draft 7 a `$ref` hides its siblings, so the value goes under `allOf`.
fn described(about: &str, value: Json) -> Json {
    json!({ "description": about, "allOf": [value] })
}
