//! Shortest paths in a network, by Dijkstra's (1959) algorithm.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// A one-way edge.
#[derive(Clone, Copy)]
pub(crate) struct Link {
    pub(crate) to: u32,
    pub(crate) length: f64,
}

/// For each object, the links that leave it.
pub(crate) type Network = Vec<Vec<Link>>;

/// The length of the shortest path from `source` to each object, infinite where there is none.
pub(crate) fn from(network: &Network, source: usize) -> Vec<f64> {
    let mut lengths = vec![f64::INFINITY; network.len()];
    lengths[source] = 0.0;
    // Bits order as non-negative numbers do.
    let mut queue = BinaryHeap::from([Reverse((0, source as u32))]);
    while let Some(Reverse((bits, object))) = queue.pop() {
        if bits > lengths[object as usize].to_bits() {
            continue;
        }
        for &Link { to: next, length: step } in &network[object as usize] {
            let length = f64::from_bits(bits) + step;
            if length < lengths[next as usize] {
                lengths[next as usize] = length;
                queue.push(Reverse((length.to_bits(), next)));
            }
        }
    }
    lengths
}

/// The sets of objects that paths join, in a network whose links all run both ways.
pub(crate) fn components(network: &Network) -> Vec<Vec<usize>> {
    let mut groups = Vec::new();
    let mut placed = vec![false; network.len()];
    for first in 0..network.len() {
        if !placed[first] {
            let members: Vec<usize> = from(network, first)
                .iter()
                .enumerate()
                .filter(|(_, length)| length.is_finite())
                .map(|(i, _)| i)
                .collect();
            for &member in &members {
                placed[member] = true;
            }
            groups.push(members);
        }
    }
    groups
}
