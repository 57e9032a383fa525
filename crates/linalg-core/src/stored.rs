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

/// Implements serde for a type derived with `#[serde(remote = "Self")]`, calling its
/// `fn check(&self) -> Result<()>` after reading.
#[doc(hidden)]
#[macro_export]
macro_rules! checked_serde {
    ($type:ty) => {
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(
                &self,
                serializer: S,
            ) -> std::result::Result<S::Ok, S::Error> {
                <$type>::serialize(self, serializer)
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(
                deserializer: D,
            ) -> std::result::Result<Self, D::Error> {
                let value = <$type>::deserialize(deserializer)?;
                value.check().map_err(serde::de::Error::custom)?;
                Ok(value)
            }
        }
    };
}
