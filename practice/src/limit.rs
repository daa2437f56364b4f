//! The limits that the app promises.

use crate::Options;

/// One of the app's limits. All are upper bounds, except for [`Limit::Password`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, clap::ValueEnum)]
pub enum Limit {
    /// Characters in a night's notes
    Notes,
    /// Events in one request
    Events,
    /// Bytes in an uploaded file
    Upload,
    /// Bytes in a night's details, as compact JSON
    Details,
    /// Levels of nesting in a night's details
    Depth,
    /// Hours slept in a night
    Hours,
    /// Least number of characters in a password
    Password,
    /// Events on one page
    Page,
    /// Failed logins for one email
    Logins,
    /// Failed logins from one address
    Address,
    /// Invitations by one user
    Quota,
}

impl Limit {
    /// The bound that the app promises when it runs with these options, whatever its faults.
    pub fn declared(self, options: &Options) -> u64 {
        match self {
            Self::Notes => 5000,
            Self::Events => 500,
            Self::Upload => options.max_upload,
            Self::Details => 10_000,
            Self::Depth => 32,
            Self::Hours => 24,
            Self::Password | Self::Logins => 10,
            Self::Page => 200,
            Self::Address => 30,
            Self::Quota => 5,
        }
    }

    /// What the limit counts, worded to follow a number.
    pub fn unit(self) -> &'static str {
        match self {
            Self::Notes => "characters of notes",
            Self::Events => "events in a request",
            Self::Upload => "bytes in a file",
            Self::Details => "bytes of details",
            Self::Depth => "levels of nesting",
            Self::Hours => "hours in a night",
            Self::Password => "characters in a password",
            Self::Page => "events on a page",
            Self::Logins => "failed logins for an email",
            Self::Address => "failed logins from an address",
            Self::Quota => "invitations by a user",
        }
    }
}
