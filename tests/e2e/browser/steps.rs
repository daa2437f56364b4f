//! What each verb gives, and what it says when it cannot be done.

use super::{console, run_in, site::site};
use crate::support::{Mock, Reply, Run};

in_every_browser!(
    steps_give_what_a_user_sees,
    a_form_that_is_slow_to_go_is_waited_for,
    what_cannot_be_done_is_said,
    sessions_keep_their_cookies_apart_and_share_them_with_http,
    other_hosts_are_out_of_reach
);

/// A spec with a check for each list of steps and its expectation. Each starts on the first page.
fn checks<'a>(rows: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    let check = |(index, (steps, expect))| {
        format!(
            "[[check]]\nname = '{index}'\nsend = [{{ open = '/' }}, {steps}]\nexpect = {{ {expect} }}\n\
             control = {{ send = {{ get = '/control' }} }}\n"
        )
    };
    rows.into_iter().enumerate().map(check).collect()
}

#[track_caller]
pub fn all_hold(browser: &str, rows: &[(&str, &str)]) -> Run {
    let run = run_in(
        browser,
        &site("/").url(),
        &checks(rows.iter().copied()),
        &[],
    );
    for (index, (steps, _)) in rows.iter().enumerate() {
        let entry = run.probe(&index.to_string());
        entry.require(entry.result() == "pass", &format!("pass: {steps}"));
    }
    run
}

fn steps_give_what_a_user_sees(browser: &str) {
    let run = all_hold(
        browser,
        &[
            ("{ open = '/slow' }", "status = 201, text = 'arrived'"),
            (
                "{ open = '/moved', expect = { status = 404 } }, { js = 'location.pathname' }",
                "text = '/404'",
            ),
            ("{ open = '/lazy' }", "text = 'loaded'"),
            ("{ open = '/503' }", "status = 503"),
            ("{ open = '/basic' }", "status = 401"),
            (
                "{ open = '/noisy' }, { click = '#out' }, { open = '/echo' }",
                "text = 'echo'",
            ),
            ("{ fill = '#short', with = 'ab🦀🦀' }", "text = 'ab🦀'"),
            ("{ fill = '#free', with = '' }", "text = ''"),
            (
                "{ fill = '#day', with = '2024-02-29' }",
                "text = '2024-02-29'",
            ),
            ("{ fill = '#size', with = 'Large' }", "text = 'l'"),
            ("{ fill = '#rich', with = '<b>new' }", "text = '<b>new'"),
            ("{ fill = '#shadowed', with = 'inside' }", "text = 'inside'"),
            (
                "{ click = '#short' }, { type = 'aÉ🦀!xyz' }",
                "text = 'aÉ🦀!'",
            ),
            (
                "{ click = '#free' }, { press = 'ctrl+a' }, { type = 'new' }",
                "text = 'new'",
            ),
            (
                "{ click = '#keys' }, { press = 'ctrl+shift+l' }, { read = '#out' }",
                "text = 'true true L KeyL'",
            ),
            (
                "{ fill = '#short', with = 'a' }, { press = 'enter' }",
                "status = 200, text = 'echo'",
            ),
            ("{ click = '#far' }, { read = '#out' }", "text = 'true'"),
            ("{ click = '#ask' }, { read = '#out' }", "text = 'true'"),
            (
                "{ click = '#slow' }, { read = '#out' }",
                "contains = 'arrived'",
            ),
            (
                "{ click = '#later' }, { read = '#out' }",
                "text = 'debounced'",
            ),
            (
                "{ click = '#to-slow' }, { read = '#out' }",
                "text = 'arrived'",
            ),
            ("{ click = '#to-crash' }, { read = '#out' }", "status = 500"),
            (
                "{ fill = '#short', with = 'a' }, { js = 'short.minLength = 3' }, { press = 'enter' }",
                "contains = '3 characters'",
            ),
            (
                "{ click = '#slider' }, { box = '#slider' }, { js = 'slider.offsetLeft' }",
                "text = '108'",
            ),
            ("{ read = '#unseen' }", "text = ''"),
            ("{ js = 'const n = 2; n + {{ 3 }}' }", "text = '5'"),
            (r#"{ js = "`{{ '${1}\\'' }}`" }"#, r#"text = "${1}'""#),
            (
                "{ open = '/strict' }, { js = 'await Promise.resolve([1, 2].length)' }",
                "text = '2'",
            ),
            (
                "{ resize = [375, 500] }, { js = '`${innerWidth} ${innerHeight} ${phone.checkVisibility()}`' }",
                "text = '375 500 true'",
            ),
            (
                "{ click = '#to-tab' }, { click = [20, 24] }, { read = '#out' }",
                "text = 'echo'",
            ),
        ],
    );
    let console = console(&run);
    for line in ["the widget is broken", "missingFunction", "/404", "Sure?"] {
        assert!(console.contains(line), "no {line:?} in\n{console}");
    }
}

fn a_form_that_is_slow_to_go_is_waited_for(browser: &str) {
    all_hold(
        browser,
        &[
            ("{ open = '/busy' }, { click = '#queued' }", "text = 'sent'"),
            (
                "{ open = '/busy' }, { click = '#lingering' }",
                "text = 'sent'",
            ),
        ],
    );
}

fn what_cannot_be_done_is_said(browser: &str) {
    // Firefox does not tell a page that never comes from one that is slow.
    let no_page = if browser == "firefox" {
        "timed out"
    } else {
        "showed no page"
    };
    let rows = [
        (
            "{ click = '#absent', timeout = '1s' }",
            "no element matches #absent",
        ),
        (
            "{ click = '#covered', timeout = '1s' }",
            "covered by div#veil",
        ),
        ("{ click = '#unseen', timeout = '1s' }", "#unseen is hidden"),
        ("{ click = [5000, 1] }", "the viewport is only"),
        (
            "{ box = '#unseen', timeout = '1s' }, { js = '1' }",
            "#unseen is hidden",
        ),
        ("{ read = 'p[' }", "not a CSS selector"),
        (
            "{ fill = '#locked', with = 'a', timeout = '1s' }",
            "read-only",
        ),
        ("{ fill = '#deaf', with = 'a' }", "did not land"),
        ("{ fill = '#shouting', with = 'a' }", "did not land"),
        (r#"{ fill = '#free', with = "a\nb" }"#, "did not land"),
        ("{ click = '#deaf' }, { type = 'abc' }", "did not land"),
        ("{ type = 'abc' }", "nothing has the focus"),
        ("{ js = 'missing.name' }", "threw ReferenceError"),
        ("{ js = '1 +' }", "SyntaxError"),
        ("{ open = '/204', timeout = '2s' }, { js = '1' }", no_page),
        ("{ open = '/a/../echo' }", "would rewrite"),
        ("{ open = '/hang-up' }, { js = '1' }", "could not load"),
        ("{ read = 'p', session = 'other' }", "has no page"),
        (
            "{ js = 'for (;;);', timeout = '1s' }, { js = '1' }",
            "timed out",
        ),
        ("{ fill = '#out', with = 'a' }", "takes no text"),
    ];
    let spec = checks(
        rows.iter()
            .map(|(steps, _)| (*steps, "lacks = 'no such page'")),
    );
    let run = run_in(browser, &site("/").url(), &spec, &[]);
    for (index, (_, reason)) in rows.iter().enumerate() {
        run.probe(&index.to_string()).is_not_tested().says(reason);
    }
}

fn sessions_keep_their_cookies_apart_and_share_them_with_http(browser: &str) {
    let (known, stranger) = ("text = '[visitor=known]'", "text = '[]'");
    all_hold(
        browser,
        &[
            ("{ open = '/sign-in' }, { get = '/whoami' }", known),
            ("{ open = '/whoami', session = false }", stranger),
            (
                "{ open = '/whoami', session = false }, { read = '#out', session = true }",
                "text = 'nothing yet'",
            ),
            ("{ get = '/sign-out' }, { open = '/whoami' }", stranger),
            (
                "{ get = '/sign-in', session = 'bob' }, { open = '/whoami', session = 'bob' }",
                known,
            ),
            (
                "{ open = '/sign-out', session = 'bob' }, { get = '/whoami', session = 'bob' }",
                stranger,
            ),
        ],
    );
}

/// The other host is a name under `localhost`. fencepost does not take it for loopback, yet
/// browsers deliver it there with no look-up, so even a broken guard reaches only the mock.
fn other_hosts_are_out_of_reach(browser: &str) {
    let other = Mock::start(|_| Reply::text(200, "'reached'").header("Content-Type", "text/plain"));
    let host = format!("other.localhost:{}", other.port());
    let site = site(&format!("http://{host}/"));
    let script = format!("{{ js = 'location.assign(\"http://{host}/\")' }}, {{ read = 'body' }}");
    let ways = [
        "{ open = '/elsewhere' }",
        "{ click = '#to-elsewhere' }",
        &script,
    ];
    let borrowed = "{ open = '/borrows' }, { click = '#app', timeout = '1s' }";
    let spec = |ways: &[&str]| checks(ways.iter().map(|steps| (*steps, "contains = 'reached'")));

    let another_port = ["--allow-host", "other.localhost:1"];
    let run = run_in(
        browser,
        &site.url(),
        &spec(&[&ways[..], &[borrowed]].concat()),
        &another_port,
    );
    for entry in run.exits(3).entries() {
        entry.is_not_tested().says("--allow-host other.localhost");
    }
    assert_eq!(other.connections(), 0);

    run_in(browser, &site.url(), &spec(&ways), &["--allow-host", &host]).exits(0);
}
