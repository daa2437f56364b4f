//! Lets a server answer before it has taken the whole request.

use std::{pin::pin, time::Duration};

use fencepost_evidence::Answer;

use super::failure::Failure;

/// How long a server gets to finish with a request whose outcome is settled.
pub(super) const LINGER: Duration = Duration::from_secs(1);

/// Runs `upload` until `answer` has come. A failed upload is no verdict: the server may have answered
/// and hung up.
pub(super) async fn until_answered(
    upload: impl Future,
    answer: impl Future<Output = Result<Answer, Failure>>,
) -> Result<Answer, Failure> {
    let (mut upload, mut answer) = (pin!(upload), pin!(answer));
    tokio::select! {
        biased;
        answer = &mut answer => {
            if answer.as_ref().is_ok_and(|answer| answer.status < Some(300)) {
                tokio::time::timeout(LINGER, upload).await.ok();
            }
            answer
        }
        _ = &mut upload => answer.await,
    }
}
