//! The keys that a line of YAML stands under, by indentation alone, since a template is not YAML yet.

/// From the innermost outwards. Inside a `define`, they end with it.
pub fn keys_around(text: &str, offset: usize) -> Vec<&str> {
    let start = text[..offset].rfind('\n').map_or(0, |at| at + 1);
    let mut depth = depth_of(&text[start..]);
    let mut keys = Vec::new();
    for line in text[..start].lines().rev() {
        let (own_depth, content) = (depth_of(line), &line[depth_of(line)..]);
        if depth == 0 || (content.starts_with("{{") && content.contains("define \"")) {
            break;
        }
        if own_depth < depth && !content.starts_with(['{', '#']) && content.contains(':') {
            keys.extend(content.split(':').next());
            depth = own_depth;
        }
    }
    keys
}

/// Where the list item ends that the line at this offset is a member of.
pub fn end_of_item(text: &str, offset: usize) -> usize {
    let start = text[..offset].rfind('\n').map_or(0, |at| at + 1);
    let depth = depth_of(&text[start..]);
    let is_member = |line: &&str| {
        let content = line.trim_start();
        content.is_empty()
            || (content.starts_with(['{', '#']) && !content.contains("define \""))
            || line.len() - content.len() >= depth
    };
    let mut lines = text[start..].split_inclusive('\n');
    start + lines.next().into_iter().chain(lines.take_while(is_member)).map(str::len).sum::<usize>()
}

/// The dash of a list item counts as indentation, since a list may stand level with its key.
fn depth_of(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '-']).len()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn around<'t>(text: &'t str, part: &str) -> Vec<&'t str> {
        keys_around(text, text.find(part).unwrap())
    }

    #[test]
    fn actions_comments_and_siblings_are_passed_over() {
        let text = "spec:\n  containers:\n  - name: a\n{{- if .Values.b }}\n# note: c\n    ports:\n    - port: 1\n";
        assert_eq!(around(text, "- port: 1"), ["ports", "containers", "spec"]);
        assert_eq!(around(text, "name: a"), ["containers", "spec"]);
    }

    #[test]
    fn an_item_ends_before_the_next() {
        let text = "- name: a\n{{- if .b }}\n  ports:\n  - port: 1\n- name: c\n";
        assert_eq!(&text[end_of_item(text, 0)..], "- name: c\n");
    }

    #[test]
    fn a_helper_knows_only_its_own_keys() {
        let text = "other:\n{{- end }}\n{{- define \"a\" }}\n  context:\n    uid: 1\n";
        assert_eq!(around(text, "uid"), ["context"]);
    }
}
