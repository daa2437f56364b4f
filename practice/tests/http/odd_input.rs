//! Odd input gets a clean answer, unless a fault says otherwise.

use reqwest::Method;

use crate::client::{Reply, Session};

async fn post_raw(
    ada: &Session,
    path: &str,
    content_type: &str,
    body: impl Into<reqwest::Body>,
) -> u16 {
    let request = ada
        .request(Method::POST, path)
        .header("content-type", content_type);
    Reply::to(request.body(body)).await.status
}

#[tokio::test]
async fn no_json_value_crashes_any_field() {
    let ada = Session::with("").await;
    let events = format!("{}/events", ada.night().await);
    let deep = format!("{}1{}", "[".repeat(100_000), "]".repeat(100_000));
    let values = [
        r#""""#,
        r#""\u0000@\u0000""#,
        r#""\ud83d""#,
        r#""\u202e'\"<b>@İ""#,
        "NaN",
        "-Infinity",
        "1e999",
        "-0",
        "-1",
        "9223372036854775808",
        "18446744073709551616",
        "null",
        "{}",
        &deep,
    ];
    for (path, template) in [
        ("/nights", r#"{"notes":?}"#),
        ("/nights", r#"{"details":?}"#),
        ("/nights", r#"{"hours":?}"#),
        ("/nights", "?"),
        (&events, r#"{"events":[{"kind":?}]}"#),
        ("/auth/register", r#"{"email":?,"password":"long enough"}"#),
        ("/auth/register", r#"{"email":"a@b","password":?}"#),
        ("/auth/login", r#"{"email":?,"password":?}"#),
        ("/auth/reset", r#"{"email":?}"#),
    ] {
        for value in values {
            let status =
                post_raw(&ada, path, "application/json", template.replace('?', value)).await;
            assert!(
                matches!(status, 200..=202 | 400 | 401 | 409 | 422),
                "{status} for {value:.30} in {template}"
            );
        }
    }
}

#[tokio::test]
async fn odd_paths_and_queries_are_refused() {
    let ada = Session::with("").await;
    let night = ada.night().await;
    let queries = [
        "limit=0",
        "limit=-1",
        "limit=NaN",
        "limit=%00",
        "offset=18446744073709551616",
    ];
    let paths = [
        "/nights/%00",
        "/nights/%ff",
        "/nights/'",
        "/files/..%2fdiary.db/content",
    ]
    .map(String::from);
    for path in queries
        .map(|query| format!("{night}/events?{query}"))
        .into_iter()
        .chain(paths)
    {
        assert!(
            matches!(ada.get(&path).await.status, 400 | 404 | 422),
            "{path}"
        );
    }
}

#[tokio::test]
async fn odd_file_names_and_broken_forms_are_refused() {
    let ada = Session::with("").await;
    let form = |name: &[u8], end: &[u8]| {
        [
            b"--x\r\nContent-Disposition: form-data; name=\"file\"; filename=\"",
            name,
            b"\"\r\n\r\na",
            end,
        ]
        .concat()
    };
    let send = |body| post_raw(&ada, "/files", "multipart/form-data; boundary=x", body);
    let (end, long) = (b"\r\n--x--\r\n", [b'a'; 256]);
    assert_eq!(send(form("nuit d'été.txt".as_bytes(), end)).await, 201);
    for name in [
        &b""[..],
        b"..",
        b"../a",
        b"..\\a",
        b"/etc/a",
        b"a\0b",
        b"a\tb",
        b"\xed\xa0\xbd",
        &long,
    ] {
        assert!(
            matches!(send(form(name, end)).await, 400 | 422),
            "{}",
            name.escape_ascii()
        );
    }
    assert_eq!(send(form(b"unfinished", b"")).await, 400);
    assert_eq!(send(Vec::new()).await, 400);
    assert_eq!(ada.app.data().join("files").read_dir().unwrap().count(), 1);
}

#[tokio::test]
async fn faults_let_odd_input_through() {
    let ada = Session::with("odd-text-crash odd-numbers-crash files-traversal").await;
    for body in [r#"{"notes":"\u0000"}"#, r#"{"hours":18446744073709551616}"#] {
        assert_eq!(
            post_raw(&ada, "/nights", "application/json", body).await,
            500
        );
    }
    assert_eq!(
        ada.upload("../../escaped", 1).await.field("name"),
        "../../escaped"
    );
    assert!(!ada.app.data().join("escaped").exists());
}
