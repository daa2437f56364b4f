//! Conditions whose result is known whatever the app does.

use super::source::ParsedFile;
use crate::syntax::{Expr, ExprKind};
use crate::words::words;

/// What `condition` always is, if that can be told.
pub fn truth<'s>(source: &ParsedFile<'s>, condition: &'s Expr<'s>) -> Option<bool> {
    let value = source.resolve(condition);
    match value.kind {
        ExprKind::Bool(_) => written_truth(source, value),
        _ => written_truth(source, condition),
    }
}

fn written_truth<'s>(source: &ParsedFile<'s>, condition: &'s Expr<'s>) -> Option<bool> {
    match (&condition.kind, &condition.children[..]) {
        (ExprKind::Bool(value), _) => Some(*value),
        (ExprKind::Null, _) => Some(false),
        (ExprKind::Number, _) => Some(number(condition)? != 0.0),
        (ExprKind::Text, _) => Some(!condition.string()?.is_empty()),
        (ExprKind::Function(_), _) => Some(true),
        (ExprKind::Collection, [_, ..])
            if condition
                .children
                .iter()
                .all(|item| !matches!(item.kind, ExprKind::Other | ExprKind::Loop)) =>
        {
            Some(true)
        }
        (ExprKind::Operator("!"), [inner]) => truth(source, inner).map(|it| !it),
        (ExprKind::Operator(operator @ ("||" | "&&")), [left, right]) => {
            let decisive = *operator == "||";
            match (truth(source, left), truth(source, right)) {
                (Some(left), Some(right)) if left == right => Some(left),
                (left, right) if [left, right].contains(&Some(decisive)) => Some(decisive),
                _ => are_opposites(left, right).then_some(decisive),
            }
        }
        (ExprKind::Operator("=="), [left, right]) => are_equal(source, left, right),
        (ExprKind::Operator("!="), [left, right]) => are_equal(source, left, right).map(|it| !it),
        (ExprKind::Operator(">="), [high, low]) | (ExprKind::Operator("<="), [low, high]) => {
            is_at_least(source, high, low)
        }
        (ExprKind::Operator("<"), [high, low]) | (ExprKind::Operator(">"), [low, high]) => {
            is_at_least(source, high, low).map(|it| !it)
        }
        _ => None,
    }
}

pub fn are_equal<'s>(
    source: &ParsedFile<'s>,
    left: &'s Expr<'s>,
    right: &'s Expr<'s>,
) -> Option<bool> {
    let (left, right) = (source.resolve(left), source.resolve(right));
    match (&left.kind, &right.kind) {
        (ExprKind::Bool(left), ExprKind::Bool(right)) => Some(left == right),
        (ExprKind::Null, ExprKind::Null) => Some(true),
        (ExprKind::Number, ExprKind::Number) => Some(number(left)? == number(right)?),
        (ExprKind::Text, ExprKind::Text)
            if left.children.is_empty() && right.children.is_empty() =>
        {
            Some(left.string() == right.string())
        }
        _ => None,
    }
}

pub fn is_at_least<'s>(
    source: &ParsedFile<'s>,
    high: &'s Expr<'s>,
    low: &'s Expr<'s>,
) -> Option<bool> {
    let (high, low) = (source.resolve(high), source.resolve(low));
    let is_size = |it: &Expr| match it.last_name() {
        // A `size` with arguments, or a `length` that is called, is the app's own.
        Some("len") => matches!(it.kind, ExprKind::Call),
        Some("length" | "size") => it.name().is_none() && it.arguments().is_empty(),
        Some("count") => {
            matches!(it.kind, ExprKind::Call | ExprKind::Await) && it.text.ends_with(".count()")
        }
        _ => false,
    };
    match (number(high), number(low)) {
        (Some(high), Some(low)) => Some(high >= low),
        (None, Some(low)) if low <= 0.0 && is_size(high) => Some(true),
        (Some(high), None) if high < 0.0 && is_size(low) => Some(false),
        _ => None,
    }
}

fn number(expr: &Expr) -> Option<f64> {
    match (&expr.kind, &expr.children[..]) {
        (ExprKind::Number, _) => expr
            .text
            .trim_end_matches(['f', 'F', 'L', 'n'])
            .replace('_', "")
            .parse()
            .ok(),
        (ExprKind::Operator("-"), [inner]) => number(inner).map(|it| -it),
        _ => None,
    }
}

/// `a` and `!a`, `a == b` and `a != b`, or `a.is_ok()` and `a.is_err()`.
fn are_opposites(left: &Expr, right: &Expr) -> bool {
    let is_negation =
        |plain: &Expr, negated: &Expr| match (&plain.kind, &negated.kind, &negated.children[..]) {
            (_, ExprKind::Operator("!"), [inner]) => inner.text == plain.text,
            (ExprKind::Operator("=="), ExprKind::Operator("!="), operands)
            | (ExprKind::Operator("is"), ExprKind::Operator("!="), operands)
            | (ExprKind::Operator("in"), ExprKind::Operator("not in"), operands) => plain
                .children
                .iter()
                .map(|it| it.text)
                .eq(operands.iter().map(|it| it.text)),
            _ => plain
                .last_name()
                .zip(negated.last_name())
                .is_some_and(|(yes, no)| {
                    words!("is_ok/is_err is_some/is_none isEmpty/isNotEmpty isPresent/isEmpty")
                        .has(&format!("{yes}/{no}"))
                        && plain.text.replace(yes, no) == negated.text
                }),
        };
    is_negation(left, right) || is_negation(right, left)
}
