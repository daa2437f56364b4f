//! The app's log file, with a line for each request.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::time::SystemTime;

use axum::extract::{Request, State};
use axum::http::header::AUTHORIZATION;
use axum::middleware::Next;
use axum::response::Response;

use crate::Defect;
use crate::diary::Shared;

pub(crate) struct Log(File);

impl Log {
    pub(crate) fn open(folder: &Path) -> io::Result<Self> {
        File::options()
            .create(true)
            .append(true)
            .open(folder.join("app.log"))
            .map(Self)
    }

    /// Unbuffered, so that a line can be read as soon as its request is answered.
    pub(crate) fn line(&self, text: &str) {
        let line = format!(
            "{} {text}\n",
            humantime::format_rfc3339_millis(SystemTime::now())
        );
        // A log that cannot be written is no reason to fail the request.
        let _ = (&self.0).write_all(line.as_bytes());
    }
}

pub(crate) async fn requests(State(diary): Shared, request: Request, next: Next) -> Response {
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
