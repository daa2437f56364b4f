//! Turns what was seen of an outage into verdicts.

use std::time::Duration;

use fencepost_drivers::Change;
use fencepost_evidence::{Ending, Exchange};
use fencepost_specs::Expectation;
use itertools::Itertools;

use super::{
    cost::Cost,
    during::{Conduct, Tally},
    millis,
    timeline::SIGN_MS,
    writes::Audit,
};
use crate::{
    finding::{Breach, Conclusion, Entry, Proof, said_no},
    replay::Trail,
    running::Scene,
};

/// All that the verdict rests on.
#[derive(Debug, Default)]
pub(super) struct Account {
    pub cost: Cost,
    pub ending: Ending,
    pub every: Duration,
    pub patience: Duration,
    pub max_down: Option<Duration>,
    pub during: Option<(Expectation, Tally)>,
    pub writes: Option<Audit>,
    /// What shows the disturbance, besides the watch and lost writes.
    pub signs: Vec<Sign>,
    /// How to bring the outage about.
    pub steps: Vec<String>,
    /// The last request of the watch to fail or stall.
    pub trouble: Option<Exchange>,
    /// The containers' logs.
    pub files: Vec<String>,
    pub stopped: Stopped,
}

/// What a disturbance with no undo left stopped.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Stopped {
    #[default]
    Nothing,
    /// Something that fencepost had to start after the watch.
    UntilTheEnd,
}

/// Something that shows that a disturbance arrived.
#[derive(Debug, PartialEq)]
pub(super) enum Sign {
    Changed(Change),
    FailedWrites(u64),
    Witness,
}

/// What an outage comes to.
#[derive(Debug)]
pub(super) enum Judgement {
    /// Nothing shows that there was one, so it has no figures.
    Unnoticed(String),
    /// Nothing was promised. These are the figures in words.
    Measured(String),
    Tested(Box<Entry>),
}

/// A time as people say it.
pub(super) fn shown(ms: u64) -> String {
    match ms {
        ..1000 => format!("{ms} ms"),
        _ => format!("{} s", (ms / 10) as f64 / 100.0),
    }
}

fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl Account {
    pub fn judge(&self) -> Judgement {
        let mut signs = self.signs_in_words();
        if signs.is_empty() {
            return Judgement::Unnoticed(format!(
                "nothing shows that the disturbance arrived: no request failed in the {} after it, and no container or witness changed; check `disturb`, shorten `every`, or add a `witness` that a restart changes",
                shown(SIGN_MS)
            ));
        }
        let promises = [
            self.max_down
                .map(|most| ("max_down", self.downtime(millis(most)))),
            (self.during.as_ref()).map(|(promise, tally)| ("during", self.conduct(promise, tally))),
            self.writes
                .as_ref()
                .map(|audit| ("writes", self.durability(audit))),
        ];
        if promises.iter().all(Option::is_none) && self.ending == Ending::Recovered {
            return Judgement::Measured(self.figures());
        }
        let cases = [("recovery", self.recovery())]
            .into_iter()
            .chain(promises.into_iter().flatten());
        let cases: Vec<_> = cases.collect();
        let kept = (self.writes.iter())
            .map(|audit| format!("all {} kept", counted(audit.acknowledged as u64, "write")));
        let held = kept.chain([self.figures()]).join("; ");
        let mut conclusion = Conclusion::of_all(cases.iter().map(|(_, case)| case), held);
        // One probe files one bug, which must not hide a second broken promise.
        let breaches = cases
            .iter()
            .filter(|(_, case)| matches!(case, Conclusion::Fail(_)));
        breaches
            .skip(1)
            .for_each(|(_, case)| conclusion.add_note(case.note()));
        let arrival = format!("the disturbance arrived: {}", signs.join(", "));
        signs.extend(
            self.writes
                .iter()
                .flat_map(|audit| audit.objections.clone()),
        );
        let mut control = said_no(arrival, signs);
        control.said_no = (self.writes.as_ref())
            .is_none_or(|it| !it.objections.is_empty() || !it.lost.is_empty());
        let cases = cases
            .iter()
            .map(|(name, case)| case.as_case(*name))
            .collect();
        Judgement::Tested(Box::new(Entry::new(conclusion, control, cases)))
    }

    fn was_noticed(&self) -> bool {
        self.cost.failed > 0 || self.cost.down_ms > 0
    }

    fn signs_in_words(&self) -> Vec<String> {
        let watch = match self.cost.failed {
            0 => "the watch stalled".to_owned(),
            failed => format!("{} of the watch failed", counted(failed, "request")),
        };
        let losses = self.writes.iter().filter(|audit| !audit.lost.is_empty());
        let others = self.signs.iter().map(|sign| match sign {
            Sign::Changed(Change::Container(name)) => format!("the container {name} changed state"),
            Sign::Changed(Change::Target) => {
                "the target's process was stopped or started".to_owned()
            }
            Sign::FailedWrites(failed) => format!("{} failed", counted(*failed, "write")),
            Sign::Witness => "the witness changed".to_owned(),
        });
        let losses = losses.map(|_| "writes were lost".to_owned());
        self.was_noticed()
            .then_some(watch)
            .into_iter()
            .chain(others)
            .chain(losses)
            .unique()
            .collect()
    }

    fn figures(&self) -> String {
        let Cost {
            failed,
            down_ms,
            held_ms,
            longest_stall_ms,
        } = self.cost;
        let stall = format!("longest stall {}", shown(longest_stall_ms));
        if self.was_noticed() {
            let held = (held_ms > 0).then(|| format!(" ({} of it held)", shown(held_ms)));
            return format!(
                "down for {}{}, {} failed, {stall}",
                shown(down_ms),
                held.unwrap_or_default(),
                counted(failed, "request")
            );
        }
        let containers = self.signs.iter().map(|sign| match sign {
            Sign::Changed(Change::Container(name)) => Some(name),
            _ => None,
        });
        let caveat = containers
            .collect::<Option<Vec<_>>>()
            .filter(|names| !names.is_empty())
            .map(|names| {
                format!(
                    "; this proves something only if the app uses that container ({})",
                    names.iter().unique().join(", ")
                )
            });
        format!(
            "a watch every {} saw nothing of it, {stall}{}",
            shown(millis(self.every)),
            caveat.unwrap_or_default()
        )
    }

    fn recovery(&self) -> Conclusion {
        let patience = shown(millis(self.patience));
        let hint = match self.stopped {
            Stopped::Nothing => "",
            Stopped::UntilTheEnd => {
                " (if it is not meant to start by itself, give `disturb` an `undo`)"
            }
        };
        match self.ending {
            Ending::Recovered => Conclusion::Pass(self.figures()),
            Ending::GaveUp => self.fail(
                format!("it did not come back within {patience}{hint}"),
                format!("the watch is healthy again within {patience}"),
                self.trouble.as_ref().map_or(self.figures(), |last| {
                    format!("it still got {}", last.reply)
                }),
                self.trouble.as_ref(),
            ),
        }
    }

    fn downtime(&self, most_ms: u64) -> Conclusion {
        let (down, most) = (shown(self.cost.unheld_ms()), shown(most_ms));
        let apart = if self.cost.held_ms > 0 {
            " outside the hold"
        } else {
            ""
        };
        if self.cost.unheld_ms() > most_ms {
            let summary = format!("down for {down}{apart}, over the {most} promised");
            self.fail(
                summary,
                format!("down for at most {most}{apart}"),
                self.figures(),
                self.trouble.as_ref(),
            )
        } else if self.ending == Ending::GaveUp {
            Conclusion::NotTested("the watch ended before the outage did".to_owned())
        } else if millis(self.every) > most_ms {
            Conclusion::NotTested(format!(
                "a watch every {} could miss an outage of over {most}; shorten `every`",
                shown(millis(self.every))
            ))
        } else {
            Conclusion::Pass(format!("down for {down}{apart}, within {most}"))
        }
    }

    fn conduct(&self, promise: &Expectation, tally: &Tally) -> Conclusion {
        let all = counted(tally.kept + tally.broken + tally.unknown, "request");
        match &tally.breach {
            Some((conduct, exchange)) => {
                let first = match conduct {
                    Conduct::Hung => format!("hung for {}", shown(exchange.ms as u64)),
                    _ => format!("got {}", exchange.reply),
                };
                let summary = format!("{} of {all} while down broke `during`: the first {first}", tally.broken);
                let actual = format!("{} after {}", exchange.reply, shown(exchange.ms as u64));
                self.fail(summary, format!("{promise} while down"), actual, Some(exchange))
            }
            None if tally.unknown > 0 => Conclusion::NotTested(format!(
                "{} of {all} while down were not seen to their end; make `watch` one step, or lengthen `every`",
                tally.unknown
            )),
            None if tally.kept == 0 => Conclusion::NotTested(
                "no request met the service down, so `during` was never tried; add a `hold`, or watch a route that needs what is disturbed".to_owned(),
            ),
            None => Conclusion::Pass(format!("{all} while down got {promise}")),
        }
    }

    fn durability(&self, audit: &Audit) -> Conclusion {
        let all = counted(audit.acknowledged as u64, "acknowledged write");
        match (audit.lost.first(), &audit.doubt) {
            (Some(first), _) => {
                let exchange = audit.first_loss.as_ref().map(|seen| &seen.exchange);
                let actual = match exchange {
                    Some(lookup) => format!("a lookup got {}", lookup.reply),
                    None => format!("the id of write {first} was given to a later one"),
                };
                let summary = format!("{} of {all} lost, from write {first} on", audit.lost.len());
                self.fail(
                    summary,
                    "every acknowledged write is still there".to_owned(),
                    actual,
                    exchange,
                )
            }
            (None, Some(doubt)) => Conclusion::NotTested(doubt.clone()),
            (None, None) => Conclusion::Pass(format!("{all} found again")),
        }
    }

    fn fail(
        &self,
        summary: String,
        expected: String,
        actual: String,
        exchange: Option<&Exchange>,
    ) -> Conclusion {
        let proof = exchange
            .or(self.trouble.as_ref())
            .cloned()
            .map(|mut exchange| {
                exchange.files.extend(self.files.iter().cloned());
                let steps = self
                    .steps
                    .iter()
                    .chain([&exchange.sent.action])
                    .cloned()
                    .collect();
                Proof {
                    steps,
                    exchange,
                    scene: Scene::default(),
                    // No script could keep up a watch while it disturbs the target.
                    replay: Trail::default(),
                }
            });
        Conclusion::Fail(Box::new(Breach {
            summary,
            expected,
            actual,
            proof,
        }))
    }
}

#[cfg(test)]
mod tests;
