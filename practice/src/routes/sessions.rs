//! The ways in which a token ends, and one-time codes that give a new one.

use std::time::Duration;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use rusqlite::OptionalExtension;
use serde::Deserialize;
use serde_json::{Value, json};

use super::accounts::session;
use crate::diary::Shared;
use crate::refusal::{Refusal, Result};
use crate::users::User;
use crate::{Defect, Limit, store};

const SHORT_LIFETIME: Duration = Duration::from_secs(3);
/// Long enough for simultaneous requests to meet in it, even on a busy machine.
const RACE_GAP: Duration = Duration::from_millis(100);

#[derive(Deserialize)]
pub(super) struct PasswordChange {
    password: String,
    new_password: String,
}

#[derive(Deserialize)]
pub(super) struct Code {
    code: String,
}

pub(super) async fn log_out(State(diary): Shared, user: User) -> Result<StatusCode> {
    if !diary.rules.has(Defect::LogoutKeepsToken) {
        let sql = "INSERT OR IGNORE INTO logouts VALUES (?, ?)";
        diary.db.lock().execute(sql, [&user.token_id, &user.id])?;
    }
    Ok(StatusCode::NO_CONTENT)
}

pub(super) async fn change_password(
    State(diary): Shared,
    user: User,
    Json(change): Json<PasswordChange>,
) -> Result<Json<Value>> {
    if !user.has_password(&change.password, &diary.rules) {
        return Err(Refusal::new(StatusCode::FORBIDDEN, "wrong password"));
    }
    diary.admit_text(Limit::Password, &change.new_password)?;
    user.set_password(&diary, &change.new_password)?;
    session(&diary, &user)
}

pub(super) async fn short_token(State(diary): Shared, user: User) -> Result<Json<Value>> {
    Ok(Json(
        json!({ "access_token": user.new_token(&diary, SHORT_LIFETIME)? }),
    ))
}

pub(super) async fn new_code(
    State(diary): Shared,
    user: User,
) -> Result<(StatusCode, Json<Value>)> {
    let db = diary.db.lock();
    let code = store::new_id(&db)?;
    db.execute("INSERT INTO codes VALUES (?, ?)", [&code, &user.id])?;
    Ok((StatusCode::CREATED, Json(json!({ "login_code": code }))))
}

pub(super) async fn use_code(
    State(diary): Shared,
    Json(Code { code }): Json<Code>,
) -> Result<Json<Value>> {
    let run = |sql| {
        diary
            .db
            .lock()
            .query_row(sql, [&code], |row| row.get::<_, String>(0))
            .optional()
    };
    let (look, take) = (
        "SELECT user_id FROM codes WHERE code = ?",
        "DELETE FROM codes WHERE code = ? RETURNING user_id",
    );
    let owner = if diary.rules.has(Defect::CodeReusable) {
        run(look)?
    } else if diary.rules.has(Defect::CodeRace) {
        let owner = run(look)?;
        tokio::time::sleep(RACE_GAP).await;
        run(take)?;
        owner
    } else {
        run(take)?
    };
    let owner = owner.ok_or_else(|| Refusal::new(StatusCode::GONE, "no such code"))?;
    let user = User::with_id(&diary.db.lock(), &owner)?;
    session(&diary, &user)
}
