//! The diary's entries: a night with its notes, details and hours.

use std::time::Duration;

use axum::Json;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use serde_json::{Number, Value, json};

use crate::diary::{Diary, Shared};
use crate::refusal::{Refusal, Result};
use crate::users::User;
use crate::{Defect, Flaw, Limit, store};

/// Long enough for a request to be under way when the app is stopped.
const TIME_TO_EXPORT: Duration = Duration::from_millis(800);

#[derive(Deserialize)]
pub(super) struct NightEdit {
    notes: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct NewNight {
    notes: String,
    details: Option<Value>,
    hours: Option<Number>,
}

#[derive(Serialize)]
pub(super) struct Night {
    id: String,
    pub(super) notes: String,
    details: Option<Value>,
    hours: Option<i64>,
    event_count: i64,
}

impl Night {
    /// Stores values that the caller has already admitted.
    pub(super) fn insert(
        diary: &Diary,
        user: &User,
        notes: &str,
        details: Option<&str>,
        hours: Option<i64>,
    ) -> Result<Self> {
        let notes = diary.rules.kept_text(Limit::Notes, notes);
        let details = details.map(|text| diary.rules.kept_text(Limit::Details, text));
        let id = store::new_id(&diary.db.lock())?;
        let row = (&id, &user.id, notes, details, hours);
        diary
            .db
            .lock()
            .execute("INSERT INTO nights VALUES (?, ?, ?, ?, ?)", row)?;
        Self::of(diary, user, &id)
    }

    /// Another user's night is not found, just like one that does not exist.
    pub(super) fn of(diary: &Diary, user: &User, id: &str) -> Result<Self> {
        let sql =
            "SELECT *, (SELECT count(*) FROM events WHERE night_id = nights.id) AS event_count
                   FROM nights WHERE id = ? AND (user_id = ? OR ?)";
        let wanted = (id, &user.id, diary.rules.has(Defect::NightsAnyOwner));
        let night = diary.db.lock().query_row(sql, wanted, |row| {
            let details: Option<String> = row.get("details")?;
            Ok(Self {
                id: row.get("id")?,
                notes: row.get("notes")?,
                // Details that a fault has cut are no longer JSON, and come back as text.
                details: details
                    .map(|text| serde_json::from_str(&text).unwrap_or(Value::String(text))),
                hours: row.get("hours")?,
                event_count: row.get("event_count")?,
            })
        });
        Ok(night?)
    }
}

pub(super) async fn create(
    State(diary): Shared,
    user: User,
    Json(new): Json<NewNight>,
) -> Result<(StatusCode, Json<Night>)> {
    if diary.rules.has(Defect::OddTextCrash) && new.notes.contains('\0') {
        return Err(Refusal::crash());
    }
    if diary.rules.has(Defect::LogTracebacks) {
        (diary.log).line("Traceback (most recent call last):\n  in index_night\nKeyError: 'mood'");
    }
    diary.admit_text(Limit::Notes, &new.notes)?;
    let details = new
        .details
        .map(|details| admit_details(&diary, &details))
        .transpose()?;
    let hours = new
        .hours
        .map(|hours| admit_hours(&diary, &hours))
        .transpose()?;
    let night = Night::insert(&diary, &user, &new.notes, details.as_deref(), hours)?;
    Ok((StatusCode::CREATED, Json(night)))
}

fn admit_details(diary: &Diary, details: &Value) -> Result<String> {
    diary.admit(Limit::Depth, depth(details))?;
    let compact = details.to_string();
    diary.admit_text(Limit::Details, &compact)?;
    Ok(compact)
}

/// The recursion is bounded, since the JSON parser refuses more than 127 levels.
fn depth(value: &Value) -> u64 {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

fn admit_hours(diary: &Diary, hours: &Number) -> Result<i64> {
    let unfit = || Refusal::invalid("hours must be a whole number from 0 to 24");
    let hours = match hours.as_i64() {
        Some(hours) if diary.rules.flawed(Limit::Hours, Flaw::Wraps) => i64::from(hours as i32),
        Some(hours) => hours,
        None if diary.rules.has(Defect::OddNumbersCrash) => return Err(Refusal::crash()),
        None => return Err(unfit()),
    };
    diary.admit(Limit::Hours, u64::try_from(hours).map_err(|_| unfit())?)?;
    Ok(hours)
}

pub(super) async fn count(State(diary): Shared, user: User) -> Result<Json<Value>> {
    let sql = "SELECT count(*) FROM nights WHERE user_id = ?";
    let count: i64 = diary
        .db
        .lock()
        .query_row(sql, [&user.id], |row| row.get(0))?;
    Ok(Json(json!({ "count": count })))
}

pub(super) async fn show(
    State(diary): Shared,
    user: User,
    Path(id): Path<String>,
) -> Result<Json<Night>> {
    Night::of(&diary, &user, &id).map(Json)
}

pub(super) async fn edit(
    State(diary): Shared,
    user: User,
    Path(id): Path<String>,
    Json(edit): Json<NightEdit>,
) -> Result<StatusCode> {
    let owned = Night::of(&diary, &user, &id).map(drop);
    let is_unchecked = diary.rules.has(Defect::EditAnyOwner);
    if owned.is_ok() || is_unchecked || diary.rules.has(Defect::EditRefusedTooLate) {
        diary.admit_text(Limit::Notes, &edit.notes)?;
        let row = (diary.rules.kept_text(Limit::Notes, &edit.notes), &id);
        diary
            .db
            .lock()
            .execute("UPDATE nights SET notes = ? WHERE id = ?", row)?;
    }
    if !is_unchecked {
        owned?;
    }
    Ok(StatusCode::NO_CONTENT)
}

/// The same as the count, but slow.
pub(super) async fn export(diary: Shared, user: User) -> Result<Json<Value>> {
    tokio::time::sleep(TIME_TO_EXPORT).await;
    count(diary, user).await
}

pub(super) async fn delete(
    State(diary): Shared,
    user: User,
    Path(id): Path<String>,
) -> Result<StatusCode> {
    let night = Night::of(&diary, &user, &id)?;
    diary
        .db
        .lock()
        .execute("DELETE FROM nights WHERE id = ?", [night.id])?;
    Ok(StatusCode::NO_CONTENT)
}
