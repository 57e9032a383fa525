//! Running one side of a comparison in its own process.

use std::fs::{self, File};
use std::io::Read;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use cairnstat_linalg_core::Buffer;

use crate::job::{Function, Input};
use crate::jobs;

const INPUT: &str = "target/peers/input.f64";
const ANSWER: &str = "target/peers/answer.f64";
/// Each side repeats its call until this many seconds have passed, and at least twice unless the
/// first call alone takes five times as long. The scripts do the same.
fn budget() -> f64 {
    std::env::var("COMPARE_SECONDS").ok().and_then(|seconds| seconds.parse().ok()).unwrap_or(1.0)
}

pub struct Measured {
    pub seconds: f64,
    pub peak_bytes: f64,
    pub answer: Vec<f64>,
}

pub fn write_input(input: &Input) -> Result<()> {
    fs::create_dir_all("target/peers")?;
    fs::write(INPUT, bytemuck::cast_slice(&input.values))?;
    // Otherwise the system would be writing it out while the first side is timed.
    Ok(File::open(INPUT)?.sync_all()?)
}

pub fn run(function: &Function, columns: usize, argument: &str) -> Result<Measured> {
    let (program, first, name) = match *function {
        Function::Rust(name) => (std::env::current_exe()?, "--side", name),
        Function::Python(name) => {
            ("target/peers/python/bin/python".into(), "benches/peers/peers.py", name)
        }
        Function::Package(name) => {
            ("target/peers/python/bin/python".into(), "benches/peers/ours.py", name)
        }
        Function::R(name) => ("target/peers/r/bin/Rscript".into(), "benches/peers/peers.R", name),
    };
    let mut command = Command::new(&program);
    command
        .args([first, name, INPUT, &columns.to_string(), argument, ANSWER])
        .stderr(Stdio::inherit());
    // These would hold NumPy to fewer threads or slower kernels.
    for (key, _) in
        std::env::vars_os().filter(|(key, _)| key.to_string_lossy().starts_with("OPENBLAS_"))
    {
        command.env_remove(key);
    }
    let output = command.output().with_context(|| format!("cannot start {}", program.display()))?;
    ensure!(output.status.success(), "{name} failed");
    let printed = String::from_utf8(output.stdout)?;
    let (seconds, peak_bytes) =
        printed.trim().split_once(' ').context("a side must print two numbers")?;
    Ok(Measured {
        seconds: seconds.parse()?,
        peak_bytes: peak_bytes.parse()?,
        answer: read(ANSWER)?.to_vec(),
    })
}

/// Reads into huge pages where the system has them, as NumPy does.
fn read(path: &str) -> Result<Buffer> {
    let mut values = Buffer::zeros(fs::metadata(path)?.len() as usize / size_of::<f64>(), path)?;
    File::open(path)?.read_exact(bytemuck::cast_slice_mut(&mut values))?;
    Ok(values)
}

/// The Rust end of the protocol.
pub fn serve(call: &[String]) -> Result<()> {
    let [function, input, columns, argument, answer_path] = call else {
        bail!("a side takes five arguments")
    };
    let (input, columns) = (read(input)?, columns.parse()?);
    let before = memory("VmRSS:");
    let (start, mut times, mut peak) = (Instant::now(), Vec::new(), None);
    loop {
        let begun = Instant::now();
        let answer = jobs::call(function, &input, columns, argument)?;
        times.push(begun.elapsed().as_secs_f64());
        let peak = *peak.get_or_insert_with(|| memory("VmHWM:") - before);
        if start.elapsed().as_secs_f64() > if times.len() < 2 { 5.0 * budget() } else { budget() } {
            fs::write(answer_path, bytemuck::cast_slice(&answer))?;
            println!("{} {peak}", times.into_iter().fold(f64::INFINITY, f64::min));
            return Ok(());
        }
    }
}

/// A figure of Linux's process status in bytes, or NaN elsewhere.
fn memory(field: &str) -> f64 {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let kilobytes = status
        .lines()
        .find_map(|line| line.strip_prefix(field)?.split_whitespace().next()?.parse().ok());
    1024.0 * kilobytes.unwrap_or(f64::NAN)
}
