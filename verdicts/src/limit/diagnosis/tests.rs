use super::*;
use crate::{
    ProbeResult,
    limit::testing::{limit, observe, recipe, trial},
    testing::{flags, outline, reported, table},
};

/// The result once the search has ended at `edge`: a size, `none SIZE` or `beyond SIZE`.
fn searched([keys, cell, edge]: [&str; 3]) -> ProbeResult {
    let limit = limit(keys);
    let (mut seen, trials) = observe(&limit, cell);
    seen.edge = match edge.split_once(' ') {
        Some(("none", size)) => Edge::NoneUpTo(size.parse().unwrap()),
        Some((_, size)) => Edge::Beyond(size.parse().unwrap()),
        None => edge.parse().map_or(Edge::Unknown, Edge::At),
    };
    reported(seen.judge("l", &trials))
}

/// The edge in the report, and the summary of the bug.
fn explained(row: [&str; 3]) -> String {
    let result = searched(row);
    assert!(outline(&result).starts_with("fail"), "{row:?}");
    let edge = result.entries[0].edge.as_ref();
    format!(
        "{}: {}.",
        edge.map_or("none".to_owned(), |it| it.to_string()),
        result.breaches[0].summary
    )
}

#[test]
fn a_bug_says_where_the_edge_is() {
    table(
        "max = 9 | 10 = 200, search 11 = 400 | 10       | 10: the edge is 10, one above the declared 9.
         max = 9 | 9 = 400 / 400             | 7        | 7: the edge is 7, 2 below the declared 9.
         min = 3 | 2 = 200                   | 1        | 1: the edge is 1, 2 below the declared 3.
         max = 9 | 10 = 200                  | none 99  | none: not enforced: no edge up to 99.
         min = 3 | 2 = 200                   | none 0   | none: no edge down to 0.
         max = 9 | far 99 = 200              | beyond 10 | none: accepts 99 characters though it refuses 10.
         max = 9 | far 99 = 200              | 9        | none: accepts 99 characters, which is outside
         max = 9 | far 99 = 200              | 99       | 99: 90 above
         max = 9 | 10 = 200 / 400            | 10       | none: the edge is unstable
         max = 9 | far 99 = 500              | 9        | 9: answers 500 from 10 characters.
         min = 3 | 2 = $ x -> 1; traceback   | 3        | 3: crashes from 2 characters.
         max = 9 | 10 = 200, search 11 = 500 | 10       | 10: and past that it answers 500.
         max = 9; stored | 10 = 200, search 11 = 200 keeps 10 | 10 | 10: silently cuts
         max = 9; stored | 10 = 200, search 11 = 200 keeps 0  | 10 | 10: drops the value whole
         max = 9; stored | 9 = 200 keeps 7       | 7    | 7: stored text is cut at 7.
         max = 9; stored | 9 = 200 keeps garbled | 7    | 7: does not keep the value whole
         max = 9; clamp  | 9 = 200 keeps 7       | 7    | 7: 2 below the declared 9.
         max = 9; clamp  | 10 = 200 keeps 0      | 9    | 9: does not keep the start
         max = 9; clamp  | 11 = 200 keeps 10     | 9    | 9: does not bring 11
         max = 9; clamp  | 10 = 200              | 10   | 10: one above",
        explained,
    );
}

#[test]
fn a_bug_names_a_likely_cause() {
    table(
        "max = 9 | 9 wide = 400 / 400, search 4 wide = 200, search 5 wide = 400 | 4 | 4: counts bytes, not characters.
         max = 9 | 9 astral = 400 / 400, search 4 astral = 200, search 5 astral = 400 | 4 | 4: counts UTF-16 units
         max = 9 | 9 crlf = 400 / 400, 9 lines = 200        |   | none: counts each line break twice (as CRLF).
         max = 9 | 9 wide = 400 / 400, search 7 wide = 200, search 8 wide = 400 | 7 | 7: 2 below the declared 9
         max = 9 | 9 wide = 400 / 200 / 400                 |   | none: refuses 9 characters
         max = 9 | 9 wide = 500, 8 wide = 400               | 8 | 8: answers 500
         min = 4 | 3 wide = 200, search 2 wide = 200, search 1 wide = 400 | 2 | 2: counts bytes
         min = 4; max = 5 | 3 wide = 400, 4 wide = 400 / 400 | 3 | none: counts bytes
         max = 2000; unit = 'bytes' | 2001 = 200            | 2048 | 2048: the edge is 2 KiB, not 2 kB.
         max = 2000; unit = 'bytes' | 2001 = 200            | 2047 | 2047: 47 above
         max = 1250; unit = 'bytes' | 1251 = 200            | 1280 | 1280: the edge is 1.25 KiB, not 1.25 kB.
         max = 8 | 8 wide = 400 / 400, search 4 wide = 200, search 5 wide = 400 | 4 | 4: counts bytes
         max = 9; unit = 'number'   | 10 = 200      | 10         | 10: one above the declared 9.
         max = 2000                 | 2001 = 200            | 2048 | 2048: 48 above
         max = 9; unit = 'number'   | 10 = 200      | 2147483647 | 2147483647: a 32-bit integer ends.
         max = 9; unit = 'number'   | 10 = 200      | 4294967295 | 4294967295: a 32-bit integer ends.
         max = 9                    | 10 = 200      | 2147483647 | 2147483647: above the declared 9.
         max = 9; unit = 'number'   | far 4294967301 = 200  | beyond 10 | none: wrapped around.
         max = 9; unit = 'number'   | far 2147483647 = 200  | beyond 10 | none: though it refuses 10.",
        explained,
    );
    table(
        "1024 | 10   | 10: the whole body is 1 KiB
         2000 | 10   | 10: the whole body is 2 kB
         1025 | 10   | 10: declared 9.
         1024 | 1024 | 1024: declared 9.",
        |[bytes, edge]| {
            let body = "a".repeat(bytes.parse().unwrap());
            explained(["max = 9", &format!("{edge} = POST /a {body} -> 200"), edge])
        },
    );
}

#[test]
fn a_bug_says_what_was_expected_and_what_happened() {
    table(
        "10 = 200        | 10 characters: refused (status 400), with nothing changed / status 200
         9 = 200 keeps 8 | 9 characters: and kept whole / a value of 9 characters was
         9 = 500 changes | 9 characters: / status 500
         10 = 400 changes / 400 changes | 10 characters: / refused with status 400, yet `unchanged` went",
        |[cell]| {
            let bug = searched(["max = 9; refused = 400; stored; unchanged", cell, ""]).breaches.remove(0);
            format!("{} / {}", bug.expected, bug.actual)
        },
    );
}

#[test]
fn each_flaw_has_its_own_edge() {
    let limit = limit("max = 9; stored");
    table(
        "200               | crashed altered accepted refused alike
         200 keeps unknown | crashed accepted refused
         200 keeps 8       | crashed refused
         201               | crashed altered accepted refused
         400               | crashed
         500               |",
        |[answer]| {
            let [own, usual] = [answer, "200"].map(|it| trial(&limit, recipe("9"), it));
            flags([
                ("crashed", LimitFlaw::Crashed.is_before_edge(&own)),
                ("altered", LimitFlaw::Altered.is_before_edge(&own)),
                ("accepted", LimitFlaw::WronglyAccepted.is_before_edge(&own)),
                ("refused", LimitFlaw::WronglyRefused.is_before_edge(&own)),
                ("alike", own.is_like(&usual)),
            ])
        },
    );
}

#[test]
fn each_measure_counts_in_its_own_way() {
    let counts = Measure::ALL.map(|measure| measure.size_of(&"aé\n👍🏽".into()));
    assert_eq!(counts, [5, 12, 7, 4, 6, 4, 34, 33]);
    assert_eq!(
        Measure::ALL.map(|measure| measure.size_of(&"ab".into())),
        [2, 2, 2, 2, 2, 2, 2, 2]
    );
    table(
        "chars     | 1 character
         bytes     | 1 byte
         utf16     | 1 UTF-16 unit
         graphemes | 1 grapheme
         depth     | depth 1
         number    | 1",
        |[unit]| amount(&limit(&format!("max = 9; unit = '{unit}'")), Decimal::ONE),
    );
}
