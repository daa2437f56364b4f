//! `upto`: every size up to there gets a clean answer. Alone, it discovers a limit.

use fencepost_evidence::Bound;
use fencepost_specs::Variant;
use rust_decimal::Decimal;

use super::{
    Judged,
    assess::{Assessment, Flaw, assess},
    cases::{self, Planned, Side},
    diagnosis::amount,
    sample::{Flavour, Measure, Sample},
    search::Edge,
    trial::{Prober, Trial},
};
use crate::kinds::offer::Took;

/// What the climb showed.
pub(super) struct Climb {
    /// The first size that broke the promise, or else one that proved nothing, or else the last.
    pub case: Judged,
    /// Where the trouble ends again, in words.
    pub recovery: Option<String>,
    /// The last size accepted before the first refusal.
    pub largest_accepted: Option<Decimal>,
}

impl Prober<'_> {
    pub async fn run_upto(&mut self, upto: Decimal) -> Option<Climb> {
        let limit = self.limit;
        let rungs = self.climb(upto).await;
        let side = |size: Decimal| match limit.max {
            Some(max) if size > max => Side::Far,
            Some(_) => Side::Inside,
            None => Side::Open,
        };
        let assessed = |(size, trial): &(Decimal, Trial)| {
            assess(limit, side(*size), trial.offer.took, trial.kept)
        };
        let first =
            |wanted: fn(Assessment) -> bool| rungs.iter().position(|rung| wanted(assessed(rung)));
        let worst = first(|assessment| matches!(assessment, Assessment::Broken(_)))
            .or_else(|| first(|assessment| assessment == Assessment::Unproved));
        let (size, trial) = worst.map_or(rungs.last(), |index| rungs.get(index))?;
        let recovered = rungs
            .iter()
            .skip(worst.unwrap_or(rungs.len()))
            .find(|rung| assessed(rung) == Assessment::Held);
        let refused = rungs
            .iter()
            .position(|(_, trial)| !trial.offer.took.is_acceptance());
        let planned = Planned {
            name: "upto".to_owned(),
            bound: Bound::Max,
            sample: Sample::plain(*size),
            side: side(*size),
        };
        Some(Climb {
            case: Judged::new(limit, planned, trial.clone()),
            recovery: recovered
                .map(|(size, _)| format!("answers are clean again from {}", amount(limit, *size))),
            largest_accepted: refused
                .and_then(|index| rungs.get(index.checked_sub(1)?))
                .map(|(size, _)| *size),
        })
    }

    /// What a discovered `edge` counts, found by searching for it again in wider characters.
    pub async fn discover_measure(&mut self, edge: Decimal, smallest: Decimal) -> Option<Measure> {
        let limit = self.limit;
        if !limit.unit.is_text()
            || edge > Decimal::from(1 << 20)
            || limit.skip.contains(&Variant::Wide)
        {
            return None;
        }
        for flavour in [Flavour::Wide, Flavour::Astral] {
            let taste = cases::taste(limit, flavour, self.good, smallest)?;
            if self.trial("which unit", taste).await.offer.took != Took::Accepted {
                return None;
            }
            let mut surprise = None;
            for (size, flaw) in [
                (edge, Flaw::WronglyRefused),
                (edge + Decimal::ONE, Flaw::WronglyAccepted),
            ] {
                let sample = Sample::new(size, flavour);
                let took = self.trial("which unit", sample).await.offer.took;
                surprise = surprise.or((took.is_acceptance() == (flaw == Flaw::WronglyAccepted))
                    .then_some((flaw, sample)));
            }
            if let Some((flaw, sample)) = surprise {
                let Edge::At(found) = self
                    .find_edge(flaw, sample, Bound::Max, edge, smallest)
                    .await?
                else {
                    return None;
                };
                return self.explain_by_measure(flavour, Bound::Max, edge, found);
            }
        }
        Some(Measure::of_unit(limit.unit))
    }
}
