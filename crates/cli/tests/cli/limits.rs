//! Small files that claim or unpack to more than fits are refused, and never abort.
#![cfg(target_os = "linux")]

use std::fs;
use std::path::Path;

use crate::destinations::shell;

#[track_caller]
fn assert_refused_within(megabytes: usize, folder: &Path, line: &str, words: &str) {
    let output = shell(folder, &format!("ulimit -v {}; {line} --threads 1", megabytes << 10));
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(1) && message.contains(words), "{line}: {message}");
}

fn npy_header(kind: &str, fortran: &str, shape: &str) -> Vec<u8> {
    let header = format!("{{'descr': '{kind}', 'fortran_order': {fortran}, 'shape': ({shape}), }}");
    [b"\x93NUMPY\x01\x00\x76\x00", format!("{header:117}\n").as_bytes()].concat()
}

#[test]
fn the_size_that_an_array_claims_is_checked() {
    let folder = tempfile::tempdir().unwrap();
    for (fortran, shape, words) in [
        ("False", "4294967296, 4294967296", "claims"),
        ("True", "2305843009213693953, 8", "claims"),
        ("False", "18446744073709551615, 18446744073709551615", "claims"),
        ("False", "1, 30000000", "claims"),
        ("True", "1000, 1000", "not a whole npy file"),
    ] {
        let file = [npy_header("<f8", fortran, shape), vec![0; 64]].concat();
        fs::write(folder.path().join("a.npy"), file).unwrap();
        assert_refused_within(1024, folder.path(), "cs cluster a.npy", words);
    }
    fs::write(folder.path().join("a.npy"), b"\x93NUMPY\x02\x00\xff\xff\xff\xff{").unwrap();
    assert_refused_within(1024, folder.path(), "cs cluster a.npy", "header");

    fs::write(folder.path().join("a.npy"), npy_header("|u1", "False", "400000000,")).unwrap();
    let packed = "(cat a.npy; head -c 400000000 /dev/zero) | gzip -1 | cs kde -";
    assert_refused_within(1024, folder.path(), packed, "3200000200 bytes");
}

#[test]
fn text_that_outgrows_memory_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    for row in ["1,2,3,4", "label,2"] {
        assert_refused_within(400, folder.path(), &format!("yes {row} | cs cluster -"), "memory");
    }
}

#[test]
fn a_stray_cell_far_away_in_a_workbook_is_named() {
    let folder = tempfile::tempdir().unwrap();
    for column in [94, 16_383] {
        let mut book = rust_xlsxwriter::Workbook::new();
        let sheet = book.add_worksheet();
        sheet.write_row(0, 0, ["x", "y"]).unwrap();
        sheet.write_row_matrix(1, 0, [[1, 2], [3, 5], [4, 4], [7, 1]]).unwrap();
        sheet.write(1_048_575, column, 9).unwrap();
        book.save(folder.path().join("a.xlsx")).unwrap();
        let output = shell(folder.path(), "ulimit -v 1048576; cs cluster a.xlsx --threads 1");
        assert!(String::from_utf8_lossy(&output.stdout).starts_with("4 objects"));
        assert!(String::from_utf8_lossy(&output.stderr).contains("footer: line 1048576"));
    }
}

/// In a private mount namespace, files stand in for the control groups, with a limit on the process's
/// own group alone. It takes the right to make such a namespace, and a group below the root.
#[test]
fn the_limit_of_the_process_own_control_group_is_seen() {
    let folder = tempfile::tempdir().unwrap();
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap();
    let find = |marker| groups.lines().find_map(|line| Some(line.split_once(marker)?.1));
    let (root, own) = find(":memory:").map_or_else(
        || ("/sys/fs/cgroup", find("0::").unwrap_or("/")),
        |own| ("/sys/fs/cgroup/memory", own),
    );
    if own == "/" || !shell(folder.path(), "unshare --mount true").status.success() {
        return eprintln!("skipped: control groups cannot be imitated here");
    }
    let mock = folder.path().join("groups");
    let own = mock.join(&own[1..]);
    fs::create_dir_all(&own).unwrap();
    for group in own.ancestors().take_while(|group| group.starts_with(&mock)) {
        let limit = if group == own { "209715200" } else { "9000000000000000000" };
        for (names, text) in [
            (["memory.max", "memory.limit_in_bytes"], limit),
            (["memory.current", "memory.usage_in_bytes"], "0"),
            (["memory.stat"; 2], "anon 0\ntotal_rss 0\n"),
        ] {
            names.iter().for_each(|name| fs::write(group.join(name), text).unwrap());
        }
    }
    let inside =
        format!("mount --bind groups {root} && seq 12000 | \"$COMMAND\" cluster - --order optimal");
    let output = shell(folder.path(), &format!("unshare --mount sh -c '{inside}'"));
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(message.contains("0.2 GiB is free"), "{message}");
}
