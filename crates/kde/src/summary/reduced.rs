//! The cells of a summary, and what the bandwidth rules can learn from them.

use cairnstat_linalg_core::stored::require;
use cairnstat_linalg_core::{Control, Result, stats};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::bandwidth::piles::Excess;
use crate::bandwidth::{Source, Spread};
use crate::gauss::cells::{self, Cells};
use crate::sample::order::Quantile;
use crate::sample::rounding;
use crate::sample::ties::{self, Tie};

/// The most cells, of 104 bytes each. Beyond it the lattice is made coarser.
const MOST_CELLS: usize = 1 << 18;
/// Values looked at for ties. The lightest pile that counts is among them eight times.
const SCREENED: usize = 8192;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Reduced {
    pub(super) count: u64,
    pub(super) least: f64,
    pub(super) greatest: f64,
    pub(super) cells: Cells,
    /// The commonest repeated values, ascending, each with how often it was seen. Moments cannot tell
    /// a pile from a narrow peak.
    #[serde(default)]
    pub(super) ties: Vec<(f64, u64)>,
}

/// The values in one cell, in widths from its left edge.
pub(super) struct Content {
    pub(super) key: f64,
    pub(super) count: f64,
    pub(super) mean: f64,
    variance: f64,
}

impl Reduced {
    pub(super) fn new(
        values: &[f64],
        (least, greatest): (f64, f64),
        exponent: i32,
        control: &Control,
    ) -> Result<Self> {
        let mut counts = HashMap::<u64, u64>::default();
        if ties::are_likely(values, SCREENED) {
            for value in values {
                *counts.entry((value + 0.0).to_bits()).or_default() += 1;
            }
        }
        let ties = counts.into_iter().map(|(bits, count)| (f64::from_bits(bits), count));
        let count = values.len() as u64;
        Ok(Self {
            count,
            least,
            greatest,
            cells: Cells::new(values, None, exponent, control)?,
            ties: commonest(ties.filter(|tie| tie.1 > 1).collect(), count),
        })
    }

    /// The values of both, on the coarser lattice.
    pub(super) fn plus(self, other: Self, control: &Control) -> Self {
        let exponent = self.cells.exponent.max(other.cells.exponent);
        let [own, others] =
            [self.cells, other.cells].map(|cells| cells.coarsened_to(exponent, control.level()));
        let count = self.count + other.count;
        Self {
            count,
            least: self.least.min(other.least),
            greatest: self.greatest.max(other.greatest),
            cells: own.plus(&others),
            ties: commonest([self.ties, other.ties].concat(), count),
        }
    }

    /// The same values within the limit on cells.
    pub(super) fn bounded(mut self, control: &Control) -> Self {
        while self.cells.keys.len() > MOST_CELLS {
            self.cells = self.cells.coarsened(control.level());
        }
        self
    }

    pub(super) fn check(&self) -> Result<()> {
        let Self { count, least, greatest, cells, ties } = self;
        cells.check()?;
        require(
            cells.moments.iter().map(|moments| moments[0]).sum::<f64>() == *count as f64,
            "its cells must hold its count",
        )?;
        require(
            [cells.keys.first(), cells.keys.last()]
                == [Some(&self.key(*least)), Some(&self.key(*greatest))]
                && least <= greatest,
            "its cells must span its range",
        )?;
        let fits = |ties: &[(f64, u64)]| {
            let tied: f64 = ties.iter().map(|tie| tie.1 as f64).sum();
            let cell = cells.keys.binary_search_by(|key| key.total_cmp(&self.key(ties[0].0)));
            cell.is_ok_and(|cell| tied <= cells.moments[cell][0])
        };
        require(
            ties.is_sorted_by(|a, b| a.0 < b.0)
                && ties.chunk_by(|a, b| self.key(a.0) == self.key(b.0)).all(fits),
            "its ties must ascend, and be among the values of its cells",
        )
    }

    fn key(&self, value: f64) -> f64 {
        cells::locate(value / self.cells.width()).0
    }

    pub(super) fn contents(&self) -> impl Iterator<Item = Content> {
        self.cells.keys.iter().zip(&self.cells.moments).map(|(&key, moments)| {
            let shift = moments[1] / moments[0];
            let variance = (moments[2] / moments[0] - shift.powi(2)).max(0.0);
            Content { key, count: moments[0], mean: 0.5 + shift, variance }
        })
    }

    pub(super) fn mean_and_deviation(&self) -> (f64, f64) {
        let n = self.count as f64;
        let width = self.cells.width();
        let origin = (self.at_rank(n / 2.0).base / width).floor();
        let scale = stats::unit_scale(((self.greatest - self.least) / width).max(1.0));
        let away = |cell: &Content| (cell.key - origin) + cell.mean;
        let shift = self.contents().map(|cell| cell.count / n * away(&cell)).sum::<f64>();
        let squares = self.contents().map(|cell| {
            cell.count * (((away(&cell) - shift) * scale).powi(2) + cell.variance * scale * scale)
        });
        let deviation = (squares.sum::<f64>() / (n - 1.0).max(1.0)).sqrt() / scale * width;
        ((origin + shift) * width, deviation)
    }

    /// The ties with their ranks. A cell's other values are taken as evenly spread around its ties.
    fn ranked_ties(&self) -> Vec<Tie> {
        let mut found = Vec::new();
        let mut left = &self.ties[..];
        let mut before = 0.0;
        for cell in self.contents() {
            let count = left.iter().take_while(|tie| self.key(tie.0) <= cell.key).count();
            let inside;
            (inside, left) = left.split_at(count);
            let others = cell.count - inside.iter().map(|tie| tie.1 as f64).sum::<f64>();
            let mut tied = 0.0;
            for &(value, count) in inside {
                let below = before + tied + others * (value / self.cells.width() - cell.key);
                found.push(Tie { value, weight: count as f64, below });
                tied += count as f64;
            }
            before += cell.count;
        }
        found
    }

    fn at_rank(&self, rank: f64) -> Quantile {
        self.at_ranks([rank.floor()].into_iter())[0]
    }

    /// The value at each ascending whole rank, as a cell's edge and a part to add. A cell's values are
    /// taken as evenly spread, with their true mean and variance, which is exact where they are equal.
    fn at_ranks(&self, ranks: impl Iterator<Item = f64>) -> Vec<Quantile> {
        let width = self.cells.width();
        let mut ranks = ranks.peekable();
        let mut found = Vec::new();
        let mut before = 0.0;
        for Content { key, count, mean, variance } in self.contents() {
            while let Some(rank) = ranks.next_if(|&rank| rank < before + count) {
                let position =
                    mean + (12.0 * variance).sqrt() * ((rank - before + 0.5) / count - 0.5);
                found.push(Quantile { base: key * width, part: position.clamp(0.0, 1.0) * width });
            }
            before += count;
        }
        found
    }
}

/// `ties` in order, with those of one value added up, less those too rare among `count` values to matter.
fn commonest(mut ties: Vec<(f64, u64)>, count: u64) -> Vec<(f64, u64)> {
    ties.sort_by(|a, b| a.0.total_cmp(&b.0));
    ties.chunk_by(|a, b| a.0 == b.0)
        .map(|equal| (equal[0].0, equal.iter().map(|tie| tie.1).sum()))
        .filter(|tie| tie.1 as f64 >= ties::LEAST_SHARE * count as f64)
        .collect()
}

impl Source for Reduced {
    fn size(&self) -> f64 {
        self.count as f64
    }

    fn range(&self) -> (f64, f64) {
        (self.least, self.greatest)
    }

    fn spread(&self, _: &Control) -> Result<Spread> {
        // Within a tie, a quartile is known exactly.
        let ties = self.ranked_ties();
        let at_rank = |rank: f64| {
            let tie = ties.iter().find(|tie| (tie.below..tie.below + tie.weight).contains(&rank));
            tie.map_or_else(|| self.at_rank(rank), |tie| Quantile { base: tie.value, part: 0.0 })
        };
        let quartile = |share: f64| {
            let rank = share * (self.size() - 1.0);
            let below = at_rank(rank.floor());
            let above = at_rank(rank.ceil());
            Quantile { part: below.part + rank.fract() * above.minus(below), ..below }
        };
        Ok(Spread::new(self.size(), self.mean_and_deviation().1, [0.25, 0.75].map(quartile)))
    }

    fn sorted_subsample(&self, _: &Control) -> Result<Vec<f64>> {
        let values = self.at_ranks(rounding::ranks(self.size()));
        Ok(values.into_iter().map(Quantile::value).collect())
    }

    fn ties(&self, _: f64, _: &dyn Fn(&[f64]) -> bool, _: &Control) -> Result<Vec<Tie>> {
        Ok(self.ranked_ties())
    }

    fn without(&self, excess: &[Excess]) -> Result<Box<dyn Source>> {
        let mut values = Vec::new();
        let mut changes = Vec::new();
        for pile in excess {
            let mut kept = pile.kept;
            for &(value, count) in
                self.ties.iter().filter(|tie| (pile.least..=pile.greatest).contains(&tie.0))
            {
                let staying = kept.min(count as f64);
                kept -= staying;
                values.push(value);
                changes.push(staying - count as f64);
            }
        }
        let taken = Cells::new(&values, Some(&changes), self.cells.exponent, &Control::default())?;
        let cells = self.cells.plus(&taken).occupied();
        let count = cells.moments.iter().map(|moments| moments[0] as u64).sum();
        let mut rest = Self { count, cells, ties: Vec::new(), ..*self };
        rest.least = rest.at_rank(0.0).value();
        rest.greatest = rest.at_rank(rest.size() - 1.0).value();
        Ok(Box::new(rest))
    }

    fn cells(&self, exponent: i32, control: &Control) -> Result<Cells> {
        Ok(self.cells.clone().coarsened_to(exponent, control.level()))
    }
}
