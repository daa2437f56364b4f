//! The bugs that can be planted in the app, with their names and help lines.

use std::fmt;
use std::sync::LazyLock;

use clap::ValueEnum;
use clap::builder::PossibleValue;

use crate::Limit;

/// A bug that can be planted. [`ValueEnum::value_variants`] lists those that have an effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fault {
    /// A limit that is wrongly enforced, named `<limit>-<flaw>`.
    Limit(Limit, Flaw),
    /// Any other bug.
    Defect(Defect),
}

/// A way in which a limit goes wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, ValueEnum)]
pub enum Flaw {
    /// the edge is one less than promised
    OneLess,
    /// the edge is one more than promised
    OneMore,
    /// the limit is not enforced
    Unenforced,
    /// going past the limit is answered with a 500
    Crash,
    /// a value within the limit is accepted, but only its start is kept
    Cut,
    /// UTF-8 bytes are counted
    CountsBytes,
    /// UTF-16 units are counted
    CountsUtf16,
    /// characters are counted
    CountsChars,
    /// a kB is taken for 1,024 bytes
    CountsKib,
    /// a MB is taken for 1,048,576 bytes
    CountsMib,
    /// half of a refused batch is kept
    HalfBatch,
    /// the start of a refused file is kept
    HalfFile,
    /// a request without Content-Length is not checked
    TrustsLength,
    /// the number is cut to 32 bits before it is checked
    Wraps,
    /// the right password gets past the lock
    RightPasswordPasses,
    /// another letter case gets past the lock
    CaseSensitive,
    /// one locked email locks out everybody
    LocksEverybody,
    /// the lock never lifts
    NeverLifts,
    /// a lock that has lifted never falls again
    WorksOnce,
    /// simultaneous requests overshoot the limit
    Race,
}

/// A bug that is not about one limit of the API.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, ValueEnum)]
pub enum Defect {
    /// A token's signature is not checked
    TokenUnverified,
    /// A token that says `alg: none` needs no signature
    TokenUnsigned,
    /// Any user can read any other's nights
    NightsAnyOwner,
    /// Any user can list all users
    AdminOpen,
    /// Signing up with `"role": "admin"` makes an admin
    MassAssignment,
    /// A password reset for an unknown email is answered with a 404
    ResetStatus,
    /// A password reset for an unknown email is worded differently
    ResetBody,
    /// A password reset for a known email takes 50 ms longer
    ResetTiming,
    /// A file keeps a name with `../` in it
    FilesTraversal,
    /// A NUL in the notes is answered with a 500
    OddTextCrash,
    /// Hours that do not fit a 64-bit integer are answered with a 500
    OddNumbersCrash,
    /// A deleted user's rows stay in the database
    DeleteKeepsRows,
    /// A deleted user's files stay on the disk
    DeleteKeepsFiles,
    /// Passwords are written to the log
    LogPasswords,
    /// Tokens are written to the log
    LogTokens,
    /// A restart loses the last five nights written
    RestartLosesWrites,
    /// After a restart, requests hang for three seconds
    RestartHangs,
    /// The app does not start on data that it has used before
    RestartNeverReturns,
    /// Only the browser limits the notes of the web form
    FormBrowserOnly,
    /// The web form's maxlength is one less than promised
    FormMaxlengthOneLess,
    /// The web form's maxlength is one more than promised
    FormMaxlengthOneMore,
    /// A line break in the web form counts as two characters
    FormNewlinesTwice,
    /// The web form's notes field ignores typing
    FormIgnoresTyping,
    /// A link scrolls its heading under the page's fixed header
    HeadingUnderHeader,
    /// Any user can edit any other's nights
    EditAnyOwner,
    /// An edit of another user's night is refused, and saved all the same
    EditRefusedTooLate,
    /// A token still works after its logout
    LogoutKeepsToken,
    /// A token still works after the password was changed
    PasswordChangeKeepsTokens,
    /// A token's expiry is not checked
    TokenNeverExpires,
    /// A one-time code can be used again
    CodeReusable,
    /// Simultaneous requests can each use the same one-time code
    CodeRace,
    /// A made-up X-Forwarded-For gets past the lock on an address
    AddressTrustsForwarded,
    /// Saving a night writes a traceback to the log, and succeeds
    LogTracebacks,
    /// A restart brings logged-out tokens back to life
    RestartForgetsLogouts,
    /// A restart makes every token invalid
    RestartSignsOut,
    /// A stop cuts off the requests that are under way
    StopDropsRequests,
}

const FLAWS_OF_EVERY_LIMIT: [Flaw; 4] =
    [Flaw::OneLess, Flaw::OneMore, Flaw::Unenforced, Flaw::Crash];

fn further_flaws(limit: Limit) -> &'static [Flaw] {
    use Flaw::*;
    match limit {
        Limit::Notes => &[Cut, CountsBytes, CountsUtf16],
        Limit::Events => &[Cut, HalfBatch],
        Limit::Upload => &[Cut, CountsMib, HalfFile, TrustsLength],
        Limit::Details => &[Cut, CountsChars, CountsKib],
        Limit::Hours => &[Wraps],
        Limit::Password => &[Cut, CountsBytes],
        Limit::Page => &[Cut],
        Limit::Logins => &[
            RightPasswordPasses,
            CaseSensitive,
            LocksEverybody,
            NeverLifts,
            WorksOnce,
        ],
        Limit::Address => &[RightPasswordPasses, NeverLifts, WorksOnce],
        Limit::Quota => &[Race],
        Limit::Depth => &[],
    }
}

static FAULTS: LazyLock<Vec<Fault>> = LazyLock::new(|| {
    let of_limits = Limit::value_variants().iter().flat_map(|&limit| {
        let flaws = FLAWS_OF_EVERY_LIMIT.iter().chain(further_flaws(limit));
        flaws.map(move |&flaw| Fault::Limit(limit, flaw))
    });
    let defects = Defect::value_variants().iter().copied().map(Fault::Defect);
    of_limits.chain(defects).collect()
});

impl Fault {
    /// One line on what the fault does.
    pub fn help(self) -> String {
        match self {
            Self::Limit(limit, flaw) => format!("{}: {}", help_of(&limit), help_of(&flaw)),
            Self::Defect(defect) => help_of(&defect),
        }
    }
}

/// The name that `--fault` takes.
impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Limit(limit, flaw) => write!(out, "{}-{}", name_of(limit), name_of(flaw)),
            Self::Defect(defect) => out.write_str(&name_of(defect)),
        }
    }
}

impl ValueEnum for Fault {
    fn value_variants<'a>() -> &'a [Self] {
        &FAULTS
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(self.to_string()).help(self.help()))
    }
}

fn name_of(value: &impl ValueEnum) -> String {
    let name = value
        .to_possible_value()
        .map(|value| value.get_name().to_owned());
    name.unwrap_or_default()
}

fn help_of(value: &impl ValueEnum) -> String {
    let help = value
        .to_possible_value()
        .and_then(|value| value.get_help().map(ToString::to_string));
    help.unwrap_or_default()
}
