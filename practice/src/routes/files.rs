//! Uploaded files, streamed to and from `files/<user's id>/<file's id>`.
//!
//! A file's name is never part of its path, so not even a fault writes outside the data folder.

use std::io;
use std::path::PathBuf;

use axum::Json;
use axum::body::Body;
use axum::extract::multipart::Field;
use axum::extract::{Multipart, Path, State};
use axum::http::header::{CONTENT_LENGTH, CONTENT_TYPE};
use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use rusqlite::Row;
use serde::Serialize;
use serde_json::{Value, json};
use tempfile::{NamedTempFile, TempPath};
use tokio::io::AsyncWriteExt;
use tokio_util::io::ReaderStream;

use crate::diary::{Diary, Shared};
use crate::refusal::{Refusal, Result};
use crate::rules::Rules;
use crate::users::User;
use crate::{Defect, Flaw, Limit, store};

const MAX_NAME_BYTES: usize = 255;
const DOWNLOAD_CHUNK: usize = 256 * 1024;

#[derive(Serialize)]
pub(super) struct StoredFile {
    id: String,
    name: String,
    size: i64,
}

impl StoredFile {
    fn of(diary: &Diary, user: &User, id: &str) -> Result<Self> {
        let sql = "SELECT * FROM files WHERE id = ? AND user_id = ?";
        Ok(diary
            .db
            .lock()
            .query_row(sql, (id, &user.id), Self::from_row)?)
    }

    fn from_row(row: &Row<'_>) -> rusqlite::Result<Self> {
        Ok(Self {
            id: row.get("id")?,
            name: row.get("name")?,
            size: row.get("size")?,
        })
    }

    fn path(&self, diary: &Diary, user: &User) -> PathBuf {
        diary.files.join(&user.id).join(&self.id)
    }
}

/// How much of an upload's body is read before the app gives up on it. A file that is too large is
/// still read to its end, since many clients lose an answer that comes while they are sending.
pub(super) fn max_body(rules: &Rules) -> usize {
    let most = rules
        .declared(Limit::Upload)
        .saturating_mul(8)
        .max(64_000_000);
    usize::try_from(most).unwrap_or(usize::MAX)
}

pub(super) async fn upload(
    State(diary): Shared,
    user: User,
    headers: HeaderMap,
    mut form: Multipart,
) -> Result<(StatusCode, Json<StoredFile>)> {
    let unchecked = diary.rules.flawed(Limit::Upload, Flaw::TrustsLength)
        && !headers.contains_key(CONTENT_LENGTH);
    let room = if unchecked {
        u64::MAX
    } else {
        diary.rules.edge(Limit::Upload)
    };
    let room = room.min(diary.rules.kept(Limit::Upload) as u64);

    let mut received = None;
    while let Some(field) = form.next_field().await? {
        if field.name() == Some("file") && received.is_none() {
            let name = field.file_name().unwrap_or_default().to_owned();
            received = Some((name, receive(&diary, field, room).await?));
        }
    }
    let (name, (content, sent)) =
        received.ok_or_else(|| Refusal::invalid("a field named file is required"))?;
    check_name(&name, &diary.rules)?;

    match diary.admit(Limit::Upload, sent) {
        Err(refusal) if !unchecked => {
            if diary.rules.flawed(Limit::Upload, Flaw::HalfFile) {
                keep(&diary, &user, &name, content)?;
            }
            Err(refusal)
        }
        _ => Ok((
            StatusCode::CREATED,
            Json(keep(&diary, &user, &name, content)?),
        )),
    }
}

/// Writes at most `room` bytes to a file that vanishes unless it is kept, and counts all of them.
async fn receive(diary: &Diary, mut field: Field<'_>, room: u64) -> Result<(TempPath, u64)> {
    let (file, path) = NamedTempFile::new_in(&diary.files)?.into_parts();
    let mut file = tokio::fs::File::from_std(file);
    let mut sent = 0;
    while let Some(mut chunk) = field.chunk().await? {
        let left = usize::try_from(room.saturating_sub(sent)).unwrap_or(usize::MAX);
        sent += chunk.len() as u64;
        chunk.truncate(left);
        file.write_all(&chunk).await?;
    }
    file.flush().await?;
    Ok((path, sent))
}

fn check_name(name: &str, rules: &Rules) -> Result<()> {
    let is_path = name.contains(['/', '\\']) || name.contains("..");
    let is_odd = name.is_empty() || name.len() > MAX_NAME_BYTES || name.contains(char::is_control);
    if is_odd || is_path && !rules.has(Defect::FilesTraversal) {
        return Err(Refusal::invalid(
            "the file needs a plain name of at most 255 bytes",
        ));
    }
    Ok(())
}

fn keep(diary: &Diary, user: &User, name: &str, content: TempPath) -> Result<StoredFile> {
    let size = i64::try_from(content.metadata()?.len()).unwrap_or(i64::MAX);
    // The lock is held to the end, so that the user cannot be deleted between row and file.
    let mut db = diary.db.lock();
    let change = db.transaction()?;
    let row = (store::new_id(&change)?, &user.id, name, size);
    let file = change.query_row(
        "INSERT INTO files VALUES (?, ?, ?, ?) RETURNING *",
        row,
        StoredFile::from_row,
    )?;
    std::fs::create_dir_all(diary.files.join(&user.id))?;
    content
        .persist(file.path(diary, user))
        .map_err(io::Error::from)?;
    change.commit()?;
    Ok(file)
}

pub(super) async fn list(State(diary): Shared, user: User) -> Result<Json<Value>> {
    let db = diary.db.lock();
    let mut query = db.prepare("SELECT * FROM files WHERE user_id = ? ORDER BY rowid")?;
    let files: Vec<StoredFile> = query
        .query_map([&user.id], StoredFile::from_row)?
        .collect::<rusqlite::Result<_>>()?;
    Ok(Json(json!({ "files": files })))
}

pub(super) async fn show(
    State(diary): Shared,
    user: User,
    Path(id): Path<String>,
) -> Result<Json<StoredFile>> {
    StoredFile::of(&diary, &user, &id).map(Json)
}

pub(super) async fn download(
    State(diary): Shared,
    user: User,
    Path(id): Path<String>,
) -> Result<impl IntoResponse> {
    let path = StoredFile::of(&diary, &user, &id)?.path(&diary, &user);
    let content = ReaderStream::with_capacity(tokio::fs::File::open(path).await?, DOWNLOAD_CHUNK);
    Ok((
        [(CONTENT_TYPE, "application/octet-stream")],
        Body::from_stream(content),
    ))
}

pub(super) async fn delete(
    State(diary): Shared,
    user: User,
    Path(id): Path<String>,
) -> Result<StatusCode> {
    let file = StoredFile::of(&diary, &user, &id)?;
    diary
        .db
        .lock()
        .execute("DELETE FROM files WHERE id = ?", [&file.id])?;
    tokio::fs::remove_file(file.path(&diary, &user)).await?;
    Ok(StatusCode::NO_CONTENT)
}
