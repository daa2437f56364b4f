//! What a comment takes out of the findings, and how that is counted.

use crate::sample::{Sample, findings};

/// The findings, then how many tests are measurements and how many findings are allowed.
fn judged(name: &str, text: &str) -> (Vec<String>, usize, usize) {
    let audit = Sample::new(&format!("=== app.js\n=== app.py\n=== {name}\n{text}")).audit("");
    (findings(&audit), audit.measurements, audit.allowed)
}

#[test]
fn a_comment_holds_for_the_test_that_it_touches() {
    let tests = "require('./app');\n\
        // fencepost: measurement\n// It takes a minute.\nit('above', () => {});\n\
        it('inside', () => {\n/* fencepost: allow skipped, no-assertion */\n});\n\
        it('beside', () => {}); // fencepost: allow no-assertion because it only loads\n\
        it('next', () => {});\n\
        // fencepost: measurement\n\nit('after a gap', () => {});";
    let left = [9, 12].map(|line| format!("a.test.js:{line} no-assertion"));
    assert_eq!(judged("a.test.js", tests), (left.into(), 1, 2));
}

#[test]
fn a_comment_at_the_top_holds_for_the_file() {
    let tests = "import app\ndef test_a(): pass\ndef test_b(): pass";
    assert_eq!(
        judged("test_a.py", &format!("# fencepost: measurement\n{tests}")),
        (vec![], 2, 0)
    );
    assert_eq!(
        judged(
            "test_a.py",
            &format!("# fencepost: allow no-assertion\n{tests}")
        ),
        (vec![], 0, 2)
    );
    assert_eq!(
        judged("test_a.py", "# fencepost: allow no-tests\nprint(1)"),
        (vec![], 0, 1)
    );
    assert_eq!(
        judged(
            "test_a.py",
            "# fencepost: allow no-app-code\ndef test_a(): assert f()"
        ),
        (vec![], 0, 1)
    );
    assert_eq!(
        judged(
            "a_test.dart",
            "// fencepost: measurement\nvoid main() { print(1); }"
        ),
        (vec![], 0, 0)
    );
}

#[test]
fn a_misspelt_rule_allows_nothing() {
    let (found, ..) = judged(
        "test_a.py",
        "import app\ndef test_a(): pass  # fencepost: allow no-asertion",
    );
    assert_eq!(found, ["test_a.py:2 no-assertion"]);
}
