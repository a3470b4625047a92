//! The question that several checks put to RBAC.

use clusterfit_policy::request::User;

use crate::access::Question;

pub(super) fn may_use_scc<'q>(user: &'q User, namespace: &'q str, scc: &'q str) -> Question<'q> {
    Question {
        user,
        verb: "use",
        group: "security.openshift.io",
        resource: "securitycontextconstraints",
        namespace,
        name: scc,
    }
}
