//! What can be told of a call from its spelling alone.

use super::context::Fate;
use crate::facts::{FunctionCall, Guess, Receiver, Strength};
use crate::language::Vocabulary;
use crate::syntax::{Chain, Link};
use crate::words::{Words, snake_case, words};

/// The link at `index`, which is a call or a mention of something that may be called elsewhere.
pub fn call(chain: &Chain, index: usize, result: Fate, vocabulary: &Vocabulary) -> FunctionCall {
    let link = chain.links[index];
    let receiver = match (index, chain.root()) {
        (_, "") => Receiver::Computed,
        (0, _) | (1, "self" | "this" | "cls" | "Self") => Receiver::Own,
        (1, root) if !chain.links[0].is_called() => Receiver::Named(root.to_owned()),
        _ => Receiver::Computed,
    };
    FunctionCall {
        name: link.name.to_owned(),
        receiver,
        guess: guess(chain, index, result, vocabulary),
        is_qualifier: index + 1 < chain.links.len() && !link.is_called(),
        is_abandoned: index + 1 == chain.links.len() && link.is_called() && result == Fate::Dropped,
    }
}

fn guess(chain: &Chain, index: usize, result: Fate, vocabulary: &Vocabulary) -> Guess {
    let link = chain.links[index];
    let is_named_so = link.name.starts_with("assert") && !link.name.starts_with("assertion");
    if !link.is_called() {
        let is_reference = is_named_so && link.name != "assert" && index + 1 == chain.links.len();
        return if is_reference {
            Guess::Assertion(Strength::Content)
        } else {
            Guess::Nothing
        };
    }
    let spelled = snake_case(link.name);
    let has = |wanted: &Words| spelled.split('_').any(|word| wanted.has(word));
    let takes_handle = link
        .arguments()
        .iter()
        .filter_map(|it| it.last_name())
        .any(|name| vocabulary.handles.has(name));
    let is_computed =
        link.name.is_empty() && chain.start.is_some_and(|start| start.function().is_none());
    // `mock.verify()` and `verify(mock).save()` are a mock's, even if the app has a `verify` of its own.
    let is_mocks = link.name == "verify"
        && (link.arguments().is_empty() || chain.links.get(index + 1).is_some_and(Link::is_called))
        || has(words!("verify")) && index > 0 && words!("mock").has_word_of(chain.root());
    if is_named_so
        || is_mocks
        || takes_handle
        || is_computed
        || has(words!("assert asserts expect expects golden raises"))
    {
        return Guess::Assertion(Strength::Content);
    }
    // These are an assertion only as a statement. In a browser, two of them are plain actions.
    let statements = words!(
        "check checks validate ensure require compare confirm fail should must approve until throws screenshot"
    );
    let is_action = link.name == "screenshot" || link.name == "check" && chain.root() == "page";
    let may_assert =
        has(words!("verify snapshot")) || result != Fate::Used && !is_action && has(statements);
    if may_assert {
        Guess::Maybe
    } else {
        Guess::Nothing
    }
}

/// Whether a call of this name gives what was started earlier the time to run.
pub fn waits(name: &str, vocabulary: &Vocabulary) -> bool {
    let waits = words!(
        "wait await sleep join advance tick flush pump elapse timers idle gather until drain scope"
    );
    waits.has_word_of(name) && !vocabulary.deferring.has(name)
}
