//! Elements found as a person finds them, and the steps for files, frames, dialogs, tabs and devices.

use super::{run_in, site::site, steps::all_hold};

in_every_browser!(real_pages_need_no_script);

fn real_pages_need_no_script(browser: &str) {
    let said = |steps| format!("{steps}, {{ read = '#out' }}");
    let rows = [
        (said("{ click = { role = 'button', name = 'Save' } }"), "text = 'saved'"),
        (said("{ click = { role = 'button', name = 'Close' } }"), "text = 'closed'"),
        (said("{ click = { role = 'button', name = 'Send' } }"), "text = 'sent'"),
        (said("{ click = { text = 'Save draft' } }"), "text = 'draft'"),
        (
            said("{ attach = { label = 'Photo' }, files = { name = 'a.png', content = \"{{ 'x' * 70 }}\" } }"),
            "text = 'a.png 70 image/png'",
        ),
        (said("{ click = '#ask', dialog = 'dismiss' }"), "text = 'false'"),
        (said("{ click = '#name', dialog.answer = 'Ada' }"), "text = 'Ada'"),
        ("{ fill.label = 'Notes', with = 'abcde' }".into(), "text = 'abc'"),
        ("{ fill.label = 'Notes', with = 'abcde', unlimited = true }".into(), "text = 'abcde'"),
        ("{ check.label = 'I agree' }, { check = '#agree' }, { read = '#agree' }".into(), "text = 'true'"),
        ("{ check = '#agree' }, { uncheck = '#agree' }, { read = '#agree' }".into(), "text = 'false'"),
        ("{ hover = '#menu' }, { read = '#menu' }".into(), "text = 'Menu open'"),
        (
            "{ click = { role = 'button', name = 'Save' }, frame = '#inner' }, { read = 'button', frame = '#inner' }".into(),
            "text = 'inside'",
        ),
        ("{ click.text = 'New tab' }".into(), "text = 'echo', url.contains = '/echo'"),
        ("{ click.text = 'Export' }".into(), "text = 'a,b'"),
        ("{ screenshot = 'whole form' }, { hover = '#menu' }".into(), "contains = 'Menu', console = []"),
        ("{ count.role = 'listitem' }".into(), "contains = ':3}'"),
        ("{ count = 'table' }".into(), "contains = ':0}'"),
        ("{ box = '#narrow' }".into(), r#"contains = ['"clipped":true', '"covered":false']"#),
    ]
    .map(|(steps, expect)| (format!("{{ open = '/form' }}, {steps}"), expect));
    let run = all_hold(
        browser,
        &Vec::from_iter(rows.iter().map(|(steps, expect)| (steps.as_str(), *expect))),
    );
    let files = run.project.files_under("test-results");
    assert!(
        files
            .iter()
            .any(|it| it.to_string_lossy().ends_with("whole-form.png"))
    );
}

#[test]
#[ignore = "needs Chromium; run scripts/test"]
fn a_device_lasts_for_its_case_and_an_error_fails_a_quiet_console() {
    let spec = r##"
[[check]]
name = "phone"
send = [{ open = "/form", device = "phone" }, { js = "[innerWidth < 500, navigator.maxTouchPoints > 0]" }]
expect.json."$" = [true, true]
control.send = [{ open = "/form", device = "desktop" }, { js = "[innerWidth < 500, navigator.maxTouchPoints > 0]" }]

[[check]]
name = "afterwards"
send = [{ open = "/form" }, { js = "innerWidth" }]
expect.text = "1280"
control.send = [{ open = "/form" }, { resize = [600, 400] }, { js = "innerWidth" }]

[[check]]
name = "quiet"
send = [{ open = "/form" }, { click = "#throws" }]
expect.console = []
control.send.open = "/noisy"

[[check]]
name = "part of a name"
send = [{ open = "/form" }, { click = { role = "button", name = "draft" }, timeout = "1s" }]
expect.contains = "draft"
control.send.open = "/echo"
"##;
    let run = run_in("cdp", &site("/").url(), spec, &[]);
    run.probe("phone").passes();
    run.probe("afterwards").passes();
    run.probe("quiet").fails().says("missing");
    run.probe("part of a name").is_not_tested();
}
