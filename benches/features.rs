//! Criterion benchmarks of each fast path, at a size that stays on one thread and one that does not.

use cairnstat::{Distances, Metric, Points, hcluster, kde, mds};
use cairnstat_testkit::generate::{self, Shape};
use criterion::Criterion;

fn blobs(n: usize) -> Points<'static> {
    Points::new(Shape::Blobs.points(n, 16, 1), 16).unwrap()
}

fn clustering(c: &mut Criterion) {
    for n in [100, 2000] {
        let points = blobs(n);
        let distances = || Distances::from_points(&points, Metric::Euclidean).unwrap();
        c.bench_function(&format!("distances/{n}"), |b| b.iter(distances));
        let distances = distances();
        for method in hcluster::Method::ALL {
            c.bench_function(&format!("linkage/{method}/{n}"), |b| {
                b.iter(|| hcluster::linkage(&distances, method).unwrap())
            });
        }
    }
    for assets in [20, 500] {
        let returns =
            hcluster::Returns::new(generate::returns(1260, assets, 10, 1), assets).unwrap();
        c.bench_function(&format!("hrp/{assets}"), |b| {
            b.iter(|| hcluster::hrp(&returns.covariance().unwrap()).unwrap())
        });
    }
}

fn densities(c: &mut Criterion) {
    for n in [1000, 1_000_000] {
        let sample = kde::Sample::new(Shape::Laplace.values(n, 1)).unwrap();
        c.bench_function(&format!("sheather-jones/{n}"), |b| {
            b.iter(|| kde::bandwidth(&sample, kde::Rule::SheatherJones).unwrap())
        });
        c.bench_function(&format!("gauss-transform/{n}"), |b| {
            b.iter(|| kde::GaussTransform::new(&sample, 0.1).unwrap().at(sample.values()).unwrap())
        });
    }
}

fn maps(c: &mut Criterion) {
    for n in [100, 1200] {
        let distances = Distances::from_points(&blobs(n), Metric::Manhattan).unwrap();
        c.bench_function(&format!("classical/{n}"), |b| {
            b.iter(|| mds::classical(&distances, 2).unwrap())
        });
        c.bench_function(&format!("metric/{n}"), |b| {
            b.iter(|| mds::metric(&distances, 2).unwrap())
        });
        c.bench_function(&format!("nonmetric/{n}"), |b| {
            b.iter(|| mds::nonmetric(&distances, 2).unwrap())
        });
    }
}

fn main() {
    let second = std::time::Duration::from_secs(1);
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(second / 2)
        .measurement_time(second)
        .configure_from_args();
    clustering(&mut criterion);
    densities(&mut criterion);
    maps(&mut criterion);
    criterion.final_summary();
}
