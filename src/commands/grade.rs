//! `fencepost grade`.

use std::{path::PathBuf, time::Duration};

use clap::{Args, ValueEnum};
use console::style;
use fencepost_evidence::Verdict;
use fencepost_practice::Options;
use serde_json::json;

use super::{Format, run::command_line};
use crate::{
    exit::Exit,
    grade::{self, Exercise, Grade, Script, Task},
    signals, terminal,
};

const RULES: &str = "Write a script, in any language, for one limit of the practice app. It must

  - take the app's address from BASE_URL, or from an argument that holds {url},
  - sign up under a prefix of its own: POST /auth/register {email, password},
  - print pass or fail for below, at and above the limit, and for a negative control,
  - remove its users: DELETE /me {password}, with the `access_token` as the bearer,
  - and exit with 0 if all is well.";

#[derive(Args)]
#[command(after_help = "Exit codes:
    0  every criterion is met
    1  something is missing
    2  bad usage, or the command cannot start")]
pub struct Arguments {
    /// The exercise; leave it out to list them all
    #[arg(value_enum, requires = "command")]
    exercise: Option<Exercise>,
    /// How long one run of the script may take [default: 30s, and 3m for `upload`]
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    timeout: Option<Duration>,
    /// The limit of the `upload` exercise
    #[arg(long, value_name = "BYTES", default_value_t = Options::default().max_upload, value_parser = clap::value_parser!(u64).range(100..=1 << 34))]
    max_upload: u64,
    /// Where the evidence goes
    #[arg(long, value_name = "DIR", default_value = "test-results")]
    out: PathBuf,
    /// What to print
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// The script; it gets the app's address in BASE_URL and in place of {url}
    #[arg(last = true, value_name = "COMMAND", requires = "exercise")]
    command: Vec<String>,
}

pub async fn run(arguments: Arguments) -> anyhow::Result<Exit> {
    let task = |exercise| Task {
        exercise,
        max_upload: arguments.max_upload,
    };
    let Some(task) = arguments.exercise.map(task) else {
        list(
            Exercise::value_variants().iter().copied().map(task),
            arguments.format,
        );
        return Ok(Exit::Passed);
    };
    let patience = Duration::from_secs(if task.exercise == Exercise::Upload {
        180
    } else {
        30
    });
    let script = Script {
        words: arguments.command,
        timeout: arguments.timeout.unwrap_or(patience),
    };
    let interrupt = signals::interrupt("interrupted: stopping the script.")?;
    if arguments.format == Format::Human {
        terminal::print(&format!(
            "{}: {}\n",
            style(task.exercise).bold(),
            task.text()
        ));
    }
    let Some(attempts) = interrupt
        .run_until_cancelled(grade::examine(&task, &script))
        .await
        .transpose()?
    else {
        return Ok(Exit::Interrupted);
    };

    let mut grade = Grade::of(&task, &attempts);
    let command = shlex::try_join(command_line().iter().map(String::as_str))?;
    let folder = grade::save(&mut grade, &task, &attempts, &command, &arguments.out)?;
    let folder = folder.display().to_string();
    match arguments.format {
        Format::Human => show(&grade, &folder),
        Format::Json => terminal::print_json(&json!({ "grade": grade, "evidence": folder })),
    }
    Ok(if grade.result == Verdict::Pass {
        Exit::Passed
    } else {
        Exit::Failed
    })
}

fn list(tasks: impl Iterator<Item = Task>, format: Format) {
    if format == Format::Json {
        let tasks =
            tasks.map(|task| json!({ "name": task.exercise.to_string(), "task": task.text() }));
        return terminal::print_json(&json!({ "exercises": tasks.collect::<Vec<_>>() }));
    }
    terminal::print(&format!("{RULES}\n"));
    tasks.for_each(|task| {
        terminal::print(&format!(
            "{:>8}  {}",
            style(task.exercise).bold(),
            task.text()
        ))
    });
    terminal::print(
        "\nTry it on `fencepost practice`, then: fencepost grade notes -- python3 my_script.py",
    );
}

fn show(grade: &Grade, folder: &str) {
    for criterion in &grade.criteria {
        let word = match criterion.result {
            Verdict::Pass => style("met").green(),
            Verdict::Fail => style("MISSED").red(),
            Verdict::NotTested => style("not tested").yellow(),
        };
        terminal::print(&format!("{:>10}  {}", word.bold(), criterion.what));
        for line in &criterion.feedback {
            terminal::print(&format!("{:10}  - {}", "", terminal::plain(line)));
        }
    }
    if !grade.advice.is_empty() {
        terminal::print("\nAdvice, which does not change the grade:");
        grade
            .advice
            .iter()
            .for_each(|line| terminal::print(&format!("  - {}", terminal::plain(line))));
    }
    let met = grade
        .criteria
        .iter()
        .filter(|criterion| criterion.result == Verdict::Pass)
        .count();
    terminal::print(&format!(
        "\n{met} of {} criteria met. Evidence: {}",
        grade.criteria.len(),
        terminal::plain(folder)
    ));
}
