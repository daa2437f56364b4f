//! The web page, used as a browser's forms would use it.

use reqwest::Method;

use crate::client::{EMAIL, PASSWORD, Reply, Session};

async fn save(fault: &str, notes: &str) -> Reply {
    let ada = Session::with(fault).await;
    let sign_in = ada
        .anonymous(Method::POST, "/")
        .form(&[("email", EMAIL), ("password", PASSWORD)]);
    let response = sign_in.send().await.unwrap();
    assert_eq!(response.headers()["location"], "/diary");
    let cookie = response.headers()["set-cookie"]
        .to_str()
        .unwrap()
        .split(';')
        .next()
        .unwrap();
    Reply::to(
        ada.anonymous(Method::POST, "/diary")
            .header("cookie", cookie)
            .form(&[("notes", notes)]),
    )
    .await
}

#[tokio::test]
async fn the_diary_needs_a_sign_in() {
    let ada = Session::with("").await;
    assert_eq!(ada.get("/diary").await.status, 303);
    let wrong = ada
        .anonymous(Method::POST, "/")
        .form(&[("email", EMAIL), ("password", "wrong")]);
    let reply = Reply::to(wrong).await;
    assert_eq!(reply.status, 401);
    assert!(reply.text.contains("Refused: wrong email or password"));
}

#[tokio::test]
async fn the_server_checks_the_form_too() {
    let with_breaks = "aaaa\r\n".repeat(1000);
    assert_eq!(save("", &with_breaks).await.status, 201);
    assert_eq!(save("form-newlines-twice", &with_breaks).await.status, 422);
    assert_eq!(save("", &"a".repeat(5001)).await.status, 422);
    assert_eq!(
        save("form-browser-only", &"a".repeat(5001)).await.status,
        201
    );
}

#[tokio::test]
async fn notes_stay_text() {
    assert!(
        save("", "<script>{title}")
            .await
            .text
            .contains("\n&lt;script&gt;{title}</pre>")
    );
}

#[tokio::test]
async fn faults_change_the_markup() {
    let healthy = save("", "a").await.text;
    assert!(healthy.contains(r#"maxlength="5000""#));
    for (fault, markup) in [
        ("form-maxlength-one-less", r#"maxlength="4999""#),
        ("form-maxlength-one-more", r#"maxlength="5001""#),
        ("form-ignores-typing", "oninput="),
        ("heading-under-header", "scroll-margin-top: 0"),
    ] {
        assert!(save(fault, "a").await.text.contains(markup), "{fault}");
        assert!(!healthy.contains(markup), "{fault}");
    }
}
