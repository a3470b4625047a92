//! The answers of kube-apiserver 1.34.3 to 1,500 access questions.

use clusterfit::cluster::{Inventory, OfflineCluster};
use clusterfit::model::{Input, Question, Stage};
use clusterfit::text::Source;
use clusterfit_policy::User;
use serde::Deserialize;
use serde_json::Value;

use crate::support::in_repository;

#[derive(Deserialize)]
struct Case {
    id: String,
    cluster: Value,
    questions: Vec<Recorded>,
}

#[derive(Debug, Deserialize)]
struct Recorded {
    user: String,
    groups: Vec<String>,
    verb: String,
    group: String,
    resource: String,
    subresource: String,
    namespace: String,
    name: String,
    allowed: bool,
}

#[test]
fn every_question_gets_the_recorded_answer() {
    let file =
        flate2::read::GzDecoder::new(std::fs::File::open(in_repository("test_data/vectors/rbac.jsonl.gz")).unwrap());
    let mut answered = 0;
    for case in
        serde_json::Deserializer::from_reader(std::io::BufReader::new(file)).into_iter::<Case>().map(Result::unwrap)
    {
        let (input, nothing) =
            (Input::parse([Source::new(&case.id, case.cluster.to_string())]).unwrap(), Input::default());
        let cluster = OfflineCluster::new(&Inventory::new(&nothing, &input, None, &[]).unwrap()).unwrap();
        for recorded in &case.questions {
            let Recorded { verb, group, namespace, name, .. } = recorded;
            let user = &User { name: recorded.user.clone(), groups: recorded.groups.clone() };
            let resource = format!("{}/{}", recorded.resource, recorded.subresource);
            let question = Question { user, verb, group, resource: resource.trim_end_matches('/'), namespace, name };
            assert_eq!(cluster.rbac.allows(question, Stage::Install), recorded.allowed, "{}: {recorded:?}", case.id);
            answered += 1;
        }
    }
    assert_eq!(answered, 1500);
}
