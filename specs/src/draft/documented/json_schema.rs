//! Turns the schema of a reply, in any version of OpenAPI, into JSON Schema 2020-12 that stands by itself.

use std::{collections::HashMap, ptr};

use serde_json::{Map, Value as Json, json};

use crate::draft::{
    description::as_written,
    document::{Dialect, Document},
    nodes::{entries, members},
};

/// Keywords whose value is a schema, a list of them, a table of them, or plain data. Any other only describes.
const ONE: &str = "items not if then else contains propertyNames additionalProperties unevaluatedItems \
    unevaluatedProperties";
const LIST: &str = "allOf anyOf oneOf prefixItems";
const TABLE: &str = "properties patternProperties dependentSchemas";
const DATA: &str = "type enum const multipleOf maximum exclusiveMaximum minimum exclusiveMinimum maxLength minLength \
    pattern maxItems minItems uniqueItems maxContains minContains maxProperties minProperties dependentRequired";

/// A `$ref` that cannot be followed.
#[derive(Clone, Debug, thiserror::Error)]
#[error("the reference {0:.200} leads outside the document, or nowhere")]
pub struct BrokenReference(String);

impl BrokenReference {
    pub(super) fn at(node: &Json) -> Self {
        Self(
            node.get("$dynamicRef")
                .unwrap_or(as_written(node))
                .to_string(),
        )
    }
}

pub(super) fn of_reply(document: &Document, schema: &Json) -> Result<Json, BrokenReference> {
    let mut translation = Translation {
        document,
        targets: Vec::new(),
        numbers: HashMap::new(),
    };
    let root = translation.schema(schema)?;
    let mut definitions = Map::new();
    while let Some(&target) = translation.targets.get(definitions.len()) {
        definitions.insert(definitions.len().to_string(), translation.schema(target)?);
    }
    Ok(json!({ "allOf": [root], "$defs": definitions }))
}

struct Translation<'d> {
    document: &'d Document,
    /// What references lead to. Each becomes a definition, under its number.
    targets: Vec<&'d Json>,
    numbers: HashMap<*const Json, usize>,
}

impl<'d> Translation<'d> {
    fn schema(&mut self, node: &'d Json) -> Result<Json, BrokenReference> {
        if !node.is_object() {
            return Ok(node.clone());
        }
        if node.get("$dynamicRef").is_some() {
            return Err(BrokenReference::at(node));
        }
        let mut schema = Map::new();
        if let Some(reference) = node.get("$ref") {
            let target = self
                .document
                .target(reference)
                .filter(|_| self.document.resolve(node).is_some());
            let number = self.number(target.ok_or_else(|| BrokenReference::at(node))?);
            schema.insert("$ref".to_owned(), format!("#/$defs/{number}").into());
        }
        if schema.is_empty() || self.document.dialect == Dialect::JsonSchema {
            for (key, value) in entries(node) {
                schema.extend(self.keyword(node, key, value)?);
            }
        }
        // Before 3.1, a flag made the bound beside it exclusive.
        for (flag, bound) in [
            ("exclusiveMinimum", "minimum"),
            ("exclusiveMaximum", "maximum"),
        ] {
            if let Some(is_exclusive) = schema.get(flag).and_then(Json::as_bool) {
                schema.remove(flag);
                let bound = schema.get(bound).filter(|_| is_exclusive).cloned();
                schema.extend(bound.map(|bound| (flag.to_owned(), bound)));
            }
        }
        let is_nullable = node["nullable"] == true || node["x-nullable"] == true;
        Ok(
            if is_nullable && self.document.dialect == Dialect::OpenApi30 {
                json!({ "if": { "type": "null" }, "else": schema })
            } else {
                schema.into()
            },
        )
    }

    fn keyword(
        &mut self,
        owner: &'d Json,
        key: &str,
        value: &'d Json,
    ) -> Result<Option<(String, Json)>, BrokenReference> {
        let is_in = |keywords: &str| keywords.split_whitespace().any(|it| it == key);
        let translated = match value {
            // Swagger's name for a download.
            Json::String(kind) if key == "type" && kind == "file" => return Ok(None),
            Json::Array(names) if key == "required" => {
                let is_sent_back = |name: &&Json| {
                    !name
                        .as_str()
                        .is_some_and(|it| self.is_write_only(owner, it))
                };
                names.iter().filter(is_sent_back).cloned().collect()
            }
            Json::Array(parts) if is_in(LIST) || key == "items" => parts
                .iter()
                .map(|part| self.schema(part))
                .collect::<Result<_, _>>()?,
            _ if is_in(ONE) => self.schema(value)?,
            _ if is_in(TABLE) => {
                let parts =
                    entries(value).map(|(name, part)| Ok((name.to_owned(), self.schema(part)?)));
                Json::Object(parts.collect::<Result<_, _>>()?)
            }
            _ if is_in(DATA) => value.clone(),
            _ => return Ok(None),
        };
        let key = match key {
            "items" if value.is_array() => "prefixItems",
            // Its branches may overlap, since a property tells them apart.
            "oneOf" if owner.get("discriminator").is_some() && owner.get("anyOf").is_none() => {
                "anyOf"
            }
            key => key,
        };
        Ok(Some((key.to_owned(), translated)))
    }

    fn number(&mut self, target: &'d Json) -> usize {
        *self
            .numbers
            .entry(ptr::from_ref(target))
            .or_insert_with(|| {
                self.targets.push(target);
                self.targets.len() - 1
            })
    }

    /// Such a property, as a password is, is required in a request only.
    fn is_write_only(&self, owner: &'d Json, name: &str) -> bool {
        let resolved = |node| self.document.resolve(node).unwrap_or(node);
        let parts = members(&owner["allOf"]).map(resolved).chain([owner]);
        let mut properties = parts.map(|part| &part["properties"][name]);
        properties.any(|it| it["writeOnly"] == true || resolved(it)["writeOnly"] == true)
    }
}
