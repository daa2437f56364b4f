//! Turns the text of a file into its [`Facts`], by what its language says of each part.

mod bindings;
mod body;
mod calls;
mod context;
mod definitions;
mod effects;
mod finder;
mod outline;
mod source;
mod strength;
mod tags;
mod truth;

use itertools::Itertools;

use crate::facts::{Facts, Trait};
use crate::language::{Language, Visibility, imports_from};
use crate::project::{FileRole, Project};
use crate::report::UnreadReason;
use crate::syntax::{ExprKind, SyntaxNode, Tokens};
use outline::Outline;
use source::ParsedFile;
use tags::Tags;

/// A longer string is not taken for the name of a file.
const LONGEST_PATH: usize = 200;

/// The facts, and the line of the first syntax error. Around an error, they may be incomplete.
pub fn extract(
    text: &str,
    language: &'static Language,
    project: &Project,
    role: FileRole,
) -> Result<(Facts, Option<u32>), UnreadReason> {
    let text = (language.prepare)(text);
    let tree = language.grammar.parse(&text)?;
    let (root, tokens) = (SyntaxNode::root(&tree, language.lower).expr(), &tree.tokens);
    let imports = root.descendants().flat_map(|expr| match &expr.kind {
        ExprKind::Import(imports) => imports.clone(),
        _ => Vec::new(),
    });
    let imports = imports.collect_vec();

    let mut source = ParsedFile::new(language, &root, &imports, &project.packages, tokens);
    if role == FileRole::App {
        source.bindings.forget_apps_values();
    }
    let is_test_code =
        role != FileRole::App || imports_from(&imports, language.vocabulary.test_libraries);
    let outline = Outline::new(&source, &project.naming, Tags::new(&tokens.comments));
    let mut facts = outline.read(is_test_code);
    if is_test_code || !facts.tests.is_empty() {
        note_names(&mut facts, &source, tokens);
        note_strings(&mut facts, tokens);
    }
    facts.imports.clone_from(&imports);
    Ok((facts, tree.error))
}

fn note_names(facts: &mut Facts, source: &ParsedFile, tokens: &Tokens) {
    let vocabulary = source.language.vocabulary;
    // A test may have the name of the function that it calls.
    let titles = facts.tests.iter().map(|test| test.title.clone()).counts();
    for (&name, &count) in &tokens.names {
        let declarations = source.bindings.declarations(name);
        if count > declarations {
            facts.used.insert(name.into());
        }
        let is_only_a_title = count > declarations && titles.get(name) == Some(&declarations);
        if declarations > 0 && !is_only_a_title {
            continue;
        }
        let may_be_shared =
            tokens.roots.contains(name) || vocabulary.visibility == Visibility::Package;
        if may_be_shared && source.import(name).is_none() {
            facts.free.push(name.into());
        }
        if vocabulary.reaching.has(name) {
            facts.traits.insert(Trait::ReachesOut);
        }
    }
    let is_own = |name: &String| facts.helpers.iter().any(|helper| helper.name == *name);
    facts.fixtures = facts
        .fixtures
        .drain(..)
        .unique()
        .filter(|name| !is_own(name))
        .collect();
    facts
        .free
        .extend(facts.fixtures.iter().map(|name| Box::from(&**name)));
}

fn note_strings(facts: &mut Facts, tokens: &Tokens) {
    let is_path = |text: &&&str| text.len() <= LONGEST_PATH && !text.contains(char::is_whitespace);
    for name in tokens
        .strings
        .iter()
        .filter(is_path)
        .flat_map(|path| path.split(['/', '\\']))
    {
        facts
            .quoted
            .extend(name.split(['.', '#', ':']).chain([name]).map(Box::from));
    }
}
