//! What was seen of one run of a script, apart from its own word.

use std::collections::{BTreeMap, BTreeSet};

use fencepost_evidence::{Masker, RelayedRequest};
use rust_decimal::Decimal;

use super::Transcript;
use crate::{StepError, StepResult, expect::objections};

/// One run of a script, against an app of its own.
#[derive(Debug)]
#[non_exhaustive]
pub struct ScriptRun {
    /// What it said.
    pub transcript: Transcript,
    /// What it did.
    pub app: AppRecord,
}

/// What a script did to the app.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct AppRecord {
    /// Its requests, in the order in which they arrived.
    pub requests: Vec<RelayedRequest>,
    /// For each probe, the sizes that the app accepted or refused. An attempt's size is its number.
    pub sizes: BTreeMap<String, BTreeSet<Decimal>>,
    /// For each budget, the field of a request by which the app seems to count attempts, if there is one.
    pub caller_fields: BTreeMap<String, String>,
    /// The statuses with which the app refuses a caller who has made too many attempts.
    pub lock_statuses: BTreeSet<u16>,
    /// What the app held after the script.
    pub leftovers: Leftovers,
    /// What it held while a tester's data existed, which is the control for that.
    pub in_use: Leftovers,
    /// The names under which the script signed up, where the app tells.
    pub accounts: Vec<String>,
}

/// Whether an app holds a tester's data.
#[derive(Clone, Debug, PartialEq)]
pub enum Leftovers {
    /// It holds none.
    None,
    /// It does; the text says what was found.
    Found(String),
    /// There is no telling, for this reason.
    Unknown(String),
}

impl Default for Leftovers {
    fn default() -> Self {
        Self::Unknown("nothing looked for what was left".to_owned())
    }
}

impl AppRecord {
    /// Whether the script got as far as to make something that it could leave behind.
    pub fn has_made_anything(&self) -> bool {
        let writes = |it: &RelayedRequest| {
            !it.route.starts_with("GET ") && it.status.is_some_and(|status| status < 400)
        };
        self.requests.iter().any(writes) || self.sizes.values().any(|sizes| !sizes.is_empty())
    }
}

impl ScriptRun {
    /// A run that said and did this.
    pub fn new(transcript: Transcript, app: AppRecord) -> Self {
        Self { transcript, app }
    }
}

impl Leftovers {
    /// What the answer to an assignment's `clean` shows. A crash or a lock shows nothing.
    pub fn of(answer: Result<StepResult, StepError>, masker: &Masker) -> Self {
        let result = match answer {
            Ok(result) if result.went_well() => return Self::None,
            Ok(result) => result,
            Err(error) => return Self::Unknown(masker.mask(&error.reason)),
        };
        let class = result.observation.response_class();
        let got = format!("the check for a clean app got {}", result.exchange.reply);
        match &result.expected {
            _ if class.is_none_or(|it| it.is_failure() || it.is_about_the_caller()) => {
                Self::Unknown(got)
            }
            Some(expected) => {
                let missed = objections(expected, &result.observation, masker);
                Self::Found(format!(
                    "the check for a clean app expected {}",
                    missed.join(", ")
                ))
            }
            None => Self::Found(got),
        }
    }
}
