//! Which options the user gave. A value cannot tell, since it may be the default.

use std::collections::HashMap;

use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};

/// The names of the options that were given. Under serde it sees those of the flattened
/// fields that come after it.
#[derive(Clone, Debug, Default)]
pub(super) struct Stated(Vec<String>);

impl Stated {
    pub(super) fn has(&self, name: &str) -> bool {
        self.0.iter().any(|given| given == name)
    }
}

impl<'de> Deserialize<'de> for Stated {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Ok(Self(HashMap::<String, IgnoredAny>::deserialize(from)?.into_keys().collect()))
    }
}

#[cfg(feature = "clap")]
mod arguments {
    use clap::parser::ValueSource;
    use clap::{ArgMatches, Args, Command, Error, FromArgMatches};

    use super::Stated;

    impl FromArgMatches for Stated {
        fn from_arg_matches(matches: &ArgMatches) -> Result<Self, Error> {
            let is_given = |id: &String| matches.value_source(id) == Some(ValueSource::CommandLine);
            Ok(Self(matches.ids().map(ToString::to_string).filter(is_given).collect()))
        }

        fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), Error> {
            self.0.extend(Self::from_arg_matches(matches)?.0);
            Ok(())
        }
    }

    impl Args for Stated {
        fn augment_args(command: Command) -> Command {
            command
        }

        fn augment_args_for_update(command: Command) -> Command {
            command
        }
    }
}
