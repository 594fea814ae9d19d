//! Start-up trusts each built-in component's `manifest.json`, so this asks the components themselves.

use std::path::Path;

use toolcell::catalog::Catalog;
use toolcell::sandbox::Sandbox;

/// `TOOLCELL_BLESS=1 cargo test manifests` rewrites the files after a tool has changed.
#[tokio::test]
async fn each_manifest_is_what_its_component_answers() {
    let sandbox =
        Sandbox::new(Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache/toolcell/code"), 1);
    for program in Catalog::built_in().programs {
        let file = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join(format!("../tools/{}/manifest.json", program.name));
        let answered =
            serde_json::to_string_pretty(&sandbox.describe(program).await.unwrap()).unwrap() + "\n";
        let kept = std::fs::read_to_string(&file).unwrap();
        if kept != answered && std::env::var_os("TOOLCELL_BLESS").is_some() {
            std::fs::write(file, answered).unwrap();
        } else {
            assert_eq!(kept, answered, "{} is out of date", file.display());
        }
    }
}
