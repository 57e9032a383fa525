//! Summaries against the values themselves.

use cairnstat_kde::*;
use cairnstat_testkit::generate::Shape;
use cairnstat_testkit::{assert_relative, assert_same_on_any_threads, assert_within};

/// Summaries of uneven parts, in uneven chunks, stored, read back and merged.
fn summarised(x: &[f64]) -> Summary {
    let mut whole = Summary::default();
    for (part, chunk) in
        [(&x[..3], 1), (&x[3..3], 1), (&x[3..x.len() / 4], 999), (&x[x.len() / 4..], x.len())]
    {
        let mut summary = Summary::default();
        part.chunks(chunk).for_each(|chunk| summary.add(chunk).unwrap());
        whole
            .merge(&serde_json::from_str(&serde_json::to_string(&summary).unwrap()).unwrap())
            .unwrap();
    }
    whole
}

#[test]
fn a_summary_gives_the_bandwidth_and_density_of_its_values() {
    let gaussian = Shape::Gaussian.values(120_000, 1);
    let changed = |change: fn(usize, f64) -> f64| {
        gaussian.iter().enumerate().map(|(i, &x)| change(i, x)).collect::<Vec<_>>()
    };
    let mut samples = Shape::ALL.map(|shape| shape.values(120_000, 1)).to_vec();
    samples.extend([
        changed(|_, x| x + 1.7e9),
        changed(|_, x| x * 1e-200),
        changed(|_, x| (5.0 * x).round()),
        changed(|i, x| if i < 30_000 { 0.0 } else { x }),
    ]);
    samples.extend([changed(|i, x| x + 1e6 * f64::from(i % 9 == 0)), gaussian[..100].to_vec()]);
    for x in samples {
        let (summary, sample) = (summarised(&x), Sample::new(&x).unwrap());
        assert_eq!(summary.count(), x.len() as u64);
        let silverman = bandwidth(&sample, Rule::Silverman).unwrap().value;
        assert_relative(&[summary.bandwidth(Rule::Silverman).unwrap().value], &[silverman], 5e-4);
        let options =
            DensityOptions::default().bandwidth(Rule::Fixed(silverman)).bounds(Bounds::Data);
        let (summarised, direct) = (
            summary.density(&options).unwrap(),
            density_with(&sample, &options, &Control::default()).unwrap(),
        );
        assert_within(
            &summarised.pdf(&x[..100]).unwrap(),
            &direct.pdf(&x[..100]).unwrap(),
            1e-8 / silverman,
        );
        assert_relative(
            &[summary.fit(Family::Normal).unwrap().scale],
            &[sample.mean_and_deviation().1],
            1e-9,
        );
    }
}

#[test]
fn every_rule_works_on_a_summary() {
    for shape in [Shape::Blobs, Shape::Laplace, Shape::HeavyTailed, Shape::Tied] {
        let x = shape.values(300_000, 1);
        let (summary, sample) = (summarised(&x), Sample::new(&x).unwrap());
        for rule in [
            Rule::Auto,
            Rule::SheatherJones,
            Rule::SheatherJonesDirect,
            Rule::ImprovedSheatherJones,
        ] {
            assert_relative(
                &[summary.bandwidth(rule).unwrap().value],
                &[bandwidth(&sample, rule).unwrap().value],
                5e-4,
            );
        }
    }
    let x = Shape::Laplace.values(600_000, 1);
    assert_same_on_any_threads(|| summarised(&x));
}

#[test]
fn what_a_summary_cannot_do_is_an_error() {
    let mut summary = summarised(&Shape::Gaussian.values(50_000, 1));
    let with = |options: DensityOptions| summary.density(&options).unwrap_err().to_string();
    assert!(with(DensityOptions::default().bandwidth(Rule::Fixed(1e-5))).contains("too coarse"));
    assert!(with(DensityOptions::default().kernel(Kernel::Uniform)).contains("gaussian"));
    assert!(with(DensityOptions::default().bounds(Bounds::new(0.0, 9.0))).contains("outside"));
    assert!(Summary::default().bandwidth(Rule::Auto).is_err());
    assert_eq!(
        (summary.add(&[1.0, f64::NAN]).unwrap_err().place(), summary.count()),
        (&Place::Row(1), 50_000)
    );

    let stored = serde_json::to_value(&summary).unwrap();
    for (pointer, damage) in [
        ("/format_version", 3),
        ("/reduced/count", 7),
        ("/reduced/cells/keys/1", 99_999),
        ("/reduced/cells/moments/0/3", 99),
    ] {
        let mut damaged = stored.clone();
        *damaged.pointer_mut(pointer).unwrap() = damage.into();
        assert!(serde_json::from_value::<Summary>(damaged).is_err(), "{pointer}");
    }
}

fn stored(x: &[f64]) -> serde_json::Value {
    let mut summary = Summary::default();
    summary.add(x).unwrap();
    serde_json::to_value(summary).unwrap()
}

#[test]
fn a_stored_summary_has_cells_and_no_list_of_values() {
    for n in [1, 40, 4095, 4200] {
        let mut x = Shape::Skewed.values(n, 1);
        let mut summary = Summary::default();
        x.chunks(100).for_each(|chunk| summary.add(chunk).unwrap());
        let text = serde_json::to_string(&summary).unwrap();
        assert_eq!(serde_json::from_str::<Summary>(&text).unwrap().count(), n as u64);
        let words: std::collections::HashSet<&str> = text.split([',', ':', '[', ']']).collect();
        // The least and the greatest are its range.
        assert!(x.iter().filter(|x| words.contains(&*x.to_string())).count() <= 2);
        if n < 4096 {
            x.reverse();
            assert_eq!(stored(&x), serde_json::to_value(&summary).unwrap());
        }
    }
}

#[test]
fn a_stored_short_summary_does_not_coarsen_what_it_is_merged_with() {
    let long = Shape::Gaussian.values(6000, 1);
    for short in
        [vec![0.0], vec![0.1, 0.2, 1e6, 2e6, -3e9], vec![1e-300, 0.3, 0.3, 1e30], vec![-0.7; 9]]
    {
        let x = [short.clone(), long.clone()].concat();
        let options = DensityOptions::default().bandwidth(Rule::Fixed(0.05));
        let direct = density_with(Sample::new(&x).unwrap(), &options, &Control::default()).unwrap();
        for parts in [[&short, &long], [&long, &short]] {
            let mut whole = Summary::default();
            for part in parts {
                whole.merge(&serde_json::from_value(stored(part)).unwrap()).unwrap();
            }
            let found = whole.density(&options).unwrap().pdf(&x[..30]).unwrap();
            assert_within(&found, &direct.pdf(&x[..30]).unwrap(), 1e-8 / 0.05);
        }
    }
}

#[test]
fn the_first_format_still_opens() {
    let text = r#"{"format_version":1,"pending":[1.0,0.0],"reduced":null}"#;
    let summary: Summary = serde_json::from_str(text).unwrap();
    assert_relative(&[summary.bandwidth(Rule::Silverman).unwrap().value], &[0.292349], 1e-6);

    let mut first = stored(&Shape::Gaussian.values(5000, 1));
    let second: Summary = serde_json::from_value(first.clone()).unwrap();
    first["format_version"] = 1.into();
    first.as_object_mut().unwrap().remove("provisional").unwrap();
    first["reduced"].as_object_mut().unwrap().remove("ties").unwrap();
    assert_eq!(serde_json::from_value::<Summary>(first).unwrap(), second);
}

#[test]
fn damaged_ties_are_refused() {
    let whole = stored(&Shape::Tied.values(5000, 1));
    for (pointer, damage) in [
        ("/reduced/ties/0/0", 9.into()),
        ("/reduced/ties/0/1", 5000.into()),
        ("/provisional", true.into()),
    ] {
        let mut damaged = whole.clone();
        *damaged.pointer_mut(pointer).unwrap() = damage;
        assert!(serde_json::from_value::<Summary>(damaged).is_err(), "{pointer}");
    }
}
