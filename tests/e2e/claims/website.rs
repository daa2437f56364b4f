//! A small website that is full of things which only look wrong, unless a bug is planted in it.

use super::app::Bug;
use crate::support::{Mock, Reply, Request};

pub const SWEEP: &str = "[[site]]\nname = 'it'\nfrom = '/'\npages = 4\navoid = ['/logout*']\n";

/// Those that one site can have side by side.
pub const ALL_FAULTS: &[Bug] = &[
    Bug::LinksToNothing,
    Bug::CoversItsHeadings,
    Bug::Throws,
    Bug::ScrollsSideways,
    Bug::ClipsAButton,
];

const STYLE: &str = "body { margin: 0; padding-top: 60px }
    header { position: fixed; top: 0; width: 100%; height: 60px; background: white }
    .sr-only { position: absolute; width: 1px; height: 1px; overflow: hidden; clip: rect(0 0 0 0) }
    .drawer { position: fixed; left: 100%; width: 300px }
    .long { width: 90px; overflow: hidden; white-space: nowrap; text-overflow: ellipsis }
    section { height: 1500px }";

pub fn website(bugs: &'static [Bug]) -> Mock {
    Mock::start(move |request| page(bugs, request).unwrap_or(Reply::status(404)))
}

pub fn page(bugs: &[Bug], request: &Request) -> Option<Reply> {
    let with = |bug, html: &'static str| if bugs.contains(&bug) { html } else { "" };
    let content = match request.path() {
        "/" => format!(
            "<h1 class=long>A title with an ellipsis</h1><a href=/guide#setup>Set-up</a> <a href=/old>Prices</a>
             <a href=/day/1>Calendar</a> <a href=/prices.csv>CSV</a> <a href=https://elsewhere.invalid/>Away</a>
             <form action=/search><label class=sr-only>Search the site</label><input name=q></form>{}",
            with(Bug::LinksToNothing, "<a href=/guide#nowhere>More</a>")
        ),
        "/guide" => format!(
            "<section></section><h2 id=setup>Set-up</h2><section></section>{}",
            with(Bug::Throws, "<script>missing()</script>")
        ),
        "/prices" => format!(
            "<div style='overflow-x: auto'><p style='width: 3000px'>Wide, in a box that scrolls</div>{}{}",
            with(Bug::ScrollsSideways, "<table class=prices style='width: 2000px'><td>Wide</table>"),
            with(
                Bug::ClipsAButton,
                "<button class=buy style='width: 40px; overflow: hidden; white-space: nowrap'>Buy it all now</button>"
            ),
        ),
        "/old" => return Some(Reply::status(301).header("Location", "/prices")),
        "/prices.csv" => return Some(Reply::text(200, "a,b").header("Content-Type", "text/csv")),
        path => match path.strip_prefix("/day/").and_then(|day| day.parse::<u32>().ok()) {
            Some(day) => format!("Day {day} <a href=/day/{}>Next</a>", day + 1),
            None if bugs.contains(&Bug::HasAPageForEveryPath) => "Sorry".to_owned(),
            None => return None,
        },
    };
    let padding = if bugs.contains(&Bug::CoversItsHeadings) {
        0
    } else {
        70
    };
    let html = format!(
        "<!doctype html><meta name=viewport content='width=device-width'>
         <style>html {{ scroll-padding-top: {padding}px }} {STYLE}</style>
         <header><a href=/>Home</a> <a href=/logout?all>Leave</a> <a href=#>Top</a>{}</header>
         <nav class=drawer><h2>Folded away</h2></nav>{content}",
        with(Bug::LinksToNothing, " <a href=/gone>Gone</a>")
    );
    Some(Reply::text(200, html).header("Content-Type", "text/html"))
}
