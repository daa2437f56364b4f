//! An operation of the document: its method, its path and the inputs that it takes.

use std::fmt;

use indexmap::IndexMap;
use serde_json::Value as Json;

use super::{
    description::as_written,
    document::Document,
    names::parameters,
    nodes::{FORM, METHODS, entries, text},
    schema::Schema,
};

pub(super) const TOO_LARGE: &str = "its schemas are too large or too deep to search to their end";
/// Headers that OpenAPI describes elsewhere, or that belong to the connection.
const RESERVED_HEADERS: [&str; 5] = [
    "accept",
    "content-type",
    "authorization",
    "content-length",
    "host",
];

pub(super) struct ApiOperation<'d> {
    pub document: &'d Document,
    pub method: &'d str,
    pub path: &'d str,
    /// The path item, which holds this operation and its siblings.
    pub item: &'d Json,
    pub node: &'d Json,
    pub inputs: Vec<OperationInput<'d>>,
    /// The schema of its reply when it succeeds.
    pub reply: Schema<'d>,
    /// The inputs that could not be read.
    pub unread: Vec<String>,
}

/// A parameter, or the body.
pub(super) struct OperationInput<'d> {
    pub name: &'d str,
    pub place: InputPlace<'d>,
    pub is_required: bool,
    /// What stands before the value in a path, as in `;id=7`.
    pub prefix: Option<String>,
    pub schema: Schema<'d>,
    /// The parameter, or the media type of the body.
    node: &'d Json,
}

impl OperationInput<'_> {
    /// What stands between the members of a list, unless the name is repeated for each. In a form, `field` has it.
    pub fn separator_of(&self, field: Option<&str>) -> Option<&'static str> {
        let node = match (self.place, field) {
            (InputPlace::Form, Some(field)) => &self.node["encoding"][field],
            (InputPlace::Query, _) => self.node,
            (place, _) => return (!place.is_body()).then_some(","),
        };
        match (text(&node["style"]), node["explode"].as_bool()) {
            (_, Some(true)) => None,
            (Some("spaceDelimited"), _) => Some(" "),
            (Some("pipeDelimited"), _) => Some("|"),
            (Some("tabDelimited"), _) => Some("\t"),
            (_, explode) => explode.map(|_| ","),
        }
    }
}

/// Where an input goes. The places of a body come first, the most preferred at the top.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum InputPlace<'d> {
    Json(&'d str),
    Form,
    Multipart,
    Raw(&'d str),
    Path,
    Query,
    Header,
    Cookie,
}

impl InputPlace<'_> {
    pub fn is_body(self) -> bool {
        self < Self::Path
    }
}

impl<'d> ApiOperation<'d> {
    /// The operations of a path item, by method. OpenAPI 3.2 has those past the usual ones.
    pub fn all_of(item: &'d Json) -> impl Iterator<Item = (&'d str, &'d Json)> {
        let usual = METHODS
            .into_iter()
            .chain(["query"])
            .filter_map(|method| Some((method, item.get(method)?)));
        let is_token = |method: &str| {
            method.len() < 32
                && method
                    .bytes()
                    .all(|it| it.is_ascii_uppercase() || it == b'-')
        };
        let further =
            entries(&item["additionalOperations"]).filter(move |(method, _)| is_token(method));
        usual.chain(further).filter(|(_, node)| node.is_object())
    }

    pub fn read(
        document: &'d Document,
        method: &'d str,
        path: &'d str,
        item: &'d Json,
        node: &'d Json,
    ) -> Self {
        let mut operation = Self {
            document,
            method,
            path,
            item,
            node,
            inputs: Vec::new(),
            reply: Schema::default(),
            unread: Vec::new(),
        };
        operation.read_parameters();
        operation.read_body();
        operation
            .unread
            .extend(document.is_spent().then(|| TOO_LARGE.to_owned()));
        operation.reply = operation.read_reply().unwrap_or_default();
        operation
    }

    fn read_reply(&self) -> Option<Schema<'d>> {
        let document = self.document;
        let successes = self
            .responses()
            .filter(|(status, _)| (200..300).contains(status));
        let mut contents =
            successes.filter_map(|(_, response)| Some(&document.resolve(response)?["content"]));
        let is_json =
            |(media_type, _): &(&str, &Json)| media_type.contains("json") || *media_type == "*/*";
        let (_, json) = contents.find_map(|content| document.entries(content).find(is_json))?;
        Some(Schema::of(document, &[&document.resolve(json)?["schema"]]))
    }

    /// Whether it only looks.
    pub fn reads(&self) -> bool {
        ["get", "head", "options", "query"].contains(&self.method)
    }

    /// Whether it may create or change data.
    pub fn writes(&self) -> bool {
        !self.reads() && self.method != "delete"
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
        let mut declared = IndexMap::new();
        for owner in [self.item, self.node] {
            for parameter in document.members(&owner["parameters"]) {
                if let Some(parameter) = self.resolve(parameter)
                    && let Some((place, name)) =
                        text(&parameter["in"]).zip(text(&parameter["name"]))
                {
                    let key = if place == "header" {
                        name.to_lowercase()
                    } else {
                        name.to_owned()
                    };
                    declared.insert((place, key), (name, parameter));
                }
            }
        }
        for name in parameters(self.path) {
            declared
                .entry(("path", name.to_owned()))
                .or_insert((name, &Json::Null));
        }
        for ((place, key), (name, parameter)) in declared {
            let place = match place {
                "path" => InputPlace::Path,
                "query" => InputPlace::Query,
                "header" if !RESERVED_HEADERS.contains(&key.as_str()) => InputPlace::Header,
                "cookie" => InputPlace::Cookie,
                "querystring" => {
                    self.read_query_string(name, parameter);
                    continue;
                }
                _ => continue,
            };
            if parameter.get("content").is_some() {
                self.unread
                    .push(format!("`{name}` is a document inside a parameter"));
            }
            self.inputs.push(OperationInput {
                name,
                place,
                is_required: place == InputPlace::Path || parameter["required"] == true,
                prefix: match text(&parameter["style"]) {
                    Some("label") => Some(".".to_owned()),
                    Some("matrix") => Some(format!(";{name}=")),
                    _ => None,
                },
                schema: schema_with_examples(document, parameter),
                node: parameter,
            });
        }
    }

    /// In OpenAPI 3.2, one parameter may stand for the whole query, as a form.
    fn read_query_string(&mut self, name: &str, parameter: &'d Json) {
        let document = self.document;
        let Some(form) = parameter["content"]
            .get(FORM)
            .and_then(|form| document.resolve(form))
        else {
            return self
                .unread
                .push(format!("`{name}` is a document inside the query"));
        };
        let schema = schema_with_examples(document, form);
        self.inputs
            .extend(schema.properties.keys().map(|name| OperationInput {
                name,
                place: InputPlace::Query,
                is_required: schema.required.contains(name),
                prefix: None,
                schema: schema.property(document, name),
                node: &form["encoding"][name],
            }));
    }

    fn read_body(&mut self) {
        let document = self.document;
        let Some(body) = self.resolve(&self.node["requestBody"]) else {
            return;
        };
        let offers = document
            .entries(&body["content"])
            .map(|(media_type, content)| {
                let content = document.resolve(content).unwrap_or(content);
                let essence = media_type.split(';').next().unwrap_or_default().trim();
                let place = match essence {
                    FORM => InputPlace::Form,
                    "multipart/form-data" => InputPlace::Multipart,
                    "application/json" | "application/*+json" | "*/*" => InputPlace::Json(""),
                    _ if essence.ends_with("json") => InputPlace::Json(media_type),
                    _ => InputPlace::Raw(media_type),
                };
                OperationInput {
                    name: "body",
                    place,
                    // Servers that call a body optional often refuse a request without one.
                    is_required: body["required"] == true || self.writes(),
                    prefix: None,
                    schema: schema_with_examples(document, content),
                    node: content,
                }
            });
        // Some generators list every encoding for one schema, though only multipart carries a file.
        let takes_file = |input: &OperationInput<'d>| {
            let is_file = |field: Schema<'d>| field.is_binary() || field.item(document).is_binary();
            let mut names = input.schema.properties.keys();
            input.place == InputPlace::Multipart
                && names.any(|name| is_file(input.schema.property(document, name)))
        };
        let chosen = offers.min_by_key(|input| (!takes_file(input), input.place));
        let is_a_stream = chosen
            .as_ref()
            .is_some_and(|input| input.node.get("itemSchema").is_some());
        (self.unread).extend(is_a_stream.then(|| "its body is a stream of items".to_owned()));
        self.inputs.extend(chosen);
    }
}

/// The schema of a parameter or a media type, with the examples that stand beside it.
fn schema_with_examples<'d>(document: &'d Document, owner: &'d Json) -> Schema<'d> {
    let mut schema = Schema::of(document, &[&owner["schema"]]);
    let named = (document.entries(&owner["examples"]))
        .filter_map(|(_, example)| document.resolve(example))
        .filter_map(|example| example.get("dataValue").or(example.get("value")));
    schema
        .examples
        .splice(..0, owner.get("example").into_iter().chain(named));
    schema
}

pub(super) fn unfollowed(reference: &str) -> String {
    format!("the reference `{reference}` leads outside the document, or nowhere")
}

impl fmt::Display for ApiOperation<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {:.200}", self.method.to_uppercase(), self.path)
    }
}
