//! Which declaration a name refers to, and whether its value can change.

use rustc_hash::FxHashMap;

use crate::syntax::{DeclarationHeader, Expr, ExprKind, Mutability};
use crate::words::is_upper_case;

pub struct Bindings<'s> {
    /// The file, then its functions and classes in the order in which they start.
    scopes: Vec<BindingScope<'s>>,
    all: Vec<Binding<'s>>,
    ids: FxHashMap<(usize, &'s str), BindingId>,
    declarations: FxHashMap<&'s str, usize>,
    fields: FxHashMap<&'s str, Option<&'s Expr<'s>>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct BindingId(usize);

struct BindingScope<'s> {
    expr: &'s Expr<'s>,
    parent: Option<usize>,
}

pub struct Binding<'s> {
    pub id: BindingId,
    /// Its value, if it is given one once and nothing in the file assigns to it.
    pub value: Option<&'s Expr<'s>>,
    /// Whether it is a function's own, so that no other file can assign to it.
    pub is_local: bool,
    pub parameter_of: Option<&'s Expr<'s>>,
    /// The loop that gives it each of its values, if nothing else gives it any.
    pub variable_of: Option<&'s Expr<'s>>,
    is_constant: bool,
}

impl Binding<'_> {
    fn forget_value(&mut self) {
        (self.value, self.variable_of) = (None, None);
    }
}

impl<'s> Bindings<'s> {
    pub fn of(file: &'s Expr<'s>) -> Self {
        let mut bindings = Self {
            scopes: vec![BindingScope {
                expr: file,
                parent: None,
            }],
            all: Vec::new(),
            ids: FxHashMap::default(),
            declarations: FxHashMap::default(),
            fields: FxHashMap::default(),
        };
        let mut assigned = Vec::new();
        bindings.collect(file, 0, &mut assigned);
        for (scope, name) in assigned {
            let ids: Vec<_> = bindings.visible(scope, name).collect();
            ids.into_iter()
                .for_each(|id| bindings.all[id.0].forget_value());
        }
        bindings
    }

    /// What `name` refers to where `place` stands.
    pub fn find(&self, name: &'s str, place: &Expr) -> Option<&Binding<'s>> {
        self.declarations.get(name)?;
        let latest = self
            .scopes
            .partition_point(|scope| scope.expr.position() <= place.position());
        let mut around = self.outwards(latest.saturating_sub(1));
        let scope = around
            .find(|&scope| place.position() < self.scopes[scope].expr.end())
            .unwrap_or(0);
        self.visible(scope, name).next().map(|id| &self.all[id.0])
    }

    /// The value that `name` surely has where `place` stands.
    pub fn value(&self, name: &'s str, place: &Expr) -> Option<&'s Expr<'s>> {
        let binding = self.find(name, place)?;
        binding
            .value
            .filter(|_| binding.is_local || binding.is_constant)
    }

    /// The value of `self.name`, if the file assigns to that once and has no other thing of the name.
    pub fn field(&self, name: &str) -> Option<&'s Expr<'s>> {
        self.fields
            .get(name)
            .copied()
            .flatten()
            .filter(|_| self.declarations(name) == 0)
    }

    /// How often `name` is declared, anywhere in the file.
    pub fn declarations(&self, name: &str) -> usize {
        self.declarations.get(name).copied().unwrap_or(0)
    }

    /// Leaves a value only to the names in test code, for a file that holds the app's code too.
    pub fn forget_apps_values(&mut self) {
        for (&(scope, _), id) in &self.ids {
            let scope = self.scopes[scope].expr;
            let is_for_tests = scope.function().is_some()
                || scope
                    .header()
                    .is_some_and(DeclarationHeader::is_only_for_tests);
            self.all[id.0].value.take_if(|_| !is_for_tests);
        }
    }

    fn outwards(&self, scope: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(scope), |&scope| self.scopes[scope].parent)
    }

    fn visible(&self, scope: usize, name: &'s str) -> impl Iterator<Item = BindingId> {
        self.outwards(scope)
            .filter_map(move |scope| self.ids.get(&(scope, name)).copied())
    }

    fn collect(
        &mut self,
        expr: &'s Expr<'s>,
        mut scope: usize,
        assigned: &mut Vec<(usize, &'s str)>,
    ) {
        match (&expr.kind, &expr.children[..]) {
            (ExprKind::Declare(mutability), [pattern, value @ ..]) => {
                let value = pattern.name().and(value.first());
                for name in pattern.descendants().filter_map(Expr::name) {
                    self.declare(scope, name, value, *mutability);
                }
            }
            (ExprKind::Loop, [items, variable, body])
                if matches!(variable.kind, ExprKind::Declare(_)) =>
            {
                self.collect(items, scope, assigned);
                let first = self.all.len();
                self.collect(variable, scope, assigned);
                self.all[first..]
                    .iter_mut()
                    .for_each(|it| it.variable_of = Some(expr));
                return self.collect(body, scope, assigned);
            }
            (ExprKind::Assign, [target, values @ ..]) => {
                for part in target.descendants() {
                    if let ExprKind::Member(name) = part.kind {
                        let is_plain = expr
                            .text
                            .strip_prefix(part.text)
                            .is_some_and(|rest| rest.starts_with(" = "));
                        let value = values.first().filter(|_| is_plain);
                        self.fields
                            .entry(name)
                            .and_modify(|it| *it = None)
                            .or_insert(value);
                    }
                }
                assigned.extend(
                    target
                        .descendants()
                        .filter_map(Expr::last_name)
                        .map(|name| (scope, name)),
                );
            }
            // The members of a class with no name, such as a companion, are seen from around it.
            (ExprKind::Class(header), _) if header.name.is_empty() => {}
            (ExprKind::Function(header) | ExprKind::Class(header), _) => {
                if !header.name.is_empty() {
                    self.declare(scope, header.name, Some(expr), Mutability::Constant);
                }
                self.scopes.push(BindingScope {
                    expr,
                    parent: Some(scope),
                });
                scope = self.scopes.len() - 1;
                for name in &header.parameters {
                    self.declare(scope, name, None, Mutability::Variable);
                }
            }
            _ => {}
        }
        for child in &expr.children {
            self.collect(child, scope, assigned);
        }
    }

    fn declare(
        &mut self,
        scope: usize,
        name: &'s str,
        value: Option<&'s Expr<'s>>,
        mutability: Mutability,
    ) {
        *self.declarations.entry(name).or_default() += 1;
        let id = *self
            .ids
            .entry((scope, name))
            .or_insert(BindingId(self.all.len()));
        match self.all.get_mut(id.0) {
            Some(earlier) => earlier.forget_value(),
            None => self.all.push(Binding {
                id,
                value,
                is_local: self.scopes[scope].expr.function().is_some(),
                parameter_of: Some(self.scopes[scope].expr).filter(|it| {
                    it.function()
                        .is_some_and(|it| it.parameters.contains(&name))
                }),
                variable_of: None,
                is_constant: mutability == Mutability::Constant || is_upper_case(name),
            }),
        }
    }
}
