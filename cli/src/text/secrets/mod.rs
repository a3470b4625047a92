//! Hides credentials in text that is quoted from elsewhere: a log, an event, or another program's error.

mod shapes;

use std::collections::BTreeSet;
use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use clusterfit_policy::text::is_invisible;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};

use self::shapes::is_ordinary;
pub use self::shapes::names_a_secret;

pub const HIDDEN: &str = "[secret]";
/// A value that is shorter is hidden only where it is a whole word, or no line would be left to read.
const SHORT_BYTES: usize = 4;
/// A word of this length in a Secret that holds a whole file may be the password in it.
const WORD_BYTES: usize = 6;
const IN_URLS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// The values that are known to be secret. What only looks like a credential is hidden without any.
#[derive(Clone, Default)]
pub struct Secrets(BTreeSet<Vec<u8>>);

impl Extend<Vec<u8>> for Secrets {
    fn extend<T: IntoIterator<Item = Vec<u8>>>(&mut self, values: T) {
        self.0.extend(values);
    }
}

impl Secrets {
    /// The text without credentials, colours and invisible characters. Its lines stay. Cut it only afterwards.
    pub fn hide(&self, text: &str) -> String {
        // Before colours are stripped for a value that holds control characters, and after for one that they split.
        let text = covered(text, self.places_in(text));
        let plain = |line| anstream::adapter::strip_str(line).to_string().replace(is_invisible, " ");
        let text = Vec::from_iter(text.lines().map(plain)).join("\n");
        covered(&text, self.places_in(&text).into_iter().chain(shapes::places_in(&text)))
    }

    fn places_in(&self, text: &str) -> Vec<Range<usize>> {
        let is_in_a_word = |place: &Range<usize>| {
            text[..place.start].ends_with(char::is_alphanumeric) || text[place.end..].starts_with(char::is_alphanumeric)
        };
        let forms = BTreeSet::from_iter(self.0.iter().flat_map(|value| forms(value)));
        let places = forms.iter().flat_map(|form| text.match_indices(form).map(|(at, found)| at..at + found.len()));
        places.filter(|place| place.len() >= SHORT_BYTES || !is_in_a_word(place)).collect()
    }
}

/// A value whole, in its lines and words, and in the encodings in which programs print it.
fn forms(value: &[u8]) -> Vec<String> {
    let text = String::from_utf8_lossy(value);
    let words = text.split(|c: char| c.is_whitespace() || "\"'=:,;@&?<>{}[]".contains(c));
    let parts = text.lines().map(str::trim).filter(|line| line.len() >= SHORT_BYTES);
    let parts = parts.chain(words.filter(|word| word.len() >= WORD_BYTES && !is_ordinary(word))).chain([text.trim()]);
    let quoted = serde_json::Value::from(text.trim()).to_string();
    let encoded = [
        STANDARD_NO_PAD.encode(value),
        // Only this much is the same whatever follows the value, such as the line break of `echo`.
        STANDARD_NO_PAD.encode(&value[..value.len() / 3 * 3]),
        URL_SAFE_NO_PAD.encode(value),
        percent_encode(value, IN_URLS).to_string(),
        quoted[1..quoted.len() - 1].to_owned(),
    ];
    parts.map(str::to_owned).chain(encoded).filter(|form| !form.is_empty()).collect()
}

fn covered(text: &str, places: impl IntoIterator<Item = Range<usize>>) -> String {
    let mut is_hidden = vec![false; text.len()];
    places.into_iter().for_each(|place| is_hidden[place].fill(true));
    let mut shown = String::new();
    for (at, c) in text.char_indices() {
        match is_hidden[at] {
            false => shown.push(c),
            true if at == 0 || !is_hidden[at - 1] => shown += HIDDEN,
            true => {}
        }
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(secret: &str, text: &str) -> String {
        Secrets([secret.into()].into()).hide(text)
    }

    #[test]
    fn a_known_secret_is_hidden_in_each_form() {
        assert_eq!(shown("p\"w/1\n", r#"p"w/1 p\"w/1 p%22w%2F1%0A cCJ3LzEK"#), [HIDDEN; 4].join(" "));
        assert_eq!(shown("user: a\npassword: tulips\n", "login failed for tulips"), "login failed for [secret]");
        assert_eq!(shown("tulips", "tul\u{1b}[1mips"), HIDDEN);
        assert_eq!(shown("on", "on: no permission"), "[secret]: no permission");
        assert_eq!(shown("# who is denied permission", "permission denied"), "permission denied");
        assert_eq!(shown("", "all is shown"), "all is shown");
    }

    #[test]
    fn what_looks_like_a_credential_is_hidden_and_the_rest_of_its_line_is_not() {
        let lines = [
            "dial postgres://app:§@db:5432/shop: permission denied",
            "redis://:§@cache and amqp://a@b.c:§@queue",
            "open app:§@tcp(db:3306)/shop",
            "jdbc:oracle:thin:app/§@db",
            "host=db password=§ user=app",
            "PGPASSWORD=§ DB_PASS=§ AWS_SECRET_ACCESS_KEY=§ -Dapp.apiKey=§ Pwd=§",
            "GET /v1/token?access_token=§",
            "login failed, password: § for user app",
            "cannot read token: password: §",
            r#"{"clientSecret":"§","user":"app"} {\"token\": \"§\", \"user\": \"app\"} {'password' => '§'}"#,
            "map[password:§ user:app]",
            r#"[{"name":"DB_PASSWORD","value":"§"}]"#,
            "- name: API_TOKEN\n  value: §",
            "redis-server --requirepass § --port 1",
            "CREATE USER a IDENTIFIED BY '§' WITH PASSWORD '§'",
            "Authorization: Bearer § was refused",
        ];
        for (line, secret) in lines.iter().flat_map(|line| ["tulips", "Tul1p$-in_May", "a@b:c=="].map(|it| (line, it)))
        {
            assert_eq!(Secrets::default().hide(&line.replace('§', secret)), line.replace('§', HIDDEN));
        }
        let token = format!("ghp_{}", "a1".repeat(18));
        let whole = [
            ("mysql://app:§@db", "p/w#1"),
            ("git clone https://§@example.com/a", "0123456789abcdef01"),
            ("https://example.com/a?sv=1&sig=§&se=2", "ab%2F"),
            (r#"password="§" user=app"#, r#"two \" words"#),
            ("wrong password § for app", "tulips4"),
            ("Cookie: §", "id=1; session=2"),
            ("refused §.", &token),
            ("got § from", "eyJhbGciOiJub25lIn0.eyJzdWIiOiJhIn0.c2ln"),
            ("key § is bad", "-----BEGIN EC PRIVATE KEY-----\nabc\n-----END EC PRIVATE KEY-----"),
            ("patch: |\n  kind: Secret\n  stringData:§", "\n    db: tulips"),
            ("data:§\nkind: Secret\npermission denied", "\n  db: dHVsaXBz"),
            (r"a: b\nkind: Secret\ndata:§", " {db: dHVsaXBz}"),
            ("password=§", "invalid"),
            ("yaml: unknown anchor '§' referenced", "tulips"),
            ("yaml: invalid map key: §", "map[interface {}]interface {}{\"tulips\":interface {}(nil)}"),
        ];
        for (line, secret) in whole {
            assert_eq!(Secrets::default().hide(&line.replace('§', secret)), line.replace('§', HIDDEN));
        }
        assert_eq!(Secrets::default().hide("\u{1b}[36mpassword\u{1b}[0m=tulips"), "password=[secret]");
    }

    #[test]
    fn ordinary_lines_stay_as_they_are() {
        let lines = [
            "open /etc/passwd: permission denied",
            "open /var/run/secrets/kubernetes.io/serviceaccount/token: Permission denied",
            "cannot create /data/db-password: Read-only file system",
            "failed to read token: open /run/token: permission denied",
            "could not save password: permission denied",
            "cannot get secret: secrets \"db-1\" is forbidden: User \"system:serviceaccount:shop:web\" cannot get it",
            "MountVolume.SetUp failed for volume \"tls\" : secret \"tls-1\" not found",
            "failed to refresh token: server closed the connection",
            "FATAL: password authentication failed for user \"app\"",
            "Access denied for user 'app'@'db' (using password: YES)",
            "PWD=/app token=/var/run/token automountServiceAccountToken: false bypass=1",
            "--password-file /run/db --token --verbose",
            "pull registry:5000/app@sha256:0a, app:1@sha256:0a, oci://host:5000/app:1@sha256:0a or ssh://git@host/a",
            "GET http://host:8080/users/@me, for dana@example.com",
            "2026/01/02 07:15:03 [emerg] bind() to 0.0.0.0:80 failed (13: Permission denied)",
            "execution error at (shop/templates/secret.yaml:3:4): auth.password is required",
            "at <.Values.auth.password>: nil pointer evaluating interface {}.password",
            "- at '/auth/password': got number, want string",
            "loading data: permission denied",
            "authorization: failed, since basic authentication is off",
        ];
        lines.into_iter().for_each(|line| assert_eq!(Secrets::default().hide(line), line));
    }
}
