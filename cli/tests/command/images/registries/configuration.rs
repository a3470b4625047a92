//! `registries.conf`: mirrors, insecure registries and short names.

use serde_json::json;

use super::server::*;
use crate::images::made_up::*;
use crate::support::*;

const MAIN: &str = "containers/registries.conf";

/// `HOST` stands for the registry.
fn desk_for(registry: &Registry, configuration: &str) -> Desk {
    let desk = Desk::new();
    desk.0.file(MAIN, configuration.replace("HOST", &registry.host));
    desk
}

/// It has the image in the repositories under `/here`, and in no other.
fn sparse() -> Registry {
    Registry::start(|request, _| if request.contains("/v2/here/") { Reply::AsAsked } else { Reply::Status(404) })
}

#[test]
fn mirrors_are_asked_in_their_order_and_the_origin_last() {
    let (registry, proxy) = (sparse(), Registry::proxy());
    let mirrored = |mirrors: &str| {
        let table = format!("[[registry]]\nprefix = 'shop.test/team'\nlocation = 'HOST/origin'\nmirror = [{mirrors}]");
        proxy.as_proxy_for(&desk_for(&registry, &table), "shop.test/team/app:1")
    };
    assert_read(mirrored("{location = 'HOST/first'}, {location = 'HOST/here'}"));
    assert_eq!(["/first/app/", "/origin/"].map(|part| registry.requests_for(part)), [1, 0]);
    assert_unread(&mirrored("{location = 'HOST/first'}"), "404; then");
    assert_eq!((registry.requests_for("/origin/app/"), proxy.requests_for("")), (1, 0));
}

#[test]
fn a_mirror_may_serve_only_digests_or_only_tags() {
    let (registry, index) = (sparse(), digest(&index(&mut Blobs::default())));
    for (of_table, of_mirror, codes) in [
        ("mirror-by-digest-only = true", "", [2, 0]),
        ("", "pull-from-mirror = 'digest-only'", [2, 0]),
        ("", "pull-from-mirror = 'tag-only'", [0, 2]),
        ("", "pull-from-mirror = ''", [0, 0]),
    ] {
        let table = format!(
            "[[registry]]\nlocation = 'HOST'\n{of_table}\n[[registry.mirror]]\nlocation = 'HOST/here'\n{of_mirror}"
        );
        let desk = desk_for(&registry, &table);
        let names = [registry.app(), format!("{}/app@{index}", registry.host)];
        assert_eq!(names.map(|name| pull(&desk, &name).code), codes, "{table}");
    }
}

#[test]
fn the_longest_prefix_counts_and_a_drop_in_replaces_its_like() {
    let (registry, proxy) = (sparse(), Registry::proxy());
    let table = |prefix: &str, folder: &str| {
        format!("[[registry]]\nprefix = '{prefix}'\nlocation = '{}/{folder}'\n", registry.host)
    };
    let tables =
        [table("a.shop.test/team", "here"), table("*.shop.test", "wild"), table("a.shop.test/team/ap", "part")];
    let desk = desk_for(&registry, &tables.concat());
    assert_read(proxy.as_proxy_for(&desk, "a.shop.test/team/app:1"));
    assert_unread(&proxy.as_proxy_for(&desk, "b.shop.test/app:1"), "404");
    assert_eq!(registry.requests_for("/wild/app/"), 1);
    desk.0.file("containers/registries.conf.d/10-own.conf", table("*.shop.test", "here"));
    assert_read(proxy.as_proxy_for(&desk, "b.shop.test/app:1"));
}

#[test]
fn a_blocked_registry_is_not_asked_but_its_mirror_is() {
    let (origin, mirror) = (Registry::open(), Registry::open());
    let blocked = "[[registry]]\nlocation = 'HOST'\nblocked = true\n";
    assert_unread(&pull(&desk_for(&origin, blocked), &origin.app()), "is blocked in registries.conf");
    assert_read(pull(
        &desk_for(&origin, &format!("{blocked}mirror = [{{location = '{}'}}]", mirror.host)),
        &origin.app(),
    ));
    assert_eq!(origin.requests_for(""), 0);
}

#[test]
fn only_an_insecure_registry_is_asked_in_plain_http() {
    let proxy = Registry::proxy();
    assert_unread(&proxy.as_proxy_for(&desk_for(&proxy, ""), "shop.test/app:1"), "cannot reach shop.test");
    let with_mirror = "[[registry]]\nlocation = 'shop.test'\ninsecure = true\nmirror = [{location = 'mirror.test'}]";
    assert_eq!(proxy.requests_for("GET "), 0);
    assert_read(proxy.as_proxy_for(&desk_for(&proxy, with_mirror), "shop.test/app:1"));
    assert_eq!(["CONNECT mirror.test:443", "GET http://mirror.test"].map(|part| proxy.requests_for(part)), [1, 0]);
}

#[test]
fn a_short_name_is_looked_for_as_openshift_does_unless_the_file_says_otherwise() {
    let proxy = Registry::proxy();
    let asked = |configuration: &str, image: &str| {
        let registry = sparse();
        let run = proxy.as_proxy_for(&desk_for(&registry, configuration), image);
        assert_read(run);
        ["/elsewhere/team/app/manifests/1 ", "/here/team/app/manifests/1 "].map(|part| registry.requests_for(part))
    };
    let moved = |red_hat: &str, hub: &str| {
        let table = |prefix, folder| format!("[[registry]]\nprefix = '{prefix}'\nlocation = 'HOST/{folder}'\n");
        table("registry.access.redhat.com", red_hat) + &table("docker.io", hub)
    };
    assert_eq!(asked(&moved("here", "elsewhere"), "team/app:1"), [0, 1]);
    assert_eq!(asked(&moved("elsewhere", "here"), "team/app:1"), [1, 1]);
    assert_eq!(asked(&moved("elsewhere", "here"), "docker.io/team/app:1"), [0, 1]);
    let listed = format!("unqualified-search-registries = ['docker.io']\n{}", moved("elsewhere", "here"));
    assert_eq!(asked(&listed, "team/app:1"), [0, 1]);
    assert_eq!(asked("[aliases]\nweb = 'HOST/here/team/app'", "web:1"), [0, 1]);
    assert_eq!(proxy.requests_for(""), 0);
}

#[test]
fn a_short_name_and_its_namesake_at_docker_hub_are_two_images() {
    let (registry, proxy) = (sparse(), Registry::proxy());
    let desk = desk_for(
        &registry,
        "aliases = {app = 'HOST/here/app'}\nregistry = [{prefix = 'docker.io', location = 'HOST'}]",
    );
    let mut command = desk.command();
    command.env("HTTPS_PROXY", &proxy.host).args(["image", "--format", "json", "app:1", "docker.io/library/app:1"]);
    let report: serde_json::Value = serde_json::from_str(&run_command(&mut command, "").stdout).unwrap();
    let names = [&report["images"][0]["image"], &report["unread"][0]["image"]];
    assert_eq!(names, [&json!("app:1"), &json!("docker.io/library/app:1")]);
}

#[test]
fn a_mistake_in_the_file_is_named_and_no_registry_is_asked() {
    let (registry, proxy) = (Registry::open(), Registry::proxy());
    for (configuration, said) in [
        ("[[registry]]\ninsecure = 'yes'", "registries.conf: line 2"),
        ("[[registry]]\nprefix = 'HOST'\nlocation = 'mirror'", "leads to mirror/app:1"),
    ] {
        assert_unread(&proxy.as_proxy_for(&desk_for(&registry, configuration), &registry.app()), said);
    }
    let desk = Desk::new();
    let mut command = desk.command();
    command.env("CONTAINERS_REGISTRIES_CONF", "missing.conf").args(["image", &registry.app()]);
    assert_unread(&run_command(&mut command, ""), "cannot use missing.conf");
    assert_eq!((registry.requests_for(""), proxy.requests_for("")), (0, 0));
}
