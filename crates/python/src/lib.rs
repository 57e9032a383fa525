//! The compiled part of the Python package. It moves arrays, errors and signals across the border;
//! the Python part shapes the arguments and results, and the other crates do the work.

mod arrays;
mod densities;
mod errors;
mod maps;
mod reports;
mod squareform;
mod tables;
mod threads;
mod trees;

#[pyo3::pymodule]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::densities::{Summary, bandwidth, fit, fit_pdf, fit_quantiles, gauss_transform};
    #[pymodule_export]
    use crate::maps::{Placer, align, fingerprint, procrustes};
    #[pymodule_export]
    use crate::reports::{Report, analyse, save_figure};
    #[pymodule_export]
    use crate::squareform::{condense, expand};
    #[pymodule_export]
    use crate::threads::set_threads;
    #[pymodule_export]
    use crate::trees::{
        cophenet, cophenetic_correlation, covariance, cuts, fcluster, inversions, leaves_list,
        linkage, looks_like_distances, mixed_pdist, newick, optimal_leaf_ordering, pdist,
        silhouettes,
    };

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        crate::threads::note_import();
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }
}
