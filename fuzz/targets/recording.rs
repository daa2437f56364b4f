//! Any HAR file is either refused, or gives an API that can be previewed.

#![no_main]

use fencepost_specs::{ApiDescription, Discovery, DiscoveryOptions, LoadOptions};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let url = LoadOptions::parse_url("http://127.0.0.1:1").unwrap();
    let is_secret = |name: &str| name.contains("token");
    if let Ok(description) = ApiDescription::of_recording(text, &url, &is_secret) {
        let discovery = Discovery::new(description, url, DiscoveryOptions::default());
        discovery.preview().ok();
        discovery.target("fuzz").ok();
    }
});
