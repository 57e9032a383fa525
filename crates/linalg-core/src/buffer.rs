//! Large arrays that are refused, not aborted, when they do not fit.

use std::ops::{Deref, DerefMut};

use memmap2::MmapMut;
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use crate::{Error, ErrorKind, Place, Result};

/// From this size a buffer is mapped with huge pages, which make its first touch far cheaper.
const MAPPED_BYTES: usize = 4 << 20;
/// Below this size, asking the system how much memory is free costs more than it can save.
const CHECKED_BYTES: u128 = 32 << 20;

/// An owned array of `f64`. Pages of a large one take no memory until they are written.
#[derive(Debug)]
pub struct Buffer(Backing);

#[derive(Debug)]
enum Backing {
    Heap(Vec<f64>),
    Mapped(MmapMut),
}

impl Buffer {
    /// `len` zeros. `purpose` names them in the error if the machine cannot hold them.
    pub fn zeros(len: usize, purpose: &str) -> Result<Self> {
        let bytes = len as u128 * size_of::<f64>() as u128;
        if bytes < MAPPED_BYTES as u128 {
            return Ok(Self(Backing::Heap(vec![0.0; len])));
        }
        ensure_memory(bytes, purpose)?;
        let map = usize::try_from(bytes).ok().and_then(|bytes| MmapMut::map_anon(bytes).ok());
        let map = map.ok_or_else(|| too_large(bytes, purpose, "the system refused them"))?;
        // The advice is only a hint: without huge pages the buffer is slower, not wrong.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        Ok(Self(Backing::Mapped(map)))
    }
}

/// Fails with [`ErrorKind::TooLarge`] unless the machine has `bytes` to spare.
pub fn ensure_memory(bytes: u128, purpose: &str) -> Result<()> {
    if bytes < CHECKED_BYTES {
        return Ok(());
    }
    // Where the system cannot say, the allocation itself is the test.
    let free = free_memory().unwrap_or(u64::MAX);
    if bytes <= u128::from(free) && !fits_address_space(bytes) {
        return Err(too_large(bytes, purpose, "the system refused them"));
    }
    if bytes > u128::from(free) {
        return Err(too_large(bytes, purpose, &format!("{} is free", gibibytes(free.into()))));
    }
    Ok(())
}

/// What the machine has free, or the process's control group if that is less. Containers, Slurm and
/// systemd set their limits there.
fn free_memory() -> Option<u64> {
    let mut system = System::new().ok()?;
    system.refresh_memory();
    let machine = system.available_memory() + system.free_swap();
    let own_group = sysinfo::get_current_pid().ok().and_then(|pid| {
        let nothing = ProcessRefreshKind::nothing().without_tasks();
        let _ = system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, nothing);
        system.process(pid)?.cgroup_limits()
    });
    // A group's "free" figure counts reclaimable file cache as used, so go by resident memory.
    let groups = own_group.into_iter().chain(system.cgroup_limits());
    Some(
        groups.map(|limits| limits.total_memory.saturating_sub(limits.rss)).fold(machine, u64::min),
    )
}

/// Whether the process's limits, such as `ulimit -v`, leave room. Pages that are never touched cost nothing.
fn fits_address_space(bytes: u128) -> bool {
    usize::try_from(bytes).is_ok_and(|bytes| MmapMut::map_anon(bytes).is_ok())
}

fn gibibytes(bytes: u128) -> String {
    format!("{:.1} GiB", bytes as f64 / f64::from(1 << 30))
}

fn too_large(bytes: u128, purpose: &str, limit: &str) -> Error {
    let problem = format!("{purpose} would take {bytes} bytes ({}), and {limit}", gibibytes(bytes));
    Error::new(
        ErrorKind::TooLarge,
        Place::Input,
        problem,
        "use fewer rows, or a machine with more memory",
    )
}

impl Clone for Buffer {
    fn clone(&self) -> Self {
        // A clone cannot be refused, so without a mapping it takes its chance as a `Vec` does.
        let Ok(mut copy) = Self::zeros(self.len(), "a copy") else { return self.to_vec().into() };
        copy.copy_from_slice(self);
        copy
    }
}

impl From<Vec<f64>> for Buffer {
    fn from(values: Vec<f64>) -> Self {
        Self(Backing::Heap(values))
    }
}

impl Deref for Buffer {
    type Target = [f64];

    #[inline]
    fn deref(&self) -> &[f64] {
        match &self.0 {
            Backing::Heap(values) => values,
            Backing::Mapped(map) => bytemuck::cast_slice(map),
        }
    }
}

impl DerefMut for Buffer {
    #[inline]
    fn deref_mut(&mut self) -> &mut [f64] {
        match &mut self.0 {
            Backing::Heap(values) => values,
            Backing::Mapped(map) => bytemuck::cast_slice_mut(map),
        }
    }
}

/// [`ensure_memory`] for that many `copies` of `count` numbers.
pub fn ensure_values(count: usize, copies: usize, purpose: &str) -> Result<()> {
    ensure_memory(8 * count as u128 * copies as u128, purpose)
}
