#![no_main]

use clusterfit_policy::json::{Keys, Raw, Reader};
use clusterfit_policy::kubewarden::cluster::Kubewarden;
use clusterfit_policy::kubewarden::protocol::{validate, validate_settings};
use serde::de::IgnoredAny;

/// Reads as a namespace, as an empty list and as a refusal.
const ANSWER: &str = r#"{"allowed":false,"items":[],"metadata":{"annotations":
    {"openshift.io/sa.scc.uid-range":"1000/10","openshift.io/sa.scc.mcs":"s0:c1,c0"}}}"#;

libfuzzer_sys::fuzz_target!(|payload: &[u8]| {
    let is_json = |text: &str| serde_json::from_str::<IgnoredAny>(text).is_ok();
    if let Some(text) = str::from_utf8(payload).ok().filter(|text| text.matches(['[', '{']).count() <= 256) {
        assert_eq!(Reader::document::<Raw>(text, Keys::SkipUnknown).is_ok(), is_json(text));
    }
    assert!(is_json(&validate(payload, &Kubewarden::new(|_, _, _| Ok(ANSWER.into())))));
    assert!(is_json(&validate_settings(payload)));
});
