//! Decides whether two samples of times differ by more than a tolerance.

use itertools::iproduct;
use statrs::stats_tests::{
    Alternative,
    mannwhitneyu::{MannWhitneyUMethod, mannwhitneyu},
};

/// The chance that the rank test finds a gap between two samples that have none.
const SIGNIFICANCE: f64 = 0.001;
/// The normal quantile that leaves half a percent on each side of the interval.
const CONFIDENCE_Z: f64 = 2.576;
/// The gap is estimated from every pair of this many samples of each side.
const MOST_PAIRED: usize = 1000;

/// How much slower `a` is than `b`, in milliseconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Gap {
    /// Surely no more than the tolerance.
    Within(f64),
    /// Real, and over the tolerance.
    Over(f64),
    /// The noise could hide one as large as this.
    Hidden(f64),
}

/// The Mann-Whitney test, with the Hodges-Lehmann estimate and its interval.
pub(super) fn compare(a: &[f64], b: &[f64], tolerance: f64) -> Gap {
    let mut gaps: Vec<f64> = iproduct!(a.iter().take(MOST_PAIRED), b.iter().take(MOST_PAIRED))
        .map(|(a, b)| a - b)
        .collect();
    gaps.sort_by(f64::total_cmp);
    let estimate = gaps.get(gaps.len() / 2).copied().unwrap_or_default();
    let (pairs, samples) = (
        gaps.len() as f64,
        (a.len().min(MOST_PAIRED) + b.len().min(MOST_PAIRED)) as f64,
    );
    let outside = pairs / 2.0 - CONFIDENCE_Z * (pairs * (samples + 1.0) / 12.0).sqrt();
    // Too few samples give no interval at all.
    let ends = [
        gaps.get(outside as usize),
        gaps.iter().nth_back(outside as usize),
    ];
    let reach = ends
        .into_iter()
        .flatten()
        .map(|end| end.abs())
        .reduce(f64::max)
        .filter(|_| outside >= 0.0)
        .unwrap_or(f64::INFINITY);
    let test = mannwhitneyu(
        a,
        b,
        MannWhitneyUMethod::AsymptoticInclContinuityCorrection,
        Alternative::TwoSided,
    );
    if test.is_ok_and(|(_, p)| p < SIGNIFICANCE) && estimate.abs() > tolerance {
        Gap::Over(estimate)
    } else if reach <= tolerance {
        Gap::Within(estimate)
    } else {
        Gap::Hidden(reach)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The verdicts on 200 pairs of samples with long-tailed noise of this scale, `gap` apart.
    fn verdicts(gap: f64, noise: f64, samples: usize) -> Vec<Gap> {
        let mut random = fastrand::Rng::with_seed(1);
        let mut sample = |shift: f64| {
            (0..samples)
                .map(|_| shift - noise * random.f64().ln())
                .collect::<Vec<_>>()
        };
        (0..200)
            .map(|_| compare(&sample(gap), &sample(0.0), 10.0))
            .collect()
    }

    #[test]
    fn a_quiet_machine_gives_a_clear_verdict() {
        assert!(
            verdicts(2.0, 1.0, 20)
                .iter()
                .all(|gap| matches!(gap, Gap::Within(_)))
        );
        assert!(
            verdicts(-15.0, 1.0, 20)
                .iter()
                .all(|gap| matches!(gap, Gap::Over(-17.0..-13.0)))
        );
    }

    #[test]
    fn noise_is_neither_a_pass_nor_a_fail() {
        let noisy = verdicts(0.0, 100.0, 20);
        assert!(
            noisy
                .iter()
                .filter(|gap| matches!(gap, Gap::Hidden(_)))
                .count()
                >= 199
        );
        assert!(
            !verdicts(20.0, 15.0, 20)
                .iter()
                .any(|gap| matches!(gap, Gap::Within(_)))
        );
        assert!(
            verdicts(0.0, 0.1, 2)
                .iter()
                .all(|gap| matches!(gap, Gap::Hidden(_)))
        );
    }

    #[test]
    fn the_interval_is_the_textbook_one() {
        // Each of the 400 gaps from -180 to 219 occurs once, and the ranks leave 104 outside each end.
        let a = Vec::from_iter((0..20).map(|step| f64::from(step * 20 - 180)));
        let b = Vec::from_iter((0..20).map(|step| f64::from(-step)));
        assert_eq!(compare(&a, &b, 115.0), Gap::Within(20.0));
        assert_eq!(compare(&a, &b, 114.0), Gap::Hidden(115.0));
        // Three of each side are too few for an interval, however alike they are.
        assert_eq!(
            compare(&[1.0; 3], &[1.0; 3], 10.0),
            Gap::Hidden(f64::INFINITY)
        );
    }

    #[test]
    fn a_gap_of_just_the_tolerance_is_within_it() {
        assert_eq!(compare(&[15.0; 20], &[5.0; 20], 10.0), Gap::Within(10.0));
        assert_eq!(compare(&[15.0; 20], &[5.0; 20], 9.0), Gap::Over(10.0));
    }
}
