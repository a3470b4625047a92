//! The one way through: the checks give a verdict as data, and then it is put into words.

use crate::checks::{self, Context};
use crate::decision::Decision;
use crate::json::ReadError;
use crate::lookup::Cluster;
use crate::model::request::Request;
use crate::options::Options;
use crate::settings::Settings;
use crate::wording::{self, Occasion};

/// Judges a request.
///
/// It fails only if a part of the object that a check needs has the wrong type. The error's path then starts at `object`.
pub fn judge(
    request: &Request<'_>,
    settings: &Settings,
    cluster: &dyn Cluster,
    options: &Options,
) -> Result<Decision, ReadError> {
    let verdict = checks::run(&Context::new(request, settings, cluster, options))?;
    Ok(wording::decision(Occasion { request, settings, options }, verdict))
}
