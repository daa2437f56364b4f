//! Finds the most items that a list gives at once. That shows only if the list has more.

use std::time::Duration;

use super::{
    attempt::GoodValue,
    explorer::{ApiCall, Explorer, ParentId, Tenure},
    first_request::list_in,
    probes::{DraftedProbe, ProbeGoal},
    values::texts,
};
use crate::draft::{
    fill::{Fill, keys},
    leaf::JsonRoute,
    names::plain,
    operation::InputPlace,
    range::Range,
    sites::ValueSlot,
};

const NAMES: &str =
    "limit perpage pagesize size count top take first max maxresults maxitems pagelimit rows";
/// A little more than the usual largest page sizes.
const LENGTHS: [u64; 6] = [30, 55, 105, 255, 505, 1005];
const ASKED: u64 = 2000;
/// How long filling one list may take.
const LONGEST_FILL: Duration = Duration::from_secs(3);

impl<'d> Explorer<'_, 'd> {
    /// None if `site` is no page size.
    pub async fn page_size_probe(
        &mut self,
        call: &ApiCall<'d>,
        site: &ValueSlot<'_, 'd>,
        good: &GoodValue<'d>,
    ) -> Option<Result<DraftedProbe, String>> {
        let operation = self.operation(call.id);
        let is_named = NAMES.split(' ').any(|it| it == plain(site.field));
        if !is_named || operation.method != "get" || site.input.place != InputPlace::Query {
            return None;
        }
        list_in(&good.effect.reply.json)?;
        let creator = match self.api.id_of("post", operation.path) {
            Some(id) => self.creator(id).await.ok(),
            None => None,
        };
        let is_removed = |it: &ApiCall<'d>| {
            it.created.as_ref().is_some_and(|it| it.remove.is_some())
                || self.is_removed(self.container_of(it))
        };
        let (creator, mut call) = (creator.filter(is_removed), call.clone());
        if let Some(creator) = &creator {
            let path = creator.request.path(self.operation(creator.id));
            call.request.set_path(operation, &path);
        }
        let Some((_, listed)) = self.page(&call, site, ASKED, None).await else {
            let own = [
                ("upto", Fill::token(ASKED)),
                ("unit", Fill::text("number")),
                ("good", Fill::token(1)),
            ];
            return Some(Ok(self
                .probe(&call, site, good, ProbeGoal::Size, keys(own), None)
                .await));
        };
        let first = self.parents.len();
        let found = self.fill(&call, site, creator.as_ref(), listed).await;
        while let Some(last) = self
            .parents
            .len()
            .checked_sub(1)
            .filter(|last| *last >= first)
        {
            self.remove(last).await;
            self.parents.pop();
        }
        let (route, most, made) = match found {
            Ok(found) => found,
            Err(reason) => return Some(Err(reason)),
        };
        let declared = Range::of(&site.schema).and_then(|it| it.max);
        let own = [
            ("max", declared.map_or(Fill::token(most), Fill::token)),
            ("unit", Fill::text("number")),
            ("over", Fill::text("clamp")),
            ("good", Fill::token(1)),
            ("skip", texts(&["far"])),
        ];
        let stored = keys([("pick", Fill::text(route.to_string()))]);
        let mut probe = self
            .probe(&call, site, good, ProbeGoal::Clamp, keys(own), Some(stored))
            .await;
        let filler = |it: &ApiCall<'d>| -> ParentId {
            self.declare(it, it.request.clone(), Tenure::Filler(most + 2))
        };
        probe.filler = creator.as_ref().filter(|_| made > 0).map(filler);
        Some(Ok(probe))
    }

    /// Where the list is, how many items it gives at most, and how many had to be made to see that.
    async fn fill(
        &mut self,
        call: &ApiCall<'d>,
        site: &ValueSlot<'_, 'd>,
        creator: Option<&ApiCall<'d>>,
        mut listed: u64,
    ) -> Result<(JsonRoute, u64, u64), String> {
        let (mut made, mut lengths) = (0, LENGTHS.into_iter());
        loop {
            // Either the list has stopped growing, or there is a page after the longest.
            let is_capped = listed < made || self.has_next_page(call, site, listed).await;
            if is_capped && listed > 2 {
                let sizes = (
                    self.page(call, site, 1, None).await,
                    self.page(call, site, 2, None).await,
                );
                return match sizes {
                    (Some((_, 1)), Some((route, 2))) => Ok((route, listed, made)),
                    _ => Err("it does not set the length of the list".to_owned()),
                };
            }
            let is_quick = |(creator, length): &(&ApiCall<'d>, u64)| {
                creator.cycle * *length as u32 <= LONGEST_FILL
            };
            let Some((creator, length)) = creator
                .zip(lengths.next())
                .filter(is_quick)
                .filter(|_| !is_capped)
            else {
                return Err(format!(
                    "too few items could be listed to see a largest page size ({listed})"
                ));
            };
            while made < length {
                let item = self
                    .make(creator, creator.request.clone(), Tenure::Dedicated)
                    .await;
                item.ok_or_else(|| format!("only {made} items could be made to fill the list"))?;
                made += 1;
            }
            listed = self
                .page(call, site, ASKED, None)
                .await
                .map_or(0, |(_, length)| length);
        }
    }

    async fn has_next_page(
        &mut self,
        call: &ApiCall<'d>,
        site: &ValueSlot<'_, 'd>,
        listed: u64,
    ) -> bool {
        let mut inputs = self.operation(call.id).inputs.iter().enumerate();
        let next = inputs.find_map(|(place, input)| match plain(input.name).as_str() {
            "offset" | "skip" | "start" => Some((place, listed)),
            "page" => Some((place, 2)),
            _ => None,
        });
        let Some((place, next)) = next.filter(|_| listed > 2) else {
            return false;
        };
        // A server that ignores the parameter, or goes back to the last page, has a page far beyond it too.
        let mut has_items = async |at| {
            self.page(call, site, ASKED, Some((place, at)))
                .await
                .is_some_and(|it| it.1 > 0)
        };
        has_items(next).await && !has_items(1_000_000).await
    }

    /// Where the list is in the reply to a page of `size`, and its length.
    async fn page(
        &mut self,
        call: &ApiCall<'d>,
        site: &ValueSlot<'_, 'd>,
        size: u64,
        position: Option<(usize, u64)>,
    ) -> Option<(JsonRoute, u64)> {
        let mut call = call.clone();
        position
            .into_iter()
            .for_each(|(place, at)| call.request.set(place, Fill::token(at)));
        let good = self
            .try_value(&mut call, site, Fill::token(size))
            .await
            .ok()?;
        list_in(&good.effect.reply.json).map(|(route, items)| (route, items.len() as u64))
    }
}
