//! The part of a spec that one run takes on. Merging needs it to tell what is still missing.

use std::{fmt, str::FromStr};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const MOST_SHARDS: usize = 1000;

/// How `--shard`, `--phase` and `--only` divided a spec's probes.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Selection {
    /// The run's shard.
    pub shard: Option<Shard>,
    /// The names of the probes that it took on.
    pub probes: Vec<String>,
    /// The others.
    pub left_out: Vec<LeftOut>,
    /// The testers of the same run that had nothing to do, and so have no report.
    #[serde(default)]
    pub idle_testers: Vec<String>,
}

/// A probe that a run left to another.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct LeftOut {
    /// Its name.
    pub what: String,
    /// The shard that has it. With none, `--phase` or `--only` left it out.
    pub shard: Option<Shard>,
}

/// One of several equal parts of a plan, written `K/N` and counted from 1.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    count: usize,
    number: usize,
}

impl Shard {
    /// The first shard of the same split.
    pub fn first(self) -> Self {
        Self { number: 1, ..self }
    }

    /// Every shard of the same split, this one included.
    pub fn siblings(self) -> impl Iterator<Item = Self> + Clone {
        (1..=self.count).map(move |number| Self { number, ..self })
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(written: &str) -> Result<Self, String> {
        let parts = written.split_once('/').and_then(|(number, count)| {
            Some((number.trim().parse().ok()?, count.trim().parse().ok()?))
        });
        match parts {
            None => Err("a shard is written K/N, as in 2/4".to_owned()),
            Some((_, count)) if !(1..=MOST_SHARDS).contains(&count) => {
                Err(format!("there can be from 1 to {MOST_SHARDS} shards"))
            }
            Some((number, count)) if !(1..=count).contains(&number) => {
                Err(format!("the shards are 1/{count} to {count}/{count}"))
            }
            Some((number, count)) => Ok(Self { count, number }),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}

impl TryFrom<String> for Shard {
    type Error = String;

    fn try_from(written: String) -> Result<Self, String> {
        written.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}
