//! The forms in which Yrs stores a document, all after its default collection.

use crate::input::Input;
use crate::lives::{Form, NextEdit};
use crate::yrs_tasks::{apply, edit, hash, new_doc};
use yrs::updates::decoder::Decode;
use yrs::{Doc, ReadTxn, StateVector, Text, Transact, Update, Xml, XmlFragment, XmlOut};

pub enum Saved {
    V1,
    V2,
    /// Format v2, compressed at this level.
    Zstd(i32),
}

impl Saved {
    pub fn named(name: &str) -> Saved {
        match name {
            "-v1" => Saved::V1,
            "-collected" => Saved::V2,
            "-zstd" => Saved::Zstd(zstd::DEFAULT_COMPRESSION_LEVEL),
            "-zstd19" => Saved::Zstd(19),
            _ => panic!("Yrs has no task open{name}"),
        }
    }
}

impl Form for Saved {
    type Doc = Doc;

    fn save(&self, input: &Input) -> Vec<u8> {
        let doc = new_doc(false);
        input.records("updates").iter().for_each(|update| apply(&doc, update));
        let (txn, nothing) = (doc.transact(), StateVector::default());
        match self {
            Saved::V1 => txn.encode_state_as_update_v1(&nothing),
            Saved::V2 => txn.encode_state_as_update_v2(&nothing),
            Saved::Zstd(level) => zstd::bulk::compress(&txn.encode_state_as_update_v2(&nothing), *level).unwrap(),
        }
    }

    fn open(&self, saved: &[u8]) -> Doc {
        let state = match self {
            Saved::V1 => Update::decode_v1(saved),
            Saved::V2 => Update::decode_v2(saved),
            Saved::Zstd(_) => Update::decode_v2(&zstd::decode_all(saved).unwrap()),
        };
        let doc = new_doc(false);
        doc.transact_mut().apply_update(state.unwrap()).unwrap();
        doc
    }

    fn edit(doc: &Doc, next: &NextEdit) -> Vec<u8> {
        edit(doc, |txn| {
            let top = txn.get_xml_fragment("xmesh").unwrap();
            let mut element = top.first_child().and_then(XmlOut::into_xml_element).unwrap();
            for index in &next.path {
                element = element.get(txn, *index as u32).and_then(XmlOut::into_xml_element).unwrap();
            }
            match &next.name {
                Some(name) => _ = element.insert_attribute(txn, name.as_str(), next.value.as_str()),
                None => element.first_child().and_then(XmlOut::into_xml_text).unwrap().insert(txn, next.at as u32, &next.value),
            }
        })
    }

    fn hash_after(doc: &Doc, update: &[u8]) -> String {
        apply(doc, update);
        hash(doc)
    }
}
