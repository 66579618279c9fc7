//! A plain-profile replica: the seven operations as calls to yrs.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use yrs::encoding::write::Write;
use yrs::types::text::YChange;
use yrs::updates::decoder::{Decode, DecoderV1};
use yrs::updates::encoder::{Encoder, EncoderV1};
use yrs::{
    Any, BranchID, ClientID, Doc, OffsetKind, Options, Out, ReadTxn, Snapshot, StateVector, Text, Transact,
    TransactionMut, Update, Xml, XmlElementPrelim, XmlElementRef, XmlFragment, XmlFragmentRef, XmlOut, XmlTextPrelim,
    XmlTextRef,
};

use crate::canonical::{canonical, reserved};
use crate::xml::{self, Node};

#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "snake_case", deny_unknown_fields)]
pub enum Op {
    Insert { parent: Vec<usize>, index: u32, xml: String },
    Remove { path: Vec<usize> },
    Move { path: Vec<usize>, new_parent: Vec<usize>, index: u32 },
    SetAttr { path: Vec<usize>, name: String, value: String },
    RemoveAttr { path: Vec<usize>, name: String },
    InsertText { path: Vec<usize>, offset: u32, text: String },
    DeleteText { path: Vec<usize>, offset: u32, len: u32 },
}

pub struct Replica {
    pub doc: Doc,
    top: XmlFragmentRef,
}

/// The plain genesis of a file.
pub fn genesis(file: &str) -> Result<Vec<u8>> {
    let replica = Replica::new(0, false);
    build(&mut replica.doc.transact_mut(), &replica.top, 0, &xml::document(file)?);
    Ok(replica.diff(&StateVector::default()))
}

impl Replica {
    pub fn new(client: u64, gc: bool) -> Self {
        let mut options = Options::with_client_id(ClientID::new(client));
        options.offset_kind = OffsetKind::Utf16;
        options.skip_gc = !gc;
        let doc = Doc::with_options(options);
        let top = doc.get_or_insert_xml_fragment("xmesh");
        Self { doc, top }
    }

    pub fn apply(&self, update: &[u8]) -> Result<()> {
        Ok(self.doc.transact_mut().apply_update(Update::decode_v1(update)?)?)
    }

    pub fn diff(&self, since: &StateVector) -> Vec<u8> {
        self.doc.transact().encode_state_as_update_v1(since)
    }

    /// A new replica as this one was at a snapshot, given in its canonical encoding.
    pub fn fork(&self, snapshot: &[u8]) -> Result<Self> {
        let mut encoder = EncoderV1::new();
        self.doc.transact().encode_state_from_snapshot(&decode_snapshot(snapshot)?, &mut encoder)?;
        let fork = Self::new(self.doc.client_id().get(), false);
        fork.apply(&encoder.to_vec())?;
        Ok(fork)
    }

    pub fn canonical(&self) -> String {
        let txn = self.doc.transact();
        canonical(&self.top.children(&txn).filter_map(|child| read(&txn, &child)).collect::<Vec<_>>())
    }

    /// The state vector, by ascending client.
    fn clocks(&self) -> BTreeMap<u64, u32> {
        self.doc.transact().state_vector().iter().map(|(client, clock)| (client.get(), *clock)).collect()
    }

    /// The canonical encoding of the snapshot.
    pub fn snapshot(&self) -> Vec<u8> {
        let mut out = Vec::new();
        let clocks = self.clocks();
        out.write_var(clocks.len());
        for (client, clock) in clocks {
            out.write_var(client);
            out.write_var(clock);
        }
        let deleted = self.doc.transact().snapshot().delete_set;
        out.write_var(deleted.len());
        for (client, ranges) in deleted.iter() {
            out.write_var(client.get());
            out.write_var(ranges.len());
            for range in ranges.iter() {
                out.write_var(range.start);
                out.write_var(range.end - range.start);
            }
        }
        out
    }

    /// The path of every node from the root element down, by its ID as `client:clock`.
    pub fn paths(&self) -> Result<BTreeMap<String, Vec<usize>>> {
        let txn = self.doc.transact();
        let mut paths = BTreeMap::new();
        let mut stack = vec![(self.at(&txn, &[])?, vec![])];
        while let Some((node, path)) = stack.pop() {
            if let XmlOut::Element(element) = &node {
                stack.extend(element.children(&txn).enumerate().map(|(i, child)| (child, [&path[..], &[i]].concat())));
            }
            if let BranchID::Nested(id) = node.id() {
                paths.insert(format!("{}:{}", id.client, id.clock), path);
            }
        }
        Ok(paths)
    }

    /// Runs valid operations as one transaction. The update is empty if they changed nothing.
    pub fn edit(&self, ops: &[Op]) -> Result<Vec<u8>> {
        let mut txn = self.doc.transact_mut();
        for op in ops {
            self.run(&mut txn, op)?;
        }
        txn.commit();
        Ok(if txn.insert_set().is_empty() && txn.delete_set().is_empty() { vec![] } else { txn.encode_update_v1() })
    }

    fn run(&self, txn: &mut TransactionMut, op: &Op) -> Result<()> {
        match op {
            Op::Insert { parent, index, xml } => {
                let nodes = xml::fragment(xml, xml::split(self.element(txn, &[])?.tag()).0)?;
                let parent = self.element(txn, parent)?;
                build(txn, &parent, *index, &nodes);
            }
            Op::Remove { path } => {
                let (index, parent) = path.split_last().context("the root cannot be removed")?;
                self.element(txn, parent)?.remove(txn, u32::try_from(*index)?);
            }
            Op::Move { path, new_parent, index } => {
                let (from, old_parent) = path.split_last().context("the root cannot move")?;
                let from = u32::try_from(*from)?;
                let (old, new) = (self.element(txn, old_parent)?, self.element(txn, new_parent)?);
                let copy = read(txn, &self.at(txn, path)?).context("not a node")?;
                build(txn, &new, *index, &[copy]);
                old.remove(txn, from + u32::from(old == new && *index <= from));
            }
            Op::SetAttr { path, name, value } => {
                self.element(txn, path)?.insert_attribute(txn, xml::expand(name)?, value.as_str());
            }
            Op::RemoveAttr { path, name } => self.element(txn, path)?.remove_attribute(txn, &xml::expand(name)?),
            Op::InsertText { path, offset, text } => {
                let node = self.text(txn, path)?;
                node.insert(txn, snap(txn, &node, *offset), text);
            }
            Op::DeleteText { path, offset, len } => {
                let node = self.text(txn, path)?;
                let (start, end) = (snap(txn, &node, *offset), snap(txn, &node, offset + len));
                node.remove_range(txn, start, end - start);
            }
        }
        Ok(())
    }

    fn at(&self, txn: &impl ReadTxn, path: &[usize]) -> Result<XmlOut> {
        let ordinary = |node: &XmlOut| matches!(node, XmlOut::Element(e) if reserved(e.tag(), &[], &[]).is_none());
        let mut node = self.top.children(txn).find(ordinary).context("no root element")?;
        for index in path {
            let XmlOut::Element(parent) = node else { bail!("{path:?} leads through a text") };
            node = parent.children(txn).nth(*index).with_context(|| format!("no node at {path:?}"))?;
        }
        Ok(node)
    }

    fn element(&self, txn: &impl ReadTxn, path: &[usize]) -> Result<XmlElementRef> {
        self.at(txn, path)?.into_xml_element().context("not an element")
    }

    fn text(&self, txn: &impl ReadTxn, path: &[usize]) -> Result<XmlTextRef> {
        self.at(txn, path)?.into_xml_text().context("not a text")
    }
}

/// Both parts are as yrs encodes them, but yrs puts the delete set first.
fn decode_snapshot(bytes: &[u8]) -> Result<Snapshot> {
    let mut decoder = DecoderV1::from(bytes);
    let clocks = StateVector::decode(&mut decoder)?;
    Ok(Snapshot::new(clocks, Decode::decode(&mut decoder)?))
}

/// Writes nodes in document order, attributes before children.
fn build(txn: &mut TransactionMut, parent: &impl XmlFragment, index: u32, nodes: &[Node]) {
    for (index, node) in (index..).zip(nodes) {
        match node {
            Node::Text(text) => drop(parent.insert(txn, index, XmlTextPrelim::new(text))),
            Node::Element { tag, attributes, children } => {
                let element = parent.insert(txn, index, XmlElementPrelim::empty(tag.as_str()));
                for (name, value) in attributes {
                    element.insert_attribute(txn, name.as_str(), value.as_str());
                }
                build(txn, &element, 0, children);
            }
        }
    }
}

/// Copies a subtree, with its attributes in canonical order.
fn read(txn: &impl ReadTxn, node: &XmlOut) -> Option<Node> {
    match node {
        XmlOut::Fragment(_) => None,
        XmlOut::Text(text) => Some(Node::Text(string(txn, text, ""))),
        XmlOut::Element(element) => {
            let mut attributes: Vec<_> =
                element.attributes(txn).filter_map(|(name, value)| Some((name.to_string(), json(value)?))).collect();
            attributes.sort_by(|a, b| (xml::split(&a.0), &a.0).cmp(&(xml::split(&b.0), &b.0)));
            let children = element.children(txn).filter_map(|child| read(txn, &child)).collect();
            Some(Node::Element { tag: element.tag().to_string(), attributes, children })
        }
    }
}

fn json(value: Out) -> Option<String> {
    match value {
        Out::Any(Any::String(text)) => Some(text.to_string()),
        Out::Any(Any::Undefined) => None,
        Out::Any(any) => serde_json::to_string(&any).ok(),
        _ => None,
    }
}

/// A text without its formatting, and with a stand-in for each embed.
fn string(txn: &impl ReadTxn, text: &XmlTextRef, embed: &str) -> String {
    let runs = text.diff(txn, YChange::identity);
    runs.iter().map(|run| if let Out::Any(Any::String(text)) = &run.insert { text } else { embed }).collect()
}

/// Moves an offset inside a surrogate pair to the pair's end.
fn snap(txn: &impl ReadTxn, text: &XmlTextRef, offset: u32) -> u32 {
    let unit = string(txn, text, "\u{fffc}").encode_utf16().nth(offset as usize);
    offset + u32::from(matches!(unit, Some(0xdc00..=0xdfff)))
}
