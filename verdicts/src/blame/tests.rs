use super::*;
use crate::testing::{attempt, criteria, table};

#[test]
fn a_failure_counts_once_it_has_happened_twice() {
    table(
        "    | doubtful: the run ended
         ..  | doubtful: but not when
         .x  | it (2 of 3 times), seen (2 of 3 times)
         xx  | it, seen (3 of 3 times)",
        |[again]| {
            let frequency = Frequency::of(again.chars().map(|mark| mark == 'x'));
            let mut breach = Breach::default();
            frequency.add_to(&mut breach);
            let sure = format!("it{}, seen{}", breach.summary, breach.actual);
            frequency
                .doubt("")
                .map_or(sure, |it| format!("doubtful: {it}"))
        },
    );
    let mut breach = Breach::default();
    Frequency::of([].into_iter()).add_to(&mut breach);
    assert_eq!(breach, Breach::default());
}

#[test]
fn a_wrong_acceptance_must_look_like_a_real_one() {
    table(
        r#"             | 200 {"ok":true} | 200 {"ok":true}  |           | real
                        | 200 {"ok":true} | 200 {"ok":false} |           | doubtful: "$.ok" = true
         accepted = 200 | 200 {"ok":true} | 200 {"ok":false} |           | real
                        | 202             | 202              |           | doubtful: refuse it later
         accepted = 202 | 202             | 202              |           | real
         # The last answer is that of a made-up path. Words that change each time do not count.
                        | 200 <p>app 1    | 200 <p>app 2     | 200 <p>app 3 | doubtful: made-up path
                        | 200 <p>app 1    | 200 <p>app 2     | 200 <p>lost  | real
                        | 200 <p>app      | 200 <p>app       | 404 <p>app   | real
                        | 200 <p>app      | 200 <p>app       | 201 <p>app   | real
                        | 200 {}          | 200 {}           | 200 {}       | real"#,
        |[keys, good, wrong, made_up]| {
            let of = |answer| attempt(&criteria(keys), None, answer);
            let made_up = (!made_up.is_empty()).then(|| of(made_up));
            let real = RealAcceptances {
                good: &of(good),
                others: Vec::new(),
                made_up_path: made_up.as_ref(),
            };
            let doubt = real.doubt("accepted", &of(wrong), || false);
            doubt.map_or("real".to_owned(), |it| format!("doubtful: {it}"))
        },
    );
}
