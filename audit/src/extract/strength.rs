//! How much one assertion can notice.

use super::finder::Finder;
use super::source::ParsedFile;
use super::truth::{are_equal, is_at_least, truth};
use crate::assertion::Relation;
use crate::facts::{AssertionFlaw, Strength};
use crate::syntax::{Chain, Expr, ExprKind};
use crate::words::{Words, is_capitalised, words};

const ALWAYS_TRUE: Strength = Strength::Defective(AssertionFlaw::AlwaysTrue);

/// In a title, these say that a type's own equality is under test.
static EQUALITY: Words = Words::new(
    "eq equal equals equality equivalent reflexive reflexivity hash hashcode compare compares comparison comparisons
     identity identical nan copy copies clone",
);
/// In a title, these promise that two calls give the same.
static REPEATING: Words = Words::new(
    "deterministic deterministically determinism same stable idempotent cache caches cached caching memoize memoizes
     memoized memoises singleton consistent consistently consistency twice repeat repeated repeatable repeatedly
     reproducible pure reuse reuses reused interned once seed seeded constant instance scope scoped shared",
);
/// In a title, these say that what is there is an error.
static REJECTING: Words = Words::new(
    "error errors fail fails failure invalid reject rejects refuses throw throws raises panics",
);
/// The names of errors and of matches. That one of those is there is the very thing to check.
static OUTCOMES: Words = Words::new(
    "e ex err errs error errors exc exception thrown throwable caught cause failure recover panic validate validator
     match fullmatch search exec",
);

/// An assertion's surroundings.
pub struct Judge<'s, 'a> {
    pub source: &'a ParsedFile<'s>,
    /// The titles of the test and its groups, which tell what it means to check.
    pub title: &'a str,
    /// Whether the app decides if it is reached. A false constant is then a way to fail.
    pub is_conditional: bool,
    /// The position of the latest code before it that may have changed something.
    pub last_change: usize,
}

impl<'s> Judge<'s, '_> {
    pub fn strength(&self, relation: Relation, operands: &[&'s Expr<'s>]) -> Strength {
        let is_bool = |expr: &Expr| matches!(expr.kind, ExprKind::Bool(_));
        let is_null = |expr: &Expr| matches!(expr.kind, ExprKind::Null);
        match (relation, operands) {
            (Relation::Defective(defect), _) => Strength::Defective(defect),
            (Relation::Groups, _) => Strength::Nothing,
            (Relation::Truthy, [value]) if self.is_object(value) => self.presence(value),
            (Relation::True | Relation::Truthy, [value]) => self.condition(value, true),
            (Relation::False, [value]) => self.condition(value, false),
            (Relation::Equal | Relation::Identical, [value, flag] | [flag, value])
                if is_bool(flag) && !is_bool(value) =>
            {
                self.condition(value, matches!(flag.kind, ExprKind::Bool(true)))
            }
            (Relation::Equal | Relation::Identical, [left, right]) => self
                .constants(operands, are_equal(self.source, left, right))
                .or_else(|| {
                    self.is_itself(relation, left, right)
                        .then_some(Strength::Itself)
                })
                .unwrap_or(Strength::Content),
            (Relation::Unequal, [value, null] | [null, value])
                if is_null(null) && !is_null(value) && !EQUALITY.has_word_of(self.title) =>
            {
                self.presence(value)
            }
            (Relation::Unequal, [left, right]) => self
                .constants(operands, are_equal(self.source, left, right).map(|it| !it))
                .unwrap_or(Strength::Content),
            (Relation::AtLeast, [high, low]) => {
                self.ordered(operands, is_at_least(self.source, high, low))
            }
            (Relation::MoreThan, [high, low]) => {
                self.ordered(operands, is_at_least(self.source, low, high).map(|it| !it))
            }
            (Relation::Compares, [_, ..]) => {
                self.constants(operands, None).unwrap_or(Strength::Content)
            }
            (Relation::Present, [value]) => self.presence(value),
            (Relation::Displayed | Relation::Finds, [finder])
                if Finder::of(self.source, finder) == Finder::ByStructure =>
            {
                Strength::Presence
            }
            _ => Strength::Content,
        }
    }

    fn condition(&self, condition: &'s Expr<'s>, wanted: bool) -> Strength {
        let holds = truth(self.source, condition).map(|it| it == wanted);
        let operands: Vec<_> = condition.children.iter().collect();
        let is_comparison = matches!(
            condition.kind,
            ExprKind::Name(_) | ExprKind::Operator("==" | "!=" | "<" | "<=" | ">" | ">=" | "&&")
        );
        if holds == Some(true) && !(is_comparison && self.source.is_constant(condition)) {
            return ALWAYS_TRUE;
        }
        match (&condition.kind, &operands[..], wanted) {
            (ExprKind::Operator("!"), [inner], _) => return self.condition(inner, !wanted),
            (ExprKind::Operator("&&"), [left, right], true)
            | (ExprKind::Operator("||"), [left, right], false) => {
                return self
                    .condition(left, wanted)
                    .max(self.condition(right, wanted));
            }
            (ExprKind::Operator("==" | "is"), [_, _], true)
            | (ExprKind::Operator("!="), [_, _], false) => {
                let is_identity = matches!(condition.kind, ExprKind::Operator("is"));
                return self.strength(
                    if is_identity {
                        Relation::Identical
                    } else {
                        Relation::Equal
                    },
                    &operands,
                );
            }
            (ExprKind::Operator("!="), [_, _], true)
            | (ExprKind::Operator("==" | "is"), [_, _], false) => {
                return self.strength(Relation::Unequal, &operands);
            }
            _ => {}
        }
        if let Some(constants) = self.constants(&[condition], holds) {
            return constants;
        }
        let chain = Chain::of(match condition.kind {
            ExprKind::Await => operands.first().unwrap_or(&condition),
            _ => condition,
        });
        let (Some(call), Some(receiver)) = (
            chain.call(),
            chain.receiver(chain.links.len().saturating_sub(1)),
        ) else {
            return Strength::Content;
        };
        match (Relation::named([call.name]), call.arguments(), wanted) {
            (Relation::Equal, [left, right], true) => {
                self.strength(Relation::Equal, &[left, right])
            }
            (relation @ (Relation::Present | Relation::Displayed), [], true)
                if call.name != "some" =>
            {
                self.strength(relation, &[receiver])
            }
            _ => Strength::Content,
        }
    }

    /// The strength of a comparison that `holds` or not, if all its operands are constants.
    fn constants(&self, operands: &[&'s Expr<'s>], holds: Option<bool>) -> Option<Strength> {
        let may_mark_failure = holds == Some(false) || holds.is_none() && self.is_conditional;
        let strength = if may_mark_failure {
            Strength::Content
        } else {
            Strength::Constants
        };
        operands
            .iter()
            .all(|operand| self.source.is_constant(operand))
            .then_some(strength)
    }

    fn ordered(&self, operands: &[&'s Expr<'s>], holds: Option<bool>) -> Strength {
        let otherwise = if holds == Some(true) {
            ALWAYS_TRUE
        } else {
            Strength::Content
        };
        self.constants(operands, holds).unwrap_or(otherwise)
    }

    fn is_itself(&self, relation: Relation, left: &'s Expr<'s>, right: &'s Expr<'s>) -> bool {
        let (left, right) = (self.original(left), self.original(right));
        if left.text != right.text {
            return false;
        }
        let is_about_equality = EQUALITY.has_word_of(self.title);
        let has_call = left
            .descendants()
            .any(|part| matches!(part.kind, ExprKind::Call | ExprKind::Await));
        let can_differ = left
            .last_name()
            .is_some_and(|name| words!("hash next props").has_word_of(name));
        match left.kind {
            ExprKind::Name(_) => !is_about_equality,
            _ if REPEATING.has_word_of(self.title)
                || can_differ
                || relation == Relation::Identical =>
            {
                false
            }
            _ if has_call => !is_about_equality && !is_construction(left),
            // A field is no object of the type under test, but a case of an enum is.
            _ => !(is_about_equality && is_capitalised(left.text)),
        }
    }

    /// What a name was copied from, if nothing can have changed since.
    fn original(&self, expr: &'s Expr<'s>) -> &'s Expr<'s> {
        let value = expr
            .name()
            .and_then(|name| self.source.bindings.value(name, expr));
        let is_plain = |value: &&Expr| {
            value
                .descendants()
                .all(|part| matches!(part.kind, ExprKind::Name(_) | ExprKind::Member(_)))
        };
        value
            .filter(|value| value.position() > self.last_change)
            .filter(is_plain)
            .unwrap_or(expr)
    }

    fn presence(&self, subject: &'s Expr<'s>) -> Strength {
        let value = self.source.resolve(subject);
        let is_error = [subject, value]
            .iter()
            .filter_map(|it| it.last_name())
            .any(|name| OUTCOMES.has_word_of(name))
            || Chain::of(value).has("errors");
        let has_predicate = matches!(value.last_name(), Some("find" | "firstOrNull" | "next"))
            && value.arguments().iter().any(|it| it.function().is_some());
        let says_more = is_error || has_predicate || REJECTING.has_word_of(self.title);
        match value.kind {
            ExprKind::Operator("==" | "!=" | "<" | "<=" | ">" | ">=" | "!") => ALWAYS_TRUE,
            _ if self.source.is_constant(subject) && !matches!(value.kind, ExprKind::Null) => {
                Strength::Constants
            }
            _ if says_more || Finder::of(self.source, subject) == Finder::ByText => {
                Strength::Content
            }
            _ => Strength::Presence,
        }
    }

    /// Whether it is an object or nothing, so that being truthy only means being there.
    fn is_object(&self, expr: &'s Expr<'s>) -> bool {
        let value = self.source.resolve(expr);
        let name = value.last_name().unwrap_or_default();
        match value.kind {
            ExprKind::Call | ExprKind::Await => {
                is_construction(value)
                    || words!("create make build render mount fetch load").has_first_word_of(name)
                    || Finder::named(name) == Finder::ByStructure
            }
            _ => words!("container firstChild").has(name),
        }
    }
}

fn is_construction(expr: &Expr) -> bool {
    let is_factory = |name| words!("new of from parse default").has_first_word_of(name);
    let chain = Chain::of(expr);
    expr.text.starts_with("new ") && chain.links.len() <= 2
        || chain.call().is_some_and(|call| match chain.links.len() {
            1 => is_capitalised(call.name) && !words!("Boolean Number String").has(call.name),
            _ => {
                is_capitalised(chain.root()) && is_factory(call.name)
                    || call.name.starts_with("New")
            }
        })
}
