//! Gives each claim of an outage its verdict.

use fencepost_evidence::{self as evidence, Ending, Exchange, Measurement, Sample, SampleOutcome};
use fencepost_specs::{Expectation, OpenRequests, Outage};
use itertools::Itertools;

use super::{
    cost::Cost,
    drain,
    during::{DuringResult, DuringTally},
    timeline::{OutageTimes, SIGN_MS, WatchSlot},
    watch::WatchLog,
    writes::WriteAudit,
};
use crate::{
    assumption::Assumption,
    claim::ClaimKind,
    judgement::{Judgement, Purpose},
    proof::{Breach, ClaimVerdict, ControlEvidence, TestResult, decide},
    signed_out,
    words::{counted, millis, time},
};

/// All that an outage saw.
#[derive(Debug)]
#[non_exhaustive]
pub struct OutageObservations<'o> {
    outage: &'o Outage,
    watch: WatchLog,
    times: OutageTimes,
    /// How the watch ended, or why it stopped showing anything.
    ending: Result<Ending, String>,
    /// What shows the disturbance, besides the watch and lost writes.
    pub signs: Vec<Sign>,
    /// What the lookups of the writes showed.
    pub writes: Option<WriteAudit>,
    /// What the disturbance left stopped.
    pub stopped: StoppedService,
}

/// What a disturbance with no undo left stopped.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum StoppedService {
    /// Nothing.
    None,
    /// Something that fencepost had to start after the watch.
    UntilTheEnd,
}

/// Something that bears on whether a disturbance arrived.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Sign {
    /// This container changed state.
    Container(String),
    /// The target that fencepost started did.
    Target,
    /// So many writes failed, and none had before.
    FailedWrites(u64),
    /// The witness changed.
    Witness,
    /// The witness also changes by itself, and so shows nothing.
    RestlessWitness,
}

/// The downtime if every throttled request met the service up, and if every one met it down.
struct Costs {
    least: Cost,
    most: Cost,
}

impl<'o> OutageObservations<'o> {
    /// Starts from the finished `watch`.
    pub fn new(
        outage: &'o Outage,
        watch: WatchLog,
        times: OutageTimes,
        ending: Result<Ending, String>,
    ) -> Self {
        Self {
            outage,
            watch,
            times,
            ending,
            signs: Vec::new(),
            writes: None,
            stopped: StoppedService::None,
        }
    }

    /// The exchanges that a bug may have to show.
    pub fn exchanges(&self) -> impl Iterator<Item = &Exchange> {
        self.watch
            .exchanges()
            .chain(self.writes.as_ref().and_then(WriteAudit::first_loss))
    }

    fn samples(&self) -> impl Iterator<Item = (usize, Sample)> {
        self.watch
            .slots
            .iter()
            .enumerate()
            .filter_map(|(index, slot)| match slot {
                WatchSlot::Done(sample) => Some((index, *sample)),
                WatchSlot::Waiting(_) => None,
            })
    }

    fn cost(&self, if_throttled: SampleOutcome) -> Cost {
        let (first, usual_ms) = self
            .watch
            .baseline
            .map_or((0, 0), |it| (it.first, it.usual_ms));
        let counted = self
            .samples()
            .filter(|(index, _)| *index >= first)
            .map(
                |(index, sample)| match self.watch.throttled.contains(&index) {
                    true => Sample {
                        outcome: if_throttled,
                        ..sample
                    },
                    false => sample,
                },
            );
        Cost::of(
            &counted.collect_vec(),
            usual_ms,
            millis(self.outage.every),
            &self.times.hold,
        )
    }

    /// The verdicts on the outage called `name`.
    pub fn judge(&self, name: &str) -> Judgement {
        let costs = Costs {
            least: self.cost(SampleOutcome::Healthy),
            most: self.cost(SampleOutcome::Unhealthy),
        };
        let (cost, signs) = (costs.least, self.signs_in_words(costs.least));
        let arrival = self.arrival(&signs);
        let during = (self.watch.promise.as_ref()).map(|promise| self.during(promise, cost));
        let mut judgement = Judgement::default();
        let ending = match (&self.ending, &arrival) {
            (Err(reason), _) | (_, ClaimVerdict::NotTested(reason)) => {
                // What a request got while the service was down stands, whatever became of the watch.
                let mut judgement = Judgement::not_tested(reason);
                let breach = during.filter(|it| matches!(it, ClaimVerdict::Broken(_)));
                breach
                    .into_iter()
                    .for_each(|it| judgement.add_with_case(ClaimKind::During, ("during", ""), it));
                return judgement;
            }
            (Ok(ending), _) => *ending,
        };
        let figures = self.figures(cost);
        let kept = self
            .writes
            .iter()
            .map(|it| format!("all {} kept", counted(it.acknowledged as u64, "write")));
        judgement.summary = kept.chain([figures.clone()]).join("; ");
        judgement.objections = signs
            .into_iter()
            .chain(self.writes.iter().flat_map(|it| it.objections().to_vec()))
            .collect();
        judgement.outages.push(self.record(name, ending, cost));
        let recovery = self.recovery(ending, &arrival, cost);
        let drains = (self.outage.open_requests == OpenRequests::Drained)
            .then(|| drain::verdict(&self.watch, &self.times, &arrival));
        judgement.add(ClaimKind::Arrives, arrival);
        judgement.add_with_case(ClaimKind::Recovers, ("recovery", &figures), recovery);
        if let Some(most) = self.outage.max_down {
            let held = format!(
                "down for {}, within {}",
                time(cost.unheld_ms()),
                time(millis(most))
            );
            judgement.add_with_case(
                ClaimKind::MaxDown,
                ("max_down", &held),
                self.downtime(ending, &costs, millis(most)),
            );
        }
        if let Some(verdict) = during {
            let held = format!(
                "{} while down got what was promised",
                counted(self.watch.during.kept, "request")
            );
            judgement.add_with_case(ClaimKind::During, ("during", &held), verdict);
        }
        if let Some(audit) = &self.writes {
            judgement.add_with_case(
                ClaimKind::Survives,
                ("writes", "every one was found again"),
                audit.verdict(),
            );
        }
        if let Some(verdict) = drains {
            let case = ("drains", "every request that was under way was answered");
            judgement.add_with_case(ClaimKind::Drains, case, verdict);
        }
        let Outage {
            max_down,
            during,
            durability,
            ..
        } = self.outage;
        if max_down.is_none()
            && during.is_none()
            && durability.is_none()
            && self.outage.open_requests != OpenRequests::Drained
            && ending == Ending::Recovered
        {
            judgement.purpose = Purpose::Measure;
            judgement.measurements.push(Measurement {
                what: name.to_owned(),
                note: figures,
                value: Some(cost.down_ms.into()),
                unit: "ms".to_owned(),
            });
        }
        judgement
    }

    fn record(&self, name: &str, ending: Ending, cost: Cost) -> evidence::Outage {
        evidence::Outage {
            what: name.to_owned(),
            failed: cost.failed,
            down_ms: cost.down_ms,
            longest_stall_ms: cost.longest_stall_ms,
            every_ms: millis(self.outage.every),
            disturbed_ms: self.times.disturbed_ms,
            undone_ms: self.times.undone_ms,
            hold_ms: cost.held_ms,
            ending,
            samples: self.samples().map(|(_, sample)| sample).collect(),
        }
    }

    fn signs_in_words(&self, cost: Cost) -> Vec<String> {
        let watch = cost.is_noticeable().then(|| match cost.failed {
            0 => "the watch stalled".to_owned(),
            failed => format!("{} of the watch failed", counted(failed, "request")),
        });
        let others = self.signs.iter().filter_map(|sign| match sign {
            Sign::Container(name) => Some(format!("the container {name} changed state")),
            Sign::Target => Some("the target's process was stopped or started".to_owned()),
            Sign::FailedWrites(failed) => Some(format!("{} failed", counted(*failed, "write"))),
            Sign::Witness => Some("the witness changed".to_owned()),
            Sign::RestlessWitness => None,
        });
        let losses = self
            .writes
            .iter()
            .filter(|it| !it.lost.is_empty())
            .map(|_| "writes were lost".to_owned());
        watch
            .into_iter()
            .chain(others)
            .chain(losses)
            .unique()
            .collect()
    }

    /// Something must have changed after the disturbance. Nothing did in the calm second, or it would
    /// not have begun.
    fn arrival(&self, signs: &Vec<String>) -> ClaimVerdict {
        let has_changed = |seen: &Vec<String>| {
            TestResult::of(!seen.is_empty(), || {
                format!(
                    "the disturbance arrived: {}, and nothing like that happened \
                        in the second before it",
                    signs.join(", ")
                )
            })
        };
        match decide(has_changed, [signs], ControlEvidence::Observed(&Vec::new())).or_not_tested() {
            ClaimVerdict::NotTested(_)
                if !self.watch.throttled.is_empty()
                    && let Some((exchange, _)) = &self.watch.trouble =>
            {
                ClaimVerdict::NotTested(format!(
                    "the watch got {}, which is about the caller and not the \
                         outage, and nothing else shows the disturbance; lengthen \
                         `every`",
                    exchange.reply
                ))
            }
            ClaimVerdict::NotTested(_) => ClaimVerdict::NotTested(format!(
                "nothing shows that the disturbance arrived: no request failed in \
                     the {} after it, and no container or witness changed; check \
                     `disturb`, shorten `every`, or add a `witness` that a restart \
                     changes{}",
                time(SIGN_MS),
                if self.signs.contains(&Sign::RestlessWitness) {
                    " (this one also changes by itself, so it shows nothing)"
                } else {
                    ""
                }
            )),
            verdict => verdict,
        }
    }

    fn figures(&self, cost: Cost) -> String {
        let stall = format!("longest stall {}", time(cost.longest_stall_ms));
        if !cost.is_noticeable() {
            return format!(
                "a watch every {} saw nothing of it, {stall}",
                time(millis(self.outage.every))
            );
        }
        let held =
            (cost.held_ms > 0).then(|| format!(" ({} of it on purpose)", time(cost.held_ms)));
        format!(
            "down for {}{}, {} failed, {stall}",
            time(cost.down_ms),
            held.unwrap_or_default(),
            counted(cost.failed, "request")
        )
    }

    fn breach(&self, summary: String, expected: String, actual: String) -> Breach {
        Breach {
            summary,
            expected,
            actual,
            exchange: self.watch.trouble.as_ref().map(|(it, _)| it.line),
        }
    }

    fn recovery(&self, ending: Ending, arrival: &ClaimVerdict, cost: Cost) -> ClaimVerdict {
        let is_back = |ending: &Ending| TestResult::of(*ending == Ending::Recovered, String::new);
        decide(is_back, [&ending], ControlEvidence::RestsOn(arrival)).or_broken(|_, _| {
            let patience = time(millis(self.outage.patience));
            let hint = match self.stopped {
                StoppedService::None => "",
                StoppedService::UntilTheEnd => {
                    " (if it is not meant to start by itself, give `disturb` an `undo`)"
                }
            };
            let actual = self
                .watch
                .trouble
                .as_ref()
                .map_or(self.figures(cost), |(last, _)| {
                    format!("it still got {}", last.reply)
                });
            self.breach(
                match self.watch.ends_signed_out() {
                    true => format!("{}, for the {patience} of `patience`", signed_out::SUMMARY),
                    false => format!("it did not come back within {patience}{hint}"),
                },
                format!("the watch is healthy again within {patience}"),
                actual,
            )
        })
    }

    /// The proof that the watch can see the service down, which its verdicts rest on.
    fn watch_went_red(&self, cost: Cost) -> ClaimVerdict {
        let is_up = |cost: &Cost| {
            TestResult::of(!cost.is_noticeable(), || {
                format!("the watch saw the service down, for {}", time(cost.down_ms))
            })
        };
        decide(is_up, [&Cost::default()], ControlEvidence::Observed(&cost)).or_not_tested()
    }

    fn downtime(&self, ending: Ending, costs: &Costs, most_ms: u64) -> ClaimVerdict {
        let (most, every_ms) = (time(most_ms), millis(self.outage.every));
        let is_within = |Costs { least, most: worst }: &Costs| match () {
            () if least.unheld_ms() > most_ms => TestResult::No(time(least.unheld_ms())),
            () if ending == Ending::GaveUp => TestResult::Unknown(
                "the watch ended before the outage did, so the downtime is not \
                    known; lengthen `patience`"
                    .to_owned(),
            ),
            () if worst.unheld_ms() > most_ms => TestResult::Unknown(
                "the watch was throttled, and the downtime depends on what it missed; \
                 lengthen `every`"
                    .to_owned(),
            ),
            () if every_ms > most_ms => TestResult::Unknown(format!(
                "a watch every {} could miss an outage of over {most}; shorten `every`",
                time(every_ms)
            )),
            () => TestResult::Yes,
        };
        let went_red = self.watch_went_red(costs.least);
        let decision = decide(is_within, [costs], ControlEvidence::RestsOn(&went_red));
        if decision.cases_held() && !went_red.is_proved() {
            return ClaimVerdict::Assumed(Assumption::WatchCanSeeIt);
        }
        decision.or_broken(|_, down| {
            let apart = if costs.least.held_ms > 0 {
                " outside the hold"
            } else {
                ""
            };
            self.breach(
                format!("down for {down}{apart}, over the {most} promised"),
                format!("down for at most {most}{apart}"),
                self.figures(costs.least),
            )
        })
    }

    fn during(&self, promise: &Expectation, cost: Cost) -> ClaimVerdict {
        let tally = &self.watch.during;
        let all = counted(tally.kept + tally.broken + tally.unknown, "request");
        let is_kept = |DuringTally {
                           kept,
                           unknown,
                           breach,
                           ..
                       }: &DuringTally| {
            match (breach, unknown, kept) {
                (Some(_), ..) => TestResult::No(String::new()),
                (None, 1.., _) => TestResult::Unknown(format!(
                    "{unknown} of {all} while down were not seen to their end; make \
                     `watch` one step, or lengthen `every`"
                )),
                (None, 0, 0) => TestResult::Unknown(
                    "no request met the service down, so `during` was never tried; add \
                     a `hold`, or watch a route that needs what is disturbed"
                        .to_owned(),
                ),
                (None, 0, 1..) => TestResult::Yes,
            }
        };
        decide(
            is_kept,
            [tally],
            ControlEvidence::RestsOn(&self.watch_went_red(cost)),
        )
        .or_broken(|tally, _| {
            let breach = tally.breach.as_ref().map(|(result, exchange)| {
                let took = time(exchange.ms as u64);
                let first = match result {
                    DuringResult::Hung => format!("hung for {took}"),
                    _ => format!("got {}", exchange.reply),
                };
                Breach {
                    summary: format!(
                        "{} of {all} while down broke `during`: the first {first}",
                        tally.broken
                    ),
                    expected: format!("{promise} while down"),
                    actual: format!("{} after {took}", exchange.reply),
                    exchange: Some(exchange.line),
                }
            });
            breach.unwrap_or_default()
        })
    }
}

#[cfg(test)]
mod tests;
