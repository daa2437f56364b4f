//! `docker = "exec"` and `docker = "logs"`.

use crate::support::{Compose, Project, Stack};

#[test]
fn a_program_and_its_container_must_be_named_together() {
    for (step, complaint) in [
        ("docker = 'exec', container = 'db'", "needs a `command`"),
        (
            "docker = 'exec', compose = 'c', command = ['ls']",
            "one container",
        ),
        (
            "docker = 'logs', container = 'db', command = ['ls']",
            "goes only with",
        ),
    ] {
        let project = Project::with_spec(&format!("setup = [{{ {step} }}]"));
        project
            .run(&["run", "spec.toml"])
            .exits(2)
            .prints(complaint);
    }
}

#[test]
#[ignore = "needs Docker; run scripts/test"]
fn a_program_runs_in_a_service_and_its_log_starts_with_the_case() {
    let stack = Stack::up(Compose::Plugin, "");
    let spec = r#"
        target.compose = "compose.yaml"
        [steps.say]
        docker = "exec"
        service = "api"
        env.WORD = "{{ word }}"
        stdin = "!"
        command = ["python3", "-c", "import os; print(os.environ['WORD'] + input(), file=open('/proc/1/fd/2', 'w'))"]

        [[setup]]
        use = "say"
        vars.word = "earlier"

        [[check]]
        name = "logs"
        vars.word = "hello"
        send = [{ use = "say" }, { docker = "logs", service = "api", until = "3s" }]
        expect = { matches = '(?m)^hello!$', lacks = "earlier" }
        control.vars.word = "other"

        [[check]]
        name = "exit code"
        vars.code = 0
        send = { docker = "exec", service = "api", command = ["python3", "-c", "exit({{ code }})"] }
        expect.status = 0
        control.vars.code = 1

        [[check]]
        name = "no such program"
        send = { docker = "exec", service = "api", command = ["absent"] }
        expect.status = 0
        control.send.run = ["false"]
    "#;
    let run = (stack.project.clone().file("spec.toml", spec)).run(&[
        "run",
        "spec.toml",
        "--phase",
        "harmless",
    ]);
    run.probe("logs").passes();
    run.probe("exit code").passes();
    run.probe("no such program")
        .is_not_tested()
        .says("has this program");
}
