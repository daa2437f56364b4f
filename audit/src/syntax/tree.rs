//! Parses a text within limits, and copies its tree into a flat list, which is much quicker to walk.

use std::ops::{ControlFlow, Range};
use std::time::{Duration, Instant};

use tree_sitter::{ParseOptions, ParseState, Parser, Point, TreeCursor};

use super::tokens::{TokenKind, Tokens};
use crate::report::UnreadReason;

/// Everything after parsing recurses, so this bounds the stack.
const DEEPEST: usize = 2000;
/// Recovering from errors in a text that is not code can take minutes.
const LONGEST: Duration = Duration::from_secs(20);

pub struct Tree<'s> {
    pub source: &'s str,
    /// The named nodes other than comments, each before its descendants. The root is the first.
    pub entries: Vec<TreeEntry<'s>>,
    pub tokens: Tokens<'s>,
    /// The line of the first syntax error.
    pub error: Option<u32>,
}

pub struct TreeEntry<'s> {
    pub kind: &'s str,
    /// What its parent calls it, or nothing.
    pub field: &'s str,
    pub bytes: Range<usize>,
    pub line: u32,
    pub last_line: u32,
    /// The place of the first entry after its descendants.
    pub next: usize,
}

/// A grammar, with the names of its nodes and fields.
pub struct Grammar {
    language: tree_sitter::Language,
    kinds: Vec<(String, TokenKind)>,
    fields: Vec<String>,
}

impl Grammar {
    pub fn new(language: impl Into<tree_sitter::Language>) -> Self {
        let language = language.into();
        let ids = |count| (0..=u16::MAX).take(count);
        let kinds = ids(language.node_kind_count())
            .map(|id| language.node_kind_for_id(id).unwrap_or_default());
        let fields = ids(language.field_count() + 1)
            .map(|id| language.field_name_for_id(id).unwrap_or_default());
        Self {
            kinds: kinds
                .map(|kind| (kind.to_owned(), TokenKind::of(kind)))
                .collect(),
            fields: fields.map(str::to_owned).collect(),
            language,
        }
    }

    pub fn parse<'s>(&'s self, source: &'s str) -> Result<Tree<'s>, UnreadReason> {
        let started = Instant::now();
        let mut in_time = |_: &ParseState| match started.elapsed() < LONGEST {
            true => ControlFlow::Continue(()),
            false => ControlFlow::Break(()),
        };
        let mut parser = Parser::new();
        let mut read = |offset, _| source.as_bytes().get(offset..).unwrap_or_default();
        let options = ParseOptions::new().progress_callback(&mut in_time);
        let parsed = (parser.set_language(&self.language).ok())
            .and_then(|()| parser.parse_with_options(&mut read, None, Some(options)))
            .ok_or(UnreadReason::TooSlow(LONGEST.as_secs()))?;

        let mut tree = Tree {
            source,
            entries: Vec::new(),
            tokens: Tokens::default(),
            error: None,
        };
        self.copy(
            &mut parsed.walk(),
            0,
            parsed.root_node().has_error(),
            &mut tree,
        )?;
        Ok(tree)
    }

    fn copy<'s>(
        &'s self,
        cursor: &mut TreeCursor,
        depth: usize,
        has_error: bool,
        tree: &mut Tree<'s>,
    ) -> Result<(), UnreadReason> {
        if depth > DEEPEST {
            return Err(UnreadReason::TooDeep(DEEPEST));
        }
        let node = cursor.node();
        let (kind, token) = self
            .kinds
            .get(usize::from(node.kind_id()))
            .map_or(("", TokenKind::Other), |(kind, token)| (kind, *token));
        let (bytes, line) = (node.byte_range(), line_of(node.start_position()));
        // A missing token that is hidden is not seen here. It is a line break that only the grammar asks for.
        if has_error && (node.is_error() || node.is_missing()) {
            tree.error.get_or_insert(line);
        }
        let place = tree.entries.len();
        let is_kept = depth == 0
            || node.is_named() && token != TokenKind::Comment && kind != "line_continuation";
        if is_kept {
            let field = cursor
                .field_id()
                .and_then(|id| self.fields.get(usize::from(id.get())))
                .map_or("", String::as_str);
            let last_line = line_of(node.end_position());
            tree.entries.push(TreeEntry {
                kind,
                field,
                bytes: bytes.clone(),
                line,
                last_line,
                next: 0,
            });
        }

        if !matches!(token, TokenKind::Comment | TokenKind::String) && cursor.goto_first_child() {
            self.copy(cursor, depth + 1, has_error, tree)?;
            while cursor.goto_next_sibling() {
                self.copy(cursor, depth + 1, has_error, tree)?;
            }
            cursor.goto_parent();
        } else if let Some((before, text)) =
            tree.source.get(..bytes.start).zip(tree.source.get(bytes))
        {
            tree.tokens.add(token, before, text, line);
        }
        if is_kept {
            tree.entries[place].next = tree.entries.len();
        }
        Ok(())
    }
}

fn line_of(point: Point) -> u32 {
    u32::try_from(point.row + 1).unwrap_or(u32::MAX)
}
