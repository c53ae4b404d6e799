//! The pages that are generated from the nodes' declarations. `BLESS=1` rewrites them.

use std::path::Path;

use bvm_compiler::Catalog;

#[test]
fn the_node_reference_and_the_schema_are_current() {
    let catalog = Catalog::new(&Default::default()).unwrap();
    for (name, text) in [("nodes.md", catalog.to_markdown()), ("graph.schema.json", catalog.json_schema())] {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs").join(name);
        if std::env::var_os("BLESS").is_some() {
            std::fs::write(&path, &text).unwrap();
        }
        let stored = std::fs::read_to_string(path).unwrap();
        assert!(stored.lines().eq(text.lines()), "docs/{name} is out of date: run this test with BLESS=1");
    }
}
