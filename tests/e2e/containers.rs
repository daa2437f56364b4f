//! `docker = "exec"` and `docker = "logs"`.

use crate::support::{Compose, Project, Stack, docker, state_of};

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

#[test]
#[ignore = "needs Docker; run scripts/test"]
fn a_container_that_had_ended_is_not_started_with_its_stack() {
    let stack = Stack::up(Compose::Plugin, "");
    let [api, db] = ["api", "db"].map(|service| stack.container(service));
    docker(&["kill", &api]);
    for step in [
        "'restart'",
        "'pause'",
        "'kill'",
        "'stop', undo.docker = 'start', undo.compose = 'compose.yaml'",
    ] {
        let spec = format!(
            "[[check]]\nname = 'it'\nsend = {{ compose = 'compose.yaml', docker = {step} }}\n\
             expect.contains = 'db'\ncontrol.send = {{ docker = 'unpause', compose = 'compose.yaml' }}"
        );
        let project = stack.project.clone().file("spec.toml", spec);
        project.run(&["run", "spec.toml"]).exits(0);
        assert_eq!(
            [state_of(&api), state_of(&db)],
            ["exited", "running"],
            "{step}"
        );
    }
}
