//! Any file either loads as a spec, or gives problems that can be shown with their source.

#![no_main]

use std::{fs, sync::LazyLock};

use fencepost_evidence::blank_secrets;
use fencepost_specs::{EXAMPLES, LoadOptions, load};
use tempfile::TempDir;

/// Holds the examples, so that there is something to include.
static FOLDER: LazyLock<TempDir> = LazyLock::new(|| {
    let folder = TempDir::new().unwrap();
    for (name, text) in EXAMPLES {
        let path = folder.path().join(name);
        fs::create_dir_all(path.with_file_name("")).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
});

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let path = FOLDER.path().join("fuzz.toml");
    fs::write(&path, file).unwrap();
    let options = LoadOptions {
        url: LoadOptions::parse_url("http://127.0.0.1:1").ok(),
        ..LoadOptions::default()
    };
    let Err(problems) = load(&[path], &options) else {
        return;
    };
    let shown = blank_secrets(problems[0].location.text());
    assert_eq!(shown.len(), problems[0].location.text().len());
    for problem in problems {
        let (text, span) = (problem.location.text(), problem.location.span());
        assert!(
            span.start <= span.end && span.end <= text.len(),
            "{problem}"
        );
    }
});
