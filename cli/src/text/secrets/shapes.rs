//! The ways in which credentials are written, and the ordinary lines that look like them.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::text::pattern;

const SCRAMBLED_BYTES: usize = 6;
/// How far an object's kind may be from its data.
const NEAR_BYTES: usize = 2000;

/// The words that start an error or a remark, as in `token: permission denied`. Nobody is asked for one as a password.
const ORDINARY: &str = "a access authentication bad cannot connection context could denied does eacces empty eof eperm \
    error expected expired failed false file forbidden got illegal incorrect invalid is malformed missing mkdir must \
    nil no none not null open operation permission permissions permitted read read-only required stat \
    the too true unable unauthorized undefined unexpected unknown unset value write wrong yes";

/// How the name of a credential ends.
const NAME: &str = r"(?:pass(?:word|wd|phrase)|(?:\b|_|require)(?:pass|pwd?)|(?-i:[a-z](?:Pass|Pwd))|secret|token|credentials?|(?:api|access|account|app|auth|client|encryption|license|master|private|secret|signing)[_.-]?key(?:[_-]base)?)";
/// In quotes, which a log may have escaped, or else up to where a value would end.
const VALUE: &str = r#"(?:\\+"(?<escaped>.*?)(?:\\+"|$)|"(?<double>(?:[^"\\\n]|\\.)*)|'(?<single>[^'\n]*)|(?<bare>[^\s"'\\{\[](?:[^\s"\\]|\\[^\s"n])*))"#;

pub fn places_in(text: &str) -> impl Iterator<Item = Range<usize>> {
    SHAPES.iter().flat_map(|shape| shape.places_in(text))
}

/// Whether a key of this name holds a credential, or a map of them.
pub fn names_a_secret(key: &str) -> bool {
    static KEY: LazyLock<Regex> =
        LazyLock::new(|| shape(&format!("(?:{NAME}s?|(?:ssh|tls)[_.-]?key|^stringData|^auth)[_-]?[0-9]*$")));
    KEY.is_match(key)
}

/// A way in which credentials are written. What its pattern's groups match is hidden, unless it is harmless.
struct Shape {
    pattern: Regex,
    /// Tells by the match and by the whole text.
    is_harmless: fn(&Captures<'_>, &str) -> bool,
}

impl Shape {
    fn places_in(&self, text: &str) -> Vec<Range<usize>> {
        let (mut places, mut start) = (Vec::new(), 0);
        while let Some(found) = self.pattern.captures_at(text, start) {
            let (whole, values) = (found.get_match(), found.iter().skip(1).flatten());
            if (self.is_harmless)(&found, text) {
                // What was taken for a value may start the next match, as in `token: password: x`.
                start = values.map(|value| value.start()).fold(whole.end(), usize::min).max(whole.start() + 1);
                start = text.ceil_char_boundary(start);
            } else {
                places.extend(values.map(|value| value.range()));
                start = whole.end();
            }
        }
        places
    }
}

static SHAPES: LazyLock<Vec<Shape>> = LazyLock::new(|| {
    let unless = |source: &str, is_harmless| Shape { pattern: shape(source), is_harmless };
    let always = |source: &str| unless(source, |_, _| false);
    vec![
        // `postgres://app:PASSWORD@db`, but not `oci://host:5000/app@sha256:` or `http://host:80/users/@me`.
        unless(r#"://[^\s:/"]*:([^\s"]+)@"#, |found, text| {
            after(found, text).starts_with("sha256:")
                || found[1].trim_start_matches(|c: char| c.is_ascii_digit()).starts_with('/')
                    && !found[1].starts_with('/')
        }),
        always(r#"://([^\s:/@"]{16,})(?::|:x-oauth-basic)?@"#),
        // The same without a scheme, as the drivers of MySQL and Oracle take it.
        unless(r#"(?:^|[\s"'=(])[\w.-]+:([^\s"/]+)@|jdbc:oracle:\w+:\w+/([^\s"]+)@"#, |found, text| {
            after(found, text).starts_with("sha256:")
        }),
        // `password=x`, `"token": "x"`. After a slash the name is a path's, as in `/etc/passwd: permission denied`.
        unless(&format!(r#"(?:/[\w.-]*)?{NAME}(?:\\*["'])? *(?:=>?|:) *{VALUE}"#), is_remark),
        always(r#"[?&;](?:sig|signature|x-amz-signature|x-goog-signature|key|code)=([^\s&"']+)"#),
        always(r#"\\*"auth\\*": *\\*"([\w+/=]+)"#),
        // A container's variable, in YAML or JSON.
        always(&format!(r#"name\\*"?: *\\*"?\w*{NAME}\\*"?(?:,|\s|\\n)+\\*"?value\\*"?: *{VALUE}"#)),
        unless(&format!(r"(?:(?:^|\s)--?[\w.-]*{NAME}|identified by) +{VALUE}"), |found, _| {
            found.name("bare").is_some_and(|value| {
                value.as_str().starts_with('-') || is_ordinary(value.as_str()) || is_path(value.as_str())
            })
        }),
        // In a sentence, only quotes or a digit tell a credential from the next word.
        unless(&format!(r"\b(?:password|passphrase|token|api key|bearer|basic)(?: is| was)? +{VALUE}"), |found, _| {
            found.name("bare").is_some_and(|value| !is_scrambled(value.as_str()))
        }),
        always(
            r#"(?:authorization|cookie)\\*["']?[:=] *\[?\\*["']?(?:(?:basic|bearer|token|negotiate) +([^\s"'\\\]]+)|([\w.-]+=[^\n"]+|[\w.+/=~-]{20,}))"#,
        ),
        always(concat!(
            r"(?-i)\b(eyJ[\w-]{8,}\.[\w-]{4,}(?:\.[\w-]*)?|(?:AKIA|ASIA)[A-Z0-9]{16}|",
            r"(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|[sr]k_(?:live|test)_|sk-|npm_|hv[sb]\.|AIza|sha256~)[\w-]{20,})"
        )),
        always(r"(?s)(-----BEGIN [A-Z ]*PRIVATE KEY.*?(?:-----END [A-Z ]*-----|\z))"),
        // The content of a Secret that is quoted whole, to the end of its line and of those indented below.
        unless(r#"(?-i)\b(?:data|stringData)\\*"?:((?:.|\n[ \t])*)"#, |found, text| !is_near_a_secret(found, text)),
        // What Go's YAML parser quotes of a password that starts with a star or a brace.
        always(r"unknown anchor '([^']*)'|invalid map key: (.*)"),
        // What kustomize quotes of a generator.
        always(
            r"literal sources \[(.*)\]:|invalid literal source (.*), expected|line \[([\d ]+\] has invalid utf8 bytes.*)",
        ),
    ]
});

fn shape(source: &str) -> Regex {
    // Unicode's classes are slow to compile. In a quoted string, a word also starts after the escape `\n`.
    let source = source.replace(r"\w", "[0-9A-Za-z_]").replace(r"\b", r"(?:(?-u:\b)|\\[nt])");
    pattern(&format!("(?im){source}"))
}

/// Whether what follows a credential's name says something about it, and is not the credential.
fn is_remark(found: &Captures<'_>, text: &str) -> bool {
    let Some(value) = found.name("bare") else { return false };
    let (name, value) = (found[0][..value.start() - found.get_match().start()].to_lowercase(), value.as_str());
    if !name.trim_end().ends_with(':') {
        return is_path(value) || ["true", "false"].contains(&value);
    }
    let is_word = value.trim_end_matches([':', ',']).chars().all(char::is_alphabetic);
    let goes_on = after(found, text)
        .strip_prefix(' ')
        .is_some_and(|rest| rest.starts_with(|c: char| c.is_alphabetic() || c == '"'));
    name.starts_with('/') || is_path(value) || is_ordinary(value) || is_word && goes_on && !name.contains("pass")
}

pub fn is_ordinary(word: &str) -> bool {
    let word = word.trim_matches(|c: char| ".,:;()<>".contains(c));
    ORDINARY.split(' ').any(|ordinary| ordinary.eq_ignore_ascii_case(word))
}

fn is_path(text: &str) -> bool {
    text.starts_with('/') && text.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || "/._-:,".contains(c))
}

fn is_scrambled(text: &str) -> bool {
    text.len() >= SCRAMBLED_BYTES && text.contains(|c: char| c.is_ascii_digit()) && !is_path(text)
}

fn is_near_a_secret(found: &Captures<'_>, text: &str) -> bool {
    static KIND: LazyLock<Regex> = LazyLock::new(|| shape(r#"\bkind\\*"?: *\\*"?Secret\b"#));
    let start = text.floor_char_boundary(found.get_match().start().saturating_sub(NEAR_BYTES));
    KIND.is_match(&text[start..text.ceil_char_boundary(found.get_match().end() + NEAR_BYTES)])
}

fn after<'t>(found: &Captures<'_>, text: &'t str) -> &'t str {
    &text[found.get_match().end()..]
}
