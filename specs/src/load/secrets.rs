//! Finds the names that a spec shows to be secret, whatever they sound like.

use super::files::Layers;
use crate::{
    Names,
    read::{Content, Node, Reader},
};

/// Those listed in `secrets`, and the captures that go on to serve as credentials: by the time one
/// is sent, the reply that held it has been written.
pub(super) fn names(layers: &Layers, reader: &mut Reader) -> Vec<String> {
    let mut mentions = Mentions::default();
    for document in layers.documents() {
        mentions.collect(document);
    }
    layers
        .all("secrets")
        .filter_map(|secrets| reader.now::<Vec<String>>(secrets))
        .flatten()
        .chain(&mentions.captured & &mentions.credentials)
        .collect()
}

#[derive(Default)]
struct Mentions {
    captured: Names,
    credentials: Names,
}

impl Mentions {
    fn collect(&mut self, node: &Node) {
        if let Content::List(members) = &node.content {
            members.iter().for_each(|member| self.collect(member));
        }
        for entry in node.entries() {
            let is = |key| entry.name().eq_ignore_ascii_case(key);
            if is("capture") {
                let captures = entry.value.entries().iter();
                self.captured
                    .extend(captures.map(|it| it.name().to_owned()));
            } else if is("bearer") || is("authorization") {
                self.credentials.append(&mut entry.value.names());
            }
            self.collect(&entry.value);
        }
    }
}
