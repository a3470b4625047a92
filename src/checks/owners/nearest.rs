//! The known kind that an unknown one is most likely a misspelling of.

use crate::model::kinds::ServedKind;

const MAX_TYPOS: usize = 2;

pub(super) fn nearest<'k>(
    group: &str,
    kind: &str,
    known: impl Iterator<Item = ServedKind<'k>>,
) -> Option<ServedKind<'k>> {
    // Go programs sometimes send their type's name, such as `*v1.Planter`.
    let kind = kind.rsplit('.').next().unwrap_or(kind).to_ascii_lowercase();
    let distance = |served: &ServedKind<'_>| {
        let is_comparable = kind.len().abs_diff(served.kind.len()) <= MAX_TYPOS.saturating_add(1);
        let typos = is_comparable.then(|| {
            if served.plural() == kind { 1 } else { edit_distance(&kind, &served.kind.to_ascii_lowercase()) }
        })?;
        let is_other_group = served.group != group;
        let tolerance = if is_other_group {
            MAX_TYPOS.min(kind.len() / 4)
        } else {
            MAX_TYPOS.saturating_add(1).min(kind.len() / 2)
        };
        (typos <= tolerance).then_some((
            typos,
            is_other_group,
            edit_distance(group.get(..64).unwrap_or(group), served.group),
        ))
    };
    known
        .filter_map(|served| Some((distance(&served)?, served)))
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, served)| served)
}

/// Levenshtein distance.
fn edit_distance(a: &str, b: &str) -> usize {
    let mut row: Vec<usize> = (1..=b.len()).collect();
    let mut distance = b.len();
    for (consumed, from) in a.bytes().enumerate() {
        let mut diagonal = consumed;
        distance = consumed.saturating_add(1);
        for (cell, to) in row.iter_mut().zip(b.bytes()) {
            distance = diagonal.saturating_add(usize::from(from != to)).min(distance.min(*cell).saturating_add(1));
            diagonal = std::mem::replace(cell, distance);
        }
    }
    distance
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::builtin_kinds::built_in_kinds;

    #[test]
    fn misspellings_find_their_kind_and_strangers_find_none() {
        let found = |group, kind| nearest(group, kind, built_in_kinds()).map(|served| (served.group, served.kind));
        assert_eq!(found("apps", "Deploymnet"), Some(("apps", "Deployment")));
        assert_eq!(found("apps", "deployments"), Some(("apps", "Deployment")));
        assert_eq!(found("", "*v1.Deployment"), Some(("apps", "Deployment")));
        assert_eq!(found("apps", "PersistentVolumeClaim"), Some(("", "PersistentVolumeClaim")));
        assert_eq!(found("example.com", "Gizmo"), None);
    }
}
