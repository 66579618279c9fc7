//! What the two peers share in the tasks that open a saved document. They mirror `runner/lives.go`.

use crate::input::Input;
use crate::{Check, STORED, timed};
use serde::Deserialize;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;

/// The edit that follows an opening, as `js/lives.mjs` describes it.
#[derive(Deserialize)]
pub struct NextEdit {
    pub path: Vec<usize>,
    pub name: Option<String>,
    #[serde(default)]
    pub at: usize,
    pub value: String,
}

/// An engine's document, and one way to store it.
pub trait Form: 'static {
    type Doc;

    /// Plays the workload's history, and returns the bytes to store.
    fn save(&self, input: &Input) -> Vec<u8>;

    fn open(&self, saved: &[u8]) -> Self::Doc;

    /// Makes the edit, and returns the update that others would be sent.
    fn edit(doc: &Self::Doc, edit: &NextEdit) -> Vec<u8>;

    /// Applies an update, and returns the document's hash.
    fn hash_after(doc: &Self::Doc, update: &[u8]) -> String;
}

/// Times an opening and one edit.
pub fn open<F: Form>(form: F, input: &Input) -> Check {
    static SAVED: OnceLock<Vec<u8>> = OnceLock::new();
    let saved = SAVED.get_or_init(|| form.save(input));
    STORED.store(saved.len(), Relaxed);
    let edit = input.json("edit.json");
    let (doc, update) = timed(|| {
        let doc = form.open(saved);
        let update = F::edit(&doc, &edit);
        (doc, update)
    });
    // The check reads a second replica: reading this one would make Loro decode it all, and hold more memory.
    Box::new(move || {
        let _held = &doc;
        F::hash_after(&form.open(saved), &update)
    })
}
