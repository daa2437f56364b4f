//! Each limit has its promised edge, and each of its faults moves it as described.

use std::io;

use clap::ValueEnum;
use fencepost_practice::{Fault, Flaw, Limit};
use futures_util::{future, stream};
use reqwest::Body;
use reqwest::multipart::Part;
use serde_json::json;

use crate::client::{EMAIL, MAX_UPLOAD, Session, options};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Answer {
    Accepted,
    Refused,
    Crashed,
}

/// Sends one value of this size. For a count of attempts, sizes must come as 1, 2, 3...
async fn try_size(ada: &Session, limit: Limit, size: usize) -> Answer {
    let text = |length| "a".repeat(length);
    let night = |body| ada.post("/nights", body);
    let email = format!("{size}@example.com");
    let reply = match limit {
        Limit::Notes => night(json!({ "notes": text(size) })).await,
        Limit::Details => night(json!({ "details": text(size - 2) })).await,
        Limit::Depth => {
            night(json!({ "details": (0..size).fold(json!(1), |inner, _| json!({ "a": inner })) }))
                .await
        }
        Limit::Hours => night(json!({ "hours": size })).await,
        Limit::Events => ada.add_events(&ada.night().await, size).await,
        Limit::Upload => ada.upload("a.bin", size).await,
        Limit::Password => ada.sign_up(&email, &text(size)).await,
        Limit::Logins => ada.log_in(EMAIL, "wrong").await,
        Limit::Address => ada.log_in(&email, "wrong").await,
        Limit::Quota => ada.post("/invites", json!({})).await,
        Limit::Page => {
            let night = ada.night().await;
            ada.add_events(&night, 210).await;
            ada.get(&format!("{night}/events?limit={size}")).await
        }
    };
    match (limit, reply.status) {
        (Limit::Page, 200) if reply.json["events"].as_array().unwrap().len() < size => {
            Answer::Refused
        }
        (_, 200 | 201) | (Limit::Logins | Limit::Address, 401) => Answer::Accepted,
        (Limit::Logins | Limit::Address | Limit::Quota, 429) | (Limit::Upload, 413) | (_, 422) => {
            Answer::Refused
        }
        (_, 500) => Answer::Crashed,
        (_, status) => panic!("{limit:?} at {size}: {status} {}", reply.text),
    }
}

/// The answers from one below the declared bound to two above it.
async fn around_the_bound(limit: Limit, flaw: Option<Flaw>) -> Vec<Answer> {
    let fault = flaw
        .map(|flaw| Fault::Limit(limit, flaw).to_string())
        .unwrap_or_default();
    let ada = Session::with(&fault).await;
    let bound = limit.declared(&options("")) as usize;
    let mut sizes = Vec::from_iter(bound - 1..=bound + 2);
    match limit {
        Limit::Password => sizes = Vec::from_iter((bound - 2..=bound + 1).rev()),
        Limit::Logins | Limit::Address | Limit::Quota => sizes = Vec::from_iter(1..=bound + 2),
        _ => {}
    }
    let mut answers = Vec::new();
    for size in sizes {
        answers.push(try_size(&ada, limit, size).await);
    }
    answers.split_off(answers.len() - 4)
}

#[tokio::test]
async fn every_limit_has_its_edge_and_the_common_faults() {
    use Answer::*;
    for &limit in Limit::value_variants() {
        let (tighter, looser) = match limit {
            Limit::Password => (Flaw::OneMore, Flaw::OneLess),
            _ => (Flaw::OneLess, Flaw::OneMore),
        };
        for (flaw, expected) in [
            (None, [Accepted, Accepted, Refused, Refused]),
            (Some(tighter), [Accepted, Refused, Refused, Refused]),
            (Some(looser), [Accepted, Accepted, Accepted, Refused]),
            (Some(Flaw::Unenforced), [Accepted; 4]),
            (Some(Flaw::Crash), [Accepted, Accepted, Crashed, Crashed]),
        ] {
            assert_eq!(
                around_the_bound(limit, flaw).await,
                expected,
                "{limit:?} {flaw:?}"
            );
        }
    }
}

#[tokio::test]
async fn a_wrong_unit_shows_in_wide_text() {
    let email = "wide@example.com";
    for (fault, path, body, healthy, faulty) in [
        (
            "notes-counts-bytes",
            "/nights",
            json!({ "notes": "é".repeat(2501) }),
            201,
            422,
        ),
        (
            "notes-counts-utf16",
            "/nights",
            json!({ "notes": "😴".repeat(2501) }),
            201,
            422,
        ),
        (
            "details-counts-chars",
            "/nights",
            json!({ "details": "é".repeat(5000) }),
            422,
            201,
        ),
        (
            "hours-wraps",
            "/nights",
            json!({ "hours": (1_u64 << 32) + 8 }),
            422,
            201,
        ),
        (
            "password-counts-bytes",
            "/auth/register",
            json!({ "email": email, "password": "ééééé" }),
            422,
            201,
        ),
    ] {
        for (fault, status) in [("", healthy), (fault, faulty)] {
            let reply = Session::with(fault).await.post(path, body.clone()).await;
            assert_eq!(reply.status, status, "{fault:?} {}", reply.text);
        }
    }
}

#[tokio::test]
async fn binary_prefixes_move_the_edge() {
    for (fault, limit, edge) in [
        ("details-counts-kib", Limit::Details, 10_240),
        ("upload-counts-mib", Limit::Upload, 104_857),
    ] {
        let ada = Session::with(fault).await;
        assert_eq!(try_size(&ada, limit, edge).await, Answer::Accepted);
        assert_eq!(try_size(&ada, limit, edge + 1).await, Answer::Refused);
    }
}

#[tokio::test]
async fn a_cut_shows_only_on_reading_back() {
    let cuts = "notes-cut details-cut events-cut upload-cut page-cut";
    for (faults, expected) in [
        ("", [5000, 5000, 500, 200, MAX_UPLOAD]),
        (cuts, [2048, 4096, 256, 100, MAX_UPLOAD / 2]),
    ] {
        let ada = Session::with(faults).await;
        let text = "a".repeat(5000);
        let night = ada
            .post("/nights", json!({ "notes": text, "details": text }))
            .await;
        let night = format!("/nights/{}", night.field("id"));
        ada.add_events(&night, 500).await;
        let file = ada.upload("a.bin", MAX_UPLOAD).await.field("id");
        let stored = ada.get(&night).await;
        let page = ada
            .get(&format!("{night}/events?limit=18446744073709551617"))
            .await;
        let kept = [
            stored.field("notes").len(),
            stored.field("details").len(),
            stored.json["event_count"].as_u64().unwrap() as usize,
            page.json["events"].as_array().unwrap().len(),
            ada.get(&format!("/files/{file}/content")).await.text.len(),
        ];
        assert_eq!(kept, expected);
    }
}

#[tokio::test]
async fn a_refusal_keeps_nothing_unless_a_fault_does() {
    for (faults, events, files) in [("", 0, 0), ("events-half-batch upload-half-file", 250, 1)] {
        let ada = Session::with(faults).await;
        let night = ada.night().await;
        assert_eq!(ada.add_events(&night, 501).await.status, 422);
        assert_eq!(ada.upload("a.bin", 30 * MAX_UPLOAD).await.status, 413);
        assert_eq!(ada.get(&night).await.json["event_count"], events);
        assert_eq!(
            ada.get("/files").await.json["files"]
                .as_array()
                .unwrap()
                .len(),
            files
        );
        assert_eq!(
            ada.app.data().join("files").read_dir().unwrap().count(),
            files
        );
    }
}

#[tokio::test]
async fn a_chunked_upload_is_held_to_the_limit() {
    for (fault, size, status) in [
        ("", MAX_UPLOAD, 201),
        ("", MAX_UPLOAD + 1, 413),
        ("upload-trusts-length", MAX_UPLOAD + 1, 201),
    ] {
        let ada = Session::with(fault).await;
        let chunks = stream::iter([io::Result::Ok(vec![b'a'; size - 1]), Ok(vec![b'a'])]);
        let part = Part::stream(Body::wrap_stream(chunks)).file_name("a.bin");
        assert_eq!(ada.upload_part(part).await.status, status);
        assert_eq!(ada.upload("a.bin", MAX_UPLOAD + 1).await.status, 413);
    }
}

#[tokio::test]
async fn simultaneous_requests_overshoot_only_a_racy_quota() {
    for (fault, expected) in [("", 5..=5), ("quota-race", 6..=12)] {
        let ada = Session::with(fault).await;
        let replies = future::join_all((0..12).map(|_| ada.post("/invites", json!({})))).await;
        let allowed = replies.iter().filter(|reply| reply.status == 201).count();
        assert!(expected.contains(&allowed), "{fault:?} allowed {allowed}");
    }
}
