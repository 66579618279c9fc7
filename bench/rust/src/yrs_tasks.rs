//! The tasks on Yrs. Each mirrors the task of the same name in `runner/`.

use crate::input::{Input, sha256, shape};
use crate::{Check, canonical, timed};
use yrs::encoding::write::Write;
use yrs::updates::decoder::Decode;
use yrs::{
    BranchID, ClientID, Doc, OffsetKind, Options, ReadTxn, StateVector, Text, Transact, TransactionMut, Update, Xml,
    XmlElementPrelim, XmlElementRef, XmlFragment, XmlOut,
};

/// How many of a workload's last updates the diff and snapshot tasks follow.
const TAIL: usize = 200;

/// A document with UTF-16 offsets. The format also requires `skip_gc`, which is not Yrs's default.
pub fn new_doc(skip_gc: bool) -> Doc {
    let doc = Doc::with_options(Options { skip_gc, offset_kind: OffsetKind::Utf16, ..Options::with_client_id(ClientID::new(1)) });
    doc.get_or_insert_xml_fragment("xmesh");
    doc
}

pub fn apply(doc: &Doc, update: &[u8]) {
    doc.transact_mut().apply_update(Update::decode_v1(update).unwrap()).unwrap();
}

fn replay<'a>(updates: impl IntoIterator<Item = &'a Vec<u8>>) -> Doc {
    let doc = new_doc(true);
    updates.into_iter().for_each(|update| apply(&doc, update));
    doc
}

pub fn edit(doc: &Doc, change: impl FnOnce(&mut TransactionMut)) -> Vec<u8> {
    let mut txn = doc.transact_mut();
    change(&mut txn);
    txn.encode_update_v1()
}

pub fn hash(doc: &Doc) -> String {
    sha256(canonical::write(&doc.transact()))
}

fn hashes(docs: Vec<Doc>) -> Check {
    Box::new(move || docs.iter().map(hash).collect::<Vec<_>>().join(","))
}

/// Checks a replica that receives `first`, then `rest`.
fn replayed(first: Vec<Vec<u8>>, rest: Vec<Vec<u8>>) -> Check {
    Box::new(move || hash(&replay(first.iter().chain(&rest))))
}

fn elements(doc: &Doc) -> Vec<XmlElementRef> {
    let txn = doc.transact();
    let top = txn.get_xml_fragment("xmesh").unwrap();
    top.successors(&txn).filter_map(XmlOut::into_xml_element).collect()
}

fn snapshot_hash(doc: &Doc) -> String {
    let snapshot = doc.transact().snapshot();
    let mut clocks: Vec<_> = snapshot.state_map.iter().map(|(client, clock)| (client.get(), *clock)).collect();
    let mut deleted: Vec<_> = snapshot.delete_set.iter().map(|(client, ranges)| (client.get(), ranges)).collect();
    clocks.sort_unstable();
    deleted.sort_unstable_by_key(|(client, _)| *client);
    let mut out: Vec<u8> = Vec::new();
    out.write_var(clocks.len());
    for (client, clock) in clocks {
        out.write_var(client);
        out.write_var(clock);
    }
    out.write_var(deleted.len());
    for (client, ranges) in deleted {
        out.write_var(client);
        out.write_var(ranges.len());
        for range in ranges {
            out.write_var(range.start);
            out.write_var(range.end - range.start);
        }
    }
    sha256(out)[..16].to_owned()
}

/// Splits off a workload's last updates, and returns the earlier ones first.
fn head_and_tail(input: &Input) -> (Vec<Vec<u8>>, Vec<Vec<u8>>) {
    let mut head = input.records("updates");
    let tail = head.split_off(head.len().saturating_sub(TAIL).max(1));
    (head, tail)
}

pub fn run(task: &str, input: &Input) -> Check {
    match task {
        "apply" => {
            let updates = input.records("updates");
            let doc = replay(&updates[..1]);
            timed(|| updates[1..].iter().for_each(|update| apply(&doc, update)));
            hashes(vec![doc])
        }
        "load" => {
            let states = input.records("states");
            hashes(timed(|| states.iter().map(|state| replay([state])).collect()))
        }
        "load-v2" => {
            let (state, doc) = (input.file("v2"), new_doc(true));
            timed(|| doc.transact_mut().apply_update(Update::decode_v2(&state).unwrap()).unwrap());
            hashes(vec![doc])
        }
        "load-hash" => {
            let states = input.records("states");
            let load = |state| {
                let doc = replay([state]);
                (hash(&doc), doc)
            };
            let (sums, _docs): (Vec<_>, Vec<_>) = timed(|| states.iter().map(load).unzip());
            Box::new(move || sums.join(","))
        }
        "encode" => {
            let doc = replay(&input.records("states"));
            let state = timed(|| doc.transact().encode_state_as_update_v1(&StateVector::default()));
            replayed(vec![state], vec![])
        }
        "canonical" => {
            let doc = replay(&input.records("states"));
            let xml = timed(|| canonical::write(&doc.transact()));
            Box::new(move || sha256(&xml))
        }
        "diff" => {
            let (head, tail) = head_and_tail(input);
            let doc = replay(&head);
            let diff = |update: &Vec<u8>| {
                let before = doc.transact().state_vector();
                apply(&doc, update);
                doc.transact().encode_diff_v1(&before)
            };
            let diffs = timed(|| tail.iter().map(diff).collect());
            replayed(head, diffs)
        }
        "snapshot" => {
            let (head, tail) = head_and_tail(input);
            let doc = replay(&head);
            let snapshot = |update: &Vec<u8>| {
                apply(&doc, update);
                snapshot_hash(&doc)
            };
            let sums: Vec<_> = timed(|| tail.iter().map(snapshot).collect());
            Box::new(move || sums[sums.len() - 1].clone())
        }
        _ => local(task, input),
    }
}

/// The tasks that make one transaction, and one update, for each step of a script.
fn local(task: &str, input: &Input) -> Check {
    let (genesis, script) = (input.records("updates"), input.script());
    let doc = replay(&genesis);
    let nodes = elements(&doc);
    match task {
        "set-attr" => {
            let set = |(node, name, value): &(usize, String, String)| {
                edit(&doc, |txn| _ = nodes[*node].insert_attribute(txn, name.as_str(), value.as_str()))
            };
            replayed(genesis, timed(|| script.attributes.iter().map(set).collect()))
        }
        "type" => {
            let text = nodes[1].first_child().and_then(XmlOut::into_xml_text).unwrap();
            let patch = |(at, deleted, inserted): &(u32, u32, String)| {
                edit(&doc, |txn| {
                    if *deleted > 0 {
                        text.remove_range(txn, *at, *deleted);
                    }
                    text.insert(txn, *at, inserted);
                })
            };
            replayed(genesis, timed(|| script.patches.iter().map(patch).collect()))
        }
        "insert" => {
            let path = XmlElementPrelim::empty("{http://www.w3.org/2000/svg}path");
            let insert = |at: &u32| edit(&doc, |txn| _ = nodes[0].insert(txn, *at, path.clone()));
            let _updates: Vec<_> = timed(|| script.indexes.iter().map(insert).collect());
            let clock = |node: XmlOut| match node.id() {
                BranchID::Nested(id) => id.clock as usize,
                BranchID::Root(_) => unreachable!("a child is not a root"),
            };
            Box::new(move || shape(&[nodes[0].children(&doc.transact()).map(clock).collect()]))
        }
        _ => panic!("Yrs has no task {task}"),
    }
}
