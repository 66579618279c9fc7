//! The tasks on a map, a list or a text of Loro. Each mirrors one in `runner/shared.go`.

use crate::input::{Edit, Input, json_hash};
use crate::loro_tasks::edits;
use crate::{Check, timed};
use loro::{ExportMode, LoroDoc, LoroList, LoroMap, LoroText, LoroValue};
use serde::Deserialize;
use std::collections::HashMap;
use std::sync::OnceLock;

/// How the workload's updates came about, as `js/shared.mjs` describes it.
#[derive(Deserialize)]
struct History {
    start: LoroValue,
    turns: Vec<(u64, usize, Edit<LoroValue>)>,
}

/// That history in Loro's format.
struct Played {
    start: LoroValue,
    updates: Vec<Vec<u8>>,
    snapshot: Vec<u8>,
}

enum Root {
    Map(LoroMap),
    List(LoroList),
    Text(LoroText),
}

struct Replica {
    doc: LoroDoc,
    root: Root,
}

impl Replica {
    fn of(doc: LoroDoc, name: &str) -> Replica {
        let root = match name {
            "map" => Root::Map(doc.get_map(name)),
            "array" => Root::List(doc.get_list(name)),
            _ => Root::Text(doc.get_text(name)),
        };
        Replica { doc, root }
    }

    /// Writes the genesis, alike on every replica. Unlike a loaded one, it leaves Loro nothing to decode in a timed part.
    fn genesis(name: &str, start: &LoroValue, peer: u64) -> Replica {
        let replica = Replica::of(LoroDoc::new(), name);
        replica.doc.set_peer_id(0).unwrap();
        match (&replica.root, start) {
            (Root::Map(map), LoroValue::Map(records)) => {
                for (key, fields) in records.iter() {
                    let record = map.insert_container(key, LoroMap::new()).unwrap();
                    fields.as_map().unwrap().iter().for_each(|(field, value)| record.insert(field, value.clone()).unwrap());
                }
            }
            (Root::Text(text), LoroValue::String(start)) => text.insert(0, start).unwrap(),
            _ => {}
        }
        replica.doc.commit();
        replica.doc.set_peer_id(peer).unwrap();
        replica
    }

    fn receive(name: &str, start: &LoroValue, updates: &[Vec<u8>]) -> Replica {
        let replica = Replica::genesis(name, start, 1);
        replica.doc.import_batch(updates).unwrap();
        replica
    }

    /// Loro decodes a container at its first read, so loading ends with a read of all.
    fn load(name: &str, snapshot: &[u8]) -> (Replica, LoroValue) {
        let replica = Replica::of(LoroDoc::from_snapshot(snapshot).unwrap(), name);
        let value = replica.value();
        (replica, value)
    }

    fn play(&self, step: &Edit<LoroValue>) {
        let at = step.at as usize;
        match (&self.root, &step.value) {
            (Root::Map(map), Some(value)) => {
                let record = map.get(&step.record).unwrap().into_container().unwrap().into_map().unwrap();
                record.insert(&step.field, value.clone())
            }
            (Root::List(list), Some(value)) => list.insert(at, value.clone()),
            (Root::Text(text), Some(LoroValue::String(value))) => text.insert(at, value),
            (Root::Text(text), None) => text.delete(at, 1),
            _ => panic!("the edit does not suit the root"),
        }
        .unwrap();
    }

    fn value(&self) -> LoroValue {
        match &self.root {
            Root::Map(map) => map.get_deep_value(),
            Root::List(list) => list.get_value(),
            Root::Text(text) => text.to_string().into(),
        }
    }

    /// Returns the JSON text, and the value that it was made from, so that dropping that is not timed.
    fn json(&self) -> (String, LoroValue) {
        let value = self.value();
        (serde_json::to_string(&value).unwrap(), value)
    }

    fn check(self) -> Check {
        Box::new(move || json_hash(&self.json().0))
    }
}

/// Plays the turns. One replica stands for all clients if each has seen all before it.
fn play(name: &str, History { start, turns }: History) -> Played {
    let lagging = turns.iter().enumerate().any(|(n, (_, seen, _))| *seen < n);
    let mut replicas = HashMap::new();
    let mut updates: Vec<Vec<u8>> = Vec::new();
    for (client, seen, step) in &turns {
        let (replica, has) = replicas.entry(lagging.then_some(client)).or_insert_with(|| (Replica::genesis(name, &start, 1), 0));
        if lagging && seen > has {
            replica.doc.import_batch(&updates[*has..*seen]).unwrap();
            *has = *seen;
        }
        replica.doc.set_peer_id(100 + client).unwrap();
        // Loro emits nothing for a write of the value that a field has.
        updates.extend(edits(&replica.doc, &[step], |step| replica.play(step)));
    }
    let all = Replica::receive(name, &start, &updates);
    Played { snapshot: all.doc.export(ExportMode::Snapshot).unwrap(), start, updates }
}

pub fn run(task: &str, input: &Input) -> Check {
    static PLAYED: OnceLock<Played> = OnceLock::new();
    let name = input.root();
    let played = || PLAYED.get_or_init(|| play(name, input.json("turns.json")));
    match task {
        "edit" => {
            let (history, steps): (History, _) = (input.json("turns.json"), input.edits());
            let replica = Replica::genesis(name, &history.start, 1);
            timed(|| edits(&replica.doc, &steps, |step| replica.play(step)));
            replica.check()
        }
        "apply" => {
            let Played { start, updates, .. } = played();
            let replica = Replica::genesis(name, start, 1);
            timed(|| updates.iter().for_each(|update| _ = replica.doc.import(update).unwrap()));
            replica.check()
        }
        "load" => {
            let snapshot = &played().snapshot;
            timed(|| Replica::load(name, snapshot)).0.check()
        }
        "json" => {
            // Each is Loro's best case: a loaded list or text keeps its value, but a loaded map decodes its records again.
            let Played { start, updates, snapshot } = played();
            let replica = if name == "map" { Replica::receive(name, start, updates) } else { Replica::load(name, snapshot).0 };
            let (text, _) = timed(|| replica.json());
            Box::new(move || json_hash(&text))
        }
        _ => panic!("Loro has no task shared-{task}"),
    }
}
