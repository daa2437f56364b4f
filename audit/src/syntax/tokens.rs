//! The names, strings and comments of a file.

use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Default)]
pub struct Tokens<'s> {
    /// How often each identifier occurs.
    pub names: FxHashMap<&'s str, usize>,
    /// The identifiers that occur other than after a dot.
    pub roots: FxHashSet<&'s str>,
    /// The pieces of the string literals.
    pub strings: FxHashSet<&'s str>,
    pub comments: Vec<Comment<'s>>,
    /// The comments from here on still wait for the code that follows them.
    placed: usize,
    code_line: u32,
}

pub struct Comment<'s> {
    pub text: &'s str,
    pub line: u32,
    pub last_line: u32,
    /// The line of the code that it trails, or else of the code that follows it.
    pub code_line: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub enum TokenKind {
    Name,
    String,
    Comment,
    Other,
}

impl TokenKind {
    /// The grammars name these kinds of node alike.
    pub fn of(node_kind: &str) -> Self {
        let is_string = node_kind.ends_with("_content")
            || node_kind.ends_with("_fragment")
            || node_kind.starts_with("template_chars");
        if node_kind.ends_with("comment") {
            Self::Comment
        } else if node_kind.contains("identifier") {
            Self::Name
        } else if is_string {
            Self::String
        } else {
            Self::Other
        }
    }
}

impl<'s> Tokens<'s> {
    /// Adds the next token. `before` is the source up to it.
    pub fn add(&mut self, kind: TokenKind, before: &str, text: &'s str, line: u32) {
        match kind {
            TokenKind::Comment => return self.add_comment(text, line),
            TokenKind::Name => {
                let name = text.trim_matches('`');
                *self.names.entry(name).or_default() += 1;
                self.roots.extend((!before.ends_with('.')).then_some(name));
            }
            TokenKind::String => self.strings.extend([text]),
            TokenKind::Other if text.trim().is_empty() => return,
            TokenKind::Other => {}
        }
        self.code_line = line;
        for comment in &mut self.comments[self.placed..] {
            comment.code_line = line;
        }
        self.placed = self.comments.len();
    }

    fn add_comment(&mut self, text: &'s str, line: u32) {
        let last_line = line + text.trim_end().matches('\n').count() as u32;
        self.comments.push(Comment {
            text,
            line,
            last_line,
            code_line: self.code_line,
        });
        if self.code_line == line {
            self.placed = self.comments.len();
        }
    }
}
