//! The syntax tree. It keeps what bears on whether a test can fail, and calls the rest `Other`.

/// An expression, a statement or a declaration.
#[derive(Debug)]
pub struct Expr<'s> {
    pub kind: ExprKind<'s>,
    pub children: Vec<Expr<'s>>,
    pub text: &'s str,
    pub line: u32,
    pub last_line: u32,
}

/// What an [`Expr`] is. Each comment lists its children.
#[derive(Debug)]
pub enum ExprKind<'s> {
    Null,
    Bool(bool),
    Number,
    /// The interpolated values.
    Text,
    Name(&'s str),
    /// The object.
    Member(&'s str),
    /// The callee, then the arguments.
    Call,
    /// The value of a named argument or of a key.
    Labelled(&'s str),
    /// The operands. Operators are spelled as in C.
    Operator(&'s str),
    /// The items.
    Collection,
    /// What is waited for.
    Await,
    /// The body, unless it is abstract.
    Function(Box<DeclarationHeader<'s>>),
    /// The members. A module with a body is a class too.
    Class(Box<DeclarationHeader<'s>>),
    /// The pattern, then its value if it has one.
    Declare(Mutability),
    /// The target, then whatever changes it.
    Assign,
    Import(Vec<Import>),
    /// The statements, which run in order.
    Block,
    /// The condition, then one or two branches.
    If,
    /// What is iterated or tested, then the rest.
    Loop,
    /// The body, then the handlers. It holds the types caught, with `*` for all.
    Try(Vec<&'s str>),
    Throw,
    Return,
    /// `break` or `continue`.
    Jump,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mutability {
    Constant,
    Variable,
}

/// What stands before the body of a function or a class.
#[derive(Debug, Default)]
pub struct DeclarationHeader<'s> {
    /// Empty for a lambda.
    pub name: &'s str,
    /// The line of the name.
    pub line: u32,
    pub annotations: Vec<Expr<'s>>,
    /// The text between the annotations and the name.
    pub modifiers: &'s str,
    /// The text between the name and the body.
    pub signature: &'s str,
    pub parameters: Vec<&'s str>,
    pub bases: Vec<&'s str>,
}

impl DeclarationHeader<'_> {
    pub fn is(&self, modifier: &str) -> bool {
        self.modifiers
            .split_whitespace()
            .any(|word| word == modifier)
    }

    /// Whether it is Rust's `mod tests`, or anything else that is compiled only for tests.
    pub fn is_only_for_tests(&self) -> bool {
        let is_for_tests = |text: &str| {
            text.starts_with("cfg(") && text.contains("test") && !text.contains("not(test")
        };
        self.is("mod") && self.name == "tests"
            || self.annotations.iter().any(|it| is_for_tests(it.text))
    }

    pub fn is_async(&self) -> bool {
        self.is("async") || self.signature.trim_end().ends_with("async")
    }
}

/// One thing that a file imports.
#[derive(Clone, Debug)]
pub struct Import {
    pub anchor: Anchor,
    /// The module, with slashes between its parts.
    pub path: String,
    /// What is taken from the module, or nothing for all of it.
    pub item: String,
    /// What the file calls it, or nothing if it gets no name.
    pub local: String,
}

/// Where the path of an [`Import`] starts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Anchor {
    /// At some root of sources, or in a package.
    Root,
    /// At the folder of the importing file.
    Folder,
    /// At the importing module, whose files may be in a folder of its name.
    Module,
}

impl Import {
    pub fn new(path: &str, item: &str, local: &str) -> Self {
        Self {
            anchor: if path.starts_with('.') {
                Anchor::Folder
            } else {
                Anchor::Root
            },
            path: path.to_owned(),
            item: item.to_owned(),
            local: local.to_owned(),
        }
    }

    pub fn full_path(&self) -> String {
        match (&*self.path, &*self.item) {
            (only, "") | ("", only) => only.to_owned(),
            (path, item) => format!("{path}/{item}"),
        }
    }
}

impl<'s> Expr<'s> {
    /// A new expression in the same place that holds this one.
    pub fn inside(self, kind: ExprKind<'s>) -> Self {
        Self {
            kind,
            text: self.text,
            line: self.line,
            last_line: self.last_line,
            children: vec![self],
        }
    }

    /// Where it starts. Only its order among the positions in the same source means anything.
    pub fn position(&self) -> usize {
        self.text.as_ptr().addr()
    }

    pub fn end(&self) -> usize {
        self.position() + self.text.len()
    }

    /// This expression and all that it holds, in the order of the source.
    pub fn descendants(&self) -> impl Iterator<Item = &Self> {
        let mut stack = vec![self];
        std::iter::from_fn(move || {
            let next = stack.pop()?;
            stack.extend(next.children.iter().rev());
            Some(next)
        })
    }

    pub fn name(&self) -> Option<&'s str> {
        match self.kind {
            ExprKind::Name(name) => Some(name),
            _ => None,
        }
    }

    /// The `c` of `c`, `a.b.c` and `a.b.c(d)`.
    pub fn last_name(&self) -> Option<&'s str> {
        match self.kind {
            ExprKind::Name(name) | ExprKind::Member(name) => Some(name),
            ExprKind::Call | ExprKind::Await => self.children.first()?.last_name(),
            _ => None,
        }
    }

    pub fn arguments(&self) -> &[Self] {
        match (&self.kind, &self.children[..]) {
            (ExprKind::Call, [_, arguments @ ..]) => arguments,
            _ => &[],
        }
    }

    /// The value of this call's named argument, or of this collection's key.
    pub fn labelled(&self, label: &str) -> Option<&Self> {
        let is_it = |child: &&Self| matches!(child.kind, ExprKind::Labelled(name) if name == label);
        self.children.iter().find(is_it)?.children.first()
    }

    pub fn function(&self) -> Option<&DeclarationHeader<'s>> {
        match &self.kind {
            ExprKind::Function(header) => Some(header),
            _ => None,
        }
    }

    /// The header of a function or a class.
    pub fn header(&self) -> Option<&DeclarationHeader<'s>> {
        match &self.kind {
            ExprKind::Function(header) | ExprKind::Class(header) => Some(header),
            _ => None,
        }
    }

    pub fn is_text(&self) -> bool {
        matches!(self.kind, ExprKind::Text)
    }

    /// What a string literal says, without its quotes.
    pub fn string(&self) -> Option<String> {
        self.is_text().then(|| unquote(self.text))
    }

    /// The names that this brings into being, with a value or without.
    pub fn declared_names(&self) -> impl Iterator<Item = &'s str> {
        let pattern = self
            .children
            .first()
            .filter(|_| matches!(self.kind, ExprKind::Declare(_)));
        let named = self
            .definition()
            .filter(|_| pattern.is_none())
            .map(|(name, _)| name);
        pattern
            .into_iter()
            .flat_map(Self::descendants)
            .filter_map(Self::name)
            .chain(named)
    }

    /// The name that this gives to something, and that thing.
    pub fn definition(&self) -> Option<(&'s str, &Self)> {
        match (&self.kind, &self.children[..]) {
            (ExprKind::Function(header) | ExprKind::Class(header), _)
                if !header.name.is_empty() =>
            {
                Some((header.name, self))
            }
            (ExprKind::Declare(_), [pattern, value]) => Some((pattern.name()?, value)),
            (ExprKind::Assign, [target, value]) if value.function().is_some() => {
                Some((target.last_name()?, value))
            }
            (ExprKind::Labelled(name), [value]) if value.function().is_some() => {
                Some((name, value))
            }
            _ => None,
        }
    }
}

/// The text of a string literal, or of several that stand side by side.
pub fn unquote(literal: &str) -> String {
    let is_quote = |c| matches!(c, '"' | '\'' | '`');
    let mut text = String::new();
    let mut open = None;
    let mut chars = literal.chars();
    while let Some(c) = chars.next() {
        match open {
            None if is_quote(c) => open = Some(c),
            None => {}
            Some(quote) if c == quote => open = None,
            Some(_) if c == '\\' => match chars.next() {
                Some(escaped) if is_quote(escaped) || escaped == '\\' => text.push(escaped),
                other => text.extend([c].into_iter().chain(other)),
            },
            Some(_) => text.push(c),
        }
    }
    text
}
