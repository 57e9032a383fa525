//! Which option each keyword sets.

use cairnstat::kde::GaussOptions;
use cairnstat::mds::MapOptions;
use cairnstat_analysis::{
    AsymmetricOptions, ClusterOptions, ColumnOptions, DistanceOptions, Error, KdeOptions,
    MdsOptions, PortfolioOptions, Result, ScalingOptions,
};
use cairnstat_table::ReadOptions;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

use crate::errors::raised;
use crate::values::Value;

pub trait Options: Default {
    /// Sets the option of this `name`, if there is one, and then returns that name.
    fn set(&mut self, name: &str, value: &Bound<PyAny>) -> Result<Option<&'static str>>;
}

/// The options that `keywords` give. `None` leaves one at its default.
pub fn options<T: Options>(keywords: &Bound<PyDict>) -> PyResult<T> {
    let mut options = T::default();
    for (name, value) in keywords.iter().filter(|(_, value)| !value.is_none()) {
        let name = name.cast::<PyString>()?.to_str()?;
        if options.set(name, &value).map_err(|error| raised(keywords.py(), &error))?.is_none() {
            return Err(PyTypeError::new_err(format!("unexpected keyword argument '{name}'")));
        }
    }
    Ok(options)
}

/// The `value` of the keyword of this `name`.
pub fn read<T: Value>(name: &'static str, value: &Bound<PyAny>) -> Result<T> {
    T::read(value).map_err(|error| {
        Error::option(name, error.problem().to_owned()).mend(error.remedy().to_owned())
    })
}

/// For each type, its keywords with their fields, and then the parts that have keywords of their own.
/// A keyword may be known to the user `as` another.
macro_rules! keywords {
    ($(
        $type:ty { $($name:literal $(as $known:literal)? => $($field:ident).+,)* } $(+ $part:ident)*
    )*) => {$(
        impl Options for $type {
            fn set(&mut self, name: &str, value: &Bound<PyAny>) -> Result<Option<&'static str>> {
                $(if name == $name {
                    self.$($field).+ = read([$($known,)? $name][0], value)?;
                    return Ok(Some($name));
                })*
                $(if let Some(name) = self.$part.set(name, value)? {
                    return Ok(Some(name));
                })*
                Ok(None)
            }
        }
    )*};
}

keywords! {
    ReadOptions {
        "transpose" => transpose,
        "long" => long,
        "absent" => absent,
        "field" => field,
        "na" => na,
        "letter_case" => letter_case,
        "ordered" => ordered,
        "date_format" => date_format,
        "rows" => rows,
    }

    ColumnOptions {
        "columns" => columns,
        "exclude" => exclude,
    }

    DistanceOptions {
        "metric" => metric,
        "power" => power,
        "categories" => categories,
    }

    ClusterOptions {
        "input" => input,
        "method" => method,
        "order" => order,
        "cut" => cut,
        "cut_height" => cut_height,
        "silhouettes" => silhouettes,
        "cophenetic" => cophenetic,
    } + distance + columns

    PortfolioOptions {
        "input" => input,
        "like" => hrp.like,
        "method" => hrp.method,
        "split" => hrp.split,
        "min_weight" => hrp.min_weight,
        "max_weight" => hrp.max_weight,
        "min_weights" as "min_weight" => min_weights,
        "max_weights" as "max_weight" => max_weights,
        "missing" => covariance.missing,
        "shrinkage" => covariance.shrinkage,
        "stale_rows" => covariance.stale_rows,
        "least_returns" => covariance.least_returns,
    } + columns

    KdeOptions {
        "bandwidth" => density.bandwidth,
        "points" => points,
        "column" => column,
        "smoothing" as "bandwidth" => smoothing,
        "adjust" => density.adjust,
        "kernel" => density.kernel,
        "bounds" => density.bounds,
        "boundary" => density.boundary,
        "weights" => weights,
        "weight_kind" => weight_kind,
        "drop_missing" => drop_missing,
        "log_returns" => log_returns,
        "standardize" => standardize,
        "quantiles" => quantiles,
        "compare" => compare,
        "log_axis" => log_axis,
        "levels" => levels,
        "window" => window,
        "fit_only" => fit_only,
        "without_levels" => without_levels,
    }

    GaussOptions {
        "derivative" => derivative,
        "tolerance" => tolerance,
    }

    MapOptions {
        "method" => method,
        "dims" => dims,
        "full_spectrum" => full_spectrum,
        "correction" => correction,
        "landmarks" => landmarks,
        "model" => model,
        "ties" => ties,
        "starts" => starts,
        "seed" => seed,
        "max_iterations" => max_iterations,
        "tolerance" => tolerance,
    }

    MdsOptions {
        "input" => input,
        "group" => group,
        "pseudo_points" => pseudo_points,
        "overlay" => overlay,
    } + distance + scaling + columns

    AsymmetricOptions {
        "input" => input,
        "undirected" => undirected,
        "asymmetry" => asymmetry,
        "mean" => mean,
        "palette" => palette,
    } + scaling + columns
}

impl Options for ScalingOptions {
    fn set(&mut self, name: &str, value: &Bound<PyAny>) -> Result<Option<&'static str>> {
        if name == "diagnostics" {
            self.diagnostics = read("diagnostics", value)?;
            return Ok(Some("diagnostics"));
        }
        let found = self.settings.set(name, value)?;
        // A switch that is off says nothing.
        self.stated.extend(found.filter(|&name| name != "full_spectrum"));
        Ok(found)
    }
}
