//! The command as a user runs it, in one program so that it is linked once.

mod clustering;
mod densities;
mod destinations;
mod errors;
mod file_cases;
mod layouts;
mod limits;
mod maps;
mod outputs;
mod portfolios;
mod published;
mod remedies;
mod stored;

use assert_cmd::Command;
use cairnstat_testkit::fixtures;
use serde_json::Value;

/// The command with these arguments. A bare CSV name is a fixture, and `input` is standard input,
/// with ` / ` for a line break.
fn command(arguments: &str, input: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cairnstat"));
    for word in arguments.split(' ') {
        let fixture =
            Some(fixtures::path(word)).filter(|path| word.ends_with(".csv") && path.exists());
        command.arg(fixture.unwrap_or(word.into()));
    }
    command.write_stdin(input.replace(" / ", "\n"));
    command
}

#[track_caller]
fn printed(arguments: &str, input: &str) -> String {
    String::from_utf8(command(arguments, input).assert().success().get_output().stdout.clone())
        .unwrap()
}

#[track_caller]
fn json(arguments: &str, input: &str) -> Value {
    serde_json::from_str(&printed(&format!("{arguments} --json"), input)).unwrap()
}

#[track_caller]
fn numbers(arguments: &str, input: &str, key: &str) -> Vec<f64> {
    fixtures::numbers(&json(arguments, input)[key])
}

/// The command fails without a panic or a result, and its message has all the `words`.
#[track_caller]
fn assert_refused(arguments: &str, input: &str, words: &[&str]) {
    let output = command(arguments, input).output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(
        matches!(output.status.code(), Some(1 | 2)) && output.stdout.is_empty(),
        "{arguments}: {message}"
    );
    assert!(words.iter().all(|word| message.contains(word)), "{arguments}: {message}");
}
