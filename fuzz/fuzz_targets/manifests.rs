//! The command on any text: an error or a report, and a repair that always succeeds and leaves nothing to repair.

#![no_main]

use clusterfit::cure::{drop_unwritable, kustomize, repair};
use clusterfit::judge::check;
use clusterfit::model::{Input, Options, Severity};
use clusterfit::report::{Format, render};
use clusterfit::text::Source;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(input) = Input::parse([Source::new("fuzz", text.to_owned())]) else { return };
    let options = Options::default();
    let Ok(mut objects) = check(&input, &options) else { return };
    render(Format::Text, &objects, Severity::Error).unwrap();
    drop_unwritable(&mut objects);
    kustomize::component(&objects);
    let repaired = repair(&input, &objects).unwrap().input;
    let mut left = check(&repaired, &options).unwrap();
    drop_unwritable(&mut left);
    assert!(left.iter().all(|object| object.repairs.is_empty()));
});
