//! Counts the attempts that steps with `spends` take out of each budget.

use std::{
    cell::RefCell,
    collections::HashMap,
    time::{Duration, Instant},
};

use fencepost_evidence::{Observation, Outcome, ResponseClass, Silence};
use fencepost_specs::{Budget, Expectation, LockPoint, Scope};
use fencepost_verdicts::expect::meets;

/// The accounts of all budgets that something spends.
#[derive(Debug, Default)]
pub(crate) struct Ledger {
    /// The account that a tester means by a budget's name.
    names: HashMap<(String, String), usize>,
    accounts: Vec<Account>,
}

#[derive(Debug)]
struct Account {
    /// The budget, unless it can only be read after a set-up.
    budget: Option<Budget>,
    spent: RefCell<Spent>,
}

/// What has been taken out of a budget.
#[derive(Clone, Debug, Default)]
pub(crate) struct Spent {
    pub attempts: Vec<Instant>,
    /// How long the run has since waited on purpose, which may have given attempts back.
    pub waited: Duration,
}

impl Ledger {
    /// Opens an account for `budget`, which each of `users` (a tester and a name) refers to.
    pub fn open(
        &mut self,
        budget: Option<Budget>,
        users: impl IntoIterator<Item = (String, String)>,
    ) {
        self.names
            .extend(users.into_iter().map(|user| (user, self.accounts.len())));
        self.accounts.push(Account {
            budget,
            spent: RefCell::default(),
        });
    }

    fn account(&self, tester: &str, name: &str) -> Option<&Account> {
        self.accounts
            .get(*self.names.get(&(tester.to_owned(), name.to_owned()))?)
    }

    /// Counts `observation` against the budget `name`, unless that budget or `own_lock` refused it.
    pub fn charge(
        &self,
        tester: &str,
        name: &str,
        observation: &Observation,
        scope: &Scope,
        own_lock: Option<&Expectation>,
    ) {
        let Some(account) = self.account(tester, name) else {
            return;
        };
        let lock = account
            .budget
            .as_ref()
            .and_then(|budget| budget.answers.refused.as_ref()?.render(scope).ok());
        let is_throttled = observation.response_class() == Some(ResponseClass::Throttled);
        let is_refused = lock.is_none() && is_throttled
            || (own_lock.into_iter().chain(&lock)).any(|lock| meets(Some(lock), observation));
        if !is_refused
            && !matches!(
                observation.outcome,
                Outcome::NotSent(_) | Outcome::NoAnswer(Silence::Unreachable, _)
            )
        {
            account.spent.borrow_mut().attempts.push(Instant::now());
        }
    }

    /// What has been spent of the budget `name`.
    pub fn spent(&self, tester: &str, name: &str) -> Spent {
        self.account(tester, name)
            .map(|account| account.spent.borrow().clone())
            .unwrap_or_default()
    }

    /// How many attempts the budget `name` has left, if that is known.
    pub fn left(&self, tester: &str, name: &str) -> Option<u64> {
        let account = self.account(tester, name)?;
        let budget = account
            .budget
            .as_ref()
            .filter(|it| it.lock_point == LockPoint::Exact)?;
        let attempts = &account.spent.borrow().attempts;
        let expired = attempts
            .partition_point(|at| budget.resets.is_some_and(|window| at.elapsed() >= window));
        Some(budget.max.saturating_sub((attempts.len() - expired) as u64))
    }

    pub fn note_wait(&self, wait: Duration) {
        for mut spent in self
            .accounts
            .iter()
            .map(|account| account.spent.borrow_mut())
            .filter(|spent| !spent.attempts.is_empty())
        {
            spent.waited += wait;
        }
    }
}
