//! What sort of answer a step got. Its driver decides that, so nothing else needs to know a protocol's numbers.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What an answer means in its own protocol, before any expectation is held against it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ResponseClass {
    /// It was done: a 2xx, exit code 0, or a step that was carried out.
    Succeeded,
    /// It will be looked at later: a 202.
    Queued,
    /// The answer is elsewhere: a 3xx.
    Redirected,
    /// The request is turned down: a 4xx that has no class of its own.
    Refused,
    /// The caller may not do this: a 403.
    Forbidden,
    /// There is nothing at this address for this method: a 404 or a 405.
    NotFound,
    /// The caller is not signed in: a 401.
    Unauthenticated,
    /// The caller has asked too often: a 429.
    Throttled,
    /// A program ran and its answer is no, as when a search finds nothing.
    Negative,
    /// A program could not do its work.
    Errored,
    /// The service takes no work now, and says when to come back: a 503 with `Retry-After`.
    RetryLater,
    /// The service, or a proxy before it, cannot take work now: a 502, 503, 504 or 507.
    Unavailable,
    /// The server does not know this way of asking: a 501.
    Unsupported,
    /// It crashed, and its status says so: any other 5xx, or a program ended by a signal.
    Crashed,
    /// A program printed a crash report, under an exit code that could also mean no.
    Traceback,
}

/// The coarser class that `exchanges.jsonl` records.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Class {
    /// A status below 400, exit code 0, or a step that was carried out.
    Succeeded,
    /// A plain no.
    Refused,
    /// A no that is about the caller rather than the request: a 401 or a 429.
    Denied,
    /// A program could not do its work.
    Errored,
    /// A 5xx, or a program ended by a signal or a traceback.
    Crashed,
}

impl ResponseClass {
    /// Whether the target raised no objection.
    pub fn is_success(self) -> bool {
        Class::from(self) == Class::Succeeded
    }

    /// Whether the target itself failed.
    pub fn is_failure(self) -> bool {
        Class::from(self) == Class::Crashed
    }

    /// Whether the target takes no work just now, which may pass.
    pub fn is_busy(self) -> bool {
        matches!(self, Self::RetryLater | Self::Unavailable)
    }

    /// Whether it is a no about the caller, which says nothing about what was asked.
    pub fn is_about_the_caller(self) -> bool {
        Class::from(self) == Class::Denied
    }
}

impl From<ResponseClass> for Class {
    fn from(class: ResponseClass) -> Self {
        use ResponseClass::*;
        match class {
            Succeeded | Queued | Redirected => Self::Succeeded,
            Refused | Forbidden | NotFound | Negative => Self::Refused,
            Unauthenticated | Throttled => Self::Denied,
            Errored => Self::Errored,
            RetryLater | Unavailable | Unsupported | Crashed | Traceback => Self::Crashed,
        }
    }
}

impl From<Class> for ResponseClass {
    fn from(class: Class) -> Self {
        match class {
            Class::Succeeded => Self::Succeeded,
            Class::Refused => Self::Refused,
            Class::Denied => Self::Unauthenticated,
            Class::Errored => Self::Errored,
            Class::Crashed => Self::Crashed,
        }
    }
}
