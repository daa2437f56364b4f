//! Tokens, roles, lockouts and what the app gives away, healthy and with each fault.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::json;

use crate::client::{EMAIL, PASSWORD, Session};

const OTHER: &str = "grace@example.com";

#[tokio::test]
async fn forged_tokens_pass_only_their_fault() {
    for (fault, expected) in [
        ("", [200, 401, 401]),
        ("token-unverified", [200, 200, 401]),
        ("token-unsigned", [200, 401, 200]),
    ] {
        let mut ada = Session::with(fault).await;
        let real = ada.token.clone();
        let claims = real.split('.').nth(1).unwrap();
        let unsigned = format!("{}.{claims}.", URL_SAFE_NO_PAD.encode(r#"{"alg":"none"}"#));
        for (token, status) in [real.clone(), real[..real.len() - 3].to_owned(), unsigned]
            .into_iter()
            .zip(expected)
        {
            ada.token = token;
            assert_eq!(
                ada.get("/me").await.status,
                status,
                "{fault:?} {}",
                ada.token
            );
        }
    }
}

#[tokio::test]
async fn a_member_reaches_only_their_own() {
    for (faults, night_status, admin_status) in
        [("", 404, 403), ("nights-any-owner admin-open", 200, 200)]
    {
        let mut session = Session::with(faults).await;
        let night = session.night().await;
        session.token = session.sign_up(OTHER, PASSWORD).await.field("access_token");
        assert_eq!(session.get(&night).await.status, night_status);
        assert_eq!(session.get("/admin/users").await.status, admin_status);
    }
}

#[tokio::test]
async fn the_seeded_admin_lists_users() {
    let mut session = Session::with("").await;
    session.token = session
        .log_in("admin@example.com", "keeper-of-the-diary")
        .await
        .field("access_token");
    assert_eq!(
        session.get("/admin/users").await.json["users"][1]["email"],
        EMAIL
    );
}

#[tokio::test]
async fn a_role_cannot_be_chosen() {
    for (fault, role) in [("", "member"), ("mass-assignment", "admin")] {
        let body = json!({ "email": OTHER, "password": PASSWORD, "role": "admin" });
        assert_eq!(
            Session::with(fault)
                .await
                .post("/auth/register", body)
                .await
                .field("role"),
            role
        );
    }
}

#[tokio::test]
async fn the_whole_password_counts() {
    for (fault, status) in [("", 403), ("password-cut", 204)] {
        assert_eq!(
            Session::with(fault)
                .await
                .delete_account("correct guess")
                .await
                .status,
            status
        );
    }
}

#[tokio::test]
async fn a_reset_does_not_tell_who_has_an_account() {
    for (fault, alike) in [
        ("", (true, true)),
        ("reset-timing", (true, true)),
        ("reset-body", (true, false)),
        ("reset-status", (false, false)),
    ] {
        let ada = Session::with(fault).await;
        let known = ada.post("/auth/reset", json!({ "email": EMAIL })).await;
        let unknown = ada.post("/auth/reset", json!({ "email": OTHER })).await;
        assert_eq!(
            (known.status == unknown.status, known.text == unknown.text),
            alike,
            "{fault:?}"
        );
    }
}

#[tokio::test]
async fn a_lock_holds_for_its_own_email_alone() {
    for (fault, expected) in [
        ("", [429, 429, 200]),
        ("logins-right-password-passes", [200, 200, 200]),
        ("logins-case-sensitive", [429, 200, 200]),
        ("logins-locks-everybody", [429, 429, 429]),
    ] {
        let ada = Session::with(fault).await;
        ada.sign_up(OTHER, PASSWORD).await;
        for _ in 0..10 {
            ada.log_in(EMAIL, "wrong").await;
        }
        for (email, status) in [EMAIL, &EMAIL.to_uppercase(), OTHER]
            .into_iter()
            .zip(expected)
        {
            assert_eq!(
                ada.log_in(email, PASSWORD).await.status,
                status,
                "{fault:?} {email}"
            );
        }
    }
}

#[tokio::test]
async fn a_locked_attempt_does_not_count_against_the_address() {
    for (fault, right_password) in [("", 429), ("address-right-password-passes", 200)] {
        let ada = Session::with(fault).await;
        let emails = (0..15)
            .map(|_| OTHER.to_owned())
            .chain((0..21).map(|n| format!("{n}@example.com")));
        let mut statuses = Vec::new();
        for email in emails {
            statuses.push(ada.log_in(&email, "wrong").await.status);
        }
        assert_eq!(
            statuses,
            [&[401; 10][..], &[429; 5], &[401; 20], &[429]].concat()
        );
        assert_eq!(ada.log_in(EMAIL, PASSWORD).await.status, right_password);
        assert_eq!(ada.delete_account(PASSWORD).await.status, 204);
    }
}
