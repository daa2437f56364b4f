//! Spreads values through a graph that may have cycles and long chains.

/// Raises each node's value to the most that any of its edges gives it.
///
/// An edge is `(from, to, label)`. `through` tells what `from` gets, given the value of `to`, and must not
/// give less for more.
pub fn spread<V: Copy + Ord, L>(
    values: &mut [V],
    edges: &[(usize, usize, L)],
    through: impl Fn(V, &L) -> V,
) {
    let mut incoming = vec![Vec::new(); values.len()];
    for (from, to, label) in edges {
        incoming[*to].push((*from, label));
    }
    let mut changed: Vec<_> = (0..values.len()).collect();
    while let Some(node) = changed.pop() {
        for &(from, label) in &incoming[node] {
            let value = through(values[node], label);
            if value > values[from] {
                values[from] = value;
                changed.push(from);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::spread;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]
        #[test]
        fn each_node_gets_the_most_that_it_reaches(
            start in prop::collection::vec(0..9u8, 8),
            edges in prop::collection::vec((0..8usize, 0..8usize, Just(())), 0..20),
        ) {
            let mut expected = start.clone();
            for (from, to, ()) in edges.iter().cycle().take(edges.len() * 8) {
                expected[*from] = expected[*from].max(expected[*to]);
            }
            let mut values = start;
            spread(&mut values, &edges, |value, ()| value);
            prop_assert_eq!(values, expected);
        }
    }
}
