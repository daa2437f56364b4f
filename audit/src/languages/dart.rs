//! Dart, with its `test` package and Flutter's.

use std::sync::LazyLock;

use crate::assertion::{Assertion, Relation};
use crate::facts::{AssertionFlaw, Skip, Uncollected};
use crate::language::{
    DecidedBy, Declaration, DeclarationScope, Ecosystem, Item, Language, Visibility, Vocabulary,
};
use crate::syntax::{Chain, Expr, ExprKind, Grammar, Import, Mutability, SyntaxNode};
use crate::words::words;

static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| Grammar::new(tree_sitter_dart::LANGUAGE));

pub static DART: Language = Language {
    ecosystem: Ecosystem::Dart,
    grammar: &GRAMMAR,
    prepare: |source| source.into(),
    lower,
    declaration,
    assertion,
    skip,
    vocabulary: &Vocabulary {
        test_libraries: words!("test flutter_test integration_test matcher checks mockito mocktail
             bloc_test fake_async"),
        plain_libraries: words!("dart flutter collection meta path intl characters clock"),
        frameworks: words!("flutter dart/ui"),
        reaching: words!(
            "Process HttpClient Socket WebSocket File Directory Isolate DynamicLibrary MethodChannel rootBundle"
        ),
        constants: words!("DateTime Duration HttpStatus double math pi"),
        framework_types: words!(
            "Alignment Axis BorderRadius BoxFit Brightness Color Colors CrossAxisAlignment CupertinoColors Curves
             EdgeInsets FontStyle FontWeight Icons MainAxisAlignment MainAxisSize Offset Orientation Size TargetPlatform
             TextAlign TextDirection TextOverflow ThemeMode kToolbarHeight kMinInteractiveDimension
             kBottomNavigationBarHeight"
        ),
        pure_functions: words!("Duration"),
        pure_members: words!(
            "length isEmpty isNotEmpty first last toUpperCase toLowerCase trim toString contains containsKey
             startsWith endsWith split join substring replaceAll abs round clamp index value inSeconds inMinutes
             inMilliseconds"
        ),
        assertion_errors: words!("TestFailure Exception Object dynamic"),
        swallowing: words!(""),
        catching: words!("catchError onError"),
        collecting: &[],
        deferring: words!("then whenComplete delayed Timer Future microtask scheduleMicrotask catchError"),
        lazy: words!("map where"),
        handles: words!(""),
        visibility: Visibility::Imported,
        redefinition_hides: false,
    },
};

fn lower(node: SyntaxNode<'_>) -> Expr<'_> {
    match node.kind() {
        "null_literal" => node.leaf(ExprKind::Null),
        "true" => node.leaf(ExprKind::Bool(true)),
        "false" => node.leaf(ExprKind::Bool(false)),
        "decimal_integer_literal" | "decimal_floating_point_literal" | "hex_integer_literal" => {
            node.leaf(ExprKind::Number)
        }
        "string_literal" => node.template(&["template_substitution"]),
        "identifier" | "identifier_dollar_escaped" | "type_identifier" | "this" => node.name(),
        "member_expression" | "null_aware_member_expression" => node.member("object", "property"),
        "call_expression" if node.field_text("function") == "unawaited" => {
            node.or_empty(node.field("arguments").and_then(SyntaxNode::first))
        }
        "call_expression" => node.call_of(node.part("function")),
        "const_object_expression" | "new_expression" => {
            node.call_of(node.or_empty(node.field("type").and_then(SyntaxNode::first)))
        }
        "cascade_call_expression" => node.call_of(node.with(
            ExprKind::Member(node.field_text("property")),
            vec![node.leaf(ExprKind::Other)],
        )),
        "annotation" => node.call(
            node.part("name"),
            node.child("annotation_arguments")
                .into_iter()
                .flat_map(SyntaxNode::exprs)
                .skip(1),
        ),
        "assertion" => node.keyword_call("assert"),
        "named_argument" => match node.children()[..] {
            [label, value] => node.labelled(label.text(), value.expr()),
            _ => node.over(ExprKind::Other),
        },
        "list_literal" | "set_or_map_literal" | "map_element" => {
            let items = node
                .children()
                .into_iter()
                .filter(|item| item.kind() != "type_arguments");
            node.with(ExprKind::Collection, items.map(SyntaxNode::expr).collect())
        }
        "index_expression" => node.over(ExprKind::Operator("[]")),
        "unary_expression"
            if node
                .child("await_expression")
                .is_some_and(|it| it.text() == node.text()) =>
        {
            node.inner()
        }
        "unary_expression"
        | "postfix_expression"
        | "equality_expression"
        | "relational_expression"
        | "additive_expression"
        | "multiplicative_expression"
        | "logical_and_expression"
        | "logical_or_expression" => node.operation(),
        "await_expression" => node.over(ExprKind::Await),
        "expression_statement"
        | "parenthesized_expression"
        | "null_assertion_expression"
        | "instantiation_expression"
        | "type_cast_expression"
        | "assert_statement"
        | "local_variable_declaration" => node.inner(),
        "initialized_variable_declaration"
        | "static_final_declaration"
        | "initialized_identifier" => {
            let is_final = node.kind() == "static_final_declaration"
                || node.text().starts_with("const ")
                || node.text().starts_with("final ");
            let mutability = if is_final {
                Mutability::Constant
            } else {
                Mutability::Variable
            };
            let first = node.declare(
                mutability,
                node.part("name"),
                node.field("value").map(SyntaxNode::expr),
            );
            node.with(
                ExprKind::Block,
                [first]
                    .into_iter()
                    .chain(node.all("initialized_identifier").map(SyntaxNode::expr))
                    .collect(),
            )
        }
        "assignment_expression" => node.over(ExprKind::Assign),
        "source_file"
        | "block"
        | "class_body"
        | "library_name"
        | "import_or_export"
        | "top_level_variable_declaration"
        | "static_final_declaration_list"
        | "initialized_identifier_list"
        | "member_declaration" => node.over(ExprKind::Block),
        "if_statement" if node.field("condition").is_some() => node.branch(),
        "conditional_expression" => node.over(ExprKind::If),
        "for_statement" if node.field("name").is_some() => {
            node.each(node.field("name"), node.field("value"), node.field("body"))
        }
        "while_statement" => node.over(ExprKind::Loop),
        "try_statement" => node.over(ExprKind::Try(caught(node))),
        "throw_expression" | "rethrow_statement" => node.over(ExprKind::Throw),
        "return_statement" => node.over(ExprKind::Return),
        "break_statement" | "continue_statement" => node.leaf(ExprKind::Jump),
        "function_declaration"
        | "method_declaration"
        | "local_function_declaration"
        | "getter_declaration"
        | "function_expression" => function(node),
        "class_declaration" | "mixin_declaration" | "extension_declaration" => node.class(
            node.header(Vec::new(), node.field("name"), node.field("body")),
            Vec::new(),
            node.field("body"),
        ),
        "library_import" | "library_export" | "part_directive" => {
            node.leaf(ExprKind::Import(imports(node)))
        }
        _ => node.over(ExprKind::Other),
    }
}

/// A `catch` that follows no `on Type` catches everything.
fn caught(node: SyntaxNode<'_>) -> Vec<&str> {
    let parts = node.children();
    let handlers = parts.iter().zip(parts.iter().skip(1));
    let types = handlers.filter_map(|(before, part)| match (before.kind(), part.kind()) {
        (_, "type") => Some(part.text()),
        ("block", "catch_clause") => Some("*"),
        _ => None,
    });
    types.collect()
}

fn function(node: SyntaxNode<'_>) -> Expr<'_> {
    let outer = node
        .field("signature")
        .or(node.child("function_signature"))
        .unwrap_or(node);
    let signature = if outer.kind() == "method_signature" {
        outer.first().unwrap_or(outer)
    } else {
        outer
    };
    let body = node
        .field("body")
        .or(node.child("function_body"))
        .and_then(SyntaxNode::first);
    let header = node.header(Vec::new(), signature.field("name"), body);
    node.function(
        header,
        signature.field("parameters"),
        body.map(SyntaxNode::body),
    )
}

fn imports(node: SyntaxNode) -> Vec<Import> {
    let alias = node
        .first()
        .map_or("", |specification| specification.field_text("alias"));
    let uris = node
        .texts_of(&["uri"])
        .into_iter()
        .map(|uri| uri.trim_matches(['"', '\'']));
    let paths = uris.map(|uri| match uri.split_once(':') {
        Some(("package", path)) => path.to_owned(),
        Some((scheme, path)) => format!("{scheme}/{path}"),
        None => format!("./{uri}"),
    });
    paths.map(|path| Import::new(&path, "", alias)).collect()
}

fn declaration<'s>(
    expr: &'s Expr<'s>,
    scope: &DeclarationScope<'s, '_>,
) -> Option<Declaration<'s>> {
    if expr.function().is_some_and(|header| header.name == "main") {
        return Some(Declaration::Main);
    }
    let chain = Chain::of(expr);
    let call = chain.call()?;
    let is_prefixed = scope
        .imports
        .iter()
        .any(|import| import.local == chain.root());
    if chain.start.is_some() || chain.links.len() > 1 + usize::from(is_prefixed) {
        return None;
    }
    let has_code = |argument: &Expr| {
        argument
            .function()
            .or(argument.children.first().and_then(Expr::function))
            .is_some()
    };
    match (call.name, call.arguments()) {
        ("Skip", reason) if scope.parents.is_empty() => {
            Some(Declaration::Skip(Skip::because(reason.first())))
        }
        ("tearDown" | "tearDownAll", _) => Some(Declaration::Teardown),
        ("group", [title, _, ..]) => Some(Declaration::Group(item(expr, title, scope))),
        ("test" | "testWidgets", [title, body, ..]) => {
            let outcome = match body.last_name() {
                Some(name) => DecidedBy::Wrapper(name),
                None if body.descendants().any(is_type_check) => DecidedBy::BodyOrCompiler,
                None => DecidedBy::Body,
            };
            let uncollected = scope
                .in_test
                .then_some(Uncollected::Because("it is registered inside another test"));
            Some(Declaration::Test(Item {
                outcome,
                uncollected,
                ..item(expr, title, scope)
            }))
        }
        _ if scope.in_test => None,
        ("blocTest", [title, ..]) => {
            let expects = ["expect", "verify", "errors"]
                .iter()
                .any(|label| expr.labelled(label).is_some());
            let outcome = if expects {
                DecidedBy::Declared
            } else {
                DecidedBy::Body
            };
            Some(Declaration::Test(Item {
                outcome,
                ..item(expr, title, scope)
            }))
        }
        (name, [title, rest @ ..])
            if title.is_text() && words!("test").has_word_of(name) && rest.iter().any(has_code) =>
        {
            let is_known = words!("testGoldens patrolTest patrolWidgetTest").has(name);
            let outcome = if is_known {
                DecidedBy::Body
            } else {
                DecidedBy::Wrapper(name)
            };
            Some(Declaration::Test(Item {
                outcome,
                ..item(expr, title, scope)
            }))
        }
        ("integrationDriver" | "defineReflectiveSuite", _) => Some(Declaration::ServesTests),
        _ => None,
    }
}

/// A call such as `nullableTest<String?>(…)`, whose type argument is what it checks.
fn is_type_check(expr: &Expr) -> bool {
    let name = expr
        .last_name()
        .filter(|name| words!("test check").has_word_of(name));
    name.and_then(|name| expr.text.strip_prefix(name))
        .is_some_and(|rest| rest.starts_with('<'))
}

fn item<'s>(call: &'s Expr<'s>, title: &'s Expr<'s>, scope: &DeclarationScope<'s, '_>) -> Item<'s> {
    // The `skip` of a `blocTest` is a number of states.
    let option = call
        .labelled("skip")
        .map(|value| scope.resolve(value))
        .filter(|value| !matches!(value.kind, ExprKind::Number));
    let on_platform = || {
        let platforms = call.labelled("onPlatform")?;
        let skip = platforms
            .descendants()
            .find(|it| matches!(it.kind, ExprKind::Call) && it.last_name() == Some("Skip"))?;
        Some(Skip::because(skip.arguments().first()).depending_on("onPlatform"))
    };
    Item {
        body: call.arguments().iter().collect(),
        skip: option.and_then(Skip::option).or_else(on_platform),
        is_focused: call
            .labelled("solo")
            .is_some_and(|solo| solo.text == "true"),
        ..Item::titled(call, title)
    }
}

fn skip(chain: &Chain) -> Option<Skip> {
    let call = chain.call().filter(|call| call.name == "markTestSkipped")?;
    Some(Skip::because(call.arguments().first()))
}

/// `expectLater` needs no `await`: the runner itself waits for its matcher.
fn assertion<'s>(chain: &Chain<'s>, _: &[Import]) -> Option<Assertion<'s>> {
    let index = chain.find_call(|_| true)?;
    let (head, rest) = (chain.links[index], &chain.links[index + 1..]);
    Some(match (head.name, head.arguments()) {
        ("expect" | "expectLater" | "expectSync", [subject, matcher, ..]) => {
            match head.expr.labelled("skip") {
                Some(skip) if skip.is_text() || skip.text == "true" => {
                    return Some(Assertion::bare(Relation::Defective(
                        AssertionFlaw::DeadBranch,
                    )));
                }
                _ => match matcher.text {
                    "isA<dynamic>()"
                    | "isA<Object?>()"
                    | "anyOf(isTrue, isFalse)"
                    | "anyOf(true, false)" => {
                        Assertion::bare(Relation::Defective(AssertionFlaw::AlwaysTrue))
                    }
                    "findsAtLeastNWidgets(1)" | "findsAtLeast(1)" => {
                        Assertion::new(Relation::Displayed, [subject])
                    }
                    "isA<Object>()" => Assertion::new(Relation::Present, [subject]),
                    text if text.starts_with("isA<")
                        && text.ends_with(">()")
                        && Chain::of(matcher).links.len() == 1 =>
                    {
                        Assertion::new(Relation::Compares, [subject])
                    }
                    _ => Assertion::matcher(subject, matcher),
                },
            }
        }
        ("check", [subject, ..]) if index == 0 && !rest.is_empty() => {
            Assertion::fluent(subject, rest)
        }
        (name, _) if name.starts_with("expectAsync") => Assertion::regardless(),
        ("assert", arguments) => Assertion::new(Relation::True, arguments),
        ("fail", _) if index == 0 => Assertion::bare(Relation::Fails),
        ("verify" | "verifyNever" | "verifyInOrder" | "untilCalled" | "neverCalled", _)
            if index == 0 =>
        {
            Assertion::bare(Relation::Opaque)
        }
        _ => return None,
    })
}
