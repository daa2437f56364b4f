//! Python, with pytest and unittest.

use std::sync::LazyLock;

use crate::assertion::{Assertion, Delivery, Relation};
use crate::facts::{AssertionFlaw, Skip, Uncollected};
use crate::language::{
    DecidedBy, Declaration, DeclarationScope, Ecosystem, Item, Language, Visibility, Vocabulary,
};
use crate::syntax::{
    Chain, DeclarationHeader, Expr, ExprKind, Grammar, Import, Mutability, SyntaxNode,
};
use crate::words::words;

static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| Grammar::new(tree_sitter_python::LANGUAGE));

pub static PYTHON: Language = Language {
    ecosystem: Ecosystem::Python,
    grammar: &GRAMMAR,
    prepare: |source| source.into(),
    lower,
    declaration,
    assertion,
    skip,
    vocabulary: &Vocabulary {
        test_libraries: words!("pytest unittest mock hypothesis"),
        plain_libraries: words!(
            "__future__ abc asyncio base64 bisect calendar collections contextlib copy csv dataclasses datetime
             decimal enum fractions functools hashlib heapq hmac io itertools json logging math numbers numpy operator
             os pandas pathlib random re secrets statistics string struct sys tempfile textwrap threading time types
             typing unicodedata urllib/parse uuid warnings http/HTTPStatus"
        ),
        frameworks: words!("errno http signal socket fastapi/status starlette/status rest_framework/status"),
        reaching: words!(
            "open system popen execv spawnv read_text read_bytes listdir glob rglob walk exists is_file __file__
             __import__ exec environ getenv modules open_connection create_subprocess_exec create_subprocess_shell
             getfixturevalue usefixtures patch setattr"
        ),
        constants: words!("math string HTTPStatus errno str int float bool list tuple set dict"),
        framework_types: words!(""),
        pure_functions: words!(
            "len sum min max abs round sorted str int float bool list tuple set dict range all any isinstance type
             approx pytest math"
        ),
        pure_members: words!(
            "upper lower strip split join replace startswith endswith count format title capitalize isdigit keys
             approx value sqrt floor ceil isclose"
        ),
        assertion_errors: words!("AssertionError Exception BaseException"),
        swallowing: words!("Thread Timer"),
        catching: words!(""),
        collecting: &[],
        deferring: words!("create_task ensure_future submit"),
        lazy: words!("map filter"),
        handles: words!("self"),
        visibility: Visibility::Imported,
        redefinition_hides: true,
    },
};

fn lower(node: SyntaxNode<'_>) -> Expr<'_> {
    match node.kind() {
        "none" => node.leaf(ExprKind::Null),
        "true" => node.leaf(ExprKind::Bool(true)),
        "false" => node.leaf(ExprKind::Bool(false)),
        "integer" | "float" => node.leaf(ExprKind::Number),
        "string" | "concatenated_string" => node.template(&["interpolation"]),
        "identifier" => node.name(),
        "attribute" => node.member("object", "attribute"),
        "call" => match node
            .field("arguments")
            .filter(|it| it.kind() == "generator_expression")
        {
            Some(generator) => node.call(node.part("function"), [generator.expr()]),
            None => node.call_of(node.part("function")),
        },
        "generator_expression" => node.function(
            DeclarationHeader::default(),
            None,
            Some(node.over(ExprKind::Other)),
        ),
        "assert_statement" => node.keyword_call("assert"),
        "keyword_argument" => node.labelled(node.field_text("name"), node.part("value")),
        "list" | "tuple" | "set" | "dictionary" | "pair" => node.over(ExprKind::Collection),
        "subscript" => node.over(ExprKind::Operator("[]")),
        "not_operator"
        | "unary_operator"
        | "binary_operator"
        | "boolean_operator"
        | "comparison_operator" => node.operation(),
        "await" => node.over(ExprKind::Await),
        "parenthesized_expression" | "decorator" | "else_clause" => node.inner(),
        "expression_statement" if node.children().len() == 1 => node.inner(),
        "assignment"
            if node
                .field("left")
                .is_some_and(|left| left.kind() == "identifier") =>
        {
            node.declare(
                Mutability::Variable,
                node.part("left"),
                node.field("right").map(SyntaxNode::expr),
            )
        }
        "assignment" | "augmented_assignment" => {
            node.with(ExprKind::Assign, node.parts(&["left", "right"]))
        }
        "as_pattern_target" => node.declare(Mutability::Variable, node.over(ExprKind::Other), None),
        "global_statement" | "nonlocal_statement" => {
            node.over(ExprKind::Other).inside(ExprKind::Assign)
        }
        "named_expression" => node.with(ExprKind::Assign, node.parts(&["name", "value"])),
        "module" | "block" => node.over(ExprKind::Block),
        "if_statement" => branches(node),
        "for_statement" if node.field("alternative").is_none() => {
            node.each(node.field("left"), node.field("right"), node.field("body"))
        }
        "for_in_clause" => node.each(node.field("left"), node.field("right"), None),
        "while_statement" if node.field("alternative").is_none() => node.over(ExprKind::Loop),
        "try_statement" => {
            let caught =
                node.all("except_clause")
                    .flat_map(|handler| match handler.field("value") {
                        Some(types) => types.texts_of(&["identifier"]),
                        None => vec!["*"],
                    });
            node.over(ExprKind::Try(caught.collect()))
        }
        "with_statement" => with(node),
        "raise_statement" => node.over(ExprKind::Throw),
        "return_statement" => node.over(ExprKind::Return),
        "break_statement" | "continue_statement" => node.leaf(ExprKind::Jump),
        "decorated_definition" => match node.field("definition") {
            Some(inner) => Expr {
                line: node.line(),
                ..definition(inner, node.all("decorator").collect())
            },
            None => node.over(ExprKind::Other),
        },
        "function_definition" | "class_definition" | "lambda" => definition(node, Vec::new()),
        "import_statement" | "import_from_statement" => node.leaf(ExprKind::Import(imports(node))),
        _ => node.over(ExprKind::Other),
    }
}

fn definition<'s>(node: SyntaxNode<'s>, decorators: Vec<SyntaxNode<'s>>) -> Expr<'s> {
    if node.kind() != "class_definition" {
        return node.plain_function(decorators);
    }
    let bases = node
        .field("superclasses")
        .map(SyntaxNode::exprs)
        .unwrap_or_default();
    let bases = bases
        .iter()
        .filter_map(|base| base.descendants().find_map(Expr::last_name));
    let header = node.header(decorators, node.field("name"), node.field("body"));
    node.class(
        header,
        bases
            .filter(|base| !matches!(*base, "object" | "ABC"))
            .collect(),
        node.field("body"),
    )
}

/// The `elif`s are siblings, so they stay flat, and a long run of them does not nest.
fn branches(node: SyntaxNode<'_>) -> Expr<'_> {
    let mut parts = node.parts(&["condition", "consequence"]);
    match node.fields("alternative")[..] {
        [] => {}
        [only] if only.kind() == "else_clause" => parts.push(only.expr()),
        ref several => parts.push(node.with(
            ExprKind::Other,
            several.iter().map(|part| part.expr()).collect(),
        )),
    }
    node.with(ExprKind::If, parts)
}

fn with(node: SyntaxNode<'_>) -> Expr<'_> {
    let (managers, mut body) = (node.inner(), node.part("body"));
    // Where an error is expected, a misused assertion may be what raises it.
    if managers.text.contains("raises(") {
        body.kind = ExprKind::Other;
    }
    let suppressed = managers
        .descendants()
        .filter(|manager| manager.last_name() == Some("suppress"));
    let caught: Vec<_> = suppressed
        .flat_map(Expr::arguments)
        .filter_map(Expr::last_name)
        .collect();
    let body = if caught.is_empty() {
        body
    } else {
        body.inside(ExprKind::Try(caught))
    };
    node.with(ExprKind::Block, vec![managers, body])
}

fn imports(node: SyntaxNode) -> Vec<Import> {
    let from = node.field("module_name").map(|module| {
        let name = module.text().trim_start_matches('.');
        let up = match module.text().len() - name.len() {
            0 => String::new(),
            dots => format!("./{}", "../".repeat(dots - 1)),
        };
        up + &name.replace('.', "/")
    });
    let named = node.fields("name").into_iter().map(|part| {
        let name = part.field("name").unwrap_or(part).text();
        let local = part
            .field("alias")
            .map_or(name.split('.').next().unwrap_or(name), SyntaxNode::text);
        match &from {
            Some(path) => Import::new(path, name, local),
            None => Import::new(&name.replace('.', "/"), "", local),
        }
    });
    let all = node
        .child("wildcard_import")
        .and(from.as_deref())
        .map(|path| Import::new(path, "", ""));
    named.chain(all).collect()
}

fn declaration<'s>(
    expr: &'s Expr<'s>,
    scope: &DeclarationScope<'s, '_>,
) -> Option<Declaration<'s>> {
    match (&expr.kind, &expr.children[..]) {
        (ExprKind::Function(header), _) if scope.in_test => {
            let is_stray = header.name.starts_with("test_")
                && scope.class().is_none()
                && header.annotations.is_empty();
            let uncollected = Some(Uncollected::Unmarked);
            is_stray.then(|| {
                Declaration::Test(Item {
                    uncollected,
                    ..Item::named(expr, header)
                })
            })
        }
        _ if scope.in_function() => None,
        (ExprKind::Function(header), _) => function(expr, header, scope),
        (ExprKind::Class(header), members) => {
            Some(Declaration::Group(class(expr, header, members, scope)))
        }
        (ExprKind::Declare(_), [name, marks]) if name.name() == Some("pytestmark") => marks
            .descendants()
            .find_map(|mark| skip_mark(mark, scope))
            .map(Declaration::Skip),
        (ExprKind::If, [condition, ..]) if condition.text.contains("__main__") => {
            let starts_runner = ["pytest.main(", ".discover("]
                .iter()
                .any(|call| scope.file.contains(call));
            (!starts_runner).then_some(Declaration::Main)
        }
        (ExprKind::Call, _) if words!("globals setattr scenarios exec").has(expr.last_name()?) => {
            Some(Declaration::ServesTests)
        }
        (ExprKind::Declare(_), [name, _])
            if name.text.starts_with("test_") || name.text.starts_with("Test") =>
        {
            matches!(expr.children[1].kind, ExprKind::Call | ExprKind::Member(_))
                .then_some(Declaration::ServesTests)
        }
        _ => None,
    }
}

fn class<'s>(
    expr: &'s Expr<'s>,
    header: &'s DeclarationHeader<'s>,
    members: &'s [Expr<'s>],
    scope: &DeclarationScope<'s, '_>,
) -> Item<'s> {
    let member = |wanted| {
        members
            .iter()
            .filter_map(Expr::definition)
            .find(|(name, _)| *name == wanted)
    };
    // A base class may make it a `TestCase`, which is collected under any name.
    let is_collected = match member("__test__") {
        Some((_, value)) => !matches!(value.kind, ExprKind::Bool(false)),
        None => {
            !header.bases.is_empty()
                || scope.naming.classes.is_match(header.name) && member("__init__").is_none()
        }
    };
    Item {
        skip: header
            .annotations
            .iter()
            .find_map(|mark| skip_mark(mark, scope)),
        uncollected: (!is_collected).then(|| Uncollected::InClass(header.name.to_owned())),
        ..Item::named(expr, header)
    }
}

fn function<'s>(
    expr: &'s Expr<'s>,
    header: &'s DeclarationHeader<'s>,
    scope: &DeclarationScope<'s, '_>,
) -> Option<Declaration<'s>> {
    let decorator = |name| {
        header
            .annotations
            .iter()
            .find(|mark| mark.last_name() == Some(name))
    };
    if let Some(fixture) = decorator("fixture") {
        return fixture.labelled("autouse").map(|_| Declaration::Teardown);
    }
    let bases = scope.class().map_or(&[][..], |class| &class.bases);
    let is_test = scope.naming.functions.is_match(header.name)
        || !bases.is_empty() && (header.name.starts_with("test") || header.name == "runTest");
    let fixtures = fixtures(header);
    let may_be_test = header
        .annotations
        .iter()
        .all(|mark| mark.text.starts_with("pytest.mark"))
        && (header.parameters.iter().all(|name| *name == "self")
            || !header.annotations.is_empty()
            || header.name.ends_with("_test"))
        && scope.class().is_none_or(|class| {
            [class.name]
                .iter()
                .chain(bases)
                .any(|name| name.contains("Test"))
        });
    match header.name {
        _ if words!("teardown tear").has_first_word_of(header.name.trim_start_matches("async")) => {
            return Some(Declaration::Teardown);
        }
        "load_tests" | "pytest_generate_tests" => return Some(Declaration::ServesTests),
        name if name.starts_with("__") || name.starts_with("pytest_") => return None,
        _ if decorator("property").is_some() || !(is_test || may_be_test) => return None,
        _ => {}
    }

    let is_plain_case = bases == ["TestCase"]
        && scope.imports.iter().any(|import| import.path == "unittest")
        && scope
            .imports
            .iter()
            .all(|import| import.local != "TestCase" || import.path == "unittest");
    let outcome = if ["xfail", "expectedFailure", "filterwarnings"]
        .map(decorator)
        .iter()
        .any(Option::is_some)
    {
        DecidedBy::Declared
    } else if is_plain_case && header.is_async() && header.annotations.is_empty() {
        DecidedBy::NotAwaited
    } else {
        DecidedBy::Body
    };
    Some(Declaration::Test(Item {
        body: header.annotations.iter().chain([expr]).collect(),
        fixtures,
        outcome,
        skip: header
            .annotations
            .iter()
            .find_map(|mark| skip_mark(mark, scope)),
        uncollected: (!is_test).then_some(Uncollected::Unmarked),
        ..Item::named(expr, header)
    }))
}

/// The parameters that no decorator fills in and that are not pytest's own, and what `usefixtures` names.
fn fixtures<'s>(header: &DeclarationHeader<'s>) -> Vec<&'s str> {
    let built_in =
        words!("self cls tmp_path tmpdir capsys capfd caplog monkeypatch mocker recwarn benchmark");
    let decorators = |name| {
        header
            .annotations
            .iter()
            .filter(move |mark| mark.last_name() == Some(name))
    };
    let is_given = |name: &str| {
        let mut lists = decorators("parametrize")
            .filter(|it| it.labelled("indirect").is_none())
            .flat_map(|it| it.arguments().first());
        decorators("given").next().is_some() || lists.any(|list| list.text.contains(name))
    };
    let parameters = header
        .parameters
        .iter()
        .copied()
        .filter(|name| !built_in.has(name) && !is_given(name));
    let requested = decorators("usefixtures")
        .flat_map(Expr::arguments)
        .map(|name| name.text.trim_matches(['"', '\'']));
    parameters.chain(requested).collect()
}

fn skip_mark<'s>(mark: &'s Expr<'s>, scope: &DeclarationScope<'s, '_>) -> Option<Skip> {
    let mark = scope.resolve(mark);
    let reason =
        |index: usize| Skip::because(mark.labelled("reason").or(mark.arguments().get(index)));
    let condition = || mark.labelled("condition").or(mark.arguments().first());
    match mark.last_name()? {
        "skip" => Some(reason(0)),
        "skipif" | "skipIf" => reason(1).when(condition()?),
        "skipUnless" => reason(1).unless(condition()?),
        "xfail" if mark.labelled("run")?.text == "False" => {
            Some(Skip::because(mark.labelled("reason")))
        }
        _ => None,
    }
}

fn skip(chain: &Chain) -> Option<Skip> {
    let call = chain.links.last()?;
    let reason = Skip::because(
        call.expr
            .labelled("reason")
            .or(call.arguments().first().filter(|it| it.is_text())),
    );
    match (chain.root(), call.name) {
        (_, "SkipTest") => Some(reason),
        _ if !call.is_called() || chain.has("mark") => None,
        ("pytest", "skip" | "xfail") | (_, "skipTest") => Some(reason),
        ("skip", "skip") if reason.reason.is_some() => Some(reason),
        (_, "importorskip") => Some(Skip::default().depending_on(call.expr.text)),
        _ => None,
    }
}

fn assertion<'s>(chain: &Chain<'s>, imports: &[Import]) -> Option<Assertion<'s>> {
    if let Some(index) = chain.find_call(|name| matches!(name, "expect" | "assert_that")) {
        return Some(match chain.links[index].arguments() {
            [subject, matcher] if chain.links.len() == 1 => Assertion::matcher(subject, matcher),
            [subject, ..] if index == 0 => Assertion::fluent(subject, &chain.links[1..]),
            _ => Assertion::bare(Relation::Opaque),
        });
    }
    let last = chain.links.last()?;
    // A mock accepts any call, so these are mistakes for `assert_called_once` and its like.
    let is_misspelt = |expr: &Expr| {
        let names =
            words!("called_once called_with called_once_with not_called has_calls any_call");
        matches!(expr.kind, ExprKind::Call | ExprKind::Member(_))
            && expr.last_name().is_some_and(|name| names.has(name))
    };
    let is_type_of_all =
        |expr: &Expr| matches!(expr.arguments(), [_, class] if class.text == "object");
    let is_wildcard = |expr: &'s Expr<'s>| {
        let is_mocks =
            |it: &Import| it.path.ends_with("mock") && it.local == Chain::of(expr).root();
        expr.last_name() == Some("ANY") && imports.iter().any(is_mocks)
    };
    let relation = match (last.name, last.arguments()) {
        ("assert", [comparison, ..])
            if matches!(comparison.kind, ExprKind::Operator("=="))
                && comparison.children.iter().any(is_wildcard) =>
        {
            Relation::Defective(AssertionFlaw::AlwaysTrue)
        }
        ("assert", [tuple])
            if tuple.text.starts_with('(') && matches!(tuple.kind, ExprKind::Collection) =>
        {
            Relation::Defective(AssertionFlaw::Tuple)
        }
        ("assert" | "assertTrue", [value, ..])
            if is_misspelt(value)
                || value.last_name() == Some("isinstance") && is_type_of_all(value) =>
        {
            Relation::Defective(AssertionFlaw::AlwaysTrue)
        }
        ("assertIsInstance", _) if is_type_of_all(last.expr) => {
            Relation::Defective(AssertionFlaw::AlwaysTrue)
        }
        ("assertIs", operands) => return Some(Assertion::new(Relation::Identical, operands)),
        _ if last.is_called() && is_misspelt(last.expr) => {
            Relation::Defective(AssertionFlaw::NoMatcher)
        }
        (name, _) if !last.is_called() => {
            let is_method = chain.links.len() > 1 && words!("assert").has_first_word_of(name);
            return is_method.then(|| Assertion::bare(Relation::Incomplete));
        }
        ("raises" | "warns" | "assertRaises" | "assertWarns", arguments @ [_, ..]) => {
            let has_no_code = arguments
                .iter()
                .skip(1)
                .all(|argument| matches!(argument.kind, ExprKind::Labelled(_)));
            if has_no_code {
                Relation::Incomplete
            } else {
                Relation::Opaque
            }
        }
        ("fail", _) if words!("pytest self fail").has(chain.root()) => Relation::Fails,
        ("simplefilter" | "filterwarnings", [action, ..])
            if action.string().as_deref() == Some("error") =>
        {
            Relation::Opaque
        }
        (name, _) if name.contains("match_line") => Relation::Opaque,
        ("exit", [code]) if code.text != "0" => Relation::Fails,
        (
            "check_call" | "check_output" | "check_returncode" | "raise_for_status"
            | "deprecated_call",
            _,
        ) => Relation::Opaque,
        ("wait_for_selector" | "wait_for_url", _) => Relation::Opaque,
        _ if last
            .expr
            .labelled("check")
            .is_some_and(|check| check.text == "True") =>
        {
            Relation::Opaque
        }
        (name, arguments) => return Assertion::function(name, arguments),
    };
    let delivery = if chain.root() == "pytest" {
        Delivery::ThrownPastHandlers
    } else {
        Delivery::Thrown
    };
    Some(Assertion::bare(relation).delivered(delivery))
}
