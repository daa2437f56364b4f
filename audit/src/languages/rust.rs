//! Rust.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use crate::assertion::{Assertion, Relation};
use crate::facts::{Skip, Uncollected};
use crate::language::{
    DecidedBy, Declaration, DeclarationScope, Ecosystem, Item, Language, Visibility, Vocabulary,
};
use crate::syntax::{
    Anchor, Chain, DeclarationHeader, Expr, ExprKind, Grammar, Import, Mutability, SyntaxNode,
};
use crate::words::words;

static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| Grammar::new(tree_sitter_rust::LANGUAGE));

pub static RUST: Language = Language {
    ecosystem: Ecosystem::Rust,
    grammar: &GRAMMAR,
    prepare,
    lower,
    declaration,
    assertion,
    skip: |_| None,
    vocabulary: &Vocabulary {
        test_libraries: words!(""),
        plain_libraries: words!("std core alloc pretty_assertions rstest proptest serde serde_json itertools regex"),
        frameworks: words!("http hyper reqwest axum/http libc"),
        reaching: words!(
            "Command process net TcpStream fs File env include include_str include_bytes reqwest ureq trybuild trycmd
             assert_cmd snapbox crate"
        ),
        constants: words!("u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64 char std core None"),
        framework_types: words!(""),
        pure_functions: words!("Some Ok vec! String"),
        pure_members: words!(
            "len is_empty is_some to_string to_owned to_uppercase to_lowercase trim contains starts_with ends_with
             from as_u16 abs pow"
        ),
        assertion_errors: words!(""),
        swallowing: words!("catch_unwind thread.spawn tokio.spawn task.spawn spawn_blocking"),
        catching: words!(""),
        collecting: &[],
        deferring: words!(""),
        lazy: words!("map inspect filter"),
        handles: words!(""),
        visibility: Visibility::Inline,
        redefinition_hides: false,
    },
};

/// Stands for `let _: Type = value` and `fn is_send<T: Send>() {}`, which are there for the compiler to check.
const TYPE_CHECK: &str = "let _:";

/// The grammar leaves a macro's arguments as tokens, but without its `!` an assertion parses as a call.
/// It also takes snapbox's macro `str!` for the type.
fn prepare(source: &str) -> Cow<'_, str> {
    static MACROS: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r"(?-u:\b)(?:((?:debug_|prop_)?assert(?:_eq|_ne)?)!(\()|s(tr!\[))").ok()
    });
    MACROS.as_ref().map_or(source.into(), |pattern| {
        pattern.replace_all(source, "$1$2$3")
    })
}

fn lower(node: SyntaxNode<'_>) -> Expr<'_> {
    match node.kind() {
        "boolean_literal" => node.leaf(ExprKind::Bool(node.text() == "true")),
        "integer_literal" | "float_literal" => node.leaf(ExprKind::Number),
        "string_literal" | "raw_string_literal" | "char_literal" => node.leaf(ExprKind::Text),
        "identifier" if node.text() == "None" => node.leaf(ExprKind::Null),
        "identifier"
        | "type_identifier"
        | "primitive_type"
        | "self"
        | "crate"
        | "super"
        | "shorthand_field_identifier" => node.name(),
        "field_expression" => node.member("value", "field"),
        "scoped_identifier" | "scoped_type_identifier" => node.member("path", "name"),
        "call_expression" => node.call_of(node.part("function")),
        "struct_expression" => node.call(node.part("name"), node.part("body").children),
        "macro_invocation"
            if node.text().starts_with("matches!") && node.text().ends_with(", _)") =>
        {
            node.leaf(ExprKind::Bool(true))
        }
        "macro_invocation" => invocation(
            node,
            node.field("macro")
                .and_then(|it| it.field("name").or(Some(it))),
            node.child("token_tree"),
        ),
        "token_tree" | "token_repetition" => node.with(ExprKind::Other, tokens(node)),
        "attribute_item" | "inner_attribute_item" => node.inner(),
        "attribute" => node.call(
            node.inner(),
            node.parts(&["value"])
                .into_iter()
                .chain(node.field("arguments").into_iter().flat_map(tokens)),
        ),
        "array_expression" | "tuple_expression" => node.over(ExprKind::Collection),
        "index_expression" => node.over(ExprKind::Operator("[]")),
        "unary_expression" | "binary_expression" => node.operation(),
        "await_expression" => node.over(ExprKind::Await),
        "try_expression" => node.with(
            ExprKind::Other,
            vec![node.inner(), node.leaf(ExprKind::Throw)],
        ),
        "reference_expression" => node.part("value"),
        "expression_statement"
        | "parenthesized_expression"
        | "else_clause"
        | "type_cast_expression"
        | "generic_function"
        | "generic_type"
        | "unsafe_block" => node.inner(),
        // The pattern `_` is no node.
        "let_declaration" if node.field("pattern").is_none() => match node.field("type") {
            Some(_) => node.call(
                node.leaf(ExprKind::Name(TYPE_CHECK)),
                node.parts(&["value"]),
            ),
            None => node.part("value"),
        },
        "let_declaration" => {
            let declared = match node.child("mutable_specifier") {
                Some(_) => node.with(ExprKind::Assign, node.parts(&["pattern", "value"])),
                None => node.declare(
                    Mutability::Constant,
                    node.part("pattern"),
                    node.field("value").map(SyntaxNode::expr),
                ),
            };
            node.with(
                ExprKind::Block,
                [declared]
                    .into_iter()
                    .chain(
                        node.field("alternative")
                            .map(|it| it.expr().inside(ExprKind::Other)),
                    )
                    .collect(),
            )
        }
        "const_item" => node.declare(
            Mutability::Constant,
            node.part("name"),
            node.field("value").map(SyntaxNode::expr),
        ),
        "assignment_expression" | "compound_assignment_expr" => node.over(ExprKind::Assign),
        "source_file" | "declaration_list" | "block" => items(node),
        "if_expression" => node.branch(),
        "for_expression" => node.each(
            node.field("pattern"),
            node.field("value"),
            node.field("body"),
        ),
        "return_expression" => node.over(ExprKind::Return),
        "break_expression" | "continue_expression" => node.over(ExprKind::Jump),
        "closure_expression" => node.plain_function(Vec::new()),
        "async_block" => node.function(
            DeclarationHeader::default(),
            None,
            node.child("block").map(SyntaxNode::expr),
        ),
        "use_declaration" => node.leaf(ExprKind::Import(
            node.field("argument")
                .map(|it| uses("", it))
                .unwrap_or_default(),
        )),
        "extern_crate_declaration" => node.leaf(ExprKind::Import(vec![Import::new(
            node.field_text("name"),
            "",
            "",
        )])),
        _ => node.over(ExprKind::Other),
    }
}

/// Attributes are the siblings of what they mark.
fn items(node: SyntaxNode<'_>) -> Expr<'_> {
    let (mut items, mut attributes) = (Vec::new(), Vec::new());
    let children = node.children();
    for (index, &child) in children.iter().enumerate() {
        if child.kind() == "attribute_item" {
            attributes.push(child);
            continue;
        }
        let attributes = std::mem::take(&mut attributes);
        let line = attributes.first().unwrap_or(&child).line();
        let (name, body) = (|| child.field("name"), || child.field("body"));
        let item = match child.kind() {
            "function_item"
                if child.field("type_parameters").is_some()
                    && body().is_some_and(|it| it.first().is_none()) =>
            {
                let check = child.call(child.leaf(ExprKind::Name(TYPE_CHECK)), []);
                Expr {
                    children: vec![check],
                    ..child.plain_function(attributes)
                }
            }
            "function_item" => child.plain_function(attributes),
            "mod_item" if body().is_none() => child.leaf(ExprKind::Import(vec![submodule(
                child.field_text("name"),
                &attributes,
            )])),
            "mod_item" | "impl_item" | "trait_item" | "struct_item" | "enum_item" => {
                child.class(child.header(attributes, name(), body()), Vec::new(), body())
            }
            "macro_definition" => child.function(
                child.header(attributes, name(), None),
                None,
                Some(child.over(ExprKind::Other)),
            ),
            // The last expression is the block's value.
            kind if index + 1 == children.len()
                && (kind.ends_with("_expression") || kind == "async_block") =>
            {
                child
                    .expr()
                    .inside(ExprKind::Return)
                    .inside(ExprKind::Other)
            }
            _ => child.expr(),
        };
        items.push(Expr { line, ..item });
    }
    node.with(ExprKind::Block, items)
}

fn submodule(name: &str, attributes: &[SyntaxNode]) -> Import {
    let moved = attributes
        .iter()
        .filter_map(|it| it.first())
        .find(|it| it.text().starts_with("path"));
    match moved.and_then(|attribute| attribute.field("value")) {
        Some(path) => Import::new(&format!("./{}", path.string()), "", name),
        None => Import {
            anchor: Anchor::Module,
            ..Import::new(name.trim_start_matches("r#"), "", name)
        },
    }
}

fn uses(prefix: &str, node: SyntaxNode) -> Vec<Import> {
    let joined = |path: &str| {
        format!("{prefix}/{}", path.replace("::", "/"))
            .trim_matches(['/', '*'])
            .to_owned()
    };
    let named = |path: &str, alias: Option<&str>| {
        let full = joined(path);
        let (path, item) = full.rsplit_once('/').unwrap_or(("", &full));
        vec![Import::new(path, item, alias.unwrap_or(item))]
    };
    match node.kind() {
        "use_list" => node
            .children()
            .into_iter()
            .flat_map(|item| uses(prefix, item))
            .collect(),
        "scoped_use_list" => node
            .field("list")
            .map(|list| uses(&joined(node.field_text("path")), list))
            .unwrap_or_default(),
        "use_wildcard" => vec![Import::new(&joined(node.text()), "", "")],
        "use_as_clause" => named(node.field_text("path"), Some(node.field_text("alias"))),
        "self" => named("", None),
        _ => named(node.text(), None),
    }
}

/// A call whose callee keeps its `!`.
fn invocation<'s>(
    node: SyntaxNode<'s>,
    name: Option<SyntaxNode<'s>>,
    arguments: Option<SyntaxNode<'s>>,
) -> Expr<'s> {
    let callee = name.map_or("", |name| name.text_with("!"));
    let mut arguments = arguments.map(tokens).unwrap_or_default();
    if callee == "vec!" && arguments.is_empty() {
        return node.leaf(ExprKind::Collection);
    }
    // Tokens say nothing of how a value is used.
    if callee != "vec!" {
        arguments = vec![node.with(ExprKind::Other, arguments)];
    }
    node.call(node.leaf(ExprKind::Name(callee)), arguments)
}

/// Finds the calls, tests and modules among a macro's tokens.
fn tokens(node: SyntaxNode<'_>) -> Vec<Expr<'_>> {
    let mut found = Vec::new();
    let children = node.children();
    let mut rest = &children[..];
    while let [token, after @ ..] = rest {
        rest = after;
        let is_tree = |it: &SyntaxNode| it.kind() == "token_tree";
        let body = after
            .iter()
            .take(8)
            .position(|it| is_tree(it) && it.text().starts_with('{'));
        found.push(match (token.kind(), after.first(), body) {
            ("token_tree", _, Some(body)) if token.text() == "[test]" && body > 0 => {
                rest = &after[body + 1..];
                let name = after.iter().find(|it| !is_tree(it)).copied();
                let mark = token.leaf(ExprKind::Name("test"));
                let header = DeclarationHeader {
                    annotations: vec![mark],
                    modifiers: "macro",
                    ..token.header(Vec::new(), name, None)
                };
                Expr {
                    last_line: after[body].leaf(ExprKind::Other).last_line,
                    ..token.function(header, None, Some(after[body].expr()))
                }
            }
            ("identifier", ..) if token.follows("mod ") => {
                token.leaf(ExprKind::Import(vec![submodule(token.text(), &[])]))
            }
            ("identifier", Some(tree), _) if is_tree(tree) => {
                rest = &after[1..];
                invocation(*token, Some(*token), Some(*tree))
            }
            _ => token.expr(),
        });
    }
    found
}

fn declaration<'s>(
    expr: &'s Expr<'s>,
    scope: &DeclarationScope<'s, '_>,
) -> Option<Declaration<'s>> {
    let (ExprKind::Function(header) | ExprKind::Class(header)) = &expr.kind else {
        let is_macro = matches!(expr.kind, ExprKind::Call) && expr.last_name()?.ends_with('!');
        return (is_macro && !scope.in_function()).then_some(Declaration::ServesTests);
    };
    let attribute =
        |wanted: &dyn Fn(&Expr) -> bool| header.annotations.iter().find(|it| wanted(it));
    let named = |wanted: &str| attribute(&|it| it.last_name() == Some(wanted));
    let is_off =
        attribute(&|it| words!("cfg(any()) cfg(false) cfg(FALSE) cfg(tests)").has(it.text))
            .is_some();
    let item = Item {
        uncollected: is_off.then_some(Uncollected::Because("its `cfg` is never true")),
        ..Item::named(expr, header)
    };
    if matches!(expr.kind, ExprKind::Class(_)) {
        return (header.is_only_for_tests() || is_off).then_some(Declaration::Group(item));
    }

    let marks_test = |it: &Expr| {
        it.last_name().is_some_and(|name| {
            words!("test rstest quickcheck proptest test_case").has(name)
                || name.ends_with("_test") && name != "traced_test"
        })
    };
    if attribute(&marks_test).is_none() {
        let is_plain = header.signature.trim() == "()"
            && !header.modifiers.contains("pub")
            && !header.name.starts_with('_')
            && scope.class().is_none_or(|it| it.is("mod"))
            && header
                .annotations
                .iter()
                .all(|it| matches!(it.last_name(), Some("ignore" | "should_panic")));
        return match header.name {
            "main" if scope.parents.is_empty() => Some(Declaration::Main),
            _ if is_plain && scope.in_test_code && !scope.in_function() => {
                Some(Declaration::Test(Item {
                    uncollected: Some(Uncollected::Unmarked),
                    ..item
                }))
            }
            _ => None,
        };
    }
    if scope
        .parents
        .iter()
        .filter_map(|parent| parent.function())
        .any(|parent| parent.modifiers.contains("macro_rules"))
    {
        return Some(Declaration::ServesTests);
    }
    let reason =
        |attribute: &Expr| Skip::because(attribute.arguments().last().filter(|it| it.is_text()));
    let conditional = attribute(&|it| {
        it.text.starts_with("cfg_attr") && it.arguments().iter().any(|part| part.text == "ignore")
    });
    let is_declared = header.signature.contains("->")
        || header.is("macro")
        || attribute(&|it| it.text.contains("should_panic") || it.text.contains("=>")).is_some();
    let is_nested = scope
        .in_function()
        .then_some(Uncollected::Because("it is inside another function"));
    Some(Declaration::Test(Item {
        outcome: if is_declared {
            DecidedBy::Declared
        } else {
            DecidedBy::Body
        },
        skip: named("ignore")
            .map(reason)
            .or(conditional.map(|it| reason(it).depending_on(it.text))),
        uncollected: item.uncollected.or(is_nested),
        ..item
    }))
}

fn assertion<'s>(chain: &Chain<'s>, _: &[Import]) -> Option<Assertion<'s>> {
    if chain
        .find_call(|name| words!("unwrap expect unwrap_err expect_err resume_unwind").has(name))
        .is_some()
    {
        return Some(Assertion::bare(Relation::Opaque));
    }
    let call = chain.call()?;
    let harmless = words!(
        "println! print! eprintln! eprint! format! write! writeln! dbg! vec! matches! json! concat! stringify! env!
         cfg! line! file! include_str! include_bytes! trace! debug! info! warn! error! pin!"
    );
    match call.name {
        "panic!" | "unreachable!" | "todo!" | "unimplemented!" | "bail!" => {
            Some(Assertion::bare(Relation::Fails))
        }
        name if name.ends_with('!') && !harmless.has(name) => {
            Some(Assertion::bare(Relation::Opaque))
        }
        // `assert_send::<T>()` and its like are checked by the compiler.
        name if call.expr.text.ends_with(">()")
            && words!("assert is check require ensure").has_first_word_of(name) =>
        {
            Some(Assertion::regardless())
        }
        TYPE_CHECK => Some(Assertion::regardless()),
        _ if chain
            .links
            .iter()
            .rev()
            .skip(1)
            .any(|link| link.is_called()) =>
        {
            None
        }
        name => Assertion::function(name, call.arguments()),
    }
}
