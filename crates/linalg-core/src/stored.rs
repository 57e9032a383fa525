//! What stored results share: a format version, and a check when they are read back.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The version of a stored format. It is written as the number `N`, and reads no other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FormatVersion<const N: u32>;

impl<const N: u32> Serialize for FormatVersion<N> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u32(N)
    }
}

impl<'de, const N: u32> Deserialize<'de> for FormatVersion<N> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match u32::deserialize(deserializer)? {
            found if found == N => Ok(Self),
            found => Err(D::Error::custom(format!(
                "the format version is {found}, and this release reads {N}; upgrade cairnstat"
            ))),
        }
    }
}

/// Fails, naming `rule`, unless a stored result keeps it.
pub fn require(holds: bool, rule: &str) -> crate::Result<()> {
    if holds {
        return Ok(());
    }
    Err(crate::Error::shape(format!("the stored result is damaged: {rule}"), "compute it again"))
}

/// Declares a stored struct, whose `fn check(&self) -> Result<()>` runs whenever serde reads one.
#[doc(hidden)]
#[macro_export]
macro_rules! checked_serde {
    (
        $(#[$attribute:meta])*
        pub struct $name:ident $(<$life:lifetime>)? {
            $($(#[$field_attribute:meta])* $visibility:vis $field:ident: $type:ty,)*
        }
    ) => {
        #[derive(serde::Serialize)]
        $(#[$attribute])*
        pub struct $name $(<$life>)? {
            $($(#[$field_attribute])* $visibility $field: $type,)*
        }

        impl<'de $(, $life)?> serde::Deserialize<'de> for $name $(<$life>)? {
            fn deserialize<D: serde::Deserializer<'de>>(from: D) -> std::result::Result<Self, D::Error> {
                // A twin that no caller can name, so nothing is read unchecked.
                #[derive(serde::Deserialize)]
                struct $name $(<$life>)? {
                    $($(#[$field_attribute])* $field: $type,)*
                }
                let unchecked = <$name as serde::Deserialize>::deserialize(from)?;
                let value = Self { $($field: unchecked.$field,)* };
                value.check().map_err(serde::de::Error::custom)?;
                Ok(value)
            }
        }
    };
}
