//! Java.

use std::sync::LazyLock;

use super::junit;
use crate::language::{Ecosystem, Language};
use crate::syntax::{Expr, ExprKind, Grammar, Mutability, SyntaxNode};

static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| Grammar::new(tree_sitter_java::LANGUAGE));

pub static JAVA: Language = Language {
    ecosystem: Ecosystem::Jvm,
    grammar: &GRAMMAR,
    prepare: |source| source.into(),
    lower,
    declaration: junit::declaration,
    assertion: junit::assertion,
    skip: junit::skip,
    vocabulary: &junit::VOCABULARY,
};

fn lower(node: SyntaxNode<'_>) -> Expr<'_> {
    match node.kind() {
        "null_literal" => node.leaf(ExprKind::Null),
        "true" => node.leaf(ExprKind::Bool(true)),
        "false" => node.leaf(ExprKind::Bool(false)),
        kind if kind.ends_with("integer_literal") || kind.ends_with("floating_point_literal") => {
            node.leaf(ExprKind::Number)
        }
        "string_literal" | "character_literal" => node.leaf(ExprKind::Text),
        "identifier" | "type_identifier" | "this" | "super" => node.name(),
        "field_access" => node.member("object", "field"),
        "scoped_identifier" => node.member("scope", "name"),
        "method_invocation" if node.field("object").is_some() => {
            node.call_of(node.member("object", "name"))
        }
        "method_invocation" | "annotation" | "marker_annotation" => node.call_of(node.part("name")),
        "object_creation_expression" => {
            let mut call = node.call_of(node.part("type"));
            call.children.extend(node.child("class_body").map(|body| {
                node.class(
                    node.header(Vec::new(), None, Some(body)),
                    Vec::new(),
                    Some(body),
                )
            }));
            call
        }
        "method_reference" => match node.children()[..] {
            [.., method] => method.name().inside(ExprKind::Other),
            [] => node.leaf(ExprKind::Other),
        },
        "assert_statement" => node.keyword_call("assert"),
        "element_value_pair" => node.labelled(node.field_text("key"), node.part("value")),
        "array_initializer" => node.over(ExprKind::Collection),
        "array_creation_expression" | "cast_expression" if node.field("value").is_some() => {
            node.part("value")
        }
        "array_access" => node.over(ExprKind::Operator("[]")),
        "unary_expression" | "binary_expression" | "update_expression" => node.operation(),
        "expression_statement" | "parenthesized_expression" | "generic_type" => node.inner(),
        "local_variable_declaration" | "field_declaration" => {
            let is_final = node
                .child("modifiers")
                .is_some_and(|it| it.text().contains("final") && !it.text().contains('@'));
            let mutability = if is_final {
                Mutability::Constant
            } else {
                Mutability::Variable
            };
            let variables = node.fields("declarator").into_iter().map(|it| {
                it.declare(
                    mutability,
                    it.part("name"),
                    it.field("value").map(SyntaxNode::expr),
                )
            });
            node.with(ExprKind::Block, variables.collect())
        }
        "assignment_expression" => node.over(ExprKind::Assign),
        "program" | "block" | "constructor_body" => node.over(ExprKind::Block),
        "if_statement" | "ternary_expression" => node.branch(),
        "enhanced_for_statement" => {
            node.each(node.field("name"), node.field("value"), node.field("body"))
        }
        "while_statement" => node.over(ExprKind::Loop),
        "try_statement" | "try_with_resources_statement" => {
            let parameters = node.all("catch_clause").filter_map(SyntaxNode::first);
            let caught = parameters.flat_map(|parameter| parameter.texts_of(&["type_identifier"]));
            let rest = node
                .children()
                .into_iter()
                .filter(|part| part.kind() != "block")
                .map(SyntaxNode::expr);
            node.with(
                ExprKind::Try(caught.collect()),
                [node.part("body")].into_iter().chain(rest).collect(),
            )
        }
        "throw_statement" => node.over(ExprKind::Throw),
        "return_statement" => node.over(ExprKind::Return),
        "break_statement" | "continue_statement" => node.leaf(ExprKind::Jump),
        "method_declaration" | "constructor_declaration" | "lambda_expression" => {
            node.plain_function(annotations(node))
        }
        "class_declaration"
        | "interface_declaration"
        | "enum_declaration"
        | "record_declaration"
        | "annotation_type_declaration" => class(node),
        "package_declaration" => node.leaf(ExprKind::Import(Vec::new())),
        "import_declaration" => node.leaf(ExprKind::Import(vec![junit::import(
            &node.texts_of(&["identifier", "asterisk"]),
            None,
        )])),
        _ => node.over(ExprKind::Other),
    }
}

fn annotations(node: SyntaxNode<'_>) -> Vec<SyntaxNode<'_>> {
    let modifiers = node
        .child("modifiers")
        .map(SyntaxNode::children)
        .unwrap_or_default();
    modifiers
        .into_iter()
        .filter(|modifier| modifier.kind().ends_with("annotation"))
        .collect()
}

fn class(node: SyntaxNode<'_>) -> Expr<'_> {
    let bases = [
        node.field("superclass"),
        node.field("interfaces"),
        node.child("extends_interfaces"),
    ];
    let bases = bases
        .into_iter()
        .flatten()
        .flat_map(|list| list.texts_of(&["type_identifier"]));
    let mut header = node.header(annotations(node), node.field("name"), node.field("body"));
    // Kotlin has a word for a class that belongs to an instance, and Java has one for the opposite.
    if header.is("class") && !header.is("static") && !header.is("abstract") {
        header.modifiers = "inner class";
    }
    node.class(header, bases.collect(), node.field("body"))
}
