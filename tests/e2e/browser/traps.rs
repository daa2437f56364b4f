//! Pages on which a step seems to have done what it has not.

use super::run_in;
use crate::support::{Mock, Reply};

in_every_browser!(a_step_is_not_taken_for_more_than_it_did);

const PAGE: &str = r##"<!doctype html>
<p class="said" style="opacity: 0">Error</p><p class="said" id="status">Kept</p>
<button id="shy" onmouseenter="cover.hidden = false" onclick="say('Deleted')">Delete</button>
<button id="hopeful" onclick="say('Saved'); fetch('/crash', { method: 'POST' })">Save</button>
<button id="slow" onclick="setTimeout(() => setTimeout(() => say('Saved'), 300), 300)">Save</button>
<input id="stingy" onkeydown="return this.value.length < 3">
<div id="cover" hidden style="position: fixed; inset: 0"></div>
<script>const say = (text) => (document.querySelector("#status").textContent = text);</script>"##;

fn a_step_is_not_taken_for_more_than_it_did(browser: &str) {
    let site = Mock::start(|request| match request.path() {
        "/" => Reply::text(200, PAGE).header("Content-Type", "text/html"),
        "/crash" => Reply::status(500),
        _ => Reply::text(200, "something else"),
    });
    let spec: String = [
        ("invisible", "{ wait = '1ms' }", "Kept"),
        ("chained", "{ click = '#slow' }", "Saved"),
        ("crash", "{ click = '#hopeful' }", "Saved"),
        (
            "partly typed",
            "{ click = '#stingy' }, { type = 'abcdef' }",
            "Kept",
        ),
        ("covered", "{ click = '#shy' }", "Kept"),
    ]
    .map(|(name, steps, text)| {
        format!(
            "[[check]]\nname = '{name}'\nsend = [{{ open = '/' }}, {steps}, {{ read = '.said' }}]\n\
             expect.text = '{text}'\ncontrol.send.get = '/control'\n"
        )
    })
    .concat();
    let run = run_in(browser, &site.url(), &spec, &[]);
    run.probe("invisible").passes();
    run.probe("chained").passes();
    run.probe("crash").fails();
    run.probe("partly typed")
        .is_not_tested()
        .says("only its start");
    run.probe("covered").is_not_tested().says("div#cover");
}
