//! The lines that the target logged while a bug showed.

use std::ops::Range;

use fencepost_drivers::LogMark;

use crate::running::Runner;

/// A traceback has its cause at the end, so more of that is kept.
const FIRST_LINES: usize = 20;
const LAST_LINES: usize = 100;
const LONGEST_LINE: usize = 400;

/// The lines of `stretch`, masked, unless there are none.
pub(super) async fn read(runner: &Runner<'_>, stretch: Option<Range<LogMark>>) -> Option<String> {
    let text = match Box::pin(runner.target_log.as_ref()?.read(stretch?)).await {
        Ok(log) => log.text,
        Err(reason) => format!("fencepost could not read the log: {reason}"),
    };
    let count = text.lines().count();
    let left_out = FIRST_LINES..count.saturating_sub(LAST_LINES);
    let mut masker = runner.shared.masker.borrow_mut();
    let mut shown = String::new();
    for (index, line) in text.lines().enumerate() {
        if !left_out.contains(&index) {
            masker.learn_from_text(line);
            shown += &(masker.mask_head(line, LONGEST_LINE) + "\n");
        } else if index == left_out.start {
            shown += &format!("… {} lines are left out …\n", left_out.len());
        }
    }
    (count > 0).then_some(shown)
}
