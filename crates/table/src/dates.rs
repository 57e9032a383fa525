//! Putting rows in the order of their dates, however those are spelled.

use jiff::civil::DateTime;
use jiff::fmt::strtime::BrokenDownTime;

use crate::error::{quoted, refuse};
use crate::{Result, Table};

/// Spellings of a day, once punctuation has been turned into spaces.
const DAYS: [&str; 18] = [
    "%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%Y %b %d",
    "%Y%m%d", "%y %m %d", "%d %m %y", "%m %d %y", "%d %b %y", "%Y %m", "%m %Y", "%b %Y", "%B %Y",
    "%b %y",
];
const TIMES: [&str; 5] = ["", " %H:%M:%S", " %H:%M", " %I:%M:%S %p", " %I:%M %p"];
const WEEKDAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

fn formats() -> impl Iterator<Item = String> {
    TIMES.iter().flat_map(|time| DAYS.iter().map(move |day| format!("{day}{time}")))
}

/// The words and numbers of a date, without weekday, ordinal suffix, time zone or parts of a second.
fn simplified(text: &str) -> String {
    let text = text.to_lowercase();
    let zone = text
        .find(':')
        .and_then(|colon| text[colon..].find(['+', '-', 'z', '.', 'u']).map(|at| colon + at));
    let words =
        text[..zone.unwrap_or(text.len())].split(|c: char| !c.is_ascii_alphanumeric() && c != ':');
    let words = words.filter(|word| {
        !word.is_empty() && !WEEKDAYS.iter().any(|day| word.len() >= 3 && day.starts_with(word))
    });
    let plain = |word: &str| match word.starts_with(|c: char| c.is_ascii_digit()) {
        true => ["st", "nd", "rd", "th"]
            .iter()
            .find_map(|suffix| word.strip_suffix(suffix))
            .unwrap_or(word)
            .replace('t', " "),
        false => word.replace("sept", "sep").replace("sepember", "september"),
    };
    words.map(plain).collect::<Vec<_>>().join(" ")
}

fn parse(format: &str, text: &str) -> Option<DateTime> {
    // The parser lets a space match nothing, which would cut one number in two.
    if format.split(' ').count() != text.split(' ').count() {
        return None;
    }
    let mut parts = BrokenDownTime::parse(format, text).ok()?;
    if parts.day().is_none() {
        parts.set_day(Some(1)).ok()?;
    }
    parts.to_datetime().ok().filter(|date| date.year() >= 1000)
}

pub(crate) fn is_date(cell: &str) -> bool {
    if cell.bytes().filter(u8::is_ascii_digit).count() < 2 || cell.len() < 6 {
        return false;
    }
    let text = simplified(cell);
    text.contains(' ') && formats().any(|format| parse(&format, &text).is_some())
}

impl Table<'_> {
    /// Puts the rows in the order of their `dates`, oldest first, and says so if they moved.
    /// Plain numbers, such as years or timestamps, count as dates.
    pub fn sort_by_date(&mut self, dates: &[String], format: Option<&str>) -> Result<()> {
        let readings = self.readings(dates, format)?;
        // Where day and month could be swapped, a reading that leaves the file in order is the one.
        let in_order = |times: &&Vec<f64>| times.is_sorted() || times.iter().rev().is_sorted();
        let any_in_order = readings.iter().any(|times| in_order(&times));
        let mut orders =
            readings.iter().filter(|times| !any_in_order || in_order(times)).map(|times| {
                let mut order: Vec<usize> = (0..times.len()).collect();
                order.sort_by(|&a, &b| times[a].total_cmp(&times[b]));
                (order, times)
            });
        let Some((order, times)) = orders.next() else { return Ok(()) };
        if orders.any(|(other, _)| other != order) {
            refuse!(
                "{}: the date {} can be read in more than one way, which changes the order of the rows; give --date-format, such as %d/%m/%Y",
                self.row_name(0),
                quoted(&dates[0])
            );
        }
        if let Some(pair) = order.windows(2).find(|pair| dates[pair[0]] == dates[pair[1]]) {
            refuse!(
                "{} and {} have the same date; keep one row for each",
                self.row_name(pair[0]),
                self.row_name(pair[1])
            );
        }
        // Rows less than a second apart have equal times, and follow the direction of the rest.
        let order = if times.iter().rev().is_sorted() && !times.is_sorted() {
            (0..times.len()).rev().collect()
        } else {
            order
        };
        if !order.is_sorted() {
            self.notes.push("the rows were put in the order of their dates, oldest first".into());
            self.take_rows(&order);
        }
        Ok(())
    }

    /// The rows' times under each spelling that fits every date.
    fn readings(&self, dates: &[String], format: Option<&str>) -> Result<Vec<Vec<f64>>> {
        if let (None, Ok(numbers)) = (format, dates.iter().map(|date| date.parse()).collect()) {
            return Ok(vec![numbers]);
        }
        let (formats, texts): (Vec<String>, Vec<String>) = match format {
            Some(format) => (vec![format.into()], dates.to_vec()),
            None => (formats().collect(), dates.iter().map(|date| simplified(date)).collect()),
        };
        let (mut readings, mut furthest) = (Vec::new(), 0);
        for format in formats {
            let seconds = |text: &String| {
                Some(parse(&format, text)?.duration_since(DateTime::ZERO).as_secs_f64())
            };
            let times: Vec<f64> = texts.iter().map_while(seconds).collect();
            furthest = furthest.max(times.len());
            readings.extend((times.len() == texts.len()).then_some(times));
        }
        if readings.is_empty() {
            refuse!(
                "{}: {} is not a date spelled like the others; correct it, or give --date-format, such as %d/%m/%Y",
                self.row_name(furthest),
                quoted(&dates[furthest])
            );
        }
        Ok(readings)
    }
}
