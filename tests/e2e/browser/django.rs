//! The stock Django admin, through its login page.

use super::run_in;
use crate::support::{Server, python, repository};

#[test]
#[ignore = "needs Chromium and Django; run scripts/test"]
fn a_field_of_the_admin_has_its_limit_in_the_page_and_on_the_server() {
    let admin = Server::start(|port, _| {
        let mut command = python();
        command.arg(repository("tests/apps/django/admin_site.py"));
        command.arg(port.to_string());
        command
    });
    let spec = include_str!("../../apps/django/admin.toml");
    let plain = spec.replace("unit =", "skip = ['wide', 'newlines', 'far']\nunit =");
    let true_claim = run_in("cdp", &admin.url(), spec, &[]);
    let false_claim = run_in("cdp", &admin.url(), &plain, &["--var", "max=149"]);
    for limit in ["field", "server"] {
        true_claim.exits(0).probe(limit).passes();
        false_claim.exits(1).probe(limit).fails().has_edge(150);
    }
    let log = true_claim.report().read("exchanges.jsonl");
    assert!(log.contains("fill #id_password") && !log.contains("correct-horse"));
}
