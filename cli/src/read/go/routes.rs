//! Whether the source gives a Route a host or a certificate.

use super::code::{Id, Symbol, Term};
use super::program::{Program, Write};
use super::types::Type;
use crate::model::RouteUse;

const PACKAGE: &str = "github.com/openshift/api/route/v1";
const GUARDED: [&str; 7] =
    ["Host", "Subdomain", "Certificate", "Key", "CACertificate", "DestinationCACertificate", "ExternalCertificate"];

pub fn route_use(program: &Program<'_>) -> RouteUse {
    // The name of its type, or empty text for a member of a Route.
    let part_of_route = |id: Id| match program.of(id)? {
        Type::Foreign(Symbol { package: PACKAGE, name }) => Some(name),
        Type::From(PACKAGE) => Some(""),
        _ => None,
    };
    // Keeping the host that the server has made takes no permission.
    let is_new = |write: &Write| {
        let is_given =
            |id: Id| !matches!(program.term(id), Term::Text("") | Term::Nil) && part_of_route(id) != Some("");
        program.trail(write.value).iter().any(|step| step.is_start && is_given(step.id))
    };
    let writes = GUARDED.iter().flat_map(|field| program.writes_of(field));
    let in_spec = writes.filter(|(whole, _)| matches!(part_of_route(*whole), Some("" | "RouteSpec" | "TLSConfig")));
    if let Some((_, write)) = in_spec.into_iter().find(|(_, write)| is_new(write)) {
        return RouteUse::WithHost(program.place(write.id));
    }
    let builds_one = |id| matches!(program.term(id), Term::Literal { .. }) && part_of_route(id) == Some("RouteSpec");
    // The operator's own resource may then bring any field of a Route.
    let takes_parts = |id| match program.term(id) {
        Term::Struct(fields) => fields.iter().any(|it| matches!(part_of_route(*it), Some("RouteSpec" | "TLSConfig"))),
        _ => false,
    };
    if program.nodes().any(builds_one) && !program.nodes().any(takes_parts) {
        RouteUse::Plain
    } else {
        RouteUse::Unknown
    }
}
