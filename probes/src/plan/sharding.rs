//! Deals a plan's probes out to shards, by their names alone, so that every machine deals alike.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use fencepost_evidence::Shard;

/// The shard of each of `probes`. The members of each list in `joined` get the same one.
pub(super) fn deal<P: Ord + Copy>(
    probes: impl IntoIterator<Item = P>,
    joined: impl IntoIterator<Item = Vec<P>>,
    shard: Shard,
) -> BTreeMap<P, Shard> {
    let mut loose: BTreeSet<_> = probes.into_iter().collect();
    let mut groups: Vec<BTreeSet<P>> = Vec::new();
    for members in joined {
        let mut group: BTreeSet<_> = members.into_iter().collect();
        let touching = groups.extract_if(.., |other| !other.is_disjoint(&group));
        let touching: Vec<_> = touching.flatten().collect();
        group.extend(touching);
        groups.push(group);
    }
    for group in &mut groups {
        group.retain(|probe| loose.remove(probe));
    }
    groups.extend(loose.into_iter().map(|probe| BTreeSet::from([probe])));
    groups.sort_by_key(|group| (Reverse(group.len()), group.first().copied()));

    let mut loads: BTreeSet<_> = shard.siblings().map(|shard| (0, shard)).collect();
    let mut dealt = BTreeMap::new();
    for group in groups {
        let (load, lightest) = loads.pop_first().unwrap_or((0, shard));
        loads.insert((load + group.len(), lightest));
        dealt.extend(group.into_iter().map(|probe| (probe, lightest)));
    }
    dealt
}

#[cfg(test)]
mod tests {
    use super::*;
    use itertools::Itertools;
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 128, ..Default::default() })]

        #[test]
        fn every_machine_deals_every_probe_alike(probes in 0..30_u8, joined in vec(vec(0..30_u8, 1..4), 0..6), count in 1..8_usize) {
            let [first, last] = [1, count].map(|number| format!("{number}/{count}").parse().unwrap());
            let dealt = deal(0..probes, joined.clone(), first);
            prop_assert!(dealt.keys().copied().eq(0..probes));
            for members in &joined {
                prop_assert!(members.iter().filter_map(|probe| dealt.get(probe)).all_equal());
            }
            prop_assert_eq!(dealt, deal((0..probes).rev(), joined.into_iter().rev(), last));
        }
    }

    #[test]
    fn loose_probes_even_the_shards_out() {
        let dealt = deal(0..9, [vec![6, 7, 8]], "1/3".parse().unwrap());
        let mut shards = dealt.values().sorted().dedup_with_count();
        assert!(shards.all(|(size, _)| size == 3));
    }
}
