//! Every public feature at a small, a usual and a ten times larger size, on shapes and a seed that
//! the main targets do not use. It should be twice as fast as each peer at the usual size, and
//! never slower.

mod calls;

use cairnstat::hcluster::{self, Method};
use cairnstat::{Metric, Points};
use cairnstat_testkit::generate::{self, Shape};

pub use self::calls::CALLS;
use super::{clustering, scaling};
use crate::job::Check::{self, Approximate, NoHigher, Within};
use crate::job::Function::{self, Package, Python, R};
use crate::job::{Input, Job};

type Peers<'a> = &'a [(&'static str, Function, Check)];
type Digest = fn(&Input, &[f64]) -> Vec<f64>;

const CLOSE: Check = Within(1e-9);

#[derive(Default)]
struct Survey(Vec<Job>);

impl Survey {
    /// Adds `function` at a `small` size, a `usual` one, and ten times that.
    fn add(
        &mut self,
        (function, argument): (&'static str, &str),
        [small, usual]: [usize; 2],
        input: impl Fn(usize) -> Input + Copy + 'static,
        peers: Peers,
    ) -> &mut Self {
        for (size, n, target) in
            [("small", small, 1.0), ("usual", usual, 2.0), ("large", 10 * usual, 1.0)]
        {
            let job = Job::new(function, argument, Shape::Claw, String::new(), move || input(n));
            let job = Job { name: format!("survey/{function}/{argument}/{size}-{n}"), ..job };
            self.0.push(peers.iter().fold(job, |job, &(name, function, check)| {
                job.peer(name, function, check, target)
            }));
        }
        self
    }

    /// Changes the three jobs added last.
    fn change(&mut self, change: impl Fn(&mut Job)) {
        self.0.iter_mut().rev().take(3).for_each(change);
    }

    fn digest(&mut self, digest: Digest) {
        self.change(|job| job.digest = digest);
    }
}

pub fn jobs() -> Vec<Job> {
    let mut survey = Survey::default();
    [distances, trees, portfolios, densities, maps, commands]
        .iter()
        .for_each(|add| add(&mut survey));
    survey.0
}

fn spiral(n: usize) -> Input {
    Input::fresh(Shape::Spiral, n, 8)
}

fn abundances(n: usize) -> Input {
    Input::fresh(Shape::Counts, n, 40)
}

fn skewed(n: usize) -> Input {
    Input::fresh(Shape::Skewed, n, 6)
}

fn dissimilarities(n: usize) -> Input {
    skewed(n).distances(Metric::BrayCurtis)
}

fn returns(assets: usize) -> Input {
    Input { values: generate::returns(750, assets, 7, 1848), columns: assets }
}

fn claw(n: usize) -> Input {
    Input::fresh(Shape::Claw, n, 1)
}

fn distances(survey: &mut Survey) {
    let scipy = ("SciPy", Python("pdist"), CLOSE);
    let metrics = "sqeuclidean seuclidean mahalanobis manhattan chebyshev 3 1.5 correlation braycurtis canberra hamming jaccard dice";
    for metric in metrics.split(' ') {
        survey.add(("distances", metric), [100, 500], abundances, &[scipy]);
    }
    for metric in ["euclidean", "cosine"] {
        survey.add(
            ("distances", metric),
            [100, 500],
            abundances,
            &[scipy, ("scikit-learn", Python("pairwise"), CLOSE)],
        );
    }
    survey.add(
        ("distances", "spearman"),
        [100, 500],
        abundances,
        &[("SciPy", Python("spearman"), CLOSE)],
    );
    survey.add(("distances", "gower"), [100, 500], abundances, &[("vegan", R("gower"), CLOSE)]);
    for direction in ["tomatrix", "tovector"] {
        survey
            .add(
                ("squareform", direction),
                [100, 500],
                dissimilarities,
                &[("SciPy", Python("squareform"), CLOSE)],
            )
            .change(|job| job.ours.retain(|(interface, _)| *interface == "python"));
    }
}

fn trees(survey: &mut Survey) {
    let between = |n| skewed(n).distances(Metric::Euclidean);
    for method in Method::ALL.map(|method| method.to_string()) {
        survey.add(
            ("linkage", &method),
            [100, 1000],
            between,
            &[("fastcluster", Python("linkage"), CLOSE)],
        );
        let has_vector_form = !["complete", "average", "weighted"].contains(&&*method);
        let mut peers = vec![(
            "fastcluster",
            Python(if has_vector_form { "linkage_vector" } else { "linkage" }),
            CLOSE,
        )];
        peers.extend((method == "single").then_some(("quitefastmst", Python("mst"), CLOSE)));
        survey.add(("points", &method), [100, 1000], spiral, &peers);
    }
    let tree = |n| {
        let points = Points::new(spiral(n).values, 8).unwrap();
        let tree = hcluster::linkage_from_points(&points, Metric::Euclidean, Method::Ward).unwrap();
        Input { values: tree.to_matrix().into_flattened(), columns: 4 }
    };
    for function in ["fcluster", "height", "cut-tree", "leaves", "cophenet"] {
        let usual = if function == "cut-tree" { 300 } else { 1000 };
        survey.add(
            ("on-tree", function),
            [100, usual],
            tree,
            &[("SciPy", Python("on_tree"), CLOSE)],
        );
    }
    survey.add(("on-tree", "newick"), [100, 1000], tree, &[]);
    for (function, peer) in [("correlation", "SciPy"), ("silhouettes", "scikit-learn")] {
        survey.add(
            ("judge-tree", function),
            [100, 500],
            between,
            &[(peer, Python("judge_tree"), CLOSE)],
        );
    }
    survey.add(("judge-tree", "suggest"), [100, 500], between, &[]);
    survey
        .add(
            ("order", "average"),
            [100, 200],
            between,
            &[("R seriation", R("order"), NoHigher), ("SciPy", Python("order"), NoHigher)],
        )
        .digest(clustering::path_length);
}

fn portfolios(survey: &mut Survey) {
    survey.add(("hrp", "pypfopt"), [10, 100], returns, &[("PyPortfolioOpt", Python("hrp"), CLOSE)]);
    survey.add(("hrp", "lopez-de-prado"), [10, 100], returns, &[]);
    let with_gaps = |assets| {
        let mut input = returns(assets);
        input.values.iter_mut().step_by(37).for_each(|value| *value = f64::NAN);
        input
    };
    survey.add(
        ("covariance", "sample"),
        [10, 100],
        returns,
        &[("NumPy", Python("covariance"), CLOSE)],
    );
    survey.add(
        ("covariance", "ledoit-wolf"),
        [10, 100],
        returns,
        &[("scikit-learn", Python("covariance"), CLOSE)],
    );
    survey.add(
        ("covariance", "pairwise"),
        [10, 100],
        with_gaps,
        &[("pandas", Python("covariance"), CLOSE)],
    );
}

fn densities(survey: &mut Survey) {
    const SIZES: [usize; 2] = [100, 10_000];
    survey.add(("bandwidth", "sj"), SIZES, claw, &[("R bw.SJ", R("sj"), Approximate)]);
    for rule in ["silverman", "sj-direct", "lscv"] {
        survey.add(("bandwidth", rule), SIZES, claw, &[("R", R("rule"), Approximate)]);
    }
    survey.add(("bandwidth", "isj"), SIZES, claw, &[("KDEpy", Python("rule"), Approximate)]);
    let kdepy = |function| ("KDEpy", Python(function), Approximate);
    survey.add(
        ("curve", "0.05"),
        SIZES,
        claw,
        &[kdepy("fftkde"), ("R density", R("density"), Approximate)],
    );
    let positive = |n| Input::fresh(Shape::Skewed, n, 1);
    for variety in ["epanechnikov", "weighted", "reflected"] {
        survey.add(("varied-curve", variety), SIZES, positive, &[kdepy("varied_curve")]);
    }
    for variety in ["linear", "transform"] {
        survey.add(("varied-curve", variety), SIZES, positive, &[]);
    }
    for function in ["pdf", "log-pdf", "cdf", "quantiles", "draw"] {
        survey.add(
            ("on-density", function),
            SIZES,
            claw,
            &[("SciPy", Python("on_density"), Within(1e-7))],
        );
    }
    survey.add(
        ("on-density", "student-t"),
        SIZES,
        positive,
        &[("SciPy", Python("on_density"), Within(1e-3))],
    );
    for function in ["modes", "summary"] {
        survey.add(("on-density", function), SIZES, claw, &[]);
    }
    survey.add(
        ("grid", "0.1"),
        SIZES,
        |n| Input::fresh(Shape::Spiral, n, 2),
        &[kdepy("fftkde_grid")],
    );
    survey.add(
        ("joint", "full"),
        [100, 2000],
        |n| Input::fresh(Shape::Spiral, n, 3),
        &[("SciPy", Python("joint"), Within(1e-6))],
    );
}

fn maps(survey: &mut Survey) {
    // Up to 1,000 objects we give every eigenvalue, and so must the peer. Above that neither does.
    for function in ["classical", "from-square"] {
        survey.add(
            (function, "2"),
            [100, 500],
            dissimilarities,
            &[("scikit-bio", Python("eigh"), CLOSE)],
        );
        let large = survey.0.pop().expect("three jobs");
        survey.0.push(Job { peers: Vec::new(), ..large }.peer(
            "SciPy eigsh",
            Python("eigsh"),
            Within(1e-8),
            1.0,
        ));
    }
    survey.change(|job| job.ours.retain(|(interface, _)| *interface == "python"));
    let metric_peers =
        [("scikit-learn", Python("smacof"), NoHigher), ("s_gd2", Python("sgd"), NoHigher)];
    survey
        .add(("metric", "2"), [100, 200], dissimilarities, &metric_peers)
        .digest(scaling::metric_stress);
    survey
        .add(
            ("nonmetric", "2"),
            [30, 100],
            dissimilarities,
            &[("vegan monoMDS", R("monomds"), NoHigher)],
        )
        .digest(scaling::nonmetric_stress);
    for correction in ["lingoes", "cailliez"] {
        survey.add(
            ("varied-map", correction),
            [30, 100],
            dissimilarities,
            &[("vegan", R("corrected"), Within(1e-6))],
        );
    }
    survey
        .add(
            ("varied-map", "sammon"),
            [30, 100],
            dissimilarities,
            &[("R MASS", R("sammon"), NoHigher)],
        )
        .digest(|input, map| {
            let misfits = scaling::map_distances(input, map).into_iter().zip(&input.values);
            vec![misfits.map(|(m, d)| (m - d).powi(2) / d).sum()]
        });
    survey.add(("varied-map", "interval"), [30, 100], dissimilarities, &[]);
    let with_gaps = |n| {
        let mut input = dissimilarities(n);
        input.values.iter_mut().step_by(7).for_each(|value| *value = f64::NAN);
        input
    };
    survey.add(("varied-map", "missing"), [30, 100], with_gaps, &[]);
    survey.add(
        ("map-points", "euclidean"),
        [100, 10_000],
        abundances,
        &[("scikit-learn", Python("pca"), CLOSE)],
    );
    survey.add(
        ("map-points", "procrustes"),
        [100, 1000],
        |n| Input::fresh(Shape::Spiral, n, 4),
        &[("SciPy", Python("procrustes"), CLOSE)],
    );
    for function in ["landmarks", "place", "overlay", "partition", "replacement"] {
        survey.add(("map-points", function), [100, 1000], spiral, &[]);
    }
    for asymmetry in ["altitudes", "constantine-gower", "asymscal"] {
        survey.add(("asymmetric", asymmetry), [10, 50], |n| Input::fresh(Shape::Counts, n, n), &[]);
    }
    let network = |n: usize| {
        let edge = |(k, length): (usize, f64)| {
            [(k / 4) as f64, ((k / 4 + [1, 3, 7, 19][k % 4]) % n) as f64, length]
        };
        Input {
            values: Shape::Skewed
                .values(4 * n, 1848)
                .into_iter()
                .enumerate()
                .flat_map(edge)
                .collect(),
            columns: 3,
        }
    };
    survey.add(("asymmetric", "edges"), [30, 200], network, &[]);
}

fn commands(survey: &mut Survey) {
    let script: Peers = &[("a Python script", Python("script"), CLOSE)];
    type Table = fn(usize) -> Input;
    let commands: [(&str, [usize; 2], Table, Peers); 5] = [
        ("cluster", [100, 1000], spiral, script),
        ("hrp", [10, 100], returns, script),
        ("kde", [100, 100_000], claw, script),
        ("mds", [100, 10_000], abundances, script),
        ("asymmetric", [10, 200], |n| Input::fresh(Shape::Counts, n, n), &[]),
    ];
    for (command, sizes, input, peers) in commands {
        survey
            .add(("command", command), sizes, input, peers)
            .change(|job| job.ours = vec![("command", Package("command"))]);
    }
}
