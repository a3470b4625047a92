//! What is asked of a registry, and what follows when it fails.

use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use super::server::*;
use crate::images::made_up::*;
use crate::images::pods::*;
use crate::support::*;

fn is_for_the_top_layer(request: &str) -> bool {
    request.contains(&digest(&gzip(&MadeUp::needy().tars[1])))
}

#[test]
fn nothing_is_pulled_without_the_flag_and_no_layer_twice() {
    let (registry, desk) = (Registry::open(), Desk::new());
    assert_eq!((registry.check(&desk, &[]).summary(), registry.requests_for("")), (vec![ADMITTED.to_owned()], 0));
    let first = registry.check(&desk, &["--pull"]);
    assert_says(&first.messages("image-files"), "may not write /data");
    assert_eq!(registry.requests_for("/blobs/"), 3);
    assert_eq!(registry.check(&desk, &["--pull"]), first);
    assert_eq!(registry.requests_for("/blobs/"), 4, "only the configuration is read again");
}

#[test]
fn a_passing_failure_is_tried_again() {
    let registry = Registry::start(|request, earlier| match earlier {
        0 if request.contains("/manifests/1 ") => Reply::Status(503),
        0 if is_for_the_top_layer(request) => Reply::Status(429),
        1 if is_for_the_top_layer(request) => Reply::CutShort,
        _ => Reply::AsAsked,
    });
    assert_read(pull(&Desk::new(), &registry.app()));
}

#[test]
fn a_busy_registry_says_when_to_come_back() {
    let busy = |wait: String| Registry::start(move |_, _| Reply::With(429, format!("retry-after: {wait}")));
    let for_ever = busy("0".to_owned());
    assert_unread(&pull(&Desk::new(), &for_ever.app()), "HTTP status 429");
    assert_eq!(for_ever.requests_for("/manifests/"), 5);

    let tomorrow = httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(86_400));
    for (wait, said) in [("3600".to_owned(), "come back in 3600 seconds"), (tomorrow, "come back in 8")] {
        let for_long = busy(wait);
        assert_unread(&pull(&Desk::new(), &for_long.app()), said);
        assert_eq!(for_long.requests_for("/manifests/"), 1);
    }
}

#[test]
fn a_registry_that_fails_leaves_the_image_unknown() {
    let missing =
        Registry::start(|_, _| Reply::Body(404, json!({ "errors": [{ "message": "no such tag" }] }).to_string()));
    let found = missing.check(&Desk::new(), &["--pull"]);
    assert_eq!((found.code, found.summary()), (2, vec![format!("{ADMITTED} error:lookup-failed")]));
    let said = found.messages("lookup-failed");
    assert!(said.contains("HTTP status 404") && said.contains("no such tag"), "{said}");
    assert_eq!(missing.requests_for("/manifests/"), 1);
    let down = Registry::start(|_, _| Reply::Status(500));
    assert_unread(&pull(&Desk::new(), &down.app()), "HTTP status 500");
    assert_eq!(down.requests_for("/manifests/"), 3);
    let lying =
        Registry::start(|request, _| if is_for_the_top_layer(request) { Reply::OtherBytes } else { Reply::AsAsked });
    assert_unread(&pull(&Desk::new(), &lying.app()), "its content has the digest");
    let circling = Registry::start(|_, _| Reply::With(302, "location: /again".to_owned()));
    assert_eq!(pull(&Desk::new(), &circling.app()).code, 2);
}

#[test]
fn an_image_named_by_its_digest_must_match_it() {
    let by_digest = |registry: &Registry| format!("{}@{}", registry.app(), digest(&index(&mut Blobs::default())));
    assert_read(pull(&Desk::new(), &by_digest(&Registry::open())));
    let lying = Registry::start(|_, _| Reply::OtherBytes);
    assert_unread(&pull(&Desk::new(), &by_digest(&lying)), "its manifest is damaged");
}

#[test]
fn an_unread_image_exits_with_2_and_is_listed_beside_the_others() {
    let registry = Registry::open();
    let (present, missing) = (registry.app(), format!("{}/app:2", registry.host));
    let run = |format| Desk::new().run(&["image", "--format", format, &present, &missing], "");
    assert_eq!(["text", "json", "settings"].map(|format| run(format).code), [2, 2, 2]);
    let report: Value = serde_json::from_str(&run("json").stdout).unwrap();
    assert_eq!((&report["images"][0]["image"], &report["unread"][0]["image"]), (&json!(present), &json!(missing)));
    assert_says(report["unread"][0]["reason"].as_str().unwrap(), "HTTP status 404");
}

#[test]
fn a_proxy_is_used_for_every_host_but_this_machine() {
    let (registry, proxy) = (Registry::open(), Registry::proxy());
    assert_read(proxy.as_proxy_for(&Desk::new(), &registry.app()));
    assert_read(proxy.as_proxy_for(&Desk::new(), &registry.app().replace("127.0.0.1", "localhost")));
    assert_eq!(proxy.requests_for(""), 0);

    let redirecting = Registry::start(|request, _| match request.split(' ').nth(1) {
        Some(path) if path.contains("/blobs/") => Reply::With(307, format!("location: http://storage.test{path}")),
        _ => Reply::AsAsked,
    });
    assert_read(proxy.as_proxy_for(&Desk::new(), &redirecting.app()));
    assert_eq!(proxy.requests_for("GET http://storage.test/"), 3);
}
