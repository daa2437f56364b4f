//! Sends a request with some credential, and reads whether it was let in.

use fencepost_specs::{Answers, Steps};
use fencepost_verdicts::{Admission, Criteria, StepError};

use super::context::ProbeContext;
use crate::running::{CaseRun, EarlyCrash, StepOptions};

impl ProbeContext<'_> {
    /// Runs `send` in a prepared case, and reads its answer by `answers`.
    pub async fn admission(
        &self,
        case: &mut CaseRun<'_>,
        send: &Steps,
        answers: &Answers,
        options: StepOptions<'_>,
    ) -> Admission {
        let options = StepOptions {
            early_crash: EarlyCrash::Answer,
            ..options
        };
        let sent: Result<_, StepError> = async {
            let result = case.send(send, &options).await?;
            let criteria = Criteria::render(answers, &case.scope)?;
            self.notes.keep(case.evidence(&result));
            Ok(Admission::of(&result, criteria, &self.masker()))
        }
        .await;
        let admission = sent.unwrap_or_else(Admission::from);
        if admission.is_kept_out() {
            case.note_refusal();
        }
        admission
    }
}
