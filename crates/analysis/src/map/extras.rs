//! What can be added to a map: variables, new objects, and another map to lie on.

use std::collections::HashMap;
use std::path::Path;

use cairnstat::mds::{self, Alignment, Map, Overlay, PseudoMethod, PseudoPoint};
use cairnstat::{Control, Points};
use cairnstat_table::Table;
use serde::{Deserialize, Serialize};

use super::placing::Mapped;
use super::report::require_table;
use super::stored::Stored;
use super::{MapReport, outside};
use crate::error::Named;
use crate::report::counted;
use crate::{Error, Result, SideTable, distance, side};

/// How a variable is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Variety {
    Binary,
    Category,
    Quantity,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct NamedPseudoPoint {
    pub(crate) variable: String,
    pub(crate) value: f64,
    /// The text that the value stands for, in a column of categories.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) category: Option<String>,
    /// How it was placed; `None` for an outside variable.
    pub(crate) method: Option<PseudoMethod>,
    pub(crate) coordinates: Vec<f64>,
    #[serde(skip)]
    pub(crate) variety: Variety,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct NamedOverlay {
    pub(crate) variable: String,
    pub(crate) fit: f64,
    direction: Option<Vec<f64>>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Placed {
    pub(crate) labels: Vec<String>,
    pub(crate) coordinates: Points<'static>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Aligned {
    pub(crate) disparity: f64,
    pub(crate) scale: f64,
    /// The fit is that of these, so they are what a later `--map` reads.
    pub(super) unaligned_coordinates: Points<'static>,
}

/// The pseudo-points of one column, with its name. A `line` is drawn through those of a quantity.
fn named(
    table: &Table,
    column: usize,
    method: Option<PseudoMethod>,
    line: bool,
    positions: Vec<(f64, Vec<f64>)>,
) -> Vec<NamedPseudoPoint> {
    let texts = table.categories.get(&column);
    let variety = match () {
        () if texts.is_none()
            && table.column(column).iter().all(|&x| x == 0.0 || x == 1.0 || x.is_nan()) =>
        {
            Variety::Binary
        }
        () if texts.is_none() && line && positions.len() > 1 => Variety::Quantity,
        () => Variety::Category,
    };
    let name = |(value, coordinates): (f64, Vec<f64>)| NamedPseudoPoint {
        variable: table.columns[column].clone(),
        category: texts.map(|texts| texts[value as usize].clone()),
        value,
        method,
        coordinates,
        variety,
    };
    positions.into_iter().map(name).collect()
}

impl MapReport {
    pub(super) fn add_pseudo_points(&mut self, table: &Table, points: &[PseudoPoint]) {
        for values in points.chunk_by(|a, b| a.variable == b.variable) {
            let PseudoPoint { variable, value, method, .. } = values[0];
            if values.len() == 1 {
                self.warnings.push(format!(
                    "{} is always {value}, so no other value has a pseudo-point",
                    table.column_name(variable)
                ));
            }
            let positions =
                values.iter().map(|point| (point.value, point.coordinates.clone())).collect();
            self.pseudo_points.extend(named(
                table,
                variable,
                Some(method),
                method == PseudoMethod::Replacement,
                positions,
            ));
        }
    }

    /// Adds the first `count` columns of `outside`.
    pub(super) fn add_overlays(
        &mut self,
        map: &Map,
        outside: &Table,
        count: usize,
        control: &Control,
    ) -> Result<()> {
        for (overlay, gaps) in outside::overlays(map, outside, count, control)? {
            let Overlay { variable, fit, direction, positions, .. } = overlay;
            self.warnings.extend((gaps > 0).then(|| {
                let (name, gaps) = (outside.column_name(variable), counted(gaps, "object"));
                format!("{name} is missing for {gaps}, and was fitted to the others")
            }));
            self.pseudo_points.extend(named(outside, variable, None, true, positions));
            self.overlays.push(NamedOverlay {
                variable: outside.columns[variable].clone(),
                fit,
                direction,
            });
        }
        Ok(())
    }

    /// Places the rows of `source` on the map.
    pub(super) fn add_placed(
        &mut self,
        mapped: &Mapped,
        source: &SideTable,
        control: &Control,
    ) -> Result<()> {
        let (sheet, columns) = source.open(mapped.holds())?;
        let new = mapped.read(sheet, columns.labels.as_deref())?;
        self.add_notes("--place", &new);
        self.warnings.extend(mapped.metric.and_then(|metric| distance::empty_rows(&new, metric)));
        require_table(new.n(), mapped.map)
            .map_err(|error| error.with_remedy("place fewer rows at a time"))
            .named(&new)?;
        let coordinates = mapped.place(&new, control)?;
        self.placed = Some(Placed { labels: new.labels_or_numbers(), coordinates });
        Ok(())
    }

    /// Passes on what was noted in reading the second table that `option` names.
    pub(super) fn add_notes(&mut self, option: &str, side: &Table) {
        self.warnings.extend(side.notes.iter().map(|note| format!("{option}: {note}")));
    }

    /// Lays the map, with all that is on it, on the one stored at `path`.
    pub(super) fn align(&mut self, table: &Table, path: &Path, control: &Control) -> Result<()> {
        let other: Stored = side::stored(path)?;
        if other.coordinates.n() != other.labels.len() {
            return Err(Error::new("it is not a whole map: each object must have a label"));
        }
        let (own, theirs) = match matching_rows(table, &other.labels) {
            Ok(rows) => ((0..rows.len()).collect(), rows),
            Err(error) => Some(shared_rows(table, &other.labels))
                .filter(|(own, _)| own.len() > self.coordinates.dims())
                .ok_or(error)?,
        };
        if own.len() < table.n() {
            let shared = counted(own.len(), "object");
            self.warnings.push(format!("the maps were aligned by the {shared} that both have"));
        }
        let rows = |points: &Points, rows: &[usize]| {
            Points::from_rows(&Vec::from_iter(rows.iter().map(|&row| points.row(row))))
        };
        let mut lay = || {
            let (target, map) =
                (rows(&other.coordinates, &theirs)?, rows(&self.coordinates, &own)?);
            let mut alignment = mds::procrustes_with(&target, &map, true, control)?;
            if own.len() < table.n() {
                alignment.coordinates = alignment.apply_rows(&self.coordinates, control)?;
            }
            self.apply(alignment, control)
        };
        lay().named(table)
    }

    /// Moves the map, with all that is on it.
    pub(super) fn apply(
        &mut self,
        alignment: Alignment,
        control: &Control,
    ) -> cairnstat::Result<()> {
        self.pseudo_points
            .iter_mut()
            .for_each(|point| point.coordinates = alignment.apply(&point.coordinates));
        for direction in self.overlays.iter_mut().flat_map(|overlay| &mut overlay.direction) {
            *direction = alignment.turn(direction);
        }
        if let Some(placed) = &mut self.placed {
            placed.coordinates = alignment.apply_rows(&placed.coordinates, control)?;
        }
        let unaligned_coordinates = std::mem::replace(&mut self.coordinates, alignment.coordinates);
        self.alignment = Some(Aligned {
            disparity: alignment.disparity,
            scale: alignment.scale,
            unaligned_coordinates,
        });
        Ok(())
    }
}

/// For each row of `table`, the position of its label among `labels`. A table without labels goes by order.
pub(super) fn matching_rows(table: &Table, labels: &[String]) -> Result<Vec<usize>> {
    let own = table.labels_or_numbers();
    if own == labels || (table.labels.is_none() && own.len() == labels.len()) {
        return Ok((0..own.len()).collect());
    }
    let mut positions: HashMap<&String, usize> = labels.iter().zip(0..).collect();
    let find = |(i, label)| {
        positions.remove(label).ok_or_else(|| {
            Error::new(format!(
                "it has no object for {}; give both the same labels",
                table.row_name(i)
            ))
        })
    };
    own.iter().enumerate().map(find).collect()
}

/// The rows of `table` whose labels are among `labels`, and their positions there.
fn shared_rows(table: &Table, labels: &[String]) -> (Vec<usize>, Vec<usize>) {
    let mut positions: HashMap<&String, usize> = labels.iter().zip(0..).collect();
    let own = table.labels.iter().flatten().enumerate();
    own.filter_map(|(row, label)| Some((row, positions.remove(label)?))).unzip()
}
