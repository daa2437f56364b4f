//! The few things that even a right spec cannot always prove of a right app.

use std::fmt;

use crate::claim::ClaimKind;

/// Something that a pass takes on trust.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Assumption {
    /// The control did not show what these clauses look for.
    Absence(String),
    RightPage,
    /// The case uses these names, and the control does not.
    Spelling(String),
    /// The value is not JSON, so it has no wrong type.
    UntypedValueIsRead,
    /// The app may ignore the value, as `accepted` looks at the content.
    IgnorableValueIsRead,
    /// A page size is clamped to this.
    MoreItemsThan(String),
    DifferentSubjects,
    /// The step was not tried without the lock.
    NeverUnlocked,
    /// Without the lock, the step got this.
    UnlockedWithoutSuccess(String),
    LockReachesOtherRoute,
    WatchCanSeeIt,
    /// These steps have an `undo` and no `gone`.
    Undone(String),
}

impl Assumption {
    /// The claim that may rest on it.
    pub fn claim(&self) -> ClaimKind {
        match self {
            Self::Absence(_) => ClaimKind::Absent,
            Self::RightPage => ClaimKind::Page,
            Self::Spelling(_) => ClaimKind::Spelling,
            Self::UntypedValueIsRead | Self::IgnorableValueIsRead => ClaimKind::Reads,
            Self::MoreItemsThan(_) => ClaimKind::Clamp,
            Self::DifferentSubjects => ClaimKind::Differ,
            Self::NeverUnlocked | Self::UnlockedWithoutSuccess(_) => ClaimKind::Locked,
            Self::LockReachesOtherRoute => ClaimKind::Bystander,
            Self::WatchCanSeeIt => ClaimKind::MaxDown,
            Self::Undone(_) => ClaimKind::Undo,
        }
    }
}

/// Why it has no control, and what would prove it.
impl fmt::Display for Assumption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Absence(clauses) => write!(
                f,
                "{clauses} held for the control too, so a typo in it would go unseen; \
                 to prove it, give the check a control that shows what must be absent"
            ),
            Self::RightPage => f.write_str(
                "`expect` only says what is absent, and an error page would meet that \
                 too; to prove it, also expect something that must be there",
            ),
            Self::Spelling(names) => write!(
                f,
                "no answer shows that {names} is spelt right; to prove it, give the \
                 check a control that succeeds with the same request"
            ),
            Self::UntypedValueIsRead => f.write_str(
                "no value was refused or came back, and outside JSON there is no wrong \
                 type to send; to prove it, try a value that the app must refuse",
            ),
            Self::IgnorableValueIsRead => f.write_str(
                "no value was refused or came back, which is right for a field that the \
                 app must ignore; check the field's name yourself",
            ),
            Self::MoreItemsThan(max) => write!(
                f,
                "a missing clamp looks the same unless more than {max} items exist; \
                 make sure that `before` creates more"
            ),
            Self::DifferentSubjects => f.write_str(
                "fencepost cannot see that `a` and `b` ask about different things; make \
                 sure that one of them exists and the other does not",
            ),
            Self::NeverUnlocked => f.write_str(
                "the step could not be tried without the lock, so a typo in it would go \
                 unseen; to prove it, add `resets`, or a `before` that gives a fresh \
                 budget",
            ),
            Self::UnlockedWithoutSuccess(reply) => write!(
                f,
                "without the lock the step got {reply}, as a mistyped one would; check \
                 its path and its credentials"
            ),
            Self::LockReachesOtherRoute => f.write_str(
                "the bystander takes another route, which the lock may never reach; to \
                 prove it, make it the same attempt by someone else",
            ),
            Self::WatchCanSeeIt => f.write_str(
                "the watch never failed, so it may not depend on what was disturbed; to \
                 prove it, watch a route that does",
            ),
            Self::Undone(steps) => write!(
                f,
                "nothing checks that the undo of {steps} worked; to prove it, add `gone`"
            ),
        }
    }
}
