//! The command's reading of a file against that of the real kubectl.

use std::collections::HashSet;
use std::process::Command;

use clusterfit::cure::stream;
use clusterfit::model::Input;
use clusterfit::text::Source;
use serde_json::{Value, json};

use super::seeds;
use super::speller::spell;
use super::values::{Dice, object};
use crate::support::Folder;

/// The objects that kubectl reads from each file, or None where it refuses the file. One run reads them all.
fn read_by_kubectl(texts: &[String]) -> Vec<Option<Vec<Value>>> {
    let (folder, marker) =
        (Folder::new(), json!({ "apiVersion": "v1", "kind": "Marker", "metadata": { "name": "end" } }));
    for (index, text) in texts.iter().enumerate() {
        folder.file(&format!("case-{index:06}-a.yaml"), text);
        folder.file(&format!("case-{index:06}-z.yaml"), marker.to_string());
    }
    let arguments = [
        "patch",
        "--local",
        "--type=merge",
        "--patch={}",
        "--output=json",
        "--show-managed-fields",
        "-f",
        folder.path(),
    ];
    let output = Command::new("kubectl").args(arguments).env("KUBECONFIG", folder.file("none", "")).output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    let refused = HashSet::<usize>::from_iter(errors.split("/case-").skip(1).map(|rest| rest[..6].parse().unwrap()));
    let printed: Vec<Value> =
        serde_json::Deserializer::from_slice(&output.stdout).into_iter().map(Result::unwrap).collect();
    let files = printed.split(|object| *object == marker).enumerate();
    let mut read = Vec::from_iter(files.map(|(index, objects)| (!refused.contains(&index)).then(|| objects.to_vec())));
    read.pop();
    assert_eq!(read.len(), texts.len(), "{errors}");
    read
}

fn objects_of(input: &Input) -> Vec<Value> {
    input.manifests().map(|manifest| serde_json::from_str(&manifest.json).unwrap()).collect()
}

fn read_by_us(text: &str) -> anyhow::Result<Vec<Value>> {
    Ok(objects_of(&Input::parse([Source::new("case", text.to_owned())])?))
}

/// One to three objects, some of them in a list.
fn file(dice: &mut Dice) -> String {
    let mut text = String::new();
    for position in 0..=dice.below(3) {
        let mut value = object(dice);
        if dice.one_in(6) {
            let kind = dice.pick(&["List", "Thing"]);
            value = json!({ "first": 1, "apiVersion": "v1", "kind": kind, "metadata": { "name": "list" }, "items": [value, object(dice)] });
        }
        if position > 0 {
            text += dice.pick(&[
                "\n---\n",
                "\n--- # a\n",
                "\n\n---# a\n",
                "\r\n---\t\r\n",
                "\n---\n---\n",
                "\n\n--- #\ra: \"\n",
            ]);
        }
        text += &spell(dice, &value);
    }
    text
}

#[test]
#[ignore = "needs kubectl"]
fn kubectl_reads_every_spelling_and_every_stream_as_we_do() {
    let files = Vec::from_iter(seeds(1000).map(|seed| file(&mut Dice::new(seed))));
    let inputs =
        files.chunks(3).map(|texts| Input::parse(texts.iter().map(|text| Source::new("case", text.clone()))).unwrap());
    let streams = Vec::from_iter(inputs.map(|input| {
        let text = String::from_utf8(stream(&input).unwrap()).unwrap();
        assert_eq!(read_by_us(&text).unwrap(), objects_of(&input), "{text}");
        text
    }));
    let texts = [files, streams].concat();
    for (text, theirs) in texts.iter().zip(read_by_kubectl(&texts)) {
        assert_eq!(Some(read_by_us(text).unwrap()), theirs, "{text}");
    }
}

const SLIPS: [&str; 36] = [
    " ", "\t", "\n", "\r", "\u{85}", "\u{2028}", "\u{2029}", "\u{feff}", "\u{a0}", "#", " #", ":", ": ", ",", "-",
    "- ", "?", "[", "]", "{", "}", "'", "\"", "\\", "|", ">+", "!", "&z ", "*a0", "%", "<<: ", "_", ".", "\n---\n",
    "\n...\n", "\r---\r",
];

/// We may refuse what kubectl reads, but never read it as something else.
#[test]
#[ignore = "needs kubectl"]
fn a_damaged_file_is_read_as_kubectl_reads_it_or_refused() {
    let damaged = |seed| {
        let dice = &mut Dice::new(seed);
        let value = object(dice);
        let mut text = spell(dice, &value);
        let spec = text.find("spec").unwrap();
        for _ in 0..=dice.below(2) {
            let at = text.floor_char_boundary(spec + dice.below(text.len() - spec + 1));
            let end = if dice.one_in(3) { text.ceil_char_boundary(at + 1) } else { at };
            text.replace_range(at..end, dice.pick(&SLIPS));
        }
        text
    };
    let texts = Vec::from_iter(seeds(3000).map(damaged));
    let (mut alike, mut refused_by_us, mut refused_by_kubectl, mut misread) = (0, Vec::new(), 0, Vec::new());
    for (text, theirs) in texts.iter().zip(read_by_kubectl(&texts)) {
        match (read_by_us(text), theirs) {
            (Ok(ours), Some(theirs)) if ours == theirs => alike += 1,
            (Ok(ours), Some(theirs)) => {
                misread.push(format!("{text:?}\n  we read {}\n  kubectl {}", json!(ours), json!(theirs)))
            }
            (Err(error), Some(_)) if error.to_string().contains("would ignore the rest") => {}
            (Err(error), Some(_)) => refused_by_us.push(format!("{error}: {text:?}")),
            (Ok(_), None) => refused_by_kubectl += 1,
            (Err(_), None) => {}
        }
    }
    println!("{alike} read alike, {} refused only by us, {refused_by_kubectl} only by kubectl", refused_by_us.len());
    assert!(misread.is_empty(), "{}", misread.join("\n"));
    assert!(alike * 4 > texts.len() && refused_by_us.len() * 100 < alike, "{}", refused_by_us.join("\n"));
}
