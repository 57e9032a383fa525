//! The figures under `docs/figures`.

use anyhow::Result;

use crate::{cargo, run};

const FIGURES: [(&str, &str); 5] = [
    ("banks", "mds data/banks.csv --group status --pseudo-points partition"),
    ("portfolio", "hrp data/synthetic-prices.csv --input prices"),
    (
        "returns",
        "kde data/synthetic-prices.csv --column synthetic_tech_1 --log-returns --standardize --compare normal,laplace",
    ),
    ("knoke", "asymmetric data/knoke.csv --input distances --method nonmetric --ties strong"),
    ("clusters", "cluster data/banks.csv --exclude status --order optimal --cut 3"),
];

pub fn draw_all() -> Result<()> {
    std::fs::create_dir_all("docs/figures")?;
    FIGURES.iter().try_for_each(|(name, command)| {
        run(&mut cargo(&format!("run --quiet -- {command} --plot docs/figures/{name}.svg")))
    })
}
