//! Peak memory, in a program of its own so that no other test adds to it.
#![cfg(target_os = "linux")]

use cairnstat_mds::{Control, Distances, MapOptions, Metric, Points, Scaling, map_with};
use cairnstat_testkit::generate::Shape;

fn peak_bytes() -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    1024 * line.trim_end_matches("kB").trim().parse::<usize>().unwrap()
}

#[test]
fn a_nonmetric_map_takes_the_memory_that_was_checked_on_any_threads() {
    let points = Points::new(Shape::Gaussian.points(1200, 4, 1), 4).unwrap();
    let distances = Distances::from_points(&points, Metric::Euclidean).unwrap();
    let options = MapOptions::default().method(Scaling::Nonmetric).starts(8).max_iterations(1);
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| map_with(&distances, &options, &Control::default()).unwrap())
    };
    let before = peak_bytes();
    let map = on(8);
    let used = peak_bytes() - before;
    // The rest is for annealing, and the threads' own scratch.
    assert!(used < 24 * distances.values().len() + (32 << 20), "{used} bytes");
    assert_eq!(map, on(1));
}
