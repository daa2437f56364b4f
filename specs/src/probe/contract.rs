//! `[[contract]]`: the API's description tells the truth.

use std::{
    fs,
    io::{self, Read as _},
    path::{Path, PathBuf},
    sync::Arc,
};

use serde_json::{Value as Json, json};
use url::Url;

use super::{Kind, Phase, Prelude, Promise};
use crate::{
    Address, ApiDescription, DraftError, LARGEST_DOCUMENT, Location, Problem, Scope, Steps,
    TargetConfig,
    read::{Content, Entry, KeySet, Node, Read, Reader, Table, keys},
};

/// A promise that the target behaves as its OpenAPI document says.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Contract {
    /// Where the document is.
    pub document: DocumentPlace,
    /// Globs of the operations, other than GETs, whose examples may be sent.
    pub tried: Vec<String>,
    /// The target's address.
    pub target: Url,
    setting: Arc<TargetConfig>,
    location: Location,
}

/// Where an OpenAPI document is.
#[derive(Clone, Debug)]
pub enum DocumentPlace {
    /// In a file.
    File(PathBuf),
    /// On the target.
    Target(Url),
}

/// Why a file gives no API description.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum DocumentError {
    /// It cannot be opened, or is not text.
    #[error("{0}")]
    Unreadable(#[from] io::Error),
    /// It is not an API description.
    #[error("{0}")]
    Invalid(#[from] DraftError),
}

const KEYS: KeySet = keys! { "contract":
    /// The OpenAPI document: a file beside the spec or, with a leading /, a path on the target.
    openapi (required): Text,
    /// Globs such as "POST /notes" for the operations, other than GETs, whose examples are sent too.
    try: OneOrMany(&Text),
};

pub(super) const KIND: Kind = Kind {
    about: "The API's description tells the truth.",
    keys: &KEYS,
    phase: Phase::Last,
    case_names: &[],
    read,
};

fn read(table: &mut Table<'_>, _: &Prelude, reader: &mut Reader) -> Option<Promise> {
    let tried = table.optional("try", reader).unwrap_or_default();
    let node = table.required_node("openapi")?;
    let written: String = reader.now(node)?;
    let Some(target) = reader.setting.url.clone() else {
        reader
            .problem(
                node,
                "a contract is about one target, and this spec names none",
            )
            .help("add `url` under [target], or give --url");
        return None;
    };
    let document = if written.starts_with('/') {
        let path = Node::literal(&written, node.location.clone());
        DocumentPlace::Target(Address::read(&path, reader)?.to_url())
    } else {
        DocumentPlace::File(reader.setting.folder.join(&written))
    };
    if let DocumentPlace::File(path) = &document
        && reader.is_checking()
        && let Err(error) = Contract::read_document(path)
    {
        reader
            .problem(node, format!("cannot read `{written}`: {error}"))
            .help("name a file from the spec's folder, or a path on the target that starts with /");
    }
    Some(Promise::Contract(Box::new(Contract {
        document,
        tried,
        target,
        setting: Arc::clone(&reader.setting),
        location: node.location.clone(),
    })))
}

impl Contract {
    /// The document at `path`, with the files beside it that it refers to.
    pub fn read_document(path: &Path) -> Result<ApiDescription, DocumentError> {
        let mut description = ApiDescription::parse(&read_text(path)?)?;
        while let Some(name) = description.missing_file() {
            let text = read_text(&path.with_file_name(name)).ok();
            description.add_file(text.as_deref())?;
        }
        Ok(description)
    }

    /// The step that fetches `url` with the tester's credentials.
    pub fn fetching(&self, url: &Url, scope: &Scope) -> Result<Steps, Problem> {
        self.step(&json!({ "get": url.as_str(), "follow": true }), scope)
    }

    /// The step that has these `keys`. No text in them is taken for a template.
    pub fn step(&self, keys: &Json, scope: &Scope) -> Result<Steps, Problem> {
        let literal = |text: &str| Node::literal(text, self.location.clone());
        let keys = keys.as_object().into_iter().flatten();
        let entries = keys.map(|(key, value)| Entry {
            key: literal(key),
            value: value.as_str().map_or_else(
                || Node {
                    content: Content::Constant(value.into()),
                    location: self.location.clone(),
                },
                literal,
            ),
        });
        let step = literal("").with_entries(entries);
        self.setting.render(scope, &step, Steps::read)
    }
}

/// Reads one byte too many of a large file, so that its parser refuses it.
fn read_text(path: &Path) -> io::Result<String> {
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a file"));
    }
    io::read_to_string(fs::File::open(path)?.take(LARGEST_DOCUMENT + 1))
}
