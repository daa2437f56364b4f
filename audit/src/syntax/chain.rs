//! A run of members and calls, such as `expect(a).not.toBe(b)`, laid out from left to right.

use super::expr::{Expr, ExprKind};

pub struct Chain<'s> {
    /// What it starts from, unless that is a name, which is the first link.
    pub start: Option<&'s Expr<'s>>,
    pub links: Vec<Link<'s>>,
}

#[derive(Clone, Copy)]
pub struct Link<'s> {
    /// Empty where the result of a call is called.
    pub name: &'s str,
    /// The chain up to and with this link.
    pub expr: &'s Expr<'s>,
}

impl<'s> Link<'s> {
    pub fn is_called(&self) -> bool {
        matches!(self.expr.kind, ExprKind::Call)
    }

    pub fn arguments(&self) -> &'s [Expr<'s>] {
        self.expr.arguments()
    }
}

impl<'s> Chain<'s> {
    pub fn of(expr: &'s Expr<'s>) -> Self {
        let mut links = Vec::new();
        let mut rest = Some(expr);
        while let Some(expr) = rest {
            let named = match (&expr.kind, expr.children.first()) {
                (ExprKind::Call, Some(callee)) => callee,
                (ExprKind::Name(_) | ExprKind::Member(_), _) => expr,
                _ => break,
            };
            let name;
            (name, rest) = match named.kind {
                ExprKind::Name(name) | ExprKind::Member(name) => (name, named.children.first()),
                _ => ("", Some(named)),
            };
            links.push(Link { name, expr });
        }
        links.reverse();
        Self { start: rest, links }
    }

    /// The name that it starts from, or nothing.
    pub fn root(&self) -> &'s str {
        match (self.start, self.links.first()) {
            (None, Some(link)) => link.name,
            _ => "",
        }
    }

    pub fn last_name(&self) -> &'s str {
        self.links.last().map_or("", |link| link.name)
    }

    /// The last link, if it is a call.
    pub fn call(&self) -> Option<&Link<'s>> {
        self.links.last().filter(|link| link.is_called())
    }

    pub fn names(&self) -> impl Iterator<Item = &'s str> {
        self.links.iter().map(|link| link.name)
    }

    pub fn has(&self, name: &str) -> bool {
        self.names().any(|own| own == name)
    }

    /// The place of the first call whose name is `wanted`.
    pub fn find_call(&self, wanted: impl Fn(&str) -> bool) -> Option<usize> {
        self.links
            .iter()
            .position(|link| link.is_called() && wanted(link.name))
    }

    /// The value that the link at `index` is a member of.
    pub fn receiver(&self, index: usize) -> Option<&'s Expr<'s>> {
        match index.checked_sub(1) {
            Some(before) => self.links.get(before).map(|link| link.expr),
            None => self.start,
        }
    }
}
