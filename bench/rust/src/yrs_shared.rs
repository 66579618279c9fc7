//! The tasks on a map, an array or a text of Yrs, with its default settings. Each mirrors one in `runner/shared.go`.

use crate::input::{Edit, Input, json_hash};
use crate::yrs_tasks::{apply, edit};
use crate::{Check, timed};
use yrs::types::ToJson;
use yrs::{Any, Array, ArrayRef, Doc, GetString, Map, MapRef, Text, TextRef, Transact, TransactionMut};

enum Root {
    Map(MapRef),
    Array(ArrayRef),
    Text(TextRef),
}

struct Replica {
    doc: Doc,
    root: Root,
}

impl Replica {
    fn new(name: &str, updates: &[Vec<u8>]) -> Replica {
        let doc = Doc::new();
        let root = match name {
            "map" => Root::Map(doc.get_or_insert_map(name)),
            "array" => Root::Array(doc.get_or_insert_array(name)),
            _ => Root::Text(doc.get_or_insert_text(name)),
        };
        updates.iter().for_each(|update| apply(&doc, update));
        Replica { doc, root }
    }

    fn play(&self, txn: &mut TransactionMut, step: &Edit<Any>) {
        match (&self.root, &step.value) {
            (Root::Map(map), Some(value)) => {
                let record: MapRef = map.get(txn, &step.record).unwrap().cast().unwrap();
                record.insert(txn, step.field.as_str(), value.clone());
            }
            (Root::Array(array), Some(value)) => _ = array.insert(txn, step.at, value.clone()),
            (Root::Text(text), Some(Any::String(value))) => text.insert(txn, step.at, value),
            (Root::Text(text), None) => text.remove_range(txn, step.at, 1),
            _ => panic!("the edit does not suit the root"),
        }
    }

    /// Returns the JSON text, and the value that it was made from, so that dropping that is not timed.
    fn json(&self) -> (String, Any) {
        let txn = self.doc.transact();
        let value = match &self.root {
            Root::Map(map) => map.to_json(&txn),
            Root::Array(array) => array.to_json(&txn),
            Root::Text(text) => return (serde_json::to_string(&text.get_string(&txn)).unwrap(), Any::Null),
        };
        (serde_json::to_string(&value).unwrap(), value)
    }

    fn check(self) -> Check {
        Box::new(move || json_hash(&self.json().0))
    }
}

pub fn run(task: &str, input: &Input) -> Check {
    let name = input.root().to_owned();
    match task {
        "edit" => {
            let (genesis, steps) = (input.records("updates")[..1].to_vec(), input.edits());
            let replica = Replica::new(&name, &genesis);
            let updates = timed(|| steps.iter().map(|step| edit(&replica.doc, |txn| replica.play(txn, step))).collect());
            let log = [genesis, updates].concat();
            Box::new(move || Replica::new(&name, &log).check()())
        }
        "apply" => {
            let updates = input.records("updates");
            let replica = Replica::new(&name, &updates[..1]);
            timed(|| updates[1..].iter().for_each(|update| apply(&replica.doc, update)));
            replica.check()
        }
        "load" => {
            let states = input.records("states");
            timed(|| Replica::new(&name, &states)).check()
        }
        "json" => {
            let replica = Replica::new(&name, &input.records("states"));
            let (text, _) = timed(|| replica.json());
            Box::new(move || json_hash(&text))
        }
        _ => panic!("Yrs has no task shared-{task}"),
    }
}
