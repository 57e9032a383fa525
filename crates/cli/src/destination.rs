//! Output files: the checks that keep them from destroying anything, and writing them whole.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use anyhow::{Result, bail, ensure};
use cairnstat_table::{Staging, require_writable, resolve};
use same_file::Handle;
use signal_hook::consts::{SIGINT, SIGTERM};

/// A path, and what writes its contents.
pub type Planned<'a> = (&'a Path, Box<dyn Fn(&mut dyn Write) -> io::Result<()> + 'a>);

pub fn bytes<'a>(path: &'a Path, contents: impl Into<Vec<u8>>) -> Planned<'a> {
    let contents = contents.into();
    (path, Box::new(move |out| out.write_all(&contents)))
}

/// The file at `path`, if it is an ordinary one. Opening a pipe would wait for its other end.
fn ordinary(path: &Path) -> Option<Handle> {
    path.is_file().then(|| Handle::from_path(path).ok()).flatten()
}

/// Whether `path` is standard output, by any of its names.
pub fn is_stdout(path: &Path) -> bool {
    let target = resolve(path);
    path == Path::new("-")
        || (cairnstat_table::is_descriptor(&target) && target.ends_with("1"))
        || ordinary(path).is_some_and(|file| Handle::stdout().is_ok_and(|out| out == file))
}

fn is_same(one: &Path, other: &Path) -> bool {
    let spelling = |path: &Path| {
        let text = resolve(path).to_string_lossy().into_owned();
        // Their usual file systems ignore letter case.
        if cfg!(any(windows, target_os = "macos")) { text.to_lowercase() } else { text }
    };
    (is_stdout(one) && is_stdout(other))
        || (spelling(one) == spelling(other) && resolve(one) != Path::new("/dev/null"))
        || ordinary(one).is_some_and(|file| ordinary(other) == Some(file))
}

/// Fails if writing the `outputs` would destroy one of the `inputs`, a protected file, or each other.
pub fn check(outputs: &[&Path], inputs: &[PathBuf]) -> Result<()> {
    let opened = |path: &PathBuf| match path.to_str() {
        Some("-") => Handle::stdin().ok(),
        _ => ordinary(path),
    };
    let inputs: Vec<Handle> = inputs.iter().filter_map(opened).collect();
    for (k, &path) in outputs.iter().enumerate() {
        let name = path.display();
        if outputs[..k].iter().any(|earlier| is_same(earlier, path)) {
            bail!("{name} is named for two outputs; give each its own file");
        }
        if path != Path::new("-") {
            let is_input = ordinary(path).is_some_and(|file| inputs.contains(&file));
            ensure!(!is_input, "{name} is an input, and would be overwritten; choose another name");
            require_writable(path)?;
        }
    }
    Ok(())
}

/// Puts the files in place once all are whole, and then writes to devices, pipes and standard output.
pub fn write(planned: &[Planned]) -> Result<()> {
    let (streams, files): (Vec<_>, Vec<_>) =
        planned.iter().partition(|(path, _)| is_stdout(path) || Staging::is_immediate(path));
    if !files.is_empty() {
        holding_signals(|caught| {
            let mut staging = Staging::default();
            for (path, write) in files {
                staging.add(path, |out| write(&mut Stoppable { out, caught }))?;
            }
            Ok(staging.commit()?)
        })?;
    }
    for (path, write) in streams {
        if is_stdout(path) {
            let mut out = BufWriter::new(io::stdout().lock());
            write(&mut out)?;
            out.flush()?;
        } else {
            Staging::default().add(path, write)?;
        }
    }
    Ok(())
}

/// Runs `job` with Ctrl-C held back, so that it can remove its temporary files before the process ends.
fn holding_signals(job: impl FnOnce(&AtomicUsize) -> Result<()>) -> Result<()> {
    let caught = Arc::new(AtomicUsize::new(0));
    let is_over = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_conditional_default(signal, Arc::clone(&is_over))?;
        signal_hook::flag::register_usize(signal, Arc::clone(&caught), signal as usize)?;
    }
    let outcome = job(&caught);
    is_over.store(true, SeqCst);
    if let signal @ 1.. = caught.load(SeqCst) {
        signal_hook::low_level::emulate_default_handler(signal as i32)?;
    }
    outcome
}

/// A writer that fails once a signal has been `caught`.
struct Stoppable<'a> {
    out: &'a mut dyn Write,
    caught: &'a AtomicUsize,
}

impl Write for Stoppable<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        const MOST_AT_ONCE: usize = 1 << 20;
        if self.caught.load(SeqCst) != 0 {
            return Err(io::Error::other("stopped"));
        }
        self.out.write(&bytes[..bytes.len().min(MOST_AT_ONCE)])
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
