//! Says whether the way in which the target took a sample keeps the promise.

use fencepost_specs::{Limit, Over};

use super::{
    cases::{Side, is_inside},
    stored::Kept,
};
use crate::kinds::offer::Took;

/// How a promise was broken.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Flaw {
    WronglyAccepted,
    WronglyRefused,
    /// The value was accepted and not kept whole.
    Altered,
    /// More was kept than a clamp allows.
    NotClamped,
    /// A refusal left a change behind.
    KeptInPart,
    Crashed,
    /// The answer is neither of the two that the spec describes.
    OddAnswer,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Assessment {
    Held,
    Broken(Flaw),
    Unproved,
}

pub(super) fn assess(limit: &Limit, side: Side, took: Took, kept: Option<Kept>) -> Assessment {
    use Assessment::{Broken, Held, Unproved};
    let is_past = matches!(side, Side::Outside | Side::Far);
    let clamps = limit.over == Over::Clamp;
    match took {
        Took::Silent | Took::Unreached | Took::Both | Took::NotSent | Took::Unproved => Unproved,
        Took::Crashed | Took::Unavailable | Took::Died => Broken(Flaw::Crashed),
        Took::RefusedInPart => Broken(Flaw::KeptInPart),
        Took::OtherSuccess => Broken(Flaw::OddAnswer),
        Took::Accepted | Took::Altered | Took::Unverified if is_past && !clamps => {
            Broken(Flaw::WronglyAccepted)
        }
        Took::Unverified => Unproved,
        Took::Accepted if is_past => Broken(Flaw::NotClamped),
        Took::Accepted => Held,
        Took::Altered if is_past || clamps && side == Side::Open => match kept {
            Some(Kept::Resized(size)) if is_inside(limit, size) => Held,
            Some(Kept::Missing) => Broken(Flaw::Altered),
            _ => Broken(Flaw::NotClamped),
        },
        Took::Altered => Broken(Flaw::Altered),
        Took::Refused | Took::OtherRefusal => match side {
            Side::Far | Side::Open => Held,
            Side::Outside if took == Took::OtherRefusal => Broken(Flaw::OddAnswer),
            Side::Outside if !clamps => Held,
            Side::Outside | Side::Inside => Broken(Flaw::WronglyRefused),
        },
    }
}

impl Flaw {
    /// Whether a size that was taken like this lies on the inner side of the edge that this flaw has.
    pub fn is_before_edge(self, took: Took) -> bool {
        match self {
            Self::Crashed => !took.is_crash(),
            Self::Altered | Self::NotClamped => took == Took::Accepted,
            Self::WronglyAccepted | Self::WronglyRefused | Self::KeptInPart | Self::OddAnswer => {
                took.is_acceptance()
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kinds::limit::tests::limit;
    use Took::*;

    const ALL: [Took; 15] = [
        Accepted,
        Altered,
        Unverified,
        Refused,
        RefusedInPart,
        OtherRefusal,
        OtherSuccess,
        Crashed,
        Unavailable,
        Died,
        Silent,
        Unreached,
        Both,
        NotSent,
        Unproved,
    ];

    fn holding(keys: &str, side: Side, kept: Option<Kept>) -> Vec<Took> {
        let limit = limit(keys);
        ALL.into_iter()
            .filter(|took| assess(&limit, side, *took, kept) == Assessment::Held)
            .collect()
    }

    #[test]
    fn only_the_promised_answer_holds() {
        let keys = "unit = 'chars'\nmax = 10";
        assert_eq!(holding(keys, Side::Inside, None), [Accepted]);
        assert_eq!(
            holding(keys, Side::Outside, Some(Kept::Resized(10.into()))),
            [Refused]
        );
        assert_eq!(holding(keys, Side::Far, None), [Refused, OtherRefusal]);
        assert_eq!(
            holding(keys, Side::Open, None),
            [Accepted, Refused, OtherRefusal]
        );
    }

    #[test]
    fn a_clamp_holds_only_if_what_is_kept_is_within_the_bound() {
        let keys = "unit = 'chars'\nmax = 10\nover = 'clamp'\nstored.pick = '$.a'";
        assert_eq!(
            holding(keys, Side::Outside, Some(Kept::Resized(10.into()))),
            [Altered]
        );
        assert_eq!(
            holding(keys, Side::Outside, Some(Kept::Resized(11.into()))),
            []
        );
        assert_eq!(
            holding(keys, Side::Inside, Some(Kept::Resized(9.into()))),
            [Accepted]
        );
    }

    #[test]
    fn what_shows_nothing_is_never_a_bug() {
        let limit = limit("unit = 'chars'\nmax = 10");
        for side in [Side::Inside, Side::Outside, Side::Far, Side::Open] {
            for took in ALL.into_iter().filter(|took| !took.is_evidence()) {
                assert_eq!(assess(&limit, side, took, None), Assessment::Unproved);
            }
        }
    }

    #[test]
    fn a_flaw_is_named_for_what_went_wrong() {
        use Side::{Far, Inside, Open, Outside};
        let refuses = limit("unit = 'chars'\nmax = 10");
        let clamps = limit("unit = 'chars'\nmax = 10\nover = 'clamp'\nstored.pick = '$.a'");
        let [cut, long] = [10, 11].map(|size| Some(Kept::Resized(size.into())));
        for (limit, side, took, kept, flaw) in [
            (
                &refuses,
                Outside,
                Unverified,
                None,
                Some(Flaw::WronglyAccepted),
            ),
            (&refuses, Outside, OtherRefusal, None, Some(Flaw::OddAnswer)),
            (&refuses, Inside, Refused, None, Some(Flaw::WronglyRefused)),
            (&refuses, Open, Altered, cut, Some(Flaw::Altered)),
            (&clamps, Outside, Refused, None, Some(Flaw::WronglyRefused)),
            (&clamps, Far, Accepted, None, Some(Flaw::NotClamped)),
            (&clamps, Far, Altered, long, Some(Flaw::NotClamped)),
            (
                &clamps,
                Far,
                Altered,
                Some(Kept::Missing),
                Some(Flaw::Altered),
            ),
            (&clamps, Open, Altered, cut, None),
        ] {
            let expected = flaw.map_or(Assessment::Held, Assessment::Broken);
            assert_eq!(
                assess(limit, side, took, kept),
                expected,
                "{side:?} {took:?}"
            );
        }
    }

    #[test]
    fn each_flaw_has_its_own_edge() {
        let inner =
            |flaw: Flaw| [Accepted, Altered, Refused, Crashed].map(|it| flaw.is_before_edge(it));
        assert_eq!(inner(Flaw::Crashed), [true, true, true, false]);
        assert_eq!(inner(Flaw::WronglyRefused), [true, true, false, false]);
        assert_eq!(inner(Flaw::Altered), [true, false, false, false]);
    }
}
