//! Options that are one of a few names, spelled alike in Rust, JSON, Python and on the command line.

use crate::{Error, ErrorKind, Place};

/// The error for `text` that is none of `names`.
pub fn unknown(text: &str, names: &[&str]) -> Error {
    let problem = format!("\"{text}\" is not a known choice");
    Error::new(ErrorKind::Setting, Place::Input, problem, format!("use {}", names.join(", ")))
}

/// Declares an enum that prints and is stored in kebab case, and is read in any letter case.
/// The crate that uses it must depend on serde and strum.
#[doc(hidden)]
#[macro_export]
macro_rules! choice {
    ($(#[$attribute:meta])* pub enum $name:ident { $($variants:tt)* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[derive(strum::Display, strum::EnumString, strum::VariantNames)]
        #[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
        #[strum(parse_err_ty = cairnstat_linalg_core::Error, parse_err_fn = Self::unknown)]
        $(#[$attribute])*
        pub enum $name { $($variants)* }

        impl $name {
            fn unknown(text: &str) -> $crate::Error {
                $crate::choice::unknown(text, <Self as strum::VariantNames>::VARIANTS)
            }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, to: S) -> std::result::Result<S::Ok, S::Error> {
                to.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(from: D) -> std::result::Result<Self, D::Error> {
                <String as serde::Deserialize>::deserialize(from)?.parse().map_err(serde::de::Error::custom)
            }
        }
    };
}
