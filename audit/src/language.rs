//! What a language must tell the audit.

use std::borrow::Cow;
use std::sync::LazyLock;

use crate::assertion::Assertion;
use crate::facts::{Skip, Uncollected};
use crate::syntax::{Anchor, Chain, DeclarationHeader, Expr, ExprKind, Grammar, Import, Lower};
use crate::words::Words;

pub struct Language {
    pub ecosystem: Ecosystem,
    pub grammar: &'static LazyLock<Grammar>,
    /// Rewrites what the grammar cannot read, and keeps every line where it is.
    pub prepare: fn(&str) -> Cow<'_, str>,
    pub lower: Lower,
    /// What an expression outside any test declares.
    pub declaration: for<'s> fn(&'s Expr<'s>, &DeclarationScope<'s, '_>) -> Option<Declaration<'s>>,
    pub assertion: for<'s> fn(&Chain<'s>, &[Import]) -> Option<Assertion<'s>>,
    /// The skip that a call makes as the test runs.
    pub skip: for<'s> fn(&Chain<'s>) -> Option<Skip>,
    pub vocabulary: &'static Vocabulary,
}

/// Languages that share their manifests, and can call each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Ecosystem {
    Python,
    Node,
    Dart,
    Jvm,
    Go,
    Rust,
}

pub struct Vocabulary {
    /// Modules that only test code imports.
    pub test_libraries: &'static Words,
    /// Other modules that cannot lead to the app.
    pub plain_libraries: &'static Words,
    /// Modules that may lead to the app, but whose constants are not the app's.
    pub frameworks: &'static Words,
    /// Names that may lead to the app without an import.
    pub reaching: &'static Words,
    /// Types and modules whose members are all constants, and constants that need no import.
    pub constants: &'static Words,
    /// Such types and their constructors, in a file that imports one of the `frameworks`. Elsewhere they are the app's.
    pub framework_types: &'static Words,
    /// Built-in functions whose result depends on their operands alone, and the modules that hold more of them.
    pub pure_functions: &'static Words,
    /// Such members, of a constant or of one of those modules. A plain function of the name may be the app's.
    pub pure_members: &'static Words,
    /// Exception types that take in a failed assertion.
    pub assertion_errors: &'static Words,
    /// Calls that keep the failure of a callback to themselves.
    pub swallowing: &'static Words,
    /// Calls that keep the failure of what they are called on to themselves.
    pub catching: &'static Words,
    /// Types that collect failures, each with the call that reports them.
    pub collecting: &'static [(&'static str, &'static str)],
    /// Calls whose callback runs after the test, unless the test waits.
    pub deferring: &'static Words,
    /// Calls whose callback runs only if their result is used.
    pub lazy: &'static Words,
    /// Names of the runner's own object, with which any callee can fail the test.
    pub handles: &'static Words,
    pub visibility: Visibility,
    /// Whether a second definition of a name replaces the first, where others refuse or overload it.
    pub redefinition_hides: bool,
}

impl Vocabulary {
    /// Whether `import` cannot lead to the app, whose own `packages` may have a library's name.
    pub fn is_plain(&self, import: &Import, packages: &[String]) -> bool {
        is_from(import, self.test_libraries, packages)
            || is_from(import, self.plain_libraries, packages)
    }

    pub fn is_framework(&self, import: &Import, packages: &[String]) -> bool {
        is_from(import, self.frameworks, packages)
    }
}

fn is_from(import: &Import, modules: &Words, packages: &[String]) -> bool {
    let path = import.full_path();
    let is_own = |package: &String| {
        path.strip_prefix(package)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    import.anchor == Anchor::Root && modules.has_prefix_of(&path) && !packages.iter().any(is_own)
}

/// How a file comes by the names of another.
#[derive(Clone, Copy, PartialEq)]
pub enum Visibility {
    Imported,
    /// By import, and tests stand in the same files as the app's code.
    Inline,
    /// The files of a folder see each other.
    Folder,
    /// The files of a package see each other, wherever they are, and can add members to any type.
    Package,
}

/// Which functions and classes the runner takes for tests, where that can be configured.
#[derive(Default)]
pub struct TestNaming {
    pub functions: globset::GlobSet,
    pub classes: globset::GlobSet,
}

/// Where a declaration stands.
pub struct DeclarationScope<'s, 'a> {
    /// The text of the file.
    pub file: &'s str,
    /// The classes and functions around it, from the outside in.
    pub parents: &'a [&'s Expr<'s>],
    /// Whether it is in the body of a test.
    pub in_test: bool,
    /// Whether it is in test code, rather than the app's.
    pub in_test_code: bool,
    pub imports: &'a [Import],
    pub naming: &'a TestNaming,
    /// The value of a name that the file binds once.
    pub value_of: &'a dyn Fn(&'s str) -> Option<&'s Expr<'s>>,
}

impl<'s> DeclarationScope<'s, '_> {
    /// The class that it is a member of.
    pub fn class(&self) -> Option<&'s DeclarationHeader<'s>> {
        match &self.parents.last()?.kind {
            ExprKind::Class(header) => Some(header),
            _ => None,
        }
    }

    pub fn in_function(&self) -> bool {
        self.parents
            .iter()
            .any(|parent| parent.function().is_some())
    }

    /// The value behind a name, or else the expression itself.
    pub fn resolve(&self, expr: &'s Expr<'s>) -> &'s Expr<'s> {
        expr.name().and_then(self.value_of).unwrap_or(expr)
    }
}

pub fn imports_from(imports: &[Import], modules: &Words) -> bool {
    imports
        .iter()
        .any(|import| modules.has_prefix_of(&import.full_path()))
}

pub enum Declaration<'s> {
    Test(Item<'s>),
    Group(Item<'s>),
    /// It applies to the whole group or file that it stands in.
    Skip(Skip),
    /// It runs after each test of its group.
    Teardown,
    /// The start of a program.
    Main,
    /// See [`crate::facts::Trait::ServesTests`].
    ServesTests,
}

/// A test, or a group of them.
#[derive(Default)]
pub struct Item<'s> {
    pub title: String,
    /// Another name that the runner may report it by.
    pub display_name: Option<String>,
    pub line: u32,
    /// The code that it runs.
    pub body: Vec<&'s Expr<'s>>,
    /// The helpers that the runner calls for it.
    pub fixtures: Vec<&'s str>,
    pub outcome: DecidedBy<'s>,
    pub skip: Option<Skip>,
    pub is_focused: bool,
    pub uncollected: Option<Uncollected>,
}

/// What decides a test's result.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum DecidedBy<'s> {
    #[default]
    Body,
    /// If it asserts nothing, it may be there for the compiler to check its types.
    BodyOrCompiler,
    /// Its declaration checks something too, such as an expected exception.
    Declared,
    /// It fails unless it calls this parameter.
    Callback(&'s str),
    /// This function registers it, and may assert on its behalf.
    Wrapper(&'s str),
    /// The runner calls it, and does not wait for the result.
    NotAwaited,
}

impl<'s> Item<'s> {
    /// The item that a function or a class declares.
    pub fn named(expr: &'s Expr<'s>, header: &DeclarationHeader<'s>) -> Self {
        Self {
            title: header.name.to_owned(),
            line: header.line,
            body: vec![expr],
            ..Self::default()
        }
    }

    /// The item that a call such as `test("title", body)` registers. A computed title keeps its code.
    pub fn titled(call: &'s Expr<'s>, title: &Expr<'s>) -> Self {
        let title = title
            .string()
            .unwrap_or_else(|| format!("${{{}}}", title.text));
        Self {
            title,
            line: call.line,
            ..Self::default()
        }
    }
}

impl Skip {
    pub fn because(reason: Option<&Expr>) -> Self {
        let reason = reason.map(|reason| reason.string().unwrap_or_else(|| reason.text.to_owned()));
        Self {
            reason: reason.filter(|reason| !reason.trim().is_empty()),
            condition: None,
        }
    }

    /// This skip, if `condition` can hold.
    pub fn when(self, condition: &Expr) -> Option<Self> {
        match condition.kind {
            ExprKind::Bool(false) | ExprKind::Null => None,
            ExprKind::Bool(true) => Some(self),
            _ => Some(self.depending_on(condition.text)),
        }
    }

    /// This skip, if `condition` can be false.
    pub fn unless(self, condition: &Expr) -> Option<Self> {
        match condition.kind {
            ExprKind::Bool(true) => None,
            ExprKind::Bool(false) => Some(self),
            _ => Some(self.depending_on(&format!("not ({})", condition.text))),
        }
    }

    /// This skip, where it stands under the condition `outer`.
    pub fn within(self, outer: Option<&str>) -> Self {
        Self {
            condition: self.condition.or(outer.map(str::to_owned)),
            ..self
        }
    }

    pub fn depending_on(self, condition: &str) -> Self {
        Self {
            condition: Some(condition.to_owned()),
            ..self
        }
    }

    /// An option such as `skip: true`, `skip: "reason"` or `skip: isWindows`.
    pub fn option(value: &Expr) -> Option<Self> {
        let reason = Self::because(value.descendants().find(|part| part.is_text()));
        match value.kind {
            ExprKind::Text => Some(reason),
            ExprKind::If | ExprKind::Operator("&&") if value.children.iter().any(Expr::is_text) => {
                Self::because(value.children.iter().find(|part| part.is_text()))
                    .when(value.children.first()?)
            }
            _ => Self::default().when(value),
        }
    }
}
