//! The arguments of `cairnstat cluster`.

use std::path::PathBuf;

use anyhow::Result;
use cairnstat::hcluster::Method;
use cairnstat_analysis::{ClusterInput, ClusterOptions, Cut, GivenTree, LeafOrder};
use clap::Args;

use super::choice::one_of;
use super::columns::{ColumnArguments, DistanceArguments};
use super::reading::Sides;
use super::stored;

#[derive(Args)]
pub struct ClusterArguments {
    /// What the table holds; by default points
    #[arg(long, value_parser = one_of::<ClusterInput>())]
    input: Option<ClusterInput>,
    #[command(flatten)]
    distance: DistanceArguments,
    /// The distance between clusters; by default average
    #[arg(long, value_parser = one_of::<Method>())]
    method: Option<Method>,
    /// Use this tree: a result saved with --json, or SciPy's linkage matrix as a table
    #[arg(long, value_name = "FILE")]
    tree: Option<PathBuf>,
    /// The order of the leaves: as the merges left them, or with neighbours as close as can be
    #[arg(long, default_value = "tree", value_parser = one_of::<LeafOrder>())]
    order: LeafOrder,
    /// Cut the tree into exactly this many clusters, or `auto` for the best by silhouette
    #[arg(long, value_name = "K", value_parser = cut)]
    cut: Option<Cut>,
    /// Cut the tree at this height
    #[arg(long, value_name = "H")]
    cut_height: Option<f64>,
    /// Give each object's silhouette; without a cut, that of --cut auto
    #[arg(long)]
    silhouettes: bool,
    /// Give the correlation between the distances and those that the tree implies
    #[arg(long)]
    cophenetic: bool,
    #[command(flatten)]
    columns: ColumnArguments,
}

fn cut(text: &str) -> Result<Cut, &'static str> {
    if text.eq_ignore_ascii_case("auto") {
        return Ok(Cut::Auto);
    }
    text.parse().map(Cut::Into).or(Err("give a whole number, or `auto`"))
}

impl ClusterArguments {
    pub fn options(&self, sides: &Sides) -> Result<ClusterOptions> {
        let mut options = ClusterOptions::default();
        let is_json =
            |path: &&PathBuf| path.extension().is_some_and(|end| end.eq_ignore_ascii_case("json"));
        let [matrix] =
            sides.tables([("tree", self.tree.as_ref().filter(|path| !is_json(path)))])?;
        options.tree = match self.tree.as_ref().filter(is_json) {
            Some(path) => Some(GivenTree::Tree(stored::read("--tree", path)?)),
            None => matrix.map(GivenTree::Matrix),
        };
        options.input = self.input;
        options.method = self.method;
        options.order = self.order;
        options.cut = self.cut;
        options.cut_height = self.cut_height;
        options.silhouettes = self.silhouettes;
        options.cophenetic = self.cophenetic;
        options.distance = self.distance.options();
        options.columns = self.columns.options();
        Ok(options)
    }
}
