#![no_main]

use clusterfit_policy::json::{Keys, Raw, Reader, Selector};
use serde_json::{Value, json};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(selector) = text.parse::<Selector>() else { return };
    let tree = json!({ "a": [{ "b": 1, "a": { "~/": [2] } }, null], "b": { "a": { "b": "c" }, "c.d": [] } });
    let document = tree.to_string();
    for (path, raw) in
        selector.select::<Raw>(Reader::document(&document, Keys::SkipUnknown).unwrap()).unwrap_or_default()
    {
        assert_eq!(tree.pointer(&path.pointer()), Some(&serde_json::from_str::<Value>(raw.text()).unwrap()));
    }
});
