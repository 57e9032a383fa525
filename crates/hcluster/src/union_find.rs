//! Disjoint sets of objects.

pub(crate) struct UnionFind {
    parents: Vec<u32>,
}

impl UnionFind {
    pub(crate) fn new(n: usize) -> Self {
        Self { parents: (0..n as u32).collect() }
    }

    pub(crate) fn parent(&self, object: usize) -> &u32 {
        &self.parents[object]
    }

    /// The object that stands for the set of `object`.
    pub(crate) fn root(&mut self, mut object: usize) -> usize {
        while self.parents[object] as usize != object {
            self.parents[object] = self.parents[self.parents[object] as usize];
            object = self.parents[object] as usize;
        }
        object
    }

    /// Puts the set whose root is `absorbed` into the one whose root is `kept`.
    pub(crate) fn absorb(&mut self, kept: usize, absorbed: usize) {
        self.parents[absorbed] = kept as u32;
    }
}

/// Renames each of `labels`, all below `bound`, by the order in which it first appears.
pub(crate) fn number_by_first_appearance(
    labels: impl Iterator<Item = usize>,
    bound: usize,
) -> Vec<usize> {
    let mut numbers = vec![usize::MAX; bound];
    let mut next = 0;
    let number = |label: usize| {
        if numbers[label] == usize::MAX {
            numbers[label] = next;
            next += 1;
        }
        numbers[label]
    };
    labels.map(number).collect()
}
