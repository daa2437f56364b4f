//! Signing up, logging in, resetting a password and deleting an account.

use std::io::ErrorKind;
use std::net::SocketAddr;
use std::time::Duration;

use axum::Json;
use axum::extract::{ConnectInfo, State};
use axum::http::{HeaderMap, StatusCode};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::diary::{Diary, Shared};
use crate::refusal::{Refusal, Result};
use crate::token::LIFETIME;
use crate::users::{Credentials, Role, User, check_email, log_credentials};
use crate::{Defect, Limit};

const TIME_TO_SEND_MAIL: Duration = Duration::from_millis(50);

#[derive(Deserialize)]
pub(super) struct SignUp {
    email: String,
    password: String,
    /// Heeded only under [`Defect::MassAssignment`].
    role: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Reset {
    email: String,
}

#[derive(Deserialize)]
pub(super) struct Confirmation {
    password: String,
}

pub(super) async fn register(
    State(diary): Shared,
    Json(new): Json<SignUp>,
) -> Result<(StatusCode, Json<Value>)> {
    check_email(&new.email)?;
    diary.admit_text(Limit::Password, &new.password)?;
    log_credentials(&diary, "sign-up", &new.email, &new.password);
    let role = match new.role {
        Some(name) if diary.rules.has(Defect::MassAssignment) => Role::named(&name),
        _ => Role::Member,
    };
    let user = User::create(
        &diary.db.lock(),
        &diary.rules,
        &new.email,
        &new.password,
        role,
    )?;
    diary.record.lock().signed_up.push(user.email.clone());
    Ok((StatusCode::CREATED, session(&diary, &user)?))
}

pub(super) async fn log_in(
    State(diary): Shared,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    headers: HeaderMap,
    Json(given): Json<Credentials>,
) -> Result<Json<Value>> {
    let claimed = headers
        .get("x-forwarded-for")
        .filter(|_| diary.rules.has(Defect::AddressTrustsForwarded));
    let address = claimed.and_then(|it| it.to_str().ok()?.parse().ok());
    session(
        &diary,
        &User::log_in(&diary, &given, address.unwrap_or(peer.ip()))?,
    )
}

pub(super) fn session(diary: &Diary, user: &User) -> Result<Json<Value>> {
    let token = user.new_token(diary, LIFETIME)?;
    Ok(Json(
        json!({ "id": user.id, "email": user.email, "role": user.role, "access_token": token }),
    ))
}

/// Sends no mail: the route is here for what its answer gives away.
pub(super) async fn reset_password(
    State(diary): Shared,
    Json(reset): Json<Reset>,
) -> Result<(StatusCode, Json<Value>)> {
    check_email(&reset.email)?;
    let user = User::with_email(&diary.db.lock(), &reset.email)?;
    let mut message = "if that account exists, a mail is on its way";
    match user {
        None if diary.rules.has(Defect::ResetStatus) => return Err(Refusal::not_found()),
        None if diary.rules.has(Defect::ResetBody) => message = "there is no such account",
        Some(_) if diary.rules.has(Defect::ResetTiming) => {
            tokio::time::sleep(TIME_TO_SEND_MAIL).await
        }
        _ => {}
    }
    Ok((StatusCode::ACCEPTED, Json(json!({ "message": message }))))
}

pub(super) async fn show(user: User) -> Json<User> {
    Json(user)
}

pub(super) async fn list(State(diary): Shared, user: User) -> Result<Json<Value>> {
    if user.role != Role::Admin && !diary.rules.has(Defect::AdminOpen) {
        return Err(Refusal::new(StatusCode::FORBIDDEN, "for admins only"));
    }
    Ok(Json(json!({ "users": User::all(&diary.db.lock())? })))
}

/// No lockout applies, so a tester who has locked the logins can still clean up.
pub(super) async fn delete(
    State(diary): Shared,
    user: User,
    Json(given): Json<Confirmation>,
) -> Result<StatusCode> {
    if !user.has_password(&given.password, &diary.rules) {
        return Err(Refusal::new(StatusCode::FORBIDDEN, "wrong password"));
    }
    diary
        .db
        .lock()
        .execute("DELETE FROM users WHERE id = ?", [&user.id])?;
    if !diary.rules.has(Defect::DeleteKeepsFiles)
        && let Err(error) = tokio::fs::remove_dir_all(diary.files.join(&user.id)).await
        && error.kind() != ErrorKind::NotFound
    {
        return Err(error.into());
    }
    Ok(StatusCode::NO_CONTENT)
}
