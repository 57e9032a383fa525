//! The gaps between groups, from the distances between their members.

use std::cmp::Reverse;
use std::ops::Range;

use cairnstat_linalg_core::simd::dispatch;
use cairnstat_linalg_core::{Control, Embedded, Result, parallel};

use super::centres::Centres;
use super::frame::Frame;
use super::product::Block;
use super::shortlist::{self, Shortlist, Shortlists, Take};
use super::{BOUNDING, MEASURING, RELISTING, STAGE};
use crate::linkage::engine::{Groups, Partition};
use crate::linkage::{Fold, Method};

/// Some consecutive groups.
#[derive(Clone)]
pub(super) struct Band<'a>(pub(super) &'a Groups, pub(super) Range<usize>);

impl Band<'_> {
    pub(super) fn positions(&self) -> Range<usize> {
        self.0.positions(self.1.clone())
    }

    /// The positions of its members, in parts of up to `most`.
    pub(super) fn parts(&self, most: usize) -> impl Iterator<Item = Range<usize>> {
        let Range { start, end } = self.positions();
        parallel::ranges(end - start, most).map(move |part| start + part.start..start + part.end)
    }
}

/// A block for each part of each band, after the position where it starts.
pub(super) struct Blocks(Vec<(usize, Block)>);

impl Blocks {
    pub(super) fn of(&self, part: &Range<usize>) -> &Block {
        &self.0[self.0.partition_point(|(start, _)| *start < part.start)].1
    }
}

/// How gaps follow from distances, and how many members are worked on together.
#[derive(Clone, Copy)]
pub(super) struct Totals<'a> {
    pub(super) rows: &'a Embedded<'a>,
    pub(super) fold: Fold,
    pub(super) band: usize,
    pub(super) control: &'a Control<'a>,
}

impl Totals<'_> {
    /// Gives `take` the exact gaps from each group of one band to those of another.
    pub(super) fn measure(&self, from: &Band, to: &Band, take: Take) -> Result<()> {
        self.fold_pairs(from, to, take, |rows, columns, take| {
            let (rows, columns) = (&from.0.members[rows], &to.0.members[columns]);
            self.rows.visit(rows, columns, self.control.level(), take)
        })
    }

    /// The exact gap between two clusters.
    pub(super) fn gap(&self, partition: &Partition, one: u32, other: u32) -> Result<f64> {
        /// Up to this many rows in a cluster, its members stay on the stack.
        const FEW: usize = 16;
        let [larger, smaller] = partition.kept_and_absorbed(one, other);
        if partition.size(larger) as usize > FEW {
            return self.gap_between(&Groups::new(partition, vec![one, other]), 0, 1);
        }
        let (mut members, mut weights, mut count) = ([0; 2 * FEW], [0.0; 2 * FEW], 0);
        for member in partition.members(smaller).chain(partition.members(larger)) {
            (members[count], weights[count]) = (member, partition.weight(member));
            count += 1;
        }
        let height = partition.members(smaller).count();
        let (rows, columns) = members[..count].split_at(height);
        let mut total = self.fold.start();
        self.rows.visit(rows, columns, self.control.level(), |i, j, distances| {
            for (&distance, weight) in distances.iter().zip(&weights[height + j..]) {
                total = self.fold.add(total, weights[i] * weight, distance);
            }
        });
        Ok(total)
    }

    /// The exact gap between two groups.
    pub(super) fn gap_between(&self, groups: &Groups, one: usize, other: usize) -> Result<f64> {
        let mut bands = [one, other].map(|group| Band(groups, group..group + 1));
        // The lanes run along the larger.
        bands.sort_by_key(|band| band.positions().len());
        let mut gap = 0.0;
        self.measure(&bands[0], &bands[1], &mut |_, _, gaps| gap = gaps[0])?;
        Ok(gap)
    }

    /// The shortlist of each group. Its gaps are exact, or else lower bounds from a product, which is quicker.
    pub(super) fn lists(
        &self,
        groups: &Groups,
        length: usize,
        are_exact: bool,
    ) -> Result<Vec<Shortlist>> {
        if groups.count() == 0 {
            return Ok(Vec::new());
        }
        let bands = groups.bands(self.band);
        let band = |k: usize| Band(groups, bands[k].clone());
        let blocks = (!are_exact).then(|| self.blocks(groups, &bands));
        let stage = if are_exact { MEASURING } else { BOUNDING };
        shortlist::of_all(&bands, length, stage, self.control, |a, b, take| match &blocks {
            _ if a == b && bands[a].len() == 1 => Ok(()),
            None => self.measure(&band(a), &band(b), take),
            Some(blocks) => self.fold_pairs(&band(a), &band(b), take, |rows, columns, take| {
                blocks.of(&rows).visit(
                    blocks.of(&columns),
                    self.rows.form(),
                    self.control.level(),
                    take,
                )
            }),
        })
    }

    /// The exact shortlists of `some` of `all` the groups.
    pub(super) fn lists_of(
        &self,
        some: &Groups,
        all: &Groups,
        length: usize,
    ) -> Result<Vec<Shortlist>> {
        let (columns, level) = (all.bands(self.band), self.control.level());
        let work = some.members.len() * all.members.len();
        let lists = parallel::map_stage(
            self.control,
            RELISTING,
            work,
            some.bands(self.band / 2),
            |rows| {
                let mut lists = Shortlists::new(rows.len(), length);
                for band in columns.iter().filter(|&band| {
                    all.clusters[band.clone()] != some.clusters[rows.clone()] || band.len() > 1
                }) {
                    self.measure(&Band(some, rows.clone()), &Band(all, band.clone()), &mut |i, j, gaps| {
                    dispatch!(level, simd => lists.scan(simd, i, gaps, |lists, k| {
                        if all.clusters[band.start + j + k] != some.clusters[rows.start + i] {
                            lists.add(i, (band.start + j + k) as u32, gaps[k]);
                        }
                    }))
                })?;
                }
                Ok(lists.finish())
            },
        )?;
        Ok(lists.into_iter().collect::<Result<Vec<_>>>()?.concat())
    }

    pub(super) fn blocks(&self, groups: &Groups, bands: &[Range<usize>]) -> Blocks {
        let sizes = std::iter::repeat_n(1, self.rows.n());
        let objects = Centres::new(self.rows, sizes, Method::Centroid, false, self.control.level());
        let frame = Frame::new(&objects, &groups.members, false);
        let bands = Vec::from_iter(bands.iter().map(|band| Band(groups, band.clone())));
        let parts = bands.iter().flat_map(|band| band.parts(self.band));
        Blocks(parallel::map(self.rows.n() * objects.dims, parts, |part| {
            (part.start, Block::new(&objects, &frame, groups.members[part].to_vec(), 0))
        }))
    }

    /// `visit(rows, columns, take)` gives the distances between the members at some positions.
    fn fold_pairs(
        &self,
        from: &Band,
        to: &Band,
        take: Take,
        visit: impl Fn(Range<usize>, Range<usize>, Take) + Sync,
    ) -> Result<()> {
        let (rows, columns) = (from.positions(), to.positions());
        let (height, width) = (from.1.len(), to.1.len());
        let quiet = self.control.quiet();
        if rows.len() == height && columns.len() == width {
            return quiet.step(STAGE, 0, 0).map(|()| visit(rows, columns, take));
        }
        let fold_part = |columns: Range<usize>| {
            let mut sums = Sums::new(self.fold, height * width);
            for rows in from.parts(self.band) {
                quiet.step(STAGE, 0, 0)?;
                visit(rows.clone(), columns.clone(), &mut |i, j, distances| {
                    let (row, column) = (rows.start + i, columns.start + j);
                    let ends = [row == rows.start, row + 1 == rows.end];
                    dispatch!(quiet.level(), _simd => match self.fold {
                        // A constant in each arm lets the compiler drop the match from the loops.
                        Fold::Least => sums.add(Fold::Least, (from, row), ends, (to, column), distances),
                        Fold::Greatest => sums.add(Fold::Greatest, (from, row), ends, (to, column), distances),
                        Fold::Mean => sums.add(Fold::Mean, (from, row), ends, (to, column), distances),
                    })
                });
            }
            Ok(sums)
        };
        let work = if columns.len() > self.band { rows.len() * columns.len() } else { 0 };
        let mut parts = parallel::map(work, to.parts(self.band), fold_part).into_iter();
        let mut sums: Sums = parts.next().expect("a group has a member")?;
        for part in parts {
            for (total, more) in sums.totals.iter_mut().zip(part?.totals) {
                *total = self.fold.add(*total, 1.0, more);
            }
        }
        sums.totals.chunks_exact(width).enumerate().for_each(|(i, gaps)| take(i, 0, gaps));
        Ok(())
    }
}

/// The members that are chosen, by cluster. Distances are folded down the rows first, which is quickest
/// where their groups are the larger.
pub(super) fn largest_first(partition: &Partition, is_chosen: impl Fn(u32) -> bool) -> Groups {
    let count =
        |cluster: u32| partition.members(cluster).filter(|&object| is_chosen(object)).count();
    let mut clusters =
        Vec::from_iter(partition.clusters().into_iter().map(|cluster| (count(cluster), cluster)));
    clusters.retain(|&(count, _)| count > 0);
    clusters
        .sort_unstable_by_key(|&(count, cluster)| (Reverse(count), shortlist::shuffled(cluster)));
    Groups::of_chosen(
        partition,
        clusters.into_iter().map(|(_, cluster)| cluster).collect(),
        is_chosen,
    )
}

/// The totals so far, for each pair of groups from two bands.
struct Sums {
    totals: Vec<f64>,
    /// The totals of the group whose rows are coming, for each column.
    running: Vec<f64>,
}

impl Sums {
    fn new(fold: Fold, pairs: usize) -> Self {
        Self { totals: vec![fold.start(); pairs], running: Vec::new() }
    }

    /// Takes in the `distances` from the member at `row` to those from `column` on. The row may be the
    /// first or the last that comes with these columns.
    #[inline(always)]
    fn add(
        &mut self,
        fold: Fold,
        (from, row): (&Band, usize),
        [is_first, is_last]: [bool; 2],
        (to, column): (&Band, usize),
        distances: &[f64],
    ) {
        let (group, weight) = (from.0.places[row] as usize, from.0.weights[row]);
        let own = from.0.positions(group..group + 1);
        let places = &to.0.places[column..][..distances.len()];
        let (starts, ends) = (is_first || row == own.start, is_last || row + 1 == own.end);
        self.running.resize(distances.len(), 0.0);
        for (total, &distance) in self.running.iter_mut().zip(distances) {
            *total = fold.add(if starts { fold.start() } else { *total }, weight, distance);
        }
        if !ends {
            return;
        }
        let (first, last) = (places[0] as usize, places[places.len() - 1] as usize);
        let totals = &mut self.totals[(group - from.1.start) * to.1.len() + first - to.1.start..];
        let weights = &to.0.weights[column..][..distances.len()];
        if last - first + 1 == distances.len() {
            for (total, (&weight, &value)) in
                totals.iter_mut().zip(weights.iter().zip(&self.running))
            {
                *total = fold.add(*total, weight, value);
            }
        } else if first == last {
            let lanes = self.running.iter().zip(weights);
            totals[0] =
                lanes.fold(totals[0], |total, (&value, &weight)| fold.add(total, weight, value));
        } else {
            for ((&place, &weight), &value) in places.iter().zip(weights).zip(&self.running) {
                let total = &mut totals[place as usize - first];
                *total = fold.add(*total, weight, value);
            }
        }
    }
}
