//! Plain data: files, objects, pods, and what has been found out about them.

mod access;
mod container;
mod document;
mod file;
mod identity;
mod ids;
mod input;
mod judged;
mod manifest;
mod options;
mod owners;
mod place;
mod pod;
mod provenance;
mod severity;
mod stage;
pub mod typed;

pub use self::access::{Authority, Question};
pub use self::container::{FIRST_UNPRIVILEGED_PORT, InPod};
pub use self::document::Document;
pub use self::file::{File, Role};
pub use self::identity::Identity;
pub use self::ids::Ids;
pub use self::input::Input;
pub use self::judged::{Accepted, Assembly, BroadGrant, Judged, Trace, Verdict, Winner};
pub(crate) use self::judged::{JudgedObjects, Origin, Reports};
pub use self::manifest::{Manifest, ManifestId, Remark};
pub use self::options::{INSTALLER, Options, SeenInFull, UNNAMED_NAMESPACE};
pub use self::owners::{AddedOwners, BLOCKING_REFUSED, Evidence, OwnerName, WithMetadata};
pub(crate) use self::owners::{Instances, Ownership};
pub use self::place::Place;
pub use self::pod::{Admission, Confinement, Pod, PodOutline, Storage};
pub use self::provenance::ChartTemplate;
pub use self::severity::Severity;
pub use self::stage::{GrantTiming, Moment, Stage};
pub use self::typed::{Labels, Metadata, fill_blanks, read, read_error};
