//! A map with its groups, altitudes and variables.

use cairnstat_plot::{Figure, MapChart, Mark, Shading, Trajectory, significant};

use crate::MapReport;
use crate::map::{NamedPseudoPoint, Variety};
use crate::report::percent;

pub(crate) fn draw(report: &MapReport) -> Figure {
    let plane = |position: &[f64]| [position[0], position.get(1).copied().unwrap_or(0.0)];
    let axis = |k: usize| match report
        .spectrum
        .as_ref()
        .and_then(|spectrum| spectrum.explained.as_ref()?.get(k))
    {
        _ if k >= report.coordinates.dims() => String::new(),
        Some(&share) => format!("Axis {} ({})", k + 1, percent(share)),
        None => format!("Axis {}", k + 1),
    };
    let mut chart = MapChart {
        labels: report.labels.clone(),
        points: report.coordinates.rows().map(plane).collect(),
        axes: [axis(0), axis(1)],
        links: report.links.clone(),
        shading: match (&report.altitudes, &report.group, &report.groups) {
            (Some(altitudes), ..) => Shading::Altitudes(altitudes.clone(), report.palette),
            (_, Some(name), Some(groups)) => Shading::Groups(name.clone(), groups.clone()),
            _ => Shading::Plain,
        },
        ..MapChart::default()
    };
    for points in report.pseudo_points.chunk_by(|a, b| a.variable == b.variable) {
        let mark = |point: &NamedPseudoPoint| match point.variety {
            Variety::Binary => Mark {
                name: point.variable.clone(),
                at: plane(&point.coordinates),
                present: Some(point.value == 1.0),
            },
            _ => Mark {
                name: format!("{} = {}", point.variable, significant(point.value, 12)),
                at: plane(&point.coordinates),
                present: None,
            },
        };
        if points[0].variety == Variety::Quantity {
            let ticks =
                points.iter().map(|point| (point.value, plane(&point.coordinates))).collect();
            chart.trajectories.push(Trajectory { name: points[0].variable.clone(), ticks });
        } else {
            chart.marks.extend(points.iter().map(mark));
        }
    }
    let title = match () {
        () if report.altitudes.is_some() => "Asymmetric scaling with altitudes",
        () if report.pseudo_points.is_empty() => "Multidimensional scaling",
        () => "Multidimensional scaling with pseudo-points",
    };
    chart.draw().titled(title, &report.method_lines().join(" "))
}
