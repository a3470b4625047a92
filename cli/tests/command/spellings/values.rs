//! Random values, and random changes to them.

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::{Value, json};

pub struct Dice(TestRng);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4)))
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.0.random_range(0..bound)
    }

    pub fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }
}

const KEYS: [&str; 6] = ["a", "b", "runAsUser", "é", "k/8.s", "on"];
const TEXTS: [&str; 14] = [
    "web",
    "two words",
    "-",
    "-f",
    "a:b",
    "end:",
    "no",
    "0644",
    "",
    "a #b",
    "[x, y]",
    "one\ntwo\n",
    "日本\u{2028}😀",
    "<<",
];

/// Few keys and few scalars, so that equal values occur and can share an anchor.
fn value(dice: &mut Dice, depth: usize) -> Value {
    match dice.below(if depth == 0 { 4 } else { 9 }) {
        0 => dice.pick(&[Value::Null, true.into(), false.into()]),
        1 => dice.pick(&[0, 5, -8, 65534, 1_000_750_000]).into(),
        2 | 3 => dice.pick(&TEXTS).into(),
        4 => (0..dice.below(4)).map(|_| value(dice, depth - 1)).collect(),
        5 => {
            let twin = value(dice, depth - 1);
            json!([twin, changed(dice, &twin), twin])
        }
        _ => (0..dice.below(5)).map(|_| (dice.pick(&KEYS), value(dice, depth - 1))).collect(),
    }
}

pub fn object(dice: &mut Dice) -> Value {
    let spec = json!({ "a": value(dice, 3), "b": value(dice, 2) });
    json!({ "first": 1, "apiVersion": "example.com/v1", "kind": "Thing", "metadata": { "name": "it" }, "spec": spec })
}

/// With some children removed, added or replaced.
pub fn changed(dice: &mut Dice, original: &Value) -> Value {
    match original {
        Value::Object(members) => {
            let mut kept = serde_json::Map::new();
            for (key, member) in members {
                if !dice.one_in(6) {
                    kept.insert(key.clone(), changed(dice, member));
                }
            }
            if dice.one_in(4) {
                kept.entry(dice.pick(&KEYS)).or_insert(value(dice, 2));
            }
            kept.into()
        }
        Value::Array(items) => match dice.below(4) {
            0 => items.iter().filter(|_| dice.one_in(2)).cloned().collect(),
            1 => items.iter().cloned().chain([value(dice, 2)]).collect(),
            _ => items.iter().map(|item| changed(dice, item)).collect(),
        },
        _ if dice.one_in(6) => value(dice, 1),
        _ => original.clone(),
    }
}
