//! Finds vectors, leaves out by name what this runner does not implement, and reports.

mod run;

use std::collections::BTreeMap;
use std::fs;
use std::panic::catch_unwind;

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::Value;
use walkdir::WalkDir;

// What is not the plain profile of a stock Yrs program. Anything else that the runner does not know fails.
const LEFT_OUT_OPERATIONS: &[&str] = &["rich", "session"];
const LEFT_OUT_STEPS: &[&str] = &["undo", "redo", "group", "restore", "hold", "set_held"];
const LEFT_OUT_FIELDS: &[&str] =
    &["error", "outcomes", "xml_hex", "pending_limit", "duplicate_ids", "export_contains", "export_reads_as"];
/// Requirements on entities and attribute declarations, which the XML reader here does not meet.
const LEFT_OUT_REQUIREMENTS: &[&str] = &["XML-3", "XML-6"];

/// Vectors on which yrs differs from Yjs and the specification. Each must fail, so the list cannot go stale.
const YRS_DIFFERS: &[(&str, &str)] = &[
    ("every-content-type", "it reads one string too many in JSON content"),
    ("gap-never-filled", PAST_A_GAP),
    ("an-edit-after-a-gap-in-its-clients-clock-waits-though-it-needs-nothing-from-it", PAST_A_GAP),
    ("a-plain-move-writes-a-copy-with-its-attributes-in-canonical-order", "it writes delete sets by ascending client"),
];
const PAST_A_GAP: &str = "it integrates items that follow a gap in their client's clock";

fn left_out(key: &str, value: &Value) -> Option<String> {
    let placement = hex::encode("xtxp:at");
    let listed = match value {
        _ if LEFT_OUT_FIELDS.contains(&key) => return Some(format!("the field {key}")),
        Value::Object(step) if step.contains_key("do") && step.get("profile").is_some_and(|p| p == "linked") => false,
        Value::Object(fields) => return fields.iter().find_map(|(key, value)| left_out(key, value)),
        Value::Array(values) => return values.iter().find_map(|value| left_out(key, value)),
        Value::String(text) => match key {
            "operation" => LEFT_OUT_OPERATIONS.contains(&text.as_str()),
            "do" => LEFT_OUT_STEPS.contains(&text.as_str()),
            "covers" => LEFT_OUT_REQUIREMENTS.contains(&text.as_str()),
            "profile" => text == "linked",
            "hex" | "updates" if text.contains(&placement) => return Some("placements".into()),
            _ => false,
        },
        _ => false,
    };
    listed.then(|| format!("{key} {value}"))
}

pub fn replay(folders: &[String]) -> Result<()> {
    let (mut passed, mut differing, mut failed, mut omitted) = (0, 0, 0, BTreeMap::new());
    for entry in folders.iter().flat_map(|folder| WalkDir::new(folder).sort_by_file_name()) {
        let path = entry?.into_path();
        if path.extension().is_none_or(|extension| extension != "json") {
            continue;
        }
        let vector: Value = serde_json::from_slice(&fs::read(&path)?).with_context(|| path.display().to_string())?;
        if let Some(reason) = left_out("", &vector) {
            *omitted.entry(reason).or_insert(0) += 1;
            continue;
        }
        let known = YRS_DIFFERS.iter().find(|(name, _)| vector["name"] == *name);
        let result = catch_unwind(|| run::run(vector)).unwrap_or_else(|_| Err(anyhow!("panicked")));
        match (result, known) {
            (Ok(()), None) => passed += 1,
            (Err(_), Some((name, reason))) => {
                println!("yrs differs on {name}: {reason}");
                differing += 1;
            }
            (result, _) => {
                let error = result.err().unwrap_or_else(|| anyhow!("passes, but is listed as differing"));
                println!("FAIL {}: {error:#}", path.display());
                failed += 1;
            }
        }
    }
    for (reason, count) in &omitted {
        println!("left out for {reason}: {count}");
    }
    println!("{passed} passed, {differing} known to differ, {failed} failed");
    ensure!(failed == 0 && passed > 0, "the vectors do not pass");
    Ok(())
}
