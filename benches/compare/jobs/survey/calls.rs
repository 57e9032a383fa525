//! The Rust side of the features that only the survey times. `peers/ours.py` has the same.

use anyhow::Result;
use cairnstat::hcluster::{self, CovarianceOptions, Method, Returns, Tree};
use cairnstat::kde::{
    self, Bounds, DensityOptions, Family, Fit, Rule, Sample, WeightKind, multivariate,
};
use cairnstat::mds::{self, Directed, MapOptions, Weighted};
use cairnstat::{Control, Distances, Metric, Points};

use crate::jobs::Call;
use crate::jobs::clustering::{STRIDE, given_tree};

pub const CALLS: &[(&str, Call)] = &[
    ("on-tree", on_tree),
    ("judge-tree", judge_tree),
    ("covariance", covariance),
    ("varied-curve", varied_curve),
    ("on-density", on_density),
    ("joint", joint),
    ("varied-map", varied_map),
    ("map-points", map_points),
    ("asymmetric", asymmetric),
];

fn floats(indices: Vec<usize>) -> Vec<f64> {
    indices.into_iter().map(|index| index as f64).collect()
}

fn on_tree(input: &[f64], _: usize, function: &str) -> Result<Vec<f64>> {
    let tree = Tree::from_matrix(input.as_chunks().0)?;
    let count = |clusters: Vec<usize>| floats(vec![clusters.into_iter().max().unwrap_or(0) + 1]);
    Ok(match function {
        "fcluster" => count(tree.cut(9)?),
        "height" => count(tree.cut_at(tree.merges()[tree.n() - 10].height)?),
        "cut-tree" => floats(tree.cut(9)?),
        "leaves" => floats(tree.order()),
        "cophenet" => tree.cophenetic()?.values().iter().step_by(STRIDE).copied().collect(),
        _ => floats(vec![
            tree.to_newick(&Vec::from_iter((0..tree.n()).map(|leaf| leaf.to_string())))?.len(),
        ]),
    })
}

fn judge_tree(input: &[f64], _: usize, function: &str) -> Result<Vec<f64>> {
    let distances = Distances::condensed(input)?;
    let tree = given_tree(&distances, Method::Average);
    Ok(match function {
        "correlation" => Vec::from_iter(tree.cophenetic_correlation(&distances)?),
        "silhouettes" => hcluster::silhouettes(&distances, &tree.cut(9)?)?,
        _ => tree.suggest_k(&distances, 20)?.mean_silhouettes,
    })
}

fn covariance(input: &[f64], columns: usize, kind: &str) -> Result<Vec<f64>> {
    let mut options = CovarianceOptions::default();
    (options.missing, options.shrinkage) = (kind.parse().ok(), kind.parse().ok());
    Ok(Returns::new(input, columns)?
        .covariance_with(&options, &Control::default())?
        .covariance
        .to_points()?
        .row(0)
        .to_vec())
}

fn narrow() -> DensityOptions {
    DensityOptions::default().bandwidth(Rule::Fixed(0.05))
}

fn varied_curve(input: &[f64], _: usize, variety: &str) -> Result<Vec<f64>> {
    let options = match variety {
        "weighted" => narrow(),
        "epanechnikov" => narrow().kernel(variety.parse()?),
        _ => narrow()
            .bounds(Bounds::new(0.0, f64::INFINITY))
            .boundary(variety.parse().unwrap_or_default()),
    };
    let sample = if variety == "weighted" {
        Sample::weighted(input, input, WeightKind::Relative)?
    } else {
        Sample::new(input)?
    };
    Ok(kde::density_with(sample, &options, &Control::default())?.even_curve(1024)?.density)
}

fn on_density(input: &[f64], _: usize, function: &str) -> Result<Vec<f64>> {
    let estimate = || kde::density_with(Sample::new(input)?, &narrow(), &Control::default());
    let points: Vec<f64> = (0..100).map(|k| f64::from(k) / 9.9 - 5.0).collect();
    Ok(match function {
        "pdf" => estimate()?.pdf(&points)?,
        "log-pdf" => estimate()?.log_pdf(&points)?,
        "cdf" => estimate()?.cdf(&points)?,
        "quantiles" => estimate()?.quantiles(&[0.01, 0.5, 0.99])?,
        "draw" => floats(vec![estimate()?.draw(input.len(), 0)?.len()]),
        "modes" => estimate()?.modes()?.iter().map(|mode| mode.x).collect(),
        "student-t" => Fit::new(&Sample::new(input)?, Family::StudentT)
            .map(|fit| vec![fit.location, fit.scale])?,
        _ => {
            let mut summary = kde::Summary::default();
            summary.add(input)?;
            summary.density(&DensityOptions::default())?.curve()?.density
        }
    })
}

fn joint(input: &[f64], columns: usize, _: &str) -> Result<Vec<f64>> {
    let options = multivariate::JointOptions::default().bandwidth(multivariate::Smoothing::Full);
    let first = Points::new(&input[..input.len().min(1000 * columns)], columns)?;
    Ok(multivariate::density_with(&Points::new(input, columns)?, &options, &Control::default())?
        .pdf(&first)?)
}

fn varied_map(input: &[f64], _: usize, variety: &str) -> Result<Vec<f64>> {
    let (metric, control) =
        (MapOptions::default().method(mds::Scaling::Metric), Control::default());
    let map = match (variety.parse(), variety.parse()) {
        (Ok(correction), _) => mds::map_with(
            &Distances::condensed(input)?,
            &MapOptions::default().correction(correction),
            &control,
        ),
        (_, Ok(model)) => {
            mds::map_with(&Distances::condensed(input)?, &metric.model(model), &control)
        }
        _ => mds::map_weighted_with(&Weighted::new(input, None)?, &metric, &control),
    }?;
    Ok(map.spectrum().map_or(map.coordinates.values(), |spectrum| &spectrum.eigenvalues).to_vec())
}

fn map_points(input: &[f64], columns: usize, function: &str) -> Result<Vec<f64>> {
    let (points, options, control) =
        (Points::new(input, columns)?, MapOptions::default(), Control::default());
    let map = || mds::map_points_with(&points, Metric::Euclidean, &options, &control);
    let pair = |first| {
        Points::new(
            Vec::from_iter(points.rows().flat_map(|row| &row[first..first + 2]).copied()),
            2,
        )
    };
    Ok(match function {
        "euclidean" => map()?.coordinates.values()[..18].iter().map(|x| x * x).collect(),
        "landmarks" => mds::map_points_with(
            &points,
            Metric::Manhattan,
            &options.clone().landmarks(100),
            &control,
        )?
        .coordinates
        .row(0)
        .into(),
        "place" => map()?
            .place_points_with(
                &points,
                Metric::Euclidean,
                &Points::new(&input[..100 * columns], columns)?,
                &control,
            )?
            .values()
            .into(),
        "overlay" => mds::overlay(&map()?, &points)?.iter().map(|overlay| overlay.fit).collect(),
        "procrustes" => vec![mds::procrustes(&pair(0)?, &pair(2)?, true)?.disparity],
        _ => floats(vec![
            mds::pseudo_points_with(
                &map()?,
                &points,
                Metric::Euclidean,
                function.parse()?,
                &control,
            )?
            .len(),
        ]),
    })
}

fn asymmetric(input: &[f64], columns: usize, asymmetry: &str) -> Result<Vec<f64>> {
    let (table, options, control) =
        (Points::new(input, columns)?, MapOptions::default(), Control::default());
    let directed = match asymmetry {
        "edges" => Directed::from_edges(
            table.n() / 4,
            &Vec::from_iter(table.rows().map(|edge| (edge[0] as usize, edge[1] as usize, edge[2]))),
        ),
        _ => Directed::from_counts(&table),
    }?;
    let coordinates = match asymmetry {
        "asymscal" => mds::asymscal_with(&directed, &options, &control)?.coordinates,
        "constantine-gower" => {
            mds::constantine_gower_with(&directed, 3, &options, &control)?.map.coordinates
        }
        _ => mds::asymmetric(&directed)?.map.coordinates,
    };
    Ok(coordinates.values().into())
}
