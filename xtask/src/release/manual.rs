//! Running the commands and the code in the README and the manual.
//!
//! Indented blocks are commands, and `python` blocks are code, run in order within a page. The Rust
//! in the crates' READMEs is run by `cargo test`, which is one of the commands.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Result, bail};
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use crate::{python, run};

pub fn run_all(outside: &Path) -> Result<()> {
    let (bin, scratch) =
        (python::environment(&outside.join("manual-env"))?, outside.join("manual"));
    python::lend_tools(&bin)?;
    fs::create_dir_all(scratch.join("data"))?;
    for file in files("data")? {
        fs::copy(&file, scratch.join(&file))?;
    }
    // The README installs the command and the package into this environment, for the other pages.
    let path = env::join_paths(
        [bin.clone()].into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap_or_default())),
    )?;
    let shell = |line: &str, folder: &Path| {
        let mut shell = Command::new("sh");
        shell.args(["-c", line]).current_dir(folder).stdout(Stdio::null());
        run(shell.env("PATH", &path).env("CARGO_INSTALL_ROOT", bin.join("..")))
    };
    let mut pages =
        vec!["README.md".into(), "crates/cli/README.md".into(), "crates/python/README.md".into()];
    pages.extend(files("docs")?);
    for page in pages {
        let (commands, code) = blocks(&fs::read_to_string(&page)?);
        for line in commands.replace("\\\n", " ").lines().filter(|line| !line.is_empty()) {
            match line.split(' ').collect::<Vec<_>>()[..] {
                // These are this check itself, CI, and hours of benchmarks.
                ["cargo", "xtask", ..] | [".ci/run"] => {}
                ["cargo" | "pip", ..] => shell(line, Path::new("."))?,
                ["cairnstat", ..] => shell(line, &scratch)?,
                _ => bail!(
                    "{}: `{line}` is no command that this check knows; fence it as text",
                    page.display()
                ),
            }
        }
        if !code.is_empty() {
            eprintln!("the Python in {}", page.display());
            fs::write(scratch.join("page.py"), code)?;
            shell("python page.py", &scratch)?;
        }
    }
    Ok(())
}

fn files(folder: &str) -> Result<Vec<PathBuf>> {
    let mut paths =
        fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.is_file());
    paths.sort();
    Ok(paths)
}

/// A page's commands, and its Python.
fn blocks(page: &str) -> (String, String) {
    let (mut texts, mut open) = ([String::new(), String::new()], None);
    for event in Parser::new(page) {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)) => open = Some(0),
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language)))
                if &*language == "python" =>
            {
                open = Some(1)
            }
            Event::End(TagEnd::CodeBlock) => open = None,
            Event::Text(text) => open.into_iter().for_each(|kind| texts[kind] += &text),
            _ => {}
        }
    }
    texts.into()
}
