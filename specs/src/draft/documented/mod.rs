//! What an API description promises: which operation a request is, and how that may answer.

mod examples;
mod json_schema;
mod paths;

use std::fmt;

use serde_json::Value as Json;
use url::Url;

use super::{
    ApiDescription,
    document::Document,
    names::matches_glob,
    nodes::{METHODS, entries},
};
pub use examples::MissingExample;
pub use json_schema::BrokenReference;
use paths::PathTemplate;

/// The operations of an API description, with their responses and examples.
pub struct DocumentedApi {
    document: Document,
    operations: Vec<DocumentedOperation>,
}

/// One method of one path.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct DocumentedOperation {
    method: &'static str,
    path: String,
    template: PathTemplate,
}

/// What an operation says of one status.
#[derive(Clone, Copy)]
pub struct DocumentedResponse<'d> {
    document: &'d Document,
    node: &'d Json,
}

impl DocumentedApi {
    /// Lists the operations of `description`.
    pub fn new(description: ApiDescription) -> Self {
        let document = Document::of(description);
        let operations = document.paths().flat_map(|(path, item)| {
            let item = document.resolve(item).unwrap_or(item);
            let methods = METHODS
                .into_iter()
                .filter(|method| item[method].is_object());
            methods.map(|method| DocumentedOperation {
                method,
                path: path.to_owned(),
                template: PathTemplate::new(path),
            })
        });
        Self {
            operations: operations.collect(),
            document,
        }
    }

    /// Every operation, in the document's order.
    pub fn operations(&self) -> &[DocumentedOperation] {
        &self.operations
    }

    /// What may stand before its paths on `target`, the likeliest first.
    pub fn bases(&self, target: &Url) -> Vec<String> {
        self.document.bases(target)
    }

    /// The operation that a request is. As in OpenAPI, a path that is written out goes before a template.
    pub fn find(&self, method: &str, path: &str) -> Option<&DocumentedOperation> {
        let segments = paths::segments(path)?;
        let operations = self.operations.iter().rev();
        operations
            .filter(|it| it.method.eq_ignore_ascii_case(method) && it.template.matches(&segments))
            .max_by_key(|it| it.template.specificity())
    }

    /// The statuses that `operation` lists, as they are written.
    pub fn statuses(&self, operation: &DocumentedOperation) -> Vec<&str> {
        let listed = entries(self.responses(operation)).map(|(status, _)| status);
        listed.filter(|status| !status.starts_with("x-")).collect()
    }

    /// What `operation` says of `status`: by its number, by a range such as `4XX`, or by `default`.
    pub fn response(
        &self,
        operation: &DocumentedOperation,
        status: i32,
    ) -> Option<DocumentedResponse<'_>> {
        let keys = [
            status.to_string(),
            format!("{}XX", status / 100),
            "default".to_owned(),
        ];
        let node = keys.iter().find_map(|key| {
            entries(self.responses(operation)).find(|(listed, _)| listed.eq_ignore_ascii_case(key))
        });
        node.map(|(_, node)| DocumentedResponse {
            document: &self.document,
            node,
        })
    }

    fn item(&self, operation: &DocumentedOperation) -> &Json {
        let item = &self.document.root["paths"][&operation.path];
        self.document.resolve(item).unwrap_or(item)
    }

    fn responses(&self, operation: &DocumentedOperation) -> &Json {
        &self.item(operation)[operation.method]["responses"]
    }
}

impl DocumentedOperation {
    /// Whether `glob` matches its "METHOD /path". Only `*` is special, and it crosses slashes.
    pub fn matches(&self, glob: &str) -> bool {
        matches_glob(glob, &self.to_string())
    }

    /// Whether it is a GET.
    pub fn is_get(&self) -> bool {
        self.method == "get"
    }

    /// Whether a part of its path is a parameter.
    pub fn has_path_parameter(&self) -> bool {
        self.path.contains('{')
    }
}

impl fmt::Display for DocumentedOperation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {:.1000}", self.method.to_uppercase(), self.path)
    }
}

impl DocumentedResponse<'_> {
    /// The schema for a body of `media_type`, as JSON Schema 2020-12 that stands by itself.
    ///
    /// A body that is not JSON gets one only if JSON is all that the response may be.
    pub fn schema(self, media_type: &str) -> Result<Option<Json>, BrokenReference> {
        let response = self
            .document
            .resolve(self.node)
            .ok_or_else(|| BrokenReference::at(self.node))?;
        let offers: Vec<_> = entries(&response["content"])
            .map(|(name, offer)| (essence(name), offer))
            .collect();
        let named = |wanted: &str| offers.iter().find(|(name, _)| name == wanted);
        let any_json = || offers.iter().find(|(name, _)| is_json(name));
        let offer = if is_json(media_type) {
            named(media_type)
                .or_else(any_json)
                .or(named("application/*"))
                .or(named("*/*"))
        } else {
            any_json().filter(|_| offers.iter().all(|(name, _)| is_json(name)))
        };
        let schema = offer.and_then(|(_, offer)| offer.get("schema"));
        schema
            .map(|schema| json_schema::of_reply(self.document, schema))
            .transpose()
    }
}

/// Whether a media type, in lower case and without parameters, is one JSON text.
pub fn is_json(media_type: &str) -> bool {
    media_type.ends_with("/json") || media_type.ends_with("+json")
}

fn essence(media_type: &str) -> String {
    media_type
        .split(';')
        .next()
        .unwrap_or_default()
        .trim()
        .to_lowercase()
}
