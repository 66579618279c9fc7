//! The tasks on Loro's movable tree. Each mirrors the task of the same name in `runner/`.
//! Loro's nodes carry no tag or attributes here, which spares it a map for each.

use crate::input::{Input, Move, shape};
use crate::{Check, timed};
use loro::{ExportMode, LoroDoc, LoroTree, TreeID};
use std::collections::HashMap;
use std::sync::{Arc, Mutex};

/// The tree that a script starts from.
struct Base {
    state: Vec<u8>,
    nodes: Vec<TreeID>,
}

pub fn tree_of(doc: &LoroDoc) -> LoroTree {
    let tree = doc.get_tree("tree");
    tree.enable_fractional_index(0);
    tree
}

impl Base {
    fn new(parents: &[usize]) -> Base {
        let doc = LoroDoc::new();
        doc.set_peer_id(0).unwrap();
        let tree = tree_of(&doc);
        let mut nodes = vec![tree.create(None).unwrap()];
        for parent in parents {
            nodes.push(tree.create(nodes[*parent]).unwrap());
        }
        Base { state: doc.export(ExportMode::Snapshot).unwrap(), nodes }
    }

    fn replica(&self, peer: u64) -> (LoroDoc, LoroTree) {
        let doc = LoroDoc::from_snapshot(&self.state).unwrap();
        doc.set_peer_id(peer).unwrap();
        let tree = tree_of(&doc);
        // Loro decodes a snapshot at the first read, which must not fall in the timed part.
        assert_eq!(tree.nodes().len(), self.nodes.len());
        (doc, tree)
    }

    fn moves(&self, doc: &LoroDoc, tree: &LoroTree, moves: &[Move]) -> Vec<Vec<u8>> {
        edits(doc, moves, |&(node, parent, index)| tree.mov_to(self.nodes[node], self.nodes[parent], index).unwrap())
    }

    fn check(self, doc: LoroDoc, ordered: bool) -> Check {
        let nodes = self.nodes;
        Box::new(move || {
            let number: HashMap<_, _> = nodes.iter().zip(0..).collect();
            let children = |node: &TreeID| {
                let mut list: Vec<usize> = tree_of(&doc).children(*node).unwrap_or_default().iter().map(|c| number[c]).collect();
                if !ordered {
                    list.sort_unstable();
                }
                list
            };
            shape(&nodes.iter().map(children).collect::<Vec<_>>())
        })
    }
}

/// Commits each step by itself, and returns the updates that Loro emits.
pub fn edits<T>(doc: &LoroDoc, steps: &[T], change: impl Fn(&T)) -> Vec<Vec<u8>> {
    let updates = Arc::new(Mutex::new(Vec::with_capacity(steps.len())));
    let sink = updates.clone();
    let _subscription = doc.subscribe_local_update(Box::new(move |update| {
        sink.lock().unwrap().push(update.clone());
        true
    }));
    for step in steps {
        change(step);
        doc.commit();
    }
    std::mem::take(&mut updates.lock().unwrap())
}

pub fn run(task: &str, input: &Input) -> Check {
    let script = input.script();
    let base = Base::new(&script.parents);
    let (doc, tree) = base.replica(1);
    // Of two concurrent moves Loro prefers the higher peer's and XTXP the lower client's, so these count down.
    let remote_moves = || -> Vec<Vec<u8>> {
        let author = |(moves, n): (&Vec<Move>, u64)| {
            let (doc, tree) = base.replica(100 - n);
            base.moves(&doc, &tree, moves)
        };
        script.moves.iter().zip(0..).flat_map(author).collect()
    };
    match task {
        "insert" => {
            let root = base.nodes[0];
            timed(|| edits(&doc, &script.indexes, |at| _ = tree.create_at(root, *at as usize).unwrap()));
            Box::new(move || shape(&[tree_of(&doc).children(root).unwrap().iter().map(|c| c.counter as usize).collect()]))
        }
        "move" => {
            timed(|| base.moves(&doc, &tree, &script.moves[0]));
            base.check(doc, true)
        }
        "move-import" => {
            let updates = remote_moves();
            timed(|| {
                updates.iter().for_each(|update| _ = doc.import(update).unwrap());
                tree.children_num(base.nodes[0])
            });
            base.check(doc, true)
        }
        "move-concurrent" => {
            let updates = remote_moves();
            timed(|| {
                for (update, (node, ..)) in updates.iter().zip(script.moves.iter().flatten()) {
                    doc.import(update).unwrap();
                    tree.parent(base.nodes[*node]).unwrap();
                }
            });
            base.check(doc, false)
        }
        _ => panic!("Loro has no task {task}"),
    }
}
