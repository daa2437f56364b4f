//! The assertion language. This module reads and prints it; judging is the engine's job.

use std::{fmt, ops::RangeInclusive, sync::Arc, time::Duration};

use itertools::Itertools;
use regex::Regex;
use rust_decimal::Decimal;
use serde_json_path::JsonPath;

use crate::{
    Value,
    read::{Content, KeySet, Node, Pairs, Read, Reader, Table, keys, nearest},
};

pub(crate) const CLAUSE_KEYS: KeySet = keys! { "clauses":
    /// The HTTP status or exit code: 422, [400, 422] or "4xx".
    status: OneOrMany(&Status),
    /// The trimmed text is this.
    text: Text,
    /// It has this in it, or each of these.
    contains: Any,
    /// It does not have this in it, nor any of these.
    lacks: Any,
    /// This regex finds a match in it.
    matches: Text,
    /// What each JSONPath must find: a value, or a table of tests.
    json: Named(&Either(&[Table(&MATCHER_KEYS), Any])),
    /// What each header must be: a value, or a table of tests.
    headers: Named(&Either(&[Table(&MATCHER_KEYS), Any])),
    /// The page's errors and failed requests during the step: [] for none, or a table of tests.
    console: Either(&[Table(&MATCHER_KEYS), Any]),
    /// The page's address afterwards: a path, a URL or a table of tests.
    url: Either(&[Table(&MATCHER_KEYS), Text]),
    /// The answer comes in this time.
    within: Duration,
};

const MATCHER_KEYS: KeySet = keys! { "matcher":
    /// It is this.
    equals: Any,
    /// It is a number no smaller than this.
    min: Number,
    /// It is a number no larger than this.
    max: Number,
    /// It has this many characters, items or keys.
    length: Number,
    /// It has this in it, or each of these.
    contains: Any,
    /// It does not have this in it, nor any of these.
    lacks: Any,
    /// This regex finds a match in it.
    matches: Text,
    /// Whether it is there.
    exists: Flag,
};

/// Alternatives, of which one must hold; each is a list of clauses, of which all must.
#[derive(Clone, Debug)]
pub struct Expectation(pub Arc<[Vec<Clause>]>);

/// One thing that can be said of an answer.
#[derive(Clone, Debug)]
pub enum Clause {
    /// The driver classed it as a success.
    Succeeded,
    /// Its HTTP status or exit code is among these.
    Status(Statuses),
    /// It came in time.
    Within(Duration),
    /// A part of it passes a test.
    Content(Subject, Test),
}

/// HTTP statuses or exit codes.
#[derive(Clone, Debug)]
pub struct Statuses(Vec<RangeInclusive<i32>>, Author);

/// Who chose some statuses.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Author {
    Spec,
    Driver,
}

/// The part of an answer that a clause looks at.
#[derive(Clone, Debug)]
pub enum Subject {
    /// Its trimmed text.
    Text,
    /// What a JSONPath finds.
    Json(Path),
    /// A header.
    Header(String),
    /// The list of a page's errors and failed requests during the step.
    Console,
    /// A page's address.
    Url,
}

/// What is asked of a value.
#[derive(Clone, Debug)]
pub enum Test {
    /// It is this.
    Equals(Value),
    /// It is a number no smaller than this.
    Min(f64),
    /// It is a number no larger than this.
    Max(f64),
    /// The same as `Min`, for a bound with more digits than a float keeps.
    LongMin(Decimal),
    /// The same as `Max`, for such a bound.
    LongMax(Decimal),
    /// It has this many characters, items or keys.
    Length(u64),
    /// It has this in it.
    Contains(Value),
    /// It does not have this in it.
    Lacks(Value),
    /// The regex finds a match in it.
    Matches(Regex),
    /// It is there.
    Exists,
    /// It is not there.
    Absent,
}

/// A JSONPath.
#[derive(Clone, Debug)]
pub struct Path {
    written: String,
    /// The compiled query.
    pub query: JsonPath,
}

impl Expectation {
    /// Holds for any of `statuses`.
    pub fn statuses(statuses: impl IntoIterator<Item = RangeInclusive<i32>>) -> Self {
        Self::of(Clause::Status(Statuses(
            statuses.into_iter().collect(),
            Author::Spec,
        )))
    }

    /// The yes that a driver gives a probe whose spec names none.
    pub(crate) fn default_yes(statuses: Option<RangeInclusive<i32>>) -> Self {
        let status = |range| Clause::Status(Statuses(vec![range], Author::Driver));
        Self::of(statuses.map_or(Clause::Succeeded, status))
    }

    /// Whether it is such a default, as opposed to what the spec asks for.
    pub fn is_default(&self) -> bool {
        self.clauses().all(|clause| {
            matches!(
                clause,
                Clause::Succeeded | Clause::Status(Statuses(_, Author::Driver))
            )
        })
    }

    /// Holds when `clause` does.
    pub fn of(clause: Clause) -> Self {
        Self(Arc::new([vec![clause]]))
    }

    /// The clauses of every alternative.
    pub fn clauses(&self) -> impl Iterator<Item = &Clause> {
        self.0.iter().flatten()
    }

    /// Whether `status` is written out in it, as opposed to falling under a class like `4xx`.
    pub fn asks_for(&self, status: i32) -> bool {
        self.clauses().any(|clause| match clause {
            Clause::Status(Statuses(ranges, _)) => ranges.contains(&(status..=status)),
            _ => false,
        })
    }
}

impl Clause {
    /// Whether it holds by finding nothing.
    pub fn is_about_absence(&self) -> bool {
        match self {
            Self::Content(_, Test::Lacks(_) | Test::Absent) => true,
            Self::Content(Subject::Text, Test::Equals(text)) => text.to_text().is_empty(),
            Self::Content(Subject::Console, Test::Equals(Value::List(lines))) => lines.is_empty(),
            Self::Content(Subject::Console, Test::Length(length)) => *length == 0,
            _ => false,
        }
    }
}

impl Path {
    /// Whether it names one value, as opposed to selecting any number of them.
    pub fn is_singular(&self) -> bool {
        let syntax = without_strings(&self.written);
        !syntax.contains(['*', '?', ':', ',']) && !syntax.contains("..")
    }

    /// How often it says `..`.
    pub fn descents(&self) -> u32 {
        without_strings(&self.written).matches("..").count() as u32
    }
}

/// `path` without its string literals.
fn without_strings(path: &str) -> String {
    let (mut syntax, mut open, mut characters) = (String::new(), None, path.chars());
    while let Some(character) = characters.next() {
        match (open, character) {
            (None, '\'' | '"') => open = Some(character),
            (None, _) => syntax.push(character),
            (Some(_), '\\') => drop(characters.next()),
            (Some(quote), _) => open = open.filter(|_| character != quote),
        }
    }
    syntax
}

impl Statuses {
    /// Whether `status` is among them.
    pub fn include(&self, status: i32) -> bool {
        self.0.iter().any(|range| range.contains(&status))
    }

    /// Whether one of them is a success, as an exit code or over HTTP.
    pub fn include_success(&self) -> bool {
        self.0.iter().any(is_success)
    }

    /// Whether all of them are.
    pub fn are_successes(&self) -> bool {
        self.0.iter().all(is_success)
    }
}

fn is_success(statuses: &RangeInclusive<i32>) -> bool {
    matches!(statuses.start(), 0 | 200..400)
}

impl Read for Expectation {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        let node = reader.expanded(node)?;
        let alternatives: Vec<_> = node
            .members()
            .iter()
            .map(|member| alternative(member, reader))
            .collect();
        if alternatives.is_empty() {
            return refuse_empty(&node, reader);
        }
        alternatives.into_iter().collect::<Option<_>>().map(Self)
    }
}

fn alternative(node: &Node, reader: &mut Reader) -> Option<Vec<Clause>> {
    let node = reader.expanded(node)?;
    if !matches!(node.content, Content::Table(_)) {
        return Some(vec![Clause::Status(Statuses::read(&node, reader)?)]);
    }
    if node.entries().is_empty() {
        return refuse_empty(&node, reader);
    }
    Table::read(
        &node,
        "an expectation",
        &[&CLAUSE_KEYS],
        reader,
        |table, reader| {
            let mut clauses = Vec::from_iter(table.optional("status", reader).map(Clause::Status));
            let equals = table
                .optional::<String>("text", reader)
                .map(|text| Test::Equals(text.trim().into()));
            let text_tests = equals.into_iter().chain(searches(table, reader));
            clauses.extend(text_tests.map(|test| Clause::Content(Subject::Text, test)));
            clauses.extend(content(table.node("json"), Subject::Json, reader));
            clauses.extend(content(table.node("headers"), Subject::Header, reader));
            for (key, subject) in [("console", Subject::Console), ("url", Subject::Url)] {
                let tests = table
                    .optional(key, reader)
                    .into_iter()
                    .flat_map(|Matcher(tests)| tests);
                clauses.extend(tests.map(|test| Clause::Content(subject.clone(), test)));
            }
            clauses.extend(table.optional("within", reader).map(Clause::Within));
            Some(clauses)
        },
    )
}

fn refuse_empty<T>(node: &Node, reader: &mut Reader) -> Option<T> {
    reader
        .problem(node, "this expectation is empty, so it could never say no")
        .help("say what the answer must be, as in { status = 200, contains = \"saved\" }");
    None
}

fn content<K: Read + Clone>(
    node: Option<&Node>,
    subject: fn(K) -> Subject,
    reader: &mut Reader,
) -> Vec<Clause> {
    let pairs = node.and_then(|node| match Pairs::<K, Matcher>::read(node, reader)? {
        Pairs(pairs) if pairs.is_empty() => refuse_empty(node, reader),
        Pairs(pairs) => Some(pairs),
    });
    let clauses = pairs
        .into_iter()
        .flatten()
        .flat_map(|(key, Matcher(tests))| {
            tests
                .into_iter()
                .map(move |test| Clause::Content(subject(key.clone()), test))
        });
    clauses.collect()
}

/// Reads `contains`, `lacks` and `matches`, each of which may be a list.
fn searches(table: &mut Table<'_>, reader: &mut Reader) -> Vec<Test> {
    let mut tests = Vec::new();
    for (key, test) in [
        ("contains", Test::Contains as fn(Value) -> Test),
        ("lacks", Test::Lacks),
    ] {
        let Some(needles) = table.optional::<Vec<Value>>(key, reader) else {
            continue;
        };
        if needles.is_empty() || needles.iter().any(|needle| needle.to_text().is_empty()) {
            table
                .problem(
                    key,
                    format!("`{key}` is empty, so its result never depends on the answer"),
                    reader,
                )
                .help("give the text to look for");
        }
        tests.extend(needles.into_iter().map(test));
    }
    if let Some(regex) = table.optional::<Regex>("matches", reader) {
        if regex.as_str().is_empty() {
            table
                .problem(
                    "matches",
                    "`matches` is empty, so it holds for any answer",
                    reader,
                )
                .help("give a regex");
        }
        tests.push(Test::Matches(regex));
    }
    tests
}

/// A literal, or a table of tests.
struct Matcher(Vec<Test>);

impl Read for Matcher {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        // A slip in a test's name must not turn the table into a literal that never matches.
        let tests: Vec<_> = MATCHER_KEYS.names().collect();
        let is_test = |key: &str| {
            tests.contains(&key)
                || key.len() > 5
                    && nearest(key, &tests).is_some_and(|test| test.len().abs_diff(key.len()) <= 1)
        };
        if !node.entries().iter().any(|entry| is_test(entry.name())) {
            return Some(Self(vec![Test::Equals(reader.value(node)?)]));
        }
        Table::read(
            node,
            "a matcher (for a literal table, write { equals = { … } })",
            &[&MATCHER_KEYS],
            reader,
            |table, reader| {
                let mut tests = searches(table, reader);
                tests.extend(table.optional("equals", reader).map(Test::Equals));
                let (min, max) = (table.optional("min", reader), table.optional("max", reader));
                if min
                    .zip(max)
                    .is_some_and(|(min, max): (Decimal, Decimal)| min > max)
                {
                    table
                        .problem("min", "`min` is over `max`, so nothing could match", reader)
                        .help("swap them");
                }
                tests.extend(min.map(|min| as_float(min).map_or(Test::LongMin(min), Test::Min)));
                tests.extend(max.map(|max| as_float(max).map_or(Test::LongMax(max), Test::Max)));
                tests.extend(table.optional("length", reader).map(Test::Length));
                tests.extend(
                    table
                        .optional("exists", reader)
                        .map(|exists| if exists { Test::Exists } else { Test::Absent }),
                );
                Some(Self(tests))
            },
        )
    }
}

/// The float that has just the digits of `number`.
fn as_float(number: Decimal) -> Option<f64> {
    let digits = number.to_string();
    digits
        .parse()
        .ok()
        .filter(|float: &f64| float.to_string() == digits)
}

impl Read for Statuses {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        let ranges = Vec::<RangeInclusive<i32>>::read(node, reader)?;
        if ranges.is_empty() {
            refuse_empty(node, reader)
        } else {
            Some(Self(ranges, Author::Spec))
        }
    }
}

impl Read for RangeInclusive<i32> {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        reader.convert(node, |value| {
            let written = value.to_text().to_string().trim().to_lowercase();
            match (written.strip_suffix("xx").map(str::parse), written.parse()) {
                (Some(Ok(class @ 1..=5)), _) => Ok(class * 100..=class * 100 + 99),
                (None, Ok(status @ 0..=999)) => Ok(status..=status),
                _ => Err(format!(
                    "{value} is not a status such as 422, [400, 422] or \"4xx\""
                )),
            }
        })
    }
}

impl Read for Path {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        const DEEPEST: usize = 8;
        let written = String::read(node, reader)?;
        // The parser backtracks, and takes exponential time on deeply nested filters.
        let syntax = without_strings(&written);
        let depths = syntax.chars().scan(0_usize, |depth, c| {
            *depth = if "[(".contains(c) {
                *depth + 1
            } else {
                depth.saturating_sub(usize::from("])".contains(c)))
            };
            Some(*depth)
        });
        if depths.max() > Some(DEEPEST) {
            reader.problem(
                node,
                format!("a JSONPath can nest brackets at most {DEEPEST} deep"),
            );
            return None;
        }
        match JsonPath::parse(&written) {
            Ok(query) => Some(Self { written, query }),
            Err(error) => {
                reader
                    .problem(node, format!("`{written}` is not a JSONPath: {error}"))
                    .help(
                        "a path looks like \"$.user.id\", \"$.items[0]\" or \"$['content-type']\"",
                    );
                None
            }
        }
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.written)
    }
}

impl fmt::Display for Expectation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}",
            self.0
                .iter()
                .map(|clauses| clauses.iter().join(" and "))
                .format(", or ")
        )
    }
}

impl fmt::Display for Clause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Succeeded => f.write_str("success"),
            Self::Status(Statuses(ranges, _)) => {
                let written = ranges.iter().map(|range| match range.start() {
                    status if status == range.end() => status.to_string(),
                    first => format!("{}xx", first / 100),
                });
                write!(f, "status {}", written.format("/"))
            }
            Self::Within(time) => write!(f, "within {}", humantime::format_duration(*time)),
            Self::Content(Subject::Text, test) => write!(f, "text {test}"),
            Self::Content(Subject::Json(path), test) => write!(f, "{path} {test}"),
            Self::Content(Subject::Header(name), test) => write!(f, "header {name} {test}"),
            Self::Content(Subject::Console, test) => write!(f, "console {test}"),
            Self::Content(Subject::Url, test) => write!(f, "url {test}"),
        }
    }
}

impl fmt::Display for Test {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Equals(value) => write!(f, "is {value}"),
            Self::Min(min) => write!(f, "is at least {min}"),
            Self::Max(max) => write!(f, "is at most {max}"),
            Self::LongMin(min) => write!(f, "is at least {min}"),
            Self::LongMax(max) => write!(f, "is at most {max}"),
            Self::Length(length) => write!(f, "has length {length}"),
            Self::Contains(value) => write!(f, "contains {value}"),
            Self::Lacks(value) => write!(f, "lacks {value}"),
            Self::Matches(regex) => write!(f, "matches /{regex}/"),
            Self::Exists => f.write_str("exists"),
            Self::Absent => f.write_str("does not exist"),
        }
    }
}
