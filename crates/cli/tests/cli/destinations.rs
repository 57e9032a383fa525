//! An output never destroys another file, and never leaves a part of itself.
#![cfg(unix)]

use std::fs;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use cairnstat_testkit::fixtures;

/// Runs a shell line in `folder`, with `cs` for the command and `$POINTS` for a small table.
pub fn shell(folder: &Path, line: &str) -> Output {
    Command::new("sh")
        .args(["-c", &format!("cs() {{ \"$COMMAND\" \"$@\"; }}; {line}")])
        .env("COMMAND", env!("CARGO_BIN_EXE_cairnstat"))
        .env("POINTS", fixtures::path("c_base.csv"))
        .current_dir(folder)
        .output()
        .unwrap()
}

fn contents(folder: &Path) -> Vec<(String, Vec<u8>)> {
    let files = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut all: Vec<_> = files
        .map(|path| (path.display().to_string(), fs::read(path).unwrap_or_default()))
        .collect();
    all.sort();
    all
}

#[test]
fn an_open_descriptor_is_added_to() {
    let folder = tempfile::tempdir().unwrap();
    assert!(shell(folder.path(), "cs cluster $POINTS --output plain").status.success());
    let table = fs::read_to_string(folder.path().join("plain")).unwrap();
    for ending in
        ["- >> log", "/dev/stdout >> log", "/dev/fd/3 3>> log", "link >> log", "log >> log"]
    {
        let line = format!(
            "echo old > log; ln -sf /dev/stdout link; cs cluster $POINTS --output {ending}"
        );
        assert!(shell(folder.path(), &line).status.success(), "{ending}");
        let log = fs::read_to_string(folder.path().join("log")).unwrap();
        assert_eq!(log, format!("old\n{table}"), "{ending}");
    }
    assert!(!folder.path().join("-").exists());
}

#[test]
fn an_output_that_would_destroy_something_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let setting_up = "cp $POINTS p.csv; cp p.csv new.csv; ln p.csv hard.csv; ln -s out.csv dangling; \
        mkdir sub; echo kept > locked; chmod a-w locked; cs cluster p.csv --json > tree.json; \
        cs mds p.csv --json > map; cs kde p.csv --column x --summary-output summary";
    assert!(shell(folder.path(), setting_up).status.success());
    let before = contents(folder.path());
    for (line, words) in [
        ("cluster p.csv --output hard.csv", "is an input"),
        ("cluster - --output p.csv < p.csv", "is an input"),
        ("cluster p.csv --tree tree.json --newick sub/../tree.json", "is an input"),
        ("mds p.csv --place new.csv --output ./new.csv", "is an input"),
        ("mds p.csv --overlay-table new.csv --output new.csv", "is an input"),
        ("mds p.csv --map map --output map", "is an input"),
        ("mds p.csv --align map --output map", "is an input"),
        ("kde p.csv --column x --merge summary --summary-output summary", "is an input"),
        ("cluster p.csv --output locked", "read-only"),
        ("cluster p.csv --output sub", "folder"),
        ("cluster p.csv --output out.csv --newick ./out.csv", "two outputs"),
        ("cluster p.csv --output out.csv --matrix-output sub/../out.csv", "two outputs"),
        ("cluster p.csv --output out.csv --newick dangling", "two outputs"),
        ("cluster p.csv --output - --newick /dev/stdout", "two outputs"),
        ("cluster p.csv --output - --json", "--json"),
        ("cluster p.csv --output w.xlsx", ".csv"),
        ("cluster p.csv --cophenetic-output w.csv.GZ", ".csv"),
    ] {
        let output = shell(folder.path(), &format!("cs {line}"));
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(1) && message.contains(words), "{line}: {message}");
        assert!(contents(folder.path()) == before, "{line}");
    }
}

#[test]
fn a_tsv_has_tabs() {
    let folder = tempfile::tempdir().unwrap();
    let line = "cs cluster $POINTS --output a.tsv --matrix-output b.TSV --newick /dev/null \
        --cophenetic-output /dev/null > /dev/null && cat a.tsv b.TSV";
    let text = String::from_utf8(shell(folder.path(), line).stdout).unwrap();
    assert!(text.starts_with("label\tposition\n") && !text.contains(','), "{text}");
}

#[test]
fn ctrl_c_while_writing_leaves_nothing() {
    use std::os::unix::process::ExitStatusExt;

    let folder = tempfile::tempdir().unwrap();
    let rows: String = (0..4000).map(|row| format!("{}\n", f64::from(row).sqrt())).collect();
    fs::write(folder.path().join("p.csv"), rows).unwrap();
    fs::write(folder.path().join("matrix.csv"), "old").unwrap();
    let before = contents(folder.path());
    for (name, signal) in [("INT", 2), ("TERM", 15)] {
        let mut child = Command::new(env!("CARGO_BIN_EXE_cairnstat"))
            .args(["cluster", "p.csv", "--output", "new.csv", "--matrix-output", "matrix.csv"])
            .current_dir(folder.path())
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        while fs::read_dir(folder.path()).unwrap().count() == before.len() {
            assert!(child.try_wait().unwrap().is_none());
            std::thread::sleep(std::time::Duration::from_millis(2));
        }
        shell(folder.path(), &format!("kill -{name} {}", child.id()));
        assert_eq!(child.wait().unwrap().signal(), Some(signal));
        assert!(contents(folder.path()) == before);
    }
}
