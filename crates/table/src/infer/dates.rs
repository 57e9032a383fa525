//! Dates: every way in which a column can be read, and the one that its order bears out.

use jiff::civil::{Date, DateTime, Time};
use jiff::fmt::strtime::BrokenDownTime;

use self::Part::{Day, Month, Year};
use crate::error::{problem, quoted};
use crate::{Error, Result, Table, Warning, WarningKind, cell};

const SECOND: i128 = 1_000_000_000;
const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
/// Hours ahead of UTC. A file keeps to one place, so what counts is the change between its seasons.
const ZONES: [(&str, i32); 9] = [
    ("z utc gmt wet", 0),
    ("bst cet west", 1),
    ("cest eet", 2),
    ("eest", 3),
    ("kst jst", 9),
    ("edt", -4),
    ("est cdt", -5),
    ("cst mdt", -6),
    ("mst pdt", -7),
];

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Year,
    Month,
    Day,
}

/// The orders in which a date's parts are written.
const ORDERS: [&[Part]; 6] = [
    &[Year, Month, Day],
    &[Day, Month, Year],
    &[Month, Day, Year],
    &[Year, Month],
    &[Month, Year],
    &[Year],
];

/// A date as it is written, before its parts are told apart.
#[derive(Default)]
struct Written {
    /// Each run of digits, or for a month's name or a quarter the month's number.
    pieces: Vec<Piece>,
    /// The time of day in UTC, in nanoseconds.
    time: Option<i128>,
}

enum Piece {
    Digits(String),
    Month(i8),
}

impl Written {
    fn new(text: &str) -> Option<Self> {
        let text = text.to_lowercase().replace("a.m.", "am").replace("p.m.", "pm");
        let (day, clock) = match text.find(':') {
            Some(colon) => {
                text.split_at(text[..colon].trim_end_matches(|c: char| c.is_ascii_digit()).len())
            }
            None => (&*text, ""),
        };
        let mut written = Self::default();
        let mut is_afternoon = None;
        let mut tokens = tokens(day).peekable();
        while let Some(token) = tokens.next() {
            let starts = |name: &&str| token.len() >= 3 && name.starts_with(token);
            match token {
                _ if cell::is_whole(token) => written.pieces.push(Piece::Digits(token.into())),
                "q" => {
                    let quarter: i8 =
                        tokens.next()?.parse().ok().filter(|k| (1..=4).contains(k))?;
                    written.pieces.push(Piece::Month(3 * quarter - 2));
                }
                "오전" | "上午" | "午前" | "오후" | "下午" | "午後" => {
                    is_afternoon = Some(["오후", "下午", "午後"].contains(&token))
                }
                "t" | "m" | "st" | "nd" | "rd" | "th" | "of" | "at" | "년" | "월" | "일" | "年"
                | "月" | "日" => {}
                _ if WEEKDAYS.iter().any(starts) => {}
                _ => written.pieces.push(Piece::Month(MONTHS.iter().position(starts)? as i8 + 1)),
            }
        }
        if !clock.is_empty() {
            written.time = Some(time_of_day(clock, is_afternoon)?);
        }
        Some(written)
    }

    /// The year, its number of digits, the month and the day, if the parts can be in this `order`.
    fn parts(&self, order: &[Part]) -> Option<(i16, usize, i8, i8)> {
        let (mut year, mut month, mut day) = ("", 1, 1);
        let mut take = |part: Part, digits| {
            match part {
                Year => year = digits,
                Month => month = str::parse(digits).ok().filter(|_| str::len(digits) <= 2)?,
                Day => day = str::parse(digits).ok().filter(|_| str::len(digits) <= 2)?,
            }
            Some(())
        };
        let mut named_month = None;
        match &self.pieces[..] {
            [Piece::Digits(all)] if order.len() > 1 => {
                // Two digits for each part, and the rest for the year.
                let year_digits = all
                    .len()
                    .checked_sub(2 * order.len() - 2)
                    .filter(|&count| count == 4 || (count == 2 && order.len() == 3))?;
                let mut rest = all.as_str();
                for &part in order {
                    let digits;
                    (digits, rest) = rest.split_at(if part == Year { year_digits } else { 2 });
                    take(part, digits)?;
                }
            }
            pieces if pieces.len() == order.len() => {
                for (&part, piece) in order.iter().zip(pieces) {
                    match piece {
                        Piece::Digits(digits) => take(part, digits)?,
                        Piece::Month(number) => {
                            named_month = Some((part == Month).then_some(*number)?)
                        }
                    }
                }
            }
            _ => return None,
        }
        let is_year = match year.len() {
            4 => ("1500".."2300").contains(&year),
            2 => order.len() == 3 || named_month.is_some(),
            _ => false,
        };
        is_year.then(|| (year.parse().unwrap_or(0), year.len(), named_month.unwrap_or(month), day))
    }

    fn is_in(&self, order: &[Part]) -> bool {
        self.parts(order).is_some_and(|(year, digits, month, day)| {
            Date::new(if digits == 2 { 2000 + year } else { year }, month, day).is_ok()
        })
    }
}

/// The runs of digits and of letters.
fn tokens(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|c: char| !c.is_alphanumeric());
        let is_digits = rest.chars().next()?.is_ascii_digit();
        let token;
        (token, rest) = rest.split_at(
            rest.find(|c: char| !c.is_alphanumeric() || c.is_ascii_digit() != is_digits)
                .unwrap_or(rest.len()),
        );
        Some(token)
    })
}

/// From such as `5:45:00.25 pm` or `02:58+01:00`.
fn time_of_day(clock: &str, mut is_afternoon: Option<bool>) -> Option<i128> {
    let end =
        clock.find(|c: char| !c.is_ascii_digit() && !":.,".contains(c)).unwrap_or(clock.len());
    let (digits, rest) = clock.split_at(end);
    let (whole, fraction) = digits.split_once(['.', ',']).unwrap_or((digits, ""));
    let numbers: Vec<i32> =
        whole.split(':').map(|number| number.parse().ok()).collect::<Option<_>>()?;
    let (&[mut hours, minutes] | &[mut hours, minutes, _]) = &numbers[..] else { return None };
    let seconds = numbers.get(2).copied().unwrap_or(0);
    // A zone's name in brackets only repeats the offset.
    let rest = rest.split(['[', '(']).next()?;
    let (words, offset) = rest.split_at(rest.find(['+', '-']).unwrap_or(rest.len()));
    let mut ahead = 0;
    for word in tokens(words) {
        match word {
            "am" | "pm" => is_afternoon = Some(word == "pm"),
            "pst" => ahead = -8 * 60,
            _ => {
                ahead = 60 * ZONES.iter().find(|(names, _)| super::names::is_among(word, names))?.1
            }
        }
    }
    if let Some(digits) = offset.get(1..).and_then(|rest| rest.split_whitespace().next()) {
        let number = i32::from(digits.replace(':', "").parse::<u16>().ok()?);
        let minutes = if digits.len() > 2 { number / 100 * 60 + number % 100 } else { 60 * number };
        ahead = if offset.starts_with('-') { -minutes } else { minutes };
    }
    if hours > 24 || minutes > 59 || seconds > 60 {
        return None;
    }
    if let Some(is_afternoon) = is_afternoon.filter(|_| hours <= 12) {
        hours = hours % 12 + 12 * i32::from(is_afternoon);
    }
    let nanoseconds: i128 = format!("{fraction:0<9}").get(..9)?.parse().ok()?;
    Some(i128::from(((hours * 60 + minutes) - ahead) * 60 + seconds) * SECOND + nanoseconds)
}

/// Nanoseconds from 1970 to the start of `day`.
fn start_of(day: Date) -> i128 {
    day.duration_since(Date::constant(1970, 1, 1)).as_nanos()
}

/// Nanoseconds from 1970 to `moment`.
pub(crate) fn nanoseconds(moment: DateTime) -> i128 {
    moment.duration_since(DateTime::constant(1970, 1, 1, 0, 0, 0, 0)).as_nanos()
}

/// A typed date as a label, with its time of day unless that is midnight.
pub(crate) fn spelled(nanoseconds: i128) -> String {
    let moment = jiff::Timestamp::from_nanosecond(nanoseconds)
        .map(|moment| jiff::tz::Offset::UTC.to_datetime(moment));
    match moment {
        Ok(moment) if moment.time() == Time::midnight() => moment.date().to_string(),
        Ok(moment) => format!("{} {}", moment.date(), moment.time()),
        Err(_) => nanoseconds.to_string(),
    }
}

/// Whether `cell` is a date under some reading, and not a number.
pub(super) fn is_date(cell: &str) -> bool {
    cell.len() >= 6
        && cell.bytes().filter(u8::is_ascii_digit).count() >= 2
        && !cell::is_number(cell)
        && Written::new(cell).is_some_and(|written| {
            let is_code = written.pieces.len() == 1 && written.time.is_none();
            !is_code && ORDERS.iter().any(|order| written.is_in(order))
        })
}

/// Whether `cell` is a day such as 20240131, which few amounts are.
pub(super) fn is_compact_day(cell: &str) -> bool {
    cell.len() == 8
        && cell::is_whole(cell)
        && ("18".."22").contains(&cell)
        && Written::new(cell).is_some_and(|written| written.is_in(ORDERS[0]))
}

/// Whether all of `cells` are dates under one reading. Unless a column `is_timely` by its name, the
/// year must come first and in full, since codes and row numbers can pass for the other spellings.
pub(super) fn are_readable(cells: &[String], is_timely: bool) -> bool {
    let has_year_first =
        |cell: &String| ("1800".."2200").contains(&cell.as_str()) && cell.len() >= 4;
    let found = readings(cells);
    !cells.is_empty()
        && found.iter().any(|reading| {
            reading.times.len() == cells.len()
                && (is_timely
                    || (reading.spelling.starts_with("year") && cells.iter().all(has_year_first)))
        })
}

/// Whether `format` spells `text`.
pub(crate) fn is_spelled(format: &str, text: &str) -> bool {
    parse(format, text).is_some()
}

/// One way to read a column, as far as it goes.
struct Reading {
    spelling: String,
    /// What `date_format` would take it.
    format: String,
    times: Vec<i128>,
}

fn readings(texts: &[String]) -> Vec<Reading> {
    let written: Vec<Written> = texts.iter().map_while(|text| Written::new(text)).collect();
    let by_order = |order: &&[Part]| {
        let parts: Vec<_> = written.iter().map_while(|each| each.parts(order)).collect();
        let century = centuries(parts.iter().filter(|part| part.1 == 2).map(|part| part.0));
        let time = |(&(year, digits, month, day), written): (&(i16, usize, i8, i8), &Written)| {
            let day = Date::new(if digits == 2 { century(year) } else { year }, month, day).ok()?;
            Some(start_of(day) + written.time.unwrap_or(0))
        };
        let name = |part: &Part| ["year", "month", "day"][*part as usize];
        Reading {
            spelling: Vec::from_iter(order.iter().map(name)).join(" "),
            format: texts.first().map_or(String::new(), |first| format_of(first, order)),
            times: parts.iter().zip(&written).map_while(time).collect(),
        }
    };
    let mut readings: Vec<Reading> = ORDERS.iter().map(by_order).collect();
    // Counts of time rise with it, whatever their unit: a spreadsheet's days, or Unix time.
    let count = |text: &String| {
        let number: f64 = text.parse().ok()?;
        let is_count = (1e4..1e5).contains(&number) || (number >= 1e8 && cell::is_whole(text));
        is_count.then(|| {
            text.parse().map_or((number * 1e9) as i128, |whole: i64| i128::from(whole) * SECOND)
        })
    };
    if readings.iter().all(|reading| reading.times.len() < texts.len()) {
        let times = texts.iter().map_while(count).collect();
        readings.push(Reading {
            spelling: "as a count of time".into(),
            format: "%s".into(),
            times,
        });
    }
    readings
}

/// What puts two-digit `years` in full, so that they lie as close together as they can.
fn centuries(years: impl Iterator<Item = i16>) -> impl Fn(i16) -> i16 {
    let mut years: Vec<i16> = years.collect();
    years.sort_unstable();
    years.dedup();
    let before = years.last().map(|last| last - 100).into_iter().chain(years.iter().copied());
    let earliest = before
        .zip(years.iter().copied())
        .max_by_key(|(before, year)| year - before)
        .map_or(0, |(_, year)| year);
    let wraps = years.first().is_some_and(|&first| first < earliest);
    move |year| {
        if year >= earliest && (wraps || earliest >= 50) { 1900 + year } else { 2000 + year }
    }
}

/// The `date_format` that reads `text` in this `order`, and lets its time of day be read as usual.
fn format_of(text: &str, order: &[Part]) -> String {
    let day = day_part(text);
    let runs: Vec<&str> = tokens(day).collect();
    let code = |part: &Part, token: &str| match part {
        Year if token.len() == 2 || (runs.len() == 1 && token.len() == 2 * order.len()) => "%y",
        Year => "%Y",
        Month if cell::is_whole(token) => "%m",
        Month => "%b",
        Day => "%d",
    };
    if let [all] = runs[..] {
        return order.iter().map(|part| code(part, all)).collect();
    }
    let (mut format, mut rest) = (String::new(), day);
    let is_part = |token: &&&str| {
        cell::is_whole(token)
            || (token.len() == 3
                && MONTHS.iter().any(|name| name.starts_with(&token.to_lowercase())))
    };
    for (part, token) in order.iter().zip(runs.iter().filter(is_part)) {
        let (before, after) = rest.split_once(token).unwrap_or_default();
        format += before;
        format += code(part, token);
        rest = after;
    }
    format + rest
}

/// `text` up to its time of day.
fn day_part(text: &str) -> &str {
    let Some(colon) = text.find(':') else { return text };
    text[..colon].trim_end_matches(|c: char| c.is_ascii_digit()).trim_end_matches([' ', 'T'])
}

/// The day, and the time of day in UTC. A `format` that has no time leaves that to the usual rules.
fn parse(format: &str, text: &str) -> Option<(Date, i128)> {
    let (mut parts, clock) = match BrokenDownTime::parse(format, text) {
        Ok(parts) => (parts, None),
        Err(_) => {
            (BrokenDownTime::parse(format, day_part(text)).ok()?, Some(Written::new(text)?.time?))
        }
    };
    if let Some(moment) = parts.timestamp() {
        return Some((Date::constant(1970, 1, 1), moment.as_nanosecond()));
    }
    if parts.day().is_none() && parts.to_date().is_err() {
        parts.set_month(parts.month().or(Some(1))).ok()?;
        parts.set_day(Some(1)).ok()?;
    }
    let moment = parts.to_datetime().ok().filter(|moment| moment.year() >= 1000)?;
    let ahead = parts.offset().map_or(0, |offset| i128::from(offset.seconds()) * SECOND);
    let time = moment.time().duration_since(Time::midnight()).as_nanos() - ahead;
    Some((moment.date(), clock.unwrap_or(time)))
}

fn stated_reading(format: &str, texts: &[String]) -> Reading {
    let parsed: Vec<(Date, i128)> = texts.iter().map_while(|text| parse(format, text)).collect();
    let is_short = format.contains("%y") || format.contains("%D");
    let century = centuries(parsed.iter().map(|(day, _)| day.year() % 100));
    let time = |&(day, time): &(Date, i128)| {
        let year = if is_short { century(day.year() % 100) } else { day.year() };
        Some(start_of(day.with().year(year).build().ok()?) + time)
    };
    Reading {
        spelling: format.into(),
        format: format.into(),
        times: parsed.iter().map_while(time).collect(),
    }
}

/// The rows' times from the `texts` of their dates, and how those are spelled. `None` if they are no
/// dates, but numbers that rise, as periods do.
fn read(
    texts: &[String],
    format: Option<&str>,
    table: &Table,
) -> Result<Option<(Vec<i128>, String)>> {
    let all = format.map_or_else(|| readings(texts), |format| vec![stated_reading(format, texts)]);
    let furthest = all.iter().map(|reading| reading.times.len()).max().unwrap_or(0);
    if furthest < texts.len() {
        let numbers: Option<Vec<f64>> = texts.iter().map(|text| cell::any_number(text)).collect();
        if format.is_none() && numbers.is_some_and(|numbers| numbers.is_sorted_by(|a, b| a < b)) {
            return Ok(None);
        }
        let spelled = match format {
            Some(format) => format!("spelled {format}"),
            None if furthest == 0 => {
                "in a known spelling, so the order of the rows is not known".into()
            }
            None => "spelled like those above".into(),
        };
        let problem = problem!("{} is not a date {spelled}", quoted(&texts[furthest]))
            .at(table.row_name(furthest));
        let advice =
            if furthest == 0 { "state the spelling with `date_format`" } else { "correct it" };
        return Err(problem.mend(advice).way("date_format", ["none"]));
    }
    let mut whole: Vec<Reading> =
        all.into_iter().filter(|reading| reading.times.len() == texts.len()).collect();
    let runs_one_way =
        |reading: &Reading| reading.times.is_sorted() || reading.times.iter().rev().is_sorted();
    if whole.iter().any(runs_one_way) {
        whole.retain(runs_one_way);
    }
    let first = order(&whole[0].times);
    if whole[1..].iter().any(|other| order(&other.times) != first) {
        let problem = problem!(
            "the date {} can be read in several ways, which give the rows different orders",
            quoted(&texts[0])
        )
        .at(table.row_name(0));
        return Err(whole.iter().fold(problem, |problem: Error, reading| {
            problem.way("date_format", [&reading.format])
        }));
    }
    // Of readings that agree, name the likeliest: that whose dates lie closest together.
    let span = |reading: &Reading| reading.times[first[first.len() - 1]] - reading.times[first[0]];
    Ok(whole.into_iter().min_by_key(span).map(|reading| (reading.times, reading.spelling)))
}

/// The rows, oldest first.
fn order(times: &[i128]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..times.len()).collect();
    order.sort_by_key(|&row| times[row]);
    order
}

impl Table<'_> {
    /// Puts the rows in the order of the dates in the last columns of text, which have these `names`.
    /// If a date repeats, the table may be read `as_long`.
    pub(crate) fn sort_by_date(
        &mut self,
        names: Vec<String>,
        format: Option<&str>,
        as_long: Option<[String; 3]>,
    ) -> Result<()> {
        let parts = self.texts.split_off(self.texts.len() - names.len());
        let join = |mut all: Vec<String>, more: Vec<String>| {
            all.iter_mut().zip(more).for_each(|(all, more)| *all += &format!(" {more}"));
            all
        };
        let texts = parts.into_iter().reduce(join).unwrap_or_default();
        if let Some(row) = texts.iter().position(String::is_empty) {
            return Err(Error::new("the date is missing")
                .at(self.row_name(row))
                .mend("fill it in, or remove the row"));
        }
        let mut times = std::mem::take(&mut self.times);
        if times.len() < texts.len() {
            let Some((found, spelling)) = read(&texts, format, self)? else { return Ok(()) };
            (times, self.read.date_spelling) = (found, Some(spelling));
        }
        let order = order(&times);
        if let Some(pair) = order.windows(2).find(|pair| times[pair[0]] == times[pair[1]]) {
            let problem = problem!(
                "{} and {} have the same date",
                self.row_name(pair[0]),
                self.row_name(pair[1])
            );
            let problem = problem.mend("keep one row for each");
            return Err(match as_long {
                Some(names) => problem.way("long", names),
                None => problem.way("date_format", ["none"]),
            });
        }
        self.read.dates = names;
        if !order.is_sorted() {
            let note = "the rows were put in the order of their dates, oldest first";
            self.notes.push(Warning::new(WarningKind::Reading, note));
            self.take_rows(&order);
        }
        Ok(())
    }
}
