//! Holds a request that met the service down against the promise `during`.

use std::time::Duration;

use fencepost_evidence::{Exchange, Observation, Outcome, SampleOutcome, Silence};
use fencepost_specs::{Clause, Expectation};

use crate::expect::{Evaluation, Truth};

/// How much of a request was seen.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum RequestExtent {
    /// All of it.
    Whole,
    /// It was cut short, or ended at a step before the last.
    Part,
}

/// How the service treated one request while it was down.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum DuringResult {
    AsPromised,
    Hung,
    Otherwise,
    /// Too little of the request was seen.
    Unknown,
}

/// How it treated all of them.
#[derive(Debug, Default)]
pub(super) struct DuringTally {
    pub kept: u64,
    pub broken: u64,
    pub unknown: u64,
    /// The first to break the promise.
    pub breach: Option<(DuringResult, Exchange)>,
}

/// The longest that `promise` lets any answer take, if it always sets a limit.
pub(super) fn time_limit(promise: &Expectation) -> Option<Duration> {
    let limits: Option<Vec<_>> = promise
        .0
        .iter()
        .map(|clauses| clauses.iter().find_map(within))
        .collect();
    limits?.into_iter().max()
}

fn within(clause: &Clause) -> Option<Duration> {
    match clause {
        Clause::Within(limit) => Some(*limit),
        _ => None,
    }
}

impl DuringResult {
    /// Where `promise` sets no time limit, a wait of over `stall` for anything but a good answer is a hang.
    pub fn of(
        promise: &Expectation,
        observation: &Observation,
        outcome: SampleOutcome,
        extent: RequestExtent,
        stall: Duration,
    ) -> Self {
        let is_late = observation.elapsed > time_limit(promise).unwrap_or(stall);
        let is_only_about_time = |clauses: &Vec<Clause>| {
            (clauses.iter())
                .all(|clause| within(clause).is_some_and(|limit| observation.elapsed <= limit))
        };
        match (
            &observation.outcome,
            Evaluation::of(promise, observation).truth(),
        ) {
            (_, Truth::Yes) => Self::AsPromised,
            // The service waited for what was away, and then did what was asked, in time.
            _ if outcome == SampleOutcome::Stalled
                && !(is_late && time_limit(promise).is_some()) =>
            {
                Self::AsPromised
            }
            _ if is_late => Self::Hung,
            (_, Truth::Unknown) => Self::Unknown,
            _ if extent == RequestExtent::Part => Self::Unknown,
            (Outcome::NoAnswer(Silence::TimedOut, _), _) => Self::Hung,
            // Behind a published port, Docker accepts a connection and drops it in place of refusing it.
            (Outcome::NoAnswer(Silence::Unreachable | Silence::Broken, _), _)
                if promise.0.iter().any(is_only_about_time) =>
            {
                Self::AsPromised
            }
            _ => Self::Otherwise,
        }
    }
}

impl DuringTally {
    pub fn add(&mut self, conduct: DuringResult, exchange: &Exchange) {
        match conduct {
            DuringResult::AsPromised => self.kept += 1,
            DuringResult::Unknown => self.unknown += 1,
            DuringResult::Hung | DuringResult::Otherwise => {
                self.broken += 1;
                self.breach
                    .get_or_insert_with(|| (conduct, exchange.clone()));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use fencepost_evidence::{Answer, Class, Sent};

    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    fn clean_503() -> Expectation {
        let status = Expectation::statuses([503..=503]);
        let clauses = status
            .clauses()
            .cloned()
            .chain([Clause::Within(2 * SECOND)]);
        Expectation([clauses.collect()].into())
    }

    fn conduct(
        promise: &Expectation,
        outcome: Outcome,
        seconds: u32,
        extent: RequestExtent,
    ) -> DuringResult {
        let observation = Observation::new(Sent::default(), outcome, seconds * SECOND);
        let sample = match observation.status() {
            Some(200) => SampleOutcome::Stalled,
            _ => SampleOutcome::Unhealthy,
        };
        DuringResult::of(promise, &observation, sample, extent, SECOND)
    }

    fn status(status: i32) -> Outcome {
        Outcome::Answer(Answer::new(Class::Crashed, Some(status), String::new()))
    }

    fn silence(silence: Silence) -> Outcome {
        Outcome::NoAnswer(silence, String::new())
    }

    #[test]
    fn only_the_promised_answer_or_a_good_one_in_time_will_do() {
        let of = |outcome, seconds| conduct(&clean_503(), outcome, seconds, RequestExtent::Whole);
        assert_eq!(of(status(503), 2), DuringResult::AsPromised);
        assert_eq!(of(status(200), 2), DuringResult::AsPromised);
        assert_eq!(of(status(503), 3), DuringResult::Hung);
        assert_eq!(of(status(200), 3), DuringResult::Hung);
        assert_eq!(of(silence(Silence::TimedOut), 1), DuringResult::Hung);
        assert_eq!(of(status(500), 0), DuringResult::Otherwise);
        assert_eq!(
            of(silence(Silence::Unreachable), 0),
            DuringResult::Otherwise
        );
    }

    #[test]
    fn a_time_limit_alone_takes_a_refused_connection() {
        let promise = Expectation::of(Clause::Within(2 * SECOND));
        let of = |outcome, seconds| conduct(&promise, outcome, seconds, RequestExtent::Whole);
        assert_eq!(
            of(silence(Silence::Unreachable), 0),
            DuringResult::AsPromised
        );
        assert_eq!(of(silence(Silence::Unreachable), 3), DuringResult::Hung);
        assert_eq!(of(silence(Silence::TimedOut), 1), DuringResult::Hung);
    }

    #[test]
    fn a_request_cut_short_breaks_nothing_until_its_time_is_up() {
        let of = |seconds| {
            conduct(
                &clean_503(),
                silence(Silence::TimedOut),
                seconds,
                RequestExtent::Part,
            )
        };
        assert_eq!((of(1), of(3)), (DuringResult::Unknown, DuringResult::Hung));
    }
}
