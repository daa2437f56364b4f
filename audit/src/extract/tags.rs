//! The comments that speak to the audit.

use std::ops::RangeInclusive;

use crate::facts::Tag;
use crate::report::Rule;
use crate::syntax::{Comment, Expr, ExprKind};

pub struct Tags {
    /// In the order of the file.
    placed: Vec<Placed>,
}

struct Placed {
    tag: Tag,
    /// The line that it is about: that of the code beside or right below it, or else its own.
    line: u32,
    is_claimed: bool,
}

impl Tags {
    pub fn new(comments: &[Comment]) -> Self {
        let mut placed = Vec::new();
        // From the bottom up, so that each comment knows whether a gap parts it from the code.
        let mut top_of_run = None;
        for comment in comments.iter().rev() {
            let touches_code = [Some(comment.code_line), top_of_run]
                .into_iter()
                .flatten()
                .any(|line| (comment.line..=comment.last_line + 1).contains(&line));
            top_of_run =
                (touches_code && comment.code_line != comment.line).then_some(comment.line);
            let line = if touches_code {
                comment.code_line
            } else {
                comment.line
            };
            placed.extend(read(comment.text).map(|tag| Placed {
                tag,
                line,
                is_claimed: false,
            }));
        }
        placed.sort_by_key(|placed| placed.line);
        Self { placed }
    }

    /// The tags about these lines, which from now on are not the file's.
    pub fn claim(&mut self, lines: RangeInclusive<u32>) -> Vec<Tag> {
        let start = self
            .placed
            .partition_point(|placed| placed.line < *lines.start());
        let within = self.placed[start..]
            .iter_mut()
            .take_while(|placed| placed.line <= *lines.end());
        within
            .map(|placed| {
                placed.is_claimed = true;
                placed.tag
            })
            .collect()
    }

    /// The tags that no test has claimed, down to the line where the code starts.
    pub fn of_file(&self, file: &Expr) -> Vec<Tag> {
        let is_code = |part: &Expr| {
            !matches!(
                part.kind,
                ExprKind::Import(_) | ExprKind::Block | ExprKind::Text
            )
        };
        let first = file
            .children
            .iter()
            .find(|expr| expr.descendants().any(is_code));
        let first_line = first.map_or(u32::MAX, |expr| expr.line);
        self.placed
            .iter()
            .filter(|it| it.line <= first_line && !it.is_claimed)
            .map(|it| it.tag)
            .collect()
    }
}

fn read(comment: &str) -> impl Iterator<Item = Tag> {
    comment.split("fencepost:").skip(1).flat_map(|rest| {
        let mut words = rest
            .split(|c: char| !c.is_alphanumeric() && c != '-')
            .filter(|word| !word.is_empty());
        match words.next() {
            Some("measurement") => vec![Tag::Measurement],
            Some("allow") => words.map_while(Rule::named).map(Tag::Allow).collect(),
            _ => Vec::new(),
        }
    })
}
