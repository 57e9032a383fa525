//! Reading down a column, where every entry is a cache miss.

use cairnstat_linalg_core::simd::prefetch;

/// Entries asked for ahead of their use.
const AHEAD: usize = 32;
/// From this many objects the distances outgrow the caches, and a second thread helps to read them.
pub(super) const SHARED_FROM: usize = 2500;
/// The fewest entries that repay sharing.
const SHARED_ENTRIES: usize = 256;

/// Reads entries into a list that it keeps between calls.
pub(super) struct ColumnReader {
    entries: Vec<f64>,
    shared: bool,
}

impl ColumnReader {
    pub(super) fn new(n: usize) -> Self {
        Self { entries: vec![0.0; n], shared: n >= SHARED_FROM }
    }

    /// `values[position(item)]` for each of `items`. The calling thread first does `meanwhile`, which
    /// should take about as long as `head_start` entries.
    pub(super) fn read<T: Sync>(
        &mut self,
        values: &[f64],
        items: &[T],
        position: impl Fn(&T) -> usize + Sync,
        (head_start, meanwhile): (usize, impl FnOnce() + Send),
    ) -> &[f64] {
        let read = |items: &[T], entries: &mut [f64]| {
            items.iter().take(AHEAD).for_each(|item| prefetch(&values[position(item)]));
            for (k, (entry, item)) in entries.iter_mut().zip(items).enumerate() {
                if let Some(ahead) = items.get(k + AHEAD) {
                    prefetch(&values[position(ahead)]);
                }
                *entry = values[position(item)];
            }
        };
        let entries = &mut self.entries[..items.len()];
        if self.shared && items.len() >= SHARED_ENTRIES {
            // Two cores can wait on twice as much memory at once.
            let own = items.len().saturating_sub(head_start) / 2;
            let (own_entries, other_entries) = entries.split_at_mut(own);
            let own_part = || {
                meanwhile();
                read(&items[..own], own_entries);
            };
            rayon::join(own_part, || read(&items[own..], other_entries));
        } else {
            meanwhile();
            read(items, entries);
        }
        entries
    }
}
