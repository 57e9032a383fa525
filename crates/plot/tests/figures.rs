//! What every figure must keep to.

use cairnstat_plot::*;

const HOSTILE: &str = "</script><b>&\u{1}";

fn figures(n: usize, unit: f64) -> [Figure; 3] {
    let labels: Vec<String> = (0..n).map(|i| format!("{HOSTILE}{i}")).collect();
    let points: Vec<[f64; 2]> =
        (0..n).map(|i| [i as f64 * unit, (i * i % 7) as f64 * unit]).collect();
    let chain = (1..n).map(|i| Branch {
        nodes: [i, if i == 1 { 0 } else { n + i - 2 }],
        height: i as f64 * unit,
    });
    let matrix = Blocks::new(n, |i, j| i.abs_diff(j) as f64 * unit);
    let cluster = ClusterChart {
        labels: labels.clone(),
        branches: chain.collect(),
        order: (0..n).collect(),
        before: matrix.clone(),
        after: matrix,
        ..ClusterChart::default()
    };
    let density = DensityChart {
        variable: HOSTILE.into(),
        estimate: Line { name: HOSTILE.into(), points: points.clone() },
        ..DensityChart::default()
    };
    let map = MapChart {
        shading: Shading::Groups(HOSTILE.into(), labels.clone()),
        labels,
        points,
        ..MapChart::default()
    };
    [cluster.draw(), density.draw(), map.draw()].map(|figure| figure.titled(HOSTILE, HOSTILE))
}

#[test]
fn labels_stay_text_at_any_size_and_scale() {
    for (n, unit) in [(1, 1.0), (2, 0.0), (9, 1e-200), (9, 1e200), (500, 1.0)] {
        for figure in figures(n, unit) {
            let svg = figure.to_svg();
            resvg::usvg::roxmltree::Document::parse(&svg).unwrap();
            let mut drawing = svg.lines().filter(|line| !line.starts_with("<image"));
            assert!(
                !drawing.any(|line| line.contains("NaN") || line.contains("inf")),
                "{n} objects in units of {unit}"
            );

            let table = PageTable {
                title: HOSTILE.into(),
                header: vec![HOSTILE.into()],
                rows: vec![vec![HOSTILE.into()]],
            };
            let page = figure.to_html(&[HOSTILE.into()], &[table]);
            assert!(!page.contains("<b>") && page.matches("</script>").count() == 2);
            assert!(
                !page.replace("http://www.w3.org/2000/svg", "").contains("://"),
                "the page must need no network"
            );
        }
    }
}

#[test]
fn a_large_matrix_is_averaged_and_says_so() {
    assert!(figures(500, 1.0)[0].to_svg().contains("averaged into 400 by 400 blocks"));
}

#[test]
fn numbers_are_short() {
    let shown =
        [0.000123456, -1234.56, 0.99999, -0.0, 1.7e12, 2.5e-200].map(|value| significant(value, 4));
    assert_eq!(shown, ["0.0001235", "-1235", "1", "0", "1700000000000", "2.5e-200"]);
}
