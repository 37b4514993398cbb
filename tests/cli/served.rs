//! Holds a library to what its manual claims.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::{Folder, project_file, promised};

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Every case of `spec` passes on the library, and its ops are those that the library's page lists.
pub fn assert_serves_its_manuals_ops(library: &str, backend: &str, spec: &str) {
    let folder = Folder::with_spec(spec);
    folder.opseq("validate spec.yaml").exits(0);
    let Some(device) = promised(backend) else { return };
    let options = format!("--device {device} --set impl={library} --check-only --format json");
    let cases = folder.opseq(&format!("run spec.yaml {options}")).cases();
    let faults: Vec<_> = (cases.iter().filter(|case| case["status"] != "ok"))
        .map(|case| format!("{} {}: {}", case["spec"], case["params"], case["message"]))
        .collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    let steps = cases.iter().flat_map(|case| list(&case["steps"]));
    let served = steps.filter(|step| step["impl"] == library && step["status"] == "ok");
    let served: BTreeSet<&str> = served.filter_map(|step| step["op"].as_str()).collect();

    let manual = std::fs::read_to_string(project_file(&format!("docs/{library}.md"))).unwrap();
    let section = manual.split("\n## ").find(|text| text.starts_with("What it serves")).unwrap();
    let first_cells = section.lines().filter_map(|row| row.strip_prefix("| ")?.split('|').next());
    let claimed = first_cells.flat_map(|cell| cell.split('`').skip(1).step_by(2));
    assert_eq!(served, claimed.collect());
}
