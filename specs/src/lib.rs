//! The spec language: loading, validation with source spans, and rendering a step.
//!
//! Each part of a spec is read twice by the same code. At load it is checked, with whatever is
//! constant filled in; when its turn comes it is read again with the captures made so far.

mod assignment;
mod deprecated;
mod draft;
mod expect;
mod hosts;
mod load;
mod probe;
mod read;
mod relocation;
mod saved;
mod schema;
mod step;
mod target_config;
mod template;
mod value;

pub use assignment::Assignment;
pub use deprecated::*;
pub use draft::{
    ApiDescription, Draft, DraftError, DraftOptions, LARGEST_DOCUMENT, draft, draft_from,
};
pub use draft::{
    ApiReply, Discovery, DiscoveryOptions, Exploration, LARGEST_RECORDING, Preview, ProbeFinding,
    RecordingError, Transport,
};
pub use draft::{
    BrokenReference, DocumentedApi, DocumentedOperation, DocumentedResponse, MissingExample,
    is_json,
};
pub use expect::{Clause, Expectation, Path, Statuses, Subject, Test};
pub use hosts::{ForbiddenHost, Hosts};
pub use load::{LoadOptions, Spec, Untested, load};
pub use probe::*;
pub use read::{Deferred, Location, Problem, Spend, Uses, Vars};
pub use relocation::Relocation;
pub use saved::Undo;
pub use schema::SCHEMA;
pub use step::*;
pub use target_config::{Commands, HttpVersion, Identity, LogSource, Start, TargetConfig, Trust};
pub use template::{Names, Scope, TemplateSecret, forged, random_text};
pub use value::{Series, Stretch, Text, Value};

/// The example specs that need nothing but the practice app, by their path in the team's folder.
pub const EXAMPLES: &[(&str, &str)] = &[
    ("limits.toml", include_str!("../examples/team/limits.toml")),
    (
        "security.toml",
        include_str!("../examples/team/security.toml"),
    ),
    (
        "shared/account.toml",
        include_str!("../examples/team/shared/account.toml"),
    ),
];

/// The example of an outage, which starts a practice app of its own.
pub const OUTAGE_EXAMPLE: &str = include_str!("../examples/outage/practice.toml");
