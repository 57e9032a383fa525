//! Times cairnstat and its peers on the same inputs, and checks that their answers agree.
//!
//! Each side runs in a process of its own, called as `PROGRAM FUNCTION INPUT COLUMNS ARGUMENT ANSWER`.
//! It reads raw `f64` values from INPUT, writes its answer to ANSWER likewise, and prints its best
//! time in seconds and its peak memory beyond the input in bytes.

mod job;
mod jobs;
mod side;

use std::process::ExitCode;

use anyhow::{Result, ensure};

use self::job::{Check, Job};
use self::side::Measured;

fn main() -> Result<ExitCode> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    if let Some(("--side", call)) =
        arguments.split_first().map(|(flag, rest)| (flag.as_str(), rest))
    {
        return side::serve(call).map(|()| ExitCode::SUCCESS);
    }
    let (flags, filters): (Vec<&str>, Vec<&str>) =
        arguments.iter().map(String::as_str).partition(|word| word.starts_with("--"));
    let mut jobs = jobs::all();
    jobs.retain(|job| {
        filters.is_empty()
            || filters.iter().any(|filter| filter.split('+').all(|part| job.name.contains(part)))
    });
    ensure!(!jobs.is_empty(), "no job's name contains {filters:?}; --list shows them");
    if flags.contains(&"--list") {
        jobs.iter().for_each(|job| println!("{}", job.name));
        return Ok(ExitCode::SUCCESS);
    }
    println!(
        "| job | interface | time | memory | peer | its time | its memory | ratio | target | answers |"
    );
    println!("|---|---|---|---|---|---|---|---|---|---|");
    let mut agreed = true;
    let interfaces: Vec<&str> =
        flags.iter().map(|flag| &flag[2..]).filter(|&flag| flag != "ours").collect();
    for job in &mut jobs {
        job.ours.retain(|(interface, _)| interfaces.is_empty() || interfaces.contains(interface));
    }
    for job in jobs.iter().filter(|job| !job.ours.is_empty()) {
        agreed &= compare(job, !flags.contains(&"--ours"))?;
    }
    Ok(if agreed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Prints a row for each interface and peer, and returns whether all answers agreed.
fn compare(job: &Job, with_peers: bool) -> Result<bool> {
    let input = (job.input)();
    side::write_input(&input)?;
    let run = |function| {
        let measured = side::run(function, input.columns, &job.argument)?;
        anyhow::Ok(Measured { answer: (job.digest)(&input, &measured.answer), ..measured })
    };
    let peers =
        job.peers.iter().filter(|_| with_peers).map(|peer| Ok((peer, run(&peer.function)?)));
    let (peers, mut agreed) = (peers.collect::<Result<Vec<_>>>()?, true);
    for (interface, function) in &job.ours {
        let ours = run(function)?;
        let excess =
            if job.memory.is_some_and(|most| ours.peak_bytes > most) { ", missed" } else { "" };
        let start = format!("| {} | {interface} | {}{excess} |", job.name, cost(&ours));
        if peers.is_empty() {
            println!("{start} | | | | | |");
        }
        for (peer, theirs) in &peers {
            let (holds, verdict) = judge(peer.check, &ours.answer, &theirs.answer);
            let (ratio, unit, is_met): (_, _, fn(f64, f64) -> bool) = match peer.check {
                Check::Yardstick => {
                    (ours.seconds / theirs.seconds, " times it", |ratio, most| ratio <= most)
                }
                _ => (theirs.seconds / ours.seconds, "x", |ratio, least| ratio >= least),
            };
            let target = match peer.target {
                Some(target) if is_met(ratio, target) => format!("{target}{unit}"),
                Some(target) => format!("{target}{unit}, missed"),
                None => "check only".into(),
            };
            println!(
                "{start} {} | {} | {ratio:.1}{unit} | {target} | {verdict} |",
                peer.name,
                cost(theirs)
            );
            agreed &= holds;
        }
    }
    Ok(agreed)
}

fn cost(side: &Measured) -> String {
    let milliseconds = 1e3 * side.seconds;
    let decimals = (2.0 - milliseconds.log10().floor()).max(0.0) as usize;
    format!("{milliseconds:.decimals$} ms | {:.0} MB", side.peak_bytes / 1e6)
}

fn judge(check: Check, ours: &[f64], theirs: &[f64]) -> (bool, String) {
    let size = ours.iter().fold(0.0, |most, value| value.abs().max(most));
    let gaps = ours.iter().zip(theirs).map(|(a, b)| (a - b).abs() / size);
    let gap = if ours.len() == theirs.len() {
        gaps.max_by(f64::total_cmp).unwrap_or(0.0)
    } else {
        f64::INFINITY
    };
    match check {
        Check::Within(tolerance) if gap <= tolerance => (true, format!("agree to {gap:.0e}")),
        Check::Within(_) => (false, format!("DIFFER by {gap:.1e}")),
        // Equal to the printed digits counts as equal.
        Check::NoHigher if ours[0] <= theirs[0] * (1.0 + 1e-5) => {
            (true, format!("{:.6} against its {:.6}", ours[0], theirs[0]))
        }
        Check::NoHigher => (false, format!("WORSE: {:.6} against its {:.6}", ours[0], theirs[0])),
        Check::Yardstick => (true, String::new()),
        Check::OneOfMany => (true, format!("ties broken otherwise, by {gap:.0e}")),
        Check::Approximate => (true, format!("the peer is off by {gap:.1e}")),
    }
}
