//! A step plus `pick`: the way to read something back from the target.

use super::Steps;
use crate::{
    Deferred, Path,
    read::{KeySet, Node, Read, Reader, Table, keys},
};

pub(crate) const LOOKUP_KEYS: KeySet = keys! { "pick":
    /// In `stored`, `unchanged` and `witness`, the JSONPath of the part that counts.
    pick: Text,
};

/// Where to read a value.
#[derive(Clone, Debug)]
pub struct Lookup {
    /// The steps to run. With none, the answer already at hand is read.
    pub steps: Option<Steps>,
    /// The part of the answer that counts. With none, all of it does.
    pub pick: Option<Deferred<Path>>,
}

impl Lookup {
    /// Reads the `unchanged` of `table`, which is asked before there is any answer at hand.
    pub(crate) fn read_unchanged(table: &mut Table<'_>, reader: &mut Reader) -> Option<Self> {
        let lookup: Self = reader.scoped(|reader| table.optional("unchanged", reader))?;
        if lookup.steps.is_none() {
            table
                .problem("unchanged", "`unchanged` needs a step to read with", reader)
                .help(r#"add, say, get = "/items""#);
        }
        Some(lookup)
    }
}

impl Read for Lookup {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        let mut members = node.members().to_vec();
        let pick = members.last().and_then(|last| last.get("pick")).cloned();
        if pick.is_some()
            && let Some(last) = members.pop()
        {
            members.extend(
                Some(last.without(&Vec::from_iter(LOOKUP_KEYS.names())))
                    .filter(|step| !step.entries().is_empty()),
            );
        }
        let steps = if members.is_empty() && pick.is_some() {
            None
        } else {
            Some(Steps::read(&node.with_members(members), reader))
        };
        let pick = pick.and_then(|pick| Deferred::read(&pick, reader));
        Some(Self {
            steps: match steps {
                Some(steps) => Some(steps?),
                None => None,
            },
            pick,
        })
    }
}
