//! Each way from points, with limits so low that small tables take it.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use cairnstat_linalg_core::{Distances, ErrorKind, Metric, Points, Progress, simd};
use cairnstat_testkit::generate::{self, Shape};
use cairnstat_testkit::reference::linkage::assert_replays;
use cairnstat_testkit::{assert_relative, assert_same_on_any_threads, seeded};
use proptest::prelude::*;

use super::centres::Centres;
use super::frame::Frame;
use super::product::Block;
use super::totals::{Band, Totals};
use super::*;
use crate::Tree;
use crate::linkage::{CONTRACTING, Fold, assemble};

const LOW: Limits = Limits { matrix: 24, few: 0, band: 40, listed: 4 };

/// `n` rows around that many `centres`.
fn around(centres: usize, apart: f64, n: usize, dims: usize) -> Vec<f64> {
    let centres = Shape::Gaussian.points(centres, dims, 1);
    let noise = Shape::Gaussian.points(n, dims, 2);
    noise.iter().zip(centres.iter().cycle()).map(|(x, centre)| x + apart * centre).collect()
}

/// Rows of such unequal lengths that the shortest are everyone's nearest.
fn hub(n: usize, dims: usize) -> Vec<f64> {
    let noise = Shape::Gaussian.points(n, dims, 1).into_iter().enumerate();
    noise.map(|(k, x)| x * 1.03f64.powi((k / dims * 37 % n) as i32)).collect()
}

/// Every shape, then a hub, near twins, far groups, and rows that are nearly all equally far apart.
fn tables(n: usize, dims: usize) -> Vec<Vec<f64>> {
    let corners = (0..n * dims).map(|k| f64::from(k % dims == k / dims % dims)).collect();
    let hard = [hub(n, dims), around(n / 9, 1e5, n, dims), around(3, 1e6, n, dims), corners];
    Shape::ALL.map(|shape| shape.points(n, dims, 1)).into_iter().chain(hard).collect()
}

fn tree(
    points: &Points,
    metric: Metric,
    method: Method,
    limits: Limits,
    control: &Control,
) -> Result<Tree> {
    let rows = Embedded::new(points, metric, control)?;
    let found = match method {
        Method::Single => spanning::links(&rows, limits, control)?,
        _ => links(rows, method, limits, control)?.expect("more rows than the matrix takes"),
    };
    assemble(found, method)
}

/// Checks the tree, and gives the sweeps that it took.
fn replayed(
    points: &Points,
    metric: Metric,
    method: Method,
    limits: Limits,
    control: Control,
) -> Vec<&'static str> {
    let stages = Mutex::new(Vec::new());
    let observer = |progress: Progress| stages.lock().unwrap().push(progress.stage);
    let tree = tree(points, metric, method, limits, &control.on_progress(&observer)).unwrap();
    let distances = Distances::from_points(points, metric).unwrap();
    assert_replays(&method.to_string(), distances.values(), &tree.to_matrix());
    let stages = stages.into_inner().unwrap();
    let sweeps = [BOUNDING, MEASURING, RELISTING, CONTRACTING, SCREENING];
    sweeps.into_iter().filter(|sweep| stages.contains(sweep)).collect()
}

fn jobs() -> impl Iterator<Item = (Metric, Method)> {
    let others = [Metric::SqEuclidean, Metric::Cosine, Metric::Manhattan];
    let euclidean = Method::ALL.map(|method| (Metric::Euclidean, method));
    let plain = Method::ALL.into_iter().filter(|method| !method.is_geometric());
    plain.flat_map(move |method| others.map(|metric| (metric, method))).chain(euclidean)
}

#[test]
fn every_shape_replays_under_every_method() {
    let levels = simd::levels();
    for (n, dims) in [(130, 2), (120, 21)] {
        for (t, values) in tables(n, dims).into_iter().enumerate() {
            let points = Points::new(values, dims).unwrap();
            for (j, (metric, method)) in jobs().enumerate() {
                // A row of zeros has no cosine.
                if Distances::from_points(&points, metric).is_ok() {
                    let control = Control::default().at_level(levels[(t + j) % levels.len()]);
                    replayed(&points, metric, method, LOW, control);
                }
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn tied_tables_replay_under_any_limits(
        dims in 1..7usize,
        values in prop::collection::vec(1..4u8, 360),
        (matrix, band, listed) in (1..30usize, 1..70usize, 1..6usize),
    ) {
        let points = Points::new(Vec::from_iter(values[..60 * dims].iter().map(|&x| f64::from(x))), dims).unwrap();
        for (metric, method) in jobs().chain([(Metric::Hamming, Method::Average)]) {
            replayed(&points, metric, method, Limits { matrix, few: 0, band, listed }, Control::default());
        }
    }
}

#[test]
fn each_way_is_taken_where_it_should_be_at_every_level() {
    use Method::{Average, Complete, Single, Ward, Weighted};
    use Metric::{Cosine, Euclidean, Manhattan, SqEuclidean};
    let embeddings = Points::from_f32(generate::embeddings(200, 150, 1), 150).unwrap();
    let plane = Points::new(Shape::Blobs.points(200, 2, 1), 2).unwrap();
    let hub = Points::new(hub(200, 150), 150).unwrap();
    let far = Points::new(around(2, 1e6, 260, 30), 30).unwrap();
    let limits = Limits { matrix: 110, few: 0, band: 96, listed: 8 };
    let cases: [(&Points, Metric, Method, &[&str]); 13] = [
        (&embeddings, Cosine, Average, &[BOUNDING]),
        (&embeddings, Euclidean, Ward, &[BOUNDING]),
        (&embeddings, Cosine, Single, &[BOUNDING]),
        (&embeddings, Cosine, Complete, &[BOUNDING, CONTRACTING]),
        (&embeddings, Euclidean, Weighted, &[BOUNDING, CONTRACTING]),
        (&embeddings, Manhattan, Average, &[MEASURING, CONTRACTING]),
        (&plane, Euclidean, Complete, &[]),
        (&plane, Euclidean, Average, &[CONTRACTING]),
        // The product cannot tell the members of a far group apart.
        (&far, Euclidean, Complete, &[BOUNDING, RELISTING, CONTRACTING]),
        (&far, Euclidean, Single, &[BOUNDING, MEASURING]),
        (&far, Euclidean, Ward, &[BOUNDING]),
        // Lists prove little, so the chain measures its rows.
        (&hub, Euclidean, Average, &[BOUNDING, MEASURING, RELISTING]),
        // Centres would need a sweep for each merge, and are given up.
        (&hub, SqEuclidean, Weighted, &[BOUNDING, CONTRACTING]),
    ];
    for level in simd::levels() {
        for (points, metric, method, sweeps) in cases {
            let taken =
                replayed(points, metric, method, limits, Control::default().at_level(level));
            assert_eq!(taken, sweeps, "{method} linkage of {metric} distances");
        }
    }
}

#[test]
fn threads_do_not_change_a_bit() {
    let limits = Limits { matrix: 100, few: 0, band: 96, listed: 6 };
    for (values, dims) in [
        (Shape::Tied.points(700, 12, 1), 12),
        (hub(400, 40), 40),
        (Shape::Blobs.points(2000, 2, 1), 2),
    ] {
        let points = Points::new(values, dims).unwrap();
        let link =
            |(metric, method)| tree(&points, metric, method, limits, &Control::default()).unwrap();
        assert_same_on_any_threads(|| Vec::from_iter(jobs().map(link)));
    }
}

#[test]
fn a_call_that_is_cancelled_at_any_step_stops_there() {
    for (values, dims) in [(hub(100, 30), 30), (Shape::Blobs.points(100, 2, 1), 2)] {
        let points = Points::new(values, dims).unwrap();
        for (metric, method) in jobs() {
            for last in (0..9).map(|power| 1 << power) {
                let (stop, steps) = (AtomicBool::new(false), AtomicUsize::new(1));
                let observer = |_| {
                    _ = stop
                        .fetch_or(steps.fetch_add(1, Ordering::Relaxed) == last, Ordering::Relaxed)
                };
                let control = Control::default().cancel_on(&stop).on_progress(&observer);
                let kind =
                    tree(&points, metric, method, LOW, &control).err().map(|error| error.kind());
                assert_eq!(kind, stop.into_inner().then_some(ErrorKind::Cancelled));
            }
        }
    }
}

#[test]
fn distances_beyond_the_range_are_an_error() {
    for dims in [2, 9] {
        let values =
            Shape::Uniform.points(100, dims, 1).into_iter().map(|x| (x - 0.5) * 2.0 * f64::MAX);
        let points = Points::new(Vec::from_iter(values), dims).unwrap();
        for (metric, method) in jobs()
            .filter(|&(metric, method)| metric != Metric::Cosine && method == Method::Complete)
        {
            let error = tree(&points, metric, method, LOW, &Control::default()).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::OutOfRange, "{metric}");
        }
    }
}

#[test]
fn the_product_bounds_each_gap_from_below_and_closely_at_every_level() {
    for (level, dims) in simd::levels().into_iter().flat_map(|level| [(level, 3), (level, 400)]) {
        let control = Control::default().at_level(level);
        for (t, values) in tables(53, dims).into_iter().enumerate() {
            let points = Points::new(values, dims).unwrap();
            let rows = Embedded::new(&points, Metric::Euclidean, &control).unwrap();
            let method = [Method::Ward, Method::Average][t % 2];
            let mut centres = Centres::new(&rows, 1..=53, method, method == Method::Average, level);
            (0..4).for_each(|k| centres.merge([k, 52 - k]));
            let clusters = centres.live_clusters();
            let block = Block::new(&centres, &Frame::new(&centres, &clusters, false), clusters, 0);
            let (mut visited, slack) = (0, block.slack(&block));
            block.visit(&block, Form::Square(1.0), level, &mut |i, j, bounds| {
                for (other, &bound) in
                    (j as u32..).zip(bounds).filter(|&(other, _)| other != i as u32)
                {
                    let gap = centres.gap(i as u32, other);
                    assert!(bound <= gap, "table {t}: {bound} is over {gap}");
                    assert!(method == Method::Ward || gap <= bound + slack, "table {t}");
                    assert!(t > 2 || bound > 0.99 * gap, "table {t}: {bound} is far under {gap}");
                    visited += 1;
                }
            });
            assert_eq!(visited, 49 * 48);
        }
    }
}

#[test]
fn screening_finds_the_farthest_members_or_gives_up_at_every_level() {
    for level in simd::levels() {
        let (control, mut screened) = (Control::default().at_level(level), Vec::new());
        for values in tables(150, 70) {
            let points = Points::new(values, 70).unwrap();
            let rows = Embedded::new(&points, Metric::Euclidean, &control).unwrap();
            let mut partition = Partition::new(vec![1; 150], Method::Complete);
            // One group is longer than a band.
            for object in (1..150).filter(|object| *object < 60 || object % 15 != 0) {
                let clusters = partition.kept_and_absorbed(partition.leader(object - 1), object);
                partition.merge(clusters, 0.0);
            }
            let totals = Totals { rows: &rows, fold: Fold::Greatest, band: 48, control: &control };
            let groups = totals::largest_first(&partition, |_| true);
            let bands = groups.bands(48);
            let (blocks, mut count) = (totals.blocks(&groups, &bands), 0);
            for (a, b) in [(0, 1), (1, 0), (1, 2)] {
                let [from, to] = [a, b].map(|k| Band(&groups, bands[k].clone()));
                let (mut found, mut expected) = (Vec::new(), Vec::new());
                totals.measure(&from, &to, &mut |_, _, gaps| expected.extend(gaps)).unwrap();
                let take: shortlist::Take = &mut |_, _, gaps| found.extend(gaps);
                if screening::measure(&totals, &blocks, [&from, &to], take).unwrap() {
                    assert_relative(&found, &expected, 1e-14);
                    count += 1;
                }
            }
            screened.push(count);
        }
        assert_eq!(screened[..3], [3; 3]);
        assert_eq!(screened.last(), Some(&0), "all pairs tie");
    }
}

#[test]
fn only_large_clusters_of_wide_rows_are_screened() {
    for (dims, matrix, is_screened) in [(128, 30, true), (127, 30, false), (128, 60, false)] {
        let points = Points::from_f32(generate::embeddings(240, dims, 1), dims).unwrap();
        let limits = Limits { matrix, few: 0, band: 96, listed: 8 };
        let taken = replayed(&points, Metric::Cosine, Method::Complete, limits, Control::default());
        assert_eq!(taken.contains(&SCREENING), is_screened, "{dims} columns, {matrix} clusters");
    }
}

#[test]
fn only_far_groups_get_origins_of_their_own() {
    let control = Control::default();
    for (apart, regions) in [(1e1, 1..=1), (1e3, 4..=5)] {
        let points = Points::new(around(4, apart, 900, 10), 10).unwrap();
        let rows = Embedded::new(&points, Metric::Euclidean, &control).unwrap();
        let centres = Centres::new(&rows, 1..=900, Method::Ward, false, control.level());
        let frame = Frame::new(&centres, &centres.live_clusters(), true);
        assert!(regions.contains(&frame.regions()), "{}", frame.regions());
    }
}

#[test]
fn the_tree_is_given_up_only_when_it_stops_pruning() {
    for (values, dims, is_kept) in
        [(around(1100, 1e6, 2200, 24), 24, false), (Shape::Sorted.points(5000, 5, 1), 5, true)]
    {
        let points = Points::new(&values, dims).unwrap();
        let swept = AtomicBool::new(false);
        let observer =
            |progress: Progress| _ = swept.fetch_or(progress.stage == BOUNDING, Ordering::Relaxed);
        let control = Control::default().on_progress(&observer);
        let rows = || Embedded::new(&points, Metric::Euclidean, &control).unwrap();
        assert!(pruning::prunes_well(&KdTree::new(&values, dims, pruning::LEAF), &values));
        for method in [Method::Single, Method::Complete, Method::Ward] {
            links(rows(), method, Limits { matrix: 500, ..Limits::USUAL }, &control).unwrap();
            assert_eq!(swept.swap(false, Ordering::Relaxed), !is_kept, "{method}");
        }
    }
}

#[test]
fn single_linkage_in_the_plane_looks_for_equal_rows_only_if_a_sample_has_some() {
    let control = Control::default();
    for (shape, n, pays) in [
        (Shape::Duplicated, 1000, false),
        (Shape::Duplicated, 1001, true),
        (Shape::Blobs, 1001, false),
    ] {
        let points = Points::new(shape.points(n, 2, 1), 2).unwrap();
        let rows = Embedded::new(&points, Metric::Euclidean, &control).unwrap();
        assert_eq!(Distinct::pays(&rows, Limits::USUAL, &control).unwrap(), pays);
        let found = links(rows, Method::Single, Limits::USUAL, &control).unwrap().unwrap();
        let expected = crate::linkage(
            Distances::from_points(&points, Metric::Euclidean).unwrap(),
            Method::Single,
        );
        let [found, expected] = [assemble(found, Method::Single), expected]
            .map(|tree| tree.unwrap().cophenetic().unwrap());
        assert_relative(found.values(), expected.values(), 1e-12);
    }
}
