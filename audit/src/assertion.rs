//! What an assertion says, read from the three ways in which frameworks spell it.

use itertools::Itertools;

use crate::facts::AssertionFlaw;
use crate::syntax::{Chain, Expr, ExprKind, Link};
use crate::words::{snake_case, words};

pub struct Assertion<'s> {
    pub relation: Relation,
    pub operands: Vec<&'s Expr<'s>>,
    pub delivery: Delivery,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Relation {
    True,
    False,
    /// True, or else any object.
    Truthy,
    Equal,
    Unequal,
    Identical,
    AtLeast,
    MoreThan,
    /// Some other relation that depends on the operands alone.
    Compares,
    /// Not null.
    Present,
    Displayed,
    /// A query that throws if it finds nothing. It is meant as an assertion where its result is not used.
    Finds,
    /// It fails if it is reached.
    Fails,
    /// It still needs a matcher, or a call.
    Incomplete,
    /// It only runs the assertions that it is given.
    Groups,
    Defective(AssertionFlaw),
    /// It may run any code.
    Opaque,
}

/// How a failure gets to the runner.
#[derive(Clone, Copy, PartialEq)]
pub enum Delivery {
    Thrown,
    /// Thrown, as something that only a handler for everything catches.
    ThrownPastHandlers,
    /// Through a promise.
    Promised,
    /// Straight to the runner.
    Reported,
    /// Whether the code around it runs or not: the compiler checks it, or the runner waits for it.
    Regardless,
}

impl Relation {
    /// The relation that these names spell: `["not", "toBeNull"]` and `["assertIsNotNone"]` spell the same.
    pub fn named<'n>(names: impl IntoIterator<Item = &'n str>) -> Self {
        let fillers = words!(
            "assert to be is should have has that the a an as deep strict strictly debug prop value"
        );
        let spelled = names.into_iter().map(snake_case).join("_");
        let key = spelled
            .split('_')
            .filter(|word| !fillers.has(word))
            .join("");
        let table = [
            (Self::True, words!("true notfalse")),
            (Self::False, words!("false falsy nottrue notok")),
            (Self::Truthy, words!("truthy ok")),
            (Self::Equal, words!(
                "equal equals eq eql almostequal listequal dictequal tupleequal setequal countequal arrayequals
                 contentequals iterableequals equalvalues exactly close indelta"
            )),
            (Self::Unequal, words!("not notequal notequals ne")),
            (Self::MoreThan, words!("greater greaterthan above")),
            (Self::Identical, words!("same sameinstance identical")),
            (Self::AtLeast, words!(
                "greaterthanorequal greaterequal greaterorequal atleast gte"
            )),
            (Self::Present, words!("notnull notnone notnil nonnull notundefined defined exist some present")),
            (Self::Displayed, words!(
                "visible displayed completelydisplayed indocument attached exists onscreen findsonewidget findsone
                 findswidgets findsany displayingatleast"
            )),
            (Self::Compares, words!(
                "less lessthan lessequal lessorequal lessthanorequal below atmost in notin
                 contain contains notcontain notcontains include includes length len size empty notempty null none
                 nil undefined zero positive negative between startswith endswith match regex
                 blank notblank property matchobject containexactly containsexactly containsonly instance instanceof
                 inrange ininclusiverange"
            )),
            (Self::Defective(AssertionFlaw::AlwaysTrue), words!("anything")),
        ];
        match table.iter().find(|(_, keys)| keys.has(&key)) {
            Some((relation, _)) => *relation,
            // Nothing is left of `toBe` and `shouldBe`.
            None if key.is_empty() => Self::Equal,
            None => Self::Opaque,
        }
    }

    /// How many arguments are operands. Any more are messages or tolerances.
    pub fn arity(self) -> usize {
        match self {
            Self::True | Self::False | Self::Truthy | Self::Present | Self::Displayed => 1,
            Self::Equal | Self::Unequal | Self::Identical | Self::AtLeast | Self::MoreThan => 2,
            _ => usize::MAX,
        }
    }
}

impl<'s> Assertion<'s> {
    pub fn new(relation: Relation, operands: impl IntoIterator<Item = &'s Expr<'s>>) -> Self {
        let operands =
            operands
                .into_iter()
                .map(|operand| match (&operand.kind, &operand.children[..]) {
                    (ExprKind::Labelled(_), [value]) => value,
                    _ => operand,
                });
        Self {
            relation,
            operands: operands.take(relation.arity()).collect(),
            delivery: Delivery::Thrown,
        }
    }

    pub fn bare(relation: Relation) -> Self {
        Self::new(relation, [])
    }

    /// One that nothing around it can defeat.
    pub fn regardless() -> Self {
        Self::bare(Relation::Opaque).delivered(Delivery::Regardless)
    }

    pub fn delivered(self, delivery: Delivery) -> Self {
        Self { delivery, ..self }
    }

    /// `assertEquals(a, b)`. A name that spells no relation may be a helper's, and is left to be looked up.
    pub fn function(name: &str, arguments: impl IntoIterator<Item = &'s Expr<'s>>) -> Option<Self> {
        let relation = match name {
            "assert" | "debug_assert" | "prop_assert" => Relation::True,
            _ if words!("assert debug prop").has_first_word_of(name) && name.contains("assert") => {
                Relation::named([name])
            }
            _ => Relation::Opaque,
        };
        (relation != Relation::Opaque).then(|| Self::new(relation, arguments))
    }

    /// `expect(a).not.toBe(b)`, given `a` and the links after it.
    pub fn fluent(subject: &'s Expr<'s>, links: &[Link<'s>]) -> Self {
        let descriptions =
            words!("as describedAs withFailMessage overridingErrorMessage named withContext");
        let links = links
            .iter()
            .filter(|link| !descriptions.has(link.name))
            .collect_vec();
        let Some(last) = links.last() else {
            return Self::bare(Relation::Incomplete);
        };
        let is_plain_matcher =
            |link: &&Link| link.is_called() && Relation::named([link.name]) != Relation::Opaque;
        let relation = match Relation::named(links.iter().map(|link| link.name)) {
            Relation::Equal if matches!(last.name, "a" | "an") && last.is_called() => {
                Relation::Compares
            }
            // Several matchers in a row, as in `isNotBlank().hasSize(6)`.
            Relation::Opaque if links.iter().all(is_plain_matcher) => Relation::Compares,
            relation => relation,
        };
        // Some matchers are properties, as in `to.be.true`, but these are not.
        let needs_call = words!("to").has_first_word_of(last.name)
            || words!("resolves rejects throw throws include contain match").has(last.name)
            || matches!(relation, Relation::Equal | Relation::Unequal);
        if needs_call && !last.is_called() {
            return Self::bare(Relation::Incomplete);
        }
        Self::new(
            relation,
            [subject]
                .into_iter()
                .chain(links.iter().flat_map(|link| link.arguments())),
        )
    }

    /// `expect(a, isNot(equals(b)))`, where a plain value stands for being equal to it.
    pub fn matcher(subject: &'s Expr<'s>, mut matcher: &'s Expr<'s>) -> Self {
        let mut names = Vec::new();
        let operands = loop {
            let chain = Chain::of(matcher);
            let is_qualified = words!("Matchers CoreMatchers ViewMatchers ViewAssertions gomega")
                .has(chain.root());
            let link = match chain.links[..] {
                [link] if chain.start.is_none() => link,
                [_, link] if is_qualified => link,
                _ => break std::slice::from_ref(matcher),
            };
            let is_matcher =
                link.is_called() || words!("is finds anything").has_first_word_of(link.name);
            match (link.name, link.arguments()) {
                ("is" | "not" | "isNot" | "Not", [inner]) => matcher = inner,
                (name, arguments) if is_matcher && Relation::named([name]) != Relation::Opaque => {
                    names.push(name);
                    break arguments;
                }
                _ => break std::slice::from_ref(matcher),
            }
            names.push(link.name);
        };
        Self::new(
            Relation::named(names),
            [subject].into_iter().chain(operands),
        )
    }
}
