//! What happened during a night: written in batches, read in pages.

use std::num::IntErrorKind;

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};

use super::nights::Night;
use crate::diary::{Diary, Shared};
use crate::refusal::{Refusal, Result};
use crate::users::User;
use crate::{Flaw, Limit};

const DEFAULT_PAGE: u64 = 50;

#[derive(Deserialize, Serialize)]
struct DiaryEvent {
    kind: String,
}

#[derive(Deserialize, Serialize)]
pub(super) struct Events {
    events: Vec<DiaryEvent>,
}

#[derive(Deserialize)]
pub(super) struct Paging {
    /// Text, because a number of any size is cut to the largest page.
    limit: Option<String>,
    #[serde(default)]
    offset: u32,
}

pub(super) async fn add(
    State(diary): Shared,
    user: User,
    Path(id): Path<String>,
    Json(Events { events }): Json<Events>,
) -> Result<(StatusCode, Json<Night>)> {
    Night::of(&diary, &user, &id)?;
    let verdict = diary.admit(Limit::Events, events.len() as u64);
    let kept = match verdict {
        Ok(()) => diary.rules.kept(Limit::Events),
        Err(_) if diary.rules.flawed(Limit::Events, Flaw::HalfBatch) => events.len() / 2,
        Err(_) => 0,
    };
    insert(&diary, &id, events.iter().take(kept))?;
    verdict?;
    Ok((StatusCode::CREATED, Json(Night::of(&diary, &user, &id)?)))
}

fn insert<'a>(
    diary: &Diary,
    night_id: &str,
    events: impl Iterator<Item = &'a DiaryEvent>,
) -> rusqlite::Result<()> {
    let mut db = diary.db.lock();
    let batch = db.transaction()?;
    for event in events {
        batch
            .prepare_cached("INSERT INTO events VALUES (?, ?)")?
            .execute((night_id, &event.kind))?;
    }
    batch.commit()
}

pub(super) async fn page(
    State(diary): Shared,
    user: User,
    Path(id): Path<String>,
    Query(paging): Query<Paging>,
) -> Result<Json<Events>> {
    Night::of(&diary, &user, &id)?;
    let asked = paging
        .limit
        .as_deref()
        .map_or(Ok(DEFAULT_PAGE), page_size)?;
    let size = match diary.admit(Limit::Page, asked) {
        Ok(()) => asked,
        Err(crash) if crash.status.is_server_error() => return Err(crash),
        Err(_) => diary.rules.edge(Limit::Page),
    };
    let size = usize::try_from(size)
        .unwrap_or(usize::MAX)
        .min(diary.rules.kept(Limit::Page));
    let db = diary.db.lock();
    let mut query =
        db.prepare("SELECT kind FROM events WHERE night_id = ? ORDER BY rowid LIMIT -1 OFFSET ?")?;
    let rows = query.query_map((id, paging.offset), |row| {
        Ok(DiaryEvent { kind: row.get(0)? })
    })?;
    let events = rows.take(size).collect::<rusqlite::Result<_>>()?;
    Ok(Json(Events { events }))
}

fn page_size(text: &str) -> Result<u64> {
    match text.parse() {
        Ok(size @ 1..) => Ok(size),
        Err(error) if *error.kind() == IntErrorKind::PosOverflow => Ok(u64::MAX),
        _ => Err(Refusal::invalid(
            "limit must be a whole number of at least 1",
        )),
    }
}
