//! The ways in which values may bring about one of the engine's repairs.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use clusterfit_policy::json;
use clusterfit_policy::json::{Edit, Path, Step};
use serde_json::{Value, json};

use super::judged_rendering::JudgedRendering;
use crate::model::Verdict;
use crate::read::charts::{Field, ValuesEdit, is_global, is_visible};
use crate::text::to_json;
use crate::text::tree::{descendants, last_name, put, without_nulls};
use crate::trace::{Author, Probe, ValueOrigin, all_actions, references};

/// How many of the conditions around a field are tried.
const CONDITIONS_TRIED: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub enum Way {
    /// Sets the key to null, which removes it.
    Null,
    /// A global's default reaches a subchart before the user's null does, so the subchart's copy is removed too.
    NullInSubchart,
    /// Writes into the map that the chart copies there, such as an empty `podSecurityContext`.
    Block,
    /// Sets a key that has the field's name, such as `hostUsers`.
    Namesake,
    /// Sets the key to the empty text, for a schema that requires it.
    Empty,
    /// Removes the map around the key.
    Parent,
    /// Flips a flag that decides whether the field is rendered, such as `securityContext.enabled`. 0 is the innermost.
    Condition(usize),
    /// Sets an ID from the namespace's range, where that is known.
    AllowedId,
}

impl Way {
    /// In the order of trying. An ID from the range ties the values to one namespace, so it comes last.
    pub fn after_null() -> impl Iterator<Item = Self> {
        let direct = [Self::NullInSubchart, Self::Block, Self::Namesake, Self::Empty, Self::Parent];
        direct.into_iter().chain((0..CONDITIONS_TRIED).map(Self::Condition)).chain([Self::AllowedId])
    }
}

/// A repair that the engine wants.
#[derive(Clone)]
pub struct Goal {
    pub field: Field,
    edit: Edit,
    allowed_id: Option<i64>,
}

impl Goal {
    pub fn all(judged: &JudgedRendering) -> Vec<Self> {
        let mut goals = Vec::new();
        for (object, workload) in &judged.workloads {
            goals.extend(workload.repairs.iter().map(|edit| Self {
                field: Field { object: object.clone(), path: edit.path.clone() },
                edit: edit.clone(),
                allowed_id: workload.allowed_ids.get(&edit.path).copied(),
            }));
        }
        goals
    }

    /// None if the field is to go.
    fn value(&self) -> Option<Value> {
        match &self.edit.change {
            json::Change::Set(value) => Some(to_json(value)),
            json::Change::Remove => None,
        }
    }

    pub fn is_removal(&self) -> bool {
        self.value().is_none()
    }

    pub fn is_met(&self, judged: &JudgedRendering) -> bool {
        let Field { object, path } = &self.field;
        let workload = judged.workloads.get(object);
        judged.rendering.value(object, path) == self.value()
            || workload.is_some_and(|now| now.verdict != Verdict::Refused && !now.repairs.contains(&self.edit))
    }
}

/// Changes to try together, and the goals that they are for.
#[derive(Clone)]
pub struct Proposal {
    pub changes: Vec<ValuesEdit>,
    pub goals: Vec<Goal>,
}

/// Makes proposals for the goals of one rendering.
pub struct Proposer<'p> {
    probe: Probe<'p>,
    goals: &'p [Goal],
    origins: &'p BTreeMap<Field, ValueOrigin>,
    blocks: OnceCell<BTreeMap<Field, (Path, Path)>>,
}

impl<'p> Proposer<'p> {
    /// Adds to `origins`. A key that an earlier proposal has set to null can no longer be found, so those stay.
    pub fn new(probe: Probe<'p>, goals: &'p [Goal], origins: &'p mut BTreeMap<Field, ValueOrigin>) -> Self {
        origins.extend(probe.origins(&Vec::from_iter(goals.iter().map(|goal| goal.field.clone()))));
        Self { probe, goals, origins, blocks: OnceCell::new() }
    }

    /// For the goals that this rendering has not met. Goals that call for the same changes share a proposal.
    pub fn propose(&self, way: Way, judged: &JudgedRendering) -> Vec<Proposal> {
        let mut proposals: Vec<Proposal> = Vec::new();
        for goal in self.goals.iter().filter(|goal| !goal.is_met(judged)) {
            for changes in self.alternatives(way, goal).unwrap_or_default() {
                match proposals.iter_mut().find(|proposal| proposal.changes == changes) {
                    Some(proposal) => proposal.goals.push(goal.clone()),
                    None => proposals.push(Proposal { changes, goals: vec![goal.clone()] }),
                }
            }
        }
        proposals
    }

    fn alternatives(&self, way: Way, goal: &Goal) -> Option<Vec<Vec<ValuesEdit>>> {
        let author = Author::of(&self.probe.chart.package, &goal.field.object);
        let origin = self.origins.get(&goal.field).filter(|_| goal.is_removal());
        let written = origin.filter(|origin| self.probe.chart.values().is_set(&origin.key));
        let key = written.filter(|origin| origin.line.is_none()).map(|origin| &origin.key);
        let unset = |key: Path| ValuesEdit::Set(key, Value::Null);
        let changes = match way {
            Way::Null => vec![self.removal(goal, written?)],
            Way::NullInSubchart => {
                let (key, depth) = (key.filter(|key| is_global(key))?, author.prefix.steps().len());
                (0..=depth).rev().map(|levels| unset(author.prefix.ancestor(levels).join(key))).collect()
            }
            Way::Block => vec![self.in_block(goal)?],
            Way::Namesake => {
                return Some(self.namesakes(goal, &author.prefix).into_iter().map(|it| vec![it]).collect());
            }
            Way::Empty => vec![ValuesEdit::Set(key?.clone(), "".into())],
            Way::Parent => {
                let parent = key?.ancestor(1);
                vec![unset(last_name(&parent).to_lowercase().contains("context").then_some(parent)?)]
            }
            Way::Condition(rank) if goal.is_removal() => {
                vec![flips(&self.probe, &goal.field, origin).get(rank)?.clone()]
            }
            Way::Condition(_) => return None,
            Way::AllowedId => vec![origin?.change_to(goal.allowed_id?.into())],
        };
        Some(vec![changes])
    }

    /// Where a whole map or list goes, its origin is that of one of its members.
    fn removal(&self, goal: &Goal, origin: &ValueOrigin) -> ValuesEdit {
        let holds_members =
            self.rendered(goal, &goal.field.path).is_some_and(|value| value.is_object() || value.is_array());
        let parent = origin.key.ancestor(1);
        let is_in_list = matches!(origin.key.steps().last(), Some(Step::Index(_)));
        if holds_members && (is_in_list || last_name(&parent) == last_name(&goal.field.path)) {
            ValuesEdit::Set(parent, Value::Null)
        } else {
            origin.change_to(Value::Null)
        }
    }

    fn rendered(&self, goal: &Goal, path: &Path) -> Option<Value> {
        self.probe.rendering.value(&goal.field.object, path)
    }

    /// What the object holds at this path once the engine's repairs are made.
    fn repaired(&self, goal: &Goal, path: &Path) -> Value {
        let mut value = self.rendered(goal, path).unwrap_or_default();
        for other in self.goals.iter().filter(|other| other.field.object == goal.field.object) {
            match (other.field.path.steps().strip_prefix(path.steps()), &mut value) {
                (Some([Step::Index(index)]), Value::Array(items)) if *index >= items.len() => {
                    items.extend(other.value())
                }
                (Some(rest), _) => put(&mut value, &rest.iter().cloned().collect(), other.value().unwrap_or_default()),
                (None, _) => {}
            }
        }
        without_nulls(value)
    }

    fn in_block(&self, goal: &Goal) -> Option<ValuesEdit> {
        let fields = || Vec::from_iter(self.goals.iter().map(|goal| goal.field.clone()));
        let (key, map) = self.blocks.get_or_init(|| self.probe.blocks(&fields())).get(&goal.field)?;
        let is_empty = |value: &Value| value.as_object().is_none_or(serde_json::Map::is_empty);
        if last_name(map) == "securityContext" && self.probe.chart.values().get(key).is_none_or(is_empty) {
            // An empty map stands for the chart's own, which any other replaces.
            let repaired = Some(self.repaired(goal, map)).filter(|repaired| !is_empty(repaired));
            return Some(ValuesEdit::Set(key.clone(), repaired.unwrap_or(json!({ "runAsNonRoot": true }))));
        }
        let member = Path::from_iter(goal.field.path.steps().get(map.steps().len()).cloned());
        Some(ValuesEdit::Set(key.clone().join(&member), self.repaired(goal, &map.clone().join(&member))))
    }

    fn namesakes(&self, goal: &Goal, prefix: &Path) -> Vec<ValuesEdit> {
        let (chart, path) = (self.probe.chart, &goal.field.path);
        let value =
            self.repaired(goal, &path.ancestor(usize::from(matches!(path.steps().last(), Some(Step::Index(_))))));
        if value.is_null() {
            return Vec::new();
        }
        let declared = descendants(&chart.values().merged).into_iter().map(|(key, _)| key);
        let read = all_actions(&chart.package).flat_map(|(prefix, action)| references(action, &prefix));
        let is_namesake = |key: &Path| {
            matches!(key.steps().last(), Some(Step::Key(name)) if name == last_name(path)) && is_visible(key, prefix)
        };
        let keys = BTreeSet::from_iter(declared.chain(read).filter(is_namesake));
        keys.into_iter().map(|key| ValuesEdit::Set(key, value.clone())).collect()
    }
}

/// The flags that may decide whether a field is rendered, each flipped: those beside its key, then those that its
/// template asks.
pub fn flips(probe: &Probe<'_>, field: &Field, origin: Option<&ValueOrigin>) -> Vec<ValuesEdit> {
    let (author, values) = (Author::of(&probe.chart.package, &field.object), probe.chart.values());
    let maps = origin.into_iter().flat_map(|origin| (1..=2).map(|levels| origin.key.ancestor(levels)));
    let beside = maps.flat_map(|map| ["enabled", "enable"].map(|name| map.clone().key(name)));
    let place = probe.rendering.object(&field.object).and_then(|manifest| author.nearest_place(manifest, &field.path));
    let asked = place.map(|place| author.conditions(&place));
    let mut seen = BTreeSet::new();
    let keys = beside.chain(asked.unwrap_or_default()).filter(|key| seen.insert(key.clone()));
    let flip = |key: Path| values.get(&key)?.as_bool().map(|is_on| ValuesEdit::Set(key, (!is_on).into()));
    keys.filter_map(flip).take(CONDITIONS_TRIED).collect()
}
