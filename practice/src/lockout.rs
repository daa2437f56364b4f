//! Counts failed logins for each email and each address, and locks those that have too many.

use std::collections::{HashMap, HashSet};
use std::net::IpAddr;
use std::time::Instant;

use axum::http::StatusCode;

use crate::refusal::Result;
use crate::rules::Rules;
use crate::{Flaw, Limit};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Password {
    Right,
    Wrong,
}

pub(crate) struct LoginAttempt<'a> {
    pub(crate) email: &'a str,
    pub(crate) address: IpAddr,
    pub(crate) password: Password,
    pub(crate) at: Instant,
}

/// A limit, and the email or address that is held to it.
type LockoutKey = (Limit, String);

struct Failures {
    count: u64,
    last: Instant,
}

#[derive(Default)]
pub(crate) struct Lockout {
    failures: HashMap<LockoutKey, Failures>,
    /// Filled only under [`Flaw::WorksOnce`].
    never_again: HashSet<LockoutKey>,
}

impl Lockout {
    /// Refuses an attempt that meets a lock, and counts a failed one. `note` is told the number of
    /// every attempt that does not get in.
    pub(crate) fn judge(
        &mut self,
        attempt: &LoginAttempt<'_>,
        rules: &Rules,
        note: impl Fn(Limit, u64),
    ) -> Result<()> {
        self.forget_old(attempt.at, rules);
        let email = match rules.flawed(Limit::Logins, Flaw::CaseSensitive) {
            true => attempt.email.to_owned(),
            false => attempt.email.to_lowercase(),
        };
        let keys = [
            (Limit::Logins, email),
            (Limit::Address, attempt.address.to_string()),
        ];
        let verdict = keys
            .iter()
            .try_for_each(|key| self.check(key, attempt.password, rules));
        if verdict.is_ok() && attempt.password == Password::Right {
            return verdict;
        }
        let locked = verdict
            .as_ref()
            .is_err_and(|refusal| refusal.status == StatusCode::TOO_MANY_REQUESTS);
        for key in keys {
            let count = self.count(&key) + 1;
            note(key.0, count);
            if !locked && attempt.password == Password::Wrong {
                self.failures.insert(
                    key,
                    Failures {
                        count,
                        last: attempt.at,
                    },
                );
            }
        }
        verdict
    }

    fn count(&self, key: &LockoutKey) -> u64 {
        self.failures.get(key).map_or(0, |failures| failures.count)
    }

    fn check(&self, key: &LockoutKey, password: Password, rules: &Rules) -> Result<()> {
        let limit = key.0;
        let waved_through =
            password == Password::Right && rules.flawed(limit, Flaw::RightPasswordPasses);
        if waved_through || self.never_again.contains(key) {
            return Ok(());
        }
        let count = if rules.flawed(limit, Flaw::LocksEverybody) {
            let of_limit = self.failures.iter().filter(|(other, _)| other.0 == limit);
            of_limit
                .map(|(_, failures)| failures.count)
                .max()
                .unwrap_or(0)
        } else {
            self.count(key)
        };
        rules.check(limit, count + 1)
    }

    fn forget_old(&mut self, now: Instant, rules: &Rules) {
        self.failures.retain(|key, failures| {
            let (limit, locked) = (key.0, failures.count >= rules.edge(key.0));
            let recent = now.duration_since(failures.last) < rules.options.lock_window;
            if !recent && locked && rules.flawed(limit, Flaw::WorksOnce) {
                self.never_again.insert(key.clone());
            }
            recent || locked && rules.flawed(limit, Flaw::NeverLifts)
        });
    }
}

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;
    use std::time::Duration;

    use super::*;
    use crate::{Fault, Options};

    /// How many of 40 wrong passwords are let through at each of these seconds.
    fn allowed(limit: Limit, flaw: Option<Flaw>, seconds: [u64; 3]) -> [usize; 3] {
        let faults = Vec::from_iter(flaw.map(|flaw| Fault::Limit(limit, flaw)));
        let rules = Rules {
            options: Options {
                faults,
                ..Options::default()
            },
        };
        let (mut lockout, start) = (Lockout::default(), Instant::now());
        seconds.map(|second| {
            let let_through = |n: &u32| {
                let attempt = LoginAttempt {
                    email: &format!(
                        "{}@example.com",
                        if limit == Limit::Logins { 0 } else { *n }
                    ),
                    address: Ipv4Addr::LOCALHOST.into(),
                    password: Password::Wrong,
                    at: start + Duration::from_secs(second),
                };
                lockout.judge(&attempt, &rules, |_, _| ()).is_ok()
            };
            (0..40).filter(let_through).count()
        })
    }

    #[test]
    fn a_lock_lifts_after_the_window_and_refused_attempts_do_not_prolong_it() {
        assert_eq!(allowed(Limit::Logins, None, [0, 899, 900]), [10, 0, 10]);
        assert_eq!(allowed(Limit::Address, None, [0, 899, 900]), [30, 0, 30]);
    }

    #[test]
    fn a_faulty_lock_never_lifts() {
        let flaw = Some(Flaw::NeverLifts);
        assert_eq!(allowed(Limit::Logins, flaw, [0, 900, 9000]), [10, 0, 0]);
        assert_eq!(allowed(Limit::Address, flaw, [0, 900, 9000]), [30, 0, 0]);
    }

    #[test]
    fn a_faulty_lock_works_once() {
        let flaw = Some(Flaw::WorksOnce);
        // The address's lock still stands behind that of the email.
        assert_eq!(allowed(Limit::Logins, flaw, [0, 899, 900]), [10, 0, 30]);
        assert_eq!(allowed(Limit::Address, flaw, [0, 899, 900]), [30, 0, 40]);
    }
}
