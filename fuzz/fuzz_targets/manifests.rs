//! The command on any text: an error or a report, and a repair that leaves nothing repairable.

#![no_main]

use clusterfit::check::{Options, Verdict, check};
use clusterfit::fix::repair;
use clusterfit::input::Input;
use clusterfit::report::{Format, Severity, render};
use clusterfit::source::Source;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(input) = Input::parse([Source::new("fuzz", text.to_owned())]) else { return };
    let options = Options::default();
    let Ok(objects) = check(&input, &options) else { return };
    render(Format::Text, &objects, Severity::Error).unwrap();
    if let Ok(repaired) = repair(&input, &objects) {
        assert!(check(&repaired, &options).unwrap().iter().all(|object| object.verdict != Verdict::Repairable));
    }
});
