//! Distances between the clusters that are left, without a working copy of the input.
//!
//! Updating a condensed triangle in place walks its columns, with a cache miss for each entry, at
//! every search and every merge. Here a cluster's distances are gathered from the triangle once,
//! into a full row in a pool. Searches and merges then run along rows.
//!
//! A merge writes only the new cluster's row. The distance between two pooled clusters is always
//! right in the row of the one made later, and the other copies it from there when next used.
//!
//! Where the triangle is too large to store, a [`Measurer`] gives the rows in its place.

use cairnstat_linalg_core::simd::{Level, dispatch};
use cairnstat_linalg_core::{
    Buffer, Control, Distances, Result, Storage, parallel, stats, triangle,
};

use super::closest_pair::ActiveClusters;
use super::column::ColumnReader;
use super::scan::{self, CLOSED, OPEN};
use super::update::{self, Pair};
use super::{Link, Method, STAGE};

/// Rows in the pool when the triangle is ours to write, and can take back the least used row.
const WRITE_BACK_ROWS: usize = 256;

/// Measuring rows reads every object, which takes as long as the arithmetic for about this many.
const MEASURED_TOGETHER: f64 = 96.0;

/// Works out distances between clusters that are not stored.
pub(super) trait Measurer: Sync {
    /// For each of the clusters `from`, its distances to the clusters `to`.
    fn measure(&self, from: &[u32], to: &[u32]) -> Result<Vec<Vec<f64>>>;

    fn merge(&mut self, absorbed: usize, kept: usize);
}

/// A cluster goes by the index of one of its objects, which is also its place in the triangle.
pub(super) struct ClusterMatrix<'a> {
    method: Method,
    level: Level,
    n: usize,
    triangle: Storage<'a>,
    /// In place of the triangle. With it goes the start of the row that was searched last.
    measurer: Option<&'a mut dyn Measurer>,
    searched: usize,
    /// Geometric methods work on `(distance * scale)^2`.
    scale: f64,
    /// Whether entries of the triangle are still to be scaled and squared when read.
    square_on_read: bool,
    merges: usize,
    /// A mask, by index, of the objects that have not merged.
    unmerged: Vec<f64>,

    /// Columns are the clusters in index order. Merged-away ones stay, closed, until compaction.
    cluster_at: Vec<u32>,
    column_of: Vec<u32>,
    mask: Vec<f64>,
    sizes: Vec<f64>,

    /// Clusters without a row, in index order.
    unpooled: Vec<Unpooled>,
    /// Clusters with a row, by when they were made.
    pooled: Vec<Pooled>,
    pool: Buffer,
    free_rows: Vec<usize>,
    reader: ColumnReader,
}

#[derive(Clone, Copy)]
struct Unpooled {
    cluster: u32,
    column: u32,
}

#[derive(Clone, Copy)]
struct Pooled {
    cluster: u32,
    column: u32,
    /// Where its row starts in the pool.
    start: usize,
    /// The merge that made it, counting from 1, or 0 if the triangle also holds its distances.
    made: u32,
    /// Its row is right for every cluster made up to this merge.
    current: u32,
}

impl<'a> ClusterMatrix<'a> {
    pub(super) fn new(distances: Distances<'a>, method: Method, control: &Control) -> Result<Self> {
        let (n, scale) = (distances.n(), stats::square_scale(distances.greatest()));
        let mut triangle = distances.into_storage();
        let (rows, square_on_read) = match &mut triangle {
            // At most n / 2 clusters come from merges; any other row can be dropped and read again.
            Storage::Borrowed(_) => (n / 2 + 2, method.is_geometric()),
            Storage::Owned(values) => {
                if method.is_geometric() {
                    let square = |piece: &mut [f64]| {
                        piece.iter_mut().for_each(|d| *d = (*d * scale).powi(2))
                    };
                    parallel::map(values.len(), values.chunks_mut(parallel::THREADED_WORK), square);
                }
                (WRITE_BACK_ROWS.min(n + 1), false)
            }
        };
        Ok(Self { triangle, scale, square_on_read, ..Self::with_pool(n, rows, method, control)? })
    }

    /// Between `n` clusters, in as much memory as the triangle of `most` takes. Not for geometric methods.
    pub(super) fn measured(
        n: usize,
        measurer: &'a mut dyn Measurer,
        most: usize,
        method: Method,
        control: &Control,
    ) -> Result<Self> {
        let rows = (triangle::pair_count(most) / n).max(8);
        Ok(Self { measurer: Some(measurer), ..Self::with_pool(n, rows, method, control)? })
    }

    fn with_pool(n: usize, rows: usize, method: Method, control: &Control) -> Result<Self> {
        // An odd number of cache lines spreads a column of the pool over the cache's sets.
        let stride = (n.div_ceil(8) | 1) * 8;
        let mut mask = vec![OPEN; n];
        mask.resize(stride, CLOSED);
        Ok(Self {
            method,
            level: control.level(),
            n,
            triangle: Storage::Borrowed(&[]),
            measurer: None,
            searched: 0,
            scale: 1.0,
            square_on_read: false,
            merges: 0,
            unmerged: vec![OPEN; n],
            cluster_at: (0..n as u32).collect(),
            column_of: (0..n as u32).collect(),
            mask,
            sizes: vec![1.0; stride],
            unpooled: (0..n as u32).map(|i| Unpooled { cluster: i, column: i }).collect(),
            pooled: Vec::new(),
            pool: Buffer::zeros(rows * stride, &format!("clustering {n} objects"))?,
            free_rows: (0..rows).rev().map(|row| row * stride).collect(),
            reader: ColumnReader::new(n),
        })
    }

    /// The same matrix between clusters of these sizes, in place of single objects.
    pub(super) fn with_sizes(mut self, sizes: impl IntoIterator<Item = f64>) -> Self {
        self.sizes.iter_mut().zip(sizes).for_each(|(slot, size)| *slot = size);
        self
    }

    pub(super) fn n(&self) -> usize {
        self.n
    }

    /// The cluster with the lowest index.
    pub(super) fn first(&self) -> usize {
        self.cluster_at[self.mask.iter().position(|&state| state == OPEN).unwrap_or(0)] as usize
    }

    /// The cluster nearest to `cluster`, the lowest index among equals, and its working distance.
    pub(super) fn nearest(&mut self, cluster: usize) -> (usize, f64) {
        let Pooled { start, column, .. } = self.fetch(cluster, None);
        self.mask[column as usize] = CLOSED;
        let (at, gap) = scan::least(self.level, &self.pool[start..][..self.width()], &self.mask);
        self.mask[column as usize] = OPEN;
        self.searched = start;
        (self.cluster_at[at] as usize, gap)
    }

    /// As [`nearest`](Self::nearest), from an object that has not merged to the later ones that have
    /// not either. It reads one row of the triangle, and needs no row of the pool.
    fn nearest_later_object(&self, object: usize) -> (usize, f64) {
        let (at, gap) = scan::least(
            self.level,
            &self.triangle[triangle::row(self.n, object)],
            &self.unmerged[object + 1..],
        );
        (object + 1 + at, if self.square_on_read { (gap * self.scale).powi(2) } else { gap })
    }

    /// Merges two clusters. The result goes by the higher index, which is the link's `b`.
    pub(super) fn merge(&mut self, one: usize, other: usize) -> Link {
        let (a, b) = (one.min(other), one.max(other));
        let absorbed = self.fetch(a, None);
        let kept = self.fetch(b, Some(a));
        let (kept_column, absorbed_column) = (kept.column as usize, absorbed.column as usize);
        let gap = self.pool[kept.start + absorbed_column];
        let pair = Pair {
            gap,
            kept_size: self.sizes[kept_column],
            absorbed_size: self.sizes[absorbed_column],
        };
        let rows = [kept.start, absorbed.start].map(|start| start..start + self.width());
        let [kept_row, absorbed_row] =
            self.pool.get_disjoint_mut(rows).expect("two rows of the pool");
        dispatch!(self.level, simd => update::merge_rows(simd, self.method, pair, kept_row, absorbed_row, &self.sizes));

        self.measurer.iter_mut().for_each(|measurer| measurer.merge(a, b));
        self.merges += 1;
        (self.unmerged[a], self.unmerged[b]) = (CLOSED, CLOSED);
        self.sizes[kept_column] += pair.absorbed_size;
        self.mask[absorbed_column] = CLOSED;
        self.pooled.retain(|row| row.cluster != kept.cluster && row.cluster != absorbed.cluster);
        self.pooled.push(Pooled { made: self.merges as u32, current: self.merges as u32, ..kept });
        self.free_rows.push(absorbed.start);
        if 4 * (self.n - self.merges) < 3 * self.cluster_at.len() {
            self.compact();
        }
        Link {
            a,
            b,
            height: if self.method.is_geometric() { gap.sqrt() / self.scale } else { gap },
        }
    }

    /// The length of a row, in whole vectors.
    fn width(&self) -> usize {
        self.cluster_at.len().next_multiple_of(8)
    }

    /// With a measurer, this comes before any use of `cluster`, and spares the row of `pinned`. It also
    /// measures the clusters nearest to the one that was searched last, which are likely to come next.
    pub(super) fn prepare(&mut self, cluster: usize, pinned: Option<usize>) -> Result<()> {
        if self.measurer.is_none() || self.pooled.iter().any(|row| row.cluster as usize == cluster)
        {
            return Ok(());
        }
        let most = ((self.pooled.len() + self.free_rows.len()) / 4).min(MEASURED_TOGETHER as usize);
        let mut next = self.unpooled.clone();
        let rank = |other: &Unpooled| {
            (
                other.cluster as usize != cluster,
                self.pool[self.searched + other.column as usize].to_bits(),
            )
        };
        if next.len() > most {
            next.select_nth_unstable_by_key(most, rank);
            next.truncate(most);
        }
        next.sort_by_key(rank);
        let mut objects = 0.0;
        next.retain(|other| {
            objects += self.sizes[other.column as usize];
            other.cluster as usize == cluster || objects <= MEASURED_TOGETHER
        });
        while self.free_rows.len() < next.len() {
            let start = self.evict(pinned);
            self.free_rows.push(start);
        }
        let others = self.unpooled.clone();
        let [from, to] =
            [&next, &others].map(|list| Vec::from_iter(list.iter().map(|each| each.cluster)));
        let rows = self
            .measurer
            .as_ref()
            .map_or(Ok(Vec::new()), |measurer| measurer.measure(&from, &to))?;
        for (cluster, distances) in from.into_iter().zip(rows) {
            self.admit(cluster as usize, pinned, |matrix, start, _| {
                for (other, distance) in others.iter().zip(distances) {
                    matrix.pool[start + other.column as usize] = distance;
                }
            });
        }
        Ok(())
    }

    /// Gives `cluster` a row that is up to date, without taking away that of `pinned`.
    fn fetch(&mut self, cluster: usize, pinned: Option<usize>) -> Pooled {
        let Some(at) = self.pooled.iter().rposition(|row| row.cluster as usize == cluster) else {
            return self.gather(cluster, pinned);
        };
        let row = self.pooled[at];
        self.copy_from_rows(row, self.pooled.partition_point(|other| other.made <= row.current));
        self.pooled[at].current = self.merges as u32;
        row
    }

    fn gather(&mut self, cluster: usize, pinned: Option<usize>) -> Pooled {
        self.admit(cluster, pinned, |matrix, start, earlier| {
            if matrix.square_on_read {
                let scale = matrix.scale;
                matrix.copy_from_triangle(cluster, start, earlier, |d| (d * scale) * (d * scale));
            } else {
                matrix.copy_from_triangle(cluster, start, earlier, |d| d);
            }
        })
    }

    /// Gives an unpooled `cluster` a row. `fill(self, start, earlier)` writes its distances to the others.
    fn admit(
        &mut self,
        cluster: usize,
        pinned: Option<usize>,
        fill: impl FnOnce(&mut Self, usize, usize),
    ) -> Pooled {
        let start = self.free_rows.pop().unwrap_or_else(|| self.evict(pinned));
        let at = self.unpooled.partition_point(|other| (other.cluster as usize) < cluster);
        let column = self.unpooled.remove(at).column;
        fill(self, start, at);
        let row =
            Pooled { cluster: cluster as u32, column, start, made: 0, current: self.merges as u32 };
        self.copy_from_rows(row, 0);
        self.pooled.insert(self.pooled.partition_point(|other| other.made == 0), row);
        row
    }

    /// Fills the row at `start` with the distances from `cluster` to the unpooled clusters, the first
    /// `earlier` of which come before it.
    fn copy_from_triangle(
        &mut self,
        cluster: usize,
        start: usize,
        earlier: usize,
        convert: impl Fn(f64) -> f64 + Sync,
    ) {
        let (n, values, row) = (self.n, &*self.triangle, &mut self.pool[start..]);
        let ((earlier, later), own_row) =
            (self.unpooled.split_at(earlier), &values[triangle::row(n, cluster)]);
        let along_row = || {
            later.iter().for_each(|other| {
                row[other.column as usize] = convert(own_row[other.cluster as usize - cluster - 1])
            })
        };
        let position = |other: &Unpooled| {
            triangle::row_start(n, other.cluster as usize) + cluster - other.cluster as usize - 1
        };
        let entries = self.reader.read(values, earlier, position, (later.len() / 6, along_row));
        earlier
            .iter()
            .zip(entries)
            .for_each(|(other, &entry)| row[other.column as usize] = convert(entry));
    }

    /// Copies into `row` its distances from the pooled rows, from the one at `first` on.
    fn copy_from_rows(&mut self, row: Pooled, first: usize) {
        let others = &self.pooled[first..];
        let entries = self.reader.read(
            &self.pool,
            others,
            |other| other.start + row.column as usize,
            (0, || ()),
        );
        let row = &mut self.pool[row.start..];
        others.iter().zip(entries).for_each(|(other, &entry)| row[other.column as usize] = entry);
    }

    /// Frees the row that has gone unused the longest. Every other row is then at least as current,
    /// so none still has to copy from it.
    fn evict(&mut self, pinned: Option<usize>) -> usize {
        let can_restore = self.measurer.is_some() || matches!(self.triangle, Storage::Owned(_));
        let may_go =
            |row: &Pooled| (can_restore || row.made == 0) && Some(row.cluster as usize) != pinned;
        let candidates = self.pooled.iter().enumerate().filter(|(_, row)| may_go(row));
        let (at, _) =
            candidates.min_by_key(|(_, row)| row.current).expect("a row that can be freed");
        let Pooled { cluster, column, start, made, .. } = self.pooled.remove(at);
        if let (Storage::Owned(values), 1..) = (&mut self.triangle, made) {
            let also_in_triangle = self.pooled.iter().take_while(|row| row.made == 0);
            let also_in_triangle =
                also_in_triangle.map(|row| Unpooled { cluster: row.cluster, column: row.column });
            let (values, row) = (&mut **values, &self.pool[start..]);
            for other in self.unpooled.iter().copied().chain(also_in_triangle) {
                values[triangle::position(self.n, cluster as usize, other.cluster as usize)] =
                    row[other.column as usize];
            }
        }
        let place = self.unpooled.partition_point(|other| other.cluster < cluster);
        self.unpooled.insert(place, Unpooled { cluster, column });
        start
    }

    /// Drops the closed columns, so that rows shorten as clusters merge.
    fn compact(&mut self) {
        let open: Vec<usize> =
            (0..self.cluster_at.len()).filter(|&column| self.mask[column] == OPEN).collect();
        let shrink =
            |row: &mut [f64]| open.iter().enumerate().for_each(|(to, &from)| row[to] = row[from]);
        self.pooled.iter().for_each(|row| shrink(&mut self.pool[row.start..]));
        shrink(&mut self.sizes);
        self.cluster_at = open.iter().map(|&column| self.cluster_at[column]).collect();
        self.mask[..open.len()].fill(OPEN);
        self.mask[open.len()..].fill(CLOSED);
        for (column, &cluster) in self.cluster_at.iter().enumerate() {
            self.column_of[cluster as usize] = column as u32;
        }
        self.pooled.iter_mut().for_each(|row| row.column = self.column_of[row.cluster as usize]);
        self.unpooled
            .iter_mut()
            .for_each(|other| other.column = self.column_of[other.cluster as usize]);
    }
}

impl ActiveClusters for ClusterMatrix<'_> {
    fn all_nearest_neighbours(&mut self, control: &Control) -> Result<Vec<(usize, f64)>> {
        let search = |objects: std::ops::Range<usize>| {
            objects.map(|i| self.nearest_later_object(i)).collect::<Vec<_>>()
        };
        Ok(parallel::map_stage(
            control,
            STAGE,
            self.triangle.len() / 4,
            parallel::ranges(self.n, 64),
            search,
        )?
        .concat())
    }

    fn nearest_neighbour(&mut self, cluster: usize) -> (usize, f64) {
        if self.unmerged[cluster] == OPEN {
            self.nearest_later_object(cluster)
        } else {
            self.nearest(cluster)
        }
    }

    fn merge(&mut self, one: usize, other: usize) -> Link {
        Self::merge(self, one, other)
    }
}
