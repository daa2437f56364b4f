//! The languages, one file each. Java and Kotlin share what they know of JUnit.

mod dart;
mod go;
mod java;
mod javascript;
mod junit;
mod kotlin;
mod python;
mod rust;

use std::path::Path;

use crate::language::Language;

pub fn of(path: &Path) -> Option<&'static Language> {
    Some(match path.extension()?.to_str()? {
        "py" => &python::PYTHON,
        "js" | "jsx" | "mjs" | "cjs" => &javascript::JAVASCRIPT,
        "ts" | "mts" | "cts" => &javascript::TYPESCRIPT,
        "tsx" => &javascript::TSX,
        "dart" => &dart::DART,
        "kt" => &kotlin::KOTLIN,
        "java" => &java::JAVA,
        "go" => &go::GO,
        "rs" => &rust::RUST,
        _ => return None,
    })
}
