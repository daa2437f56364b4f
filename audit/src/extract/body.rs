//! Follows the flow of control through the body of a test or a helper.

use super::calls;
use super::context::{BranchCondition, Fate, Handler, StatementContext};
use super::effects::Effects;
use super::source::ParsedFile;
use super::truth::truth;
use crate::assertion::{Assertion, Delivery, Relation};
use crate::facts::{
    AssertionFlaw, BodyAction, FunctionCall, Guess, PossibleFailure, Skip, Strength,
};
use crate::language::{DecidedBy, Item};
use crate::syntax::{Chain, Expr, ExprKind, Link};

const SOUND: Strength = Strength::Content;

/// The effects of a test, and the skip that it makes as it runs.
pub fn of_test<'s>(
    source: &ParsedFile<'s>,
    title: &str,
    item: &Item<'s>,
) -> (Vec<PossibleFailure>, Option<Skip>) {
    let mut body = BodyReader::new(source, title, &item.body, Fate::Awaited);
    let mut context = StatementContext::default();
    match item.outcome {
        DecidedBy::Body | DecidedBy::BodyOrCompiler => {}
        DecidedBy::Callback(name) => body.callback = Some(name),
        DecidedBy::NotAwaited => context.defect = Some(AssertionFlaw::NeverCalled),
        DecidedBy::Declared => body
            .effects
            .push(item.line, BodyAction::Assertion(SOUND), None),
        DecidedBy::Wrapper(name) => {
            let call = FunctionCall::to(name, Guess::Assertion(SOUND));
            body.effects.push(item.line, BodyAction::Call(call), None);
        }
    }
    body.read(&item.body, context)
}

pub fn of_helper<'s>(
    source: &ParsedFile<'s>,
    name: &str,
    code: &[&'s Expr<'s>],
) -> Vec<PossibleFailure> {
    let (mut effects, _) =
        BodyReader::new(source, name, code, Fate::Returned).read(code, StatementContext::default());
    // Its caller may wait for what it starts, and call what it makes.
    for effect in &mut effects {
        effect
            .defect
            .take_if(|it| matches!(it, AssertionFlaw::Abandoned | AssertionFlaw::NeverCalled));
    }
    effects
}

struct BodyReader<'s, 'a> {
    source: &'a ParsedFile<'s>,
    effects: Effects<'s, 'a>,
    /// What becomes of the value that it returns.
    result: Fate,
    /// The parameter by which a test says that it is done.
    callback: Option<&'s str>,
    skip: Option<Skip>,
}

/// Whether the statement after this one runs.
#[derive(Clone, Copy, PartialEq)]
enum Flow {
    Continues,
    Leaves,
}

impl<'s, 'a> BodyReader<'s, 'a> {
    fn new(
        source: &'a ParsedFile<'s>,
        title: &'a str,
        code: &'a [&'s Expr<'s>],
        result: Fate,
    ) -> Self {
        Self {
            source,
            effects: Effects::new(source, title, code),
            result,
            callback: None,
            skip: None,
        }
    }

    fn read(
        mut self,
        code: &[&'s Expr<'s>],
        context: StatementContext<'s>,
    ) -> (Vec<PossibleFailure>, Option<Skip>) {
        for &part in code {
            match part.function() {
                Some(_) => self.visit_all(&part.children, context),
                None => self.visit_all(
                    std::slice::from_ref(part),
                    context.with_result(Fate::Returned),
                ),
            }
        }
        (self.effects.finish(), self.skip)
    }

    fn visit_all(&mut self, parts: &'s [Expr<'s>], context: StatementContext<'s>) {
        for part in parts {
            self.visit(part, context);
        }
    }

    fn visit(&mut self, expr: &'s Expr<'s>, context: StatementContext<'s>) -> Flow {
        let is_switch = || {
            ["switch", "match", "when", "select"]
                .iter()
                .any(|it| expr.text.starts_with(it))
        };
        match (&expr.kind, &expr.children[..]) {
            (ExprKind::Name(_) | ExprKind::Member(_) | ExprKind::Call, _) => {
                self.chain(expr, context)
            }
            (ExprKind::Block, statements) => return self.block(statements, context),
            (ExprKind::If, [condition, branches @ ..]) => {
                return self.branches(condition, branches, context);
            }
            (ExprKind::Loop, [head, rest @ ..]) => {
                self.visit(head, context.operand());
                let never_runs =
                    self.source.is_empty(head) || matches!(head.kind, ExprKind::Bool(false));
                let inner = context.operand().with_result(Fate::Dropped);
                self.visit_all(
                    rest,
                    inner.defective_if(never_runs, AssertionFlaw::DeadBranch),
                );
            }
            (ExprKind::Try(caught), [body, handlers @ ..]) => {
                let handler = Handler::of(caught, self.source.language.vocabulary);
                self.visit(body, context.under("nothing is thrown").catching(handler));
                self.visit_all(handlers, context.under("an error is caught"));
            }
            (ExprKind::Function(header), body) => {
                let is_dropped = context.result == Fate::Dropped && header.name.is_empty();
                self.visit_all(
                    body,
                    context
                        .callback()
                        .defective_if(is_dropped, AssertionFlaw::NeverCalled),
                );
            }
            (ExprKind::Throw, _) => self.throw(expr, context),
            (ExprKind::Await, _) if context.result == Fate::Dropped => {
                self.wait(expr, context.with_result(Fate::Awaited))
            }
            (ExprKind::Await, _) => self.wait(expr, context),
            (ExprKind::Return | ExprKind::Jump, _) => {
                let result = if context.in_callback {
                    Fate::Returned
                } else {
                    self.result
                };
                self.wait(expr, context.with_result(result));
                return Flow::Leaves;
            }
            (ExprKind::Declare(_), [_, value @ ..]) => self.visit_all(value, context.operand()),
            (ExprKind::Assign, parts) => {
                self.visit_all(parts, context.operand());
                self.effects.changed(expr.end());
            }
            (ExprKind::Other, cases) if is_switch() => {
                self.visit_all(cases, context.under("a case matches").operand())
            }
            (_, parts) => self.visit_all(parts, context.operand()),
        }
        Flow::Continues
    }

    /// To return a value is to have the runner wait for it.
    fn wait(&mut self, expr: &'s Expr<'s>, context: StatementContext<'s>) {
        if !expr.children.is_empty() {
            self.visit_all(&expr.children, context);
            self.effects.changed(expr.end());
            self.effects.wait(context);
        }
    }

    fn throw(&mut self, expr: &'s Expr<'s>, context: StatementContext<'s>) {
        self.visit_all(&expr.children, context.operand());
        let is_skip = |thrown| (self.source.language.skip)(&Chain::of(thrown)).is_some();
        if !expr.children.iter().any(is_skip) {
            let failure = Assertion::bare(Relation::Fails).delivered(Delivery::ThrownPastHandlers);
            self.effects.assertion(expr, &failure, context);
        }
    }

    fn block(&mut self, statements: &'s [Expr<'s>], context: StatementContext<'s>) -> Flow {
        let mut flow = Flow::Continues;
        for statement in statements {
            let context = context
                .with_result(Fate::Dropped)
                .defective_if(flow == Flow::Leaves, AssertionFlaw::AfterReturn);
            let is_plain_function =
                |value: &Expr| value.function().is_some_and(|it| it.annotations.is_empty());
            match statement.definition() {
                Some((name, value))
                    if is_plain_function(value) && !matches!(statement.kind, ExprKind::Assign) =>
                {
                    // It is a helper, and counts where it is mentioned. But no helper knows of the test's callback.
                    let is_mentioned = self.source.is_mentioned(name, statement);
                    if !is_mentioned || self.callback.is_some() {
                        let inner = context
                            .callback()
                            .defective_if(!is_mentioned, AssertionFlaw::NeverCalled);
                        self.visit_all(&value.children, inner);
                    }
                }
                _ if self.visit(statement, context) == Flow::Leaves => flow = Flow::Leaves,
                _ => {}
            }
        }
        flow
    }

    fn branches(
        &mut self,
        condition: &'s Expr<'s>,
        branches: &'s [Expr<'s>],
        context: StatementContext<'s>,
    ) -> Flow {
        self.visit(condition, context.operand());
        let known = truth(self.source, condition);
        let outer = (context.defect, context.condition);
        let mut flow = Flow::Continues;
        for (branch, is_true) in branches.iter().zip([true, false]) {
            let mut inner = match known {
                Some(known) => context.defective_if(known != is_true, AssertionFlaw::DeadBranch),
                None => context.under(condition.text),
            };
            inner.guard = Some(BranchCondition {
                condition,
                is_true,
                outer,
            });
            if self.visit(branch, inner) == Flow::Leaves && known == Some(is_true) {
                flow = Flow::Leaves;
            }
        }
        flow
    }

    fn chain(&mut self, expr: &'s Expr<'s>, context: StatementContext<'s>) {
        let (language, chain) = (self.source.language, Chain::of(expr));
        let vocabulary = language.vocabulary;
        if let Some(skip) = (language.skip)(&chain).filter(|_| context.defect.is_none()) {
            let in_callback = context.in_callback.then_some("a callback or a subtest");
            self.skip
                .get_or_insert(skip.within(context.condition.or(in_callback)));
            return;
        }
        let assertion = (language.assertion)(&chain, self.source.imports);
        let assertion =
            assertion.filter(|it| it.relation != Relation::Finds || context.result != Fate::Used);
        if let Some(assertion) = &assertion {
            self.effects
                .spelled(&chain, assertion, context.of_link(&chain, 0, vocabulary));
        }
        if let Some(start) = chain.start {
            let is_task =
                context.result == Fate::Dropped && start.function().is_some_and(|it| it.is_async());
            self.visit(
                start,
                context
                    .operand()
                    .defective_if(is_task, AssertionFlaw::Abandoned),
            );
        } else if chain
            .links
            .first()
            .is_some_and(|root| self.is_signal(root, context))
        {
            self.effects
                .push(expr.line, BodyAction::Assertion(SOUND), None);
        }
        for (index, link) in chain.links.iter().enumerate() {
            let context = context.of_link(&chain, index, vocabulary);
            if assertion.is_none() || index + 1 < chain.links.len() {
                self.effects
                    .link(&chain, index, assertion.is_some(), context);
            }
            let items = chain.receiver(index).filter(|_| link.name == "forEach");
            let inner = context.defective_if(
                items.is_some_and(|it| self.source.is_empty(it)),
                AssertionFlaw::DeadBranch,
            );
            for argument in link.arguments() {
                self.visit(
                    argument,
                    inner.of_argument(&chain, index, argument, vocabulary),
                );
            }
            if link.is_called() && calls::waits(link.name, vocabulary) {
                self.effects.wait(context);
            }
        }
    }

    /// Whether a name lets the app decide how the test ends. Calling `done()` at once does not.
    fn is_signal(&self, root: &Link, context: StatementContext) -> bool {
        let is_called_at_once =
            root.is_called() && root.arguments().is_empty() && !context.in_callback;
        root.name == "reject" || self.callback == Some(root.name) && !is_called_at_once
    }
}
