//! Names that a release had, kept so that programs written against it still build.

/// The former name of [`RunResult`](crate::RunResult).
#[deprecated(note = "use `RunResult`")]
pub type Standing = crate::RunResult;
