//! Answers one request a line.

use std::collections::HashMap;
use std::io::stdin;
use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::{Context, Result, anyhow};
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use yrs::updates::{decoder::Decode, encoder::Encode};
use yrs::{ReadTxn, StateVector, Transact};

use crate::hello::hello;
use crate::replica::{Op, Replica, genesis};

/// The client ID of replicas that only read.
const READER: u64 = (1 << 52) + 20_011;

#[derive(Deserialize)]
struct Request {
    #[serde(default)]
    id: u64,
    #[serde(flatten)]
    command: Command,
}

#[derive(Deserialize)]
#[serde(tag = "do", rename_all = "snake_case")]
enum Command {
    Hello,
    Reset,
    Open { client: Option<u64>, gc: Option<bool>, pending_limit: Option<u64> },
    Import { xml: Option<String> },
    Fork { from: u64, snapshot: String },
    SetClient { client: u64 },
    Close,
    Apply { update: String },
    Edit { ops: Vec<Op> },
    Diff { state_vector: String },
    Version,
    Show,
    Hash,
    SnapshotHash,
    Find { node: String },
}

type Replicas = HashMap<u64, Replica>;

pub fn serve() -> Result<()> {
    let mut replicas = Replicas::new();
    for line in stdin().lines() {
        let line = line?;
        let result = catch_unwind(AssertUnwindSafe(|| answer(&mut replicas, &line)));
        let result = result.unwrap_or_else(|_| Err(anyhow!("yrs panicked")));
        println!("{}", result.unwrap_or_else(|error| json!({ "failure": format!("{error:#}") })));
    }
    Ok(())
}

fn load(client: u64, update: &[u8]) -> Result<Replica> {
    let replica = Replica::new(client, false);
    replica.apply(update)?;
    Ok(replica)
}

fn answer(replicas: &mut Replicas, line: &str) -> Result<Value> {
    let Request { id, command } = serde_json::from_str(line)?;
    let replica = replicas.get(&id).context("no such replica");
    let mut answer = json!({});
    match command {
        Command::Hello => answer = hello(),
        Command::Reset => replicas.clear(),
        Command::Close => drop(replicas.remove(&id)),
        Command::Open { pending_limit: Some(_), .. } => answer["left_out"] = json!("a limit on what is pending"),
        Command::Open { client, gc, .. } => {
            replicas.insert(id, Replica::new(client.unwrap_or(READER), gc.unwrap_or(false)));
        }
        Command::Import { xml: None } => answer["left_out"] = json!("XML that is not decoded yet"),
        Command::Import { xml: Some(xml) } => {
            let update = genesis(&xml)?;
            replicas.insert(id, load(READER, &update)?);
            answer["update"] = json!(hex::encode(update));
        }
        Command::Fork { from, snapshot } => {
            let fork = replicas.get(&from).context("no such replica")?.fork(&hex::decode(snapshot)?)?;
            replicas.insert(id, fork);
        }
        Command::SetClient { client } => {
            let state = replica?.diff(&StateVector::default());
            replicas.insert(id, load(client, &state)?);
        }
        Command::Apply { update } => replica?.apply(&hex::decode(update)?)?,
        Command::Edit { ops } => answer["update"] = json!(hex::encode(replica?.edit(&ops)?)),
        Command::Diff { state_vector } => {
            let since = StateVector::decode_v1(&hex::decode(state_vector)?)?;
            answer["update"] = json!(hex::encode(replica?.diff(&since)));
        }
        Command::Version => {
            let replica = replica?;
            answer["snapshot"] = json!(hex::encode(replica.snapshot()));
            let txn = replica.doc.transact();
            answer["state_vector"] = json!(hex::encode(txn.state_vector().encode_v1()));
            answer["pending"] = json!(txn.has_missing_updates());
        }
        Command::Show => answer = show(replica?),
        Command::Hash => answer["hash"] = json!(hex::encode(Sha256::digest(replica?.canonical()))),
        Command::SnapshotHash => answer["hash"] = json!(hex::encode(&Sha256::digest(replica?.snapshot())[..8])),
        Command::Find { node } => {
            let path = replica?.paths()?.remove(&node);
            answer = json!({ "found": path.is_some(), "path": path });
        }
    }
    Ok(answer)
}

/// A replica with placements can be relayed, but not read without the tree layer.
fn show(replica: &Replica) -> Value {
    let placement = b"xtxp:at";
    if replica.diff(&StateVector::default()).windows(placement.len()).any(|bytes| bytes == placement) {
        return json!({ "left_out": "placements" });
    }
    json!({ "canonical": replica.canonical() })
}
