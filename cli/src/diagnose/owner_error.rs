//! The API server's three owner-reference errors, as controllers pass them on in events and logs.

use crate::model::BLOCKING_REFUSED;
use crate::text::secrets::Secrets;

const DELETE_REFUSED: &str = "cannot set an ownerRef on a resource";
const UNMAPPED: &str = "cannot find RESTMapping for APIVersion ";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Refusal {
    Finalizers,
    Delete,
    UnknownKind { api_version: String, kind: String },
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct OwnerError {
    pub refusal: Refusal,
    /// The resource of the refused object, such as `deployments.apps`.
    pub child: Option<String>,
}

impl OwnerError {
    pub fn find(text: &str) -> Option<Self> {
        let refusal = if text.contains(BLOCKING_REFUSED) {
            Refusal::Finalizers
        } else if text.contains(DELETE_REFUSED) {
            Refusal::Delete
        } else {
            let (api_version, rest) = text.split_once(UNMAPPED)?.1.split_once(" Kind ")?;
            Refusal::UnknownKind { api_version: api_version.to_owned(), kind: rest.split(':').next()?.to_owned() }
        };
        Some(Self { refusal, child: child(text) })
    }
}

/// From `RESOURCE "NAME" is forbidden: cannot set`. A log may have escaped the quotes, and a name may be left out.
fn child(text: &str) -> Option<String> {
    let mut words = text.split_once(" is forbidden: cannot set")?.0.rsplit(' ');
    let word = words.find(|word| !word.ends_with('"'))?;
    let resource = word.rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '.' && c != '-').next()?;
    (!resource.is_empty()).then(|| resource.to_owned())
}

/// The part of a long line that holds the error.
pub fn excerpt(text: &str) -> String {
    // A credential that is cut in two would not be recognised.
    let text = Secrets::default().hide(text);
    let start = text.find(" is forbidden: cannot set").map_or(0, |at| at.saturating_sub(120));
    text[text.floor_char_boundary(start)..].to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_refused_resource_is_found_however_the_error_is_wrapped() {
        let error = "is forbidden: cannot set blockOwnerDeletion if an ownerReference refers to a resource you can't set finalizers on: , <nil>";
        for start in [
            r#"deployments.apps "web" "#,
            r#"{"msg":"Reconciler error","error":"deployments.apps \"web\" "#,
            r#"E0101 err="failed to create: deployments.apps \\\"web\\\" "#,
            "error=deployments.apps ",
        ] {
            let expected = OwnerError { refusal: Refusal::Finalizers, child: Some("deployments.apps".into()) };
            assert_eq!(OwnerError::find(&format!("{start}{error}")), Some(expected), "{start}");
        }
        assert_eq!(OwnerError::find(r#"pods "web" is forbidden: exceeded quota"#), None);
    }
}
