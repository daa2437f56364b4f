//! An operation of the document: its method, its path and the inputs that it takes.

use std::fmt;

use indexmap::IndexMap;
use serde_json::Value as Json;

use super::{
    description::as_written,
    document::{Document, text},
    schema::Schema,
};

/// Headers that OpenAPI describes elsewhere, or that belong to the connection.
const RESERVED_HEADERS: [&str; 5] = [
    "accept",
    "content-type",
    "authorization",
    "content-length",
    "host",
];

pub(super) struct Operation<'d> {
    pub document: &'d Document,
    pub method: &'static str,
    pub path: &'d str,
    /// The path item, which holds this operation and its siblings.
    pub item: &'d Json,
    pub node: &'d Json,
    pub inputs: Vec<Input<'d>>,
    /// The inputs that could not be read.
    pub unread: Vec<String>,
}

/// A parameter, or the body.
pub(super) struct Input<'d> {
    pub name: &'d str,
    pub place: Place<'d>,
    pub is_required: bool,
    /// What stands between the members of a list, unless the name is repeated for each.
    pub separator: Option<&'static str>,
    pub schema: Schema<'d>,
}

/// Where an input goes. The places of a body come first, the most preferred at the top.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Place<'d> {
    Json(&'d str),
    Form,
    Multipart,
    Raw(&'d str),
    Path,
    Query,
    Header,
    Cookie,
}

impl Place<'_> {
    pub fn is_body(self) -> bool {
        self < Self::Path
    }
}

impl<'d> Operation<'d> {
    pub fn read(
        document: &'d Document,
        method: &'static str,
        path: &'d str,
        item: &'d Json,
    ) -> Option<Self> {
        let node = item.get(method).filter(|node| node.is_object())?;
        let mut operation = Self {
            document,
            method,
            path,
            item,
            node,
            inputs: Vec::new(),
            unread: Vec::new(),
        };
        operation.read_parameters();
        operation.read_body();
        Some(operation)
    }

    /// Whether it may create or change data.
    pub fn writes(&self) -> bool {
        ["post", "put", "patch"].contains(&self.method)
    }

    /// The statuses that it documents, with their responses.
    pub fn responses(&self) -> impl Iterator<Item = (u16, &'d Json)> {
        let responses = self.document.entries(&self.node["responses"]);
        responses.filter_map(|(status, response)| Some((status.parse().ok()?, response)))
    }

    fn resolve(&mut self, node: &'d Json) -> Option<&'d Json> {
        let resolved = self.document.resolve(node);
        if resolved.is_none() {
            self.unread
                .push(unfollowed(text(as_written(node)).unwrap_or_default()));
        }
        resolved
    }

    fn read_parameters(&mut self) {
        let document = self.document;
        // The operation's own parameter replaces the path's of the same name.
        let mut parameters = IndexMap::new();
        for owner in [self.item, self.node] {
            for parameter in document.members(&owner["parameters"]) {
                if let Some(parameter) = self.resolve(parameter)
                    && let Some(key) = text(&parameter["in"]).zip(text(&parameter["name"]))
                {
                    parameters.insert(key, parameter);
                }
            }
        }
        for ((place, name), parameter) in parameters {
            let place = match place {
                "path" => Place::Path,
                "query" => Place::Query,
                "header" if !RESERVED_HEADERS.contains(&name.to_lowercase().as_str()) => {
                    Place::Header
                }
                "cookie" => Place::Cookie,
                _ => continue,
            };
            let separator = match (text(&parameter["style"]), parameter["explode"].as_bool()) {
                _ if place != Place::Query => Some(","),
                (_, Some(true)) => None,
                (Some("spaceDelimited"), _) => Some(" "),
                (Some("pipeDelimited"), _) => Some("|"),
                (Some("tabDelimited"), _) => Some("\t"),
                (_, explode) => explode.map(|_| ","),
            };
            if parameter.get("content").is_some() {
                self.unread
                    .push(format!("`{name}` is a document inside a parameter"));
            }
            self.inputs.push(Input {
                name,
                place,
                is_required: place == Place::Path || parameter["required"] == true,
                separator,
                schema: schema_with_examples(document, parameter),
            });
        }
    }

    fn read_body(&mut self) {
        let document = self.document;
        let Some(body) = self.resolve(&self.node["requestBody"]) else {
            return;
        };
        let offers = document
            .entries(&body["content"])
            .map(|(media_type, content)| {
                let essence = media_type.split(';').next().unwrap_or_default().trim();
                let place = match essence {
                    "application/x-www-form-urlencoded" => Place::Form,
                    "multipart/form-data" => Place::Multipart,
                    "application/json" | "application/*+json" | "*/*" => Place::Json(""),
                    _ if essence.ends_with("json") => Place::Json(media_type),
                    _ => Place::Raw(media_type),
                };
                Input {
                    name: "body",
                    place,
                    // Servers that call a body optional often refuse a request without one.
                    is_required: body["required"] == true || self.writes(),
                    separator: None,
                    schema: schema_with_examples(document, content),
                }
            });
        // Some generators list every encoding for one schema, though only multipart carries a file.
        let takes_file = |input: &Input<'d>| {
            let is_file = |field: Schema<'d>| field.is_binary() || field.item(document).is_binary();
            let mut names = input.schema.properties.keys();
            input.place == Place::Multipart
                && names.any(|name| is_file(input.schema.property(document, name)))
        };
        let chosen = offers.min_by_key(|input| (!takes_file(input), input.place));
        self.inputs.extend(chosen);
    }
}

/// The schema of a parameter or a media type, with the examples that stand beside it.
fn schema_with_examples<'d>(document: &'d Document, owner: &'d Json) -> Schema<'d> {
    let mut schema = Schema::of(document, &[&owner["schema"]]);
    let named = (document.entries(&owner["examples"]))
        .filter_map(|(_, example)| document.resolve(example)?.get("value"));
    schema
        .examples
        .splice(..0, owner.get("example").into_iter().chain(named));
    schema
}

pub(super) fn unfollowed(reference: &str) -> String {
    format!("the reference `{reference}` leads outside the document, or nowhere")
}

impl fmt::Display for Operation<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {:.200}", self.method.to_uppercase(), self.path)
    }
}
