//! Generated YAML: each value in many spellings, read and rewritten.

mod kubectl;
mod speller;
mod values;

use clusterfit::text::Source;
use clusterfit::text::yaml::{self, Growth, rewrite};

use self::speller::spell;
use self::values::{Dice, changed, object};
use crate::support::as_json;

/// `SPELLINGS` asks for a longer run.
fn seeds(usually: u64) -> std::ops::Range<u64> {
    0..std::env::var("SPELLINGS").map_or(usually, |count| count.parse().unwrap())
}

#[test]
fn every_spelling_reads_as_its_value() {
    for seed in seeds(300) {
        let dice = &mut Dice::new(seed);
        let value = object(dice);
        let text = spell(dice, &value);
        assert_eq!(as_json(&text), value, "seed {seed}:\n{text}");
    }
}

fn comments(text: &str) -> Vec<&str> {
    text.match_indices("#note").map(|(at, _)| &text[at..at + text[at..].find('!').unwrap()]).collect()
}

#[test]
fn every_spelling_can_be_rewritten_in_place_and_keeps_its_comments() {
    let mut written_anew = Vec::new();
    for seed in seeds(500) {
        let dice = &mut Dice::new(seed);
        let value = object(dice);
        let (source, wanted) = (Source::new("", spell(dice, &value)), changed(dice, &value));
        let piece = &yaml::split(&source).unwrap()[0];
        let root = piece.parse(&source, &Growth::allowed_for(&source)).unwrap();
        assert_eq!(
            rewrite(&source, piece, &root, &value).unwrap().text,
            source.text[piece.span.clone()],
            "seed {seed}"
        );
        let result = rewrite(&source, piece, &root, &wanted).unwrap();
        let story = format!("seed {seed}:\n{}\nwanted {wanted}\nand got:\n{}", source.text, result.text);
        assert_eq!(as_json(&result.text), wanted, "{story}");
        assert_eq!(comments(&result.text), comments(&source.text[piece.span.clone()]), "{story}");
        written_anew.extend((!result.keeps_layout).then_some(story));
    }
    let count = written_anew.len() as u64;
    written_anew.sort_by_key(String::len);
    assert!(count * 100 <= seeds(500).end, "{count} were written anew, such as {}", written_anew[..4].join("\n"));
}
