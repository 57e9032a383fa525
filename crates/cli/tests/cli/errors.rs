//! Bad input names its place, whatever the command.

use crate::assert_refused;

const OF_POINTS: [&str; 4] = ["cluster -", "mds -", "hrp - --input returns", "kde - --column y"];
const OF_MATRICES: [&str; 5] = [
    "cluster - --input distances",
    "cluster - --input correlations",
    "mds - --input distances",
    "hrp - --input covariance",
    "asymmetric - --input counts",
];

#[test]
fn missing_infinite_mistyped_and_ragged_rows() {
    for command in OF_POINTS {
        assert_refused(command, "x,y / 1,2 / 3,NaN / 4,1", &["line 3", "missing"]);
        assert_refused(command, "x,y / 1,2 / 3,inf / 4,1", &["line 3", "infinite"]);
        assert_refused(command, "x,y / 1,2 / 3,4.. / 4,1", &["line 3", "\"y\""]);
        assert_refused(command, "x,y / 1,2 / 3 / 4,1", &["line 3"]);
    }
}

#[test]
fn empty_input() {
    for command in OF_POINTS.iter().chain(&OF_MATRICES) {
        assert_refused(command, "", &["no rows"]);
        assert_refused(command, "x,y", &["no rows"]);
    }
    assert_refused("cluster -", "a,b / x,p / z,q", &["no column of numbers"]);
    assert_refused("cluster nowhere.txt", "", &["nowhere.txt"]);
}

#[test]
fn wrong_shapes() {
    for command in OF_MATRICES {
        assert_refused(command, ",a,b,c / a,0,1,2 / b,1,0,3", &["2 rows and 3 columns"]);
    }
    assert_refused(
        "mds - --input distances",
        ",a,b / a,0,1 / b,2,0",
        &["\"a\"", "\"b\"", "not symmetric"],
    );
    assert_refused(
        "asymmetric - --input distances",
        ",a,b / a,0,-1 / b,2,0",
        &["line 2", "\"b\"", "negative"],
    );
    assert_refused("kde -", "x,y / 1,2 / 3,4", &["--column", "\"x\", \"y\""]);
}

#[test]
fn constant_data() {
    assert_refused("kde -", "x / 5 / 5 / 5", &["constant", "bandwidth"]);
    assert_refused("hrp - --input prices", "a,b / 1,7 / 2,7 / 1,7", &["\"b\"", "zero variance"]);
    assert_refused(
        "cluster - --metric correlation",
        "id,x,y / a,1,2 / b,3,3 / c,2,1",
        &["line 3 (\"b\")", "constant"],
    );
}

#[test]
fn bad_options() {
    assert_refused("cluster c_base.csv --cut 9", "", &["--cut", "1 to 8"]);
    assert_refused("cluster c_base.csv --method wrad", "", &["similar", "ward"]);
    assert_refused("kde banks.csv --column aset", "", &["did you mean \"asset\""]);
    assert_refused("kde k_base.csv --bandwidth -1", "", &["--bandwidth", "positive"]);
    assert_refused("mds c_base.csv --plot map.pdf", "", &["--plot", ".svg"]);
    assert_refused("mds c_square.csv --input distances --metric cosine", "", &["--metric"]);
}
