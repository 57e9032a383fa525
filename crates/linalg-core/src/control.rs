//! Progress, cancellation and the SIMD level of a long call.

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::simd::Level;
use crate::{Error, ErrorKind, Place, Result};

/// How far a stage of a long call has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    /// What is being computed, such as `"distances"`.
    pub stage: &'static str,
    /// Steps finished.
    pub done: usize,
    /// The most steps that the stage can take. An iteration that converges ends sooner.
    pub total: usize,
}

/// Lets a caller watch and stop a long call. Threads come from the caller's rayon pool.
///
/// Functions whose names end in `_with` take one as their last argument.
///
/// ```
/// # use cairnstat_linalg_core::{Control, Progress};
/// use std::sync::atomic::AtomicBool;
///
/// let stop = AtomicBool::new(false);
/// let show = |progress: Progress| eprintln!("{}: {}", progress.stage, progress.done);
/// let control = Control::default().cancel_on(&stop).on_progress(&show);
/// # control.step("an example", 0, 1).unwrap();
/// ```
#[derive(Clone, Copy)]
pub struct Control<'a> {
    cancel: Option<&'a AtomicBool>,
    progress: Option<&'a (dyn Fn(Progress) + Sync)>,
    level: Level,
}

impl Default for Control<'_> {
    fn default() -> Self {
        Self { cancel: None, progress: None, level: crate::simd::best_level() }
    }
}

impl<'a> Control<'a> {
    /// Ends the call with [`ErrorKind::Cancelled`] soon after `flag` becomes true.
    #[must_use]
    pub fn cancel_on(self, flag: &'a AtomicBool) -> Self {
        Self { cancel: Some(flag), ..self }
    }

    /// Reports to `observer`, which may be called often and from any of the pool's threads.
    #[must_use]
    pub fn on_progress(self, observer: &'a (dyn Fn(Progress) + Sync)) -> Self {
        Self { progress: Some(observer), ..self }
    }

    /// Runs the kernels at one of [`simd::levels`](crate::simd::levels) in place of the best.
    #[doc(hidden)]
    #[must_use]
    pub fn at_level(self, level: Level) -> Self {
        Self { level, ..self }
    }

    /// The same control without its observer, for the inner steps of a stage that reports itself.
    #[must_use]
    pub fn quiet(self) -> Self {
        Self { progress: None, ..self }
    }

    /// The SIMD level that kernels run at.
    #[doc(hidden)]
    pub fn level(&self) -> Level {
        self.level
    }

    /// Reports progress, and fails if the call has been cancelled.
    #[doc(hidden)]
    pub fn step(&self, stage: &'static str, done: usize, total: usize) -> Result<()> {
        if let Some(observer) = self.progress {
            observer(Progress { stage, done, total });
        }
        if self.cancel.is_some_and(|flag| flag.load(Ordering::Relaxed)) {
            let problem = format!("cancelled while computing {stage}");
            let remedy = "run it again to finish";
            return Err(Error::new(ErrorKind::Cancelled, Place::Input, problem, remedy));
        }
        Ok(())
    }
}

impl fmt::Debug for Control<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Control").field("level", &self.level).finish_non_exhaustive()
    }
}
