//! Several files as one stream that kubectl can read.

use anyhow::Result;

use crate::model::{Input, Role};
use crate::text::Source;
use crate::text::yaml::{self, Growth, Piece, Syntax, print};

const SEPARATOR: &str = "---\n";

/// A single file comes out exactly as it would be written.
pub fn stream(input: &Input) -> Result<Vec<u8>> {
    let installed = input.files.iter().filter(|file| !file.manifests.is_empty() && file.role != Role::Stray);
    let sources = Vec::from_iter(installed.map(|file| &file.source));
    if let [only] = sources[..] {
        return Ok(only.bytes());
    }
    let mut stream = String::new();
    for source in sources {
        for text in as_yaml(source)? {
            // kubectl takes a stream that starts with a brace for JSON throughout.
            let needs_separator = !stream.is_empty() || text.trim_start().starts_with('{');
            stream.extend([
                if needs_separator { SEPARATOR } else { "" },
                &text,
                if text.ends_with('\n') { "" } else { "\n" },
            ]);
        }
    }
    Ok(stream.into_bytes())
}

/// Each JSON value that the file starts with, and then the YAML after them.
fn as_yaml(source: &Source) -> Result<Vec<String>> {
    let (mut texts, mut done) = (Vec::new(), 0);
    for piece in yaml::split(source)?.into_iter().take_while(|piece| piece.syntax == Syntax::Json) {
        let written = source.text[piece.span.clone()].trim();
        match piece.parse(source, &Growth::allowed_for(source))?.to_value() {
            // kubectl reads no bare list.
            serde_json::Value::Array(objects) => texts.extend(objects.iter().map(print::flow)),
            value if Piece::value_of(written, Syntax::Yaml).as_ref() == Some(&value) => texts.push(written.to_owned()),
            value => texts.push(print::flow(&value)),
        }
        done = piece.span.end;
    }
    texts.extend(Some(&source.text[done..]).filter(|rest| !rest.trim().is_empty()).map(str::to_owned));
    Ok(texts)
}
