//! Finds where a behaviour changes. It works on whole steps, counted outward, and sends nothing.

/// More than a range of 2⁶⁴ needs, with every suspect tried.
const MOST_QUESTIONS: usize = 100;

/// A search for the last position on the inner side of an edge.
#[derive(Debug)]
pub(super) struct Bisection {
    inner: i128,
    outer: Option<i128>,
    /// The furthest position to ask about.
    ceiling: i128,
    /// Likely edges, each of which two questions can settle.
    suspects: Vec<i128>,
    questions: usize,
}

#[derive(Debug, PartialEq)]
pub(super) enum Next {
    Ask(i128),
    Edge(i128),
    /// Everything up to this is on the inner side.
    NoEdge(i128),
    GiveUp,
}

impl Bisection {
    /// `inner` is known to be on the inner side, and `outer`, if given, on the other.
    pub fn new(inner: i128, outer: Option<i128>, ceiling: i128, suspects: Vec<i128>) -> Self {
        Self {
            inner,
            outer,
            ceiling,
            suspects,
            questions: 0,
        }
    }

    pub fn next(&self) -> Next {
        let end = self.outer.unwrap_or(self.ceiling.saturating_add(1));
        let mut likely = self
            .suspects
            .iter()
            .flat_map(|suspect| [*suspect, suspect.saturating_add(1)]);
        match self.outer {
            Some(outer) if outer - self.inner <= 1 => Next::Edge(self.inner),
            None if self.inner >= self.ceiling => Next::NoEdge(self.inner),
            _ if self.questions >= MOST_QUESTIONS => Next::GiveUp,
            outer => Next::Ask(
                match (
                    likely.find(|position| self.inner < *position && *position < end),
                    outer,
                ) {
                    (Some(position), _) => position,
                    (None, Some(outer)) => self.inner.midpoint(outer),
                    (None, None) => self.ceiling,
                },
            ),
        }
    }

    pub fn learn(&mut self, position: i128, side: EdgeSide) {
        self.questions += 1;
        match side {
            EdgeSide::Inner => self.inner = position,
            EdgeSide::Outer => self.outer = Some(position),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum EdgeSide {
    Inner,
    Outer,
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kinds::limit::testing::seeded;
    use proptest::prelude::*;

    fn search(mut bisection: Bisection, edge: i128) -> (Next, usize) {
        loop {
            match bisection.next() {
                Next::Ask(position) => bisection.learn(
                    position,
                    if position <= edge {
                        EdgeSide::Inner
                    } else {
                        EdgeSide::Outer
                    },
                ),
                end => return (end, bisection.questions),
            }
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn it_ends_on_the_true_edge_whatever_the_suspects(
            inner in -1000..1000_i128,
            distance in 0..1_i128 << 64,
            shift in 0..64_u32,
            ceiling in 1000..1_i128 << 65,
            suspects in prop::collection::vec(-2000..2000_i128, 0..8),
        ) {
            let edge = inner + (distance >> shift);
            let expected = if edge < ceiling { Next::Edge(edge) } else { Next::NoEdge(ceiling) };
            prop_assert_eq!(search(Bisection::new(inner, None, ceiling, suspects.clone()), edge).0, expected);
            prop_assert_eq!(search(Bisection::new(inner, Some(edge + 7), 0, suspects), edge).0, Next::Edge(edge));
        }
    }

    #[test]
    fn a_right_suspect_costs_two_questions() {
        assert_eq!(
            search(Bisection::new(0, Some(1 << 40), 0, vec![9_000]), 9_000),
            (Next::Edge(9_000), 2)
        );
    }

    #[test]
    fn it_gives_up_on_a_range_that_takes_too_many_questions() {
        assert_eq!(
            search(Bisection::new(0, Some(1 << 120), 0, vec![]), 5),
            (Next::GiveUp, MOST_QUESTIONS)
        );
    }

    #[test]
    fn with_no_edge_it_ends_at_the_ceiling() {
        assert_eq!(
            search(Bisection::new(0, None, 100, vec![]), 500),
            (Next::NoEdge(100), 1)
        );
    }
}
