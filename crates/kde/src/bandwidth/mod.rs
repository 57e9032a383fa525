//! Choosing the kernel's width.

mod sheather_jones;

use std::fmt;
use std::str::FromStr;

use cairnstat_linalg_core::{Control, Error, Result};
use serde::{Deserialize, Serialize};

use crate::gauss::cells::Cells;
use crate::gauss::pairs::PairSums;
use crate::gauss::require_bandwidth;
use crate::{Sample, Warning};

/// How the bandwidth is chosen. A bandwidth is always the kernel's standard deviation, in the
/// data's units. As text a rule is its lower-case name, `sj` for Sheather-Jones, or a number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
#[non_exhaustive]
pub enum Rule {
    /// The smaller of Sheather-Jones, which oversmooths short samples, and Silverman. Silverman
    /// alone where Sheather-Jones has no usable root.
    #[default]
    Auto,
    /// `0.9 min(sd, IQR / 1.34) n^(-1/5)`, as R's `bw.nrd0`.
    Silverman,
    /// Sheather and Jones's (1991) solve-the-equation plug-in, with R's constants, within 1e-6 of
    /// its all-pairs value. Of several roots it is the largest.
    SheatherJones,
    /// This number.
    Fixed(f64),
}

const NAMES: [(&str, Rule); 3] =
    [("auto", Rule::Auto), ("silverman", Rule::Silverman), ("sj", Rule::SheatherJones)];

impl FromStr for Rule {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let named =
            NAMES.iter().find(|(name, _)| name.eq_ignore_ascii_case(text)).map(|&(_, rule)| rule);
        named.or_else(|| text.parse().ok().map(Self::Fixed)).ok_or_else(|| {
            let names = NAMES.map(|(name, _)| name).join(", ");
            Error::setting(
                "bandwidth",
                format!("`{text}` is not a rule"),
                format!("use {names} or a number"),
            )
        })
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fixed(width) => width.fmt(f),
            named => f.write_str(
                NAMES.iter().find(|(_, rule)| rule == named).map_or("", |(name, _)| name),
            ),
        }
    }
}

impl From<Rule> for String {
    fn from(rule: Rule) -> Self {
        rule.to_string()
    }
}

impl TryFrom<String> for Rule {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

/// A chosen bandwidth.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Bandwidth {
    /// The kernel's standard deviation.
    pub value: f64,
    /// The rule that gave it. It is never [`Rule::Auto`].
    pub rule: Rule,
    /// What the user should know.
    pub warnings: Vec<Warning>,
}

/// What the rules know of a sample besides its pair sums.
#[derive(Clone, Copy, Debug)]
struct Spread {
    size: f64,
    deviation: f64,
    interquartile_range: f64,
}

impl Spread {
    fn silverman(&self) -> f64 {
        let robust = self.interquartile_range / 1.34;
        0.9 * if robust > 0.0 { self.deviation.min(robust) } else { self.deviation }
            * self.size.powf(-0.2)
    }
}

/// The bandwidth that `rule` gives for `sample`, in linear time.
///
/// ```
/// use cairnstat_kde::{Rule, Sample, bandwidth};
///
/// let chosen = bandwidth(&Sample::new(&[0.0, 1.0])?, Rule::Silverman)?;
/// assert!((chosen.value - 0.292349).abs() < 1e-6);
/// # Ok::<(), cairnstat_kde::Error>(())
/// ```
pub fn bandwidth(sample: &Sample, rule: Rule) -> Result<Bandwidth> {
    bandwidth_with(sample, rule, &Control::default())
}

/// [`bandwidth`] with progress and cancellation.
pub fn bandwidth_with(sample: &Sample, rule: Rule, control: &Control) -> Result<Bandwidth> {
    let chosen = |value, rule| Bandwidth { value, rule, warnings: Vec::new() };
    if let Rule::Fixed(value) = rule {
        return require_bandwidth(value).map(|()| chosen(value, rule));
    }
    let no_rule = |error: Error| error.with_remedy("give `bandwidth` as a number");
    sample.require_variation("no rule can choose a bandwidth").map_err(no_rule)?;
    let spread = Spread {
        size: sample.values().len() as f64,
        deviation: sample.mean_and_deviation().1,
        interquartile_range: sample.interquartile_range(),
    };
    let silverman = chosen(spread.silverman(), Rule::Silverman);
    if rule == Rule::Silverman {
        return Ok(silverman);
    }
    let cells = |exponent| Cells::new(sample.values(), None, exponent, control);
    let mut pairs = PairSums::new(&cells, silverman.value / 2.0, control);
    let floor = sample.rounding_step(spread.interquartile_range) / 2.0;
    Ok(match sheather_jones::solve(&spread, floor, &mut pairs)? {
        Some(value) if rule != Rule::Auto || value < silverman.value => {
            chosen(value, Rule::SheatherJones)
        }
        None if rule != Rule::Auto => {
            Bandwidth { warnings: vec![Warning::FellBackToSilverman { asked: rule }], ..silverman }
        }
        _ => silverman,
    })
}
