//! Tries one sample: sends it, reads it back, and looks for what a refusal changed.

use std::collections::HashMap;

use fencepost_drivers::{Echo, Framing, Manner};
use fencepost_evidence::Class;
use fencepost_specs::{Limit, Lookup, Scope, Value};
use rust_decimal::Decimal;

use super::{
    cases::is_inside,
    diagnosis::amount,
    sample::{Flavour, Mould, Sample},
    stored::{Kept, kept},
};
use crate::{
    judge::{PAST_LIMIT, is_unasked_denial, values::pick},
    kinds::{
        Context,
        offer::{Offer, Took},
    },
    running::{Case, Cause, How, Maker, Obstacle, Seen},
};

/// A sample that has been tried.
#[derive(Clone, Debug)]
pub(super) struct Trial {
    pub offer: Offer,
    /// The value that was sent.
    pub value: Option<Value>,
    /// What `stored` gave back.
    pub kept: Option<Kept>,
    /// Whether `unchanged` read differently afterwards.
    pub state: Option<State>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum State {
    Same,
    Changed,
}

/// How much to find out about a sample.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Care {
    /// As the spec asks.
    Usual,
    /// Also whether accepting it changes what `unchanged` reads.
    Control,
}

/// Tries samples of one limit, each at most once.
pub(super) struct Prober<'p> {
    pub context: Context<'p>,
    pub limit: &'p Limit,
    /// The size of the control's value.
    pub good: Decimal,
    pub tried: HashMap<Sample, Trial>,
}

impl<'p> Prober<'p> {
    pub fn new(context: Context<'p>, limit: &'p Limit) -> Self {
        Self {
            context,
            limit,
            good: Decimal::ONE,
            tried: HashMap::new(),
        }
    }

    /// The size of a value with nothing in its pad.
    pub async fn smallest(&self) -> Result<Decimal, Obstacle> {
        let Some(shape) = &self.limit.filler.shape else {
            return Ok(self.limit.unit.least());
        };
        let mut case = self.context.case("measure the shape");
        case.scope.set("n", Value::number(1));
        let make = |scope: &Scope| Ok(Value::number(Mould::new(self.limit, scope)?.fixed));
        let size = if shape
            .names()
            .iter()
            .all(|name| name == "pad" || case.scope.get(name).is_some())
        {
            make(&case.scope)
        } else {
            let prepared = case
                .prepare(
                    self.context.prelude,
                    Some(Maker {
                        needs: &shape.names(),
                        make: &make,
                    }),
                )
                .await;
            prepared.map(|()| case.scope.get("value").cloned().unwrap_or(Value::Null))
        };
        case.end().await;
        Ok(size?.to_string().parse().unwrap_or_default())
    }

    pub fn has_died(&self) -> bool {
        self.tried
            .values()
            .any(|trial| trial.offer.took == Took::Died)
    }

    /// The trial of `sample`, from before if there has been one.
    pub async fn trial(&mut self, label: &str, sample: Sample) -> Trial {
        if let Some(known) = self.tried.get(&sample) {
            return known.clone();
        }
        self.fresh_trial(label, sample).await
    }

    pub async fn fresh_trial(&mut self, label: &str, sample: Sample) -> Trial {
        if self.has_died() {
            return Obstacle::new(Cause::NoAnswer, "the target had died").into();
        }
        // Half of a refused value can equal what the case at the bound has just stored.
        if self.limit.unchanged.is_some() && !is_inside(self.limit, sample.size) {
            self.good_value("good value before").await;
        }
        let mut trial = self.run(label, sample, Care::Usual).await;
        if trial.offer.took == Took::Silent {
            trial
                .offer
                .explain_silence(&self.good_value("control after no answer").await);
        }
        self.tried.insert(sample, trial.clone());
        trial
    }

    pub async fn good_value(&self, label: &str) -> Offer {
        self.run(label, Sample::plain(self.good), Care::Usual)
            .await
            .offer
    }

    pub async fn run(&self, label: &str, sample: Sample, care: Care) -> Trial {
        let mut case = self.context.case(format!("{label} {}", sample.size));
        let trial = self.run_in(&mut case, sample, care).await;
        case.end().await;
        trial.unwrap_or_else(Trial::from)
    }

    async fn run_in(
        &self,
        case: &mut Case<'_>,
        sample: Sample,
        care: Care,
    ) -> Result<Trial, Obstacle> {
        let limit = self.limit;
        case.scope.set("n", Value::number(sample.size));
        let make = |scope: &Scope| sample.make(limit, scope);
        case.prepare(
            self.context.prelude,
            Some(Maker {
                needs: &limit.filler.names(),
                make: &make,
            }),
        )
        .await?;
        let value = case.scope.get("value").cloned().unwrap_or(Value::Null);

        let watched = limit.unchanged.as_ref().filter(|_| {
            care == Care::Control || !is_inside(limit, sample.size) || limit.upto.is_some()
        });
        let before = match watched {
            Some(lookup) => Some(steady_state(case, lookup, care).await?),
            None => None,
        };
        let framing = if sample.flavour == Flavour::Chunked {
            Framing::Chunked
        } else {
            Framing::Length
        };
        let echo = limit
            .stored
            .as_ref()
            .filter(|stored| stored.steps.is_none())
            .map_or(Echo::None, |stored| echo(stored, &value));
        let how = How {
            manner: Manner {
                framing,
                echo,
                ..Manner::default()
            },
            ..How::default()
        };
        let (offer, seen) = Offer::make(case, &limit.send, &limit.answers, &how).await?;
        let mut trial = Trial {
            offer,
            value: None,
            kept: None,
            state: None,
        };

        if let (Took::Accepted, Some(stored)) = (trial.offer.took, &limit.stored) {
            let kept = self.read_back(case, stored, &seen, sample, &value).await;
            trial.note_kept(kept, &amount(limit, sample.size));
        }
        let is_refused = matches!(trial.offer.took, Took::Refused | Took::OtherRefusal);
        if let Some((lookup, before)) = watched
            .zip(before)
            .filter(|_| is_refused || care == Care::Control)
        {
            let after = read_state(case, lookup).await?;
            trial.state = Some(if after == before {
                State::Same
            } else {
                State::Changed
            });
            if is_refused && after != before {
                trial.offer.took = Took::RefusedInPart;
                trial.offer.note = format!(
                    "{}, yet `unchanged` went from {} to {}",
                    trial.offer.note, before.shown, after.shown
                );
            }
        }
        // Only the answer that was read afterwards shows these, so a bug's script must go on to it.
        if let (Took::Altered | Took::RefusedInPart, Some((proof, _))) =
            (trial.offer.took, &mut trial.offer.basis)
            && case.replay.ends_with_request()
        {
            (proof.steps, proof.replay) = (case.trail().to_vec(), case.replay.clone());
        }
        trial.value = Some(value);
        Ok(trial)
    }

    /// What was kept, and the answer that shows it, in words.
    async fn read_back(
        &self,
        case: &mut Case<'_>,
        stored: &Lookup,
        sent: &Seen,
        sample: Sample,
        value: &Value,
    ) -> Result<(Kept, String), Obstacle> {
        let fetched;
        let seen = match &stored.steps {
            Some(steps) => {
                if let Some(name) = sent
                    .missed_capture
                    .as_ref()
                    .filter(|name| steps.sent_names().contains(*name))
                {
                    return Err(Obstacle::new(
                        Cause::WrongAnswer,
                        format!(
                            "`send` found nothing to capture as `{name}` in {}",
                            sent.exchange.reply
                        ),
                    ));
                }
                let how = How {
                    manner: Manner {
                        echo: echo(stored, value),
                        ..Manner::default()
                    },
                    ..How::default()
                };
                fetched = case.send(steps, &how).await?;
                &fetched
            }
            None => sent,
        };
        let reply = seen.exchange.reply.to_string();
        let answer = seen.observation.answer().filter(|_| {
            stored.steps.is_none() || !is_unasked_denial(&seen.observation, &seen.expected)
        });
        let answer = answer
            .ok_or_else(|| Obstacle::new(Cause::WrongAnswer, format!("`stored` got {reply}")))?;
        if stored.steps.is_some() && !seen.went_well() {
            return Ok((Kept::Missing, reply));
        }
        let path = stored
            .pick
            .as_ref()
            .map(|path| path.render(&case.scope))
            .transpose()?;
        Ok((
            kept(answer, path.as_ref(), self.limit.unit, sample, value),
            reply,
        ))
    }
}

impl Trial {
    fn note_kept(&mut self, kept: Result<(Kept, String), Obstacle>, sent: &str) {
        self.kept = kept.as_ref().ok().map(|(kept, _)| *kept);
        let accepted = format!("a value of {sent} was {}", self.offer.note);
        (self.offer.took, self.offer.note) = match kept {
            Ok((Kept::Whole, _)) => return,
            Ok((Kept::Resized(size), _)) => (
                Took::Altered,
                format!("{accepted}, and `stored` gives back {size}"),
            ),
            Ok((Kept::Changed, reply)) => (
                Took::Altered,
                format!("{accepted}, and `stored` gives back something else ({reply})"),
            ),
            Ok((Kept::Missing, reply)) => (
                Took::Altered,
                format!("{accepted}, and `stored` does not find it ({reply})"),
            ),
            Ok((Kept::Unknown, _)) => (
                Took::Unverified,
                format!("{accepted}, but for `stored` {PAST_LIMIT}"),
            ),
            Err(obstacle) => (
                Took::Unverified,
                format!(
                    "{accepted}, but could not be read back: {}",
                    obstacle.reason
                ),
            ),
        };
    }
}

impl From<Obstacle> for Trial {
    fn from(obstacle: Obstacle) -> Self {
        Self {
            offer: obstacle.into(),
            value: None,
            kept: None,
            state: None,
        }
    }
}

fn echo(stored: &Lookup, value: &Value) -> Echo {
    let bytes = value.to_text().len();
    if stored.pick.is_some() || !matches!(value, Value::Text(_)) {
        Echo::Inside(bytes)
    } else {
        Echo::Whole(bytes)
    }
}

/// What `unchanged` reads.
struct Snapshot {
    status: Option<i32>,
    content: Content,
    shown: String,
}

#[derive(PartialEq)]
enum Content {
    Picked(Option<serde_json::Value>),
    Hash([u8; 32]),
}

impl PartialEq for Snapshot {
    fn eq(&self, other: &Self) -> bool {
        self.status == other.status && self.content == other.content
    }
}

/// For the control it is read twice: what changes by itself would look like a half-kept value.
async fn steady_state(
    case: &mut Case<'_>,
    lookup: &Lookup,
    care: Care,
) -> Result<Snapshot, Obstacle> {
    let state = read_state(case, lookup).await?;
    if care == Care::Control && read_state(case, lookup).await? != state {
        return Err(Obstacle::new(
            Cause::WrongAnswer,
            "what `unchanged` reads changes by itself; `pick` a part that does not",
        ));
    }
    Ok(state)
}

async fn read_state(case: &mut Case<'_>, lookup: &Lookup) -> Result<Snapshot, Obstacle> {
    let seen = case
        .send(&lookup.steps.clone().unwrap_or_default(), &How::default())
        .await?;
    let reply = seen.exchange.reply.to_string();
    let unreadable =
        |what: &str| Obstacle::new(Cause::WrongAnswer, format!("`unchanged` got {what}"));
    // A 404 is a state like any other: the file is not there.
    let is_state = |class| {
        seen.went_well()
            || seen.expected.is_none() && matches!(class, Class::Refused | Class::Errored)
            || class == Class::Denied && seen.observation.status() < Some(100)
    };
    let answer = seen
        .observation
        .answer()
        .filter(|answer| is_state(answer.class))
        .ok_or_else(|| unreadable(&reply))?;
    let (content, shown) = match &lookup.pick {
        None => (Content::Hash(*answer.hash.as_bytes()), reply),
        Some(path) => match pick(answer, &path.render(&case.scope)?) {
            Err(fencepost_evidence::NotJson::PastLimit) => return Err(unreadable(PAST_LIMIT)),
            found => {
                let found = found.ok().flatten().map(|found| found.into_owned());
                let shown = found.as_ref().map_or("nothing".to_owned(), |found| {
                    case.runner.shared.quote(&found.to_string())
                });
                (Content::Picked(found), shown)
            }
        },
    };
    Ok(Snapshot {
        status: answer.status,
        content,
        shown,
    })
}
