//! Shortest paths in a network, by Dijkstra's algorithm.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// For each object, the objects that it links to, and the lengths of those links.
pub(crate) type Network = Vec<Vec<(u32, f64)>>;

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
        for &(next, step) in &network[object as usize] {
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
    let (mut groups, mut placed) = (Vec::new(), vec![false; network.len()]);
    for first in 0..network.len() {
        if !placed[first] {
            let members: Vec<usize> = from(network, first)
                .iter()
                .enumerate()
                .filter(|(_, length)| length.is_finite())
                .map(|(i, _)| i)
                .collect();
            members.iter().for_each(|&member| placed[member] = true);
            groups.push(members);
        }
    }
    groups
}
