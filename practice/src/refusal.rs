//! The answer to a request that is not carried out.

use axum::Json;
use axum::extract::multipart::MultipartError;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use rusqlite::ffi::{SQLITE_CONSTRAINT_FOREIGNKEY, SQLITE_CONSTRAINT_UNIQUE};
use serde_json::json;

pub(crate) type Result<T, E = Refusal> = std::result::Result<T, E>;

#[derive(Debug)]
pub(crate) struct Refusal {
    pub(crate) status: StatusCode,
    pub(crate) reason: String,
}

impl Refusal {
    pub(crate) fn new(status: StatusCode, reason: impl Into<String>) -> Self {
        Self {
            status,
            reason: reason.into(),
        }
    }

    pub(crate) fn invalid(reason: &str) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, reason)
    }

    pub(crate) fn not_found() -> Self {
        Self::new(StatusCode::NOT_FOUND, "not found")
    }

    pub(crate) fn signed_out() -> Self {
        Self::new(StatusCode::UNAUTHORIZED, "a valid token is required")
    }

    /// What an unhandled exception looks like from outside.
    pub(crate) fn crash() -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "internal server error")
    }

    fn broken(cause: impl std::fmt::Display) -> Self {
        Self::new(
            StatusCode::INTERNAL_SERVER_ERROR,
            format!("storage failed: {cause}"),
        )
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.status, Json(json!({ "error": self.reason }))).into_response()
    }
}

impl From<rusqlite::Error> for Refusal {
    fn from(error: rusqlite::Error) -> Self {
        match (
            &error,
            error.sqlite_error().map(|cause| cause.extended_code.get()),
        ) {
            // A foreign key fails when the owner was deleted while this request was under way.
            (rusqlite::Error::QueryReturnedNoRows, _) | (_, Some(SQLITE_CONSTRAINT_FOREIGNKEY)) => {
                Self::not_found()
            }
            (_, Some(SQLITE_CONSTRAINT_UNIQUE)) => {
                Self::new(StatusCode::CONFLICT, "already exists")
            }
            _ => Self::broken(error),
        }
    }
}

impl From<std::io::Error> for Refusal {
    fn from(error: std::io::Error) -> Self {
        match error.kind() {
            std::io::ErrorKind::NotFound => Self::not_found(),
            _ => Self::broken(error),
        }
    }
}

impl From<MultipartError> for Refusal {
    fn from(error: MultipartError) -> Self {
        // axum calls a body that breaks off a server error, though the client is the cause.
        let status = Some(error.status()).filter(StatusCode::is_client_error);
        Self::new(status.unwrap_or(StatusCode::BAD_REQUEST), error.body_text())
    }
}
