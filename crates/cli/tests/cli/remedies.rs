//! Each way out that a reading error offers is pasted into the command, and works.

use std::path::Path;

use cairnstat_testkit::fixtures;
use rust_xlsxwriter::Workbook;
use serde_json::Value;

fn run(folder: &Path, arguments: &str) -> Result<Value, String> {
    let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_cairnstat"));
    command.current_dir(folder).args(shlex::split(arguments).unwrap()).arg("--json");
    let output = command.output().unwrap();
    serde_json::from_slice(&output.stdout)
        .map_err(|_| String::from_utf8_lossy(&output.stderr).trim().into())
}

/// The command is refused with these `ways` out and no others, and succeeds with each. Returns the results.
#[track_caller]
fn follow(folder: &Path, arguments: &str, ways: &[&str]) -> Vec<Value> {
    let message = run(folder, arguments).expect_err(arguments);
    let offered = message.rsplit_once("give --").map(|(_, ways)| format!("--{ways}"));
    assert_eq!(offered, Some(ways.join(" or ")), "{arguments}: {message}");
    let with = |way: &&str| run(folder, &format!("{arguments} {way}"));
    ways.iter().map(|way| with(way).unwrap_or_else(|error| panic!("{way}: {error}"))).collect()
}

/// A folder with these files, in whose texts ` / ` is a line break.
fn folder(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        std::fs::write(folder.path().join(name), text.replace(" / ", "\n")).unwrap();
    }
    folder
}

/// [`follow`] for a `command` on a file with this `text`. Each way must read so many rows and columns.
#[track_caller]
fn assert_ways(command: &str, text: &str, ways: &[(&str, usize, usize)]) {
    let options: Vec<&str> = ways.iter().map(|way| way.0).collect();
    let results = follow(folder(&[("t", text)]).path(), &format!("{command} t"), &options);
    for (result, &(way, rows, columns)) in results.iter().zip(ways) {
        let read = &result["read"];
        let found = (read["rows"].as_u64().unwrap(), read["columns"].as_array().unwrap().len());
        assert_eq!(found, (rows as u64, columns), "{way}");
    }
}

#[test]
fn doubts_about_cells() {
    let commas = [("--decimal comma", 3, 2), ("--decimal point", 3, 2)];
    assert_ways("cluster", "x;y / 1,500;2 / 3;4 / 9;1", &commas);
    let kde = "kde --drop-missing";
    assert_ways(kde, "x / 1.5 / 2.5 / lost / 4 / 3", &[("--na lost", 5, 1)]);
    let nines = [("--na -999", 5, 1), ("--na none", 5, 1)];
    assert_ways(kde, "x / 1.5 / 2.5 / -999 / 4 / 3", &nines);
    let cases = [("--letter-case keep", 3, 2), ("--letter-case ignore", 3, 2)];
    assert_ways("cluster --metric hamming", "id,g,h / p,AA,u / q,aa,v / r,Bb,u", &cases);
    let inches = "id,x / \"a,1 / b,2 / c,4 / d,8";
    assert_ways("cluster", inches, &[("--quote none", 4, 1)]);
    assert_ways("cluster", "id,x / a,1 / b,2 / c,4 / \"d e,8 / f,3", &[("--quote none", 5, 1)]);
    assert_ways("cluster", "\"id,x / a,1 / b,2 / c,4", &[("--quote none", 3, 1)]);
}

#[test]
fn doubts_about_rows() {
    let numbered = "0,1,2 / 0.5,7.5,1.5 / 3.5,0.5,2.5 / 1.5,4.5,0.5 / 6.5,2.5,3.5";
    assert_ways("cluster", numbered, &[("--header yes", 4, 3), ("--header no", 5, 3)]);
    assert_ways("cluster", "1,x2 / 3,4 / 5,6 / 9,1", &[("--header yes", 3, 2)]);
    let letters = "A,B,C / A,B,A / C,B,C / B,A,C / A,C,B / A,B,C";
    let either = [("--header yes", 5, 3), ("--header no", 6, 3)];
    assert_ways("cluster --metric hamming", letters, &either);
    let two = "id,x,y / a,1,2 / b,3,5 / c,7,1 / d,2,2 /  / id,u,v / a,9,9";
    assert_ways("cluster", two, &[("--rows 4", 4, 2)]);
    let units = "id,x,y / code,metres,grams / a,1,2 / b,3,5 / c,7,1";
    assert_ways("cluster", units, &[("--skip 1", 3, 2)]);
}

#[test]
fn doubts_about_columns() {
    let counting = "n,x / 1,5 / 2,3 / 3,9 / 4,1 / 5,7 / 6,2";
    assert_ways("cluster", counting, &[("--labels n", 6, 1), ("--labels none", 6, 2)]);
    let twice = "pet,x / cat,1 / dog,2 / cat,4 / eel,8 / fox,3 / hen,5";
    let either = [("--labels pet", 6, 1), ("--labels none", 6, 2)];
    assert_ways("cluster --metric gower", twice, &either);
    let shared = "label,Group,numOtus,a,b / 0.03,F3,2,1,5 / 0.03,F4,2,7,2 / 0.03,F9,2,3,3";
    assert_ways("cluster", shared, &[("--labels Group --exclude label,numOtus", 3, 2)]);
    let matrix = "a,b,c,one,two / 0,1,2,a,a / 1,0,3,b,b / 2,3,0,c,c";
    let either = [("--labels one --exclude two", 3, 3), ("--labels two --exclude one", 3, 3)];
    assert_ways("mds --input distances", matrix, &either);
    let edges = "from,to,km,cost / a,b,1,5 / b,c,2,6 / c,a,3,9";
    let lengths = [
        ("--columns from,to,km", 3, 3),
        ("--columns from,to,cost", 3, 3),
        ("--columns from,to", 3, 2),
    ];
    assert_ways("asymmetric --input edges", edges, &lengths);
}

#[test]
fn doubts_about_dates() {
    let hrp = "hrp --input prices";
    let prices = |dates: [&str; 4]| {
        let rows = dates.iter().zip(["10,20", "11,19", "13,22", "12,25"]);
        rows.fold("date,a,b".to_owned(), |text, (date, row)| format!("{text} / {date},{row}"))
    };
    let two_ways = prices(["01/04/2024", "02/03/2024", "03/02/2024", "04/01/2024"]);
    let either = [("--date-format %d/%m/%Y", 4, 2), ("--date-format %m/%d/%Y", 4, 2)];
    assert_ways(hrp, &two_ways, &either);
    let slip = prices(["2024-01-01", "2024-01-02", "2024-13-45", "2024-01-04"]);
    assert_ways(hrp, &slip, &[("--date-format none", 4, 2)]);
    let stated = folder(&[("t", &prices(["d4y24", "d3y24", "d2y24", "d1y24"]))]);
    let message = run(stated.path(), "hrp t --input prices").unwrap_err();
    assert!(message.contains("state the spelling with --date-format"), "{message}");
    let read = run(stated.path(), "hrp t --input prices --date-format d%my%y").unwrap();
    assert_eq!(read["read"]["date_spelling"], "d%my%y");
}

#[test]
fn doubts_about_layouts() {
    let cases = fixtures::file_cases();
    follow(&cases, "hrp long.csv --input prices", &["--long date,ticker,close"]);
    follow(&cases, "mds pairs.tsv --input distances", &["--long from,to,distance"]);
    follow(&cases, "asymmetric flows-long.csv --input counts", &["--long from,to,migrants"]);
    let counts = "site,species,n / a,x,1 / a,y,2 / b,x,3 / b,z,4 / c,y,5 / c,z,9 / d,x,2";
    assert_ways("cluster", counts, &[("--long site,species,n", 4, 3), ("--columns n", 7, 1)]);
    let indexed = ",date,ticker,p / 1,2024-01-01,a,5 / 2,2024-01-01,b,7 / 3,2024-01-02,a,6 / \
        4,2024-01-02,b,9 / 5,2024-01-03,a,4 / 6,2024-01-03,b,8";
    assert_ways("hrp --input prices", indexed, &[("--long date,ticker,p", 3, 2)]);
    let sideways = "ticker,2024-01-01,2024-01-02,2024-01-03 / a,10,11,13 / b,20,19,22";
    assert_ways("hrp --input prices", sideways, &[("--transpose", 3, 2)]);
    let quotes = "date,A.Close,A.Volume,B.Close,B.Volume / 2024-01-01,10,5,20,7 / \
        2024-01-02,11,6,19,3 / 2024-01-03,13,2,22,4";
    assert_ways("hrp --input prices", quotes, &[("--columns A.Close,B.Close", 3, 2)]);
    let stacked = ",bid,bid,bid,ask,ask,ask / ,A,B,C,A,B,C / p,1,2,3,4,5,6 / q,3,1,9,2,2,7";
    assert_ways("cluster", stacked, &[("--field bid", 2, 3), ("--field ask", 2, 3)]);
    let message = run(&cases, "hrp covariance.csv --input returns").unwrap_err();
    assert!(message.ends_with("give --input covariance"), "{message}");
    run(&cases, "hrp covariance.csv --input covariance").unwrap();
}

#[test]
fn doubts_about_bytes_and_sheets() {
    let folder = folder(&[]);
    let write =
        |name: &str, bytes: Vec<u8>| std::fs::write(folder.path().join(name), bytes).unwrap();
    write("wide", "x\n1\n2\n4\n".encode_utf16().flat_map(u16::to_le_bytes).collect());
    follow(folder.path(), "kde wide", &["--encoding utf-16le"]);
    // The one accent comes after the bytes that the encoding is judged by.
    let rows = (0..200_000).flat_map(|i| format!("r{i},{}\n", i % 977).into_bytes());
    write("late", b"id,x\n".iter().copied().chain(rows).chain(*b"caf\xe9,5\n").collect());
    follow(folder.path(), "kde late", &["--encoding windows-1252"]);

    let mut workbook = Workbook::new();
    for (name, rows) in [("Cover", 3), ("My data", 60)] {
        let sheet = workbook.add_worksheet().set_name(name).unwrap();
        sheet.write(0, 0, "x").unwrap();
        sheet.write_column(1, 0, (0..rows).map(|row| f64::from(row).sqrt())).unwrap();
    }
    write("book", workbook.save_to_buffer().unwrap());
    follow(folder.path(), "kde book", &["--sheet 'My data'", "--sheet Cover"]);
}

#[test]
fn a_second_table_has_its_own_options() {
    let folder = folder(&[
        ("t", "id,x,y / a,1,2 / b,3,5 / c,7,1 / d,2,9"),
        ("m", "id,sex / a,Male / b,male / c,female / d,Male"),
    ]);
    let ways = ["--side metadata:letter-case=keep", "--side metadata:letter-case=ignore"];
    let results = follow(folder.path(), "mds t --metadata m --group sex", &ways);
    assert_eq!([&results[0]["groups"][1], &results[1]["groups"][1]], ["male", "Male"]);
    let keyed = self::folder(&[
        ("t", "id,x,y / 1,1,2 / 2,3,5 / 3,7,1"),
        ("m", ",site,use / 1,3,hay / 2,1,graze / 3,2,none"),
    ]);
    let ways = ["--side metadata:labels=site", "--side metadata:labels=1"];
    let results = follow(keyed.path(), "mds t --metadata m --group use", &ways);
    assert_eq!([&results[0]["groups"][0], &results[1]["groups"][0]], ["graze", "hay"]);
    assert_eq!(results[0]["read"]["metadata_key"], "site");
    let stray = run(folder.path(), "mds t --side metadata:header=yes").unwrap_err();
    assert!(stray.contains("no table that was given"), "{stray}");
}

#[test]
fn a_table_without_numbers() {
    let folder =
        folder(&[("words", "id,c / a,u / b,v / c,u"), ("colons", "x:y / 1:2 / 3:5 / 4:9")]);
    for (file, way) in [("words", "--metric gower"), ("colons", "--delimiter :")] {
        let message = run(folder.path(), &format!("cluster {file}")).unwrap_err();
        assert!(message.contains(way.split(' ').next().unwrap()), "{message}");
        let read = run(folder.path(), &format!("cluster {file} {way}")).unwrap();
        assert_eq!(read["read"]["rows"], 3);
    }
}
