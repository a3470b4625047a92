//! Any bytes as the layers of an image: an error, or a tree in which every file is found by its own path.

#![no_main]

use clusterfit::tools::images::{FileTable, Kind};

libfuzzer_sys::fuzz_target!(|layer: &[u8]| {
    // The second time, its whiteouts and links meet files that are there already.
    let Ok(files) = FileTable::of_layers(&[layer, layer]) else { return };
    for id in files.walk() {
        let found = files.find(&files.path(id));
        assert!(found == Some(id) || matches!(files.file(id).kind, Kind::Link(_)));
    }
});
