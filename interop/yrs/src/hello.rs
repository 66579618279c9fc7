//! What this adaptor does not implement, and where yrs departs from the specification.

use std::collections::BTreeMap;

use serde_json::{Value, json};

const LEFT_OUT: &[&[&str]] = &[
    // What is not the plain profile of a stock Yrs program.
    &["linked", "errors", "host", "export", "undo", "redo", "begin_group", "restore"],
    &["hold", "duplicate_ids", "check_snapshot", "tree"],
    // yrs does not converge in every order.
    &["reordering"],
    // Entities and attribute declarations, which the XML reader here does not know.
    &["XML-3", "XML-6"],
];

/// Each reason, with the vectors that fail for it.
const DIFFERENCES: &[(&str, &[&str])] = &[
    (
        "it reads one string too many in JSON content",
        &[
            "every-content-type",
            "a-lone-surrogate-in-json-reads-as-u-fffd",
            "a-number-in-json-that-is-too-large-for-a-float-reads-as-null",
        ],
    ),
    (
        "it integrates items that follow a gap in their client's clock",
        &[
            "gap-never-filled",
            "an-edit-after-a-gap-in-its-clients-clock-waits-though-it-needs-nothing-from-it",
            "a-struct-may-end-at-clock-2-32-1",
        ],
    ),
    (
        "it writes delete sets by ascending client",
        &["a-plain-move-writes-a-copy-with-its-attributes-in-canonical-order"],
    ),
    (
        "it does not repair origins",
        &[
            "two-inserts-whose-origins-cross",
            "the-worked-example-of-yata-with-the-unit-that-is-repaired",
            "the-rest-of-a-run-follows-its-repaired-start-however-the-run-is-cut",
            "the-right-origin-of-a-write-to-a-key-does-not-place-it",
        ],
    ),
    (
        "it integrates a unit with origins in two sequences",
        &[
            "a-unit-with-origins-in-two-lists-is-collected-with-what-is-inside-it",
            "a-unit-with-one-origin-in-a-key-and-one-in-a-list-is-collected",
        ],
    ),
    (
        "it keeps the form of a unit that came first",
        &["a-unit-under-a-live-parent-is-claimed-as-collected", "a-surrogate-pair-is-repeated-as-two-u-fffd"],
    ),
];

pub fn hello() -> Value {
    let differences: BTreeMap<_, _> =
        DIFFERENCES.iter().flat_map(|(reason, names)| names.iter().map(move |name| (name, reason))).collect();
    json!({ "protocol": 1, "name": "Yrs", "leaves_out": LEFT_OUT.concat(), "known_differences": differences })
}
