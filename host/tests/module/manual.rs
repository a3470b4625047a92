//! The manual's links lead somewhere, and its settings are valid.

use std::fs::read_to_string;
use std::path::{Path, PathBuf};

use clusterfit::text::Source;
use clusterfit_host::{documents, generated, in_repository};
use walkdir::WalkDir;

use crate::support::*;

fn pages() -> Vec<PathBuf> {
    let entries = ["README.md", "CHANGELOG.md", "docs"].into_iter().flat_map(|root| WalkDir::new(in_repository(root)));
    entries.map(|entry| entry.unwrap().into_path()).filter(|path| path.extension() == Some("md".as_ref())).collect()
}

/// The page without its blocks of code.
fn prose(page: &Path) -> String {
    read_to_string(page).unwrap().split("```").step_by(2).collect()
}

/// As GitHub makes them from the headings.
fn anchors(page: &Path) -> Vec<String> {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase();
        words.replace(' ', "-").replace(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter), "")
    };
    prose(page).lines().filter(|line| line.starts_with('#')).map(anchor).collect()
}

#[test]
fn every_link_leads_to_a_file_and_a_heading_and_every_page_is_linked() {
    let mut linked = vec![in_repository("README.md").canonicalize().unwrap()];
    for page in pages() {
        let prose = prose(&page);
        let links = prose.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let leads_there = target.exists() && (anchor.is_empty() || anchors(&target).contains(&anchor.to_owned()));
            assert!(leads_there, "{} links to {link}", page.display());
            if !file.is_empty() {
                linked.push(target.canonicalize().unwrap());
            }
        }
    }
    for page in pages() {
        assert!(linked.contains(&page.canonicalize().unwrap()), "nothing links to {}", page.display());
    }
}

#[test]
fn the_settings_are_valid() {
    let top_level = generated::schema()["properties"].clone();
    let mut count = 0;
    for page in pages() {
        let (name, text) = (page.display().to_string(), read_to_string(page).unwrap());
        for block in text.split("```yaml\n").skip(1).map(|rest| rest.split("```").next().unwrap()) {
            for document in documents(&Source::new(&name, block.to_owned())).unwrap() {
                if document.as_object().is_some_and(|members| members.keys().any(|key| top_level.get(key).is_some())) {
                    assert_eq!(MODULE.validate_settings(&document).unwrap(), None, "{name}: {block}");
                    count += 1;
                }
            }
        }
    }
    assert!(count >= 5, "{count}");
}
