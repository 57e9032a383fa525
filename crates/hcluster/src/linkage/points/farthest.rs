//! The farthest pair between two clusters in few dimensions, by the boxes around their merges.

/// A node is a row, or else a merge, and those are numbered on from the rows.
pub(super) struct Boxes<'a> {
    rows: &'a [f64],
    dims: usize,
    /// The node that each cluster is now.
    nodes: Vec<u32>,
    parts: Vec<[u32; 2]>,
    /// For each merge, its least coordinates and then its greatest.
    corners: Vec<f64>,
    /// The sum of the sides of each merge's box.
    girths: Vec<f64>,
}

/// Pairs of nodes that are still to be looked into, with a bound on their squared distances.
pub(super) type Stack = Vec<(f64, u32, u32)>;

impl<'a> Boxes<'a> {
    pub(super) fn new(rows: &'a [f64], dims: usize) -> Self {
        let nodes = (0..(rows.len() / dims) as u32).collect();
        Self { rows, dims, nodes, parts: Vec::new(), corners: Vec::new(), girths: Vec::new() }
    }

    #[inline(always)]
    fn merge_at(&self, node: u32) -> Option<usize> {
        (node as usize).checked_sub(self.nodes.len())
    }

    #[inline(always)]
    fn corners(&self, node: u32) -> (&[f64], &[f64]) {
        match self.merge_at(node) {
            Some(merge) => {
                self.corners[2 * merge * self.dims..][..2 * self.dims].split_at(self.dims)
            }
            None => {
                let row = &self.rows[node as usize * self.dims..][..self.dims];
                (row, row)
            }
        }
    }

    pub(super) fn merge(&mut self, clusters: [u32; 2]) {
        let [a, b] = clusters.map(|cluster| self.nodes[cluster as usize]);
        let start = self.corners.len();
        self.corners.resize(start + 2 * self.dims, 0.0);
        let mut girth = 0.0;
        for k in 0..self.dims {
            let low = self.corners(a).0[k].min(self.corners(b).0[k]);
            let high = self.corners(a).1[k].max(self.corners(b).1[k]);
            (self.corners[start + k], self.corners[start + self.dims + k]) = (low, high);
            girth += high - low;
        }
        self.nodes[clusters[0] as usize] = (self.nodes.len() + self.parts.len()) as u32;
        self.parts.push([a, b]);
        self.girths.push(girth);
    }

    /// A squared distance that some pair from two nodes reaches, and one that none exceeds.
    #[inline(always)]
    fn reach(&self, a: u32, b: u32) -> (f64, f64) {
        let ((a_low, a_high), (b_low, b_high)) = (self.corners(a), self.corners(b));
        let (mut reached, mut most) = (0.0, 0.0);
        for k in 0..self.dims {
            let (up, down) = (b_high[k] - a_low[k], a_high[k] - b_low[k]);
            let square = if up > down { up * up } else { down * down };
            reached = if square > reached { square } else { reached };
            most += square;
        }
        (reached, most)
    }

    /// The greatest squared distance between two clusters, or any that is at least `limit`.
    pub(super) fn farthest(&self, one: u32, other: u32, limit: f64, stack: &mut Stack) -> f64 {
        let (a, b) = (self.nodes[one as usize], self.nodes[other as usize]);
        let (mut found, most) = self.reach(a, b);
        stack.clear();
        stack.push((most, a, b));
        while found < limit
            && let Some((most, a, b)) = stack.pop()
        {
            if most <= found {
                continue;
            }
            let girth = |node: u32| self.merge_at(node).map_or(-1.0, |merge| self.girths[merge]);
            let (wider, narrower) = if girth(a) >= girth(b) { (a, b) } else { (b, a) };
            let Some(merge) = self.merge_at(wider) else {
                found = most;
                continue;
            };
            let [first, second] = self.parts[merge].map(|part| {
                let (reached, most) = self.reach(part, narrower);
                found = if reached > found { reached } else { found };
                (most, part, narrower)
            });
            stack.extend(if first.0 > second.0 { [second, first] } else { [first, second] });
        }
        found
    }
}
