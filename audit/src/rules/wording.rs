//! What each finding says: why the test cannot fail, and what to do about it.

use crate::facts::{AssertionFlaw, Skip, Strength, Uncollected};
use crate::report::{Finding, Rule};

/// The caller names the file and the test.
fn finding(rule: Rule, line: u32, reason: impl Into<String>, advice: &'static str) -> Finding {
    Finding {
        rule,
        file: String::new(),
        line,
        test: None,
        reason: reason.into(),
        condition: None,
        advice,
    }
}

pub fn no_tests(line: u32) -> Finding {
    let reason = "the runner loads this file, but it registers no test, so nothing in it counts";
    let advice = "Convert it to tests that assert, delete it, or tag it `fencepost: measurement`.";
    finding(Rule::NoTests, line, reason, advice)
}

pub fn stray_program(line: u32, runner: &str) -> Finding {
    let reason = format!("this is a program among the tests, and {runner} never starts it");
    let advice = "Convert it to tests, move or delete it, or tag it `fencepost: measurement`.";
    finding(Rule::NotCollected, line, reason, advice)
}

pub fn not_collected(line: u32, why: Option<&Uncollected>, runner: &str) -> Finding {
    let (cause, advice) = match why {
        None => (
            format!("{runner} does not load this file"),
            "Rename or move the file so that it is loaded, or delete it.",
        ),
        Some(Uncollected::Hidden(later)) => (
            format!("line {later} defines the same name again"),
            "Rename one of the two, or delete it.",
        ),
        Some(Uncollected::Unmarked) => (
            "it is not named or marked as a test, and nothing calls it".to_owned(),
            "Name or mark it as a test, or delete it.",
        ),
        Some(Uncollected::InClass(class)) => (
            format!("{runner} passes over the class `{class}`, and no other extends it"),
            "Declare the class as the runner expects, or delete it.",
        ),
        Some(Uncollected::InFunction(name)) => (
            format!("nothing calls `{name}`, which registers it"),
            "Call that function, or delete it.",
        ),
        Some(Uncollected::Because(cause)) => (
            (*cause).to_owned(),
            "Declare it as the runner expects, or delete it.",
        ),
    };
    finding(
        Rule::NotCollected,
        line,
        format!("it never runs, because {cause}"),
        advice,
    )
}

pub fn no_assertion(line: u32) -> Finding {
    let reason = "it asserts nothing, so it passes whatever result the app gives";
    let advice = "Assert on the result, delete the test, or tag it `fencepost: measurement`.";
    finding(Rule::NoAssertion, line, reason, advice)
}

pub fn no_app_code() -> Finding {
    let reason = "no import, fixture, request or subprocess leads from here to the app, \
        so no change to it can fail these tests";
    let advice =
        "Call the app's own code, delete the file, or tag it `fencepost: allow no-app-code`.";
    finding(Rule::NoAppCode, 1, reason, advice)
}

pub fn weak(line: u32, strength: Strength) -> Finding {
    let compare = "Compare the app's result with what it should be, delete the test, or tag it \
        `fencepost: allow self-comparison`.";
    match strength {
        Strength::Constants => finding(
            Rule::SelfComparison,
            line,
            "it compares only constants that do not come from the app",
            compare,
        ),
        Strength::Itself => finding(
            Rule::SelfComparison,
            line,
            "it compares a value with itself",
            compare,
        ),
        _ => finding(
            Rule::PresenceOnly,
            line,
            "it only checks that something is there, so any wrong content passes",
            "Assert on the content too, delete the test, or tag it `fencepost: allow presence-only`.",
        ),
    }
}

pub fn cannot_fail(line: u32, defect: AssertionFlaw) -> Finding {
    let (reason, advice) = match defect {
        AssertionFlaw::AlwaysTrue => (
            "this assertion is true whatever the app does",
            "Assert the value that you expect, or delete it.",
        ),
        AssertionFlaw::Tuple => (
            "the brackets make this a tuple, which is always true",
            "Remove the brackets around the condition and its message.",
        ),
        AssertionFlaw::NoMatcher => (
            "this assertion is never completed with a matcher or a call, so it checks nothing",
            "Complete it, or delete it.",
        ),
        AssertionFlaw::NotAwaited => (
            "this assertion is never awaited, so the test ends before it can fail",
            "Await or return it.",
        ),
        AssertionFlaw::Abandoned => (
            "this runs in a task that the test never waits for",
            "Await the task, or assert after it has ended.",
        ),
        AssertionFlaw::Swallowed => (
            "a failure of this assertion is caught, and never reaches the runner",
            "Let the failure through, or delete the test.",
        ),
        AssertionFlaw::OnlyLogs => (
            "this assertion only prints when it is false",
            "Use the runner's own assertion.",
        ),
        AssertionFlaw::AfterReturn => (
            "this assertion is never reached, because the code leaves before it",
            "Remove the early exit, or skip the test with a reason.",
        ),
        AssertionFlaw::DeadBranch => (
            "this assertion is never reached, because its branch or loop never runs",
            "Make it run, or skip the test with a reason.",
        ),
        AssertionFlaw::NeverCalled => (
            "this assertion is in code that is never called",
            "Call that code, or delete it.",
        ),
    };
    finding(Rule::CannotFail, line, reason, advice)
}

pub fn focused(line: u32) -> Finding {
    finding(
        Rule::Focused,
        line,
        "it is focused, which turns the other tests off",
        "Remove the focus.",
    )
}

pub fn skipped(line: u32, skip: &Skip) -> Finding {
    let is_explained = skip.reason.is_some() || skip.condition.is_some();
    let advice = if is_explained {
        ""
    } else {
        "Run it, delete it, give the skip a reason, or tag it `fencepost: allow skipped`."
    };
    let condition = skip
        .condition
        .as_ref()
        .map(|text| text.split_whitespace().collect::<Vec<_>>().join(" "));
    Finding {
        condition,
        ..finding(
            Rule::Skipped,
            line,
            skip.reason.clone().unwrap_or_default(),
            advice,
        )
    }
}
