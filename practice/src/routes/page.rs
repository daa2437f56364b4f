//! The web page: plain HTML forms to sign in and to write notes.

use std::net::SocketAddr;

use axum::Form;
use axum::extract::{ConnectInfo, State};
use axum::http::StatusCode;
use axum::http::header::SET_COOKIE;
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum_extra::TypedHeader;
use axum_extra::headers::Cookie;
use html_escape::encode_text;
use serde::Deserialize;

use super::nights::Night;
use crate::diary::{Diary, Shared};
use crate::refusal::{Refusal, Result};
use crate::rules::Rules;
use crate::token::LIFETIME;
use crate::users::{Credentials, User};
use crate::{Defect, Limit};

const SESSION_COOKIE: &str = "diary_session";

type CookieHeader = Option<TypedHeader<Cookie>>;

#[derive(Deserialize)]
pub(super) struct Notes {
    notes: String,
}

pub(super) async fn sign_in_form() -> Html<String> {
    sign_in_page("")
}

pub(super) async fn sign_in(
    State(diary): Shared,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    Form(given): Form<Credentials>,
) -> Response {
    let user = User::log_in(&diary, &given, peer.ip());
    match user.and_then(|user| Ok(user.new_token(&diary, LIFETIME)?)) {
        Ok(token) => {
            let cookie = format!("{SESSION_COOKIE}={token}; Path=/; HttpOnly; SameSite=Strict");
            ([(SET_COOKIE, cookie)], Redirect::to("/diary")).into_response()
        }
        Err(refusal) => (refusal.status, sign_in_page(&refused(&refusal))).into_response(),
    }
}

pub(super) async fn notes_form(
    State(diary): Shared,
    cookies: CookieHeader,
) -> Result<Html<String>, Redirect> {
    Ok(diary_page(&diary.rules, &visitor(&diary, cookies)?, ""))
}

pub(super) async fn save_notes(
    State(diary): Shared,
    cookies: CookieHeader,
    Form(form): Form<Notes>,
) -> Result<(StatusCode, Html<String>), Redirect> {
    let user = visitor(&diary, cookies)?;
    let (status, outcome) = match save(&diary, &user, &form.notes) {
        Ok(night) => (StatusCode::CREATED, saved(&night)),
        Err(refusal) => (refusal.status, refused(&refusal)),
    };
    Ok((status, diary_page(&diary.rules, &user, &outcome)))
}

fn visitor(diary: &Diary, cookies: CookieHeader) -> Result<User, Redirect> {
    let user =
        cookies.and_then(|cookies| User::with_token(diary, cookies.get(SESSION_COOKIE)?).ok());
    user.ok_or_else(|| Redirect::to("/"))
}

fn save(diary: &Diary, user: &User, sent: &str) -> Result<Night> {
    // A browser counts a line break as one character, but sends it as two.
    let typed = sent.replace("\r\n", "\n");
    if !diary.rules.has(Defect::FormBrowserOnly) {
        let counted = if diary.rules.has(Defect::FormNewlinesTwice) {
            sent
        } else {
            &typed
        };
        diary.admit_text(Limit::Notes, counted)?;
    }
    Night::insert(diary, user, &typed, None, None)
}

fn saved(night: &Night) -> String {
    // HTML drops the first line break of a <pre>, which must not be one of the notes' own.
    format!(
        "<p id=\"status\">Saved</p>\n<pre id=\"stored\">\n{}</pre>",
        encode_text(&night.notes)
    )
}

fn refused(refusal: &Refusal) -> String {
    format!(
        "<p id=\"status\" role=\"alert\">Refused: {}</p>",
        encode_text(&refusal.reason)
    )
}

fn sign_in_page(outcome: &str) -> Html<String> {
    layout(
        "Sign in",
        &format!(include_str!("../../assets/sign-in.html"), outcome = outcome),
    )
}

fn diary_page(rules: &Rules, user: &User, outcome: &str) -> Html<String> {
    let under = |defect, markup| if rules.has(defect) { markup } else { "" };
    let maxlength = rules.declared(Limit::Notes)
        + u64::from(rules.has(Defect::FormMaxlengthOneMore))
        - u64::from(rules.has(Defect::FormMaxlengthOneLess));
    let content = format!(
        include_str!("../../assets/diary.html"),
        email = encode_text(&user.email),
        outcome = outcome,
        maxlength = maxlength,
        field_fault = under(Defect::FormIgnoresTyping, r#" oninput="this.value = ''""#),
        heading_fault = under(
            Defect::HeadingUnderHeader,
            r#" style="scroll-margin-top: 0""#
        ),
    );
    layout("Tonight", &content)
}

fn layout(title: &str, content: &str) -> Html<String> {
    Html(format!(
        include_str!("../../assets/layout.html"),
        title = title,
        style = include_str!("../../assets/style.css"),
        content = content,
    ))
}
