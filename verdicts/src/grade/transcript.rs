//! Reads the verdicts out of what a script printed.

/// The exit code with which fencepost says that it proved nothing.
const UNPROVED: i32 = 3;
/// The words that make up a verdict. The rest of a line may hold ids and times, which vary.
const WORDS: [&str; 6] = ["below", "at", "above", "control", "pass", "fail"];

/// What a run of a script said, without what differs from run to run anyway.
#[derive(Debug, PartialEq)]
pub struct Transcript {
    pub(super) ending: ScriptEnding,
    /// How often it printed "fail".
    fails: usize,
    /// The verdict words of each line that has a verdict, sorted, as cases may finish in any order.
    verdicts: Vec<Vec<&'static str>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum ScriptEnding {
    Success,
    Failure,
    /// fencepost's way of saying that it proved nothing.
    NotTested,
    Hung,
}

/// What a script made of a fault.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Reaction {
    /// It failed, or printed a fail.
    Noticed,
    /// It said what it says to a healthy app.
    Missed,
    /// It said that it proved nothing.
    NotTested,
    /// It had to be stopped.
    Hung,
}

impl Transcript {
    /// Reads plain `output`. `code` is the exit code, and none for a script that had to be stopped.
    pub fn of(code: Option<i32>, output: &str) -> Self {
        let output = output.to_lowercase();
        let ending = match code {
            None => ScriptEnding::Hung,
            Some(0) => ScriptEnding::Success,
            Some(UNPROVED) if output.contains("not tested") => ScriptEnding::NotTested,
            Some(_) => ScriptEnding::Failure,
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
            ScriptEnding::Hung => Reaction::Hung,
            ScriptEnding::NotTested => Reaction::NotTested,
            ScriptEnding::Success if self.fails <= healthy.fails => Reaction::Missed,
            ScriptEnding::Success | ScriptEnding::Failure => Reaction::Noticed,
        }
    }
}

#[cfg(test)]
mod tests {

    use super::*;

    fn said(code: i32, output: &str) -> Transcript {
        Transcript::of(Some(code), output)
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
