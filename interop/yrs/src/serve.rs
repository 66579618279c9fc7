//! Lends replicas over standard input and output. interop/README.md has the protocol.

use std::collections::HashMap;
use std::io::stdin;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Value, json};
use yrs::updates::{decoder::Decode, encoder::Encode};
use yrs::{ReadTxn, StateVector, Transact};

use crate::replica::{Op, Replica};

#[derive(Deserialize)]
struct Request {
    id: u64,
    #[serde(flatten)]
    command: Command,
}

#[derive(Deserialize)]
#[serde(tag = "do", rename_all = "snake_case")]
enum Command {
    Open { client: u64, gc: bool },
    Close,
    Apply { update: String },
    Edit { ops: Vec<Op> },
    Diff { state_vector: String },
    Version,
    Show,
}

pub fn serve() -> Result<()> {
    let mut replicas = HashMap::new();
    for line in stdin().lines() {
        let answer = answer(&mut replicas, &line?).unwrap_or_else(|error| json!({ "failure": format!("{error:#}") }));
        println!("{answer}");
    }
    Ok(())
}

fn answer(replicas: &mut HashMap<u64, Replica>, line: &str) -> Result<Value> {
    let Request { id, command } = serde_json::from_str(line)?;
    let replica = replicas.get(&id).context("no such replica");
    match command {
        Command::Open { client, gc } => drop(replicas.insert(id, Replica::new(client, gc))),
        Command::Close => drop(replicas.remove(&id)),
        Command::Apply { update } => replica?.apply(&hex::decode(update)?)?,
        Command::Edit { ops } => return Ok(json!({ "update": hex::encode(replica?.edit(&ops)?) })),
        Command::Diff { state_vector } => {
            let since = StateVector::decode_v1(&hex::decode(state_vector)?)?;
            return Ok(json!({ "update": hex::encode(replica?.diff(&since)) }));
        }
        Command::Version => {
            let replica = replica?;
            let clocks = replica.doc.transact().state_vector().encode_v1();
            return Ok(json!({ "state_vector": hex::encode(clocks), "snapshot": hex::encode(replica.snapshot()) }));
        }
        Command::Show => return Ok(json!({ "canonical": replica?.canonical() })),
    }
    Ok(json!({}))
}
