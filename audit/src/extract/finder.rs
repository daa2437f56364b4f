//! How a test looks for an element of a screen.

use super::source::ParsedFile;
use crate::syntax::{Expr, ExprKind};
use crate::words::{snake_case, words};

/// How much of an expression is looked at, with the values of its names.
const PARTS: usize = 2000;

/// Of the finders in one expression, the last in this order counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Finder {
    Unknown,
    /// By its id, tag, type or role, which say nothing of its content.
    ByStructure,
    /// By some other matcher or predicate.
    Other,
    ByText,
}

impl Finder {
    pub fn of<'s>(source: &ParsedFile<'s>, expr: &'s Expr<'s>) -> Self {
        let expand = |part: &'s Expr<'s>| source.resolve(part).descendants();
        let parts = || {
            expr.descendants()
                .flat_map(expand)
                .flat_map(expand)
                .take(PARTS)
        };
        let names_text = |part: &Expr| match part.kind {
            ExprKind::Labelled(key) => words!("name hasText has_text text").has(key),
            ExprKind::Text => ["text=", "text(", "text-is("]
                .iter()
                .any(|mark| part.text.contains(mark)),
            _ => false,
        };
        let finders = parts().map(|part| match part.kind {
            ExprKind::Call
                if part.text.starts_with("find.text") || part.text.starts_with("By.linkText") =>
            {
                Self::ByText
            }
            ExprKind::Call => part.last_name().map_or(Self::Unknown, Self::named),
            ExprKind::Name("container" | "wrapper") => Self::ByStructure,
            _ => Self::Unknown,
        });
        match finders.max().unwrap_or(Self::Unknown) {
            Self::ByStructure if parts().any(names_text) => Self::ByText,
            finder => finder,
        }
    }

    pub fn named(name: &str) -> Self {
        let by_text =
            words!("text label title placeholder tooltip description hint substring display");
        let by_structure = words!("id tag type subtype key icon role class");
        let selects =
            words!("locator querySelector query_selector find_element findElement $ onRoot isRoot");
        let spelled = snake_case(name);
        match ["by_", "with_", "has_"]
            .iter()
            .find_map(|link| spelled.split_once(link))
        {
            Some((_, how)) if by_text.has_word_of(how) => Self::ByText,
            Some((_, how)) if by_structure.has_word_of(how) => Self::ByStructure,
            Some(_) => Self::Other,
            None if selects.has(name) => Self::ByStructure,
            None if spelled.starts_with("is_")
                && !spelled.ends_with("displayed")
                && !spelled.ends_with("visible") =>
            {
                Self::Other
            }
            None => Self::Unknown,
        }
    }
}
