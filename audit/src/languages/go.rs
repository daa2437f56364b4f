//! Go, with its `testing` package, testify and Gomega.

use std::sync::LazyLock;

use crate::assertion::{Assertion, Delivery, Relation};
use crate::facts::{Skip, Uncollected};
use crate::language::{
    DecidedBy, Declaration, DeclarationScope, Ecosystem, Item, Language, Visibility, Vocabulary,
};
use crate::syntax::{
    Chain, DeclarationHeader, Expr, ExprKind, Grammar, Import, Mutability, SyntaxNode,
};
use crate::words::words;

static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| Grammar::new(tree_sitter_go::LANGUAGE));

pub static GO: Language = Language {
    ecosystem: Ecosystem::Go,
    grammar: &GRAMMAR,
    prepare: |source| source.into(),
    lower,
    declaration,
    assertion,
    skip,
    vocabulary: &Vocabulary {
        test_libraries: words!("testing github.com/stretchr/testify github.com/google/go-cmp github.com/onsi/gomega"),
        plain_libraries: words!(
            "bufio bytes cmp context crypto encoding errors fmt hash io log maps math net/url path reflect regexp slices
             sort strconv strings sync time unicode"
        ),
        frameworks: words!("net/http os syscall"),
        reaching: words!(""),
        constants: words!("math time http utf8"),
        framework_types: words!(""),
        pure_functions: words!("len int int64 float64 string strings math"),
        pure_members: words!("ToUpper ToLower TrimSpace Contains HasPrefix HasSuffix Repeat Abs Sqrt"),
        assertion_errors: words!(""),
        swallowing: words!(""),
        catching: words!(""),
        collecting: &[],
        deferring: words!("go AfterFunc"),
        lazy: words!(""),
        handles: words!("t tb T"),
        visibility: Visibility::Folder,
        redefinition_hides: false,
    },
};

fn lower(node: SyntaxNode<'_>) -> Expr<'_> {
    match node.kind() {
        "nil" => node.leaf(ExprKind::Null),
        "true" => node.leaf(ExprKind::Bool(true)),
        "false" => node.leaf(ExprKind::Bool(false)),
        "int_literal" | "float_literal" => node.leaf(ExprKind::Number),
        "interpreted_string_literal" | "raw_string_literal" | "rune_literal" => {
            node.leaf(ExprKind::Text)
        }
        "identifier" | "type_identifier" => node.name(),
        "selector_expression" => node.member("operand", "field"),
        "call_expression" => node.call_of(node.part("function")),
        "go_statement" => node.keyword_call("go"),
        "defer_statement" => node.over(ExprKind::Other),
        "keyed_element" => node.labelled(node.field_text("key"), node.part("value")),
        // A named type may be the app's, so making one is a call.
        "composite_literal"
            if node
                .field("type")
                .is_some_and(|it| !it.text().starts_with(['[']) && it.kind() != "map_type") =>
        {
            node.call(
                node.or_empty(node.field("type")),
                node.part("body").children,
            )
        }
        "composite_literal" => node.part("body"),
        "qualified_type" => node.with(
            ExprKind::Member(node.field_text("name")),
            vec![node.or_empty(node.field("package"))],
        ),
        "literal_value" => node.over(ExprKind::Collection),
        "index_expression" => node.over(ExprKind::Operator("[]")),
        "unary_expression" if node.text().starts_with('&') => node.over(ExprKind::Assign),
        "unary_expression" if node.text().starts_with("<-") => node.over(ExprKind::Await),
        "unary_expression" | "binary_expression" | "inc_statement" | "dec_statement" => {
            node.operation()
        }
        "expression_statement" | "parenthesized_expression" | "literal_element" => node.inner(),
        "block" => node
            .first()
            .map_or_else(|| node.leaf(ExprKind::Block), SyntaxNode::expr),
        "short_var_declaration" => declare(
            node,
            Mutability::Variable,
            node.field("left").map(SyntaxNode::children),
            node.field("right"),
        ),
        "const_spec" => declare(
            node,
            Mutability::Constant,
            Some(node.fields("name")),
            node.field("value"),
        ),
        "var_spec" => declare(
            node,
            Mutability::Variable,
            Some(node.fields("name")),
            node.field("value"),
        ),
        "assignment_statement" => node.over(ExprKind::Assign),
        // A `goto` can reach what follows a `return`.
        "statement_list" if node.child("labeled_statement").is_some() => {
            node.over(ExprKind::Other).inside(ExprKind::Block)
        }
        "source_file" | "statement_list" | "const_declaration" | "var_declaration"
        | "var_spec_list" | "type_declaration" | "import_declaration" | "import_spec_list" => {
            node.over(ExprKind::Block)
        }
        "if_statement" => node.with(
            ExprKind::Block,
            node.parts(&["initializer"])
                .into_iter()
                .chain([node.branch()])
                .collect(),
        ),
        "for_statement" => match node.child("range_clause") {
            Some(range) => node.each(
                range.field("left"),
                range.field("right"),
                node.field("body"),
            ),
            None => node.over(ExprKind::Other),
        },
        "return_statement" => node.over(ExprKind::Return),
        "break_statement" | "continue_statement" => node.leaf(ExprKind::Jump),
        "function_declaration" | "method_declaration" | "func_literal" => {
            node.plain_function(Vec::new())
        }
        "type_spec" | "type_alias" => node.class(
            node.header(Vec::new(), node.field("name"), None),
            Vec::new(),
            None,
        ),
        "package_clause" => node.leaf(ExprKind::Import(Vec::new())),
        "import_spec" => {
            let path = node
                .field("path")
                .map(SyntaxNode::string)
                .unwrap_or_default();
            let local = node.field("name").map_or(
                path.rsplit('/').next().unwrap_or_default(),
                SyntaxNode::text,
            );
            node.leaf(ExprKind::Import(vec![Import::new(&path, "", local)]))
        }
        _ => node.over(ExprKind::Other),
    }
}

fn declare<'s>(
    node: SyntaxNode<'s>,
    mutability: Mutability,
    names: Option<Vec<SyntaxNode<'s>>>,
    values: Option<SyntaxNode<'s>>,
) -> Expr<'s> {
    let (names, values) = (
        names.unwrap_or_default(),
        values.map(SyntaxNode::exprs).unwrap_or_default(),
    );
    // A value of a named type has methods, which can change it.
    let is_typed = node
        .field("type")
        .is_some_and(|it| !words!("int int64 float64 string bool").has(it.text()));
    let mut statements = Vec::new();
    if names.len() == values.len() && !is_typed {
        statements.extend(
            names
                .iter()
                .zip(values)
                .map(|(name, value)| node.declare(mutability, name.expr(), Some(value))),
        );
    } else {
        statements.extend(
            names
                .iter()
                .map(|name| node.declare(mutability, name.expr(), None)),
        );
        statements.push(node.with(ExprKind::Other, values));
    }
    node.with(ExprKind::Block, statements)
}

fn declaration<'s>(
    expr: &'s Expr<'s>,
    scope: &DeclarationScope<'s, '_>,
) -> Option<Declaration<'s>> {
    match (&expr.kind, &expr.children[..]) {
        _ if !scope.parents.is_empty() => None,
        (ExprKind::Function(header), _) => function(expr, header, scope),
        // Ginkgo registers its tests in this way, and the compiler checks an interface.
        (ExprKind::Declare(_), [name, ..]) if name.text == "_" => Some(Declaration::ServesTests),
        _ => None,
    }
}

fn function<'s>(
    expr: &'s Expr<'s>,
    header: &'s DeclarationHeader<'s>,
    scope: &DeclarationScope,
) -> Option<Declaration<'s>> {
    let is_named = |prefix| {
        header
            .name
            .strip_prefix(prefix)
            .is_some_and(|rest: &str| !rest.starts_with(char::is_lowercase))
    };
    let is_method = header.modifiers.contains('(');
    let takes_only_t =
        header.parameters.len() == 1 && header.signature.trim_end().ends_with("testing.T)");
    let mut preamble = scope
        .file
        .lines()
        .take_while(|line| !line.starts_with("package"));
    let is_ignored =
        preamble.any(|line| matches!(line.trim(), "//go:build ignore" | "// +build ignore"));
    let uncollected =
        is_ignored.then_some(Uncollected::Because("its file has the build tag `ignore`"));
    let item = Item {
        uncollected,
        ..Item::named(expr, header)
    };
    Some(match header.name {
        "main" if !is_method => Declaration::Main,
        "TearDownTest" | "AfterTest" => Declaration::Teardown,
        _ if is_named("Test") && (takes_only_t || is_method && header.signature.trim() == "()") => {
            Declaration::Test(item)
        }
        "TestMain" | "init" => Declaration::ServesTests,
        _ if is_named("Fuzz")
            || is_named("Example") && expr.text.to_lowercase().contains("output:") =>
        {
            Declaration::Test(Item {
                outcome: DecidedBy::Declared,
                ..item
            })
        }
        _ if is_named("Benchmark") || is_named("Example") => Declaration::ServesTests,
        _ if takes_only_t && !is_method && !expr.text.contains(".Helper()") => {
            Declaration::Test(Item {
                uncollected: Some(Uncollected::Unmarked),
                ..item
            })
        }
        _ => return None,
    })
}

fn skip(chain: &Chain) -> Option<Skip> {
    let call = chain
        .call()
        .filter(|call| matches!(call.name, "Skip" | "Skipf" | "SkipNow"))?;
    (chain.root() == "t" || chain.has("T")).then(|| Skip::because(call.arguments().first()))
}

fn assertion<'s>(chain: &Chain<'s>, imports: &[Import]) -> Option<Assertion<'s>> {
    let (root, call) = (chain.root(), chain.call()?);
    if let Some(index) = chain.find_call(|name| matches!(name, "Expect" | "Ω")) {
        return Some(
            match (chain.links[index].arguments(), call.name, call.arguments()) {
                ([_], "Expect" | "Ω", _) if index == 0 || root == "g" => {
                    Assertion::bare(Relation::Incomplete)
                }
                ([subject], "To" | "Should", [matcher, ..]) => Assertion::matcher(subject, matcher),
                _ => Assertion::bare(Relation::Opaque),
            },
        );
    }
    // Packages, loggers and errors have methods of these names too.
    let is_handle = imports.iter().all(|import| import.local != root)
        && !chain
            .names()
            .any(|name| words!("fmt errors log logger l").has_word_of(name));
    let is_testify = words!("assert require s suite is a r").has(root) && chain.links.len() > 1
        || chain.has("Require")
        || chain.has("Assert");
    let is_package = matches!(root, "assert" | "require");
    let assertion = match (call.name, call.arguments()) {
        ("panic", _) | ("Fatal" | "Fatalf" | "Fatalln" | "FailNow", _) => {
            Assertion::bare(Relation::Fails)
        }
        ("Fail" | "Errorf", _) | ("Error", [_, ..]) if is_handle => {
            Assertion::bare(Relation::Fails)
        }
        ("Exit", [code]) if code.text != "0" => Assertion::bare(Relation::Fails),
        ("New" | "ObjectsAreEqual" | "ObjectsAreEqualValues", _) if is_package => {
            return Some(Assertion::bare(Relation::Incomplete)).filter(|_| call.name != "New");
        }
        (name, arguments) if is_testify => {
            let skipped = usize::from(
                is_package
                    && arguments
                        .first()
                        .is_some_and(|it| it.text == "t" || it.text.ends_with("T()")),
            );
            match Relation::named([name]) {
                Relation::Opaque
                    if !is_package
                        && !words!("Error NoError NoErr Panics").has(name)
                        && !words!("error equal eq contains elements panics type nil within")
                            .has_word_of(name) =>
                {
                    return None;
                }
                relation => Assertion::new(relation, &arguments[skipped..]),
            }
        }
        _ => return None,
    };
    Some(assertion.delivered(Delivery::Reported))
}
