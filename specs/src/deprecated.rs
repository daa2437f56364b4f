//! Names that a release had, kept so that programs written against it still build.

/// The former name of [`TargetConfig`](crate::TargetConfig).
#[deprecated(note = "use `TargetConfig`")]
pub type Setting = crate::TargetConfig;
