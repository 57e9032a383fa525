//! Any analysis with its options, for tests that try them all.

use cairnstat_analysis::table::Sheet;
use cairnstat_analysis::*;

#[derive(Clone, Debug)]
pub enum Job {
    Cluster(Box<ClusterOptions>),
    Hrp(Box<PortfolioOptions>),
    Kde(Box<KdeOptions>),
    Mds(Box<MdsOptions>),
    Asymmetric(Box<AsymmetricOptions>),
}

/// A job of this kind, with these fields of its default options set.
macro_rules! job {
    ($kind:ident $(, $($field:ident).+ = $value:expr)*) => {{
        #[allow(unused_mut)]
        let mut job = $crate::common::Job::$kind(Default::default());
        $(if let $crate::common::Job::$kind(options) = &mut job {
            options.$($field).+ = $value;
        })*
        job
    }};
}
pub(crate) use job;

/// What is done with a report of any kind.
pub trait Use {
    fn report<R: Report + serde::de::DeserializeOwned>(report: &R) -> Result<()>;
}

impl Job {
    pub fn run<U: Use>(&self, sheet: Sheet, control: &Control) -> Result<()> {
        match self {
            Self::Cluster(options) => U::report(&cluster(sheet, options, control)?),
            Self::Hrp(options) => U::report(&hrp(sheet, options, control)?),
            Self::Kde(options) => match kde(sheet, options, control)? {
                KdeReport::Single(report) => U::report(&*report),
                KdeReport::Joint(report) => U::report(&*report),
            },
            Self::Mds(options) => U::report(&mds(sheet, options, control)?),
            Self::Asymmetric(options) => U::report(&asymmetric(sheet, options, control)?),
        }
    }
}

pub fn names<const N: usize>(names: [&str; N]) -> Vec<String> {
    names.map(String::from).into()
}
