//! What the code around an expression does to a failure in it.

use crate::assertion::Delivery;
use crate::facts::AssertionFlaw;
use crate::language::Vocabulary;
use crate::syntax::{Chain, Expr};

#[derive(Clone, Copy, Default)]
pub struct StatementContext<'s> {
    pub result: Fate,
    /// Why the code does not run, or does not run in time.
    pub defect: Option<AssertionFlaw>,
    pub handler: Handler,
    /// The `if` that it stands directly in.
    pub guard: Option<BranchCondition<'s>>,
    /// The nearest thing that decides whether it runs.
    pub condition: Option<&'s str>,
    pub in_callback: bool,
}

/// What becomes of an expression's value, from least to most.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub enum Fate {
    #[default]
    Dropped,
    /// It is waited for, and then dropped.
    Awaited,
    Returned,
    Used,
}

/// What the handlers around it catch.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Handler {
    #[default]
    NoAssertion,
    Assertions,
    Everything,
}

#[derive(Clone, Copy)]
pub struct BranchCondition<'s> {
    pub condition: &'s Expr<'s>,
    /// What the condition is in this branch.
    pub is_true: bool,
    /// The defect and the condition of the `if` itself.
    pub outer: (Option<AssertionFlaw>, Option<&'s str>),
}

impl Handler {
    pub fn of(caught: &[&str], vocabulary: &Vocabulary) -> Self {
        let handlers = caught.iter().map(|name| match *name {
            "*" | "BaseException" => Self::Everything,
            name if vocabulary.assertion_errors.has(name) => Self::Assertions,
            _ => Self::NoAssertion,
        });
        handlers.max().unwrap_or_default()
    }
}

impl<'s> StatementContext<'s> {
    pub fn with_result(self, result: Fate) -> Self {
        Self { result, ..self }
    }

    /// The context of an operand or an argument.
    pub fn operand(mut self) -> Self {
        self.guard = None;
        self.with_result(Fate::Used)
    }

    /// The context of the body of a function that stands here.
    pub fn callback(mut self) -> Self {
        self.in_callback = true;
        self.operand().with_result(Fate::Dropped)
    }

    pub fn under(mut self, condition: &'s str) -> Self {
        (self.guard, self.condition) = (None, Some(condition));
        self
    }

    /// The outermost defect is the one that is told.
    pub fn defective_if(mut self, applies: bool, defect: AssertionFlaw) -> Self {
        self.defect = self.defect.or(applies.then_some(defect));
        self
    }

    pub fn catching(mut self, handler: Handler) -> Self {
        self.handler = self.handler.max(handler);
        self
    }

    /// What keeps a failure that is delivered in this way from the runner.
    pub fn defect_of(self, delivery: Delivery) -> Option<AssertionFlaw> {
        let is_caught = match delivery {
            Delivery::Thrown | Delivery::Promised => self.handler >= Handler::Assertions,
            Delivery::ThrownPastHandlers => self.handler == Handler::Everything,
            Delivery::Reported => false,
            Delivery::Regardless => return None,
        };
        let is_dropped = delivery == Delivery::Promised && self.result == Fate::Dropped;
        is_caught
            .then_some(AssertionFlaw::Swallowed)
            .or(self.defect)
            .or(is_dropped.then_some(AssertionFlaw::NotAwaited))
    }

    /// The context of the link at `index`, which a later `.catch(…)` covers.
    pub fn of_link(self, chain: &Chain, index: usize, vocabulary: &Vocabulary) -> Self {
        match chain
            .names()
            .skip(index + 1)
            .any(|name| vocabulary.catching.has(name))
        {
            true => self.catching(Handler::Everything),
            false => self,
        }
    }

    /// The context of an argument of the link at `index`.
    pub fn of_argument(
        self,
        chain: &Chain,
        index: usize,
        argument: &Expr,
        vocabulary: &Vocabulary,
    ) -> Self {
        let (name, root) = (chain.links[index].name, chain.root());
        let is_dropped = self.result == Fate::Dropped;
        let is_lazy = index + 1 == chain.links.len() && vocabulary.lazy.has(name);
        let is_async = argument.function().is_some_and(|it| it.is_async());
        let defers = |name| vocabulary.deferring.has(name);
        // A later link such as `get` waits for it, and the runner's own `then` is no promise's.
        let is_deferred = is_dropped
            && (defers(name) || defers(root) || is_async && name == "map")
            && chain.names().skip(index + 1).all(defers)
            && !vocabulary.handles.has(root);
        let inner = (self.operand())
            .defective_if(is_dropped && is_lazy, AssertionFlaw::NeverCalled)
            .defective_if(
                is_deferred || is_async && name == "forEach",
                AssertionFlaw::Abandoned,
            );
        let swallows = |name: &str| vocabulary.swallowing.has(name);
        match swallows(name) || index == 1 && swallows(&[root, name].join(".")) {
            true => inner.catching(Handler::Everything),
            false => inner,
        }
    }
}
