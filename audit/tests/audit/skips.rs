//! The reason and the condition of a skip, which decide the exit code.

use crate::sample::Sample;

#[test]
fn each_way_to_skip_gives_its_reason_and_its_condition() {
    let skips = [
        (
            "test_a.py",
            "@pytest.mark.skip\ndef test_a(): pass",
            "",
            None,
        ),
        (
            "test_a.py",
            "@unittest.skip('it\\'s ' 'slow')\ndef test_a(): pass",
            "it's slow",
            None,
        ),
        (
            "test_a.py",
            "@pytest.mark.skipif(True, reason='')\ndef test_a(): pass",
            "",
            None,
        ),
        (
            "test_a.py",
            "@skipUnless(ci, 'slow')\ndef test_a(): assert f()",
            "slow",
            Some("not (ci)"),
        ),
        (
            "test_a.py",
            "pytestmark = [pytest.mark.skipif(ci)]\ndef test_a(): assert f()",
            "",
            Some("ci"),
        ),
        (
            "test_a.py",
            "def test_a():\n  if ci: raise SkipTest('slow')\n  assert f()",
            "slow",
            Some("ci"),
        ),
        ("a.test.js", "it.skip('a', () => {})", "", None),
        (
            "a.test.js",
            "it('a', { skip: ci && 'slow' }, () => assert(f()))",
            "slow",
            Some("ci"),
        ),
        (
            "a.test.js",
            "describe('b', () => { test.skip(ci, 'slow'); it('a', () => assert(f())) })",
            "slow",
            Some("ci"),
        ),
        (
            "a_test.dart",
            "const why = 'slow'; void main() { test('a', () {}, skip: why); }",
            "slow",
            None,
        ),
        (
            "a_test.dart",
            "void main() { test('a', () => expect(f(), 1), skip: ci ? 'slow' : null); }",
            "slow",
            Some("ci"),
        ),
        (
            "ATest.java",
            "@Disabled(\"slow\") class ATest { @Test void a() {} }",
            "slow",
            None,
        ),
        (
            "ATest.kt",
            "class ATest {\n@Ignore @Test fun a() {}\n}",
            "",
            None,
        ),
        (
            "a_test.go",
            "package a\nfunc TestA(t *testing.T) { t.SkipNow() }",
            "",
            None,
        ),
        (
            "a_test.go",
            "package a\nfunc TestA(t *testing.T) { if ci { t.Skip() }; f(t) }",
            "",
            Some("ci"),
        ),
        ("tests/a.rs", "#[test] #[ignore] fn a() {}", "", None),
        (
            "tests/a.rs",
            "#[ignore = \"slow\"] #[test] fn a() {}",
            "slow",
            None,
        ),
    ];
    for (name, text, reason, condition) in skips {
        let audit = Sample::new(&format!("=== {name}\n{text}")).audit("");
        let found: Vec<_> = audit
            .findings
            .iter()
            .map(|it| (&*it.reason, it.condition.as_deref()))
            .collect();
        assert_eq!(found, [(reason, condition)], "{text}");
        assert_eq!(
            audit.findings[0].is_explained_skip(),
            (reason, condition) != ("", None),
            "{text}"
        );
    }
}
