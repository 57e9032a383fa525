//! Files as people save them.

use cairnstat_table::{
    Answer, Choice, Decimal, Flags, Holds, Kind, ReadOptions, Result, Selection, Sheet, Table,
};

fn read_with<'a>(bytes: &'a [u8], options: &ReadOptions, short_rows: bool) -> Result<Table<'a>> {
    let sheet = Sheet::from_reader(bytes, options)?;
    let labels = sheet.label_column(None)?;
    let numbers = (0..sheet.columns().len()).filter(|&j| Some(j) != labels).collect();
    sheet.read(&Selection { numbers, labels, short_rows, ..Selection::default() })
}

/// In `text`, ` / ` is a line break.
fn read(text: &str) -> Result<Table<'static>> {
    read_with(text.replace(" / ", "\n").as_bytes(), &ReadOptions::default(), false)
        .map(Table::into_owned)
}

#[track_caller]
fn values(text: &str) -> Vec<f64> {
    read(text).unwrap_or_else(|error| panic!("{text}: {error}")).values.to_vec()
}

#[track_caller]
fn assert_refused(text: &str, words: &[&str]) {
    let message = read(text).expect_err(text).describe(&Flags);
    assert!(words.iter().all(|word| message.contains(word)), "{text}: {message}");
}

#[test]
fn a_first_row_of_numbers_is_data() {
    assert_eq!(values("1.5 / 2.5 / 3.5"), [1.5, 2.5, 3.5]);
    assert_eq!(values("1,2,3 / 4,5,6"), [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
    assert_eq!(values("a,0,0 / b,3,4"), [0.0, 0.0, 3.0, 4.0]);
    assert_eq!(values("7"), [7.0]);
}

#[test]
fn labels_stay_text() {
    assert_eq!(read("id,x / NA,1 / 007,2").unwrap().labels.unwrap(), ["NA", "007"]);
    assert_eq!(read("code,x / 010,1 / 200,2").unwrap().labels.unwrap(), ["010", "200"]);
    assert_eq!(values("id,x,y / a,0,0 / b,3,4"), [0.0, 0.0, 3.0, 4.0]);
    assert_eq!(values("site,x / y,1 / n,2 / a,3"), [1.0, 2.0, 3.0]);
}

#[test]
fn decimal_commas() {
    assert_eq!(values("x;y / 1,5;2,5 / 3,5;4,5"), [1.5, 2.5, 3.5, 4.5]);
    assert_eq!(values("1,5;2,5 / 3,5;4,5"), [1.5, 2.5, 3.5, 4.5]);
    assert_eq!(values("x / 1,5 / 2 / 3,25"), [1.5, 2.0, 3.25]);
    assert_refused("x;y / 1,500;2 / 3;4", &["line 2", "--decimal"]);
    let mut options = ReadOptions::default();
    options.decimal = Some(Decimal::Point);
    assert_eq!(read_with(b"x;y\n1,500;2\n3;4\n", &options, false).unwrap().values[0], 1500.0);
}

#[test]
fn ragged_rows_and_repeated_names() {
    assert_refused("x,y / 1,2 / 3 / 4,5", &["line 3"]);
    assert_refused("x,y / 1,2 / 3,4,9 / 4,5", &["line 3"]);
    assert_refused("x,y\r\n\r\n1,2\r\n\r\n3\r\n4,5\r\n", &["line 5"]);
    assert_refused("x,y\r1,2\r3\r4,5\r", &["line 3"]);
    assert_refused("A,A / 1,2", &["\"A\""]);
    for empty in ["", " /  / ", "x,y"] {
        assert_refused(empty, &["no rows"]);
    }
}

#[test]
fn every_form_gives_the_clean_table() {
    let clean = read("name,x,y / a b,1200.5,-0.25 / c,3,0.07").unwrap();
    for form in [
        "\u{feff}name,x,y\r\na b,1200.5,-0.25\r\nc,3,0.07\r\n",
        "name\tx\ty / a b\t1200.5\t-0.25 / c\t3\t0.07",
        "name|x|y / a b|1200.5|-0.25 / c|3|0.07",
        "name;x;y / a b;1.200,5;\u{2212}0,25 / c;3;7 %",
        "name,x,y / \"a b\",\"$1,200.50\",(0.25) / c,3e0,7%",
        "name , x , y / a b , 1200.5 , -0.25 /  c,3,.07 ",
        "name, x, y /  \"a b\", 1200.5, -0.25 / c, 3, 0.07",
        "A survey / Made on 2026-01-02 /  / name,x,y / a b,1200.5,-0.25 /  / ,, / c,3,0.07 /  / ",
        "A survey,, / ,, / name,x,y / a b,1200.5,-0.25 / c,3,0.07",
        "# made by hand, with care, in May / name,x,y / a b,1200.5,-0.25 / c,3,0.07",
        ",name,x,y, / ,a b,1200.5,-0.25, / ,c,3,0.07,",
        "x,y / a b,1200.5,-0.25 / c,3,0.07",
        "\"x\" \"y\" / \"a b\" 1200.5 -0.25 / \"c\" 3 0.07",
    ] {
        let table = read(form).unwrap_or_else(|error| panic!("{form}: {error}"));
        assert_eq!(
            (&table.values, &table.labels, &table.columns),
            (&clean.values, &clean.labels, &clean.columns),
            "{form}"
        );
    }
}

#[test]
fn encodings_are_decoded() {
    let text = "name,x\n국민은행,1\n신한은행,2\n하나은행,3\n";
    let utf16: Vec<u8> =
        "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    for bytes in [utf16, encoding_rs::EUC_KR.encode(text).0.into()] {
        assert_eq!(
            read_with(&bytes, &ReadOptions::default(), false).unwrap().labels.unwrap()[0],
            "국민은행"
        );
    }
    let latin = encoding_rs::WINDOWS_1252.encode("name,x\nZürich,1\nGenève,2\n").0;
    assert_eq!(
        read_with(&latin, &ReadOptions::default(), false).unwrap().labels.unwrap(),
        ["Zürich", "Genève"]
    );
}

#[test]
fn a_mistyped_cell_is_an_error_wherever_it_is() {
    assert_refused("x,y / 1,2 / 3O,4 / 5,6", &["line 3", "\"x\"", "3O"]);
    assert_refused("x,y / 1,2 / oops,4", &["line 3", "oops"]);
    assert_refused("x,y / 1,abc / 3,4 / 5,6", &["line 2", "abc"]);
    assert_refused("x / 1.5 / no / 2.5", &["line 3"]);
    assert_refused("1.5.2 / 2.5 / 3.5", &["line 1", "--header"]);
    assert_refused("1,x2 / 3,4 / 5,6", &["line 1", "--header"]);
    assert_refused("id,mass / a,3 kg / b,4 kg", &["line 2", "3 kg"]);
}

#[test]
fn booleans_and_missing_values() {
    assert_eq!(values("a,b / Yes,TRUE / no,false / YES,0"), [1.0, 1.0, 0.0, 0.0, 1.0, 0.0]);
    assert!(values("a,b,c,d / 1,2,3,4 / NA,,#N/A,null")[4..].iter().all(|value| value.is_nan()));
}

#[test]
fn columns_may_be_named_by_numbers() {
    assert_eq!(read("country,2019,2020 / a,1,2 / b,3,4").unwrap().columns, ["2019", "2020"]);
    assert_eq!(read(",0,1 / 0,0,4 / 1,4,0").unwrap().columns, ["0", "1"]);
    let mut options = ReadOptions::default();
    (options.header, options.skip) = (Some(Answer::Yes), Some(1));
    assert_eq!(*read_with(b"9,9\n5,7\n1,2\n", &options, false).unwrap().values, [1.0, 2.0]);
}

#[test]
fn matrices_are_matched_by_label_and_may_be_triangles() {
    let matrix = |text: &str| {
        let mut table =
            read_with(text.replace(" / ", "\n").as_bytes(), &ReadOptions::default(), true)?
                .into_owned();
        table.square()?;
        table.mirror_triangle();
        table.fill_diagonal(0.0);
        Ok::<_, cairnstat_table::Error>(table.values.to_vec())
    };
    for form in [
        ",a,b,c / a,0,1,2 / b,1,0,3 / c,2,3,0",
        ",C,A,B / a,2,0,1 / b,3,1,0 / c,0,2,3",
        "a,b,c / 0,1,2 / 1,0,3 / 2,3,0",
        ",a,b,c / a,0 / b,1,0 / c,2,3,0",
        ",a,b,c / a,,1,2 / b,,,3 / c,,,",
        ",a,b / b,1, / c,2,3",
        "a,0 / b,1,0 / c,2,3,0",
    ] {
        assert_eq!(matrix(form), Ok(vec![0.0, 1.0, 2.0, 1.0, 0.0, 3.0, 2.0, 3.0, 0.0]), "{form}");
    }
    assert!(matrix(",a,b / a,0,1 / z,1,0").unwrap_err().to_string().contains("\"z\""));
    assert!(matrix(",a,b / a,0,1").unwrap_err().to_string().contains("1 rows and 2 columns"));
}

#[test]
fn rows_are_put_in_the_order_of_their_dates() {
    let sorted = |dates: [&str; 3]| {
        let text = format!("when;price\n{};3\n{};2\n{};1\n", dates[0], dates[1], dates[2]);
        assert_eq!(
            Sheet::from_reader(text.as_bytes(), &ReadOptions::default())?.columns()[0].kind,
            Kind::Dates,
            "{text}"
        );
        let sheet = Sheet::from_reader(text.as_bytes(), &ReadOptions::default())?;
        let selection = sheet.select(&Choice { holds: Holds::Series, ..Choice::default() })?;
        sheet.read(&selection).map(|table| table.values.to_vec())
    };
    for newest_first in [
        ["2024-02-01", "2024-01-31", "2023-12-30"],
        ["1.2.2024", "31.1.2024", "30.12.2023"],
        ["02/01/24", "01/31/24", "12/30/23"],
        ["01-Feb-24", "31-JAN-24", "30-dec-23"],
        [
            "Thursday, February 1st, 2024",
            "Wednesday, January 31st, 2024",
            "Saturday, September 30th, 2023",
        ],
        ["2024년 2월 1일", "2024년 1월 31일", "2023년 12월 30일"],
        ["2024-02-01T10:00:00Z", "2024-02-01T09:59:59.5+00:00", "2024-02-01T09:00:00Z"],
        ["2/1/2024 1:00 PM", "2/1/2024 11:00 AM", "2/1/2024 9:30 AM"],
        ["Feb 2024", "Jan 2024", "Dec 2023"],
    ] {
        assert_eq!(sorted(newest_first), Ok(vec![1.0, 2.0, 3.0]), "{newest_first:?}");
    }
    let refusal = |dates| sorted(dates).unwrap_err().describe(&Flags);
    assert!(refusal(["01/03/2024", "02/02/2024", "03/01/2024"]).contains("--date-format"));
    assert!(refusal(["2024-01-01", "2024-01-01", "2024-01-02"]).contains("same date"));
    assert!(refusal(["2024-01-01", "2024-01-02", "2024-13-45"]).starts_with("line 4"));
}

#[test]
fn a_file_of_many_blocks_keeps_its_rows_and_lines() {
    let row = |i: usize| format!("\"row\n{i}\",{i},{}.5\r\n", i % 7);
    let mut text: String = ["id,a,b\r\n".into()].into_iter().chain((0..150_000).map(row)).collect();
    let table = read(&text).unwrap();
    assert!(table.column(0).iter().copied().eq((0..150_000).map(f64::from)));
    assert_eq!(table.labels.unwrap()[149_999], "row\n149999");
    text.push_str("last,1,x\r\n");
    assert_refused(&text, &["line 300002"]);
}

#[test]
fn a_row_of_totals_is_left_out_and_said_so() {
    let table = read("id,x,y / a,1,2 / b,3,4 / Total,4,6").unwrap();
    assert_eq!((table.n(), table.notes.len()), (2, 1));
    assert_eq!(read("firm,x / Shell,1 / BP,3 / Total,2").unwrap().n(), 3);
}

/// Past the first megabyte, blocks without quotes take a faster path.
#[test]
fn plain_blocks_read_as_quoted_ones_do() {
    let file = |quote: &str, end: &str, late_row: &str| {
        let rows = (0..90_000).map(|i| match i {
            50_000 => late_row.to_owned(),
            _ => format!("{quote}r{i} {quote},{},{:e}", f64::from(i) / 7.0, -f64::from(i)),
        });
        ["name,x,y".to_owned()].into_iter().chain(rows).map(|row| row + end).collect::<String>()
    };
    let late_rows =
        ["a,1,2", "", "a,1,", "a,NA,2", "a,1 , 2", "a,1,2x", "a,1x,2", "a,1", "a,1,2,3"];
    for (late_row, end) in late_rows.into_iter().zip(["\r\n", "\n"].into_iter().cycle()) {
        let [plain, quoted] = ["", "\""].map(|quote| {
            let bits = |table: &Table| table.values.iter().map(|x| x.to_bits()).collect::<Vec<_>>();
            read(&file(quote, end, late_row))
                .map(|table| (bits(&table), table.row_name(table.n() - 1), table.labels))
                .map_err(|error| error.describe(&Flags))
        });
        assert!(plain == quoted, "{late_row:?}");
        assert_eq!(plain.is_err(), late_rows[5..].contains(&late_row), "{late_row:?}");
    }
}
