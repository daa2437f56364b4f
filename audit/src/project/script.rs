//! Settings that are written as a JavaScript object.

use itertools::Itertools;
use serde_json::Value;

use super::folder::ProjectFolder;
use crate::languages;
use crate::syntax::{Expr, ExprKind, SyntaxNode};

/// The key that stands for whatever is spread into an object.
pub const SPREAD: &str = "...";

/// The settings in a script or a data file, or nothing if they cannot be told without running it.
pub fn config(folder: ProjectFolder, name: &str) -> Option<Value> {
    let Some(language) = languages::of(name.as_ref()) else {
        return Some(folder.data(name)).filter(Value::is_object);
    };
    let text = folder.text(name)?;
    let tree = language.grammar.parse(&text).ok()?;
    let root = SyntaxNode::root(&tree, language.lower).expr();
    // The settings are the one object that no other holds.
    let outermost = root
        .descendants()
        .filter(|it| matches!(it.kind, ExprKind::Collection))
        .coalesce(|outer, next| {
            if next.end() <= outer.end() {
                Ok(outer)
            } else {
                Err((outer, next))
            }
        });
    let value = outermost.exactly_one().ok().map(value)?;
    (value.is_object() && !text.contains("mergeConfig")).then_some(value)
}

/// A literal as data. Whatever is computed becomes `false`, which is no valid pattern.
fn value(expr: &Expr) -> Value {
    match expr.kind {
        ExprKind::Text if expr.children.is_empty() && !expr.text.starts_with('/') => {
            expr.string().into()
        }
        ExprKind::Bool(flag) => flag.into(),
        ExprKind::Collection if expr.text.starts_with('[') => {
            expr.children.iter().map(value).collect()
        }
        ExprKind::Collection => (expr.children.iter())
            .map(|entry| match (&entry.kind, &entry.children[..]) {
                (ExprKind::Labelled(key), [item]) => (*key, value(item)),
                (ExprKind::Name(key), _) => (*key, false.into()),
                _ => (SPREAD, false.into()),
            })
            .collect(),
        _ => false.into(),
    }
}
