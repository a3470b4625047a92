//! The checks. They ask a `Cluster` for facts, and return a verdict as data.

mod budget;
mod context;
mod namespaces;
mod owners;
mod pods;

pub(crate) use context::Context;

use crate::json::{Path, ReadError};
use crate::model::request::Operation;
use crate::verdict::Verdict;

pub(crate) fn run(context: &Context<'_>) -> Result<Verdict, ReadError> {
    let Context { request, settings, options, .. } = context;
    let mut verdict = Verdict::default();
    if matches!(request.operation, Operation::Delete | Operation::Connect)
        || settings.exempt.covers_namespace(request, options.exempt_by_default)
    {
        return Ok(verdict);
    }
    if !context.is_requester_exempt() {
        for check in [pods::check, owners::check] {
            verdict.extend(check(context).map_err(|error| error.under(Path::of(&["object"])))?);
        }
    }
    verdict.extend(namespaces::check(context));
    Ok(verdict)
}
