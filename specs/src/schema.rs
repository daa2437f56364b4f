//! The JSON Schema of a spec, for editors. The loader has the last word.

/// The JSON Schema of a spec.
pub const SCHEMA: &str = include_str!("../spec.schema.json");
