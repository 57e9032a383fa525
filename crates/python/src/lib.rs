//! The compiled part of the Python package. It moves arrays, options, errors and signals across the border;
//! the Python part shapes the arguments and results, and the other crates do the work.

mod arrays;
mod clusterings;
mod densities;
mod errors;
mod estimates;
mod keywords;
mod maps;
mod results;
mod squareform;
mod summaries;
mod tables;
mod threads;
mod trees;
mod values;

#[pyo3::pymodule]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::clusterings::{Clustering, Portfolio, cluster, covariance, hrp, mixed_pdist};
    #[pymodule_export]
    use crate::densities::{bandwidth, fit, fit_pdf, fit_quantiles, gauss_transform};
    #[pymodule_export]
    use crate::estimates::{Density, JointDensity, density, density_of_summary, joint_density};
    #[pymodule_export]
    use crate::maps::{Alignment, Map, Placer, asymmetric, fingerprint, mds, procrustes};
    #[pymodule_export]
    use crate::results::save_figure;
    #[pymodule_export]
    use crate::squareform::{condense, expand};
    #[pymodule_export]
    use crate::summaries::Summary;
    #[pymodule_export]
    use crate::threads::set_threads;
    #[pymodule_export]
    use crate::trees::{
        cophenet, cophenetic_correlation, cuts, fcluster, inversions, leaves_list, linkage,
        looks_like_distances, newick, optimal_leaf_ordering, pdist, silhouettes,
    };

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        crate::threads::note_import();
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }
}
