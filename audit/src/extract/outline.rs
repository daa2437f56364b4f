//! Walks a file for its tests, their groups and its helpers.

use rustc_hash::FxHashMap;

use super::source::ParsedFile;
use super::tags::Tags;
use super::{body, definitions};
use crate::facts::{
    Facts, Helper, HelperKind, OnlyMarker, PossibleFailure, Skip, Tag, TestFunction, Trait,
    Uncollected,
};
use crate::language::{DecidedBy, Declaration, DeclarationScope, Item, TestNaming, Visibility};
use crate::syntax::{Chain, Expr, ExprKind};

pub struct Outline<'s, 'a> {
    source: &'a ParsedFile<'s>,
    naming: &'a TestNaming,
    tags: Tags,
    facts: Facts,
    parents: Vec<&'s Expr<'s>>,
    /// The groups that are open, from the file inwards.
    groups: Vec<Group>,
}

/// What is found in a group and holds for all its tests, the earlier ones too.
#[derive(Default)]
struct Group {
    title: String,
    skip: Option<Skip>,
    teardown: Vec<PossibleFailure>,
}

#[derive(Clone, Copy, Default)]
struct Position<'s> {
    in_test: bool,
    in_test_code: bool,
    /// The named function around it, other than `main`.
    function: Option<&'s str>,
    condition: Option<&'s str>,
}

impl<'s, 'a> Outline<'s, 'a> {
    pub fn new(source: &'a ParsedFile<'s>, naming: &'a TestNaming, tags: Tags) -> Self {
        Self {
            source,
            naming,
            tags,
            facts: Facts::default(),
            parents: Vec::new(),
            groups: Vec::new(),
        }
    }

    pub fn read(mut self, in_test_code: bool) -> Facts {
        let root = self.source.root;
        let mut at = Position {
            in_test_code,
            ..Position::default()
        };
        // Where tests stand beside the app's code with no group around them, any function may be their helper.
        let is_test = |expr| matches!(self.declaration(expr, at), Some(Declaration::Test(_)));
        at.in_test_code = in_test_code || root.children.iter().any(is_test);
        self.group(
            Item {
                body: vec![root],
                ..Item::default()
            },
            at,
        );

        let tags = self.tags.of_file(root);
        self.tag_tests(0, &tags);
        self.facts.tags.extend(tags);
        self.facts
    }

    fn declaration(&self, expr: &'s Expr<'s>, at: Position) -> Option<Declaration<'s>> {
        let language = self.source.language;
        if !at.in_test_code && language.vocabulary.visibility != Visibility::Inline {
            return None;
        }
        let scope = DeclarationScope {
            file: self.source.root.text,
            parents: &self.parents,
            in_test: at.in_test,
            in_test_code: at.in_test_code,
            imports: self.source.imports,
            naming: self.naming,
            value_of: &|name| self.source.bindings.find(name, expr)?.value,
        };
        (language.declaration)(expr, &scope)
    }

    fn visit(&mut self, expr: &'s Expr<'s>, mut at: Position<'s>) {
        if self.parents.is_empty() {
            self.facts
                .top_level
                .extend(expr.declared_names().map(str::to_owned));
        }
        let declaration = self.declaration(expr, at);
        if let Some((name, value)) = expr.definition() {
            let is_test =
                matches!(&declaration, Some(Declaration::Test(item)) if item.uncollected.is_none());
            self.define(name, value, is_test, at);
            if value.function().is_some() && name != "main" {
                at.function = Some(name);
            }
        }
        match declaration {
            Some(Declaration::Test(item)) => return self.test(expr, item, at),
            Some(Declaration::Group(item)) => return self.tagged_group(expr, item, at),
            Some(Declaration::Skip(skip)) => return self.skip_group(skip, at),
            Some(Declaration::Teardown) => {
                if let Some(group) = self.groups.last_mut() {
                    group
                        .teardown
                        .extend(body::of_helper(self.source, "", &[expr]));
                }
            }
            Some(Declaration::Main) => {
                self.facts
                    .main
                    .get_or_insert(expr.function().map_or(expr.line, |it| it.line));
            }
            Some(Declaration::ServesTests) => self.facts.traits.extend([Trait::ServesTests]),
            None if at.in_test_code && !at.in_test => self.outside_tests(expr, at),
            None => {}
        }
        self.descend(expr, at);
    }

    fn descend(&mut self, expr: &'s Expr<'s>, mut at: Position<'s>) {
        match (&expr.kind, expr.children.first()) {
            (ExprKind::If, Some(condition)) => at.condition = Some(condition.text),
            (ExprKind::Try(_), _) => at.condition = Some("an error is caught"),
            (ExprKind::Class(header), _) => self
                .facts
                .bases
                .extend(header.bases.iter().copied().map(str::to_owned)),
            _ => {}
        }
        let depth = self.parents.len();
        self.parents.extend(expr.header().map(|_| expr));
        let mut tests_by_name = FxHashMap::default();
        for child in &expr.children {
            let first = self.facts.tests.len();
            self.visit(child, at);
            if self.source.language.vocabulary.redefinition_hides
                && let Some(header) = child.header()
                && let Some(earlier) =
                    tests_by_name.insert(header.name, first..self.facts.tests.len())
            {
                for test in self.facts.tests[earlier]
                    .iter_mut()
                    .filter(|test| test.is_marked())
                {
                    test.uncollected = Some(Uncollected::Hidden(header.line));
                }
            }
        }
        self.parents.truncate(depth);
    }

    fn outside_tests(&mut self, expr: &'s Expr<'s>, at: Position<'s>) {
        if !matches!(expr.kind, ExprKind::Call) {
            return;
        }
        let (language, chain) = (self.source.language, Chain::of(expr));
        if definitions::may_register_tests(self.source, expr, &chain) {
            self.facts.may_register.push(chain.last_name().to_owned());
        }
        if at.function.is_some() {
            return;
        }
        if let Some(skip) = (language.skip)(&chain) {
            self.skip_group(skip, at);
        } else if (language.assertion)(&chain, self.source.imports).is_some() {
            self.facts.traits.insert(Trait::AssertsOnLoad);
        }
    }

    fn skip_group(&mut self, skip: Skip, at: Position) {
        if let Some(group) = self.groups.last_mut() {
            group.skip.get_or_insert(skip.within(at.condition));
        }
    }

    fn define(&mut self, name: &'s str, value: &'s Expr<'s>, is_test: bool, at: Position) {
        if !at.in_test_code && !value.header().is_some_and(|it| it.is_only_for_tests()) {
            return self
                .facts
                .app_functions
                .extend(value.function().map(|_| name.to_owned()));
        }
        let is_callable = match value.kind {
            ExprKind::Function(_) | ExprKind::Class(_) => {
                !is_test || self.source.is_called_elsewhere(name)
            }
            ExprKind::Call | ExprKind::Collection | ExprKind::Member(_) | ExprKind::Name(_) => {
                !at.in_test && at.function.is_none()
            }
            _ => false,
        };
        if !is_callable {
            return;
        }
        let mut helper = definitions::helper(self.source, name, value);
        if is_test {
            helper.kind = HelperKind::Test;
        }
        // A local function may still be handed out under its plain name, though not by a test.
        let own_name = self.source.helper_name(name, value);
        if own_name != name && !at.in_test {
            self.facts.helpers.push(helper.clone());
        }
        self.facts.helpers.push(Helper {
            name: own_name,
            ..helper
        });
    }

    fn tag_tests(&mut self, first: usize, tags: &[Tag]) {
        for test in &mut self.facts.tests[first..] {
            test.tags.extend(tags);
        }
    }

    fn note_focus(&mut self, item: &Item, tags: &[Tag]) {
        if item.is_focused {
            self.facts.focused.push(OnlyMarker {
                line: item.line,
                title: item.title.clone(),
                tags: tags.to_vec(),
            });
        }
    }

    fn tagged_group(&mut self, expr: &'s Expr<'s>, item: Item<'s>, mut at: Position<'s>) {
        let (first, tags) = (
            self.facts.tests.len(),
            self.tags.claim(expr.line..=item.line),
        );
        self.note_focus(&item, &tags);
        // What stands above a file's first class is at the top of the file too.
        if first == 0 && self.parents.is_empty() && expr.header().is_some() {
            self.facts.tags.extend(&tags);
        }
        (at.in_test, at.in_test_code) = (false, true);
        self.group(item, at);
        self.tag_tests(first, &tags);
    }

    fn group(&mut self, item: Item<'s>, at: Position<'s>) {
        let first = self.facts.tests.len();
        self.groups.push(Group {
            title: item.title,
            skip: item.skip,
            teardown: Vec::new(),
        });
        for part in item.body {
            match part.kind {
                ExprKind::Class(_) => self.descend(part, at),
                _ => self.visit(part, at),
            }
        }
        let group = self.groups.pop().unwrap_or_default();
        for test in &mut self.facts.tests[first..] {
            let skips = test.skip.take().into_iter().chain(group.skip.clone());
            test.skip = skips.min_by_key(|skip| skip.condition.is_some());
            test.uncollected = test.uncollected.take().or(item.uncollected.clone());
            test.surroundings.extend(group.teardown.iter().cloned());
        }
    }

    fn test(&mut self, expr: &'s Expr<'s>, item: Item<'s>, mut at: Position<'s>) {
        let groups: Vec<_> = self.groups[1..].iter().map(|it| it.title.clone()).collect();
        let full_title = format!("{} {}", groups.join(" "), item.title);
        let (effects, skip) = body::of_test(self.source, &full_title, &item);
        let tags = self.tags.claim(expr.line..=expr.last_line);
        self.note_focus(&item, &tags);
        self.facts
            .fixtures
            .extend(item.fixtures.iter().copied().map(str::to_owned));
        let enclosing = at.function.take().filter(|_| expr.function().is_none());
        let in_function = enclosing.map(|name| Uncollected::InFunction(name.to_owned()));
        self.facts.tests.push(TestFunction {
            title: item.title,
            display_name: item.display_name,
            groups,
            line: item.line,
            effects,
            surroundings: item
                .fixtures
                .iter()
                .map(|name| PossibleFailure::call(item.line, name))
                .chain(
                    (item.outcome == DecidedBy::BodyOrCompiler)
                        .then(|| PossibleFailure::sound(item.line)),
                )
                .collect(),
            skip: item.skip.or(skip),
            uncollected: item.uncollected.or(in_function),
            tags,
        });
        (at.in_test, at.in_test_code) = (true, true);
        self.descend(expr, at);
    }
}
