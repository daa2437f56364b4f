//! What Java and Kotlin share: JUnit, Espresso, and the libraries around them.

use crate::assertion::{Assertion, Relation};
use crate::facts::{Skip, Uncollected};
use crate::language::{
    DecidedBy, Declaration, DeclarationScope, Item, Visibility, Vocabulary, imports_from,
};
use crate::syntax::{Chain, DeclarationHeader, Expr, ExprKind, Import, Link};
use crate::words::words;

pub static VOCABULARY: Vocabulary = Vocabulary {
    test_libraries: words!(
        "org/junit junit kotlin/test org/testng org/assertj org/hamcrest org/mockito io/mockk io/kotest assertk
         com/google/common/truth net/jqwik kotlinx/coroutines/test androidx/test/ext/junit/runners
         androidx/test/filters"
    ),
    plain_libraries: words!(
        "java/lang java/math java/text java/time java/util java/io java/nio/charset kotlin kotlinx android/graphics
         android/text android/util android/view org/robolectric/RobolectricTestRunner"
    ),
    frameworks: words!("java javax jakarta android androidx org/springframework org/apache com/google/android"),
    reaching: words!(
        "ProcessBuilder Runtime File FileReader FileInputStream ServiceLoader ResourceBundle forName getResource
         getResourceAsStream getenv getProperty R BuildConfig"
    ),
    constants: words!("Integer Int Long Short Byte Float Double Character Char Boolean Math"),
    framework_types: words!("Gravity"),
    pure_functions: words!(
        "listOf setOf mapOf arrayOf intArrayOf emptyList maxOf minOf List Set Map Arrays Math Integer String"
    ),
    pure_members: words!(
        "size length isEmpty isNotEmpty isBlank isNotBlank toUpperCase toLowerCase uppercase lowercase trim
         toString toInt toFloat toLong toDouble contains startsWith endsWith substring split replace equals sum
         first last asList of valueOf parseInt min max abs round value ordinal name or and to coerceIn
         coerceAtLeast coerceAtMost"
    ),
    assertion_errors: words!("Throwable Error AssertionError AssertionFailedError ComparisonFailure"),
    swallowing: words!("Thread thread runCatching"),
    catching: words!("exceptionally"),
    collecting: &[("SoftAssertions", "assertAll"), ("SoftAssert", "assertAll")],
    deferring: words!("submit runAsync supplyAsync thenAccept thenRun GlobalScope postDelayed schedule"),
    lazy: words!("peek"),
    handles: words!(""),
    visibility: Visibility::Package,
    redefinition_hides: false,
};

/// `a.b.C`, `a.b.C as D` or `a.b.*`.
pub fn import(parts: &[&str], alias: Option<&str>) -> Import {
    match parts {
        [path @ .., "*"] => Import::new(&path.join("/"), "", ""),
        [path @ .., item] => Import::new(&path.join("/"), item, alias.unwrap_or(item)),
        [] => Import::new("", "", ""),
    }
}

fn annotation<'s>(
    header: &'s DeclarationHeader<'s>,
    wanted: impl Fn(&str) -> bool,
) -> Option<&'s Expr<'s>> {
    header
        .annotations
        .iter()
        .find(|annotation| annotation.last_name().is_some_and(&wanted))
}

fn marks_test(name: &str) -> bool {
    let others = words!(
        "BeforeTest AfterTest SmallTest MediumTest LargeTest UiThreadTest FlakyTest VisibleForTest"
    );
    name.ends_with("Test") && !others.has(name)
        || words!("TestFactory TestTemplate Property Theory Example").has(name)
}

fn has_marked_test(class: &Expr) -> bool {
    class
        .children
        .iter()
        .filter_map(Expr::function)
        .any(|method| annotation(method, marks_test).is_some())
}

pub fn declaration<'s>(
    expr: &'s Expr<'s>,
    scope: &DeclarationScope<'s, '_>,
) -> Option<Declaration<'s>> {
    let is_jupiter = || imports_from(scope.imports, words!("org/junit/jupiter"));
    match &expr.kind {
        _ if scope.in_function() => None,
        ExprKind::Class(header) => {
            let is_suite = annotation(header, |name| {
                words!("Suite SuiteClasses AnalyzeClasses CucumberOptions").has(name)
            });
            let runner =
                annotation(header, |name| name == "RunWith").and_then(|it| it.arguments().first());
            let has_own_runner = runner.is_some_and(|it| {
                !words!("unit4 unit junit robolectric spring parameterized").has_word_of(it.text)
            });
            if has_own_runner && expr.children.is_empty()
                || is_suite.is_some()
                || header.is("annotation")
                || header.is("@interface")
            {
                return Some(Declaration::ServesTests);
            }
            let is_inner = scope.class().is_some() && header.is("inner");
            let is_ignored = header.is("abstract")
                || header.is("interface")
                || is_inner && header.annotations.is_empty() && is_jupiter();
            let uncollected = is_ignored.then(|| Uncollected::InClass(header.name.to_owned()));
            Some(Declaration::Group(Item {
                uncollected,
                ..item(expr, header)
            }))
        }
        ExprKind::Function(header) if header.name == "main" => Some(Declaration::Main),
        ExprKind::Function(header) if header.name == "suite" => Some(Declaration::ServesTests),
        ExprKind::Function(header) => {
            let Some(mark) = annotation(header, marks_test) else {
                return unmarked(expr, header, scope);
            };
            let is_declared = ["expected", "expectedExceptions", "timeout"]
                .iter()
                .any(|key| mark.labelled(key).is_some())
                || mark.last_name() == Some("Property")
                    && (header.is("boolean") || header.signature.contains("Boolean"));
            let is_ignored = header.is("private") || header.is("static") && is_jupiter();
            let uncollected = is_ignored.then_some("JUnit ignores a private or static method");
            let item = item(expr, header);
            let is_off = mark
                .labelled("enabled")
                .is_some_and(|enabled| enabled.text == "false");
            Some(Declaration::Test(Item {
                outcome: if is_declared || expr.children.is_empty() {
                    DecidedBy::Declared
                } else {
                    DecidedBy::Body
                },
                uncollected: uncollected.map(Uncollected::Because),
                skip: item.skip.or(is_off.then(Skip::default)),
                ..item
            }))
        }
        _ => None,
    }
}

/// A method with no `@Test`: a tear-down, a test of JUnit 3, or one whose mark was forgotten.
fn unmarked<'s>(
    expr: &'s Expr<'s>,
    header: &'s DeclarationHeader<'s>,
    scope: &DeclarationScope<'s, '_>,
) -> Option<Declaration<'s>> {
    if header.name == "tearDown" || annotation(header, |name| name.starts_with("After")).is_some() {
        return Some(Declaration::Teardown);
    }
    let (class, class_expr) = (scope.class()?, scope.parents.last()?);
    let returns_nothing = header.is("void") || header.is("fun") && !header.signature.contains(':');
    let is_other = annotation(header, |name| {
        !words!("DisplayName Tag Order Timeout SuppressWarnings Throws").has(name)
    });
    if !returns_nothing
        || !header.parameters.is_empty()
        || is_other.is_some()
        || expr.children.is_empty()
    {
        return None;
    }
    let extends_case = class.bases.iter().any(|base| base.contains("TestCase"))
        || !class.bases.is_empty() && !imports_from(scope.imports, words!("org/junit kotlin/test"));
    let is_hidden = ["private", "protected", "static", "override"]
        .iter()
        .any(|modifier| header.is(modifier));
    let has_marks = || has_marked_test(class_expr);
    // TestNG marks a whole class.
    let is_test = annotation(class, |name| name == "Test").is_some()
        || extends_case && header.name.starts_with("test") && !has_marks();
    let is_among_tests =
        class.name.ends_with("Test") || class.name.ends_with("Tests") || has_marks();
    let uncollected = (!is_test).then_some(Uncollected::Unmarked);
    (!is_hidden && (is_test || is_among_tests)).then(|| {
        Declaration::Test(Item {
            uncollected,
            ..item(expr, header)
        })
    })
}

fn item<'s>(expr: &'s Expr<'s>, header: &'s DeclarationHeader<'s>) -> Item<'s> {
    let skip = header
        .annotations
        .iter()
        .find_map(|annotation| match annotation.last_name()? {
            "Ignore" | "Disabled" => Some(Skip::because(
                annotation
                    .labelled("value")
                    .or(annotation.arguments().first()),
            )),
            name if name.starts_with("Disabled")
                || name.starts_with("Enabled")
                || name == "SdkSuppress" =>
            {
                Some(
                    Skip::because(annotation.labelled("disabledReason"))
                        .depending_on(annotation.text),
                )
            }
            _ => None,
        });
    let display_name = annotation(header, |name| name == "DisplayName")
        .and_then(|it| it.arguments().first()?.string());
    Item {
        skip,
        display_name,
        ..Item::named(expr, header)
    }
}

pub fn skip(chain: &Chain) -> Option<Skip> {
    let call =
        &chain.links[chain.find_call(|name| name.starts_with("assume") || name == "abort")?];
    let reason = Skip::because(call.arguments().iter().find(|argument| argument.is_text()));
    match (
        call.name,
        call.arguments().iter().find(|argument| !argument.is_text()),
    ) {
        ("assumeTrue", Some(condition)) => reason.unless(condition),
        ("assumeFalse", Some(condition)) => reason.when(condition),
        ("assumeThat" | "assumeNotNull" | "assumeNoException", _) => {
            Some(Skip::default().depending_on(call.expr.text))
        }
        ("abort", None) if words!("abort Assumptions").has(chain.root()) => Some(reason),
        _ => None,
    }
}

pub fn assertion<'s>(chain: &Chain<'s>, imports: &[Import]) -> Option<Assertion<'s>> {
    let opaque = Some(Assertion::bare(Relation::Opaque));
    if let Some(index) = chain.find_call(|name| words!("assertThat expectThat that").has(name)) {
        let (head, matchers) = (chain.links[index], &chain.links[index + 1..]);
        return match head.arguments() {
            _ if head.name == "that"
                && !chain.root().starts_with("assert")
                && chain.root() != "expect" =>
            {
                None
            }
            [.., subject, matcher] if matchers.is_empty() && matcher.function().is_none() => {
                Some(Assertion::matcher(subject, matcher))
            }
            [subject] => Some(Assertion::fluent(subject, matchers)),
            _ => opaque,
        };
    }
    // REST Assured, and the BDD styles of Mockito and AssertJ.
    if chain
        .find_call(|name| name == "then")
        .is_some_and(|index| index + 1 < chain.links.len())
    {
        return opaque;
    }
    if let Some(view) = view_check(chain) {
        return Some(view);
    }
    let call = chain.call()?;
    let (arguments, receiver) = (call.arguments(), chain.receiver(chain.links.len() - 1));
    let is_static = receiver.is_none_or(|it| {
        it.last_name().is_some_and(|name| {
            words!("assert assertions truth test mockito this").has_last_word_of(name)
        })
    });
    match (call.name, receiver) {
        ("fail" | "error" | "TODO", None) => Some(Assertion::bare(Relation::Fails)),
        ("fail", _) if is_static => Some(Assertion::bare(Relation::Fails)),
        ("check" | "require", None)
            if !arguments.is_empty() && arguments[0].function().is_none() =>
        {
            Some(Assertion::new(Relation::True, arguments))
        }
        ("checkNotNull" | "requireNotNull", None) => {
            Some(Assertion::new(Relation::Present, arguments))
        }
        ("verify", _) if is_static && imports_from(imports, words!("io/mockk")) => opaque,
        ("assertAll" | "assertSoftly", _)
            if is_static
                && arguments
                    .iter()
                    .any(|it| it.function().is_some() && it.text.contains("assert")) =>
        {
            Some(Assertion::bare(Relation::Groups))
        }
        ("verify", _)
            if is_static
                && imports_from(imports, words!("org/mockito"))
                && arguments.iter().all(|it| it.function().is_none()) =>
        {
            Some(Assertion::bare(Relation::Incomplete))
        }
        (
            "getOrThrow" | "captureRoboImage" | "intended" | "awaitItem" | "awaitComplete"
            | "awaitError",
            _,
        ) => opaque,
        (name, Some(subject))
            if name.starts_with("should") && Relation::named([name]) != Relation::Opaque =>
        {
            Some(Assertion::fluent(subject, &[*call]))
        }
        // In `assertTrue { … }` the lambda is called.
        _ if is_static
            && arguments.last().is_some_and(|it| it.function().is_some())
            && arguments
                .iter()
                .all(|it| it.is_text() || it.function().is_some()) =>
        {
            None
        }
        (name, _) if is_static => Assertion::function(name, without_messages(name, arguments)),
        _ => None,
    }
}

/// JUnit 4 takes the message first, and the others take it last.
fn without_messages<'s>(name: &str, mut arguments: &'s [Expr<'s>]) -> &'s [Expr<'s>] {
    let is_message = |it: &Expr| {
        it.is_text()
            || it.function().is_some()
            || it.children.iter().any(Expr::is_text) && matches!(it.kind, ExprKind::Operator("+"))
    };
    let is_tolerance = |it: &Expr| matches!(it.kind, ExprKind::Number);
    while name.starts_with("assert")
        && name != "assert"
        && arguments.len() > Relation::named([name]).arity()
    {
        arguments = match arguments {
            [rest @ .., last] if is_message(last) => rest,
            [first, rest @ ..] if is_message(first) => rest,
            [rest @ .., last]
                if is_tolerance(last) || last.text.to_lowercase().contains("delta") =>
            {
                rest
            }
            // Either end may be the message, so nothing is known of the operands.
            _ => &[],
        };
    }
    arguments
}

/// Espresso's `onView(a).check(matches(b))`, and Compose's `onNode(a).assertIsDisplayed()`.
fn view_check<'s>(chain: &Chain<'s>) -> Option<Assertion<'s>> {
    let first = chain.find_call(|name| words!("check assertIsDisplayed assertExists").has(name))?;
    let finder = chain.receiver(first)?;
    let is_only_shown = |link: &Link<'s>| match (link.name, link.arguments()) {
        ("check", [check]) if check.last_name() == Some("matches") => {
            check.arguments().first().is_some_and(|matcher| {
                Assertion::matcher(finder, matcher).relation == Relation::Displayed
                    || matcher.text.ends_with("Visibility.VISIBLE)")
                        && matcher.last_name() == Some("withEffectiveVisibility")
            })
        }
        (name, _) => {
            words!("assertIsDisplayed assertExists").has(name) || name.starts_with("perform")
        }
    };
    let (before, checks) = chain.links.split_at(first);
    if checks.iter().all(is_only_shown)
        && !before.iter().any(|link| link.name.starts_with("assert"))
    {
        return Some(Assertion::new(Relation::Displayed, [finder]));
    }
    let is_espresso = chain.has("onView")
        || checks[0]
            .arguments()
            .iter()
            .any(|it| it.last_name() == Some("matches"));
    is_espresso.then(|| Assertion::bare(Relation::Opaque))
}
