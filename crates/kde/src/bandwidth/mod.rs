//! Choosing the kernel's width.

mod cross_validation;
mod improved;
pub(crate) mod piles;
mod sheather_jones;

use std::fmt;
use std::str::FromStr;

use cairnstat_linalg_core::{Control, Error, Result, stats};
use serde::{Deserialize, Serialize};

use self::piles::{Excess, Piles};
use crate::gauss::cells::Cells;
use crate::gauss::pairs::PairSums;
use crate::gauss::require_bandwidth;
use crate::sample::order::Quantile;
use crate::sample::ties::Tie;
use crate::sample::{require_variation, rounding};
use crate::{DensityWarning, Sample};

/// How the bandwidth is chosen. A bandwidth is always the kernel's standard deviation, in the
/// data's units. As text a rule is `auto`, `silverman`, `scott`, `sj`, `sj-direct`, `isj`, `lscv`
/// or a number. One that has no usable solution falls back on Silverman's, with a warning.
///
/// Every rule but the formulas of Silverman and Scott sets aside the values that pile up far beyond
/// their neighbours, such as zeros and caps, and reports them in a [`DensityWarning::PiledUp`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
#[non_exhaustive]
pub enum Rule {
    /// The smaller of Sheather-Jones, which oversmooths short samples, and Silverman. Silverman
    /// alone where Sheather-Jones has no usable root.
    #[default]
    Auto,
    /// Silverman's (1986) rule of thumb, `0.9 min(sd, IQR / 1.34) n^(-1/5)`, as R's `bw.nrd0`.
    Silverman,
    /// Sheather and Jones's (1991) solve-the-equation plug-in, with R's constants, within 1e-6 of
    /// its all-pairs value. Of several roots it is the largest.
    SheatherJones,
    /// Their direct plug-in, R's `bw.SJ(method = "dpi")`.
    SheatherJonesDirect,
    /// The improved Sheather-Jones of Botev, Grotowski and Kroese (2010), for densities far from normal.
    ImprovedSheatherJones,
    /// Least-squares cross-validation (Rudemo, 1982; Bowman, 1984), which is unbiased but varies much
    /// from sample to sample.
    CrossValidation,
    /// Scott's (1992) normal reference, `1.06 min(sd, IQR / 1.34) n^(-1/5)`, as R's `bw.nrd`.
    Scott,
    /// This number.
    Fixed(f64),
}

const NAMES: [(&str, Rule); 7] = [
    ("auto", Rule::Auto),
    ("silverman", Rule::Silverman),
    ("scott", Rule::Scott),
    ("sj", Rule::SheatherJones),
    ("sj-direct", Rule::SheatherJonesDirect),
    ("isj", Rule::ImprovedSheatherJones),
    ("lscv", Rule::CrossValidation),
];

impl FromStr for Rule {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let named =
            NAMES.iter().find(|(name, _)| name.eq_ignore_ascii_case(text)).map(|&(_, rule)| rule);
        named.or_else(|| text.parse().ok().map(Self::Fixed)).ok_or_else(|| {
            let names = NAMES.map(|(name, _)| name).join(", ");
            Error::setting(
                "bandwidth",
                format!("\"{text}\" is not a rule"),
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
    pub warnings: Vec<DensityWarning>,
}

/// Values as the rules and the estimate see them: a sample, or a summary of one.
pub(crate) trait Source {
    fn size(&self) -> f64;
    fn range(&self) -> (f64, f64);
    fn spread(&self, control: &Control) -> Result<Spread>;
    /// Enough of the values, ascending, to show what they were rounded to.
    fn sorted_subsample(&self, control: &Control) -> Result<Vec<f64>>;
    /// The ties, ascending. Where finding them is costly, there are none unless a sorted subsample, large
    /// enough to show a tie with this `share` of the weight, `is_suspect`.
    fn ties(
        &self,
        share: f64,
        is_suspect: &dyn Fn(&[f64]) -> bool,
        control: &Control,
    ) -> Result<Vec<Tie>>;
    /// The values less the ascending `excess`.
    fn without(&self, excess: &[Excess]) -> Result<Box<dyn Source>>;
    /// The cells on the lattice with this exponent, or on the finest that there is.
    fn cells(&self, exponent: i32, control: &Control) -> Result<Cells>;
}

/// What the rules know of a sample besides its pair sums.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spread {
    size: f64,
    pub(crate) deviation: f64,
    interquartile_range: f64,
}

impl Spread {
    pub(crate) fn new(size: f64, deviation: f64, [low, high]: [Quantile; 2]) -> Self {
        let range = high.minus(low);
        let is_noise = stats::is_rounding_noise(range, high.base.abs());
        Self { size, deviation, interquartile_range: if is_noise { 0.0 } else { range } }
    }

    /// `min(sd, IQR / divisor)`, or the standard deviation alone if the quartiles are equal.
    pub(crate) fn robust(&self, divisor: f64) -> f64 {
        if self.interquartile_range > 0.0 {
            self.deviation.min(self.interquartile_range / divisor)
        } else {
            self.deviation
        }
    }

    fn silverman(&self) -> f64 {
        0.9 * self.robust(1.34) * self.size.powf(-0.2)
    }
}

/// The bandwidth that `rule` gives for `sample`.
///
/// Time and memory are linear in the values, apart from a sort if they have weights or seem to pile up.
/// The default is from Sheather and Jones (1991), "A reliable data-based bandwidth selection method for
/// kernel density estimation". [`Rule`] gives the other sources.
///
/// ```
/// use cairnstat_kde::{Rule, Sample, bandwidth};
///
/// let chosen = bandwidth(&Sample::new(&[0.0, 1.0])?, Rule::Silverman)?;
/// assert!((chosen.value - 0.292349).abs() < 1e-6);
/// # Ok::<(), cairnstat_kde::Error>(())
/// ```
///
/// # Errors
///
/// If a rule is given constant values or one row with all the weight, or the bandwidth is not from
/// 1e-300 to 1e300.
pub fn bandwidth(sample: &Sample, rule: Rule) -> Result<Bandwidth> {
    bandwidth_with(sample, rule, &Control::default())
}

/// [`bandwidth`] with progress and cancellation.
pub fn bandwidth_with(sample: &Sample, rule: Rule, control: &Control) -> Result<Bandwidth> {
    Ok(choose(sample, rule, control)?.0)
}

/// The bandwidth, and the finest cells that were made on the way.
pub(crate) fn choose(
    source: &dyn Source,
    rule: Rule,
    control: &Control,
) -> Result<(Bandwidth, Option<Cells>)> {
    if let Rule::Fixed(value) = rule {
        return Ok((chosen(value, rule)?, None));
    }
    let no_rule = |error: Error| error.with_remedy("give `bandwidth` as a number");
    require_variation(source.range(), "no rule can choose a bandwidth").map_err(no_rule)?;
    if source.size() < 1.0 + 1e-6 {
        return Err(no_rule(Error::setting(
            "weights",
            "one row has all the weight, so no rule can choose a bandwidth",
            "",
        )));
    }
    let spread = source.spread(control)?;
    let is_formula = matches!(rule, Rule::Silverman | Rule::Scott);
    let piles = if is_formula { None } else { Piles::of(source, &spread, control)? };
    let Some(piles) = piles else {
        return apply(rule, source, &spread, None, control);
    };
    let mut bandwidth = match &piles.rest {
        Some(rest) => apply(rule, &**rest, &rest.spread(control)?, Some(&piles), control)?.0,
        None => fallback(rule, &spread)?,
    };
    // A rule that fell back for want of other values has named the ties already.
    if piles.rest.is_some() || bandwidth.warnings.is_empty() {
        bandwidth.warnings.insert(0, piles.warning(None));
    }
    Ok((bandwidth, None))
}

fn chosen(value: f64, rule: Rule) -> Result<Bandwidth> {
    require_bandwidth(value).map(|()| Bandwidth { value, rule, warnings: Vec::new() })
}

/// Silverman's bandwidth, in place of the one that was `asked` for.
fn fallback(asked: Rule, spread: &Spread) -> Result<Bandwidth> {
    let mut silverman = chosen(spread.silverman(), Rule::Silverman)?;
    if asked != Rule::Auto {
        silverman.warnings.push(DensityWarning::FellBackToSilverman { asked });
    }
    Ok(silverman)
}

/// [`choose`] for values that have no piles, or from which these `piles` were taken.
fn apply(
    rule: Rule,
    source: &dyn Source,
    spread: &Spread,
    piles: Option<&Piles>,
    control: &Control,
) -> Result<(Bandwidth, Option<Cells>)> {
    let silverman = chosen(spread.silverman(), Rule::Silverman)?;
    let solve = match rule {
        Rule::Silverman | Rule::Fixed(_) => return Ok((silverman, None)),
        Rule::Scott => return Ok((chosen(silverman.value * 1.06 / 0.9, rule)?, None)),
        Rule::Auto | Rule::SheatherJones => sheather_jones::solve,
        Rule::SheatherJonesDirect => sheather_jones::direct,
        Rule::ImprovedSheatherJones => improved::solve,
        Rule::CrossValidation => cross_validation::solve,
    };
    let cells = |exponent| source.cells(exponent, control);
    // A guess a little under Silverman's. Too wide a one costs a second pass, and too narrow more cells.
    let mut pairs = PairSums::new(&cells, source.size(), 0.7 * silverman.value, control);
    let sorted = source.sorted_subsample(control)?;
    let step = rounding::step(&sorted, spread.interquartile_range);
    // A bandwidth under half the rounding step would draw the rounding.
    let floor = piles.map_or(step, |piles| step.max(piles.step(&sorted))) / 2.0;
    // With half the values or more equal, every rule would chase that spike.
    let solution = if spread.interquartile_range > 0.0 {
        solve(spread, floor.max(1e-290), &mut pairs)?
    } else {
        None
    };
    let bandwidth = match (solution, rule) {
        (Some(value), Rule::Auto) if value < silverman.value => chosen(value, Rule::SheatherJones)?,
        (_, Rule::Auto) => silverman,
        (Some(value), _) => chosen(value, rule)?,
        (None, _) => fallback(rule, spread)?,
    };
    Ok((bandwidth, pairs.into_finest()))
}
