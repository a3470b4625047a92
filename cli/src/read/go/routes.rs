//! Whether the source gives a Route a host or a certificate.

use super::code::{Id, Symbol, Term};
use super::program::{Program, Write};
use super::types::Type;
use crate::model::RouteUse;

const PACKAGE: &str = "github.com/openshift/api/route/v1";
const GUARDED: [&str; 6] =
    ["Host", "Certificate", "Key", "CACertificate", "DestinationCACertificate", "ExternalCertificate"];

#[derive(Clone, Copy, PartialEq)]
enum RoutePart {
    Spec,
    Tls,
    /// Some member of a Route, whose type is not read.
    Member,
}

fn part(program: &Program<'_>, id: Id) -> Option<RoutePart> {
    match program.of(id)? {
        Type::Foreign(Symbol { package: PACKAGE, name: "RouteSpec" }) => Some(RoutePart::Spec),
        Type::Foreign(Symbol { package: PACKAGE, name: "TLSConfig" }) => Some(RoutePart::Tls),
        Type::From(PACKAGE) => Some(RoutePart::Member),
        _ => None,
    }
}

pub fn route_use(program: &Program<'_>) -> RouteUse {
    let part = |id| part(program, id);
    // Keeping the host that the server has made takes no permission.
    let is_given = |id| !matches!(program.term(id), Term::Text("") | Term::Nil) && part(id) != Some(RoutePart::Member);
    let is_new = |write: &Write| program.trail(write.value).iter().any(|step| step.is_start && is_given(step.id));
    let mut writes = GUARDED.iter().flat_map(|field| program.writes_of(field));
    if let Some((_, write)) = writes.find(|(whole, write)| part(*whole).is_some() && is_new(write)) {
        return RouteUse::WithHost(program.place(write.id));
    }
    let builds_one = |id| matches!(program.term(id), Term::Literal { .. }) && part(id) == Some(RoutePart::Spec);
    // The operator's own resource may then bring any field of a Route.
    let takes_parts =
        |id| matches!(program.term(id), Term::Struct(fields) if fields.iter().any(|it| part(*it).is_some()));
    let is_whole = program.files.iter().all(|file| file.unreadable_at.is_none());
    let is_plain = is_whole && program.nodes().any(builds_one) && !program.nodes().any(takes_parts);
    if is_plain { RouteUse::Plain } else { RouteUse::Unknown }
}
