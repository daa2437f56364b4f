//! An API description as it is read: one document, and the files beside it that it refers to.
//!
//! The caller opens the files. Each becomes a part of the document, and its references are rewritten to match.

use indexmap::IndexSet;
use percent_encoding::percent_decode_str;
use serde_json::{Value as Json, json};
use url::Url;

use super::{DraftError, LARGEST_DOCUMENT};

/// The key under which the other files are kept, by number.
const FILES: &str = "x-fencepost-files";
/// Stands for the document's folder. Nobody can name it, so a reference that leaves it does not come back.
const FOLDER: &str = "file:///4f1c9b7e/";
const MOST_FILES: usize = 5000;

/// A Swagger 2.0 or OpenAPI 3 document.
#[derive(Clone, Debug)]
pub struct ApiDescription {
    pub(super) root: Json,
    pub(super) bytes: usize,
    pub(super) is_recorded: bool,
    pub(super) credentials: RecordedCredentials,
    /// The files that are referred to, in the order in which they are asked for.
    files: IndexSet<String>,
    contents: Vec<Json>,
}

impl ApiDescription {
    /// Reads a document in JSON or YAML.
    pub fn parse(text: &str) -> Result<Self, DraftError> {
        let mut description = Self::of(parse(text)?, text.len());
        let version = |key: &str| Some(description.root.get(key)?.to_string().replace('"', ""));
        let is = |version: &str, major: &str| version.split('.').next() == Some(major);
        match (version("openapi"), version("swagger")) {
            (Some(version), _) if is(&version, "3") => {}
            (None, Some(version)) if is(&version, "2") => {}
            (Some(version), _) => {
                return Err(DraftError::Version(format!("OpenAPI {version:.20}")));
            }
            (_, Some(version)) => {
                return Err(DraftError::Version(format!("Swagger {version:.20}")));
            }
            (None, None) => return Err(DraftError::NotOpenApi),
        }
        redirect(&mut description.root, None, &mut description.files);
        Ok(description)
    }

    pub(super) fn of(root: Json, bytes: usize) -> Self {
        Self {
            root,
            bytes,
            is_recorded: false,
            credentials: RecordedCredentials::default(),
            files: IndexSet::new(),
            contents: Vec::new(),
        }
    }

    /// The next file that it refers to and does not have, as a path below the document's folder.
    pub fn missing_file(&self) -> Option<&str> {
        self.files
            .get_index(self.contents.len())
            .map(String::as_str)
    }

    /// Takes the text of the [missing file](Self::missing_file). With none, references to it lead nowhere.
    pub fn add_file(&mut self, text: Option<&str>) -> Result<(), DraftError> {
        self.bytes += text.map_or(0, str::len);
        if self.bytes as u64 > LARGEST_DOCUMENT {
            return Err(DraftError::TooLarge);
        }
        let mut content = text.map(parse).transpose()?.unwrap_or_default();
        redirect(&mut content, Some(self.contents.len()), &mut self.files);
        self.contents.push(content);
        Ok(())
    }

    /// The document with its files inside it.
    pub(super) fn into_root(mut self) -> Json {
        if let Some(root) = self.root.as_object_mut() {
            root.insert(FILES.to_owned(), self.contents.into());
        }
        self.root
    }
}

/// The `$ref` of `node`, as its author wrote it.
pub(super) fn as_written(node: &Json) -> &Json {
    node.get("x-fencepost-ref").unwrap_or(&node["$ref"])
}

pub(super) fn parse(text: &str) -> Result<Json, DraftError> {
    if text.len() as u64 > LARGEST_DOCUMENT {
        return Err(DraftError::TooLarge);
    }
    // Without aliases a node takes a few bytes, so only a document that multiplies gets past this.
    let most_nodes = 1_000_000 + text.len() / 2;
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! {
            max_nodes: most_nodes,
            max_events: 2 * most_nodes,
            enforce_alias_anchor_ratio: false,
        },
        duplicate_keys: serde_saphyr::options::DuplicateKeyPolicy::LastWins,
        non_finite_float_policy: serde_saphyr::options::NonFiniteFloatPolicy::AsString,
        strict_booleans: true,
        with_snippet: false,
    };
    // JSON is nearly YAML, but may hold control characters that YAML forbids.
    serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .or_else(|_| serde_saphyr::from_str_with_options(text, options))
        .map_err(|error| DraftError::Syntax(error.to_string()))
}

/// Points each reference in `node`, which is in the file of that `number`, to where its target will be.
fn redirect(node: &mut Json, number: Option<usize>, files: &mut IndexSet<String>) {
    match node {
        Json::Array(members) => members
            .iter_mut()
            .for_each(|it| redirect(it, number, files)),
        Json::Object(entries) => {
            entries
                .values_mut()
                .for_each(|it| redirect(it, number, files));
            if let Some(Json::String(written)) = entries.get("$ref").cloned()
                && let Some(reference) = redirected(&written, number, files)
            {
                entries.insert("$ref".to_owned(), reference.into());
                entries.insert("x-fencepost-ref".to_owned(), json!(written));
            }
        }
        _ => {}
    }
}

fn redirected(
    written: &str,
    number: Option<usize>,
    files: &mut IndexSet<String>,
) -> Option<String> {
    let (file, pointer) = written.split_once('#').unwrap_or((written, ""));
    let number = if file.is_empty() {
        number?
    } else {
        let own = number.and_then(|number| files.get_index(number));
        let base = Url::parse(FOLDER)
            .ok()?
            .join(own.map_or("", String::as_str))
            .ok()?;
        let url = base.join(file).ok()?;
        let path = percent_decode_str(url.as_str().strip_prefix(FOLDER)?)
            .decode_utf8()
            .ok()?;
        let leaves = path
            .split(['/', '\\'])
            .any(|part| part == ".." || part.is_empty());
        (!leaves && files.len() < MOST_FILES).then(|| files.insert_full(path.into_owned()).0)?
    };
    Some(format!("#/{FILES}/{number}{pointer}"))
}

/// The credentials of a recording.
#[derive(Clone, Debug, Default)]
pub(super) struct RecordedCredentials {
    /// The headers that signed its last requests in.
    pub headers: Vec<(String, String)>,
    /// Every secret in it, by the variable that stands for it.
    pub values: Vec<(String, String)>,
}
