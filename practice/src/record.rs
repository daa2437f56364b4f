//! What the app saw of its clients, so that a script can be judged by more than its own word.

use std::collections::BTreeSet;

use crate::Limit;

/// What clients have done since the app started.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Record {
    /// Every size that was tried against a limit, accepted or not, in the limit's declared unit.
    /// For a count of attempts the size is the attempt's number, starting from 1.
    pub sent: BTreeSet<(Limit, u64)>,
    /// The emails that signed up, oldest first.
    pub signed_up: Vec<String>,
    /// The emails of the users that exist now, apart from the seeded admin.
    pub users_left: Vec<String>,
}
