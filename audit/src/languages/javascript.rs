//! JavaScript and TypeScript, with Jest, Vitest, Mocha, node:test and Playwright.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use crate::assertion::{Assertion, Delivery, Relation};
use crate::facts::{AssertionFlaw, Skip, Uncollected};
use crate::language::{
    DecidedBy, Declaration, DeclarationScope, Ecosystem, Item, Language, Visibility, Vocabulary,
    imports_from,
};
use crate::syntax::{Chain, Expr, ExprKind, Grammar, Import, Mutability, SyntaxNode};
use crate::words::words;

static GRAMMAR: LazyLock<Grammar> =
    LazyLock::new(|| Grammar::new(tree_sitter_javascript::LANGUAGE));
static TYPESCRIPT_GRAMMAR: LazyLock<Grammar> =
    LazyLock::new(|| Grammar::new(tree_sitter_typescript::LANGUAGE_TYPESCRIPT));
static TSX_GRAMMAR: LazyLock<Grammar> =
    LazyLock::new(|| Grammar::new(tree_sitter_typescript::LANGUAGE_TSX));

pub static JAVASCRIPT: Language = Language {
    ecosystem: Ecosystem::Node,
    grammar: &GRAMMAR,
    prepare: |source| source.into(),
    lower,
    declaration,
    assertion,
    skip,
    vocabulary: &Vocabulary {
        test_libraries: words!("vitest @jest mocha test chai sinon @playwright/test @testing-library
             jest tap tape ava"),
        plain_libraries: words!(
            "assert buffer crypto events os path querystring stream timers url util lodash lodash-es underscore ramda
             dayjs moment date-fns uuid zod fast-check react react-dom vue expect"
        ),
        frameworks: words!("http fs http-status-codes"),
        reaching: words!(
            "fetch XMLHttpRequest WebSocket Worker goto request browser cy device eval __dirname env
             requireActual importActual global globalThis window document Deno Bun"
        ),
        constants: words!("Math Number NaN Infinity Array"),
        framework_types: words!(""),
        pure_functions: words!("String Number Boolean Math JSON Object Array"),
        pure_members: words!(
            "length size toUpperCase toLowerCase trim toString toFixed includes startsWith endsWith indexOf split
             join replace repeat min max abs round floor ceil sqrt pow keys isArray isInteger stringify parse"
        ),
        assertion_errors: words!(""),
        swallowing: words!("allSettled"),
        catching: words!("catch"),
        collecting: &[],
        deferring: words!("then catch finally setTimeout setImmediate setInterval nextTick queueMicrotask waitFor"),
        lazy: words!(""),
        handles: words!("t cy"),
        visibility: Visibility::Imported,
        redefinition_hides: false,
    },
};
pub static TYPESCRIPT: Language = Language {
    grammar: &TYPESCRIPT_GRAMMAR,
    prepare,
    ..JAVASCRIPT
};
pub static TSX: Language = Language {
    grammar: &TSX_GRAMMAR,
    ..TYPESCRIPT
};

/// The grammar cannot read `importActual<typeof import("a")>()`, which Vitest's mocks are full of.
fn prepare(source: &str) -> Cow<'_, str> {
    static TYPE_IMPORT: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"typeof import\([^()\n]*\)").ok());
    TYPE_IMPORT.as_ref().map_or(source.into(), |pattern| {
        pattern.replace_all(source, "typeof imported")
    })
}

fn lower(node: SyntaxNode<'_>) -> Expr<'_> {
    match node.kind() {
        "null" | "undefined" => node.leaf(ExprKind::Null),
        "true" => node.leaf(ExprKind::Bool(true)),
        "false" => node.leaf(ExprKind::Bool(false)),
        "number" => node.leaf(ExprKind::Number),
        "string" | "regex" => node.leaf(ExprKind::Text),
        "template_string" => node.template(&["template_substitution"]),
        "identifier"
        | "this"
        | "import"
        | "shorthand_property_identifier"
        | "shorthand_property_identifier_pattern" => node.name(),
        "member_expression" => node.member("object", "property"),
        "call_expression" => call(node),
        "new_expression" => node.call_of(node.part("constructor")),
        "pair" => node.labelled(node.field_text("key"), node.part("value")),
        "array" | "object" => node.over(ExprKind::Collection),
        "subscript_expression" => {
            node.with(ExprKind::Operator("[]"), node.parts(&["object", "index"]))
        }
        "unary_expression" if node.text().starts_with("void ") => node.inner(),
        "unary_expression" | "binary_expression" | "update_expression" => node.operation(),
        "await_expression" => node.over(ExprKind::Await),
        "expression_statement"
        | "parenthesized_expression"
        | "else_clause"
        | "as_expression"
        | "non_null_expression" => node.inner(),
        "lexical_declaration" | "variable_declaration" => {
            let mutability = if node.text().starts_with("const") {
                Mutability::Constant
            } else {
                Mutability::Variable
            };
            node.with(
                ExprKind::Block,
                node.children()
                    .into_iter()
                    .map(|it| variable(it, mutability))
                    .collect(),
            )
        }
        "assignment_expression" | "augmented_assignment_expression" => node.over(ExprKind::Assign),
        "program" | "statement_block" | "class_body" => node.over(ExprKind::Block),
        "if_statement" | "ternary_expression" => node.branch(),
        "for_in_statement" => {
            node.each(node.field("left"), node.field("right"), node.field("body"))
        }
        "while_statement" => node.over(ExprKind::Loop),
        "try_statement" => node.over(ExprKind::Try(
            node.field("handler").map(|_| "*").into_iter().collect(),
        )),
        "throw_statement" => node.over(ExprKind::Throw),
        "return_statement" => node.over(ExprKind::Return),
        "break_statement" | "continue_statement" => node.leaf(ExprKind::Jump),
        "function_declaration" | "generator_function_declaration" | "method_definition" => {
            node.plain_function(Vec::new())
        }
        "arrow_function" | "function_expression" | "generator_function" => {
            // The name of a function expression is of no use outside it.
            let header = node.header(Vec::new(), None, node.field("body"));
            node.function(
                header,
                node.field("parameters").or(node.field("parameter")),
                node.field("body").map(SyntaxNode::body),
            )
        }
        "field_definition" | "public_field_definition" => node.labelled(
            node.field("name")
                .or(node.field("property"))
                .map_or("", SyntaxNode::text),
            node.part("value"),
        ),
        "class_declaration" | "abstract_class_declaration" | "class" => node.class(
            node.header(Vec::new(), node.field("name"), node.field("body")),
            Vec::new(),
            node.field("body"),
        ),
        "type_alias_declaration"
            if ["Expect<", "Assert<"]
                .iter()
                .any(|it| node.field_text("value").starts_with(it)) =>
        {
            node.keyword_call("assertType")
        }
        "enum_declaration" => {
            let members = node
                .field("body")
                .map(SyntaxNode::children)
                .unwrap_or_default()
                .into_iter();
            let members = members.map(|it| {
                let value = it
                    .field("value")
                    .map_or_else(|| it.leaf(ExprKind::Number), SyntaxNode::expr);
                it.labelled(it.field("name").unwrap_or(it).text(), value)
            });
            node.declare(
                Mutability::Constant,
                node.part("name"),
                Some(node.with(ExprKind::Collection, members.collect())),
            )
        }
        "import_statement" | "export_statement" => match node
            .child("import_require_clause")
            .unwrap_or(node)
            .field("source")
        {
            Some(source) => node.leaf(ExprKind::Import(imports(&source.string(), node))),
            None => node
                .field("declaration")
                .map_or_else(|| node.over(ExprKind::Other), SyntaxNode::expr),
        },
        _ => node.over(ExprKind::Other),
    }
}

fn call(node: SyntaxNode<'_>) -> Expr<'_> {
    if let Some(path) = required(node) {
        return node.leaf(ExprKind::Import(imports(&path, node)));
    }
    let mut callee = node.part("function");
    if matches!(callee.text, "require" | "import") {
        // A computed path may lead anywhere.
        return node.leaf(ExprKind::Import(vec![Import::new(node.text(), "", "")]));
    }
    // The grammar reads `await f<T>()` as a call of `await f`.
    match (&callee.kind, callee.children.len()) {
        (ExprKind::Await, 1) if node.field("type_arguments").is_some() => node
            .call_of(callee.children.remove(0))
            .inside(ExprKind::Await),
        _ => node.call_of(callee),
    }
}

/// The `a` of `require("a")` and `await import("a")`.
fn required(node: SyntaxNode) -> Option<String> {
    match node.kind() {
        "await_expression" => required(node.first()?),
        "call_expression" if matches!(node.field_text("function"), "require" | "import") => {
            Some(node.field("arguments")?.child("string")?.string())
        }
        _ => None,
    }
}

fn variable(node: SyntaxNode<'_>, mutability: Mutability) -> Expr<'_> {
    let (pattern, value) = (node.field("name"), node.field("value"));
    let module = value.and_then(|value| required(value.field("object").unwrap_or(value)));
    match (module, pattern) {
        (Some(path), Some(pattern)) => node.leaf(ExprKind::Import(imports(&path, pattern))),
        _ => node.declare(
            mutability,
            node.or_empty(pattern),
            value.map(SyntaxNode::expr),
        ),
    }
}

/// What the names in `node` take from the module at `path`.
fn imports(path: &str, node: SyntaxNode) -> Vec<Import> {
    fn named(path: &str, node: SyntaxNode) -> Vec<Import> {
        let one = |item, local: Option<SyntaxNode>| {
            vec![Import::new(
                path,
                item,
                local.map_or(item, SyntaxNode::text),
            )]
        };
        match node.kind() {
            "identifier" => one("", Some(node)),
            "import_specifier" => one(node.field_text("name"), node.field("alias")),
            "pair_pattern" => one(node.field_text("key"), node.field("value")),
            "shorthand_property_identifier_pattern" => one(node.text(), None),
            "call_expression" | "export_clause" => Vec::new(),
            _ => node
                .children()
                .into_iter()
                .flat_map(|child| named(path, child))
                .collect(),
        }
    }
    let path = path.trim_start_matches("node:");
    let named = named(path, node);
    if named.is_empty() {
        vec![Import::new(path, "", "")]
    } else {
        named
    }
}

fn declaration<'s>(
    expr: &'s Expr<'s>,
    scope: &DeclarationScope<'s, '_>,
) -> Option<Declaration<'s>> {
    let is_top = scope.parents.is_empty();
    match (&expr.kind, &expr.children[..]) {
        (ExprKind::If, [condition, ..]) if is_top && condition.text.contains("require.main") => {
            return Some(Declaration::Main);
        }
        (ExprKind::Call, _) => {}
        _ => return None,
    }
    let chain = Chain::of(expr);
    // `test.concurrent.each(table)(title, body)` calls nothing before its end but such modifiers.
    let takes_arguments = words!("each for skipIf runIf if extend prop");
    let is_plain = chain
        .links
        .iter()
        .rev()
        .skip(1)
        .all(|link| !link.is_called() || takes_arguments.has(link.name));
    let root = chain
        .start
        .and_then(chosen_name)
        .unwrap_or_else(|| original_name(chain.root(), scope));
    let has_function = expr
        .arguments()
        .iter()
        .any(|argument| argument.function().is_some());
    let modifiers = words!(
        "only skip todo fixme fail fails failing concurrent sequential serial parallel shuffle"
    );
    let mut names = chain
        .names()
        .skip(1)
        .filter(|name| !name.is_empty() && !modifiers.has(name) && !takes_arguments.has(name));
    match (root, names.next(), names.next()) {
        _ if !is_plain || takes_arguments.has(chain.last_name()) => None,
        ("afterEach" | "afterAll" | "after" | "teardown", None, _)
        | (_, Some("afterEach" | "afterAll"), None) => Some(Declaration::Teardown),
        ("describe" | "fdescribe" | "xdescribe" | "context" | "xcontext" | "suite", None, _)
        | (_, Some("describe" | "suite"), None)
            if has_function =>
        {
            item(&chain, root, scope).map(Declaration::Group)
        }
        ("it" | "fit" | "xit" | "test" | "xtest" | "specify", None, _) => test(&chain, root, scope),
        ("t" | "Deno" | "QUnit" | "tap", Some("test"), None) if has_function => {
            test(&chain, "t", scope)
        }
        (_, None, _)
            if has_function
                && !scope.in_test
                && words!("it test").has_word_of(root)
                && expr.arguments()[0].is_text() =>
        {
            let item = item(&chain, root, scope)?;
            Some(Declaration::Test(Item {
                outcome: DecidedBy::Wrapper(root),
                ..item
            }))
        }
        _ if is_top
            && (root == "console"
                || words!("main run").has_first_word_of(root) && chain.links.len() == 1) =>
        {
            Some(Declaration::Main)
        }
        ("", None, _)
            if is_top
                && chain
                    .start
                    .is_some_and(|start| start.function().is_some_and(|it| it.is_async())) =>
        {
            Some(Declaration::Main)
        }
        _ => None,
    }
}

/// The runner's own name for what the file has renamed or extended.
fn original_name<'s>(name: &'s str, scope: &DeclarationScope<'s, '_>) -> &'s str {
    let renamed = scope
        .imports
        .iter()
        .find(|import| import.local == name)
        .map(|import| &*import.item);
    let is_extended = (scope.value_of)(name).is_some_and(|value| {
        value.text.starts_with("test.extend") || value.text.starts_with("base.extend")
    });
    match renamed {
        Some("it" | "test") => "test",
        Some("describe") => "describe",
        _ if is_extended => "test",
        _ => (scope.value_of)(name).and_then(chosen_name).unwrap_or(name),
    }
}

/// The `it` of `isSlow ? it.skip : it`.
fn chosen_name<'s>(choice: &'s Expr<'s>) -> Option<&'s str> {
    let (ExprKind::If, [_, first, second]) = (&choice.kind, &choice.children[..]) else {
        return None;
    };
    let name = Chain::of(first).root();
    (name == Chain::of(second).root() && words!("it test describe").has(name)).then_some(name)
}

fn test<'s>(
    chain: &Chain<'s>,
    root: &'s str,
    scope: &DeclarationScope<'s, '_>,
) -> Option<Declaration<'s>> {
    let arguments = chain.call()?.arguments();
    let is_titled = arguments.first()?.is_text();
    let body = arguments.iter().skip(1).rfind(|it| {
        !matches!(
            it.kind,
            ExprKind::Number | ExprKind::Collection | ExprKind::Text
        )
    });
    let has_function = arguments
        .iter()
        .any(|argument| argument.function().is_some());
    // Without these it is Playwright's `test.skip(condition)`, or some other `fit` or `test`.
    let is_own = (scope.value_of)(chain.root()).is_some_and(|value| value.function().is_some());
    if !is_titled && (body.is_none() || !has_function && root == "fit")
        || scope.in_test && !has_function
        || is_own && !has_function
    {
        return None;
    }
    let mut item = item(chain, root, scope)?;
    if body.is_none() && !has_function {
        item.skip = item.skip.or(Some(Skip::default()));
    }
    let has_subtests = root == "t" || imports_from(scope.imports, words!("test tap tape"));
    if scope.in_test && !has_subtests {
        item.uncollected = Some(Uncollected::Because("it is registered inside another test"));
    }
    let is_subtest = |inner: &Expr| {
        matches!(inner.kind, ExprKind::Call)
            && matches!(inner.last_name(), Some("test" | "it"))
            && inner.arguments().len() > 1
    };
    if has_subtests && body.is_some_and(|body| body.descendants().any(is_subtest)) {
        return Some(Declaration::Group(item));
    }
    item.outcome = match body.and_then(Expr::function) {
        _ if chain.names().any(|name| name.starts_with("fail")) => DecidedBy::Declared,
        _ if body.is_some_and(|body| body.text.contains("@ts-expect-error")) => DecidedBy::Declared,
        // Playwright declares what runs before and after the tests as tests, under these names.
        _ if matches!(chain.root(), "setup" | "teardown") => DecidedBy::Declared,
        // These runners hand over their assertions, which a test may take apart and name as it likes.
        Some(header)
            if header.modifiers.contains('{')
                && imports_from(scope.imports, words!("tape tap ava")) =>
        {
            DecidedBy::Declared
        }
        None => body
            .and_then(Expr::last_name)
            .map_or(DecidedBy::Body, DecidedBy::Wrapper),
        Some(header) => match header.parameters[..] {
            [.., "done"] => DecidedBy::Callback("done"),
            // Unless a table or the runner fills it in, a lone parameter is `done` by another name.
            [name]
                if !words!("t ctx context assert").has(name)
                    && !header.modifiers.contains('{')
                    && !chain.has("") =>
            {
                DecidedBy::Callback(name)
            }
            _ if body.is_some_and(|body| checks_types(body.text)) => DecidedBy::BodyOrCompiler,
            _ => DecidedBy::Body,
        },
    };
    if let Some(header) = body
        .and_then(Expr::function)
        .filter(|header| header.modifiers.contains('{'))
    {
        item.fixtures.clone_from(&header.parameters);
    }
    Some(Declaration::Test(item))
}

/// Whether `code` declares a type, or a variable that only has its type to offer.
fn checks_types(code: &str) -> bool {
    static SIGNS: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r"(?m-u)[{;\n]\s*(type|interface) \w+ ?[<={]|(const|let) _\w*!?: |[)}\w] satisfies [\w{]").ok()
    });
    SIGNS.as_ref().is_some_and(|signs| signs.is_match(code))
}

fn item<'s>(chain: &Chain<'s>, root: &str, scope: &DeclarationScope<'s, '_>) -> Option<Item<'s>> {
    let call = chain.call()?;
    let title = call.arguments().first()?;
    let option = |name| {
        call.arguments()
            .iter()
            .find_map(|options| options.labelled(name))
            .map(|value| scope.resolve(value))
    };
    let skip_modifier = chain
        .links
        .iter()
        .find_map(|link| match (link.name, link.arguments()) {
            ("skip" | "fixme" | "xit" | "xtest" | "xdescribe" | "xcontext", _) => {
                Some(Skip::default())
            }
            ("todo", _) => Some(Skip {
                reason: Some("marked as to do".to_owned()),
                condition: None,
            }),
            ("skipIf", [condition]) => Skip::default().when(condition),
            ("runIf" | "if", [condition]) => Skip::default().unless(condition),
            _ => None,
        });
    let tables = chain.links.iter().flat_map(|link| link.arguments());
    Some(Item {
        body: tables.collect(),
        skip: skip_modifier.or_else(|| option("skip").or(option("todo")).and_then(Skip::option)),
        is_focused: chain.has("only")
            || matches!(root, "fit" | "fdescribe")
            || option("only").is_some_and(|only| only.text == "true"),
        ..Item::titled(call.expr, title)
    })
}

fn skip(chain: &Chain) -> Option<Skip> {
    let call = chain
        .call()
        .filter(|call| matches!(call.name, "skip" | "fixme" | "todo"))?;
    if chain.links.len() != 2 || !words!("this t ctx context test testInfo").has(chain.root()) {
        return None;
    }
    match call.arguments() {
        [] => Some(Skip::default()),
        [reason] if reason.is_text() => Some(Skip::because(Some(reason))),
        [first, ..] if matches!(first.kind, ExprKind::Text | ExprKind::Number) => None,
        [condition, reason @ ..] => Skip::because(reason.first()).when(condition),
    }
}

fn assertion<'s>(chain: &Chain<'s>, imports: &[Import]) -> Option<Assertion<'s>> {
    let opaque = Some(Assertion::bare(Relation::Opaque));
    let (root, last) = (chain.root(), chain.links.last()?);
    if words!("expectTypeOf assertType expectType expectAssignable expectError").has(root) {
        return Some(Assertion::regardless());
    }
    if root == "expect" || root == "chai" && chain.has("expect") {
        return expectation(chain, imports);
    }
    if let Some(index) = chain.links.iter().position(|link| link.name == "should") {
        return match chain
            .receiver(index)
            .filter(|_| !chain.links[index].is_called())
        {
            Some(subject) => Some(Assertion::fluent(subject, &chain.links[index..])),
            None => opaque,
        };
    }
    if last.name == "expect"
        && chain
            .find_call(|name| words!("get post put patch delete head").has(name))
            .is_some()
    {
        // Supertest sends nothing until it is awaited, or given a callback.
        let has_callback = last
            .arguments()
            .last()
            .is_some_and(|it| it.function().is_some() || it.last_name().is_some());
        return opaque.map(|it| {
            if has_callback {
                it
            } else {
                it.delivered(Delivery::Promised)
            }
        });
    }
    let call = chain.call()?;
    let is_imported = |name| {
        imports
            .iter()
            .any(|it| it.local == name && words!("assert").has_prefix_of(&it.path))
    };
    let is_assert =
        chain.has("assert") || is_imported(root) || root == "t" && chain.links.len() == 2;
    let relation = match call.name {
        "assert" if root == "console" => Relation::Defective(AssertionFlaw::OnlyLogs),
        "fail" if is_assert || root == "fail" => Relation::Fails,
        "exit" if call.arguments().iter().any(|code| code.text != "0") => Relation::Fails,
        "rejects" | "doesNotReject" if is_assert => {
            return opaque.map(|it| it.delivered(Delivery::Promised));
        }
        "plan" if is_assert => return Some(Assertion::regardless()),
        "test" | "skip" | "todo" | "diagnostic" | "log" | "comment" | "end" | "pass" | "after"
        | "before" | "teardown" => return None,
        "assert" if is_assert => Relation::Truthy,
        name if is_assert => Relation::named([name]),
        "reject" if chain.links.len() == 1 => Relation::Fails,
        "waitForSelector"
        | "waitForURL"
        | "waitForFunction"
        | "waitForResponse"
        | "waitForEvent"
        | "waitForElementToBeRemoved" => Relation::Opaque,
        "waitFor" if call.arguments().iter().all(|it| it.function().is_none()) => Relation::Opaque,
        name if root != "page"
            && ["getBy", "getAllBy", "findBy", "findAllBy"]
                .iter()
                .any(|it| name.starts_with(it)) =>
        {
            let is_query = words!("text role id value title").has_last_word_of(name)
                && (chain.links.len() == 1 || words!("screen within").has(root));
            return is_query.then(|| Assertion::new(Relation::Finds, [call.expr]));
        }
        "execSync" | "execFileSync" => Relation::Opaque,
        "exec" | "execFile" | "execa" if chain.links.len() == 1 => Relation::Opaque,
        _ => return None,
    };
    Some(Assertion::new(relation, call.arguments()))
}

fn expectation<'s>(chain: &Chain<'s>, imports: &[Import]) -> Option<Assertion<'s>> {
    let index = chain.find_call(|_| true)?;
    let (head, matchers) = (chain.links[index], &chain.links[index + 1..]);
    let subject = match (head.name, head.arguments()) {
        ("assertions" | "hasAssertions", _) => return Some(Assertion::regardless()),
        ("fail" | "unreachable", _) | ("expect", []) => {
            return Some(Assertion::bare(Relation::Fails));
        }
        ("expect" | "soft" | "poll" | "element", [subject, ..]) => subject,
        _ => return None,
    };
    let mut assertion = Assertion::fluent(subject, matchers);
    if assertion.relation == Relation::Equal
        && assertion.operands.last()?.text == "expect.anything()"
    {
        assertion = Assertion::new(Relation::Present, [subject]);
    }
    let is_playwright = Chain::of(subject).root() == "page" && subject.text != "page.url()"
        || imports_from(imports, words!("@playwright"));
    let is_query = |name: &str| {
        name.starts_with("getBy")
            || words!("locator isVisible isHidden title textContent").has(name)
    };
    let is_object =
        Chain::of(subject).root() == "page" && subject.last_name().is_some_and(is_query);
    // A locator and a promise are there whatever the page shows.
    if is_object
        && matches!(assertion.relation, Relation::Truthy | Relation::Present)
        && imports_from(imports, words!("@playwright"))
    {
        assertion = Assertion::bare(Relation::Defective(AssertionFlaw::AlwaysTrue));
    }
    let retrying = words!(
        "toBeAttached toBeChecked toBeDisabled toBeEditable toBeEmpty toBeEnabled toBeFocused toBeHidden toBeInViewport
         toBeOK toBeVisible toContainText toHaveAttribute toHaveClass toHaveCount toHaveCSS toHaveId toHaveScreenshot
         toHaveText toHaveTitle toHaveURL toHaveValue toHaveValues toPass"
    );
    let is_promised = is_playwright && retrying.has(chain.last_name())
        || chain.names().any(|name| {
            words!("resolves rejects poll eventually rejected rejectedWith fulfilled").has(name)
        });
    Some(match head.name {
        _ if is_promised && !chain.has("notify") => assertion.delivered(Delivery::Promised),
        "soft" => assertion.delivered(Delivery::Reported),
        _ => assertion,
    })
}
