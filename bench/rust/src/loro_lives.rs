//! An XML document in Loro, and the forms in which Loro stores it.
//! An element is a node of the movable tree, whose map holds the attributes, the tag and any text.

use crate::input::Input;
use crate::lives::{Form, NextEdit};
use crate::loro_tasks::{edits, tree_of};
use crate::yrs_tasks::{hash, new_doc};
use loro::{ExportMode, LoroDoc, LoroMap, LoroText, LoroTree, TreeID};
use serde::Deserialize;
use std::collections::BTreeMap;
use yrs::{Transact, TransactionMut, Xml, XmlElementPrelim, XmlFragment, XmlTextPrelim};

// Keys that no attribute can have.
const TAG: &str = "<";
const TEXT: &str = ">";

/// An edit in a history, as `js/lives.mjs` describes it.
#[derive(Deserialize)]
enum Step {
    Insert(Option<usize>, usize, String, BTreeMap<String, String>, Option<String>),
    Write(usize, String, String),
    Remove(usize),
    Type(usize, usize, usize, String),
}

pub enum Saved {
    Snapshot,
    /// A snapshot without the history before the present version.
    Shallow,
}

impl Saved {
    pub fn named(name: &str) -> Saved {
        match name {
            "" => Saved::Snapshot,
            "-collected" => Saved::Shallow,
            _ => panic!("Loro has no task open{name}"),
        }
    }
}

fn text_of(element: &LoroMap) -> Option<LoroText> {
    element.get(TEXT).map(|text| text.into_container().unwrap().into_text().unwrap())
}

/// Plays the steps as one writer, with a commit for each.
fn play(steps: Vec<Step>) -> LoroDoc {
    let doc = LoroDoc::new();
    doc.set_peer_id(0).unwrap();
    let tree = tree_of(&doc);
    let mut nodes: Vec<TreeID> = Vec::new();
    for step in steps {
        match step {
            Step::Insert(parent, index, tag, attributes, text) => {
                let node = tree.create_at(parent.map(|parent| nodes[parent]), index).unwrap();
                nodes.push(node);
                let element = tree.get_meta(node).unwrap();
                element.insert(TAG, tag).unwrap();
                attributes.into_iter().for_each(|(name, value)| element.insert(&name, value).unwrap());
                if let Some(text) = text {
                    element.insert_container(TEXT, LoroText::new()).unwrap().insert(0, &text).unwrap();
                }
            }
            Step::Write(node, name, value) => tree.get_meta(nodes[node]).unwrap().insert(&name, value).unwrap(),
            Step::Remove(node) => tree.delete(nodes[node]).unwrap(),
            Step::Type(node, at, deleted, inserted) => {
                let text = text_of(&tree.get_meta(nodes[node]).unwrap()).unwrap();
                text.splice(at, deleted, &inserted).unwrap();
            }
        }
        doc.commit();
    }
    doc
}

/// Copies an element to the start of a parent in Yrs, over which the canonical form is written.
fn copy(tree: &LoroTree, node: TreeID, parent: &impl XmlFragment, txn: &mut TransactionMut) {
    let element = tree.get_meta(node).unwrap();
    let values = element.get_value().into_map().unwrap();
    let copied = parent.push_front(txn, XmlElementPrelim::empty(values[TAG].as_string().unwrap().as_str()));
    for (name, value) in values.iter().filter(|(name, _)| ![TAG, TEXT].contains(&name.as_str())) {
        copied.insert_attribute(txn, name.as_str(), value.as_string().unwrap().as_str());
    }
    if let Some(text) = text_of(&element) {
        copied.push_front(txn, XmlTextPrelim::new(text.to_string()));
    }
    for child in tree.children(node).unwrap_or_default().into_iter().rev() {
        copy(tree, child, &copied, txn);
    }
}

impl Form for Saved {
    type Doc = LoroDoc;

    fn save(&self, input: &Input) -> Vec<u8> {
        let doc = play(input.json("steps.json"));
        let mode = match self {
            Saved::Snapshot => ExportMode::Snapshot,
            Saved::Shallow => ExportMode::shallow_snapshot_owned(doc.oplog_frontiers()),
        };
        doc.export(mode).unwrap()
    }

    fn open(&self, saved: &[u8]) -> LoroDoc {
        LoroDoc::from_snapshot(saved).unwrap()
    }

    /// Loro decodes the tree to find the element, and then that element's map or text, but no other's.
    fn edit(doc: &LoroDoc, next: &NextEdit) -> Vec<u8> {
        let tree = doc.get_tree("tree");
        let node = next.path.iter().fold(tree.roots()[0], |node, index| tree.children(node).unwrap()[*index]);
        let element = tree.get_meta(node).unwrap();
        let mut updates = edits(doc, &[next], |next| match &next.name {
            Some(name) => element.insert(name, next.value.as_str()).unwrap(),
            None => text_of(&element).unwrap().insert(next.at, &next.value).unwrap(),
        });
        updates.pop().expect("Loro skips a write of the value that a key has")
    }

    fn hash_after(doc: &LoroDoc, update: &[u8]) -> String {
        doc.import(update).unwrap();
        let (tree, copied) = (doc.get_tree("tree"), new_doc(true));
        let top = copied.get_or_insert_xml_fragment("xmesh");
        copy(&tree, tree.roots()[0], &top, &mut copied.transact_mut());
        hash(&copied)
    }
}
