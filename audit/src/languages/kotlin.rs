//! Kotlin. Its grammar names few fields, so children are found by their kinds.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use super::junit;
use crate::language::{Ecosystem, Language};
use crate::syntax::{Expr, ExprKind, Grammar, Mutability, SyntaxNode};

static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| Grammar::new(tree_sitter_kotlin_sg::LANGUAGE));

pub static KOTLIN: Language = Language {
    ecosystem: Ecosystem::Jvm,
    grammar: &GRAMMAR,
    prepare,
    lower,
    declaration: junit::declaration,
    assertion: junit::assertion,
    skip: junit::skip,
    vocabulary: &junit::VOCABULARY,
};

/// The grammar cannot read a lambda whose arrow starts a line, as ktfmt may leave it.
fn prepare(source: &str) -> Cow<'_, str> {
    static LATE_ARROW: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"(?-u)(\w)(\r?\n *)->").ok());
    LATE_ARROW.as_ref().map_or(source.into(), |pattern| {
        pattern.replace_all(source, "$1 ->$2")
    })
}

fn lower(node: SyntaxNode<'_>) -> Expr<'_> {
    match node.kind() {
        "null_literal" => node.leaf(ExprKind::Null),
        "boolean_literal" => node.leaf(ExprKind::Bool(node.text() == "true")),
        "integer_literal" | "real_literal" | "long_literal" | "hex_literal" | "bin_literal"
        | "unsigned_literal" => node.leaf(ExprKind::Number),
        "string_literal" | "character_literal" => {
            node.template(&["interpolated_identifier", "interpolated_expression"])
        }
        "simple_identifier"
        | "type_identifier"
        | "interpolated_identifier"
        | "this_expression"
        | "super_expression" => node.leaf(ExprKind::Name(node.text().trim_matches('`'))),
        "user_type" => node.or_empty(node.all("type_identifier").last()),
        "navigation_expression" => match node.children()[..] {
            [object, suffix] => node.with(
                ExprKind::Member(
                    suffix
                        .first()
                        .map_or("", |name| name.text().trim_matches('`')),
                ),
                vec![object.expr()],
            ),
            _ => node.over(ExprKind::Other),
        },
        "call_expression" | "constructor_invocation" => call(node),
        "infix_expression" => match node.children()[..] {
            [left, name, right] => node.call(
                node.with(ExprKind::Member(name.text()), vec![left.expr()]),
                [right.expr()],
            ),
            _ => node.over(ExprKind::Other),
        },
        "value_argument" => match node.children()[..] {
            [label, value] if label.kind() == "simple_identifier" => {
                node.labelled(label.text(), value.expr())
            }
            _ => node.inner(),
        },
        "annotation" | "annotated_lambda" => node.or_empty(node.children().pop()),
        "indexing_expression" => node.over(ExprKind::Operator("[]")),
        "postfix_expression" if node.text().ends_with("!!") => node.inner(),
        "prefix_expression"
        | "postfix_expression"
        | "equality_expression"
        | "comparison_expression"
        | "additive_expression"
        | "multiplicative_expression"
        | "conjunction_expression"
        | "disjunction_expression"
        | "range_expression"
        | "check_expression" => node.operation(),
        "parenthesized_expression"
        | "as_expression"
        | "variable_declaration"
        | "indexing_suffix"
        | "control_structure_body" => node.inner(),
        "property_declaration" => property(node),
        "assignment" => node.over(ExprKind::Assign),
        "source_file" | "statements" | "import_list" | "class_body" => node.over(ExprKind::Block),
        "if_expression" => node.with(
            ExprKind::If,
            ["condition", "consequence", "alternative"]
                .map(|field| node.part(field))
                .into(),
        ),
        "for_statement" => match node.children()[..] {
            [pattern, items, body] => node.each(Some(pattern), Some(items), Some(body)),
            _ => node.over(ExprKind::Other),
        },
        "while_statement" => node.over(ExprKind::Loop),
        "try_expression" => {
            let types = node
                .all("catch_block")
                .filter_map(|handler| handler.child("user_type"));
            let caught = types.flat_map(|name| name.texts_of(&["type_identifier"]));
            let handlers = node
                .children()
                .into_iter()
                .filter(|part| part.kind() != "statements")
                .map(SyntaxNode::expr);
            node.with(
                ExprKind::Try(caught.collect()),
                [statements(node)].into_iter().chain(handlers).collect(),
            )
        }
        "jump_expression" if node.text().starts_with("throw") => node.over(ExprKind::Throw),
        "jump_expression" if node.text().starts_with("return") => node.over(ExprKind::Return),
        "jump_expression" => node.leaf(ExprKind::Jump),
        "lambda_literal" => node.function(
            Default::default(),
            node.child("lambda_parameters"),
            Some(statements(node)),
        ),
        "function_declaration" | "anonymous_function" => function(node),
        "class_declaration" | "object_declaration" | "companion_object" | "object_literal" => {
            let body = node.child("class_body").or(node.child("enum_class_body"));
            let bases = node
                .all("delegation_specifier")
                .filter_map(|base| base.inner().last_name());
            node.class(
                node.header(annotations(node), node.child("type_identifier"), body),
                bases.collect(),
                body,
            )
        }
        "package_header" | "file_annotation" => node.leaf(ExprKind::Import(Vec::new())),
        "import_header" => {
            let alias = node
                .child("import_alias")
                .and_then(SyntaxNode::first)
                .map(SyntaxNode::text);
            node.leaf(ExprKind::Import(vec![junit::import(
                &node.texts_of(&["simple_identifier", "wildcard_import"]),
                alias,
            )]))
        }
        _ => node.over(ExprKind::Other),
    }
}

fn statements(node: SyntaxNode<'_>) -> Expr<'_> {
    node.child("statements")
        .map_or_else(|| node.leaf(ExprKind::Block), SyntaxNode::expr)
}

fn annotations(node: SyntaxNode<'_>) -> Vec<SyntaxNode<'_>> {
    node.child("modifiers")
        .into_iter()
        .flat_map(|modifiers| modifiers.all("annotation"))
        .collect()
}

fn call(node: SyntaxNode<'_>) -> Expr<'_> {
    let parts = node.child("call_suffix").unwrap_or(node).children();
    let arguments = parts.iter().flat_map(|part| match part.kind() {
        "value_arguments" => part.exprs(),
        "annotated_lambda" => vec![part.expr()],
        _ => Vec::new(),
    });
    let mut callee = node.inner();
    // The grammar may read `f(a) { b }` as a call of `f(a)`.
    if matches!(callee.kind, ExprKind::Call)
        && parts.iter().all(|part| part.kind() == "annotated_lambda")
    {
        callee.children.extend(arguments);
        return node.with(ExprKind::Call, callee.children);
    }
    node.call(callee, arguments)
}

fn property(node: SyntaxNode<'_>) -> Expr<'_> {
    let is_pattern = |part: &SyntaxNode| part.kind().ends_with("variable_declaration");
    let mut parts = node
        .children()
        .into_iter()
        .skip_while(|part| !is_pattern(part));
    let is_fixed = node
        .child("binding_pattern_kind")
        .is_some_and(|kind| kind.text() == "val")
        && node
            .child("modifiers")
            .is_none_or(|it| !it.text().contains("open"));
    let mutability = if is_fixed {
        Mutability::Constant
    } else {
        Mutability::Variable
    };
    node.declare(
        mutability,
        node.or_empty(parts.next()),
        parts.next().map(SyntaxNode::expr),
    )
}

fn function(node: SyntaxNode<'_>) -> Expr<'_> {
    let body = node.child("function_body");
    let header = node.header(annotations(node), node.child("simple_identifier"), body);
    let code = body.map(|body| match body.first() {
        // `fun test() = { … }` makes a lambda, and does not run it.
        Some(lambda) if lambda.kind() == "lambda_literal" && !header.annotations.is_empty() => {
            lambda.expr().inside(ExprKind::Block)
        }
        Some(value) => value.body(),
        None => body.leaf(ExprKind::Block),
    });
    node.function(header, node.child("function_value_parameters"), code)
}
