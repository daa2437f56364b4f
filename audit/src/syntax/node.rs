//! A node of a grammar's own tree, with builders for the shapes that languages share.

use super::expr::{DeclarationHeader, Expr, ExprKind, Mutability, unquote};
use super::tree::{Tree, TreeEntry};

/// A language's translation of one node.
pub type Lower = for<'s> fn(SyntaxNode<'s>) -> Expr<'s>;

#[derive(Clone, Copy)]
pub struct SyntaxNode<'s> {
    tree: &'s Tree<'s>,
    index: usize,
    lower: Lower,
}

impl<'s> SyntaxNode<'s> {
    pub fn root(tree: &'s Tree<'s>, lower: Lower) -> Self {
        Self {
            tree,
            index: 0,
            lower,
        }
    }

    pub fn kind(self) -> &'s str {
        self.entry().kind
    }

    pub fn line(self) -> u32 {
        self.entry().line
    }

    pub fn text(self) -> &'s str {
        self.between(self.start(), self.end())
    }

    /// The text, with `suffix` if that comes next in the source.
    pub fn text_with(self, suffix: &str) -> &'s str {
        let longer = self.between(self.start(), self.end() + suffix.len());
        if longer.ends_with(suffix) {
            longer
        } else {
            self.text()
        }
    }

    pub fn follows(self, prefix: &str) -> bool {
        self.between(0, self.start()).ends_with(prefix)
    }

    pub fn string(self) -> String {
        unquote(self.text())
    }

    pub fn field(self, name: &str) -> Option<Self> {
        self.iter().find(|child| child.entry().field == name)
    }

    pub fn fields(self, name: &str) -> Vec<Self> {
        self.iter()
            .filter(|child| child.entry().field == name)
            .collect()
    }

    pub fn field_text(self, name: &str) -> &'s str {
        self.field(name).map_or("", Self::text)
    }

    pub fn children(self) -> Vec<Self> {
        self.iter().collect()
    }

    pub fn first(self) -> Option<Self> {
        self.iter().next()
    }

    pub fn child(self, kind: &str) -> Option<Self> {
        self.all(kind).next()
    }

    pub fn all(self, kind: &str) -> impl Iterator<Item = Self> {
        self.iter().filter(move |child| child.kind() == kind)
    }

    /// The texts of the nearest descendants of these kinds, leaving out type arguments.
    pub fn texts_of(self, kinds: &[&str]) -> Vec<&'s str> {
        match self.kind() {
            kind if kinds.contains(&kind) => vec![self.text()],
            "type_arguments" => Vec::new(),
            _ => self
                .iter()
                .flat_map(|child| child.texts_of(kinds))
                .collect(),
        }
    }

    pub fn expr(self) -> Expr<'s> {
        (self.lower)(self)
    }

    /// `part` translated, or an empty expression if it is missing.
    pub fn or_empty(self, part: Option<Self>) -> Expr<'s> {
        part.map_or_else(|| self.leaf(ExprKind::Other), Self::expr)
    }

    pub fn part(self, field: &str) -> Expr<'s> {
        self.or_empty(self.field(field))
    }

    /// Those of the fields that are there, translated.
    pub fn parts(self, fields: &[&str]) -> Vec<Expr<'s>> {
        fields
            .iter()
            .filter_map(|name| self.field(name))
            .map(Self::expr)
            .collect()
    }

    pub fn exprs(self) -> Vec<Expr<'s>> {
        self.iter().map(Self::expr).collect()
    }

    pub fn with(self, kind: ExprKind<'s>, children: Vec<Expr<'s>>) -> Expr<'s> {
        Expr {
            kind,
            children,
            text: self.text(),
            line: self.line(),
            last_line: self.entry().last_line,
        }
    }

    pub fn leaf(self, kind: ExprKind<'s>) -> Expr<'s> {
        self.with(kind, Vec::new())
    }

    /// An expression of this kind over all the children.
    pub fn over(self, kind: ExprKind<'s>) -> Expr<'s> {
        self.with(kind, self.exprs())
    }

    pub fn name(self) -> Expr<'s> {
        self.leaf(ExprKind::Name(self.text()))
    }

    /// The first child alone, as for brackets and casts.
    pub fn inner(self) -> Expr<'s> {
        self.or_empty(self.first())
    }

    /// A string, with its descendants of the kinds that interpolate.
    pub fn template(self, kinds: &[&str]) -> Expr<'s> {
        let values = self
            .iter()
            .flat_map(|part| match kinds.contains(&part.kind()) {
                true => vec![part.expr()],
                false => part.template(kinds).children,
            });
        self.with(ExprKind::Text, values.collect())
    }

    pub fn member(self, object: &str, name: &str) -> Expr<'s> {
        self.with(
            ExprKind::Member(self.field_text(name)),
            vec![self.part(object)],
        )
    }

    pub fn call(self, callee: Expr<'s>, arguments: impl IntoIterator<Item = Expr<'s>>) -> Expr<'s> {
        self.with(
            ExprKind::Call,
            [callee].into_iter().chain(arguments).collect(),
        )
    }

    /// A call with the children of the field `arguments`.
    pub fn call_of(self, callee: Expr<'s>) -> Expr<'s> {
        self.call(
            callee,
            self.field("arguments").map(Self::exprs).unwrap_or_default(),
        )
    }

    /// A statement such as `assert a, b`, as a call to its keyword.
    pub fn keyword_call(self, keyword: &'static str) -> Expr<'s> {
        self.call(self.leaf(ExprKind::Name(keyword)), self.exprs())
    }

    pub fn labelled(self, label: &'s str, value: Expr<'s>) -> Expr<'s> {
        self.with(
            ExprKind::Labelled(label.trim_matches(['"', '\'', ':'])),
            vec![value],
        )
    }

    /// A prefix, infix or postfix operation. The operator is the text beside the operands.
    pub fn operation(self) -> Expr<'s> {
        let mut operands = self.children();
        operands.retain(|child| !child.kind().ends_with("_operator") || child.first().is_some());
        let written = match operands[..] {
            [only] if only.start() > self.start() => self.between(self.start(), only.start()),
            [only] => self.between(only.end(), self.end()),
            [left, right] => self.between(left.end(), right.start()),
            _ => "",
        };
        let kind = match written.trim() {
            "not" => ExprKind::Operator("!"),
            "and" => ExprKind::Operator("&&"),
            "or" => ExprKind::Operator("||"),
            "===" => ExprKind::Operator("=="),
            "!==" | "is not" => ExprKind::Operator("!="),
            "++" | "--" => ExprKind::Assign,
            other => ExprKind::Operator(other),
        };
        self.with(kind, operands.into_iter().map(Self::expr).collect())
    }

    pub fn declare(
        self,
        mutability: Mutability,
        pattern: Expr<'s>,
        value: Option<Expr<'s>>,
    ) -> Expr<'s> {
        self.with(
            ExprKind::Declare(mutability),
            [pattern].into_iter().chain(value).collect(),
        )
    }

    pub fn branch(self) -> Expr<'s> {
        self.with(
            ExprKind::If,
            self.parts(&["condition", "consequence", "alternative"]),
        )
    }

    /// A loop that binds `pattern` to each item of `items`.
    pub fn each(self, pattern: Option<Self>, items: Option<Self>, body: Option<Self>) -> Expr<'s> {
        let variable = self.declare(Mutability::Variable, self.or_empty(pattern), None);
        self.with(
            ExprKind::Loop,
            vec![self.or_empty(items), variable, self.or_empty(body)],
        )
    }

    /// The header of the function or class that this node declares.
    pub fn header(
        self,
        annotations: Vec<Self>,
        name: Option<Self>,
        body: Option<Self>,
    ) -> DeclarationHeader<'s> {
        let start = annotations
            .last()
            .map_or(0, |last| last.end())
            .max(self.start());
        let end = body.map_or(self.end(), |body| body.start());
        DeclarationHeader {
            name: name.map_or("", |name| name.text().trim_matches('`')),
            line: name.unwrap_or(self).line(),
            annotations: annotations.into_iter().map(Self::expr).collect(),
            modifiers: self.between(start, name.map_or(end, |name| name.start())),
            signature: name.map_or("", |name| self.between(name.end(), end)),
            ..DeclarationHeader::default()
        }
    }

    pub fn function(
        self,
        header: DeclarationHeader<'s>,
        parameters: Option<Self>,
        body: Option<Expr<'s>>,
    ) -> Expr<'s> {
        let parameters = parameters.map(Self::parameter_names).unwrap_or_default();
        self.with(
            ExprKind::Function(Box::new(DeclarationHeader {
                parameters,
                ..header
            })),
            body.into_iter().collect(),
        )
    }

    /// A function with the usual fields. A body that is no block is the value returned.
    pub fn plain_function(self, annotations: Vec<Self>) -> Expr<'s> {
        let body = self.field("body");
        let parameters = self.field("parameters").or_else(|| self.field("parameter"));
        self.function(
            self.header(annotations, self.field("name"), body),
            parameters,
            body.map(Self::body),
        )
    }

    pub fn body(self) -> Expr<'s> {
        match self.expr() {
            block @ Expr {
                kind: ExprKind::Block,
                ..
            } => block,
            value => value.inside(ExprKind::Return),
        }
    }

    pub fn class(
        self,
        header: DeclarationHeader<'s>,
        bases: Vec<&'s str>,
        body: Option<Self>,
    ) -> Expr<'s> {
        let members = body.map_or_else(Vec::new, |body| body.expr().children);
        self.with(
            ExprKind::Class(Box::new(DeclarationHeader { bases, ..header })),
            members,
        )
    }

    fn parameter_names(self) -> Vec<&'s str> {
        match self.kind() {
            "identifier" | "simple_identifier" | "shorthand_property_identifier_pattern" => {
                vec![self.text()]
            }
            "type" | "modifiers" | "parameter_modifiers" => Vec::new(),
            "default_parameter" | "typed_default_parameter" => vec![self.field_text("name")],
            _ => self.iter().flat_map(Self::parameter_names).collect(),
        }
    }

    fn iter(self) -> impl Iterator<Item = Self> {
        let at = move |index| (index < self.entry().next).then_some(Self { index, ..self });
        std::iter::successors(at(self.index + 1), move |child| at(child.entry().next))
    }

    fn entry(self) -> &'s TreeEntry<'s> {
        &self.tree.entries[self.index]
    }

    fn start(self) -> usize {
        self.entry().bytes.start
    }

    fn end(self) -> usize {
        self.entry().bytes.end
    }

    fn between(self, start: usize, end: usize) -> &'s str {
        self.tree.source.get(start..end).unwrap_or_default()
    }
}
