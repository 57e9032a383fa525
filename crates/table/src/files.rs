//! Output files that are whole or untouched.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::error::problem;
use crate::{Error, Result};

/// The one spelling of the file that `path` leads to, whether or not that exists yet. Links are
/// followed, except those of the process's open descriptors.
pub fn resolve(path: &Path) -> PathBuf {
    /// As many as the system follows.
    const MOST_LINKS: usize = 40;
    let mut path = std::path::absolute(path).unwrap_or_else(|_| path.into());
    for _ in 0..MOST_LINKS {
        let folder = path.parent().and_then(|folder| folder.canonicalize().ok());
        let Some((folder, name)) = folder.zip(path.file_name()) else { break };
        path = folder.join(name);
        match fs::read_link(&path) {
            Ok(target) if !is_descriptor(&path) => path = folder.join(target),
            _ => break,
        }
    }
    path
}

/// Whether a [resolved](resolve) path stands for an open descriptor, as `/dev/stdout` does.
pub fn is_descriptor(path: &Path) -> bool {
    path.parent().is_some_and(|folder| {
        folder.ends_with("fd") && (folder.starts_with("/proc") || folder.starts_with("/dev"))
    })
}

/// Fails if `path` is a folder, lies in none, or is a file that is protected from writing.
pub fn require_writable(path: &Path) -> Result<()> {
    let name = path.display();
    if !resolve(path).parent().is_some_and(Path::is_dir) {
        return Err(
            problem!("cannot write {name}: its folder does not exist").mend("create it first")
        );
    }
    let Ok(existing) = fs::metadata(path) else { return Ok(()) };
    if existing.is_dir() {
        return Err(problem!("cannot write {name}: it is a folder").mend("name a file in it"));
    }
    // Putting a new file in its place would need only the folder's permission.
    let is_denied = || OpenOptions::new().append(true).open(path).is_err();
    if !is_stream(&resolve(path)) && (existing.permissions().readonly() || is_denied()) {
        return Err(problem!("cannot write {name}: it is read-only")
            .mend("choose another name, or make it writable"));
    }
    Ok(())
}

/// A device, a pipe or an open descriptor, which is added to and cannot be replaced.
fn is_stream(target: &Path) -> bool {
    is_descriptor(target) || fs::metadata(target).is_ok_and(|existing| !existing.is_file())
}

fn failed(path: &Path, error: &io::Error) -> Error {
    problem!("cannot write {}: {}", path.display(), error.kind())
}

/// Files that have been written beside their paths. Dropping it removes them.
#[derive(Debug, Default)]
pub struct Staging(Vec<(NamedTempFile, PathBuf)>);

impl Staging {
    /// Whether [`add`](Self::add) would write to `path` at once, since it is a device or a pipe.
    pub fn is_immediate(path: &Path) -> bool {
        is_stream(&resolve(path))
    }

    /// Has `write` make the contents for `path`.
    pub fn add(
        &mut self,
        path: &Path,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        require_writable(path)?;
        let target = resolve(path);
        let stage = || {
            if is_stream(&target) {
                return write(&mut OpenOptions::new().append(true).open(&target)?);
            }
            let folder = target.parent().unwrap_or(Path::new("."));
            let mut file =
                tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?;
            if let Ok(existing) = fs::metadata(&target) {
                file.as_file().set_permissions(existing.permissions())?;
            }
            write(file.as_file_mut())?;
            self.0.push((file, target));
            Ok(())
        };
        stage().map_err(|error| failed(path, &error))
    }

    /// Puts every file in its place.
    pub fn commit(self) -> Result<()> {
        for (file, target) in self.0 {
            file.persist(&target).map_err(|error| failed(&target, &error.error))?;
        }
        Ok(())
    }
}

/// Writes each file beside its path, and only then puts them all in place. A failure to write any
/// leaves every existing file as it was.
pub fn write_atomically(files: &[(&Path, Vec<u8>)]) -> Result<()> {
    let mut staging = Staging::default();
    for (path, contents) in files {
        staging.add(path, |out| out.write_all(contents))?;
    }
    staging.commit()
}
