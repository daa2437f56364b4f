//! Lists of names, and the words that a name is made of.

use std::borrow::Cow;
use std::sync::OnceLock;

use heck::ToSnakeCase;
use rustc_hash::FxHashSet;

/// A fixed list of names, written with spaces between them.
pub struct Words {
    text: &'static str,
    set: OnceLock<FxHashSet<&'static str>>,
}

/// A [`Words`] that is built once, where it is written.
macro_rules! words {
    ($text:expr) => {{
        static WORDS: $crate::words::Words = $crate::words::Words::new($text);
        &WORDS
    }};
}
pub(crate) use words;

impl Words {
    pub const fn new(text: &'static str) -> Self {
        Self {
            text,
            set: OnceLock::new(),
        }
    }

    pub fn has(&self, name: &str) -> bool {
        self.set
            .get_or_init(|| self.text.split_whitespace().collect())
            .contains(name)
    }

    /// Whether `name` has a listed word, as `andExpect` and `expect_all` have `expect`.
    pub fn has_word_of(&self, name: &str) -> bool {
        snake_case(name).split('_').any(|word| self.has(word))
    }

    pub fn has_first_word_of(&self, name: &str) -> bool {
        snake_case(name)
            .split('_')
            .next()
            .is_some_and(|word| self.has(word))
    }

    pub fn has_last_word_of(&self, name: &str) -> bool {
        snake_case(name)
            .rsplit('_')
            .next()
            .is_some_and(|word| self.has(word))
    }

    /// Whether `path` is listed, or lies below a path that is.
    pub fn has_prefix_of(&self, path: &str) -> bool {
        self.has(path)
            || path
                .match_indices('/')
                .any(|(end, _)| self.has(&path[..end]))
    }
}

pub fn snake_case(name: &str) -> Cow<'_, str> {
    // Most names are in that case already.
    if name.bytes().all(|byte| byte.is_ascii_lowercase()) {
        name.into()
    } else {
        name.to_snake_case().into()
    }
}

/// Whether `name` is written as types are.
pub fn is_capitalised(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
}

/// Whether `name` is written as constants are.
pub fn is_upper_case(name: &str) -> bool {
    name.contains(char::is_uppercase) && !name.contains(char::is_lowercase)
}
