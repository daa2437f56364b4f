//! What the app keeps: on the disk, across a restart, and in its record.

use std::fs;

use fencepost_practice::{App, Error, Limit, Options};
use serde_json::json;
use tempfile::TempDir;

use crate::client::{EMAIL, PASSWORD, Session, options};

#[tokio::test]
async fn a_deleted_user_leaves_no_rows_or_files() {
    for (faults, left) in [("", 0), ("delete-keeps-rows delete-keeps-files", 1)] {
        let ada = Session::with(faults).await;
        ada.add_events(&ada.night().await, 1).await;
        ada.upload("a.bin", 1).await;
        assert_eq!(ada.delete_account(PASSWORD).await.status, 204);
        assert_eq!(ada.get("/me").await.status, 401);
        let db = rusqlite::Connection::open(ada.app.data().join("diary.db")).unwrap();
        for table in ["nights", "events", "files"] {
            let rows: u8 = db
                .query_row(&format!("SELECT count(*) FROM {table}"), [], |row| {
                    row.get(0)
                })
                .unwrap();
            assert_eq!(rows, left, "{table}");
        }
        assert_eq!(
            ada.app.data().join("files").read_dir().unwrap().count(),
            usize::from(left)
        );
    }
}

#[tokio::test]
async fn the_log_holds_no_secrets() {
    for (fault, expected) in [
        ("", [true, false, false]),
        ("log-passwords", [true, true, false]),
        ("log-tokens", [true, false, true]),
    ] {
        let ada = Session::with(fault).await;
        ada.get("/me").await;
        let log = fs::read_to_string(ada.app.data().join("app.log")).unwrap();
        assert_eq!(
            [EMAIL, PASSWORD, &ada.token].map(|text| log.contains(text)),
            expected,
            "{log}"
        );
    }
}

/// Writes a night, restarts on the same data, and gives the status of reading it.
async fn read_after_restart(fault: &str) -> Result<u16, Error> {
    let data = TempDir::new().unwrap();
    let options = Options {
        data: Some(data.path().to_owned()),
        ..options(fault)
    };
    let mut ada = Session::start(options.clone()).await;
    let (night, started) = (ada.night().await, ada.get("/health").await.field("started"));
    ada.app.shutdown().await;
    ada.app = App::start(options).await?;
    assert_ne!(ada.get("/health").await.field("started"), started);
    Ok(ada.get(&night).await.status)
}

#[tokio::test]
async fn tokens_and_nights_survive_a_restart() {
    assert_eq!(read_after_restart("").await.unwrap(), 200);
    assert_eq!(
        read_after_restart("restart-loses-writes").await.unwrap(),
        404
    );
    assert!(matches!(
        read_after_restart("restart-never-returns").await,
        Err(Error::NeverReturns)
    ));
}

#[tokio::test]
async fn shutdown_removes_temporary_data() {
    let app = App::start(options("")).await.unwrap();
    let data = app.data().to_owned();
    assert!(data.join("diary.db").exists());
    app.shutdown().await;
    assert!(!data.exists());
}

#[tokio::test]
async fn a_taken_port_is_named() {
    let first = App::start(options("")).await.unwrap();
    let port = first.url().rsplit_once(':').unwrap().1.parse().unwrap();
    let error = App::start(Options {
        port,
        ..options("")
    })
    .await
    .err()
    .unwrap();
    assert_eq!(
        error.to_string(),
        format!("cannot listen on 127.0.0.1:{port}")
    );
}

#[tokio::test]
async fn the_record_has_true_sizes_and_the_users_left() {
    let ada = Session::with("notes-counts-bytes").await;
    ada.sign_up("grace@example.com", PASSWORD).await;
    ada.post("/nights", json!({ "notes": "é".repeat(5000) }))
        .await;
    ada.upload("a.bin", 123_456).await;
    for _ in 0..12 {
        ada.log_in(EMAIL, "wrong").await;
    }
    ada.delete_account(PASSWORD).await;

    let record = ada.app.record().unwrap();
    let sizes = |limit| {
        Vec::from_iter(
            record
                .sent
                .iter()
                .filter(|sent| sent.0 == limit)
                .map(|sent| sent.1),
        )
    };
    assert_eq!(sizes(Limit::Notes), [5000]);
    assert_eq!(sizes(Limit::Upload), [123_456]);
    assert_eq!(sizes(Limit::Logins), Vec::from_iter(1..=11));
    assert_eq!(record.signed_up, [EMAIL, "grace@example.com"]);
    assert_eq!(record.users_left, ["grace@example.com"]);
}
