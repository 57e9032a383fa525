//! Prints `data/synthetic-prices.csv`: made-up prices of twelve assets in four sectors.

use cairnstat_testkit::generate;

const SECTORS: [&str; 4] = ["bank", "energy", "health", "tech"];
const ASSETS: usize = 12;

fn main() {
    let names = (0..ASSETS)
        .map(|j| format!("synthetic_{}_{}", SECTORS[j % SECTORS.len()], j / SECTORS.len() + 1));
    println!("date,{}", names.collect::<Vec<_>>().join(","));
    let days = (2023..=2025).flat_map(|year| {
        (1..=12)
            .flat_map(move |month| (1..=21).map(move |day| format!("{year}-{month:02}-{day:02}")))
    });
    let mut prices = [100.0; ASSETS];
    for (date, returns) in days.zip(generate::returns(756, ASSETS, SECTORS.len(), 7).chunks(ASSETS))
    {
        println!("{date},{}", prices.map(|price| format!("{price:.2}")).join(","));
        prices.iter_mut().zip(returns).for_each(|(price, change)| *price *= 1.0003 + change);
    }
}
