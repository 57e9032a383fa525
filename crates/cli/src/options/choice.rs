//! Parsing for the libraries' enums, which know nothing of clap.

use std::ffi::OsStr;
use std::marker::PhantomData;
use std::str::FromStr;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use strum::VariantNames;

/// Parses any spelling of a variant of `T`, and lists the usual ones in help and errors.
pub fn one_of<T: FromStr + VariantNames + Clone + Send + Sync + 'static>()
-> impl TypedValueParser<Value = T> {
    OneOf(PhantomData)
}

#[derive(Clone)]
struct OneOf<T>(PhantomData<T>);

impl<T: FromStr + VariantNames + Clone + Send + Sync + 'static> TypedValueParser for OneOf<T> {
    type Value = T;

    fn parse_ref(
        &self,
        command: &clap::Command,
        argument: Option<&clap::Arg>,
        value: &OsStr,
    ) -> Result<T, clap::Error> {
        value.to_string_lossy().parse().map_err(|_| {
            let listed = PossibleValuesParser::new(T::VARIANTS).parse_ref(command, argument, value);
            listed.err().unwrap_or_else(|| clap::Error::new(clap::error::ErrorKind::InvalidValue))
        })
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(T::VARIANTS.iter().map(PossibleValue::new)))
    }
}
