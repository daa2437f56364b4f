//! What a file defines that a test can call.

use super::body;
use super::source::ParsedFile;
use crate::facts::{Helper, HelperKind};
use crate::syntax::{Chain, Expr, ExprKind};
use crate::words::{is_capitalised, words};

/// A function, a class, or a value that may hold functions.
pub fn helper<'s>(source: &ParsedFile<'s>, name: &'s str, value: &'s Expr<'s>) -> Helper {
    let kind = match value.function() {
        Some(_) if value.children.is_empty() => HelperKind::Abstract,
        Some(header) if header.is_async() && header.annotations.is_empty() => HelperKind::Async,
        _ => HelperKind::Plain,
    };
    let runs_by_itself = |member: &&Expr| {
        let implicit = words!("__init__ __call__ __exit__ __aexit__ constructor");
        member
            .function()
            .is_some_and(|it| it.name == name || implicit.has(it.name))
    };
    let code = match value.kind {
        ExprKind::Class(_) => value.children.iter().filter(runs_by_itself).collect(),
        _ => vec![value],
    };
    Helper {
        name: name.to_owned(),
        kind,
        effects: body::of_helper(source, name, &code),
    }
}

/// Whether a call goes to a function from elsewhere whose name speaks of tests, such as `testAll`.
pub fn may_register_tests<'s>(
    source: &ParsedFile<'s>,
    call: &'s Expr<'s>,
    chain: &Chain<'s>,
) -> bool {
    let speaks_of_tests =
        |name| words!("test tests suite suites tester specs behaves").has_word_of(name);
    let name = chain.last_name();
    let is_named_so = speaks_of_tests(name) && !is_capitalised(name);
    match chain.links.len() {
        1 => is_named_so && source.bindings.find(name, call).is_none(),
        2 => is_named_so || name == "run" && speaks_of_tests(chain.root()),
        _ => false,
    }
}
