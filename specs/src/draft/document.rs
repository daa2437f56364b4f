//! A parsed OpenAPI document, its references, and the allowance that bounds the work done on it.

use std::{cell::Cell, collections::HashSet};

use serde_json::Value as Json;
use url::Url;

use super::{
    ApiDescription, DraftError, DraftOptions,
    nodes::{LONGEST_CHAIN, LONGEST_TEXT, entries, members, pointer, text},
    swagger,
};
use crate::LoadOptions;

/// Units of work, each about one look at a schema.
const OPERATION_ALLOWANCE: usize = 50_000;
const DOCUMENT_ALLOWANCE: usize = 2_000_000;
/// The rules by which a document's schemas are read.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dialect {
    /// Those of Swagger 2.0 and OpenAPI 3.0, which ignore whatever stands beside a `$ref`.
    OpenApi30,
    /// Those of JSON Schema 2020-12, from OpenAPI 3.1 on.
    JsonSchema,
}

pub(super) struct Document {
    /// In the terms of OpenAPI 3, whatever its version.
    pub root: Json,
    pub dialect: Dialect,
    /// Whether fencepost made it from a recording. No other document may name a variable.
    pub is_recorded: bool,
    allowance: usize,
    /// The names of its schemas, in lower case.
    models: HashSet<String>,
    spent: Cell<usize>,
    spent_before: Cell<usize>,
}

/// Where the requests go.
pub(super) struct Server {
    pub url: Option<Url>,
    /// What goes before every path. A relative server is kept here, where `--url` leaves it alone.
    pub base: String,
}

impl Document {
    pub fn parse(text: &str) -> Result<Self, DraftError> {
        ApiDescription::parse(text).map(Self::of)
    }

    pub fn of(description: ApiDescription) -> Self {
        let allowance = DOCUMENT_ALLOWANCE + description.bytes;
        let is_recorded = description.is_recorded;
        let mut root = description.into_root();
        let version = root["openapi"].to_string().replace('"', "");
        if root.get("openapi").is_none() {
            swagger::upgrade(&mut root);
        }
        let dialect = match version.as_str() {
            "null" | "3" | "3.0" => Dialect::OpenApi30,
            _ if version.starts_with("3.0.") => Dialect::OpenApi30,
            _ => Dialect::JsonSchema,
        };
        let models = entries(&root["components"]["schemas"]).chain(entries(&root["definitions"]));
        let models = models.map(|(name, _)| name.to_lowercase());
        Self {
            dialect,
            is_recorded,
            allowance,
            models: models.collect(),
            root,
            spent: Cell::default(),
            spent_before: Cell::default(),
        }
    }

    pub fn title(&self) -> &str {
        text(&self.root["info"]["title"]).unwrap_or("an API")
    }

    pub fn paths(&self) -> impl Iterator<Item = (&str, &Json)> {
        entries(&self.root["paths"]).filter(|(path, _)| !path.starts_with("x-"))
    }

    /// Whether a schema is called `name`, so that a field of that name may well refer to one.
    pub fn has_model(&self, name: &str) -> bool {
        self.models.contains(&name.to_lowercase().replace('_', ""))
    }

    pub fn server(&self, options: &DraftOptions) -> Server {
        let server = &self.root["servers"][0];
        let mut written = text(&server["url"]).unwrap_or_default().to_owned();
        for (name, variable) in entries(&server["variables"]) {
            if written.len() <= LONGEST_TEXT {
                let default = match &variable["default"] {
                    Json::Number(port) => port.to_string(),
                    other => text(other).unwrap_or_default().to_owned(),
                };
                written = written.replace(&format!("{{{name}}}"), &default);
            }
        }
        let origin = options.fetched_from.as_ref();
        let placeholder = Url::parse("http://localhost").ok();
        let resolved = (origin.or(placeholder.as_ref()))
            .and_then(|from| from.join(&written).ok())
            .filter(|_| !written.is_empty());
        let target = |url: &str| LoadOptions::parse_url(url).ok();
        let (url, base) = if written.contains("//") {
            (resolved.and_then(|url| target(url.as_str())), String::new())
        } else {
            (
                origin.and_then(|url| target(&url.origin().ascii_serialization())),
                resolved.map_or_else(String::new, |url| url.path().trim_end_matches('/').into()),
            )
        };
        Server {
            url: options.url.clone().or(url),
            base,
        }
    }

    /// What may stand before its paths on `target`, the likeliest first.
    pub fn bases(&self, target: &Url) -> Vec<String> {
        let server = self.server(&DraftOptions::default());
        let own = target.path().trim_end_matches('/');
        let named = server
            .url
            .as_ref()
            .map_or(&*server.base, |url| url.path().trim_end_matches('/'));
        if own.ends_with(named) {
            return vec![own.to_owned()];
        }
        // The path of a server elsewhere may be a gateway's, which a local copy lacks.
        let without = server.url.is_some().then(|| own.to_owned());
        let joined = (!named.starts_with(own)).then(|| format!("{own}{named}"));
        joined
            .into_iter()
            .chain([named.to_owned()])
            .chain(without)
            .collect()
    }

    /// What `reference` points at.
    pub fn target(&self, reference: &Json) -> Option<&Json> {
        let target = self.root.pointer(&pointer(reference)?);
        target.filter(|target| !target.is_null())
    }

    /// `node`, or the end of its chain of references.
    pub fn resolve<'d>(&'d self, mut node: &'d Json) -> Option<&'d Json> {
        for _ in 0..LONGEST_CHAIN {
            match node.get("$ref") {
                Some(reference) => node = self.target(reference)?,
                None => return Some(node),
            }
        }
        None
    }

    pub fn spend(&self, units: usize) {
        self.spent.set(self.spent.get().saturating_add(units));
    }

    /// Whether the current operation has used up its allowance.
    pub fn is_spent(&self) -> bool {
        self.spent.get() > OPERATION_ALLOWANCE
    }

    /// Starts on another operation.
    pub fn renew_allowance(&self) -> Result<(), DraftError> {
        let total = self.spent_before.get().saturating_add(self.spent.take());
        self.spent_before.set(total);
        (total <= self.allowance)
            .then_some(())
            .ok_or(DraftError::Expands)
    }

    /// The members of a list, for as long as the allowance lasts.
    pub fn members<'d>(&'d self, node: &'d Json) -> impl Iterator<Item = &'d Json> {
        members(node).take_while(|_| self.affords(1))
    }

    /// The entries of an object, for as long as the allowance lasts.
    pub fn entries<'d>(&'d self, node: &'d Json) -> impl Iterator<Item = (&'d str, &'d Json)> {
        entries(node).take_while(|(name, _)| self.affords(1 + name.len() / 32))
    }

    fn affords(&self, units: usize) -> bool {
        self.spend(units);
        !self.is_spent()
    }
}
