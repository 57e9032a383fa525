//! From a table to a tree, with its order and its clusters.

mod given;
mod options;
mod report;

use cairnstat::hcluster::{self, Pairs, Suggestion, Tree};
use cairnstat::{Control, ErrorKind, Metric};
use cairnstat_linalg_core::stored::FormatVersion;
use cairnstat_table::{Sheet, Table, Warning, WarningKind};

pub use self::given::{GivenTree, LabelledTree};
pub use self::options::{ClusterInput, ClusterOptions, Cut, LeafOrder};
pub use self::report::ClusterReport;
use self::report::distances;
use crate::error::{Named, refuse_unused};
use crate::input::{self, Plan};
use crate::report::counted;
use crate::{Error, Result, distance};

/// Clusters the objects of a sheet.
pub fn cluster<'a>(
    sheet: Sheet<'a>,
    options: &ClusterOptions,
    control: &Control,
) -> Result<ClusterReport<'a>> {
    refuse_unused(
        options.cut.is_some() && options.cut_height.is_some(),
        "cut_height",
        "`cut` gives the clusters",
    )?;
    refuse_unused(
        options.tree.is_some() && options.method.is_some(),
        "method",
        "`tree` gives the tree",
    )?;
    let input = options.input.unwrap_or(ClusterInput::Points);
    let (metric, holds) = options.distance.resolve(input == ClusterInput::Points)?;
    let plan = Plan::new(sheet, &options.columns, holds, &options.distance.categories)?;
    let alternatives = &["distances", "correlations"];
    let table = match metric {
        Some(_) => plan.read_points(options.input.is_some(), alternatives)?,
        None => plan.read_matrix(f64::from(input == ClusterInput::Correlations))?,
    };
    distance::require_fit(&table, metric)?;
    let is_uncut = options.cut.is_none() && options.cut_height.is_none();
    let cut = options.cut.or((options.silhouettes && is_uncut).then_some(Cut::Auto));
    let points = metric.map(|_| input::points(&table)).transpose()?;
    let is_judged = options.silhouettes || options.cophenetic || cut == Some(Cut::Auto);
    let is_optimal = options.order == LeafOrder::Optimal;
    // What needs the whole matrix is refused before any work is done, if that cannot fit.
    let needs_matrix = is_optimal || is_judged && points.is_none();
    let kept = needs_matrix.then(|| distances(&table, input, metric, control)).transpose();
    let kept = kept.map_err(|error| match error.kind() {
        ErrorKind::TooLarge if points.is_some() => {
            error.mend("leave out `order`, since nothing else needs them all")
        }
        _ => error,
    })?;
    let measured = points.as_ref().zip(metric);
    let pairs = measured.map(Pairs::from).or(kept.as_ref().map(Pairs::from));
    let with_pairs = |wanted: bool| pairs.filter(|_| wanted);

    let method = options.method.unwrap_or_default();
    let mut tree = match (&options.tree, measured) {
        (Some(given), _) => given.of(&table)?,
        (None, Some((points, metric))) => {
            hcluster::linkage_from_points_with(points, metric, method, control).named(&table)?
        }
        (None, None) => {
            let lent = kept.as_ref().map(|kept| Ok(kept.into()));
            hcluster::linkage_with(
                lent.unwrap_or_else(|| distances(&table, input, metric, control))?,
                method,
                control,
            )
            .named(&table)?
        }
    };
    if let Some(distances) = kept.as_ref().filter(|_| is_optimal) {
        tree = tree.optimally_ordered_with(distances, control).named(&table)?;
    }
    let suggestion = with_pairs(cut == Some(Cut::Auto))
        .map(|distances| tree.suggest_with(distances, control))
        .transpose()
        .named(&table)
        .map_err(|error| match error.kind() {
            ErrorKind::Shape => error.mend("give `cut` a number"),
            _ => error,
        })?;
    let count = if let Some(Cut::Into(k)) = cut {
        Some(k)
    } else {
        suggestion.as_ref().map(|suggestion| suggestion.k)
    };
    let clusters = count
        .map(|k| tree.cut(k))
        .or(options.cut_height.map(|height| tree.cut_at(height)))
        .transpose()
        .named(&table)
        .map_err(in_own_terms)?;
    let silhouettes = with_pairs(options.silhouettes)
        .zip(clusters.as_ref())
        .map(|(distances, clusters)| hcluster::silhouettes_with(distances, clusters, control));
    let cophenetic = with_pairs(options.cophenetic)
        .map(|distances| tree.cophenetic_correlation_with(distances, control));
    let (silhouettes, cophenetic_correlation) = (
        silhouettes.transpose().named(&table).map_err(in_own_terms)?,
        cophenetic.transpose().named(&table)?,
    );
    drop((kept, points));
    let mut warnings = warnings(&table, metric, &tree);
    // More clusters were not tried, and might have scored higher.
    if let Some(Suggestion { k, mean_silhouettes, .. }) = &suggestion
        && *k == mean_silhouettes.len() + 1
        && *k + 1 < tree.n()
    {
        let problem = format!(
            "{k} is the most clusters that can be suggested for this table, and more may fit it better"
        );
        warnings
            .push(Warning::new(WarningKind::Fit, problem).mend("give `cut` a number to try them"));
    }
    Ok(ClusterReport {
        format_version: FormatVersion,
        input,
        metric,
        method: options.tree.is_none().then_some(method),
        leaf_order: options.order,
        labels: table.labels_or_numbers(),
        linkage: tree.merges().to_vec(),
        order: tree.order(),
        silhouettes,
        cophenetic_correlation,
        clusters,
        suggestion,
        read: table.read.clone(),
        warnings,
        drawing: None,
        table: Some(table),
    })
}

/// `error`, with our options in place of the arguments that they became.
fn in_own_terms(error: Error) -> Error {
    error.renaming(&[("k", "cut"), ("height", "cut_height"), ("clusters", "silhouettes")])
}

fn warnings(table: &Table, metric: Option<Metric>, tree: &Tree) -> Vec<Warning> {
    let inversions = Some(tree.inversions().len()).filter(|&count| count > 0).map(|count| {
        let problem = format!(
            "the tree has {}, where a merge is lower than one beneath it, as centroid and median linkage allow",
            counted(count, "inversion")
        );
        Warning::new(WarningKind::Fit, problem)
    });
    table
        .notes
        .iter()
        .cloned()
        .chain(metric.and_then(|metric| distance::empty_rows(table, metric)))
        .chain(inversions)
        .collect()
}

#[cfg(test)]
mod tests {
    use cairnstat_table::ReadOptions;

    use super::*;
    use crate::Report;

    #[test]
    fn an_array_of_f32_is_never_widened() {
        let header = "{'descr': '<f4', 'fortran_order': False, 'shape': (1100, 3), }";
        let mut file =
            [b"\x93NUMPY\x01\x00\x76\x00", format!("{header:117}\n").as_bytes()].concat();
        file.extend((0..3300u16).flat_map(|k| f32::from(k).powi(2).sin().to_le_bytes()));
        let mut options =
            ClusterOptions { silhouettes: true, cophenetic: true, ..Default::default() };
        options.distance.metric = Some(Metric::Cosine);
        options.columns.exclude = vec!["2".into()];
        let sheet = Sheet::from_reader(&file[..], &ReadOptions::default()).unwrap();
        let report = cluster(sheet, &options, &Control::default()).unwrap();
        report.figure().unwrap();
        let values = report.table.unwrap().values;
        assert!(values.as_f32().is_some() && !values.was_widened());
    }
}
