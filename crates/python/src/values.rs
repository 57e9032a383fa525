//! A keyword's Python value as an option's typed one.

use cairnstat::hcluster::{Like, Limit, Method, Missing, Shrinkage, Split};
use cairnstat::kde::multivariate::Smoothing;
use cairnstat::kde::{Boundary, Bounds, Family, Kernel, Rule, WeightKind};
use cairnstat::mds::{Correction, Mean, Model, PseudoMethod, Scaling, Ties};
use cairnstat::{Error, Metric, Result};
use cairnstat_analysis::{
    AsymmetricInput, Asymmetry, ClusterInput, Cut, HrpInput, LeafOrder, MapInput, Palette,
};
use cairnstat_table::{Absent, LetterCase, Ordered};
use pyo3::prelude::*;
use pyo3::types::PyString;

pub trait Value: Sized {
    /// The error has a problem and a remedy. Its place is the caller's to give.
    fn read(value: &Bound<PyAny>) -> Result<Self>;
}

fn wrong(value: &Bound<PyAny>, wanted: &str) -> Error {
    let shown = value.repr().map_or_else(|_| "it".into(), |text| text.to_string());
    Error::shape(format!("{shown} will not do"), format!("give {wanted}"))
}

fn text<'a>(value: &'a Bound<PyAny>) -> Option<&'a str> {
    value.cast::<PyString>().ok()?.to_str().ok()
}

macro_rules! plain {
    ($($type:ty => $wanted:literal,)*) => {$(
        impl Value for $type {
            fn read(value: &Bound<PyAny>) -> Result<Self> {
                value.extract().map_err(|_| wrong(value, $wanted))
            }
        }
    )*};
}

plain! {
    bool => "True or False",
    usize => "a whole number from 0",
    u64 => "a whole number from 0",
    String => "a text",
}

macro_rules! choices {
    ($($type:ty),*) => {$(
        impl Value for $type {
            fn read(value: &Bound<PyAny>) -> Result<Self> {
                value.to_string().parse()
            }
        }
    )*};
}

choices!(Absent, LetterCase, Metric);
choices!(ClusterInput, LeafOrder, Method);
choices!(HrpInput, Like, Missing, Shrinkage, Split);
choices!(Boundary, Family, Kernel, WeightKind);
choices!(AsymmetricInput, Asymmetry, Correction, MapInput, Mean, Model, Palette);
choices!(PseudoMethod, Scaling, Ties);

impl Value for f64 {
    fn read(value: &Bound<PyAny>) -> Result<Self> {
        match value.extract::<f64>() {
            Ok(number) if number.is_finite() => Ok(number),
            Ok(_) => Err(Error::shape(format!("{value} is not finite"), "give a number")),
            Err(_) => Err(wrong(value, "a number")),
        }
    }
}

impl<T: Value> Value for Option<T> {
    fn read(value: &Bound<PyAny>) -> Result<Self> {
        T::read(value).map(Some)
    }
}

impl<T: Value> Value for Vec<T> {
    fn read(value: &Bound<PyAny>) -> Result<Self> {
        let items = value.try_iter().ok().filter(|_| text(value).is_none());
        let items = items.and_then(|items| items.collect::<PyResult<Vec<_>>>().ok());
        items.ok_or_else(|| wrong(value, "a list"))?.iter().map(T::read).collect()
    }
}

impl<A: Value, B: Value> Value for (A, B) {
    fn read(value: &Bound<PyAny>) -> Result<Self> {
        let [first, second]: [Bound<PyAny>; 2] =
            value.extract().map_err(|_| wrong(value, "a pair"))?;
        Ok((A::read(&first)?, B::read(&second)?))
    }
}

impl Value for Ordered {
    fn read(value: &Bound<PyAny>) -> Result<Self> {
        Value::read(value).map(|(column, levels)| Self { column, levels })
    }
}

impl Value for Cut {
    fn read(value: &Bound<PyAny>) -> Result<Self> {
        match text(value) {
            Some("auto") => Ok(Self::Auto),
            _ => value
                .extract()
                .map(Self::Into)
                .map_err(|_| wrong(value, "a whole number, or \"auto\"")),
        }
    }
}

impl Value for Limit {
    fn read(value: &Bound<PyAny>) -> Result<Self> {
        match value.len() {
            Ok(_) => Value::read(value).map(Self::Each),
            Err(_) => Value::read(value).map(Self::All),
        }
    }
}

impl Value for Rule {
    fn read(value: &Bound<PyAny>) -> Result<Self> {
        match text(value) {
            Some(name) => name.parse(),
            None => {
                value.extract().map(Self::Fixed).map_err(|_| wrong(value, "a rule or a number"))
            }
        }
    }
}

impl Value for Smoothing {
    fn read(value: &Bound<PyAny>) -> Result<Self> {
        match text(value).map(str::to_lowercase).as_deref() {
            Some("auto" | "diagonal") => Ok(Self::Diagonal),
            Some("full") => Ok(Self::Full),
            Some(_) => Err(wrong(value, "diagonal, full, or a number for each column")),
            None if value.get_item(0).is_ok_and(|row| row.len().is_ok()) => {
                Value::read(value).map(Self::Matrix)
            }
            None => Value::read(value).map(Self::Deviations),
        }
    }
}

impl Value for Bounds {
    fn read(value: &Bound<PyAny>) -> Result<Self> {
        if let Some(name) = text(value) {
            return name.parse();
        }
        let [lower, upper]: [Option<f64>; 2] =
            value.extract().map_err(|_| wrong(value, "\"data\", or a lower and an upper bound"))?;
        Ok(Self::new(lower.unwrap_or(f64::NEG_INFINITY), upper.unwrap_or(f64::INFINITY)))
    }
}

/// The window of a grid.
impl Value for [(f64, f64); 2] {
    fn read(value: &Bound<PyAny>) -> Result<Self> {
        match Vec::read(value)?[..] {
            [a, b, c, d] => Ok([(a, b), (c, d)]),
            _ => Err(wrong(value, "the two ends of the first column, then of the second")),
        }
    }
}
