//! Names that a release had, kept so that programs written against it still build.

/// The former name of [`FinishedProcess`](crate::FinishedProcess).
#[deprecated(note = "use `FinishedProcess`")]
pub type Errand = crate::FinishedProcess;

/// The former name of [`SendOptions`](crate::SendOptions).
#[deprecated(note = "use `SendOptions`")]
pub type Manner = crate::SendOptions;
