//! Which columns to use, and the distance between the rows that they make.

use cairnstat::Metric;
use cairnstat_analysis::{ColumnOptions, DistanceOptions};
use clap::Args;

use super::choice::one_of;

#[derive(Args)]
#[command(next_help_heading = "Columns")]
pub struct ColumnArguments {
    /// The column of labels, or `none`. By default the first, if it holds text, dates or a key
    #[arg(long, value_name = "COLUMN")]
    labels: Option<String>,
    /// Use only these columns of numbers
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    columns: Vec<String>,
    /// Leave out these columns
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    exclude: Vec<String>,
}

impl ColumnArguments {
    pub fn options(&self) -> ColumnOptions {
        let mut options = ColumnOptions::default();
        options.labels.clone_from(&self.labels);
        options.columns.clone_from(&self.columns);
        options.exclude.clone_from(&self.exclude);
        options
    }
}

#[derive(Args)]
pub struct DistanceArguments {
    /// The distance between points; by default euclidean
    #[arg(long, value_parser = one_of::<Metric>())]
    metric: Option<Metric>,
    /// The power of the minkowski metric; by default 2
    #[arg(long, value_name = "P")]
    power: Option<f64>,
    /// For gower and hamming: columns of numbers that are codes. Columns of text always are
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    categories: Vec<String>,
}

impl DistanceArguments {
    pub fn options(&self) -> DistanceOptions {
        let mut options = DistanceOptions::default();
        options.metric = self.metric;
        options.power = self.power;
        options.categories.clone_from(&self.categories);
        options
    }
}
