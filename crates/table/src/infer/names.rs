//! What the name of a column says of it.

/// Things that are numbered, and never measured.
const THINGS: &str = "sample site plot subject patient participant respondent station quadrat \
    transect specimen individual gene otu obs observation row rownames case record";
/// Words that make a key of what goes before them.
const KEYS: &str = "id ids name label key 번호";
/// The same, but each can also end the name of an amount.
const NUMBERS: &str = "no nr num number code index";
/// The parts of a date, from the greatest.
pub(super) const CALENDAR: [&str; 7] = [
    "year yr yyyy 년 연도 년도",
    "quarter qtr 분기",
    "month mon 월",
    "week",
    "day 일",
    "time 시간 시각",
    "hour minute weekday period yearmonth yyyymm",
];
const DATES: &str = "date dates datetime timestamp yyyymmdd datum fecha 날짜 일자 일시 기준일";

/// The words of `name` in lower case, split at punctuation and as in `SampleID`.
pub(super) fn words(name: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut before = ' ';
    for c in name.chars() {
        let starts = !before.is_alphanumeric()
            || (c.is_uppercase() && before.is_lowercase())
            || c.is_ascii_digit() != before.is_ascii_digit();
        if c.is_alphanumeric() {
            words.extend(starts.then(String::new));
            words.last_mut().into_iter().for_each(|word| word.extend(c.to_lowercase()));
        }
        before = c;
    }
    words
}

pub(super) fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|each| each == word)
}

/// How surely a name is that of a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Key {
    /// Whatever the column holds: `id`, `gene_id`, `SampleID`, `name`.
    Always,
    /// If it holds whole numbers: `plot`, `Sample No`.
    IfWhole,
    /// If those also all differ: `code`, `index`.
    IfDistinct,
}

pub(super) fn key(name: &str) -> Option<Key> {
    if !name.contains(char::is_alphabetic) {
        return None;
    }
    let words = words(name);
    let is_thing = |word: &str| is_among(word, THINGS);
    match &Vec::from_iter(words.iter().map(String::as_str))[..] {
        _ if is_of_index(name) => Some(Key::Always),
        [.., last] if is_among(last, KEYS) => Some(Key::Always),
        [word] if word.strip_suffix("id").is_some_and(is_thing) => Some(Key::Always),
        [thing] if is_thing(thing) => Some(Key::IfWhole),
        [thing, number] if is_thing(thing) && is_among(number, NUMBERS) => Some(Key::IfWhole),
        [.., last] if is_among(last, NUMBERS) => Some(Key::IfDistinct),
        _ => None,
    }
}

/// Whether it is what pandas, polars, Arrow or readr call an index that has become a column.
pub(super) fn is_of_index(name: &str) -> bool {
    ["", "Unnamed: 0", "__index_level_0__", "...1"].contains(&name)
}

/// Whether it surely names dates, as `trade_date` does.
pub(super) fn is_of_dates(name: &str) -> bool {
    words(name).last().is_some_and(|last| {
        is_among(last, DATES) || ["datadate", "caldt", "tradedate"].contains(&&**last)
    })
}

/// The position in [`CALENDAR`] of the part of a date that it names.
pub(super) fn calendar_part(name: &str) -> Option<usize> {
    let name = name.to_lowercase();
    CALENDAR.iter().position(|names| is_among(&name, names))
}

/// The field of a quote that it names, as `Adj Close` and `AAPL.Volume` do.
pub(super) fn quote_field(name: &str) -> Option<&'static str> {
    const FIELDS: [(&str, &str); 6] = [
        ("adjusted", "adj adjusted adjclose 수정종가"),
        ("close", "close 종가"),
        ("open", "open 시가"),
        ("high", "high 고가"),
        ("low", "low 저가"),
        ("volume", "volume 거래량"),
    ];
    let words = words(name);
    let has = |spellings| words.iter().any(|word| is_among(word, spellings));
    let mut fields = FIELDS.iter().filter(|(_, spellings)| has(spellings)).map(|(field, _)| *field);
    // An adjusted open or volume is not the adjusted close.
    let first = fields.next()?;
    Some(fields.find(|&other| first == "adjusted" && other != "close").unwrap_or(first))
}
