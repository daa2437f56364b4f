//! What is kept of a file once its syntax tree is gone. Nothing here depends on its language.

use rustc_hash::FxHashSet;

use crate::report::Rule;
use crate::syntax::Import;

#[derive(Default)]
pub struct Facts {
    pub tests: Vec<TestFunction>,
    /// The functions that are test code.
    pub helpers: Vec<Helper>,
    /// The names of the functions that are the app's code.
    pub app_functions: Vec<String>,
    /// The names that other files can use.
    pub top_level: Vec<String>,
    /// The classes that its classes extend.
    pub bases: Vec<String>,
    pub imports: Vec<Import>,
    /// The names that it uses, beyond declaring them.
    pub used: FxHashSet<Box<str>>,
    /// The names that it uses and does not declare.
    pub free: Vec<Box<str>>,
    /// The fixtures that it asks for, and that are neither its own nor built in.
    pub fixtures: Vec<String>,
    /// The parts of those of its strings that may name a file or a function.
    pub quoted: FxHashSet<Box<str>>,
    /// The functions from elsewhere that it calls outside its tests, and whose names speak of tests.
    pub may_register: Vec<String>,
    /// The line where it starts to run as a program.
    pub main: Option<u32>,
    pub focused: Vec<OnlyMarker>,
    /// The tags at its top.
    pub tags: Vec<Tag>,
    pub traits: FxHashSet<Trait>,
}

/// Something that is true of a whole file.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Trait {
    /// It may register or serve tests in a way that cannot be read, as a macro or a suite class does.
    ServesTests,
    /// It asserts as it is loaded.
    AssertsOnLoad,
    /// It may reach the app without an import: by HTTP, a subprocess or a file.
    ReachesOut,
}

pub struct TestFunction {
    pub title: String,
    pub display_name: Option<String>,
    /// The titles of the groups around it.
    pub groups: Vec<String>,
    pub line: u32,
    pub effects: Vec<PossibleFailure>,
    /// What its fixtures and tear-downs do.
    pub surroundings: Vec<PossibleFailure>,
    pub skip: Option<Skip>,
    pub uncollected: Option<Uncollected>,
    pub tags: Vec<Tag>,
}

/// A test or a group that turns the others off.
pub struct OnlyMarker {
    pub line: u32,
    pub title: String,
    pub tags: Vec<Tag>,
}

#[derive(Clone)]
pub struct Helper {
    pub name: String,
    pub kind: HelperKind,
    pub effects: Vec<PossibleFailure>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum HelperKind {
    Plain,
    Async,
    /// Its body is elsewhere.
    Abstract,
    /// A test that another calls.
    Test,
}

/// Something in a body that may fail the test.
#[derive(Clone)]
pub struct PossibleFailure {
    pub line: u32,
    pub action: BodyAction,
    /// What keeps its failure from reaching the runner.
    pub defect: Option<AssertionFlaw>,
}

#[derive(Clone)]
pub enum BodyAction {
    Assertion(Strength),
    Call(FunctionCall),
}

#[derive(Clone)]
pub struct FunctionCall {
    pub name: String,
    pub receiver: Receiver,
    pub guess: Guess,
    /// It is only the `a` of `a.b`.
    pub is_qualifier: bool,
    /// Its result is dropped, and nothing waits after it.
    pub is_abandoned: bool,
}

#[derive(Clone, PartialEq)]
pub enum Receiver {
    /// There is none, or it is `self`.
    Own,
    Named(String),
    Computed,
}

/// What a call is taken for if no helper has its name.
#[derive(Clone, Copy, PartialEq)]
pub enum Guess {
    Nothing,
    /// An assertion, unless the app has a function of that name.
    Maybe,
    Assertion(Strength),
}

/// How much an assertion can notice, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strength {
    Nothing,
    Defective(AssertionFlaw),
    Constants,
    Itself,
    Presence,
    /// It checks a value, or the audit cannot tell.
    Content,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum AssertionFlaw {
    AlwaysTrue,
    /// A condition and its message, in brackets that make them one tuple.
    Tuple,
    NoMatcher,
    NotAwaited,
    /// In a callback or a task that the test does not wait for.
    Abandoned,
    Swallowed,
    OnlyLogs,
    AfterReturn,
    DeadBranch,
    NeverCalled,
}

#[derive(Clone, Default)]
pub struct Skip {
    pub reason: Option<String>,
    pub condition: Option<String>,
}

/// Why the runner passes over a test in a file that it loads.
#[derive(Clone, PartialEq)]
pub enum Uncollected {
    /// A later definition, on this line, has the same name.
    Hidden(u32),
    /// It lacks the name or the mark of a test, so it is one only if it asserts and nothing calls it.
    Unmarked,
    /// The runner ignores this class, unless another extends it.
    InClass(String),
    /// It is registered only if this function is called.
    InFunction(String),
    /// The runner's own rule, which ends the sentence "it never runs, because …".
    Because(&'static str),
}

/// A comment that takes a test out of the findings.
#[derive(Clone, Copy, PartialEq)]
pub enum Tag {
    Measurement,
    Allow(Rule),
}

impl TestFunction {
    /// Whether it is named or marked as a test.
    pub fn is_marked(&self) -> bool {
        self.uncollected != Some(Uncollected::Unmarked)
    }
}

impl PossibleFailure {
    pub fn call(line: u32, name: &str) -> Self {
        Self {
            line,
            action: BodyAction::Call(FunctionCall::to(name, Guess::Nothing)),
            defect: None,
        }
    }

    pub fn sound(line: u32) -> Self {
        Self {
            line,
            action: BodyAction::Assertion(Strength::Content),
            defect: None,
        }
    }

    pub fn is_sound(&self) -> bool {
        matches!(self.action, BodyAction::Assertion(Strength::Content)) && self.defect.is_none()
    }
}

impl FunctionCall {
    /// A call with no receiver, whose result is waited for.
    pub fn to(name: &str, guess: Guess) -> Self {
        Self {
            name: name.to_owned(),
            receiver: Receiver::Own,
            guess,
            is_qualifier: false,
            is_abandoned: false,
        }
    }
}
