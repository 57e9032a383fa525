//! The step that data were rounded to.

/// Values looked at. A step too fine to tie most of these is too fine to matter.
pub(crate) const SUBSAMPLE: usize = 1024;

/// The ranks of the values to look at, among `size`.
pub(crate) fn ranks(size: f64) -> impl Iterator<Item = f64> {
    let count = if size < (3 * SUBSAMPLE) as f64 { size as usize } else { SUBSAMPLE };
    (0..count).map(move |k| ((k as f64 + 0.5) * size / count as f64).floor())
}

/// The step of `sorted` values whose scale is `spread`.
///
/// Where most values are tied it is the typical gap between the tied values, so that a few
/// off-grid values do not hide the grid. Otherwise it is the least gap.
pub(crate) fn step(sorted: &[f64], spread: f64) -> f64 {
    // Arithmetic on rounded numbers, such as differences of prices, blurs the ties this little.
    let blur = 1e-7 * spread;
    let runs: Vec<&[f64]> = sorted.chunk_by(|a, b| b - a <= blur).collect();
    let tied: usize = runs.iter().map(|run| run.len()).filter(|&len| len > 1).sum();
    let gaps =
        runs.windows(2).map(|pair| (pair[1][0] - pair[0][0], pair[0].len().min(pair[1].len())));
    if 2 * tied <= sorted.len() {
        return gaps.map(|(gap, _)| gap).reduce(f64::min).unwrap_or(0.0);
    }
    let mut repeated: Vec<f64> =
        gaps.flat_map(|(gap, count)| std::iter::repeat_n(gap, count)).collect();
    repeated.sort_unstable_by(f64::total_cmp);
    repeated.get(repeated.len() / 2).copied().unwrap_or(0.0)
}
