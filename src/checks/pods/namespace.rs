//! Reads the request's namespace.

use crate::checks::context::Context;
use crate::lookup::{Freshness, Lookup};
use crate::model::namespace::Namespace;
use crate::model::ranges::RangeAnnotations;

pub(super) fn read_namespace(context: &Context<'_>) -> Lookup<Namespace> {
    let name = &context.request.namespace;
    let cached = context.cluster.namespace(name, Freshness::Cached)?;
    // The range may have arrived since the host cached the namespace. With a default and no pool, none is expected.
    let is_expected = context.settings.pods.default_range.is_none() || context.settings.namespaces.pool.is_some();
    if cached.ranges.uids.is_none()
        && is_expected
        && !context.awaits_ranges()
        && context.options.confirms_cached_refusals
    {
        return context.cluster.namespace(name, Freshness::Current);
    }
    Ok(cached)
}

pub(super) fn with_default_range(context: &Context<'_>, ranges: RangeAnnotations) -> RangeAnnotations {
    match context.settings.pods.default_range {
        Some(default) if ranges.uids.is_none() => {
            // As a block of the pool it must have that block's label, which no other namespace then gets.
            let in_pool = context.settings.namespaces.pool.and_then(|pool| pool.exact_block(default.range));
            ranges.or(in_pool.unwrap_or(default).annotations())
        }
        _ => ranges,
    }
}
