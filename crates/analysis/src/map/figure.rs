//! A map with its groups, altitudes and variables, and the panels that go with it.

use cairnstat::Points;
use cairnstat_plot::{
    Figure, MapChart, Mark, MarkKind, Shading, Trajectory, scree, shepard, significant,
};

use super::report::{MapReport, NamedPseudoPoint, Variety};
use crate::report::percent;

fn plane(position: &[f64]) -> [f64; 2] {
    [position[0], position.get(1).copied().unwrap_or(0.0)]
}

pub(super) fn draw(report: &MapReport, mut caption: String) -> Figure {
    let of_objects = |positions: &Points, axes: [String; 2]| MapChart {
        labels: report.labels.clone(),
        points: positions.rows().map(plane).collect(),
        axes,
        ..MapChart::default()
    };
    let shares = report
        .spectrum
        .as_ref()
        .and_then(|spectrum| spectrum.explained.as_ref())
        .filter(|_| report.alignment.is_none());
    let axis = |k: usize| match shares.and_then(|shares| shares.get(k)) {
        _ if k >= report.coordinates.dims() => String::new(),
        Some(&share) => format!("Axis {} ({})", k + 1, percent(share)),
        None => format!("Axis {}", k + 1),
    };
    let mut chart = of_objects(&report.coordinates, [axis(0), axis(1)]);
    chart.links = report.drawing.links.clone();
    chart.shading = match (&report.altitudes, &report.drawing.group, &report.groups) {
        (Some(altitudes), ..) => Shading::Altitudes(altitudes.clone(), report.drawing.palette),
        (_, Some(name), Some(groups)) => {
            let shown =
                |group: &String| if group.is_empty() { "(missing)".into() } else { group.clone() };
            Shading::Groups(name.clone(), groups.iter().map(shown).collect())
        }
        _ => Shading::Plain,
    };
    add_marks(&mut chart, report);

    let mut figure = chart.draw();
    if let Some(first) = report.skew.as_ref().and_then(|skew| skew.planes.first()) {
        let axes =
            [format!("Skew plane ({} of the asymmetry)", percent(first.share)), String::new()];
        figure =
            figure.beside(MapChart { spokes: true, ..of_objects(&first.coordinates, axes) }.draw());
        caption += " In the skew plane, two objects' triangle with the origin is as large as their asymmetry, and the trip anticlockwise is the longer.";
    }
    if let Some(model) = &report.asymscal {
        figure = figure.beside(
            of_objects(&model.axis_weights, ["Weight on axis 1".into(), "Weight on axis 2".into()])
                .draw(),
        );
    }
    if let Some(spectrum) = report.spectrum.as_ref().filter(|_| report.drawing.diagnostics) {
        let positive = spectrum.positive_eigenvalues.as_ref().unwrap_or(&spectrum.eigenvalues);
        let all: Vec<f64> = positive
            .iter()
            .chain(spectrum.negative_eigenvalues.iter().flatten())
            .copied()
            .collect();
        figure = figure.above(scree(&all, spectrum.eigenvalues.len()));
    }
    if let Some(stress) = report.stress.as_ref().filter(|_| report.drawing.diagnostics) {
        figure = figure.above(shepard(&stress.shepard));
    }
    let title = match () {
        () if report.altitudes.is_some() => "Asymmetric scaling with altitudes",
        () if report.skew.is_some() => "Symmetric and skew-symmetric scaling",
        () if report.asymscal.is_some() => "Asymmetric scaling with weighted axes",
        () if report.pseudo_points.is_empty() => "Multidimensional scaling",
        () => "Multidimensional scaling with pseudo-points",
    };
    figure.titled(title, &caption)
}

fn add_marks(chart: &mut MapChart, report: &MapReport) {
    let mark = |point: &NamedPseudoPoint, variety: Variety| {
        let (name, kind) = match variety {
            Variety::Binary => (
                point.variable.clone(),
                if point.value == 1.0 { MarkKind::One } else { MarkKind::Zero },
            ),
            _ => (
                format!(
                    "{} = {}",
                    point.variable,
                    point.category.clone().unwrap_or_else(|| significant(point.value, 12))
                ),
                MarkKind::Category,
            ),
        };
        Mark { name, at: plane(&point.coordinates), kind }
    };
    for points in report.pseudo_points.chunk_by(|a, b| a.variable == b.variable) {
        let variety =
            report.drawing.varieties.get(&points[0].variable).copied().unwrap_or_default();
        if variety == Variety::Quantity {
            let ticks =
                points.iter().map(|point| (point.value, plane(&point.coordinates))).collect();
            chart.trajectories.push(Trajectory { name: points[0].variable.clone(), ticks });
        } else {
            chart.marks.extend(points.iter().map(|point| mark(point, variety)));
        }
    }
    let placed =
        report.placed.iter().flat_map(|placed| placed.labels.iter().zip(placed.coordinates.rows()));
    chart.marks.extend(placed.map(|(name, position)| Mark {
        name: name.clone(),
        at: plane(position),
        kind: MarkKind::NewObject,
    }));
}
