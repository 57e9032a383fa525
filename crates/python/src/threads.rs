//! Running a job without the GIL, and stopping it at Ctrl-C.

use std::process;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use cairnstat::Control;
use cairnstat_linalg_core::parallel::THREADED_WORK;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// The work of a job whose input does not tell how long it takes.
pub const LONG: usize = usize::MAX;

/// The process that imported the module.
static IMPORTER: AtomicU32 = AtomicU32::new(0);
/// The pool, and the process that made it. A forked child inherits the pool without its threads.
static POOL: Mutex<Option<(u32, Arc<ThreadPool>)>> = Mutex::new(None);
/// Whether the user has set the number of threads.
static IS_LIMITED: AtomicBool = AtomicBool::new(false);

pub fn note_import() {
    IMPORTER.store(process::id(), Ordering::Relaxed);
}

/// This process's pool, made anew if `threads` is given. Holding the GIL keeps a fork from
/// copying the lock while it is taken.
fn pool(_: Python, threads: Option<usize>) -> PyResult<Arc<ThreadPool>> {
    let mut kept = POOL.lock().unwrap_or_else(PoisonError::into_inner);
    let inherited = kept.take_if(|(maker, _)| *maker != process::id());
    if let (Some((_, pool)), None) = (&*kept, threads) {
        return Ok(Arc::clone(pool));
    }
    let threads = threads.or(inherited.as_ref().map(|(_, pool)| pool.current_num_threads()));
    std::mem::forget(inherited);
    let pool = ThreadPoolBuilder::new().num_threads(threads.unwrap_or(0)).build();
    let pool =
        pool.map_err(|error| PyRuntimeError::new_err(format!("cannot start threads: {error}")))?;
    Ok(Arc::clone(&kept.insert((process::id(), Arc::new(pool))).1))
}

#[pyfunction]
pub fn set_threads(py: Python, count: usize) -> PyResult<()> {
    IS_LIMITED.store(true, Ordering::Relaxed);
    pool(py, Some(count)).map(drop)
}

/// Runs `job`, which touches about `work` elements. A short one stays on this thread. A long one goes
/// to the pool, since Python sees signals only on its main thread, which must then be free to look.
pub fn run<T: Send>(
    py: Python,
    work: usize,
    job: impl FnOnce(&Control) -> T + Send,
) -> PyResult<T> {
    // On this thread, a step that turns out to be long would use rayon's global pool, which knows no limit.
    let is_free =
        !IS_LIMITED.load(Ordering::Relaxed) && IMPORTER.load(Ordering::Relaxed) == process::id();
    if work < THREADED_WORK && is_free {
        return Ok(py.detach(|| job(&Control::default())));
    }
    let (pool, stop) = (pool(py, None)?, &AtomicBool::new(false));
    py.detach(|| {
        pool.in_place_scope(|scope| {
            let (sender, receiver) = mpsc::channel();
            scope.spawn(move |_| _ = sender.send(job(&Control::default().cancel_on(stop))));
            loop {
                match receiver.recv_timeout(Duration::from_millis(25)) {
                    Ok(result) => return Ok(result),
                    Err(RecvTimeoutError::Timeout) => Python::attach(|py| py.check_signals())
                        .inspect_err(|_| stop.store(true, Ordering::Relaxed))?,
                    // The job panicked, and the scope passes that on in place of this.
                    Err(RecvTimeoutError::Disconnected) => {
                        return Err(PyRuntimeError::new_err("the job failed"));
                    }
                }
            }
        })
    })
}
