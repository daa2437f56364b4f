//! What a redirect says about whether an undo was done. By its status alone it is a success.

use fencepost_evidence::Observation;
use url::Url;

/// The address that was asked for, and the one that the answer redirects to.
fn ends(observation: &Observation) -> Option<(Url, Url)> {
    let answer = observation
        .answer()
        .filter(|it| matches!(it.status, Some(300..400)))?;
    let asked = Url::parse(observation.sent.action.split_once(' ')?.1).ok()?;
    let next = asked.join(&answer.header("location")?).ok()?;
    Some((asked, next))
}

/// Whether the redirect names the request's own path as the place to return to, as
/// `/login?next=/notes/7/delete` does. What was asked for has then not been done.
pub(super) fn is_told_to_come_back(observation: &Observation) -> bool {
    ends(observation).is_some_and(|(asked, next)| {
        let leads_back = |place: &str| {
            place.contains('/') && asked.join(place).is_ok_and(|it| it.path() == asked.path())
        };
        next.query_pairs().any(|(_, place)| leads_back(&place))
    })
}

/// Whether the redirect's path sounds like that of a login page.
pub(super) fn leads_to_sign_in(observation: &Observation) -> bool {
    ends(observation).is_some_and(|(_, next)| {
        let path = next.path().to_lowercase().replace(['-', '_'], "");
        ["login", "signin"].iter().any(|word| path.contains(word))
    })
}
