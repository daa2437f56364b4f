//! Conditions whose result is known whatever the app does.

use super::source::Source;
use crate::syntax::{Expr, Kind};
use crate::words::words;

/// What `condition` always is, if that can be told.
pub fn truth<'s>(source: &Source<'s>, condition: &'s Expr<'s>) -> Option<bool> {
    let value = source.resolve(condition);
    match value.kind {
        Kind::Bool(_) => written_truth(source, value),
        _ => written_truth(source, condition),
    }
}

fn written_truth<'s>(source: &Source<'s>, condition: &'s Expr<'s>) -> Option<bool> {
    match (&condition.kind, &condition.children[..]) {
        (Kind::Bool(value), _) => Some(*value),
        (Kind::Null, _) => Some(false),
        (Kind::Number, _) => Some(number(condition)? != 0.0),
        (Kind::Text, _) => Some(!condition.string()?.is_empty()),
        (Kind::Function(_), _) => Some(true),
        (Kind::Collection, [_, ..])
            if condition
                .children
                .iter()
                .all(|item| !matches!(item.kind, Kind::Other | Kind::Loop)) =>
        {
            Some(true)
        }
        (Kind::Operator("!"), [inner]) => truth(source, inner).map(|it| !it),
        (Kind::Operator(operator @ ("||" | "&&")), [left, right]) => {
            let decisive = *operator == "||";
            match (truth(source, left), truth(source, right)) {
                (Some(left), Some(right)) if left == right => Some(left),
                (left, right) if [left, right].contains(&Some(decisive)) => Some(decisive),
                _ => are_opposites(left, right).then_some(decisive),
            }
        }
        (Kind::Operator("=="), [left, right]) => are_equal(source, left, right),
        (Kind::Operator("!="), [left, right]) => are_equal(source, left, right).map(|it| !it),
        (Kind::Operator(">="), [high, low]) | (Kind::Operator("<="), [low, high]) => {
            is_at_least(source, high, low)
        }
        (Kind::Operator("<"), [high, low]) | (Kind::Operator(">"), [low, high]) => {
            is_at_least(source, high, low).map(|it| !it)
        }
        _ => None,
    }
}

pub fn are_equal<'s>(source: &Source<'s>, left: &'s Expr<'s>, right: &'s Expr<'s>) -> Option<bool> {
    let (left, right) = (source.resolve(left), source.resolve(right));
    match (&left.kind, &right.kind) {
        (Kind::Bool(left), Kind::Bool(right)) => Some(left == right),
        (Kind::Null, Kind::Null) => Some(true),
        (Kind::Number, Kind::Number) => Some(number(left)? == number(right)?),
        (Kind::Text, Kind::Text) if left.children.is_empty() && right.children.is_empty() => {
            Some(left.string() == right.string())
        }
        _ => None,
    }
}

pub fn is_at_least<'s>(source: &Source<'s>, high: &'s Expr<'s>, low: &'s Expr<'s>) -> Option<bool> {
    let (high, low) = (source.resolve(high), source.resolve(low));
    let is_size = |it: &Expr| match it.last_name() {
        // A `size` with arguments, or a `length` that is called, is the app's own.
        Some("len") => matches!(it.kind, Kind::Call),
        Some("length" | "size") => it.name().is_none() && it.arguments().is_empty(),
        Some("count") => {
            matches!(it.kind, Kind::Call | Kind::Await) && it.text.ends_with(".count()")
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
        (Kind::Number, _) => expr
            .text
            .trim_end_matches(['f', 'F', 'L', 'n'])
            .replace('_', "")
            .parse()
            .ok(),
        (Kind::Operator("-"), [inner]) => number(inner).map(|it| -it),
        _ => None,
    }
}

/// `a` and `!a`, `a == b` and `a != b`, or `a.is_ok()` and `a.is_err()`.
fn are_opposites(left: &Expr, right: &Expr) -> bool {
    let is_negation =
        |plain: &Expr, negated: &Expr| match (&plain.kind, &negated.kind, &negated.children[..]) {
            (_, Kind::Operator("!"), [inner]) => inner.text == plain.text,
            (Kind::Operator("=="), Kind::Operator("!="), operands)
            | (Kind::Operator("is"), Kind::Operator("!="), operands)
            | (Kind::Operator("in"), Kind::Operator("not in"), operands) => plain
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
