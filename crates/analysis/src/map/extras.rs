//! What can be added to a map: variables, new objects, and another map to lie on.

use std::collections::HashMap;

use cairnstat::mds::{self, Alignment, Map, Overlay, PseudoMethod, PseudoPoint};
use cairnstat::{Control, Points};
use cairnstat_table::{Table, Warning, WarningKind};

use super::outside;
use super::placing::Mapped;
use super::report::{
    Aligned, MapReport, NamedOverlay, NamedPseudoPoint, Placed, Variety, require_table,
};
use crate::error::Named;
use crate::report::counted;
use crate::{Error, Result, SideTable, distance};

impl MapReport {
    /// Adds the `positions` of one column's values, found by `method` unless it is an outside variable.
    fn add_variable(
        &mut self,
        table: &Table,
        column: usize,
        method: Option<PseudoMethod>,
        positions: Vec<(f64, Vec<f64>)>,
    ) {
        let (variable, texts) = (&table.columns[column], table.categories.get(&column));
        let is_binary = || table.column(column).iter().all(|&x| x == 0.0 || x == 1.0 || x.is_nan());
        let has_line = method != Some(PseudoMethod::Partition) && positions.len() > 1;
        let variety = match texts {
            None if is_binary() => Variety::Binary,
            None if has_line => Variety::Quantity,
            _ => Variety::Category,
        };
        self.drawing.varieties.insert(variable.clone(), variety);
        self.pseudo_points.extend(positions.into_iter().map(|(value, coordinates)| {
            NamedPseudoPoint {
                variable: variable.clone(),
                category: texts.map(|texts| texts[value as usize].clone()),
                value,
                method,
                coordinates,
            }
        }));
    }

    pub(super) fn add_pseudo_points(&mut self, table: &Table, points: &[PseudoPoint]) {
        for values in points.chunk_by(|a, b| a.variable == b.variable) {
            let PseudoPoint { variable, value, method, .. } = values[0];
            if values.len() == 1 {
                let problem = format!("it is always {value}, so no other value has a pseudo-point");
                self.warnings
                    .push(Warning::new(WarningKind::Fit, problem).at(table.column_name(variable)));
            }
            let positions = values.iter().map(|point| (point.value, point.coordinates.clone()));
            self.add_variable(table, variable, Some(method), positions.collect());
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
            if gaps > 0 {
                let gaps = counted(gaps, "object");
                let problem = format!("it is missing for {gaps}, and was fitted to the others");
                let warning = Warning::new(WarningKind::LeftOut, problem);
                self.warnings.push(warning.at(outside.column_name(variable)));
            }
            self.add_variable(outside, variable, None, positions);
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
        self.add_notes("place", &new);
        self.warnings.extend(mapped.metric.and_then(|metric| distance::empty_rows(&new, metric)));
        require_table(new.n(), mapped.map)
            .map_err(|error| error.with_remedy("place fewer rows at a time"))
            .named(&new)?;
        let coordinates = mapped.place(&new, control)?;
        self.placed = Some(Placed { labels: new.labels_or_numbers(), coordinates });
        Ok(())
    }

    /// Passes on what was noted in reading the second table that `option` names.
    pub(super) fn add_notes(&mut self, option: &'static str, side: &Table) {
        self.warnings.extend(side.notes.iter().map(|note| note.clone().within(option)));
    }

    /// Lays the map, with all that is on it, on the `other`.
    pub(super) fn align(&mut self, table: &Table, other: &Self, control: &Control) -> Result<()> {
        let (own, theirs) = match matching_rows(table, &other.labels) {
            Ok(rows) => ((0..rows.len()).collect(), rows),
            Err(error) => Some(shared_rows(table, &other.labels))
                .filter(|(own, _)| own.len() > self.coordinates.dims())
                .ok_or(error)?,
        };
        if own.len() < table.n() {
            let shared = counted(own.len(), "object");
            let problem = format!("the maps were aligned by the {shared} that both have");
            self.warnings.push(Warning::new(WarningKind::LeftOut, problem));
        }
        let rows = |points: &Points, rows: &[usize]| {
            Points::from_rows(&Vec::from_iter(rows.iter().map(|&row| points.row(row))))
        };
        let mut lay = || {
            let (target, map) =
                (rows(&other.coordinates, &theirs)?, rows(&self.coordinates, &own)?);
            let mut alignment = mds::procrustes_with(&target, &map, true, control)?;
            if own.len() < table.n() {
                alignment.coordinates = alignment.apply_rows_with(&self.coordinates, control)?;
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
        for point in &mut self.pseudo_points {
            point.coordinates = alignment.apply(&point.coordinates);
        }
        for direction in self.overlays.iter_mut().flat_map(|overlay| &mut overlay.direction) {
            *direction = alignment.turn(direction);
        }
        if let Some(placed) = &mut self.placed {
            placed.coordinates = alignment.apply_rows_with(&placed.coordinates, control)?;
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
            Error::new(format!("it has no object for {}", table.row_name(i)))
                .mend("give both the same labels")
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
