//! A parsed file, and what can be told of its values without running it.

use std::cell::{Cell, OnceCell};

use rustc_hash::FxHashMap;

use super::bindings::{BindingId, Bindings};
use crate::assertion::Relation;
use crate::language::{Language, imports_from};
use crate::syntax::{Chain, Expr, ExprKind, Import, Tokens};
use crate::words::{is_upper_case, words};

/// The steps that one question may take, since names can refer to each other without end.
const STEPS: u32 = 500;

pub struct ParsedFile<'s> {
    pub language: &'static Language,
    pub imports: &'s [Import],
    pub bindings: Bindings<'s>,
    /// The names of the project's own packages.
    packages: &'s [String],
    pub root: &'s Expr<'s>,
    tokens: &'s Tokens<'s>,
    uses: OnceCell<FxHashMap<BindingId, Use>>,
}

/// The most that is done with a name. A list that is handed on may come back changed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Use {
    Read,
    Iterated,
    HandedOn,
}

impl<'s> ParsedFile<'s> {
    pub fn new(
        language: &'static Language,
        root: &'s Expr<'s>,
        imports: &'s [Import],
        packages: &'s [String],
        tokens: &'s Tokens<'s>,
    ) -> Self {
        Self {
            language,
            imports,
            bindings: Bindings::of(root),
            packages,
            root,
            tokens,
            uses: OnceCell::new(),
        }
    }

    /// The value behind a name, or else the expression itself.
    pub fn resolve(&self, expr: &'s Expr<'s>) -> &'s Expr<'s> {
        let behind = |expr: &&'s Expr<'s>| self.bindings.value(expr.name()?, expr);
        std::iter::successors(Some(expr), behind)
            .take(8)
            .last()
            .unwrap_or(expr)
    }

    /// Whether it is made of literals, the file's own constants and a framework's constants alone.
    pub fn is_constant(&self, expr: &'s Expr<'s>) -> bool {
        self.constant(expr, &Cell::new(STEPS))
    }

    /// Whether it is a collection that has no items and never gets any.
    pub fn is_empty(&self, expr: &'s Expr<'s>) -> bool {
        let value = self.resolve(expr);
        let is_empty = match (&value.kind, value.arguments()) {
            (ExprKind::Collection, _) => value.children.is_empty(),
            (ExprKind::Call, []) => value.last_name().is_some_and(|name| {
                words!("emptyList listOf").has(name)
                    || name == "new" && value.text.starts_with("Vec::")
                    || value.text == "List.of()"
            }),
            _ => matches!(value.text, "range(0)" | "0..0" | "0 until 0"),
        };
        let is_direct = |name| {
            self.bindings
                .value(name, expr)
                .is_some_and(|it| std::ptr::eq(it, value))
        };
        is_empty
            && expr.name().is_none_or(|name| {
                is_direct(name) && self.use_of(name, expr) <= Some(Use::Iterated)
            })
    }

    /// Whether anything refers to what `name` declares at `place`.
    pub fn is_mentioned(&self, name: &'s str, place: &Expr) -> bool {
        self.use_of(name, place).is_some()
    }

    /// The function of this file that `name` refers to at `place`.
    pub fn function(&self, name: &'s str, place: &Expr) -> Option<&'s Expr<'s>> {
        self.bindings
            .value(name, place)
            .filter(|value| value.function().is_some())
    }

    /// What the helper is filed under. Each test may have a local function of the same name.
    pub fn helper_name(&self, name: &'s str, place: &Expr) -> String {
        match self.function(name, place) {
            Some(function)
                if self
                    .bindings
                    .find(name, place)
                    .is_some_and(|it| it.is_local) =>
            {
                format!("{name}@{}", function.line)
            }
            _ => name.to_owned(),
        }
    }

    pub fn is_called_elsewhere(&self, name: &str) -> bool {
        self.tokens.names.get(name) > Some(&self.bindings.declarations(name))
    }

    fn constant(&self, expr: &'s Expr<'s>, steps: &Cell<u32>) -> bool {
        let Some(left) = steps.get().checked_sub(1) else {
            return false;
        };
        steps.set(left);
        let vocabulary = self.language.vocabulary;
        let all = |parts: &'s [Expr<'s>]| parts.iter().all(|part| self.constant(part, steps));
        match (&expr.kind, &expr.children[..]) {
            (ExprKind::Null | ExprKind::Bool(_) | ExprKind::Number, _) => true,
            (
                ExprKind::Text
                | ExprKind::Collection
                | ExprKind::Operator(_)
                | ExprKind::Labelled(_),
                parts,
            ) => all(parts),
            (ExprKind::Name(name), _) if self.bindings.find(name, expr).is_some() => {
                match self.table(expr) {
                    Some(items) => {
                        self.use_of(name, expr) <= Some(Use::Read) && self.constant(items, steps)
                    }
                    None => self.named_constant(name, expr, steps),
                }
            }
            (ExprKind::Member(name), [owner]) if matches!(owner.name(), Some("self" | "this")) => {
                // A field that starts at 0, false or nothing is there to be changed, perhaps by the app.
                let is_fixed = |value: &Expr| {
                    matches!(value.kind, ExprKind::Number | ExprKind::Text)
                        && value.children.is_empty()
                        && !matches!(value.text, "0" | "''" | "\"\"")
                };
                is_upper_case(name) && self.named_constant(name, expr, steps)
                    || self.bindings.field(name).is_some_and(is_fixed)
            }
            (ExprKind::Name(_) | ExprKind::Member(_), _) if self.is_framework_constant(expr) => {
                true
            }
            (ExprKind::Member(name), [owner]) => match &self.resolve(owner).kind {
                ExprKind::Class(_) => {
                    let members = self.resolve(owner).descendants().take(STEPS as usize);
                    let mut values = members
                        .filter_map(Expr::definition)
                        .filter(|(own, _)| own == name);
                    values
                        .next()
                        .is_some_and(|(_, value)| self.named_constant(name, value, steps))
                }
                ExprKind::Collection if self.resolve(owner).labelled(name).is_some() => {
                    self.constant(owner, steps)
                }
                _ if self.table(owner).is_some() => self.constant(owner, steps),
                _ => vocabulary.pure_members.has(name) && self.constant(owner, steps),
            },
            (ExprKind::Call, [callee, arguments @ ..]) => {
                self.is_pure(callee, steps) && all(arguments)
            }
            _ => false,
        }
    }

    /// The items that a loop's variable takes in turn, unless the app can end that loop early.
    fn table(&self, variable: &'s Expr<'s>) -> Option<&'s Expr<'s>> {
        let each = self
            .bindings
            .find(variable.name()?, variable)?
            .variable_of?;
        let is_inside = (each.position()..each.end()).contains(&variable.position());
        let mut parts = each.descendants();
        let goes_to_the_end = parts
            .by_ref()
            .take(STEPS as usize)
            .all(|it| !matches!(it.kind, ExprKind::Jump | ExprKind::Return));
        each.children
            .first()
            .filter(|_| is_inside && goes_to_the_end && parts.next().is_none())
    }

    fn named_constant(&self, name: &'s str, place: &Expr, steps: &Cell<u32>) -> bool {
        self.bindings.value(name, place).is_some_and(|value| {
            let is_scalar = value
                .descendants()
                .take(STEPS as usize)
                .all(|it| !matches!(it.kind, ExprKind::Collection | ExprKind::Call));
            self.constant(value, steps)
                && (is_scalar || self.use_of(name, place) <= Some(Use::Read))
        })
    }

    fn is_pure(&self, callee: &'s Expr<'s>, steps: &Cell<u32>) -> bool {
        let is_builtin = |name| {
            self.bindings.find(name, callee).is_none()
                && self.import(name).is_none_or(|it| self.is_foreign(it))
        };
        let vocabulary = self.language.vocabulary;
        let is_pure_name = |name| {
            (vocabulary.pure_functions.has(name) || self.is_framework_type(name))
                && is_builtin(name)
        };
        match (&callee.kind, &callee.children[..]) {
            (ExprKind::Name(name), _) => is_pure_name(name),
            (ExprKind::Member(name), [owner]) if vocabulary.pure_members.has(name) => {
                owner.name().is_some_and(is_pure_name) || self.constant(owner, steps)
            }
            _ => false,
        }
    }

    /// `Gravity.CENTER`, `math.pi` or `Colors.red`.
    fn is_framework_constant(&self, expr: &'s Expr<'s>) -> bool {
        let chain = Chain::of(expr);
        let root = chain.root();
        if root.is_empty()
            || chain.find_call(|_| true).is_some()
            || self.bindings.find(root, expr).is_some()
        {
            return false;
        }
        let is_listed =
            self.language.vocabulary.constants.has(root) || self.is_framework_type(root);
        let is_named_so = is_upper_case(chain.last_name());
        let written_out = || Import::new(&chain.names().collect::<Vec<_>>().join("/"), "", "");
        match self.import(root) {
            Some(import) => self.is_foreign(import) && (is_listed || is_named_so),
            None => {
                is_listed || is_named_so && chain.links.len() > 2 && self.is_foreign(&written_out())
            }
        }
    }

    fn is_framework_type(&self, name: &str) -> bool {
        let vocabulary = self.language.vocabulary;
        vocabulary.framework_types.has(name) && imports_from(self.imports, vocabulary.frameworks)
    }

    pub fn import(&self, local: &str) -> Option<&Import> {
        self.imports.iter().find(|import| import.local == local)
    }

    fn is_foreign(&self, import: &Import) -> bool {
        let vocabulary = self.language.vocabulary;
        vocabulary.is_plain(import, self.packages) || vocabulary.is_framework(import, self.packages)
    }

    fn use_of(&self, name: &'s str, place: &Expr) -> Option<Use> {
        let uses = self.uses.get_or_init(|| {
            let mut uses = FxHashMap::default();
            self.note_uses(self.root, Use::HandedOn, &mut uses);
            uses
        });
        uses.get(&self.bindings.find(name, place)?.id).copied()
    }

    fn note_uses(&self, expr: &'s Expr<'s>, usage: Use, uses: &mut FxHashMap<BindingId, Use>) {
        let pure = self.language.vocabulary.pure_members;
        if let ExprKind::Name(name) | ExprKind::Member(name) = expr.kind
            && let Some(binding) = self.bindings.find(name, expr)
        {
            let most = uses.entry(binding.id).or_insert(usage);
            *most = usage.max(*most);
        }
        if matches!(expr.kind, ExprKind::Call)
            && let Some(assertion) = (self.language.assertion)(&Chain::of(expr), self.imports)
            && assertion.relation != Relation::Opaque
            && assertion.relation != Relation::Finds
            && !assertion.operands.is_empty()
        {
            return assertion
                .operands
                .into_iter()
                .for_each(|operand| self.note_uses(operand, Use::Read, uses));
        }
        let only_reads = |name| {
            words!("len Errorf Fatalf print println").has(name)
                || words!("sum min max sorted").has(name)
                    && self.language.vocabulary.pure_functions.has(name)
        };
        for (index, child) in expr.children.iter().enumerate() {
            let usage = match (&expr.kind, index) {
                (ExprKind::Declare(_), 0) => continue,
                (ExprKind::Loop, 0) => Use::Iterated,
                (ExprKind::Member("forEach"), _) => Use::Iterated,
                (ExprKind::Member(name), _) if pure.has(name) => Use::Read,
                (ExprKind::Member(_) | ExprKind::Operator("[]" | "||" | "??" | "*"), _) => usage,
                (ExprKind::Operator(_) | ExprKind::Text, _) | (ExprKind::If, 0) => Use::Read,
                (ExprKind::Call, 1..) if expr.last_name().is_some_and(only_reads) => Use::Read,
                _ => Use::HandedOn,
            };
            self.note_uses(child, usage, uses);
        }
    }
}
