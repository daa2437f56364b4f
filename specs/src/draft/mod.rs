//! Drafts a spec from an OpenAPI document: text in, text out, with no file or network in between.
//!
//! Each operation is searched for bounded values. A value's bounds become the keys of a limit, and
//! the rest of the request is filled with valid samples. Whatever would have to be guessed is a
//! gap, and turns that limit into an `[[untested]]` entry.

mod api;
mod bounds;
mod conditions;
mod description;
mod discovery;
mod document;
mod documented;
mod fill;
mod leaf;
mod names;
mod nodes;
mod operation;
mod parents;
mod pattern;
mod probe;
mod range;
mod record;
mod recording;
mod request;
mod sample;
mod schema;
mod security;
mod sites;
mod swagger;
#[cfg(test)]
mod tests;
mod write;

use url::Url;

use api::{Api, OperationId};
pub use description::ApiDescription;
pub use discovery::{
    ApiReply, Discovery, DiscoveryOptions, Exploration, Preview, ProbeFinding, Transport,
};
use document::Document;
pub use documented::{
    BrokenReference, DocumentedApi, DocumentedOperation, DocumentedResponse, MissingExample,
    is_json,
};
use operation::{ApiOperation, TOO_LARGE};
pub use recording::{LARGEST_RECORDING, RecordingError};
use request::{Requests, SignIn};
use sites::ValueSlot;
use write::SpecWriter;

/// The size in bytes of the largest document that is read.
pub const LARGEST_DOCUMENT: u64 = 32 << 20;

/// What a draft needs to know besides the document.
#[derive(Clone, Debug, Default)]
pub struct DraftOptions {
    /// The tester's name, which decides how long `unique` is.
    pub tester: String,
    /// The target, instead of the document's server.
    pub url: Option<Url>,
    /// Where the document was fetched from. A relative server is relative to this.
    pub fetched_from: Option<Url>,
}

/// A spec, and what its user should know before running it.
#[derive(Clone, Debug, Default)]
pub struct Draft {
    /// The spec, as TOML.
    pub text: String,
    /// The target's address, if one is known.
    pub url: Option<Url>,
    /// How many limits are ready to run.
    pub limits: usize,
    /// How many `[[untested]]` entries there are.
    pub untested: usize,
    /// The probes that create or change data and have no `undo`.
    pub leave_data: Vec<String>,
    /// The variables that hold credentials.
    pub credentials: Vec<String>,
}

/// Why a document gives no draft.
#[derive(Debug, thiserror::Error)]
pub enum DraftError {
    /// It is past [`LARGEST_DOCUMENT`].
    #[error("a document can be at most {} MiB", LARGEST_DOCUMENT >> 20)]
    TooLarge,
    /// It cannot be parsed.
    #[error("it is not valid JSON or YAML: {0}")]
    Syntax(String),
    /// It is something else.
    #[error("it is not an OpenAPI document: it has no `openapi` or `swagger` version")]
    NotOpenApi,
    /// It is in a version that is not read.
    #[error("it is {0}, and fencepost reads Swagger 2.0 and OpenAPI 3; convert it first")]
    Version(String),
    /// Its schemas multiply out to more than is searched or written.
    #[error("its schemas expand to too much; draft from a document with fewer paths")]
    Expands,
}

/// Drafts a limit for every bounded value of every request in `document`.
pub fn draft(document: &str, options: &DraftOptions) -> Result<Draft, DraftError> {
    draft_document(&Document::parse(document)?, options)
}

/// The same as [`draft`], for a description that may have further files.
pub fn draft_from(
    description: ApiDescription,
    options: &DraftOptions,
) -> Result<Draft, DraftError> {
    draft_document(&Document::of(description), options)
}

fn draft_document(document: &Document, options: &DraftOptions) -> Result<Draft, DraftError> {
    let server = document.server(options);
    let mut writer = SpecWriter::default();
    let api = Api::of(document, |_| true)?;
    let requests = Requests {
        api: &api,
        base: server.base,
        sign_in: SignIn::ByScheme,
    };
    for path in &api.unread {
        writer.untested(path, "its `$ref` leads outside the document, or nowhere")?;
    }
    for operation in api.operations.iter().enumerate() {
        document.renew_allowance()?;
        draft_operation(&requests, operation, options, &mut writer)?;
    }
    Ok(writer.finish(document.title(), server.url))
}

fn draft_operation<'d>(
    requests: &Requests<'_, 'd>,
    (id, operation): (OperationId, &ApiOperation<'d>),
    options: &DraftOptions,
    writer: &mut SpecWriter,
) -> Result<(), DraftError> {
    let found = sites::search(operation, ValueSlot::is_bounded);
    for (name, reason) in &found.left_out {
        writer.untested(&format!("{operation} {name}"), reason)?;
    }
    for site in &found.sites {
        let name = format!("{operation} {}", site.name);
        let bounds = bounds::of(site, operation, options);
        for reason in &bounds.left_out {
            writer.untested(&name, reason)?;
        }
        if bounds.keys.is_empty() {
            continue;
        }
        if operation.method == "delete" {
            writer.untested(&name, "it would delete data, so no probe is drafted")?;
            continue;
        }
        let probe = probe::of(requests, (id, operation), site, bounds, options);
        if operation.document.is_spent() {
            break;
        }
        writer.probe(&name, probe)?;
    }
    let cut_short = (found.is_cut_short || operation.document.is_spent()).then_some(TOO_LARGE);
    for reason in found.unread.iter().map(String::as_str).chain(cut_short) {
        writer.untested(&operation.to_string(), reason)?;
    }
    Ok(())
}
