//! What a comparison is made of.

use cairnstat::{Distances, Metric, Points};
use cairnstat_testkit::generate::Shape;

/// A table, row after row. Condensed distances and single values have one column.
pub struct Input {
    pub values: Vec<f64>,
    pub columns: usize,
}

impl Input {
    pub fn points(shape: Shape, n: usize, columns: usize) -> Self {
        Self { values: shape.points(n, columns, 2027), columns }
    }

    /// Points from a seed that nothing was tuned on.
    pub fn fresh(shape: Shape, n: usize, columns: usize) -> Self {
        Self { values: shape.points(n, columns, 1848), columns }
    }

    pub fn distances(self, metric: Metric) -> Self {
        let distances =
            Distances::from_points(&Points::new(self.values, self.columns).unwrap(), metric)
                .unwrap();
        Self { values: distances.values().to_vec(), columns: 1 }
    }

    /// The values made positive, as abundances are.
    pub fn absolute(self) -> Self {
        Self { values: self.values.iter().map(|value| value.abs()).collect(), ..self }
    }
}

/// A function by its name in `jobs::call`, `peers/ours.py`, `peers/peers.py` or `peers/peers.R`.
#[derive(Clone, Copy)]
pub enum Function {
    Rust(&'static str),
    Package(&'static str),
    Python(&'static str),
    R(&'static str),
}

/// How a peer's answer must relate to ours.
#[derive(Clone, Copy)]
pub enum Check {
    /// No value differs by more than this share of the largest.
    Within(f64),
    /// Our one value, a stress or a length, is no higher.
    NoHigher,
    /// The peer only approximates the answer, so the gap is printed and not judged.
    Approximate,
    /// Ties allow many right answers, so the gap is printed and not judged. The tests replay such trees.
    OneOfMany,
    /// The peer does other work, and its target is the most times its time that we may take.
    Yardstick,
}

pub struct Peer {
    pub name: &'static str,
    pub function: Function,
    pub check: Check,
    /// The least ratio of its time to ours. Without one it is run only for its answer.
    pub target: Option<f64>,
}

pub struct Job {
    pub name: String,
    pub input: Box<dyn Fn() -> Input>,
    /// Our side, through each interface that has the function.
    pub ours: Vec<(&'static str, Function)>,
    /// Given to both sides: a method, a metric or a number.
    pub argument: String,
    /// Turns either side's answer into what is compared.
    pub digest: fn(&Input, &[f64]) -> Vec<f64>,
    pub peers: Vec<Peer>,
    /// The most bytes that we may take.
    pub memory: Option<f64>,
}

impl Job {
    /// A job named `function/argument/shape/size`.
    pub fn new(
        function: &'static str,
        argument: impl ToString,
        shape: impl std::fmt::Debug,
        size: String,
        input: impl Fn() -> Input + 'static,
    ) -> Self {
        let argument = argument.to_string();
        let name = format!("{function}/{argument}/{shape:?}/{size}").to_lowercase();
        Self {
            name,
            input: Box::new(input),
            ours: vec![("rust", Function::Rust(function)), ("python", Function::Package(function))],
            argument,
            digest: |_, answer| answer.to_vec(),
            peers: Vec::new(),
            memory: None,
        }
    }

    pub fn digest(self, digest: fn(&Input, &[f64]) -> Vec<f64>) -> Self {
        Self { digest, ..self }
    }

    pub fn memory(self, bytes: f64) -> Self {
        Self { memory: Some(bytes), ..self }
    }

    pub fn peer(
        mut self,
        name: &'static str,
        function: Function,
        check: Check,
        target: impl Into<Option<f64>>,
    ) -> Self {
        self.peers.push(Peer { name, function, check, target: target.into() });
        self
    }
}
