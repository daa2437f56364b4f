//! Asks where an address leads. That is done over HTTP, so that a link to a file downloads nothing in the
//! browser, and each redirect can be held to the sweep's scope.

use std::time::Duration;

use fencepost_drivers::SendOptions;
use fencepost_evidence::{Answer, Outcome, ResponseClass, Silence};
use fencepost_specs::{Action, Redirects, Request, Session};
use fencepost_verdicts::site::{Destination, PageSource, SiteObservations, without_fragment};
use scraper::Html;
use url::Url;

use crate::kinds::context::ProbeContext;

/// As many as browsers follow.
const MOST_REDIRECTS: usize = 20;
const PAUSE: Duration = Duration::from_millis(250);
/// Some servers give a page only to whoever asks for one.
const ACCEPT: &str = "text/html,application/xhtml+xml,*/*;q=0.8";

/// Where `url` leads. A failure counts only if it repeats.
pub(super) async fn destination(
    context: ProbeContext<'_>,
    seen: &SiteObservations<'_>,
    url: &Url,
) -> Destination {
    match follow(context, seen, url).await {
        Destination::Silent(Silence::Broken | Silence::Unreachable, _) => {}
        Destination::Reply { class, .. }
            if class.is_busy() || class == ResponseClass::Throttled => {}
        destination => return destination,
    }
    tokio::time::sleep(PAUSE).await;
    follow(context, seen, url).await
}

async fn follow(context: ProbeContext<'_>, seen: &SiteObservations<'_>, url: &Url) -> Destination {
    let (runner, mut url) = (context.runner, url.clone());
    let options = SendOptions {
        timeout: runner.setting.timeout,
        ..SendOptions::default()
    };
    for _ in 0..=MOST_REDIRECTS {
        if !seen.is_in_scope(&url) {
            return Destination::OutOfScope;
        }
        let mut request = Request::get(&url);
        (request.redirects, request.session) = (Redirects::Observe, Session::default());
        request.headers.push(("Accept".to_owned(), ACCEPT.into()));
        let observation = runner
            .drivers
            .perform(&Action::Http(Box::new(request)), &options)
            .await;
        runner.log(&observation, context.name, "link");
        let answer = match observation.outcome {
            Outcome::Answer(answer) => answer,
            Outcome::NoAnswer(silence, why) => return Destination::Silent(silence, why),
            Outcome::NotSent(why) => return Destination::Silent(Silence::Disturbed, why),
        };
        let location = answer
            .header("location")
            .filter(|_| answer.response_class == ResponseClass::Redirected);
        match location.and_then(|location| url.join(&location).ok()) {
            Some(next) => url = without_fragment(&next),
            None => {
                let (class, status) = (answer.response_class, answer.status.unwrap_or_default());
                return Destination::Reply {
                    url,
                    class,
                    status,
                    source: source_of(&answer),
                };
            }
        }
    }
    Destination::Loop
}

/// What its HTML shows, if a browser would show it as a page.
fn source_of(answer: &Answer) -> Option<PageSource> {
    let is_html = match answer.media_type() {
        Some(media_type) => matches!(media_type.as_str(), "text/html" | "application/xhtml+xml"),
        None => answer.text.trim_start().starts_with('<'),
    };
    let disposition = answer
        .header("content-disposition")
        .unwrap_or_default()
        .to_lowercase();
    if !is_html || disposition.starts_with("attachment") || matches!(answer.status, Some(204 | 205))
    {
        return None;
    }
    let mut source = PageSource::default();
    for element in Html::parse_document(&answer.text)
        .tree
        .values()
        .filter_map(|node| node.as_element())
    {
        let name = element.attr("name").filter(|_| element.name() == "a");
        source
            .fragments
            .extend(element.id().into_iter().chain(name).map(str::to_owned));
        source.has_scripts |= element.name() == "script";
    }
    Some(source)
}
