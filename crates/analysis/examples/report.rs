//! Altitudes from walking times, with the summary that the command line would print.

use cairnstat_analysis::{AsymmetricOptions, Control, Report, Result, asymmetric};
use cairnstat_table::{ReadOptions, Sheet};

fn main() -> Result<()> {
    let minutes = "from,valley,hut,summit\nvalley,0,60,150\nhut,40,0,90\nsummit,95,55,0\n";
    let sheet = Sheet::from_reader(minutes.as_bytes(), &ReadOptions::default())?;
    let report = asymmetric(sheet, &AsymmetricOptions::default(), &Control::default())?;
    println!("{}", report.summary().lines.join("\n"));
    print!("{}", String::from_utf8_lossy(&report.rows().to_csv()));
    Ok(())
}
