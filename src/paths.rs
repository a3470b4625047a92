//! The paths that 0.1.0 offered. They keep working, and hold what the command needs besides the API.

pub mod admission {
    use crate::decision::Decision;
    use crate::engine::judge;
    use crate::json::ReadError;
    use crate::kubewarden::options::{AUDIT, options_for};
    use crate::lookup::Cluster;
    use crate::model::request::{Origin, Request};
    use crate::options::Options;
    use crate::settings::Settings;

    /// [`judge`], with the options that the request's origin stands for.
    pub fn decide(request: &Request<'_>, settings: &Settings, cluster: &dyn Cluster) -> Result<Decision, ReadError> {
        let options = match request.origin {
            Origin::ApiServer => options_for(request),
            Origin::Audit => AUDIT,
            Origin::Manifest => Options::PREDICTION,
        };
        judge(request, settings, cluster, &options)
    }
}

pub mod cluster {
    pub use crate::kubewarden::cluster::Kubewarden;
    pub use crate::lookup::{Authorizer, Cause, Cluster, Freshness, Lookup, LookupError, Source};
    pub use crate::model::access::{Access, Permission, Verb};
    pub use crate::model::crd::Crd;
    pub use crate::model::namespace::Namespace;
}

pub mod grant {
    pub use crate::model::grant::{Grant, RBAC_GROUP, Subject};
}

pub mod ids {
    pub use crate::model::ids::IdRange;
}

pub mod message {
    pub use crate::wording::cures::{DATA_LOSS, DEFAULT_ACCOUNT_NOTE, ROOT_CAPABILITIES_NOTE, data_at_stake};
    pub use crate::wording::message::{full, remedy, warnings};
}

pub mod namespaces {
    pub use crate::model::pool::{Block, Pool};
    pub use crate::model::ranges::{RangeAnnotations, RangeKey};
}

pub mod object {
    pub use crate::model::annotations::Annotations;
    pub use crate::model::object::{Metadata, Object, OwnerReference};
}

pub mod owners {
    pub use crate::model::builtin_kinds::built_in_kinds;
    pub use crate::model::kinds::{ServedKind, regular_plural, split_api_version};
}

pub mod pods {
    pub use crate::model::image::ImageUser;
    pub use crate::model::namespace::skips_scc;
    pub use crate::model::pod::{REQUIRED_SCC_ANNOTATION, SCC_ANNOTATION};
    pub use crate::model::sysctl::LOW_PORT_SYSCTL;
    pub use crate::settings::template_locations;

    pub mod profile {
        pub use crate::model::id_profile::IdProfile;
        pub use crate::model::names::Names;
        pub use crate::model::scc::Scc;

        pub mod builtin {
            pub use crate::model::stock::*;
        }

        pub mod scc {
            pub use crate::model::scc::*;

            impl Scc {
                #[doc(hidden)]
                pub fn gap(&self) -> Option<(&'static str, &'static str)> {
                    self.missing_user_key()
                }
            }
        }
    }

    pub mod spec {
        pub use crate::model::spec::*;
    }
}

pub mod protocol {
    pub use crate::kubewarden::protocol::{validate, validate_settings};

    /// The reply to `protocol_version`.
    pub const VERSION: &str = "\"v1\"";
}

pub mod request {
    pub use crate::model::request::*;
}

pub mod rule {
    pub use crate::model::rule::Rule;
}
