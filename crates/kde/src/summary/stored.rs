//! A summary as it is stored: as cells, and never as the list of its values.

use std::borrow::Cow;

use cairnstat_linalg_core::stored::require;
use cairnstat_linalg_core::{Control, Result, stats};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use super::reduced::Reduced;
use super::{FEWEST, Summary};
use crate::Sample;
use crate::gauss::cells::{self, Cells};

const VERSION: u32 = 2;

#[derive(Serialize, Deserialize)]
struct Stored<'a> {
    format_version: u32,
    /// Version 1 listed here the values that were not in cells yet. Version 2 leaves it empty.
    pending: Vec<f64>,
    /// Whether the values were too few to choose a lattice, and so have one that parts them all.
    #[serde(default)]
    provisional: bool,
    reduced: Option<Cow<'a, Reduced>>,
}

impl Serialize for Summary {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Stored::new(self).map_err(ser::Error::custom)?.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Summary {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let stored = Stored::deserialize(deserializer)?;
        if !(1..=VERSION).contains(&stored.format_version) {
            return Err(de::Error::custom(format!(
                "the format version is {}, and this release reads up to {VERSION}; upgrade cairnstat",
                stored.format_version
            )));
        }
        stored.open().map_err(de::Error::custom)
    }
}

impl<'a> Stored<'a> {
    fn new(summary: &'a Summary) -> Result<Self> {
        let provisional = summary.is_short() && (1..FEWEST).contains(&summary.pending.len());
        let reduced = if provisional {
            Some(Cow::Owned(parted(&summary.pending)?))
        } else {
            summary.all_reduced(&Control::default())?
        };
        Ok(Self { format_version: VERSION, pending: Vec::new(), provisional, reduced })
    }

    fn open(self) -> Result<Summary> {
        require(stats::finite_range(&self.pending).is_ok(), "its values must be finite")?;
        let mut summary =
            Summary { pending: self.pending, reduced: self.reduced.map(Cow::into_owned) };
        summary.reduced.as_ref().map_or(Ok(()), Reduced::check)?;
        if let Some(reduced) = summary.reduced.take_if(|_| self.provisional) {
            require(reduced.count < FEWEST as u64, "its provisional cells must hold few values")?;
            for cell in reduced.contents() {
                let value = (cell.key + cell.mean) * reduced.cells.width();
                let value = value.clamp(reduced.least, reduced.greatest);
                summary.pending.extend(std::iter::repeat_n(value, cell.count as usize));
            }
        }
        Ok(summary)
    }
}

/// `values` on a lattice where only equal ones share a cell. Any coarser one could be too coarse
/// for the values that they are merged with later.
fn parted(values: &[f64]) -> Result<Reduced> {
    let (least, greatest) = Sample::new(values)?.range();
    let mut sorted = values.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    let runs = sorted.chunk_by(|a, b| a == b);
    let (distinct, counts): (Vec<f64>, Vec<f64>) =
        runs.map(|run| (run[0], run.len() as f64)).unzip();
    // Four cells or more from 0, a cell's mean rounds to its value exactly, so ties stay ties.
    let gaps = distinct.windows(2).map(|pair| pair[1] - pair[0]);
    let sizes = distinct.iter().map(|value| value.abs()).filter(|&size| size > 0.0);
    let width = gaps.chain(sizes).reduce(f64::min).unwrap_or(1.0) / 4.0;
    let finest = libm::ilogb(greatest.max(-least)).saturating_sub(1000);
    let exponent = cells::exponent_for(width).max(finest).clamp(-1022, 1000);
    let cells = Cells::new(&distinct, Some(&counts), exponent, &Control::default())?;
    Ok(Reduced { count: values.len() as u64, least, greatest, cells, ties: Vec::new() })
}
