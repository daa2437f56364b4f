//! Any document is either refused, or gives a draft that loads.

#![no_main]

use std::{fs, sync::LazyLock};

use fencepost_specs::{DraftOptions, LoadOptions, draft, load};
use tempfile::TempDir;

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().unwrap());

libfuzzer_sys::fuzz_target!(|document: &str| {
    let options = DraftOptions {
        tester: "fuzz".to_owned(),
        url: LoadOptions::parse_url("http://127.0.0.1:1").ok(),
        ..DraftOptions::default()
    };
    let Ok(draft) = draft(document, &options) else {
        return;
    };
    let path = FOLDER.path().join("fuzz.toml");
    fs::write(&path, &draft.text).unwrap();
    if let Err(problems) = load(&[path], &LoadOptions::default()) {
        panic!("{problems:?}\n{}", draft.text);
    }
});
