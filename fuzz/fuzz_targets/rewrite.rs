//! Any document can be rewritten into any other. `rewrite` itself checks that the result reads back.

#![no_main]

use clusterfit::text::Source;
use clusterfit::text::yaml::{Growth, rewrite, split};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let source = Source::new("fuzz", text.to_owned());
    let Ok(pieces) = split(&source) else { return };
    let growth = Growth::allowed_for(&source);
    let Ok(roots) = pieces.iter().map(|piece| piece.parse(&source, &growth)).collect::<Result<Vec<_>, _>>() else {
        return;
    };
    let wanted = roots.last().map(|root| root.to_value()).filter(|value| value.is_object());
    if let (Some(root), Some(wanted)) = (roots.first().filter(|root| root.is_map()), wanted) {
        rewrite(&source, &pieces[0], root, &wanted).unwrap();
    }
});
