//! The types that serde stores open as release 0.1.0 wrote them, and never unchecked.

use cairnstat::{Metric, Points, hcluster, kde, mds};
use cairnstat_testkit::assert_relative;
use cairnstat_testkit::fixtures::{numbers, stored_json};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

fn open<T: DeserializeOwned>(key: &str) -> T {
    T::deserialize(&stored_json("rust-types.json")[key]).unwrap_or_else(|e| panic!("{key}: {e}"))
}

fn gives(key: &str) -> Vec<f64> {
    numbers(&stored_json("rust-types.json")["gives"][key])
}

/// Whether `new` has every value of `old`, exactly. It may have more keys.
fn holds(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (_, Value::Object(old)) => old.iter().all(|(key, old)| holds(&new[key], old)),
        (Value::Array(new), Value::Array(old)) => {
            new.len() == old.len() && new.iter().zip(old).all(|(new, old)| holds(new, old))
        }
        _ => new == old,
    }
}

fn assert_whole<T: Serialize + DeserializeOwned>(key: &str) {
    let again = serde_json::to_value(open::<T>(key)).unwrap();
    assert!(holds(&again, &stored_json("rust-types.json")[key]), "{key} became {again}");
}

#[test]
fn every_stored_value_is_kept() {
    assert_whole::<Points>("points");
    assert_whole::<Metric>("metric");
    assert_whole::<hcluster::Tree>("tree");
    assert_whole::<hcluster::Suggestion>("suggestion");
    assert_whole::<hcluster::Hrp>("hrp");
    assert_whole::<hcluster::HrpOptions>("hrp_options");
    assert_whole::<hcluster::CovarianceOptions>("covariance_options");
    assert_whole::<kde::Bandwidth>("bandwidth");
    assert_whole::<kde::DensityOptions>("density_options");
    assert_whole::<kde::Curve>("curve");
    assert_whole::<Vec<kde::Mode>>("modes");
    assert_whole::<kde::Fit>("fit");
    assert_whole::<kde::GaussOptions>("gauss_options");
    assert_whole::<kde::multivariate::Grid>("grid");
    assert_whole::<kde::multivariate::JointOptions>("joint_options");
    assert_whole::<mds::MapOptions>("map_options");
    ["classical", "metric_map", "nonmetric"].into_iter().for_each(assert_whole::<mds::Map>);
    assert_whole::<Vec<mds::Overlay>>("overlays");
    assert_whole::<mds::Alignment>("alignment");
    assert_whole::<Vec<mds::PseudoPoint>>("pseudo_points");
    assert_whole::<mds::AltitudeMap>("altitudes");
    assert_whole::<mds::SkewAnalysis>("skew");
    assert_whole::<mds::Asymscal>("asymscal");
}

#[test]
fn stored_results_give_what_they_gave() {
    let cut = open::<hcluster::Tree>("tree").cut(3).unwrap();
    assert!(cut.into_iter().map(|cluster| cluster as f64).eq(gives("cut")));
    let options = kde::DensityOptions::default().bandwidth(kde::Rule::Fixed(0.5));
    for (key, count) in [("short_summary", 6), ("summary", 5003)] {
        let summary: kde::Summary = open(key);
        let density = summary.density(&options).unwrap().pdf(&[0.5, 2.0, 3.5]).unwrap();
        assert_eq!(summary.count(), count);
        assert_relative(&density, &gives(key), 1e-5);
    }
    for key in ["classical", "metric_map", "nonmetric"] {
        let place = open::<mds::Map>(key).place(&gives("distances")).unwrap();
        assert_relative(&place, &gives(key), 1e-5);
    }
}

#[test]
fn damage_is_found_by_the_types_own_method_too() {
    let damaged = |key: &str, list: &str| {
        let mut stored = stored_json("rust-types.json")[key].take();
        stored.pointer_mut(list).and_then(Value::as_array_mut).unwrap().pop();
        stored
    };
    assert!(hcluster::Hrp::deserialize(damaged("hrp", "/weights")).is_err());
    assert!(kde::Curve::deserialize(damaged("curve", "/x")).is_err());
    assert!(kde::multivariate::Grid::deserialize(damaged("grid", "/y")).is_err());
    assert!(kde::Summary::deserialize(damaged("summary", "/reduced/cells/keys")).is_err());
    assert!(mds::Map::deserialize(damaged("classical", "/coordinates")).is_err());
    assert!(mds::AltitudeMap::deserialize(damaged("altitudes", "/altitudes")).is_err());
}
