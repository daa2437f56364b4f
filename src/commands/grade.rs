//! `fencepost grade`.

use std::{
    num::NonZeroUsize,
    path::{Path, PathBuf},
    thread,
    time::Duration,
};

use anyhow::ensure;
use clap::{Args, ValueEnum};
use console::style;
use fencepost_evidence::{Grade, Verdict};
use fencepost_practice::Options;
use fencepost_probes::{AssignmentError, AssignmentOptions, Coursework, Interrupt};
use fencepost_specs::random_text;
use fencepost_verdicts::grade::Rubric;
use itertools::Itertools;
use serde_json::json;

use super::{run::command_line, specs};
use crate::{
    exit::Exit,
    grade::{AppSource, ClassGrading, Exercise, Gradebook, Marked, StudentScript, Task},
    signals,
    terminal::{self, plain},
};

const RULES: &str = "Write a script, in any language, for one limit of the practice app. It must

  - take the app's address from BASE_URL, or from an argument that holds {url},
  - sign up under a prefix of its own: POST /auth/register {email, password},
  - print pass or fail for below, at and above the limit, and for a negative control,
  - remove its users: DELETE /me {password}, with the `access_token` as the bearer,
  - and exit with 0 if all is well.";

#[derive(Args)]
#[command(after_help = "Exit codes:
    0  every criterion is met; with --each, every submission was graded
    1  something is missing
    2  bad usage, a broken assignment, or the command cannot start
    3  with --each, a submission could not be graded
  130  interrupted; the grades so far are saved")]
pub struct Arguments {
    /// An assignment's spec, or one of the exercises notes, events, upload and logins; leave it out to list those
    #[arg(value_name = "SPEC_OR_EXERCISE", requires = "command")]
    subject: Option<PathBuf>,
    /// Grade only the assignment's probes with this name or glob
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
    /// Set a variable, over the assignment's own value
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = specs::assignment)]
    vars: Vec<(String, String)>,
    /// Grade each entry of this folder; {file} in the command is its absolute path
    #[arg(long, value_name = "DIR", requires = "subject")]
    each: Option<PathBuf>,
    /// How many submissions are graded at a time [default: one for each core]
    #[arg(long, value_name = "N", requires = "each")]
    jobs: Option<NonZeroUsize>,
    /// How long one run of the script may take [default: the assignment's; 30s, and 3m for `upload`]
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    timeout: Option<Duration>,
    /// The limit of the `upload` exercise
    #[arg(long, value_name = "BYTES", default_value_t = Options::default().max_upload)]
    #[arg(value_parser = clap::value_parser!(u64).range(100..=1 << 34))]
    max_upload: u64,
    /// Where the evidence goes
    #[arg(long, value_name = "DIR", default_value = "test-results")]
    out: PathBuf,
    /// What to print
    #[arg(long, value_enum, default_value_t)]
    format: GradeFormat,
    /// The script; it gets the app's address in BASE_URL and in place of {url}
    #[arg(last = true, value_name = "COMMAND", requires = "subject")]
    command: Vec<String>,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum GradeFormat {
    /// Text for people
    #[default]
    Human,
    /// One JSON document, and nothing else
    Json,
    /// A row of points for each submission
    Csv,
    /// The results.json of a Gradescope autograder, for one submission
    Gradescope,
}

pub async fn run(arguments: Arguments) -> anyhow::Result<Exit> {
    let Some(named) = &arguments.subject else {
        list(&arguments);
        return Ok(Exit::Passed);
    };
    let class = arguments
        .each
        .as_deref()
        .map(ClassGrading::of)
        .transpose()?;
    if class.is_some() {
        ensure!(
            StudentScript::names_a_file(&arguments.command),
            "with --each, the command needs {{file}} for the submission"
        );
        ensure!(
            arguments.format != GradeFormat::Gradescope,
            "a results.json is for one submission; use --format csv"
        );
    }
    let interrupt = signals::interrupt("interrupted: stopping. The grades so far are saved.")?;
    let Some(subject) = interrupt
        .run_until_cancelled(subject(named, &arguments))
        .await
        .transpose()?
    else {
        return Ok(Exit::Interrupted);
    };
    let mut rubric = subject.rubric().clone();
    rubric.timeout = arguments.timeout.unwrap_or(rubric.timeout);
    if arguments.format == GradeFormat::Human {
        let indent = format!("\n{:1$}", "", rubric.name.len() + 2);
        terminal::print(&format!(
            "{}: {}\n",
            style(&rubric.name).bold(),
            rubric.task.lines().map(plain).join(&indent)
        ));
    }
    let gradebook = Gradebook {
        out: arguments.out.clone(),
        command: shlex::try_join(command_line().iter().map(String::as_str))?,
    };
    match class {
        Some(class) => {
            grade_class(
                class,
                (&subject, &rubric),
                &gradebook,
                &arguments,
                &interrupt,
            )
            .await
        }
        None => grade_one((&subject, &rubric), &gradebook, &arguments, &interrupt).await,
    }
}

async fn subject(named: &Path, arguments: &Arguments) -> anyhow::Result<AppSource> {
    if let Ok(exercise) = Exercise::from_str(&named.to_string_lossy(), false) {
        ensure!(
            arguments.only.is_empty() && arguments.vars.is_empty(),
            "--only and --var are for an assignment's spec"
        );
        return Ok(AppSource::Exercise(Box::new(Task::new(
            exercise,
            arguments.max_upload,
        ))));
    }
    let exercises = Exercise::value_variants().iter().join(", ");
    ensure!(
        named.is_file(),
        "{} is neither a spec's file nor one of the exercises {exercises}",
        named.display()
    );
    let mut options = AssignmentOptions::default();
    (options.spec, options.only) = (named.to_owned(), arguments.only.clone());
    (options.load.run, options.load.vars) = (random_text(8), arguments.vars.clone());
    options.submissions = arguments.each.clone();
    terminal::notice("trying the assignment's own spec, on the healthy app and under each fault");
    match Coursework::prepare(options).await {
        Ok(coursework) => Ok(AppSource::Assignment(Box::new(coursework))),
        Err(AssignmentError::Spec(error)) => Err(specs::refusal(error)),
        Err(error) => Err(error.into()),
    }
}

async fn grade_one(
    (subject, rubric): (&AppSource, &Rubric),
    gradebook: &Gradebook,
    arguments: &Arguments,
    interrupt: &Interrupt,
) -> anyhow::Result<Exit> {
    let script = StudentScript::typed(arguments.command.clone());
    let Some(examination) = interrupt
        .run_until_cancelled(subject.examine(rubric, &script))
        .await
    else {
        return Ok(Exit::Interrupted);
    };
    let (grade, folder) = gradebook.save(examination?, None)?;
    match arguments.format {
        GradeFormat::Human => terminal::grade(&grade, &folder),
        GradeFormat::Json => {
            terminal::print_json(&json!({ "grade": grade, "evidence": folder.to_string_lossy() }))
        }
        GradeFormat::Gradescope => terminal::print_json(&grade.to_gradescope()),
        GradeFormat::Csv => {
            let name = script.words.last().map_or("", String::as_str);
            terminal::print(&Grade::csv(&rubric.criterion_ids(), [(name, Some(&grade))]));
        }
    }
    Ok(if grade.result == Verdict::Pass {
        Exit::Passed
    } else {
        Exit::Failed
    })
}

async fn grade_class(
    mut class: ClassGrading,
    (subject, rubric): (&AppSource, &Rubric),
    gradebook: &Gradebook,
    arguments: &Arguments,
    interrupt: &Interrupt,
) -> anyhow::Result<Exit> {
    let jobs = match subject {
        AppSource::Assignment(coursework) if coursework.has_fixed_port() => 1,
        _ => arguments
            .jobs
            .or(thread::available_parallelism().ok())
            .map_or(1, NonZeroUsize::get),
    };
    let size = class.size();
    let show = |marked: &Marked, done| {
        terminal::notice(&format!(
            "[{done}/{size}] {}",
            terminal::submission_line(marked, 0)
        ))
    };
    let grading = class.grade((subject, rubric), &arguments.command, jobs, gradebook, show);
    let finished = interrupt.run_until_cancelled(grading).await.transpose()?;

    let graded = class.marked.iter().filter(|it| it.grade.is_ok()).count();
    match arguments.format {
        GradeFormat::Json => {
            let rows = class.marked.iter().map(|Marked { submission, grade }| match grade {
                Ok((grade, folder)) => json!({ "submission": submission, "grade": grade, "evidence": folder.to_string_lossy() }),
                Err(reason) => json!({ "submission": submission, "grade": null, "error": reason }),
            });
            terminal::print_json(&json!({ "submissions": rows.collect_vec() }));
        }
        GradeFormat::Csv | GradeFormat::Gradescope => terminal::print(&class.csv(rubric)),
        GradeFormat::Human => {
            let width = class
                .marked
                .iter()
                .map(|it| it.submission.chars().count())
                .max()
                .unwrap_or_default();
            class
                .marked
                .iter()
                .for_each(|marked| terminal::print(&terminal::submission_line(marked, width)));
            let [table, out] = [&gradebook.csv_path(rubric), &gradebook.out]
                .map(|path| plain(&path.to_string_lossy()));
            terminal::print(&format!(
                "\n{graded} of {size} submissions graded. Points: {table}"
            ));
            terminal::print(&format!(
                "Each has its feedback in a report.html below {out}."
            ));
        }
    }
    Ok(match finished {
        None => Exit::Interrupted,
        Some(()) if graded == size => Exit::Passed,
        Some(()) => Exit::Unproved,
    })
}

fn list(arguments: &Arguments) {
    let rubrics = Exercise::value_variants()
        .iter()
        .map(|it| Task::new(*it, arguments.max_upload).rubric);
    if arguments.format == GradeFormat::Json {
        let tasks = rubrics.map(|it| json!({ "name": it.name, "task": it.task }));
        return terminal::print_json(&json!({ "exercises": tasks.collect_vec() }));
    }
    terminal::print(&format!("{RULES}\n"));
    rubrics.for_each(|it| terminal::print(&format!("{:>8}  {}", style(&it.name).bold(), it.task)));
    terminal::print(
        "\nTry it on `fencepost practice`, then: fencepost grade notes -- python3 my_script.py",
    );
}
