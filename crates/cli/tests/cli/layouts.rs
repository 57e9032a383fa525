//! Other layouts, metadata, and the record of what was read.

use cairnstat_testkit::{assert_within, fixtures};
use serde_json::{Value, json};

use crate::{assert_refused, json, numbers, printed};

const SITES: &str = "site,a,b,c / p,1,0,4 / q,3,5,0 / r,0,2,2 / s,7,1,1 / t,2,2,9 / u,4,8,3";

/// The path of a new file with this `text`, in which ` / ` is a line break.
fn file(folder: &tempfile::TempDir, name: &str, text: &str) -> String {
    let path = folder.path().join(name);
    std::fs::write(&path, text.replace(" / ", "\n")).unwrap();
    path.to_string_lossy().into()
}

#[test]
fn the_reading_is_recorded() {
    let text =
        "Survey / # by boat / plot;x;y;note;Total / 4;1,5;2;wet;3,5 / 9;3;5;dry;8 / 2;7;1;wet;8";
    let read = &json("cluster -", text)["read"];
    assert_eq!((&read["labels"], &read["columns"]), (&json!("plot"), &json!(["x", "y"])));
    assert_eq!((&read["delimiter"], &read["decimal"]), (&json!(";"), &json!("comma")));
    let left_out =
        json!([{"column": "note", "reason": "text"}, {"column": "Total", "reason": "total"}]);
    assert_eq!((&read["left_out"], &read["encoding"]), (&left_out, &json!("UTF-8")));
    assert_eq!(read["passed_over"].as_array().unwrap().len(), 2);
    let summary = printed("cluster -", text);
    assert!(
        ["Read 3 rows", "decimal commas", "line 1 (title)"]
            .iter()
            .all(|words| summary.contains(words))
    );
}

#[test]
fn an_option_is_never_overridden_or_ignored() {
    assert_eq!(json("cluster - --header yes", "1,2 / 3,4 / 5,9")["read"]["rows"], 2);
    assert_refused("cluster - --header no", "x,y / 3,4 / 5,9", &["line 1"]);
    assert_refused("cluster - --date-format %Y-%m", SITES, &["--date-format"]);
    assert_refused("cluster - --sheet Data", SITES, &["--sheet", "leave it out"]);
    assert_refused("cluster - --field Open", SITES, &["--field", "leave it out"]);
    assert_refused("cluster - --absent zero", SITES, &["--absent", "leave it out"]);
    assert_eq!(json("cluster - --rows 4", SITES)["labels"], json!(["p", "q", "r", "s"]));
}

#[test]
fn transposed_and_long_tables_give_the_wide_result() {
    let wide =
        json("cluster - --metric braycurtis", "site,a,b,c / p,1,0,4 / q,3,5,0 / r,0,2,2 / s,7,1,1");
    for (options, text) in [
        ("--transpose", "species,p,q,r,s / a,1,3,0,7 / b,0,5,2,1 / c,4,0,2,1"),
        (
            "--transpose --exclude blank,d",
            "species,p,q,blank,r,s,family / a,1,3,9,0,7,x / b,0,5,9,2,1,y / d,5,5,5,5,5,y / c,4,0,9,2,1,z",
        ),
        (
            "--long site,species,n",
            "n,site,species / 1,p,a / 4,p,c / 3,q,a / 5,q,b / 2,r,b / 2,r,c / 7,s,a / 1,s,b / 1,s,c",
        ),
    ] {
        let found = json(&format!("cluster - --metric braycurtis {options}"), text);
        assert_eq!((&found["labels"], &found["linkage"]), (&wide["labels"], &wide["linkage"]));
    }
    assert_refused(
        "cluster - --long s,k,n",
        "s,k,n / p,a,1 / q,a,2 / p,a,3",
        &["line 2", "line 4"],
    );
}

#[test]
fn ordered_categories_are_their_levels_numbers() {
    let coded = json("cluster - --metric gower", "id,size / a,1 / b,3 / c,2 / d,1");
    let words = "id,size / a,small / b,Large / c,middling / d,small";
    let options = "cluster - --metric gower --ordered size=small,middling,large";
    assert_eq!(json(options, words)["linkage"], coded["linkage"]);
    assert_refused(options, "id,size / a,small / b,huge", &["line 3", "huge"]);
}

#[test]
fn edges_may_be_undirected_and_have_more_columns() {
    let both = "from,to,km / a,b,1 / b,a,1 / b,c,2 / c,b,2 / c,d,4 / d,c,4 / b,d,5 / d,b,5";
    let once = ",from,to,kind,km / 0,a,b,road,1 / 1,b,c,rail,2 / 2,c,d,road,4 / 3,b,d,road,5";
    let wanted = numbers("asymmetric - --input edges", both, "eigenvalues");
    assert_eq!(numbers("asymmetric - --input edges --undirected", once, "eigenvalues"), wanted);
    assert_refused("asymmetric - --input counts --undirected", both, &["--undirected"]);
}

#[test]
fn metadata_are_joined_by_label() {
    let folder = tempfile::tempdir().unwrap();
    let rows = "dry,u,6.5 / wet,zz,1 / wet,p,4 / dry,r,5 / ,q,4.5 / wet,t,7 / dry,s,3 / dry,s,3";
    let metadata = file(&folder, "m.csv", &format!("soil,site,pH / {rows}"));
    let joined = json(&format!("mds - --metadata {metadata} --group soil --overlay pH"), SITES);
    assert_eq!(joined["groups"], json!(["wet", "", "dry", "dry", "wet", "dry"]));
    let beside =
        "site,a,b,c,pH / p,1,0,4,4 / q,3,5,0,4.5 / r,0,2,2,5 / s,7,1,1,3 / t,2,2,9,7 / u,4,8,3,6.5";
    let fit = |report: &Value| [report["overlays"][0]["fit"].as_f64().unwrap()];
    assert_within(&fit(&joined), &fit(&json("mds - --overlay pH", beside)), 1e-12);

    let matrix = ",s,p,r / s,0,1,2 / p,1,0,2 / r,2,2,0";
    let options = format!("mds - --input distances --metadata {metadata} --group soil");
    assert_eq!(json(&options, matrix)["groups"], json!(["dry", "wet", "dry"]));
    assert_refused(&options, &matrix.replace('r', "w"), &["--metadata", "\"w\""]);
    assert_refused(&options.replace("soil", "soyl"), matrix, &["did you mean \"soil\""]);
    let unlabelled = "a,b / 1,2 / 3,9 / 5,1";
    assert_refused(&format!("mds - --metadata {metadata} --group soil"), unlabelled, &["--labels"]);
    let twice = file(&folder, "twice.csv", "site,soil / s,dry / p,wet / r,dry / p,dry");
    assert_refused(&options.replace(&metadata, &twice), matrix, &["line 3", "line 5"]);
}

#[test]
fn a_variable_with_gaps_is_fitted_to_the_objects_that_have_it() {
    let folder = tempfile::tempdir().unwrap();
    let map = json("mds -", SITES);
    // A linear function of the axes fits perfectly, whichever objects lack it.
    let row = |(label, at): (&str, &Value)| {
        let at = fixtures::numbers(at);
        let value =
            if label == "r" { "NA".into() } else { (3.0 * at[0] - 4.0 * at[1]).to_string() };
        format!(" / {label},{value}")
    };
    let rows: String =
        "p q r s t u".split(' ').zip(map["coordinates"].as_array().unwrap()).map(row).collect();
    let metadata = file(&folder, "m.csv", &format!("site,z{rows}"));
    let found = json(&format!("mds - --metadata {metadata} --overlay z"), SITES);
    assert_within(&fixtures::numbers(&found["overlays"][0]["direction"]), &[0.6, -0.8], 1e-9);
    assert!(found["warnings"][0].as_str().unwrap().contains("missing for 1 object"));
}

#[test]
fn steady_returns_in_percent_have_a_way_on() {
    let rates = "a,b / 4.1,3.0 / 4.2,3.1 / 4.0,3.3 / 4.3,3.2 / 4.1,3.0";
    assert_refused("hrp - --input returns", rates, &["percent-returns"]);
    let fractions = "a,b / .041,.030 / .042,.031 / .040,.033 / .043,.032 / .041,.030";
    let wanted = numbers("hrp - --input returns", fractions, "weights");
    assert_within(&numbers("hrp - --input percent-returns", rates, "weights"), &wanted, 1e-9);
    let year_ends = "a,b / 10,50 / 16,31 / 9,44 / 21,70 / 35,52";
    assert_refused("hrp - --input returns", year_ends, &["look like prices"]);
}

const PRICES: [&str; 6] = ["10,20", "11,19", "13,22", "12,25", "15,24", "14,28"];

fn with_prices(header: &str, start: impl Fn(usize) -> String) -> String {
    let rows = PRICES.iter().enumerate().map(|(i, row)| format!("{},{row}", start(i)));
    rows.fold(header.into(), |text, row| format!("{text} / {row}"))
}

#[test]
fn an_index_or_a_clock_is_never_an_asset() {
    let weights = |text: String| numbers("hrp - --input prices", &text, "weights");
    let clean = weights(with_prices("date,a,b", |i| format!("2024-01-1{i}")));
    for header in [",date,a,b", "Unnamed: 0,date,a,b", "...1,date,a,b"] {
        assert_eq!(weights(with_prices(header, |i| format!("{},2024-01-1{i}", 7 * i))), clean);
    }
    assert_eq!(weights(with_prices("time,a,b", |i| format!("1991.{i}5"))), clean);
    assert_eq!(weights(with_prices(",time,a,b", |i| format!("{i},1991.{i}5"))), clean);
    let labelled =
        json("cluster - --labels kind", &with_prices(",kind,a,b", |i| format!("{i},k{i}")));
    assert_eq!(labelled["read"]["columns"], json!(["a", "b"]));
}

#[test]
fn stacked_headers_may_be_merged_or_have_a_column_of_dates() {
    let weights = |text: String| numbers("hrp - --input prices", &text, "weights");
    let clean = weights(with_prices("date,a,b", |i| format!("2024-01-1{i}")));
    let merged = "Price,Open,,Close, / Ticker,a,b,a,b / Date,,,,";
    assert_eq!(weights(with_prices(merged, |i| format!("2024-01-1{i},5,{i}"))), clean);
    let reset = "Price,Date,Open,Open,Close,Close / Ticker,,a,b,a,b";
    assert_eq!(weights(with_prices(reset, |i| format!("{i},2024-01-1{i},5,{i}"))), clean);
}

#[test]
fn names_and_addresses_are_no_variables() {
    let rows = (0..12).map(|i| format!(" / {},{i} W. Elm St.,p{i}", i * i % 7));
    let text = format!("x,address,person{}", String::from_iter(rows));
    for metric in ["gower", "euclidean"] {
        assert_eq!(
            json(&format!("cluster - --metric {metric}"), &text)["read"]["columns"],
            json!(["x"])
        );
    }
}

#[test]
fn species_that_one_table_lacks_are_zero_in_it() {
    let folder = tempfile::tempdir().unwrap();
    let padded = SITES.replace(" / ", ",0 / ").replacen(",0 / ", ",d / ", 1) + ",0";
    for method in ["classical", "nonmetric"] {
        let place = |table: &str, new: &str| {
            let new = file(&folder, "new.txt", new);
            let report =
                json(&format!("mds - --metric braycurtis --method {method} --place {new}"), table);
            fixtures::numbers(&report["placed"]["coordinates"])
        };
        let wanted = place(&padded, "site,a,b,c,d / v,2,0,3,9 / w,1,0,1,1");
        assert_within(&place(SITES, "site,d,c,a / v,9,3,2 / w,1,1,1"), &wanted, 1e-9);
    }
}

#[test]
fn maps_are_aligned_by_the_objects_that_they_share() {
    let folder = tempfile::tempdir().unwrap();
    let first = "id,x,y / a,0,0 / b,4,0 / c,0,3 / d,5,5";
    let saved = file(&folder, "map.json", &printed("mds - --json", first));
    let second = "id,x,y / e,9,-9 / c,6,0 / b,0,-8 / a,0,0";
    let aligned = numbers(&format!("mds - --align {saved}"), second, "coordinates");
    let fixed = numbers("mds -", first, "coordinates");
    assert_within(&aligned[6..], &fixed[..2], 1e-9);
    assert_within(&aligned[2..4], &fixed[4..6], 1e-9);
}
