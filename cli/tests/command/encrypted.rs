//! Files that SOPS has encrypted or signed.

use crate::support::*;

const SIGNATURE: &str = "sops: {mac: 'ENC[AES256_GCM,data:AA==,type:str]', version: 3.9.0}\n";
const HIDDEN: &str = "'ENC[AES256_GCM,data:AA==,type:str]'";

#[test]
fn a_workload_whose_verdict_is_hidden_is_not_judged() {
    let whole = format!("apiVersion: {HIDDEN}\nkind: {HIDDEN}\nmetadata: {{name: {HIDDEN}}}\nspec: {{a: {HIDDEN}}}\n");
    let uid = fixed_uid().replace("65534", HIDDEN);
    for yaml in
        [whole, uid, deployment("").replace("serviceAccountName: web", &format!("serviceAccountName: {HIDDEN}"))]
    {
        let checked = check(yaml + SIGNATURE, &[]);
        assert_eq!((checked.code, checked.summary()), (2, vec!["not-judged - error:not-judged".to_owned()]));
        assert!(checked.messages("not-judged").contains("sops -d"));
    }
}

#[test]
fn encrypted_data_keeps_nothing_from_being_judged() {
    let folder = Folder::new();
    folder.file(
        "a.yaml",
        format!("apiVersion: v1\nkind: Secret\nmetadata: {{name: a}}\ndata: {{a: {HIDDEN}}}\n{SIGNATURE}"),
    );
    folder.file("b.yaml", format!("apiVersion: {HIDDEN}\nkind: {HIDDEN}\nmetadata: {{}}\ndata: {{}}\n{SIGNATURE}"));
    folder.file(
        "c.yaml",
        deployment(&format!("initContainers: [{{name: a, env: [{{name: A, value: {HIDDEN}}}]}}]")) + SIGNATURE,
    );
    let run = run(&["check", "--strict", folder.path()], "");
    assert!(run.code == 0 && run.stdout.contains("1 admitted"), "{run:?}");
}

#[test]
fn a_signed_file_is_not_repaired_even_if_it_is_named() {
    let (folder, signed) = (Folder::new(), fixed_uid() + SIGNATURE);
    let (file, other) = (folder.file("signed.yaml", &signed), folder.file("other.yaml", fixed_uid()));
    let written = run(&["fix", "--strict", "--write", &file, &other], "");
    assert!(written.code == 1 && written.stderr.contains("sops edit"), "{written:?}");
    assert_eq!((read(&file), read(&other)), (signed.clone(), repaired()));
    assert_eq!(run(&["fix", &file], "").stdout, signed);
}
