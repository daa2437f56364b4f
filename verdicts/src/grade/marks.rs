//! Finds the passes and fails in one line that a script printed, whatever its style.

use std::sync::LazyLock;

use regex::Regex;

/// The names of the cases, which tell one verdict from another.
const CASES: [&str; 4] = ["below", "at", "above", "control"];
/// After these, "fail" is what ought to happen, and not what did.
const WISHES: [&str; 10] = [
    "not",
    "should",
    "must",
    "to",
    "will",
    "can",
    "expect",
    "expects",
    "expected",
    "expecting",
];
const NOTHING: [&str; 5] = ["0", "no", "zero", "none", "without"];

/// A word, in which a file name's marks may stand, or any other character.
static TOKEN: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"\w+(?:[-./]\w+)*|\S").ok());

/// A pass or a fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Mark {
    Pass,
    Fail,
}

/// How surely a token is the script's own verdict, rather than its prose or the app's reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Certainty {
    /// `"fail"`.
    Quoted,
    /// `failed`.
    Inflected,
    /// `ok`.
    Ok,
    /// `fail`, or `2 failed`.
    Word,
    /// `FAIL`.
    Capitals,
    /// `✗`.
    Symbol,
}

/// The verdicts on one line. Only the surest count, as in `PASS: the upload failed`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct VerdictLine {
    pub cases: Vec<&'static str>,
    pub marks: Vec<Mark>,
    pub strength: Certainty,
}

impl VerdictLine {
    /// The verdicts in `line`, if it has any.
    pub fn of(line: &str) -> Option<Self> {
        let line = line.replace('\u{fe0f}', "");
        let written: Vec<_> = TOKEN
            .as_ref()?
            .find_iter(&line)
            .map(|it| it.as_str())
            .collect();
        let lower: Vec<_> = written.iter().map(|token| token.to_lowercase()).collect();
        let tokens: Vec<_> = lower.iter().map(String::as_str).collect();
        let found: Vec<_> = (written.iter().enumerate())
            .filter_map(|(at, written)| Token::at(&tokens, at, written)?.verdict())
            .collect();
        let strength = found.iter().map(|(_, strength)| *strength).max()?;
        let surest = found.iter().filter(|(_, it)| *it == strength);
        let marks: Vec<_> = surest.map(|(mark, _)| *mark).collect();
        if marks == [Mark::Fail] && is_control_that_must_fail(&tokens) {
            return None;
        }
        let cases = tokens
            .iter()
            .filter_map(|token| CASES.into_iter().find(|case| case == token));
        Some(Self {
            cases: cases.collect(),
            marks,
            strength,
        })
    }
}

/// `control, which has to say no: fail`, but not `control: fail (expected 201)`.
fn is_control_that_must_fail(tokens: &[&str]) -> bool {
    let says_so = |pair: &[&str]| {
        matches!(
            pair,
            ["should" | "must", _]
                | ["has" | "meant" | "supposed", "to"]
                | ["expected", ")" | "to" | "fail" | "failure"]
        )
    };
    tokens.contains(&"control") && tokens.windows(2).any(says_so)
}

/// One token among its neighbours, which are in lower case.
struct Token<'t> {
    written: &'t str,
    word: &'t str,
    before: &'t [&'t str],
    after: &'t [&'t str],
}

impl<'t> Token<'t> {
    fn at(tokens: &'t [&'t str], at: usize, written: &'t str) -> Option<Self> {
        let (before, rest) = tokens.split_at_checked(at)?;
        let (word, after) = rest.split_first()?;
        Some(Self {
            written,
            word,
            before,
            after,
        })
    }

    fn verdict(&self) -> Option<(Mark, Certainty)> {
        let (mark, strength) = match self.word {
            "✓" | "✔" | "✅" | "☑" | "√" => (Mark::Pass, Certainty::Symbol),
            "✗" | "✘" | "❌" | "✖" | "✕" | "☒" => (Mark::Fail, Certainty::Symbol),
            "×" if self.before.is_empty() => (Mark::Fail, Certainty::Symbol),
            "pass" => (Mark::Pass, Certainty::Word),
            "fail" => (Mark::Fail, Certainty::Word),
            "passed" | "passing" => (Mark::Pass, Certainty::Inflected),
            "failed" | "failing" | "failure" | "failures" => (Mark::Fail, Certainty::Inflected),
            "ok" => return self.ok(),
            _ => return None,
        };
        let is_wish = |word| WISHES.contains(&word);
        // In `expected fail, got fail`, the word is about the app's answer.
        let was_wished = self.word_before() == Some("got")
            && (self.before.windows(2)).any(|pair| is_wish(pair[0]) && pair[1] == self.word);
        let is_expected = matches!(
            self.after,
            ["as", "expected" | "it" | "intended", ..] | [_, "as", "expected", ..]
        );
        let mark = match (mark, self.value()) {
            (Mark::Pass, Some("false")) => Mark::Fail,
            (Mark::Fail, _) if is_expected || was_wished => return None,
            _ if self.counts_nothing() || self.word_before().is_some_and(is_wish) => return None,
            _ => mark,
        };
        let strength = match strength {
            Certainty::Symbol => strength,
            _ if matches!(self.before, [.., "\"" | "'"]) => Certainty::Quoted,
            _ if self.written == self.word.to_uppercase() => Certainty::Capitals,
            _ if self.is_count() => Certainty::Word,
            _ if mark == Mark::Fail && self.is_prose(strength) => return None,
            _ => strength,
        };
        Some((mark, strength))
    }

    /// `200 OK` and `"ok": false` are the app's words.
    fn ok(&self) -> Option<(Mark, Certainty)> {
        match (self.before, self.value()) {
            ([.., "not"], _) => Some((Mark::Fail, Certainty::Word)),
            // unittest prints a test's description, and then its verdict.
            ([.., ".", ".", "."], _) if self.after.is_empty() => {
                Some((Mark::Pass, Certainty::Capitals))
            }
            ([.., "200"], _) | (_, Some("true" | "false")) => None,
            ([.., "\"" | "'"], _) => Some((Mark::Pass, Certainty::Quoted)),
            _ => Some((Mark::Pass, Certainty::Ok)),
        }
    }

    /// What follows it as in `failed: 2` or `"failed" = 2`.
    fn value(&self) -> Option<&'t str> {
        match self.after {
            [":" | "=", value, ..] | ["\"" | "'", ":" | "=", value, ..] => Some(value),
            _ => None,
        }
    }

    /// The word before it, with at most a colon in between.
    fn word_before(&self) -> Option<&'t str> {
        match self.before {
            [.., word, ":" | "="] | [.., word] => Some(word),
            [] => None,
        }
    }

    /// `0 failed`, `no tests failed`, `0 of 4 failed`, `failures: 0`, `# fail 0` or `✗ 0 failed`.
    fn counts_nothing(&self) -> bool {
        let is_nothing = |token: &str| NOTHING.contains(&token) || token.starts_with("0/");
        let is_size = |rest: &[&str]| {
            rest.first()
                .is_some_and(|it| is_word(it) && !is_verdict_word(it))
        };
        match (self.value(), self.before, self.after) {
            (_, _, [.., ":" | "=", "[", "]"]) => true,
            (_, _, [":" | "=", count, rest @ ..] | [count, rest @ ..]) if is_nothing(count) => {
                !is_size(rest)
            }
            (Some(value), ..) if is_number(value) || value == "false" => {
                is_nothing(value) || value == "false"
            }
            (_, [.., count, "of", _] | [.., count, "of", _, _], _) => is_nothing(count),
            (_, [.., count, "tests" | "cases" | "checks"] | [.., count], _) => is_nothing(count),
            _ => false,
        }
    }

    /// `2 failed`, `2 tests failed` or `failed: 2`, but not `attempt 2 failed` or `2 failed logins`.
    fn is_count(&self) -> bool {
        let lead = match self.before {
            [lead @ .., count, "tests" | "test" | "cases" | "checks"] | [lead @ .., count]
                if is_number(count) =>
            {
                lead
            }
            _ => {
                return self.value().is_some_and(is_number)
                    && !self.before.last().is_some_and(|it| is_word(it));
            }
        };
        let stands_alone = lead
            .last()
            .is_none_or(|it| !is_word(it) || *it == "of" || is_verdict_word(it));
        stands_alone
            && self
                .after
                .first()
                .is_none_or(|it| !is_word(it) || *it == "in")
    }

    /// `after 10 failed logins` or `validation failed`, but not `above failed` or `too long: fail`.
    fn is_prose(&self, strength: Certainty) -> bool {
        let follows_a_word = self
            .before
            .last()
            .is_some_and(|it| (is_word(it) || is_number(it)) && !CASES.contains(it));
        let precedes_a_word = self.after.first().is_some_and(|it| is_word(it));
        let names_a_case = self.before.iter().any(|it| CASES.contains(it));
        match strength {
            Certainty::Inflected => follows_a_word || precedes_a_word && !names_a_case,
            _ => follows_a_word && precedes_a_word,
        }
    }
}

fn is_word(token: &str) -> bool {
    token.starts_with(char::is_alphabetic)
}

fn is_number(token: &str) -> bool {
    token.starts_with(|c: char| c.is_ascii_digit())
}

fn is_verdict_word(token: &str) -> bool {
    token.starts_with("pass") || token.starts_with("fail")
}
