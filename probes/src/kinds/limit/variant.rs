//! Tries a limit again in another kind of value, if the target takes that kind at all.

use fencepost_evidence::Bound;

use super::{
    Run,
    cases::{self, Planned, Side},
    judged::Judged,
    sample::Flavour,
};
use crate::{finding::Conclusion, kinds::offer::Took};

const TOO_NARROW: &str = "the range is too narrow for such a value";

impl Run<'_> {
    pub(super) async fn try_variant(&mut self, flavour: Flavour) -> Result<(), String> {
        let (limit, name) = (self.limit, cases::name(flavour, None));
        let roomy = cases::taste(limit, flavour, self.prober.good, self.smallest);
        let Some(sample) = roomy.or_else(|| cases::narrow_taste(limit, flavour, self.smallest))
        else {
            self.skip(name, TOO_NARROW.to_owned());
            return Ok(());
        };
        let trial = self.prober.fresh_trial(&name, sample).await;
        let offer = &trial.offer;
        let is_turned_down = matches!(
            offer.took,
            Took::Refused | Took::OtherRefusal | Took::OtherSuccess | Took::Altered | Took::NotSent
        ) || flavour == Flavour::Chunked
            && (offer.status == Some(501) || offer.took == Took::Silent);

        if offer.took == Took::Accepted {
            self.try_each(cases::both_sides(limit, flavour)).await?;
        } else if is_turned_down && roomy.is_none() {
            self.skip(
                name,
                format!("{TOO_NARROW} to fit however it is counted: {}", offer.note),
            );
        } else if is_turned_down {
            if offer.took == Took::Altered {
                let probe = self.prober.context.name;
                self.lessons.push(format!(
                    "{probe} accepts a value of the variant `{name}`, and does not keep it whole"
                ));
            }
            self.skip(
                name,
                format!("the target does not take such values: {}", offer.note),
            );
        } else {
            let bound = limit.max.map_or(Bound::Min, |_| Bound::Max);
            let planned = Planned {
                name,
                bound,
                sample,
                side: Side::Inside,
            };
            self.judged.push(Judged::new(limit, planned, trial));
        }
        Ok(())
    }

    fn skip(&mut self, name: String, reason: String) {
        self.skipped
            .push(Conclusion::NotApplicable(reason).as_case(name));
    }
}
