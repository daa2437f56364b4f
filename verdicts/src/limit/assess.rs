//! The test of each of a limit's claims, on one trial.

use fencepost_evidence::Bound;
use fencepost_specs::{Limit, Over, Unit};

use super::{
    recipe::{LimitCase, Side, is_inside},
    stored::{Kept, StoredContent},
    trial::Trial,
};
use crate::{attempt::AttemptOutcome, claim::ClaimKind};

/// How a promise was broken.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum LimitFlaw {
    /// A value outside the bounds was accepted.
    WronglyAccepted,
    /// A value was refused that should have been accepted or clamped.
    WronglyRefused,
    /// The value was accepted and not kept whole.
    Altered,
    /// More was kept than a clamp allows.
    NotClamped,
    /// A refusal left a change behind.
    KeptInPart,
    /// The target crashed.
    Crashed,
    /// The answer is neither of the two that the spec describes.
    OddAnswer,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Assessment {
    Held,
    Broken(LimitFlaw),
    Unclear,
}

impl LimitCase {
    /// The claims of which `trial` is a case, those that explain the most first.
    pub(super) fn claims(
        &self,
        limit: &Limit,
        trial: &Trial,
    ) -> impl Iterator<Item = ClaimKind> + use<> {
        let own = match (self.side, limit.over, self.bound) {
            (Side::Inside, ..) => Some(ClaimKind::Within),
            (Side::Outside | Side::Far, Over::Refuse, Bound::Min) => Some(ClaimKind::Min),
            (Side::Outside | Side::Far, Over::Refuse, Bound::Max) => Some(ClaimKind::Max),
            (Side::Outside | Side::Far | Side::Unbounded, Over::Clamp, _) => Some(ClaimKind::Clamp),
            (Side::Open | Side::Unbounded, ..) => None,
        };
        let must_be_kept =
            matches!(self.side, Side::Inside | Side::Open) && trial.read_back.is_some();
        let others = [
            (ClaimKind::Stored, must_be_kept),
            (
                ClaimKind::Unchanged,
                trial.outcome().is_refusal() && trial.snapshots.is_some(),
            ),
        ];
        let others = others
            .into_iter()
            .filter_map(|(claim, applies)| applies.then_some(claim));
        [ClaimKind::Clean].into_iter().chain(own).chain(others)
    }

    /// What is wrong with `trial`, going by that alone.
    pub fn flaw(&self, limit: &Limit, trial: &Trial) -> Option<LimitFlaw> {
        self.claims(limit, trial)
            .find_map(|claim| match assess(limit, claim, self.side, trial) {
                Assessment::Broken(flaw) => Some(flaw),
                Assessment::Held | Assessment::Unclear => None,
            })
    }

    pub(super) fn is_unclear(&self, limit: &Limit, trial: &Trial) -> bool {
        self.claims(limit, trial)
            .any(|claim| assess(limit, claim, self.side, trial) == Assessment::Unclear)
    }
}

/// The test of `claim`. `side` only says how exact a refusal must be, so a control can take the same test.
pub(super) fn assess(limit: &Limit, claim: ClaimKind, side: Side, trial: &Trial) -> Assessment {
    use {Assessment::*, AttemptOutcome::*, LimitFlaw as Flaw};
    match (claim, trial.outcome()) {
        (ClaimKind::Clean, outcome) if outcome.is_crash() => Broken(Flaw::Crashed),
        (ClaimKind::Clean, _) if side == Side::Unbounded => Held,
        (ClaimKind::Clean, OtherSuccess) => Broken(Flaw::OddAnswer),
        (ClaimKind::Clean, OtherRefusal) if side == Side::Outside => Broken(Flaw::OddAnswer),
        (ClaimKind::Clean, Accepted | Refused | OtherRefusal) => Held,

        (ClaimKind::Within, Accepted) => Held,
        (ClaimKind::Within, Refused | OtherRefusal) => Broken(Flaw::WronglyRefused),

        (ClaimKind::Min | ClaimKind::Max, Refused | OtherRefusal) => Held,
        (ClaimKind::Min | ClaimKind::Max, Accepted) => Broken(Flaw::WronglyAccepted),

        (ClaimKind::Clamp, _) if side == Side::Unbounded => match trial.kept() {
            Some(Kept::Resized(size)) if limit.max.is_some_and(|max| size > max) => {
                Broken(Flaw::NotClamped)
            }
            _ => Held,
        },
        (ClaimKind::Clamp, Accepted) => assess_clamp(limit, trial),
        (ClaimKind::Clamp, Refused | OtherRefusal) if side == Side::Far => Held,
        (ClaimKind::Clamp, Refused) => Broken(Flaw::WronglyRefused),

        (ClaimKind::Stored, Accepted) => match trial.kept() {
            Some(Kept::Whole) => Held,
            // Under `upto` alone, nothing says where the clamp is.
            Some(Kept::Resized(_)) if side == Side::Open && limit.over == Over::Clamp => {
                assess_clamp(limit, trial)
            }
            Some(Kept::Earlier | Kept::Unknown) | None => Assessment::Unclear,
            Some(_) => Broken(Flaw::Altered),
        },

        (ClaimKind::Unchanged, _) => match trial.has_changed_the_state() {
            Some(false) => Held,
            Some(true) => Broken(Flaw::KeptInPart),
            None => Assessment::Unclear,
        },
        _ => Assessment::Unclear,
    }
}

/// What is kept must be the start of the new value, within the bounds, and not empty.
fn assess_clamp(limit: &Limit, trial: &Trial) -> Assessment {
    let is_number = limit.unit == Unit::Number && !trial.is_read_as_a_list();
    match trial.kept() {
        Some(Kept::Resized(size))
            if size.is_zero() && !is_number && limit.max.is_none_or(|max| !max.is_zero()) =>
        {
            Assessment::Broken(LimitFlaw::Altered)
        }
        Some(Kept::Resized(size)) if is_inside(limit, size) => Assessment::Held,
        Some(Kept::Whole | Kept::Resized(_) | Kept::Changed) => {
            Assessment::Broken(LimitFlaw::NotClamped)
        }
        Some(Kept::Missing | Kept::Replaced(_) | Kept::Garbled) => {
            Assessment::Broken(LimitFlaw::Altered)
        }
        Some(Kept::Earlier | Kept::Unknown) | None => Assessment::Unclear,
    }
}

impl Trial {
    pub(super) fn is_read_as_a_list(&self) -> bool {
        (self.read_back.as_ref()).is_some_and(|it| matches!(it.content, StoredContent::List(_)))
    }
}

impl LimitFlaw {
    /// Whether `trial` lies on the inner side of the edge that this flaw has.
    pub fn is_before_edge(self, trial: &Trial) -> bool {
        let is_accepted = trial.outcome() == AttemptOutcome::Accepted;
        match self {
            Self::Crashed => !trial.outcome().is_crash(),
            Self::Altered | Self::NotClamped => trial.is_taken_whole(),
            // A silent cut is an edge too.
            Self::WronglyAccepted => trial.is_taken_whole() || trial.kept() == Some(Kept::Unknown),
            Self::WronglyRefused | Self::KeptInPart | Self::OddAnswer => is_accepted,
        }
    }

    /// Whether `trial` shows it beyond doubt, even if it never happens again. Nothing but the app could
    /// have made text that starts as this value does.
    pub fn stands_once(self, trial: &Trial) -> bool {
        let is_text = (trial.read_back.as_ref())
            .is_some_and(|it| matches!(it.content, StoredContent::Text(_)));
        match self {
            Self::WronglyAccepted | Self::NotClamped | Self::Crashed => {
                trial.outcome().stands_alone()
            }
            Self::Altered => {
                is_text && matches!(trial.kept(), Some(Kept::Resized(_) | Kept::Garbled))
            }
            Self::WronglyRefused | Self::KeptInPart | Self::OddAnswer => false,
        }
    }
}
