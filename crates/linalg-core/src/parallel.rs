//! Work split across the caller's rayon pool, with the same bits at any thread count.
//!
//! Callers cut their work into pieces that depend on its size alone, and combine the results in
//! order. Which thread ran a piece then never shows.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use crate::{Control, Result};

/// Work, in elements touched, below which waking other threads costs more than it saves.
pub const THREADED_WORK: usize = 1 << 17;

/// The most pieces that [`piece_count`] gives, which bounds the memory of per-piece partial sums.
const MOST_PIECES: usize = 32;

/// How many pieces to cut `work` into so that each has at least `least`. It is a power of two, so
/// that the usual core counts share the pieces evenly.
pub fn piece_count(work: usize, least: usize) -> usize {
    1 << (work / least).clamp(1, MOST_PIECES).ilog2()
}

/// The most threads that [`map`] uses for `work`. It is for checks of memory, never for cutting work.
pub fn threads_for(work: usize) -> usize {
    if work < THREADED_WORK { 1 } else { rayon::current_num_threads() }
}

/// Consecutive ranges of `size` that cover `0..len`; the last may be shorter.
pub fn ranges(len: usize, size: usize) -> impl ExactSizeIterator<Item = Range<usize>> {
    (0..len).step_by(size.max(1)).map(move |start| start..(start + size.max(1)).min(len))
}

/// Applies `job` to each piece and keeps their order. Threads are used only if `work`, the rough
/// count of elements that all the pieces touch, repays them.
pub fn map<T: Send, R: Send>(
    work: usize,
    pieces: impl IntoIterator<Item = T>,
    job: impl Fn(T) -> R + Sync + Send,
) -> Vec<R> {
    if work < THREADED_WORK {
        return pieces.into_iter().map(job).collect();
    }
    let pieces: Vec<T> = pieces.into_iter().collect();
    pieces.into_par_iter().with_max_len(1).map(job).collect()
}

/// [`map`] that reports each piece to `control` as a step of `stage`, and stops when cancelled.
pub fn map_stage<T: Send, R: Send>(
    control: &Control,
    stage: &'static str,
    work: usize,
    pieces: impl IntoIterator<Item = T>,
    job: impl Fn(T) -> R + Sync + Send,
) -> Result<Vec<R>> {
    let pieces: Vec<T> = pieces.into_iter().collect();
    let total = pieces.len();
    let started = AtomicUsize::new(0);
    let step = || control.step(stage, started.fetch_add(1, Ordering::Relaxed), total);
    map(work, pieces, |piece| step().map(|()| job(piece))).into_iter().collect()
}

/// Runs `job` on a thread of the pool if `wanted`. A job that forks thousands of times then hands
/// work to its neighbours directly, where from outside it would wake the pool each time.
pub fn inside_pool<R: Send>(wanted: bool, job: impl FnOnce() -> R + Send) -> R {
    if wanted { rayon::scope(|_| job()) } else { job() }
}

/// Runs two jobs, side by side if `work` repays that.
pub fn join<A: Send, B: Send>(
    work: usize,
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    if work < THREADED_WORK { (first(), second()) } else { rayon::join(first, second) }
}
