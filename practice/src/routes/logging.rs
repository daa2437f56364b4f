//! Writes a line of the log for each request.

use axum::extract::{Request, State};
use axum::http::header::AUTHORIZATION;
use axum::middleware::Next;
use axum::response::Response;

use crate::Defect;
use crate::diary::Shared;

pub(super) async fn requests(State(diary): Shared, request: Request, next: Next) -> Response {
    let mut line = format!("{} {}", request.method(), request.uri().path());
    if diary.rules.has(Defect::LogTokens)
        && let Some(header) = request.headers().get(AUTHORIZATION)
    {
        line = format!("{line} {header:?}");
    }
    let response = next.run(request).await;
    diary
        .log
        .line(&format!("{line} {}", response.status().as_u16()));
    response
}
