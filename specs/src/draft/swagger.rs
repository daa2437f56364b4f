//! Rewrites a Swagger 2.0 document in the terms of OpenAPI 3.0, so that nothing else needs to know both.
//!
//! Its `definitions`, `parameters` and `responses` stay where they are, and so every `$ref` still leads to them.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use serde_json::{Map, Value as Json, json};

use super::nodes::{FORM, METHODS, entries, last_pointer, members, text};

const MULTIPART: &str = "multipart/form-data";
const MOST_MEDIA_TYPES: usize = 8;

pub(super) fn upgrade(root: &mut Json) {
    let items: BTreeSet<_> = entries(&root["paths"])
        .filter_map(|(path, item)| match item.get("$ref") {
            Some(_) => last_pointer(root, item),
            None => Some(format!(
                "/paths/{}",
                path.replace('~', "~0").replace('/', "~1")
            )),
        })
        .collect();
    for pointer in items {
        let upgraded = root.pointer(&pointer).map(|item| path_item(root, item));
        if let Some((item, upgraded)) = root.pointer_mut(&pointer).zip(upgraded) {
            *item = upgraded;
        }
    }
    let schemes =
        entries(&root["securityDefinitions"]).map(|(name, scheme)| match text(&scheme["type"]) {
            Some("basic") => (
                name.to_owned(),
                json!({ "type": "http", "scheme": "basic" }),
            ),
            _ => (name.to_owned(), scheme.clone()),
        });
    let schemes: Map<_, _> = schemes.collect();
    let base = text(&root["basePath"]).unwrap_or_default();
    let url = match text(&root["host"]).filter(|host| !host.is_empty()) {
        Some(host) => format!(
            "{}://{host}{base}",
            text(&root["schemes"][0]).unwrap_or("http")
        ),
        None => base.to_owned(),
    };
    if let Some(root) = root.as_object_mut() {
        root.insert("servers".to_owned(), json!([{ "url": url }]));
        if let Some(components) = root
            .entry("components")
            .or_insert(json!({}))
            .as_object_mut()
        {
            components.insert("securitySchemes".to_owned(), schemes.into());
        }
    }
}

/// A parameter or a response, which may stand elsewhere.
struct Referable<'d> {
    node: &'d Json,
    /// Where it stands, if it is shared. Its schema is then referred to, as copies could multiply.
    pointer: Option<String>,
}

impl<'d> Referable<'d> {
    fn of(root: &'d Json, node: &'d Json) -> Self {
        let pointer = last_pointer(root, node);
        let target = pointer.as_ref().and_then(|pointer| root.pointer(pointer));
        Self {
            node: target.unwrap_or(node),
            pointer,
        }
    }

    /// The schema under `schema`, or else the keywords that stand on the part itself.
    fn schema(&self) -> Json {
        let inner = self.node.get("schema");
        match (&self.pointer, inner) {
            (Some(pointer), _) => {
                let ending = inner.map_or("", |_| "/schema");
                json!({ "$ref": format!("#{}{ending}", pointer.replace('%', "%25")) })
            }
            (None, Some(schema)) => schema.clone(),
            (None, None) => {
                let keywords =
                    entries(self.node).filter(|(key, _)| !["name", "in", "required"].contains(key));
                Json::Object(
                    keywords
                        .map(|(key, value)| (key.to_owned(), value.clone()))
                        .collect(),
                )
            }
        }
    }

    /// How a list is written, as the keys of an OpenAPI 3 parameter or encoding.
    fn style(&self) -> Json {
        match text(&self.node["collectionFormat"]) {
            Some("multi") => json!({ "explode": true }),
            Some("ssv") => json!({ "explode": false, "style": "spaceDelimited" }),
            Some("pipes") => json!({ "explode": false, "style": "pipeDelimited" }),
            Some("tsv") => json!({ "explode": false, "style": "tabDelimited" }),
            _ => json!({ "explode": false }),
        }
    }
}

fn path_item(root: &Json, item: &Json) -> Json {
    let operations = METHODS.into_iter().filter_map(|method| {
        let own = item.get(method).filter(|own| own.is_object())?;
        Some((method.to_owned(), operation(root, item, own)))
    });
    Json::Object(operations.collect())
}

fn operation(root: &Json, item: &Json, own: &Json) -> Json {
    let media_types = |key: &str| {
        let listed = members(own.get(key).unwrap_or(&root[key])).filter_map(text);
        let listed: Vec<_> = listed.take(MOST_MEDIA_TYPES).collect();
        if listed.is_empty() {
            vec!["application/json"]
        } else {
            listed
        }
    };
    let (consumes, produces) = (media_types("consumes"), media_types("produces"));
    let mut upgraded = own.clone();
    let (mut parameters, mut fields) = (Vec::new(), IndexMap::new());
    for node in members(&item["parameters"]).chain(members(&own["parameters"])) {
        let part = Referable::of(root, node);
        let is_required = part.node["required"] == true;
        match (text(&part.node["in"]), text(&part.node["name"])) {
            (Some("body"), _) => {
                let content = content(&consumes, &part.schema());
                upgraded["requestBody"] = json!({ "required": is_required, "content": content });
            }
            (Some("formData"), Some(name)) => drop(fields.insert(name, part)),
            (Some(place), Some(name)) => {
                let mut parameter = part.style();
                (parameter["in"], parameter["name"]) = (place.into(), name.into());
                (parameter["required"], parameter["schema"]) = (is_required.into(), part.schema());
                parameters.push(parameter);
            }
            _ => parameters.push(node.clone()),
        }
    }
    upgraded["parameters"] = parameters.into();
    if !fields.is_empty() {
        upgraded["requestBody"] = form(&fields, &consumes);
    }
    let responses = entries(&own["responses"]).map(|(status, node)| {
        let part = Referable::of(root, node);
        let response = match part.node.get("schema") {
            Some(_) => json!({ "content": content(&produces, &part.schema()) }),
            None => json!({}),
        };
        (status.to_owned(), response)
    });
    upgraded["responses"] = Json::Object(responses.collect());
    upgraded
}

fn content(media_types: &[&str], schema: &Json) -> Json {
    let offer = |media_type: &&str| ((*media_type).to_owned(), json!({ "schema": schema }));
    Json::Object(media_types.iter().map(offer).collect())
}

fn form(fields: &IndexMap<&str, Referable<'_>>, consumes: &[&str]) -> Json {
    let has_file = fields.values().any(|field| field.node["type"] == "file");
    let is_multipart = has_file || consumes.contains(&MULTIPART) && !consumes.contains(&FORM);
    let each = |of: &dyn Fn(&Referable<'_>) -> Json| {
        Json::Object(
            fields
                .iter()
                .map(|(name, field)| ((*name).to_owned(), of(field)))
                .collect(),
        )
    };
    let required = fields
        .iter()
        .filter(|(_, field)| field.node["required"] == true);
    let required: Vec<_> = required.map(|(name, _)| name).collect();
    let schema = json!({ "type": "object", "properties": each(&|field| field.schema()), "required": required });
    let offer = json!({ "schema": schema, "encoding": each(&|field| field.style()) });
    json!({ "content": { (if is_multipart { MULTIPART } else { FORM }): offer } })
}
