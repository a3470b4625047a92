//! A cure in the JSON of `check` and `why`.

use clusterfit_policy as engine;
use serde::Serialize;
use serde_json::Value;

use super::new_rules;
use crate::model::{self, Loss, Lost, ValuesLoss};
use crate::read::charts::spelled;
use crate::text::to_json;

/// All of a cure but its words.
#[derive(Serialize)]
pub(super) struct Substance {
    changes: Vec<Change>,
    losses: Vec<&'static str>,
    proof: Option<&'static str>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "kebab-case", rename_all_fields = "camelCase")]
enum Change {
    Remove {
        pointer: String,
    },
    Set {
        pointer: String,
        value: Value,
    },
    Grant {
        subject: String,
        permission: String,
        scc: Option<String>,
        is_scc_new: bool,
    },
    NamespaceLabel {
        label: &'static str,
        value: String,
    },

    Image {
        run: String,
    },
    Rules {
        #[serde(skip_serializing_if = "Option::is_none")]
        markers: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        rules: Option<String>,
    },
    Value {
        key: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        value: Option<Value>,
    },
}

impl Substance {
    pub fn of(cure: &model::Cure) -> Self {
        let proof = match cure.proof {
            model::Proof::Admitted => Some("admitted"),
            model::Proof::Rendered => Some("rendered"),
            model::Proof::Started => Some("started"),
            _ => None,
        };
        Self { changes: cure.changes().map(change).collect(), losses: cure.losses.iter().map(loss).collect(), proof }
    }
}

fn change(change: model::Change<'_>) -> Change {
    match change {
        model::Change::Field(edit) => match &edit.change {
            engine::Change::Remove => Change::Remove { pointer: edit.path.pointer() },
            engine::Change::Set(value) => Change::Set { pointer: edit.path.pointer(), value: to_json(value) },
        },
        model::Change::Create(grant, new_scc) => Change::Grant {
            subject: grant.subject.to_string(),
            permission: grant.permission.to_string(),
            scc: grant.scc().map(str::to_owned),
            is_scc_new: new_scc.is_some(),
        },
        model::Change::NamespaceLabel { label, value } => Change::NamespaceLabel { label, value: value.into() },
        model::Change::Value(change) => Change::Value { key: spelled(&change.key), value: change.value.clone() },

        model::Change::Rules(new) => Change::Rules {
            markers: new.after_marker.as_ref().map(|_| new_rules::markers(new)),
            rules: new.is_for_role.then(|| new_rules::for_role(new)),
        },
        model::Change::Image(commands) => Change::Image { run: commands.into() },
    }
}

fn loss(loss: &Loss) -> &'static str {
    match loss {
        Loss::Admission(engine::Loss::ExistingData) | Loss::DataOfPresentIds => "existing-data",
        Loss::Admission(engine::Loss::UnmappableStorage) | Loss::UnmappableStorage => "unmappable-storage",
        Loss::NeedOfImage => "need-of-image",
        Loss::Admission(engine::Loss::SharedAccount) => "shared-account",
        Loss::Admission(engine::Loss::ForegroundDeletion) => "foreground-deletion",
        Loss::UnreadImageFiles | Loss::UnreadImageUser | Loss::FilesOfGroup | Loss::UnseenNeedsOfRoot(_) => {
            "image-files"
        }
        Loss::DataOfEarlierInstall | Loss::DataOfAssignedUid | Loss::Values(ValuesLoss::EarlierInstall(_)) => {
            "earlier-install"
        }
        Loss::Values(ValuesLoss::Container { lost: Lost::Powers(_), .. }) => "powers",
        Loss::Values(ValuesLoss::Container { lost: Lost::InitContainer(_), .. }) => "init-container",
        Loss::Values(ValuesLoss::Container { lost: Lost::Hardening(_), .. }) => "hardening",
        Loss::Values(ValuesLoss::ImageUser(_)) => "image-files",
        Loss::Values(ValuesLoss::Grant { .. }) => "chart-grant",
        Loss::Values(ValuesLoss::PinnedIds(_)) => "other-namespaces",
        Loss::Values(ValuesLoss::SideEffect { .. }) => "side-effect",
        Loss::Values(ValuesLoss::CutShort(_)) => "search-cut-short",
        Loss::PlainKubernetes(_) => "plain-kubernetes",
        Loss::HiddenFiles => "hidden-files",
        Loss::SeLinux => "selinux",
    }
}
