use fencepost_evidence::{PageSurvey, ResponseClass, Tested};
use fencepost_specs::{Assumptions, Device, Promise, Site};
use serde_json::{Value as Json, json};
use url::Url;

use super::*;
use crate::testing::{cases, outline, reported, table};

fn url(path: &str) -> Url {
    Url::parse("http://127.0.0.1:1")
        .unwrap()
        .join(path)
        .unwrap()
}

fn visit(path: &str, survey: Json) -> Visit {
    Visit {
        url: url(path),
        device: Device::Desktop,
        arrival: Arrival::Page,
        survey: Ok(serde_json::from_value::<PageSurvey>(survey).unwrap()),
    }
}

fn links(paths: &[&str]) -> Json {
    paths
        .iter()
        .map(|path| json!({ "url": url(path).as_str(), "element": "0" }))
        .collect()
}

fn defect(claim: &str, detail: &str, element: Option<&str>, excuses: &[&str]) -> Json {
    json!({ "claim": claim, "cause": detail, "detail": detail, "element": element, "excuses": excuses })
}

fn answer(seen: &mut SiteObservations<'_>, path: &str, status: i32) {
    let class = match status {
        200 => ResponseClass::Succeeded,
        403 => ResponseClass::Forbidden,
        404 => ResponseClass::NotFound,
        401 => ResponseClass::Unauthenticated,
        429 => ResponseClass::Throttled,
        503 => ResponseClass::Unavailable,
        _ => ResponseClass::Crashed,
    };
    let source = Some(PageSource::default());
    seen.destinations.insert(
        url(path),
        Destination::Reply {
            url: url(path),
            class,
            status,
            source,
        },
    );
}

/// Two whole pages, and a control in which every planted fault was found.
fn healthy(site: &Site) -> SiteObservations<'_> {
    let mut seen = SiteObservations::new(site, url("/made-up"));
    for (path, status) in [
        ("/", 200),
        ("/a", 200),
        ("/made-up", 404),
        ("/fencepost-planted", 404),
    ] {
        answer(&mut seen, path, status);
    }
    seen.visits = vec![
        visit(
            "/",
            json!({ "links": links(&["/a#caf%C3%A9", "/#top", "/#/route"]) }),
        ),
        visit("/a", json!({ "fragments": ["café"] })),
    ];
    let planted = ["anchors", "console", "overflow", "clipped"]
        .map(|it| defect(it, PageSurvey::PLANTED, Some("0"), &[]));
    let defects = [
        &planted[..],
        &[defect("console", PageSurvey::PLANTED, None, &[])],
    ]
    .concat();
    let links = links(&["/fencepost-planted", "/#fencepost-planted-nowhere"]);
    seen.controls = vec![visit("/", json!({ "links": links, "defects": defects }))];
    seen
}

/// The claims that are not proved after `change`, and the number of bugs.
fn outcome(change: impl FnOnce(&mut SiteObservations<'_>)) -> (String, usize) {
    let (_, Promise::Site(site)) =
        crate::testing::probe("[[site]]; name = 'it'; devices = 'desktop'; avoid = '/out'")
    else {
        panic!("no site")
    };
    let mut seen = healthy(&site);
    change(&mut seen);
    let result = seen
        .judge(&seen.bugs())
        .result(&Tested::default(), &Assumptions::default());
    let claims = result.entries[0]
        .claims
        .iter()
        .map(|it| format!("{} {}", it.id, it.result));
    (
        itertools::join(claims.filter(|it| !it.ends_with("proved")), ", "),
        result.breaches.len(),
    )
}

#[test]
fn a_whole_site_is_proved_only_by_the_faults_that_were_planted() {
    assert_eq!(outcome(|_| ()), (String::new(), 0));
    for (index, claim) in ["anchors", "console", "overflow", "clipped", "console"]
        .into_iter()
        .enumerate()
    {
        let unfound = outcome(|seen| {
            drop(
                seen.controls[0]
                    .survey
                    .as_mut()
                    .unwrap()
                    .defects
                    .remove(index),
            )
        });
        assert_eq!(unfound, (format!("{claim} not tested"), 0));
    }
    for index in 0..2 {
        let unfound = outcome(|seen| {
            drop(
                seen.controls[0]
                    .survey
                    .as_mut()
                    .unwrap()
                    .links
                    .remove(index),
            )
        });
        assert_eq!(unfound, ("links not tested".to_owned(), 0));
    }
}

#[test]
fn a_link_is_judged_by_its_status() {
    for (status, claims, bugs) in [
        (404, "links broken", 1),
        (500, "links broken", 1),
        (403, "", 0),
        (429, "links not tested", 0),
    ] {
        let found = outcome(|seen| {
            seen.visits[1] = visit(
                "/a",
                json!({ "fragments": ["café"], "links": links(&["/b", "/b#x"]) }),
            );
            answer(seen, "/b", status);
        });
        assert_eq!(found, (claims.to_owned(), bugs), "{status}");
    }
    assert_eq!(
        outcome(|seen| seen.visits[1] = visit("/a", json!({}))),
        ("links broken".to_owned(), 1)
    );
}

#[test]
fn where_every_path_has_a_page_links_are_judged_by_what_it_shows() {
    for ([first, linked, made_up, planted], links, bugs) in [
        (
            ["Home", "About", "No /made-up", "No /fencepost-planted"],
            "",
            1,
        ),
        (
            ["Home", "No /a", "No /made-up", "No /fencepost-planted"],
            "links broken, ",
            2,
        ),
        (
            ["Home", "About", "Error 1", "Error 2"],
            "links not tested, ",
            1,
        ),
        (["Home", "Home", "Home", "Home"], "links not tested, ", 1),
    ] {
        let found = outcome(|seen| {
            for (path, text) in [
                ("/", first),
                ("/a", linked),
                ("/made-up", made_up),
                ("/fencepost-planted", planted),
            ] {
                answer(seen, path, 200);
                seen.texts.insert(url(path), text.to_owned());
            }
        });
        assert_eq!(
            found,
            (format!("{links}not-found broken"), bugs),
            "{linked} {made_up}"
        );
    }
}

#[test]
fn one_cause_is_one_bug_and_a_withheld_script_is_none() {
    let everywhere = |excuses: &[&str]| {
        let defect =
            serde_json::from_value(defect("console", "$ is not defined", None, excuses)).unwrap();
        outcome(|seen| {
            let surveys = seen.visits.iter_mut().flat_map(|it| &mut it.survey);
            surveys.for_each(|it| it.defects = vec![Clone::clone(&defect)]);
        })
    };
    assert_eq!(everywhere(&[]), ("console broken".to_owned(), 1));
    assert_eq!(
        everywhere(&["not allowed"]),
        ("console not tested".to_owned(), 0)
    );
}

#[test]
fn a_page_that_could_not_be_looked_at_is_no_pass() {
    let (claims, _) = outcome(|seen| seen.visits[1].survey = Err("timed out".to_owned()));
    assert_eq!(claims.matches("not tested").count(), 5, "{claims}");
}

/// What `look` makes of the healthy site, once `oddity` has been done to it.
fn with<T>(oddity: &str, look: impl FnOnce(&SiteObservations<'_>) -> T) -> T {
    let Promise::Site(site) =
        crate::testing::promise("[[site]]; name = 'it'; devices = 'desktop'; avoid = '/out'")
    else {
        panic!("no site")
    };
    let mut seen = healthy(&site);
    seen.pages_found = 2;
    let also = |seen: &mut SiteObservations<'_>, survey| seen.visits.push(visit("/a", survey));
    for step in oddity.split(", ") {
        match step.split(' ').collect::<Vec<_>>()[..] {
            [path, "answers", status] => answer(&mut seen, path, status.parse().unwrap()),
            [path, "is", "linked"] => also(&mut seen, json!({ "links": links(&[path]) })),
            [path, "is", "an", "image"] => also(&mut seen, json!({ "deferred": links(&[path]) })),
            [path, "has", part] => {
                if let Some(Destination::Reply {
                    url: end, source, ..
                }) = seen.destinations.get_mut(&url(path))
                {
                    match (part, source.as_mut()) {
                        ("nothing", _) => *source = None,
                        ("scripts", Some(source)) => source.has_scripts = true,
                        (_, Some(source)) if !part.starts_with('/') => {
                            source.fragments.push(part.to_owned())
                        }
                        _ => *end = url(part),
                    }
                }
            }
            [path, "shows", text] => drop(seen.texts.insert(url(path), text.to_owned())),
            [path, "times", "out"] => seen.visits.push(Visit {
                survey: Err("timed out".to_owned()),
                ..visit(path, json!({}))
            }),
            [claim, "fails", "after", "a", "jump"] => seen.visits.push(Visit {
                arrival: Arrival::Jump("x".to_owned()),
                device: Device::Phone,
                ..visit(
                    "/a",
                    json!({ "defects": [defect(claim, "it is wrong", None, &[])] }),
                )
            }),
            _ => assert_eq!(step, "nothing"),
        }
    }
    look(&seen)
}

#[test]
fn each_sort_of_address_gets_its_own_verdict() {
    table(
        "nothing                                     | pass: visited 2 of 2 pages found, on desktop
         /out is linked                              | pass: on desktop
         //else.test/ is linked                      | pass: not followed: http://else.test/
         /b is linked, /b answers 404                | fail !links: answers 404, on /a; visited
         /b is linked, /b answers 404                | fail !links: / pass, /a fail
         /b is linked, /b answers 403, /made-up answers 403 | not tested ?links ?not-found: as a made-up path does
         /made-up answers 401                        | not tested ?not-found: the made-up path /made-up answers 401, which
         /made-up answers 503                        | not tested ?not-found
         /b#x is linked, /b answers 200              | fail !links: leads to no element
         /b#x is linked, /b answers 200, /b has x    | pass
         /b#x is linked, /b answers 200, /b has scripts | pass: were not checked: /b#x
         /b is linked, /b answers 200, /b times out  | not tested ?links ?anchors ?console ?overflow ?clipped: /b not tested
         /a times out                                | not tested ?anchors ?console ?overflow ?clipped: / pass, /a pass
         /b is an image, /b answers 404              | fail !console: the image /b does not load
         /b is an image, /b answers 200              | fail !console
         /b is an image, /b answers 200, /b has nothing | pass
         anchors fails after a jump                  | fail !anchors: it is wrong, on /a, on a phone
         # A made-up path is sent to the sign-in page, and so is a link.
         /made-up answers 200, /made-up has /in      | fail !not-found: redirects to /in, which answers 200
         /made-up answers 200, /made-up has /in, /b is linked, /b answers 200, /b has /in | fail ?links !not-found
         /made-up answers 200, /made-up has /a       | fail !not-found
         # A file is no page that could stand in for a missing one.
         /made-up answers 200, /made-up shows No, / shows Home, /a shows A, /b is linked, /b answers 200, /b has nothing | fail !not-found",
        |[oddity]| {
            let result = with(oddity, |seen| reported(seen.judge(&seen.bugs())));
            format!("{}; {}; {}", outline(&result), cases(&result), result.lessons.join("; "))
        },
    );
}

#[test]
fn a_real_jump_is_made_only_to_what_looks_wrong() {
    let missing = with("/a#x is linked, /b#y is linked, /b answers 200", |seen| {
        seen.missing_fragments()
    });
    assert_eq!(missing, [(url("/a"), "x".to_owned())]);

    let Promise::Site(site) = crate::testing::promise("[[site]]; name = 'it'") else {
        panic!("no site")
    };
    let mut seen = healthy(&site);
    let suspects = [
        ["café", "header"],
        ["own", "header"],
        ["unlinked", "header"],
        ["side", "nav"],
    ];
    seen.visits[1] = visit(
        "/a",
        json!({ "links": links(&["/a#own", "/a#side"]), "suspects": suspects }),
    );
    let arrivals = seen.suspect_jumps().into_iter();
    let arrivals =
        arrivals.map(|group| Vec::from_iter(group.into_iter().map(|(_, _, arrival)| arrival)));
    let jump = |fragment: &str| Arrival::Jump(fragment.to_owned());
    let expected = [
        vec![Arrival::Load("caf%C3%A9".to_owned()), jump("own")],
        vec![jump("side")],
    ];
    assert_eq!(Vec::from_iter(arrivals), expected);
}

#[test]
fn a_fault_of_the_sites_own_is_no_control() {
    let (claims, _) = outcome(|seen| {
        seen.controls[0].survey.as_mut().unwrap().defects[0].detail = "its own".to_owned();
    });
    assert_eq!(claims, "anchors not tested");
}

#[test]
fn on_a_phone_a_page_laid_out_for_a_desktop_is_a_control_too() {
    let Promise::Site(site) = crate::testing::promise("[[site]]; name = 'it'; devices = 'phone'")
    else {
        panic!("no site")
    };
    table(
        "found | pass
         missed | not tested ?overflow",
        |[control]| {
            let mut seen = healthy(&site);
            let visits = seen.visits.iter_mut().chain(&mut seen.controls);
            visits.for_each(|it| it.device = Device::Phone);
            let wide = defect("overflow", PageSurvey::DESKTOP_WIDTH, None, &[]);
            let defects = &mut seen.controls[0].survey.as_mut().unwrap().defects;
            defects.extend((control == "found").then(|| serde_json::from_value(wide).unwrap()));
            outline(&reported(seen.judge(&seen.bugs())))
        },
    );
}
