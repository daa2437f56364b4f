//! The table of routes.

mod accounts;
mod events;
mod files;
mod invites;
mod logging;
mod nights;
mod page;
mod sessions;

use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, State};
use axum::routing::{get, post, put};
use axum::{Json, Router, middleware};
use serde_json::{Value, json};

use crate::diary::{Diary, Shared};

pub(crate) fn all(diary: &Arc<Diary>) -> Router {
    let upload = post(files::upload).layer(DefaultBodyLimit::max(files::max_body(&diary.rules)));
    Router::new()
        .route("/health", get(health))
        .route("/auth/register", post(accounts::register))
        .route("/auth/login", post(accounts::log_in))
        .route("/auth/reset", post(accounts::reset_password))
        .route("/auth/logout", post(sessions::log_out))
        .route("/auth/code", post(sessions::use_code))
        .route("/me/password", put(sessions::change_password))
        .route("/me/short-token", post(sessions::short_token))
        .route("/me/codes", post(sessions::new_code))
        .route("/export", get(nights::export))
        .route("/me", get(accounts::show).delete(accounts::delete))
        .route("/admin/users", get(accounts::list))
        .route("/nights", post(nights::create).get(nights::count))
        .route(
            "/nights/{id}",
            get(nights::show).patch(nights::edit).delete(nights::delete),
        )
        .route("/nights/{id}/events", post(events::add).get(events::page))
        .route("/files", upload.get(files::list))
        .route("/files/{id}", get(files::show).delete(files::delete))
        .route("/files/{id}/content", get(files::download))
        .route("/invites", post(invites::create))
        .route("/", get(page::sign_in_form).post(page::sign_in))
        .route("/diary", get(page::notes_form).post(page::save_notes))
        .layer(middleware::from_fn_with_state(
            Arc::clone(diary),
            logging::requests,
        ))
        .with_state(Arc::clone(diary))
}

async fn health(State(diary): Shared) -> Json<Value> {
    let started = humantime::format_rfc3339_micros(diary.started).to_string();
    Json(json!({ "status": "ok", "started": started }))
}
