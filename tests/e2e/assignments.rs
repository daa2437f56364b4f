//! `fencepost grade` on a teacher's own app, for one student and for a class.

use std::fs;

use serde_json::{Value, json};

use crate::{
    grade::misses,
    manual::blocks,
    support::{Project, Run, Signal, eventually, is_alive, repository},
};

const COURSE: &str = "docs/examples/course";
/// A shell function that prints a verdict on the status of a request, given as curl's arguments.
const TRY: &str = r#"try() { want=$1; path=$2; shift 2
    [ "$(curl -s -o /dev/null -w '%{http_code}' "$BASE_URL$path" "$@")" = "$want" ] && echo pass || echo fail; }
    text() { printf "%0$1d" 0; }
"#;
const SEARCH: &str = r#"
[[limit]]
name = "search"
max = 30
unit = "chars"
send = { get = "/search", query = { q = "{{ value }}" } }
"#;
const TESTS_SEARCH: &str =
    "try 201 /search?q=$(text 29); try 201 /search?q=$(text 30); try 422 /search?q=$(text 31)";

fn in_course(name: &str) -> String {
    repository(&format!("{COURSE}/{name}"))
}

fn noticeboard(project: &Project, arguments: &[&str]) -> Run {
    project.run(
        &[
            &["grade", &in_course("assignment/noticeboard.toml")],
            arguments,
        ]
        .concat(),
    )
}

/// An assignment on the shop, in which `rest` follows the line `[assignment]`.
fn shop(rest: &str) -> Project {
    let spec =
        format!("[target]\nstart = ['python3', 'shop.py', '{{{{ port }}}}']\n[assignment]\n{rest}");
    let app = fs::read(repository("tests/apps/students/shop.py")).unwrap();
    Project::new()
        .file("app/shop.toml", spec)
        .file("app/shop.py", app)
}

fn grade_shell(project: &Project, script: &str) -> Run {
    project.run(&[
        "grade",
        "app/shop.toml",
        "--format",
        "json",
        "--",
        "sh",
        "-c",
        &format!("{TRY}{script}"),
    ])
}

#[test]
fn the_example_course_is_graded_as_the_manual_shows() {
    let (project, submissions) = (Project::new(), in_course("submissions"));
    let run = noticeboard(
        &project,
        &["--each", &submissions, "--", "python3", "{file}"],
    );
    let page = fs::read_to_string(repository("docs/teaching/assignments.md")).unwrap();
    let spec = fs::read_to_string(in_course("assignment/noticeboard.toml")).unwrap();
    assert_eq!(blocks(&page, "toml")[0], spec);
    run.exits(0)
        .prints("[5/5]")
        .prints(blocks(&page, "text")[0]);
    assert_eq!(
        project.read("test-results/grade-noticeboard.csv"),
        blocks(&page, "csv")[0]
    );

    let html = run
        .tester("grade-noticeboard-any_error.py")
        .read("report.html");
    assert!(
        html.contains("6 of 10 points") && html.contains("answered 500 to 81 characters"),
        "{html}"
    );
    assert!(!html.to_lowercase().contains("bug"), "{html}");
    project
        .run(&["report", "test-results"])
        .prints("grade-noticeboard-good.py")
        .prints("grade-noticeboard-untidy.py");
}

#[test]
fn one_student_gets_feedback_and_gradescope_gets_its_fields() {
    let script = in_course("submissions/far_above.py");
    let page = fs::read_to_string(repository("docs/teaching/assignments.md")).unwrap();
    let run = noticeboard(
        &Project::new(),
        &["--only", "title", "--", "python3", &script],
    );
    run.exits(1).prints(blocks(&page, "text")[1]);

    let run = noticeboard(
        &Project::new(),
        &[
            "--only",
            "title",
            "--format",
            "gradescope",
            "--",
            "python3",
            &script,
        ],
    );
    let results = run.json();
    let tests = results["tests"].as_array().unwrap().iter();
    let points: Vec<_> = tests
        .map(|it| json!([it["score"], it["max_score"], it["status"]]))
        .collect();
    let (met, missed) = (json!([1, 1, "passed"]), |points| {
        json!([0, points, "failed"])
    });
    assert_eq!(
        points,
        [
            met.clone(),
            met.clone(),
            missed(2),
            met.clone(),
            met,
            missed(4)
        ]
    );
    assert_eq!(results["score"], 4);
}

#[test]
#[ignore = "needs httpx and pytest; run scripts/test"]
fn honest_scripts_get_full_marks_whatever_their_style() {
    let python = repository("target/test-tools/venv/bin/python");
    let project = Project::new().file(
        "start.sh",
        format!("case $1 in *.sh) sh \"$1\";; *) {python} \"$1\";; esac"),
    );
    let styles = repository("tests/apps/students/styles");
    let arguments = [
        "--only",
        "title",
        "--each",
        &styles,
        "--timeout",
        "1m",
        "--format",
        "csv",
        "--",
    ];
    let run = noticeboard(
        &project,
        &[&arguments[..], &["sh", "start.sh", "{file}"]].concat(),
    );
    for style in ["with_curl.sh", "with_pytest.py", "with_unittest.py"] {
        run.exits(0).prints(&format!("{style},10,10,1,1,2,1,1,4"));
    }
}

/// A script that checks all three answers gets full marks, and one that ignores any of them misses its faults.
fn plants_faults_in(probe: &str, [below, at, above]: [&str; 3]) {
    let project = shop(probe)
        .file("class/all", format!("{TRY}{below}\n{at}\n{above}"))
        .file(
            "class/not-at",
            format!("{TRY}{below}\n({at}) >/dev/null\n{above}"),
        )
        .file(
            "class/not-above",
            format!("{TRY}{below}\n{at}\n({above}) >/dev/null"),
        );
    let run = project.run(&[
        "grade",
        "app/shop.toml",
        "--each",
        "class",
        "--format",
        "json",
        "--",
        "sh",
        "{file}",
    ]);
    let graded = run.exits(0).json();
    let missed = graded["submissions"].as_array().unwrap().iter().map(|it| {
        let criteria = it["grade"]["criteria"].as_array().unwrap().iter();
        let lines = criteria
            .flat_map(|it| it["feedback"].as_array().unwrap())
            .filter_map(Value::as_str);
        lines
            .map(|line| line.rsplit("(fault it-").next().unwrap())
            .collect::<String>()
    });
    assert_eq!(
        missed.collect::<Vec<_>>(),
        ["", "one-more)unenforced)crash)", "one-less)"],
        "{}",
        run.transcript
    );
}

fn limit(max: u32, unit: &str, send: &str) -> String {
    format!(
        "[[limit]]\nname = 'it'\nmax = {max}\nunit = '{unit}'\nskip = ['chunked', 'wide', 'newlines']\nsend = {send}"
    )
}

#[test]
fn faults_are_planted_in_a_form_whose_values_must_be_unique() {
    let probe = limit(
        12,
        "chars",
        "{ post = '/handles', form = { handle = '{{ value }}' } }",
    );
    plants_faults_in(
        &format!("{probe}\nshape = '{{{{ random(6) }}}}{{{{ pad }}}}'"),
        [
            "try 201 /handles -d handle=$(text 11)",
            "try 201 /handles -d handle=$(text 12)",
            "try 422 /handles -d handle=$(text 13)",
        ],
    );
}

#[test]
fn faults_are_planted_in_a_query_and_in_a_path() {
    plants_faults_in(
        &limit(
            30,
            "chars",
            "{ get = '/search', query = { q = '{{ value }}' } }",
        ),
        [
            "try 201 /search?q=$(text 29)",
            "try 201 \"/search?page=1&q=a+$(text 28)\"",
            "try 422 /search?q=%C3%A9$(text 30)",
        ],
    );
    plants_faults_in(
        &limit(15, "chars", "{ get = '/words/{{ value }}' }"),
        [
            "try 201 /words/$(text 14)",
            "try 201 /words/$(text 15)",
            "try 422 /words/$(text 16)",
        ],
    );
}

#[test]
fn faults_are_planted_in_a_raw_body_and_in_an_upload() {
    plants_faults_in(
        &limit(300, "bytes", "{ put = '/note', body = '{{ value }}' }"),
        [
            "try 201 /note -XPUT -d $(text 299)",
            "try 201 /note -XPUT -d $(text 300)",
            "try 422 /note -XPUT -d $(text 301)",
        ],
    );
    let upload = |status, size| {
        format!(
            "head -c {size} /dev/urandom >photo; try {status} /photos -F photo=@photo -F album=1"
        )
    };
    plants_faults_in(
        &limit(
            2000,
            "bytes",
            "{ post = '/photos', form = { album = 1 }, files = { photo = { content = '{{ value }}' } } }",
        ),
        [&upload(201, 1999), &upload(201, 2000), &upload(422, 2001)],
    );
}

#[test]
fn faults_are_planted_in_nested_json() {
    let tree = |status, depth| {
        format!(
            "try {status} /tree -d '{{\"tree\": {}{}}}'",
            "[".repeat(depth),
            "]".repeat(depth)
        )
    };
    plants_faults_in(
        &limit(
            6,
            "depth",
            "{ post = '/tree', json = { tree = '{{ value }}' } }",
        ),
        [&tree(201, 5), &tree(201, 6), &tree(422, 7)],
    );
}

#[test]
fn attempts_are_counted_for_each_caller() {
    plants_faults_in(
        "[[budget]]\nname = 'it'\nmax = 2\nsend = { get = '/ping', headers = { X-Key = '{{ unique }}' } }",
        [
            "try 200 /ping -H X-Key:a",
            "try 200 /ping -H X-Key:b; try 200 /ping -H X-Key:b",
            "for _ in 1 2; do curl -s $BASE_URL/ping -H X-Key:c; done; [ $(curl -sw '%{http_code}' $BASE_URL/ping -H X-Key:c) = 429 ] && echo pass || echo fail",
        ],
    );
}

#[test]
fn both_bounds_of_a_range_are_graded() {
    let project = shop(
        r#"
[[limit]]
name = "price"
min = 0.5
max = 9.5
step = 0.5
unit = "number"
send = { get = "/price?amount={{ value }}" }

[[limit]]
name = "tags"
min = 1
max = 5
unit = "items"
item = "tag {{ index }}"
send = { post = "/shelves/{{ unique }}/tags", json = { shelf = { tags = "{{ value }}" } } }
"#,
    );
    let script = r#"for n in 0.5 1 9 9.50; do try 201 /price?amount=$n; done; try 422 /price?amount=10
        try 422 /price?amount=0 >/dev/null
        tags() { try $1 /shelves/7/tags -d "{\"shelf\": {\"tags\": [$(seq -s, $2)]}}"; }
        tags 422 0; tags 201 1; tags 201 2; tags 201 4; tags 201 5; tags 422 6"#;
    misses(&grade_shell(&project, script), &["faults"])
        .prints("the app accepted 0 and your script still said pass")
        .prints("price-min-one-less")
        .never_prints("(fault tags")
        .never_prints("(fault price-one");
}

#[test]
fn a_guard_is_one_more_fault() {
    let guard = r#"guard = { file = "shop.py", find = '"q", [""])[0]), 30', replace = '"q", [""])[0].encode()), 30' }"#;
    let project = shop(&format!("{SEARCH}{guard}"));
    misses(&grade_shell(&project, TESTS_SEARCH), &["faults"])
        .prints("counts bytes")
        .prints("search-guard-1");
    misses(
        &grade_shell(
            &project,
            &format!("{TESTS_SEARCH}; try 201 /search?q=%C3%A9$(text 29)"),
        ),
        &[],
    );
}

#[test]
fn a_script_that_locks_itself_out_is_told_so() {
    let script = r#"member='{"name": "a", "password": "pw"}'; curl -s $BASE_URL/members -d "$member" >/dev/null
        for status in 401 401 401 429; do try $status /login -d '{"name": "a", "password": "no"}'; done
        token=$(curl -s $BASE_URL/login -d "$member" | cut -d'"' -f4)
        curl -s -XDELETE -H "Authorization: Bearer $token" $BASE_URL/me >/dev/null"#;
    let arguments = [
        "--only",
        "logins",
        "--format",
        "json",
        "--",
        "sh",
        "-c",
        &format!("{TRY}{script}"),
    ];
    misses(&noticeboard(&Project::new(), &arguments), &["cleanup"]).prints("locked itself out");
}

#[test]
fn an_assignment_that_cannot_give_a_true_grade_grades_nobody() {
    let clean = |path| format!("clean = {{ get = '{path}' }}\n[[setup]]\npost = '/join'\n{SEARCH}");
    for (rest, reason) in [
        (
            SEARCH.replace("30", "31"),
            "its own spec does not pass (search: the edge is 30",
        ),
        (SEARCH.replace("max =", "upto ="), "no `min` or `max`"),
        (
            SEARCH.replace("value }}", "'a' * n }}"),
            "cannot plant faults in `search`",
        ),
        (
            format!("{SEARCH}guard = {{ file = 'shop.py', find = ', 300', replace = ', 9' }}"),
            "still passes under the fault",
        ),
        (
            clean("/search"),
            "holds even while the spec's own set-up exists",
        ),
        (
            clean("/absent"),
            "does not hold on an app that has just started",
        ),
        (
            format!("points = {{ cleanup = 2 }}{SEARCH}"),
            "only `clean` can tell",
        ),
    ] {
        let project = shop(&rest);
        let run = grade_shell(&project, "touch ran");
        assert!(run.exits(2).prints(reason).reports.is_empty() && !project.path("ran").exists());
    }
    let plain = Project::new().file(
        "app/shop.toml",
        format!("[target]\nurl = 'http://127.0.0.1:1'{SEARCH}"),
    );
    grade_shell(&plain, "true")
        .exits(2)
        .prints("add an [assignment] table");
}

#[test]
fn each_run_has_an_app_with_no_data_of_another() {
    let project = shop(&format!(
        "clean = {{ get = '/empty' }}\n[[setup]]\npost = '/join'\n{SEARCH}"
    ));
    let script = format!("try 200 /empty; try 201 /join -XPOST; {TESTS_SEARCH}");
    misses(&grade_shell(&project, &script), &["cleanup"]);
    assert!(!project.path("app/members.txt").exists());
}

#[test]
fn a_submission_that_misbehaves_costs_only_itself() {
    let project = shop(SEARCH);
    let ids = project.path("ids").display().to_string();
    let project = project
        .file(
            "class/=1+1",
            format!("{TRY}[ -z \"$(ls)\" ] || exit 1; sleep 600 & echo $! >>{ids}; {TESTS_SEARCH}"),
        )
        .file("class/floods", "yes")
        .file("class/hangs", "sleep 600")
        .file("class/kills", "kill -9 0")
        .file("class/.hidden", "");
    let arguments = [
        "--each",
        "class",
        "--timeout",
        "5s",
        "--format",
        "csv",
        "--",
        "sh",
        "{file}",
    ];
    let run = project.run(&[&["grade", "app/shop.toml"], &arguments[..]].concat());
    assert_eq!(
        run.exits(0).stdout,
        "submission,score,max_score,healthy,stable,cases,verdicts,faults\n'=1+1,5,5,1,1,1,1,1\n\
         floods,0,5,0,0,0,0,0\nhangs,0,5,0,0,0,0,0\nkills,0,5,0,0,0,0,0\n"
    );
    assert!(
        run.tester("grade-shop-floods")
            .read("report.html")
            .contains("printed far too much")
    );
    assert!(
        run.tester("grade-shop-hangs")
            .read("report.html")
            .contains("did not end within 5s")
    );
    for id in project.read("ids").lines() {
        eventually("the child has ended", || !is_alive(id.parse().unwrap()));
    }
}

#[test]
fn an_interrupted_class_keeps_the_grades_so_far() {
    let project = Project::new()
        .file("class/a", "true")
        .file("class/b", "sleep 600");
    let mut running = project.spawn(&[
        "grade", "notes", "--each", "class", "--format", "csv", "--", "sh", "{file}",
    ]);
    eventually("the first is graded", || running.stderr().contains("[1/2]"));
    running.signal(Signal::INT);
    let run = running.wait();
    run.exits(130)
        .prints("\na,0,6,")
        .never_prints("\nb,")
        .tester("grade-notes-a");
    assert_eq!(project.read("test-results/grade-notes.csv"), run.stdout);
}

#[test]
fn merging_keeps_the_grades_of_students_who_were_graded_one_by_one() {
    let project = Project::new();
    for student in ["all/a", "all/b"] {
        project
            .run(&["grade", "notes", "--out", student, "--", "true"])
            .exits(1);
    }
    let merged = project.run(&["report", "all", "--format", "json"]).json();
    assert_eq!(merged["testers"].as_array().unwrap().len(), 2, "{merged}");
}
