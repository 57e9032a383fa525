//! Results written back.

use std::fs;

use cairnstat_table::{Cell, Rows, write_atomically};

#[test]
fn labels_cannot_run_as_formulas() {
    let row = |label: &str| vec![Cell::Text(label.into()), Cell::Number(-0.1)];
    let rows = Rows {
        header: vec!["@name".into(), "x".into()],
        rows: ["=1+1", "-2", "+cmd|x", "a,b"].map(row).into(),
    };
    assert_eq!(
        String::from_utf8(rows.to_csv()).unwrap(),
        "'@name,x\n'=1+1,-0.1\n-2,-0.1\n'+cmd|x,-0.1\n\"a,b\",-0.1\n"
    );
}

#[test]
fn one_failure_leaves_every_file_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let (existing, impossible) =
        (folder.path().join("out.csv"), folder.path().join("missing/plot.svg"));
    fs::write(&existing, "old").unwrap();
    assert!(write_atomically(&[(&existing, "new".into()), (&impossible, "new".into())]).is_err());
    assert_eq!(
        (fs::read_to_string(&existing).unwrap(), fs::read_dir(&folder).unwrap().count()),
        ("old".into(), 1)
    );
    write_atomically(&[(&existing, "new".into())]).unwrap();
    assert_eq!(fs::read_to_string(&existing).unwrap(), "new");
}
