//! Near centres in many dimensions: a product rules out nearly all, and the rest are listed.

use cairnstat_linalg_core::simd::dispatch;
use cairnstat_linalg_core::{Control, Form, Result, parallel};

use super::centres::Centres;
use super::frame::Frame;
use super::product::Block;
use super::shortlist::{self, Shortlist, Shortlists};
use super::{BOUNDING, STAGE};

/// Gaps between centres stay as they are.
const SQUARES: Form = Form::Square(1.0);
/// The most clusters that pass over the blocks together. They stay in the second-level cache.
const MOST_TOGETHER: usize = 96;

pub(super) struct Sweep {
    frame: Frame,
    band: usize,
    blocks: Vec<Block>,
    /// Each cluster's block, and its slot there.
    places: Vec<(u32, u32)>,
    /// The clusters that have moved or gone since the blocks were brought up to date.
    changed: Vec<u32>,
}

impl Sweep {
    /// A block has up to `band` clusters.
    pub(super) fn new(centres: &Centres, band: usize) -> Self {
        let frame = Frame::new(centres, &shuffled(centres), true);
        let mut sweep = Self {
            frame,
            band,
            blocks: Vec::new(),
            places: vec![(0, 0); centres.count()],
            changed: Vec::new(),
        };
        sweep.fill(centres);
        sweep
    }

    fn fill(&mut self, centres: &Centres) {
        let mut regions = vec![Vec::new(); self.frame.regions()];
        for cluster in shuffled(centres) {
            regions[self.frame.region_of(centres, cluster)].push(cluster);
        }
        let parts = regions.iter().enumerate().flat_map(|(region, clusters)| {
            clusters.chunks(self.band).map(move |part| (region, part))
        });
        self.blocks.clear();
        self.blocks = parallel::map(centres.live * centres.dims, parts, |(region, part)| {
            Block::new(centres, &self.frame, part.to_vec(), region)
        });
        for (number, block) in (0..).zip(&self.blocks) {
            for (slot, &cluster) in (0..).zip(&block.clusters) {
                self.places[cluster as usize] = (number, slot);
            }
        }
    }

    pub(super) fn merge(&mut self, clusters: [u32; 2]) {
        self.changed.extend(clusters);
    }

    /// Brings the blocks up to date, and makes them anew once a sweep would waste enough on those gone.
    fn refresh(&mut self, centres: &Centres) {
        let slots: usize = self.blocks.iter().map(|block| block.clusters.len()).sum();
        if 4 * centres.live < 3 * slots && slots > 64 {
            self.fill(centres);
            self.changed.clear();
        }
        self.changed.sort_unstable();
        self.changed.dedup();
        for cluster in self.changed.drain(..) {
            let (block, slot) = self.places[cluster as usize];
            self.blocks[block as usize].update(
                centres,
                &self.frame,
                slot as usize..slot as usize + 1,
            );
        }
    }

    /// Every cluster with its list of lower bounds, from one product of each pair. Only while it is new.
    pub(super) fn list_all(
        &self,
        centres: &Centres,
        length: usize,
        control: &Control,
    ) -> Result<Vec<(u32, Shortlist)>> {
        let (mut clusters, mut bands) = (Vec::new(), Vec::new());
        for block in &self.blocks {
            bands.push(clusters.len()..clusters.len() + block.clusters.len());
            clusters.extend_from_slice(&block.clusters);
        }
        let mut lists = shortlist::of_all(&bands, length, BOUNDING, control, |a, b, take| {
            let (rows, columns) = (&self.blocks[a], &self.blocks[b]);
            let moved = (rows.region != columns.region)
                .then(|| Block::new(centres, &self.frame, rows.clusters.clone(), columns.region));
            moved.as_ref().unwrap_or(rows).visit(columns, SQUARES, centres.level, take);
            Ok(())
        })?;
        for (other, _) in lists.iter_mut().flat_map(|(_, list)| list) {
            *other = clusters[*other as usize];
        }
        Ok(clusters.into_iter().zip(lists).collect())
    }

    /// Lists for some `clusters`. Their gaps are lower bounds, unless they `are_exact`, which takes longer.
    pub(super) fn list(
        &mut self,
        centres: &Centres,
        clusters: &[u32],
        length: usize,
        are_exact: bool,
        control: &Control,
    ) -> Result<Vec<(u32, Shortlist)>> {
        self.refresh(centres);
        let mut clusters = clusters.to_vec();
        clusters.sort_by_key(|&cluster| self.region_of(cluster));
        let together = clusters.len().div_ceil(2).next_multiple_of(8).clamp(8, MOST_TOGETHER);
        let regions = clusters.chunk_by(|&a, &b| self.region_of(a) == self.region_of(b));
        let pieces = regions.flat_map(|near| near.chunks(together));
        let work =
            if clusters.len() > 8 { clusters.len() * centres.live * centres.dims / 16 } else { 0 };
        let lists = parallel::map_stage(control, STAGE, work, pieces, |piece| {
            self.list_together(centres, piece, length, are_exact, control)
        })?;
        let lists = lists.into_iter().collect::<Result<Vec<_>>>()?;
        Ok(clusters.into_iter().zip(lists.into_iter().flatten()).collect())
    }

    fn region_of(&self, cluster: u32) -> usize {
        self.blocks[self.places[cluster as usize].0 as usize].region
    }

    fn list_together(
        &self,
        centres: &Centres,
        clusters: &[u32],
        length: usize,
        are_exact: bool,
        control: &Control,
    ) -> Result<Vec<Shortlist>> {
        let mut lists = Shortlists::new(clusters.len(), length);
        // Their own region comes first, and what is found there rules out the others.
        let own = self.region_of(clusters[0]);
        let (earlier, later) =
            self.blocks.split_at(self.blocks.partition_point(|block| block.region < own));
        let same_region = |a: &Block, b: &Block| a.region == b.region;
        for blocks in later.chunk_by(same_region).chain(earlier.chunk_by(same_region)) {
            let rows = Block::new(centres, &self.frame, clusters.to_vec(), blocks[0].region);
            for block in blocks {
                control.quiet().step(STAGE, 0, 0)?;
                rows.visit(block, SQUARES, centres.level, &mut |i, j, bounds| {
                    dispatch!(centres.level, simd => lists.scan(simd, i, bounds, |lists, k| {
                        let other = block.clusters[j + k];
                        if other != clusters[i] && bounds[k] < lists.limits[i] {
                            let gap = if are_exact { centres.gap(clusters[i], other) } else { bounds[k] };
                            lists.add(i, other, gap);
                        }
                    }))
                });
            }
        }
        Ok(lists.finish())
    }
}

/// The live clusters, in no order.
fn shuffled(centres: &Centres) -> Vec<u32> {
    let mut clusters = centres.live_clusters();
    clusters.sort_unstable_by_key(|&cluster| shortlist::shuffled(cluster));
    clusters
}
