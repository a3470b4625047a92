#![no_main]

use clusterfit_policy::ImageUser;
use clusterfit_policy::kubewarden::cluster::Kubewarden;
use clusterfit_policy::kubewarden::protocol::validate;
use serde_json::{Value, json};

libfuzzer_sys::fuzz_target!(|input: (&str, &str, &str)| {
    let (image, pattern, user) = input;
    // An image's own name is the most specific pattern for it, whatever else is listed.
    let mut users = json!({ pattern: "1" });
    users[image] = user.into();
    let profile = json!({ "name": "a", "runAsUser": { "rule": "MustRunAsNonRoot" } });
    let payload = json!({
        "request": {
            "kind": { "kind": "Pod" },
            "operation": "CREATE",
            "userInfo": { "username": "a" },
            "object": { "spec": { "containers": [{ "image": image }] } },
        },
        "settings": { "pods": { "action": "deny", "profiles": [profile], "images": { "users": users } } },
    });
    let reply: Value =
        serde_json::from_str(&validate(payload.to_string().as_bytes(), &Kubewarden::new(|_, _, _| Err(String::new()))))
            .unwrap();
    assert_eq!(reply["accepted"], matches!(ImageUser::parse(user), ImageUser::Uid(uid) if uid != 0));
});
