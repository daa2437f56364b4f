//! Collects what may fail in the body of one test or helper.

use super::calls;
use super::context::{Fate, Handler, StatementContext};
use super::source::ParsedFile;
use super::strength::Judge;
use crate::assertion::{Assertion, Delivery, Relation};
use crate::facts::{AssertionFlaw, BodyAction, FunctionCall, Guess, PossibleFailure, Strength};
use crate::syntax::{Chain, Expr, ExprKind};
use crate::words::words;

pub struct Effects<'s, 'a> {
    source: &'a ParsedFile<'s>,
    title: &'a str,
    code: &'a [&'s Expr<'s>],
    /// The position where the code starts.
    start: usize,
    last_change: usize,
    /// How many of the effects came before the latest wait.
    waited_for: usize,
    list: Vec<PossibleFailure>,
}

impl<'s, 'a> Effects<'s, 'a> {
    pub fn new(source: &'a ParsedFile<'s>, title: &'a str, code: &'a [&'s Expr<'s>]) -> Self {
        let start = code.iter().map(|part| part.position()).min().unwrap_or(0);
        Self {
            source,
            title,
            code,
            start,
            last_change: start,
            waited_for: 0,
            list: Vec::new(),
        }
    }

    pub fn finish(mut self) -> Vec<PossibleFailure> {
        for effect in &mut self.list[..self.waited_for] {
            effect
                .defect
                .take_if(|defect| *defect == AssertionFlaw::Abandoned);
            if let BodyAction::Call(call) = &mut effect.action {
                call.is_abandoned = false;
            }
        }
        // Once one assertion is sound, no call can change the result, and most of the memory can go.
        if self.list.iter().any(PossibleFailure::is_sound) {
            self.list
                .retain(|effect| matches!(effect.action, BodyAction::Assertion(_)));
            self.list
                .dedup_by(|later, earlier| later.is_sound() && earlier.is_sound());
        }
        self.list.shrink_to_fit();
        self.list
    }

    pub fn push(&mut self, line: u32, action: BodyAction, defect: Option<AssertionFlaw>) {
        self.list.push(PossibleFailure {
            line,
            action,
            defect,
        });
    }

    /// What was started before now has the time to run.
    pub fn wait(&mut self, context: StatementContext) {
        if context.defect.is_none() {
            self.waited_for = self.list.len();
        }
    }

    /// The code up to `position` may have changed any value.
    pub fn changed(&mut self, position: usize) {
        self.last_change = self.last_change.max(position);
    }

    pub fn assertion(
        &mut self,
        expr: &'s Expr<'s>,
        assertion: &Assertion<'s>,
        mut context: StatementContext<'s>,
    ) {
        let (mut relation, mut operands) = (assertion.relation, &assertion.operands[..]);
        let mut line = expr.line;
        // `if a != b { fail }` asserts that `a != b` is false.
        let guard = context.guard.filter(|_| relation == Relation::Fails);
        if let Some(guard) = &guard
            && !matches!(guard.condition.kind, ExprKind::Bool(_))
        {
            relation = if guard.is_true {
                Relation::False
            } else {
                Relation::True
            };
            (operands, line) = (std::slice::from_ref(&guard.condition), guard.condition.line);
            (context.defect, context.condition) = guard.outer;
        }
        let judge = Judge {
            source: self.source,
            title: self.title,
            is_conditional: context.condition.is_some(),
            last_change: self.last_change,
        };
        let strength = match relation {
            Relation::Incomplete if context.result <= Fate::Awaited => {
                Strength::Defective(AssertionFlaw::NoMatcher)
            }
            Relation::Incomplete if !matches!(expr.kind, ExprKind::Call) => Strength::Nothing,
            _ => judge.strength(relation, operands),
        };
        self.push(
            line,
            BodyAction::Assertion(strength),
            context.defect_of(assertion.delivery),
        );
    }

    /// An assertion that `chain` spells.
    pub fn spelled(
        &mut self,
        chain: &Chain<'s>,
        assertion: &Assertion<'s>,
        mut context: StatementContext<'s>,
    ) {
        let Some(last) = chain.links.last() else {
            return;
        };
        if self.is_unreported(chain.root(), last.expr) {
            context = context.catching(Handler::Everything);
        }
        self.assertion(last.expr, assertion, context);

        // A name such as `assertEmpty` may be the project's own, and then its body has the last word.
        let is_plain_call = last.is_called()
            && matches!(
                (chain.links.len(), chain.root()),
                (1, _) | (2, "self" | "this")
            );
        if let Some(effect) = self.list.last_mut()
            && let BodyAction::Assertion(strength) = effect.action
            && is_plain_call
            && assertion.delivery != Delivery::Regardless
            && words!("assert expect fail").has_first_word_of(last.name)
        {
            let may_be_imported = strength < Strength::Content
                && last.name.starts_with("assert")
                && last.name != "assert";
            // An overload may pass its work on to the framework's function of the same name.
            let is_defined_here =
                self.source.function(last.name, last.expr).is_some() && self.title != last.name;
            if may_be_imported || is_defined_here {
                let name = self.source.helper_name(last.name, last.expr);
                effect.action =
                    BodyAction::Call(FunctionCall::to(&name, Guess::Assertion(strength)));
            }
        }
    }

    /// Whether `name` is this body's own collector of soft assertions, and is never asked to report.
    fn is_unreported(&self, name: &'s str, place: &Expr) -> bool {
        let collector = self.source.bindings.value(name, place);
        let kind = collector
            .filter(|it| it.position() >= self.start)
            .and_then(Expr::last_name);
        let is_asked = |report: &str| self.code.iter().any(|part| part.text.contains(report));
        let mut collecting = self.source.language.vocabulary.collecting.iter();
        collecting.any(|(name, report)| kind == Some(name) && !is_asked(report))
    }

    /// The link at `index`, which is a call or a mention of something that may be called elsewhere.
    pub fn link(
        &mut self,
        chain: &Chain<'s>,
        index: usize,
        in_assertion: bool,
        context: StatementContext<'s>,
    ) {
        let link = chain.links[index];
        let is_root = index == 0 && chain.start.is_none();
        let binding = self
            .source
            .bindings
            .find(link.name, link.expr)
            .filter(|_| is_root);
        // A shared test may be handed its check.
        let owner = binding.and_then(|it| it.parameter_of);
        if link.is_called() && owner.is_some_and(|it| it.position() < self.start) {
            return self.push(
                link.expr.line,
                BodyAction::Assertion(Strength::Content),
                None,
            );
        }
        let is_own_value =
            |value: &Expr| value.function().is_none() && value.position() >= self.start;
        let is_variable =
            binding.is_some_and(|it| it.is_local && it.value.is_none_or(is_own_value));
        let is_on_the_way = !is_root && index + 1 < chain.links.len();
        if !link.is_called() && (is_variable || is_on_the_way) {
            return;
        }

        let mut call = calls::call(
            chain,
            index,
            context.result,
            self.source.language.vocabulary,
        );
        if binding.is_some() {
            call.name = self.source.helper_name(link.name, link.expr);
        }
        if in_assertion {
            call.guess = Guess::Nothing;
        } else if link.is_called() {
            self.changed(link.expr.position());
        }
        self.push(
            link.expr.line,
            BodyAction::Call(call),
            context.defect_of(Delivery::Thrown),
        );
    }
}
