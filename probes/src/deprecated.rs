//! Names that a release had, kept so that programs written against it still build.

/// The former name of [`GuardResult`](crate::GuardResult).
#[deprecated(note = "use `GuardResult`")]
pub type Fate = crate::GuardResult;
