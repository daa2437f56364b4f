//! What template functions make, as PyJWT, pyotp and Python's own library read it.

use std::os::unix::fs::symlink;

use crate::support::{Mock, Project, Reply, Run, output_of, python};

const KEY: &str = "a-signing-word-that-is-long-enough-for-every-hash-that-a-jwt-has!";
const SEED: &str = "JBSWY3DPEHPK3PXP";

/// Runs a check that posts `body`, and gives what the app received.
fn posted(project: Project, vars: &str, body: &str) -> (Run, Vec<u8>) {
    let mock =
        Mock::start(|request| Reply::status(if request.path() == "/in" { 200 } else { 404 }));
    let spec = format!(
        "[vars]\n{vars}\n[[check]]\nname = 'it'\nexpect.status = 200\ncontrol.send.get = '/out'\n\
         [check.send]\npost = '/in'\n{body}"
    );
    let run = (project.file("spec.toml", spec)).run(&["run", "spec.toml", "--url", &mock.url()]);
    let body = mock.requests_to("/in").pop().map(|request| request.body);
    (run, body.unwrap_or_default())
}

#[test]
#[ignore = "needs PyJWT and pyotp; run scripts/test"]
fn tokens_codes_and_hashes_are_right_and_stay_out_of_the_evidence() {
    let project = Project::new();
    let script = |code: &str| {
        let mut python = python();
        python.args(["-c", code]).current_dir(project.path(""));
        python
    };
    output_of(&mut script(
        r#"
from cryptography.hazmat.primitives import serialization as s
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
for name, key, form in [
    ("RS256", rsa.generate_private_key(65537, 2048), s.PrivateFormat.TraditionalOpenSSL),
    ("PS384", rsa.generate_private_key(65537, 2048), s.PrivateFormat.PKCS8),
    ("ES256", ec.generate_private_key(ec.SECP256R1()), s.PrivateFormat.PKCS8),
    ("EdDSA", ed25519.Ed25519PrivateKey.generate(), s.PrivateFormat.PKCS8),
]:
    open(name, "wb").write(key.private_bytes(s.Encoding.PEM, form, s.NoEncryption()))
"#,
    ));
    let (run, body) = posted(
        project.clone(),
        &format!(
            "word = '{KEY}'\nseed = '{SEED}'\nclaims = {{ sub = 'é', id = 1234567890123456789 }}"
        ),
        r#"
        json.plain = "{{ jwt(claims, word) }}"
        json.renewed = "{{ resign('Bearer ' ~ jwt(claims, 'old', alg='HS512', kid='one'), word, exp=now() + 600) }}"
        json.pairs = [
            "{{ jwt(claims, file('RS256'), 'RS256') }}", "{{ jwt(claims, file('PS384'), alg='PS384') }}",
            "{{ jwt(claims, file('ES256'), alg='ES256') }}", "{{ jwt(claims, file('EdDSA'), alg='EdDSA') }}",
        ]
        json.second = "{{ totp(seed) }}"
        json.mac = "{{ 'é' | hmac(word) }}"
        json.hidden = "{{ word | sha256 }}"
        json.open = "{{ 'é' | sha256 }}"
        json.copies = ["{{ word }}", "{{ seed }}"]
        "#,
    );
    run.exits(0);
    let body = String::from_utf8(body).unwrap();
    let verify = r#"
import hashlib, hmac, json, sys, time, jwt, pyotp
from cryptography.hazmat.primitives.serialization import load_pem_private_key
sent, key, claims = json.loads(sys.argv[1]), sys.argv[2], {"sub": "é", "id": 1234567890123456789}
assert jwt.decode(sent["plain"], key, ["HS256"]) == claims
scheme, token = sent["renewed"].split()
renewed = jwt.decode(token, key, ["HS512"])
assert scheme == "Bearer" and jwt.get_unverified_header(token)["kid"] == "one"
assert 0 < renewed.pop("exp") - time.time() <= 600 and renewed == claims
for token, name in zip(sent["pairs"], ["RS256", "PS384", "ES256", "EdDSA"], strict=True):
    assert jwt.decode(token, load_pem_private_key(open(name, "rb").read(), None).public_key(), [name]) == claims
assert pyotp.TOTP(sys.argv[3]).verify(sent["second"], valid_window=2)
assert sent["mac"] == hmac.new(key.encode(), "é".encode(), "sha256").hexdigest()
assert sent["open"] == hashlib.sha256("é".encode()).hexdigest()
"#;
    output_of(script(verify).args([&body, KEY, SEED]));

    let sent: serde_json::Value = serde_json::from_str(&body).unwrap();
    let evidence = run.report().read("exchanges.jsonl");
    let shows = |name: &str| evidence.contains(sent[name].as_str().unwrap());
    assert!(shows("open"), "{evidence}");
    assert!(
        !["plain", "second", "mac", "hidden"].into_iter().any(shows),
        "{evidence}"
    );
    assert!(
        !evidence.contains(KEY) && !evidence.contains(SEED),
        "{evidence}"
    );
}

#[test]
fn a_file_is_sent_byte_for_byte_and_only_from_the_specs_folder() {
    let picture = b"\x89PNG\r\n\xff\0{{ x }}";
    let project = Project::new().file("picture", picture);
    let (run, body) = posted(project.clone(), "", r#"body = "{{ file('picture') }}""#);
    run.exits(0);
    assert_eq!(body, picture);

    let elsewhere = Project::new().file("private", "text");
    symlink(elsewhere.path("private"), project.path("link")).unwrap();
    for name in ["link", "..", elsewhere.path("private").to_str().unwrap()] {
        let (run, _) = posted(
            project.clone(),
            "",
            &format!(r#"body = "{{{{ file('{name}') }}}}""#),
        );
        run.exits(2).prints("only inside");
    }
}

#[test]
fn a_template_that_would_fill_the_memory_is_refused_at_its_line() {
    let many = "(['a' * 10000000] * 10000)";
    let filters = [
        "| join",
        "",
        "| string",
        "| map('upper') | list",
        "| urlencode",
    ];
    let mut vars = filters
        .map(|filter| format!(r#"a = "{{{{ {many} {filter} }}}}""#))
        .to_vec();
    for doubled in [r#""{{ a@ }}{{ a@ }}""#, r#"["{{ a@ }}", "{{ a@ }}"]"#] {
        let lines =
            (0..60).map(|n| format!("a{} = {}\n", n + 1, doubled.replace('@', &n.to_string())));
        vars.push(format!(
            "a0 = \"{{{{ 'a' * 100000 }}}}\"\n{}",
            String::from_iter(lines)
        ));
    }
    for vars in vars {
        let (run, _) = posted(Project::new(), &vars, "");
        run.exits(2)
            .prints("spec.toml:")
            .prints("too much time or memory");
    }
}
