//! Any text as a chart's values: each key is found, and the values read back as they are printed.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| clusterfit::read::charts::round_trip(text).unwrap());
