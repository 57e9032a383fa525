//! Orders, imports and stored trees.

use cairnstat_hcluster::faer::Mat;
use cairnstat_hcluster::{Place, Tree, reorder};

const PUBLISHED: [[f64; 4]; 10] = [
    [0., 9., 0.2, 2.],
    [5., 8., 0.24, 2.],
    [4., 10., 0.3, 2.],
    [2., 3., 0.31, 2.],
    [1., 11., 0.45, 3.],
    [6., 7., 0.56, 2.],
    [14., 15., 0.72, 5.],
    [13., 17., 0.88, 7.],
    [12., 16., 0.91, 4.],
    [18., 19., 1.12, 11.],
];

#[test]
fn the_published_tree_has_the_published_order() {
    let order = Tree::from_matrix(&PUBLISHED).unwrap().order();
    assert_eq!(order, [4, 10, 2, 3, 1, 0, 9, 5, 8, 6, 7]);

    let matrix = Mat::from_fn(11, 11, |i, j| (100 * i + j) as f64);
    let ordered = reorder(matrix.as_ref(), &order).unwrap();
    assert_eq!([ordered[(0, 0)], ordered[(0, 1)], ordered[(10, 2)]], [404.0, 410.0, 702.0]);
    assert!(reorder(matrix.as_ref(), &order[1..]).is_err());
    assert!(reorder(matrix.as_ref(), &[0; 11]).is_err());
}

#[test]
fn a_damaged_linkage_matrix_names_the_cell() {
    for (row, column, value) in [
        (1, 0, 0.0),
        (1, 1, 12.0),
        (2, 0, 4.5),
        (2, 0, -1.0),
        (3, 2, -0.1),
        (3, 2, f64::NAN),
        (4, 3, 2.0),
    ] {
        let mut rows = PUBLISHED;
        rows[row][column] = value;
        assert_eq!(Tree::from_matrix(&rows).unwrap_err().place(), &Place::Cell(row, column));
    }
}

#[test]
fn a_stored_tree_is_versioned_and_checked() {
    let stored = r#"{"format_version":1,"linkage":[[0,1,0.1,2],[2,3,0.30000000000000004,3]]}"#;
    let tree: Tree = serde_json::from_str(stored).unwrap();
    assert_eq!(serde_json::to_string(&tree).unwrap(), stored);
    assert!(serde_json::from_str::<Tree>(&stored.replace("[2,3", "[1,3")).is_err());
    let newer = serde_json::from_str::<Tree>(&stored.replace(":1,", ":2,")).unwrap_err();
    assert!(newer.to_string().contains("upgrade"));
}
