//! Puts the examples of an operation's parameters and body together as requests.

use std::collections::HashMap;

use indexmap::IndexMap;
use itertools::Itertools;
use serde_json::{Map, Value as Json, json};

use super::{DocumentedApi, DocumentedOperation, essence, is_json};
use crate::{
    Text,
    draft::{
        document::Document,
        nodes::{entries, members},
    },
};

/// How deep a body is put together from the examples of its properties.
const DEEPEST: usize = 4;
/// OpenAPI says to ignore parameters of these names.
const IGNORED_HEADERS: [&str; 3] = ["accept", "content-type", "authorization"];

/// Why the examples of an operation do not make a whole request.
#[derive(Debug, thiserror::Error)]
#[error("`{0:.200}` is required and has no example")]
pub struct MissingExample(String);

/// A parameter or a body, with the values that the document shows for it.
struct ExampleInput<'d> {
    name: &'d str,
    place: ExamplePlace<'d>,
    node: &'d Json,
    examples: Vec<Json>,
    /// What to send if it is required and has no example.
    fallback: Option<&'d Json>,
    is_required: bool,
}

#[derive(Clone, Copy)]
enum ExamplePlace<'d> {
    Parameter(&'d str),
    Body(&'d str),
}

impl DocumentedApi {
    /// The example requests of `operation`, each as the keys of a step. `base` stands before their paths.
    ///
    /// The first has the first example of every input, the second the second of each that has one, and so on.
    pub fn examples(
        &self,
        operation: &DocumentedOperation,
        base: &str,
    ) -> Result<Vec<Json>, MissingExample> {
        let (document, item) = (&self.document, self.item(operation));
        let node = &item[operation.method];
        let listed = members(&item["parameters"]).chain(members(&node["parameters"]));
        // The operation's own parameter replaces the path's of the same name.
        let parameters =
            listed.filter_map(|it| ExampleInput::parameter(document, document.resolve(it)?));
        let parameters: IndexMap<_, _> = parameters
            .map(|it| ((it.name, it.node["in"].as_str()), it))
            .collect();
        let body = document
            .resolve(&node["requestBody"])
            .and_then(|it| ExampleInput::body(document, it));
        let inputs = parameters.into_values().chain(body).collect_vec();
        let count = inputs.iter().map(|it| it.examples.len()).max().unwrap_or(0);
        (0..count)
            .map(|index| request(operation, base, &inputs, index))
            .collect()
    }
}

fn request(
    operation: &DocumentedOperation,
    base: &str,
    inputs: &[ExampleInput<'_>],
    index: usize,
) -> Result<Json, MissingExample> {
    let (mut step, mut query, mut headers) = (Map::new(), Map::new(), Map::new());
    let (mut in_path, mut cookies) = (HashMap::new(), Vec::new());
    for input in inputs {
        let example = input.examples.get(index).or(input.examples.first());
        let value = match example.or(input.fallback.filter(|_| input.is_required)) {
            Some(value) if !value.is_null() => value,
            _ if input.is_required => return Err(MissingExample(input.name.to_owned())),
            _ => continue,
        };
        let name = input.name.to_owned();
        match input.place {
            ExamplePlace::Parameter("path") => drop(in_path.insert(input.name, flat(value, ","))),
            ExamplePlace::Parameter("header") => {
                drop(headers.insert(name, flat(value, ",").into()))
            }
            ExamplePlace::Parameter("cookie") => {
                cookies.push(format!("{name}={}", flat(value, ",")))
            }
            ExamplePlace::Parameter(_) => query.extend(input.query_fields(value)),
            ExamplePlace::Body(media_type) => {
                let key = match essence(media_type).as_str() {
                    json if is_json(json) || json == "*/*" => "json",
                    _ if value.is_object() => "form",
                    _ => "body",
                };
                step.insert(key.to_owned(), value.clone());
                headers.extend(
                    (!media_type.contains('*'))
                        .then(|| ("Content-Type".to_owned(), media_type.into())),
                );
            }
        }
    }
    headers.extend((!cookies.is_empty()).then(|| ("Cookie".to_owned(), cookies.join("; ").into())));
    let parts = operation
        .path
        .split(['{', '}'])
        .enumerate()
        .map(|(index, part)| match in_path.get(part) {
            _ if index.is_multiple_of(2) => Ok(part.to_owned()),
            Some(value) => Ok(Text::from(value.as_str()).percent_encoded().to_string()),
            None => Err(MissingExample(part.to_owned())),
        });
    let address = base.to_owned() + &parts.collect::<Result<String, _>>()?;
    step.extend([
        (operation.method.to_owned(), address.into()),
        ("query".to_owned(), query.into()),
        ("headers".to_owned(), headers.into()),
    ]);
    Ok(step.into())
}

impl<'d> ExampleInput<'d> {
    fn parameter(document: &'d Document, node: &'d Json) -> Option<Self> {
        let (name, place) = (node["name"].as_str()?, node["in"].as_str()?);
        if place == "header" && IGNORED_HEADERS.contains(&name.to_lowercase().as_str()) {
            return None;
        }
        let schema = document.resolve(&node["schema"]).unwrap_or(&node["schema"]);
        let mut examples = shown(document, node);
        // Such a parameter is a document of its own.
        if let Some((_, offer)) = entries(&node["content"]).next() {
            examples.extend(shown(document, offer));
            examples = examples.iter().map(|it| flat_json(it).into()).collect();
        }
        Some(Self {
            name,
            place: ExamplePlace::Parameter(place),
            node,
            examples,
            fallback: schema
                .get("default")
                .or(schema.get("const"))
                .or(schema["enum"].get(0)),
            is_required: place == "path" || node["required"] == true,
        })
    }

    fn body(document: &'d Document, node: &'d Json) -> Option<Self> {
        let offers = entries(&node["content"]).map(|(media_type, offer)| {
            let mut examples = shown(document, offer);
            if examples.is_empty() {
                examples.extend(composed(document, &offer["schema"], DEEPEST));
            }
            // Other formats have rules of their own for writing a structure.
            let essence = essence(media_type);
            let takes_structures =
                is_json(&essence) || essence == "*/*" || essence.ends_with("urlencoded");
            examples.retain(|it| {
                takes_structures || it.is_string() && !essence.starts_with("multipart")
            });
            (media_type, examples)
        });
        let (media_type, examples) =
            offers.min_by_key(|(name, it)| (it.is_empty(), !is_json(&essence(name))))?;
        Some(Self {
            name: "requestBody",
            place: ExamplePlace::Body(media_type),
            node,
            examples,
            fallback: None,
            is_required: node["required"] == true,
        })
    }

    fn query_fields(&self, value: &Json) -> Vec<(String, Json)> {
        let style = self.node["style"].as_str().unwrap_or("form");
        let explodes = self.node["explode"].as_bool().unwrap_or(style == "form");
        let fields = entries(value).map(|(key, field)| (key, field.clone()));
        let separator = match style {
            "deepObject" => {
                return fields
                    .map(|(key, field)| (format!("{}[{key}]", self.name), field))
                    .collect();
            }
            _ if explodes && value.is_object() => {
                return fields.map(|(key, field)| (key.to_owned(), field)).collect();
            }
            _ if explodes => return vec![(self.name.to_owned(), value.clone())],
            "spaceDelimited" => " ",
            "pipeDelimited" => "|",
            "tabDelimited" => "\t",
            _ => ",",
        };
        vec![(self.name.to_owned(), json!(flat(value, separator)))]
    }
}

/// The examples that stand on a parameter or a media type, or else on its schema.
fn shown(document: &Document, owner: &Json) -> Vec<Json> {
    let named = entries(&owner["examples"]).filter_map(|(_, it)| document.resolve(it));
    let named = named.filter_map(|it| it.get("value").or(it.get("dataValue")));
    let own = owner
        .get("example")
        .into_iter()
        .chain(named)
        .cloned()
        .collect_vec();
    if own.is_empty() {
        of_schema(document, &owner["schema"])
    } else {
        own
    }
}

fn of_schema(document: &Document, schema: &Json) -> Vec<Json> {
    let holders = [schema].into_iter().chain(document.resolve(schema));
    let mut lists = holders.map(|holder| {
        let single = holder.get("example").or(holder.get("x-example"));
        single
            .into_iter()
            .chain(members(&holder["examples"]))
            .cloned()
            .collect_vec()
    });
    lists.find(|list| !list.is_empty()).unwrap_or_default()
}

/// An object of the examples of a schema's properties, if every required one has some.
fn composed(document: &Document, schema: &Json, depth: usize) -> Option<Json> {
    let (schema, depth) = (document.resolve(schema)?, depth.checked_sub(1)?);
    let is_read_only = |name: &str| schema["properties"][name]["readOnly"] == true;
    let required = members(&schema["required"]).filter_map(Json::as_str);
    let required = required.filter(|name| !is_read_only(name)).collect_vec();
    let mut fields = Map::new();
    for (name, property) in entries(&schema["properties"]).filter(|(name, _)| !is_read_only(name)) {
        match of_schema(document, property).into_iter().next() {
            Some(example) => fields.insert(name.to_owned(), example),
            None if required.contains(&name) => {
                fields.insert(name.to_owned(), composed(document, property, depth)?)
            }
            None => None,
        };
    }
    let is_whole =
        required.iter().all(|name| fields.contains_key(*name)) && schema.get("allOf").is_none();
    (is_whole && !fields.is_empty()).then(|| fields.into())
}

/// A value as one text, with `separator` between its members.
fn flat(value: &Json, separator: &str) -> String {
    match value {
        Json::Array(items) => items.iter().map(flat_json).join(separator),
        Json::Object(fields) => fields
            .iter()
            .flat_map(|(key, it)| [key.clone(), flat_json(it)])
            .join(separator),
        other => flat_json(other),
    }
}

fn flat_json(value: &Json) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
}
