//! Reads a workload's files, which `js/workloads.mjs` describes.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};
use yrs::encoding::read::{Cursor, Read};

/// The path of a workload's files, less their extension.
pub struct Input(pub String);

/// A node's number, its new parent's number and its index there.
pub type Move = (usize, usize, usize);

/// Local edits to make. Elements are numbered in document order.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Script {
    pub attributes: Vec<(usize, String, String)>,
    pub patches: Vec<(u32, u32, String)>,
    pub indexes: Vec<u32>,
    pub parents: Vec<usize>,
    pub moves: Vec<Vec<Move>>,
}

/// An edit of a map, an array or a text, as `js/replica.mjs` describes it.
#[derive(Deserialize)]
pub struct Edit<V> {
    #[serde(default)]
    pub record: String,
    #[serde(default)]
    pub field: String,
    #[serde(default)]
    pub at: u32,
    pub value: Option<V>,
}

impl Input {
    pub fn file(&self, ext: &str) -> Vec<u8> {
        let path = format!("{}.{ext}", self.0);
        std::fs::read(&path).unwrap_or_else(|err| panic!("{path}: {err}"))
    }

    /// The records of a file in which each follows its length.
    pub fn records(&self, ext: &str) -> Vec<Vec<u8>> {
        let data = self.file(ext);
        let mut cursor = Cursor::new(&data);
        let mut records = Vec::new();
        while cursor.has_content() {
            records.push(cursor.read_buf().unwrap().to_vec());
        }
        records
    }

    pub fn script(&self) -> Script {
        self.json("script.json")
    }

    /// The script of a map, an array or a text, with its values in an engine's own type.
    pub fn edits<V: DeserializeOwned>(&self) -> Vec<Edit<V>> {
        #[derive(Deserialize)]
        struct Edits<V> {
            edits: Vec<Edit<V>>,
        }
        self.json::<Edits<V>>("script.json").edits
    }

    pub fn json<T: DeserializeOwned>(&self, ext: &str) -> T {
        serde_json::from_slice(&self.file(ext)).unwrap()
    }

    /// The name of the workload's root, which is also its type: `map`, `array` or `text`.
    pub fn root(&self) -> &str {
        self.0.rsplit(std::path::is_separator).next().unwrap()
    }
}

pub fn sha256(data: impl AsRef<[u8]>) -> String {
    format!("{:x}", Sha256::digest(data))
}

/// The check value of a tree given as each node's list of children.
pub fn shape(children: &[Vec<usize>]) -> String {
    sha256(serde_json::to_vec(children).unwrap())
}

/// The check value of a JSON text: its hash once the keys are sorted.
pub fn json_hash(text: &str) -> String {
    let mut value: serde_json::Value = serde_json::from_str(text).unwrap();
    value.sort_all_objects();
    sha256(value.to_string())
}
