//! Where an object came from.

use std::sync::Arc;

use crate::text::Source;
use crate::text::yaml::Node;

/// Helm 4 puts the template's name here in what it sends to a post-renderer.
pub const POST_RENDERER_ANNOTATION: &str = "postrenderer.helm.sh/postrender-filename";
const SOURCE_COMMENT: &str = "# Source: ";

#[derive(Clone)]
pub struct Provenance {
    /// The file, or the rendered stream, that holds the object.
    pub file: Arc<Source>,
    /// The Helm template that produced it.
    pub template: Option<ChartTemplate>,
}

/// A template as Helm names it, such as `shop/charts/redis/templates/master.yaml`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ChartTemplate(Arc<str>);

impl ChartTemplate {
    /// The template that the comments above a document name.
    pub(crate) fn in_comments(comments: &str) -> Option<Self> {
        comments.lines().find_map(|line| Self::named(line.trim_start_matches(['-', ' ']).strip_prefix(SOURCE_COMMENT)?))
    }

    pub(crate) fn in_annotations(object: &Node) -> Option<Self> {
        Self::named(&object.text_at(&["metadata", "annotations", POST_RENDERER_ANNOTATION])?)
    }

    /// People also write `# Source: https://...`, which names no template.
    fn named(name: &str) -> Option<Self> {
        let is_template = name.contains('/') && !name.contains("://");
        is_template.then(|| Self(name.trim().into()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The chart that was installed: `shop`.
    pub fn chart(&self) -> &str {
        self.0.split('/').next().unwrap_or_default()
    }

    /// The path inside that chart: `charts/redis/templates/master.yaml`.
    pub fn path_in_chart(&self) -> &str {
        self.0.split_once('/').map_or("", |(_, path)| path)
    }

    /// The subcharts that lead to the template, from the outermost: `redis`.
    pub fn subcharts(&self) -> impl Iterator<Item = &str> {
        let mut folders = self.path_in_chart().split('/');
        std::iter::from_fn(move || folders.next().filter(|folder| *folder == "charts").and_then(|_| folders.next()))
            .fuse()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_template_names_its_chart_and_subcharts() {
        let comments =
            "\n---\n# Source: https://example.com/x\n# Source: shop/charts/db/charts/common/templates/a.yaml\r\n";
        let template = ChartTemplate::in_comments(comments).unwrap();
        assert_eq!(template.chart(), "shop");
        assert_eq!(template.path_in_chart(), "charts/db/charts/common/templates/a.yaml");
        assert_eq!(Vec::from_iter(template.subcharts()), ["db", "common"]);
    }
}
