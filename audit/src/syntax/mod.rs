//! One small syntax tree for all languages, and the means to build it from tree-sitter's.

mod chain;
mod expr;
mod node;
mod tokens;
mod tree;

pub use chain::{Chain, Link};
pub use expr::{Anchor, DeclarationHeader, Expr, ExprKind, Import, Mutability};
pub use node::{Lower, SyntaxNode};
pub use tokens::{Comment, Tokens};
pub use tree::Grammar;
