//! Reads the verdicts out of what a script printed.

use std::process::ExitStatus;

use crate::exit::Exit;

/// The words that make up a verdict. The rest of a line may hold ids and times, which vary.
const WORDS: [&str; 6] = ["below", "at", "above", "control", "pass", "fail"];

/// What a run of a script said, without what differs from run to run anyway.
#[derive(Debug, PartialEq)]
pub(super) struct Transcript {
    ending: Ending,
    /// How often it printed "fail".
    fails: usize,
    /// The verdict words of each line that has a verdict, sorted, as cases may finish in any order.
    verdicts: Vec<Vec<&'static str>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Ending {
    Success,
    Failure,
    /// fencepost's way of saying that it proved nothing.
    NotTested,
    Hung,
}

/// What a script made of a fault.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Reaction {
    Noticed,
    Missed,
    NotTested,
    Hung,
}

impl Transcript {
    /// `status` is none for a script that had to be stopped.
    pub fn of(status: Option<ExitStatus>, output: &str) -> Self {
        let output = console::strip_ansi_codes(output).to_lowercase();
        let ending = match status {
            None => Ending::Hung,
            Some(status) if status.success() => Ending::Success,
            Some(status)
                if status.code() == Some(Exit::Unproved as i32)
                    && output.contains("not tested") =>
            {
                Ending::NotTested
            }
            Some(_) => Ending::Failure,
        };
        let words_of = |line: &str| -> Vec<_> {
            let words = line.split(|c: char| !c.is_alphanumeric());
            let stems = words.map(|word| word.strip_suffix("ed").unwrap_or(word));
            stems
                .filter_map(|stem| WORDS.into_iter().find(|word| *word == stem))
                .collect()
        };
        let mut verdicts: Vec<_> = output.lines().map(words_of).collect();
        verdicts.retain(|words| words.contains(&"pass") || words.contains(&"fail"));
        verdicts.sort();
        Self {
            ending,
            fails: output.matches("fail").count(),
            verdicts,
        }
    }

    /// What this run made of a fault, given what the script says to a `healthy` app.
    pub fn reaction(&self, healthy: &Self) -> Reaction {
        match self.ending {
            Ending::Hung => Reaction::Hung,
            Ending::NotTested => Reaction::NotTested,
            Ending::Success if self.fails <= healthy.fails => Reaction::Missed,
            Ending::Success | Ending::Failure => Reaction::Noticed,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::process::ExitStatusExt;

    use super::*;

    fn said(code: i32, output: &str) -> Transcript {
        Transcript::of(Some(ExitStatus::from_raw(code << 8)), output)
    }

    #[test]
    fn only_verdicts_are_compared() {
        assert_eq!(
            said(0, "at: PASS 3 ms\nabove: pass id=a"),
            said(0, "above: pass id=b\nat: pass 9 ms")
        );
        assert_ne!(
            said(0, "at: pass\nabove: fail"),
            said(0, "at: fail\nabove: pass")
        );
    }

    #[test]
    fn a_fault_is_noticed_by_the_exit_code_or_by_one_more_fail() {
        let healthy = said(0, "control: fails as it should");
        for (run, reaction) in [
            (said(0, "control: fails as it should"), Reaction::Missed),
            (said(0, "above: FAIL, control: fails"), Reaction::Noticed),
            (said(3, "3 cases were wrong"), Reaction::Noticed),
            (
                said(3, "not tested: the control failed, failed"),
                Reaction::NotTested,
            ),
            (Transcript::of(None, "fail fail"), Reaction::Hung),
        ] {
            assert_eq!(run.reaction(&healthy), reaction, "{run:?}");
        }
    }
}
