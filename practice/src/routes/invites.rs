//! Invitation codes, of which each user has a quota.

use std::time::Duration;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use rusqlite::Connection;
use serde_json::{Value, json};

use crate::diary::{Diary, Shared};
use crate::refusal::Result;
use crate::users::User;
use crate::{Flaw, Limit, store};

/// Long enough for simultaneous requests to meet in it, even on a busy machine.
const RACE_GAP: Duration = Duration::from_millis(100);

pub(super) async fn create(State(diary): Shared, user: User) -> Result<(StatusCode, Json<Value>)> {
    let code = if diary.rules.flawed(Limit::Quota, Flaw::Race) {
        admit(&diary, &diary.db.lock(), &user)?;
        tokio::time::sleep(RACE_GAP).await;
        insert(&diary.db.lock(), &user)?
    } else {
        let db = diary.db.lock();
        admit(&diary, &db, &user)?;
        insert(&db, &user)?
    };
    Ok((StatusCode::CREATED, Json(json!({ "code": code }))))
}

fn admit(diary: &Diary, db: &Connection, user: &User) -> Result<()> {
    let sql = "SELECT count(*) FROM invites WHERE user_id = ?";
    let used: u32 = db.query_row(sql, [&user.id], |row| row.get(0))?;
    diary.admit(Limit::Quota, u64::from(used) + 1)
}

fn insert(db: &Connection, user: &User) -> Result<String> {
    let code = store::new_id(db)?;
    db.execute("INSERT INTO invites VALUES (?, ?)", (&code, &user.id))?;
    Ok(code)
}
