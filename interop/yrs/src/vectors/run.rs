//! Runs one vector in the plain profile, as vectors/README.md says, except that updates come in one order:
//! yrs does not converge in every order.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Map, Value, from_value, json};
use sha2::{Digest, Sha256};
use yrs::{ReadTxn, Snapshot, StateVector, Transact};

use crate::replica::{Op, Replica, genesis};

/// The client ID of replicas that only read.
const READER: u64 = (1 << 52) + 20_011;

type Expect = Map<String, Value>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Import {
    xml: String,
    genesis: Option<String>,
    expect: Option<Expect>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Updates {
    updates: Vec<String>,
    #[serde(rename = "streams")]
    _streams: Option<IgnoredAny>,
    #[serde(rename = "orders")]
    _orders: Option<IgnoredAny>,
    expect: Expect,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Script {
    seed: Option<String>,
    peers: BTreeMap<String, u64>,
    steps: Vec<Map<String, Value>>,
    expect: Option<Expect>,
    known_gap: Option<Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Published {
    seed: String,
    peers: BTreeMap<String, u64>,
    rounds: Vec<BTreeMap<String, Vec<Value>>>,
    expect: Expect,
}

#[derive(Deserialize)]
#[serde(tag = "do", rename_all = "snake_case", deny_unknown_fields)]
enum Step {
    Edit { peer: String, ops: Vec<Op>, r#as: Option<String>, bytes: Option<String>, max_bytes: Option<usize> },
    Snapshot { peer: String, r#as: String },
    Fork { peer: String, snapshot: String, expect: Expect },
    Sync { from: Option<String>, peer: Option<String> },
    Deliver { peer: String, update: String },
    Apply { peer: String, hex: String },
    Reload { peer: String },
    SetClient { peer: String, client: u64 },
    Expect { peer: Option<String>, expect: Expect },
    Compare { peer: String, snapshot: String, same: bool },
}

pub fn run(vector: Value) -> Result<()> {
    let mut fields: Map<String, Value> = from_value(vector)?;
    let shape = if fields.contains_key("rounds") { "rounds" } else { "updates" };
    let operation = fields.remove("operation").unwrap_or(shape.into());
    fields.retain(|key, _| !["name", "description", "covers", "profile"].contains(&key.as_str()));
    let body = Value::Object(fields);
    match operation.as_str() {
        Some("import") => import(from_value(body)?),
        Some("script") => script(from_value(body)?),
        Some("rounds") => script(published(from_value(body)?)?),
        Some("updates") => updates(from_value(body)?),
        _ => bail!("unknown operation {operation}"),
    }
}

fn check(replica: &Replica, expect: &Expect) -> Result<()> {
    ensure!(!expect.is_empty(), "nothing is expected");
    for (field, want) in expect {
        let got = match field.as_str() {
            "canonical" => json!(replica.canonical()),
            "hash" => json!(hex::encode(Sha256::digest(replica.canonical()))),
            "state_vector" => json!(replica.clocks()),
            "snapshot" => json!(hex::encode(replica.snapshot())),
            "snapshot_hash" => json!(hex::encode(&Sha256::digest(replica.snapshot())[..8])),
            "pending" => json!(replica.doc.transact().has_missing_updates()),
            "nodes" => {
                let paths = replica.paths()?;
                want.as_object().context("nodes")?.keys().map(|id| (id.clone(), json!(paths.get(id)))).collect()
            }
            _ => bail!("unknown expectation {field}"),
        };
        ensure!(got == *want, "{field} is {got}, want {want}");
    }
    Ok(())
}

fn load(client: u64, updates: &[Vec<u8>]) -> Result<Replica> {
    let replica = Replica::new(client, false);
    updates.iter().try_for_each(|update| replica.apply(update))?;
    Ok(replica)
}

fn import(vector: Import) -> Result<()> {
    ensure!(vector.genesis.is_some() || vector.expect.is_some(), "nothing is expected");
    let update = genesis(&vector.xml)?;
    let got = hex::encode(&update);
    ensure!(vector.genesis.is_none_or(|want| want == got), "genesis is {got}");
    vector.expect.map_or(Ok(()), |expect| check(&load(READER, &[update])?, &expect))
}

fn updates(vector: Updates) -> Result<()> {
    let updates = vector.updates.iter().map(hex::decode).collect::<Result<Vec<_>, _>>()?;
    check(&load(READER, &updates)?, &vector.expect)?;
    check(&load(READER, &[&updates[..], &updates].concat())?, &vector.expect).context("delivered twice")
}

fn published(Published { seed, peers, rounds, mut expect }: Published) -> Result<Script> {
    let peer = peers.keys().next().context("no peers")?;
    let (snapshot, fork) = (expect.remove("snapshot").unwrap_or_default(), expect.remove("fork"));
    let mut steps = vec![json!({ "do": "snapshot", "peer": peer, "as": "0" })];
    for (n, round) in (1..).zip(rounds) {
        for (peer, edits) in round {
            steps.extend(edits.iter().map(|ops| json!({ "do": "edit", "peer": peer, "ops": ops })));
        }
        steps.extend([json!({ "do": "sync" }), json!({ "do": "snapshot", "peer": peer, "as": n.to_string() })]);
        if snapshot["changes_after_round"] == n {
            steps.push(json!({ "do": "compare", "peer": peer, "snapshot": (n - 1).to_string(), "same": false }));
        }
    }
    if let Some(fork) = fork {
        let expect = json!({ "canonical": fork["canonical"] });
        steps.push(json!({ "do": "fork", "peer": peer, "snapshot": fork["at_round"].to_string(), "expect": expect }));
    }
    let known_gap = expect.remove("known_gap");
    let expect = Some(expect).filter(|expect| !expect.is_empty());
    Ok(Script { seed: Some(seed), peers, steps: from_value(steps.into())?, expect, known_gap })
}

fn script(vector: Script) -> Result<()> {
    let expects = |step: &Map<_, _>| ["expect", "bytes", "max_bytes", "same"].iter().any(|key| step.contains_key(*key));
    ensure!(vector.expect.is_some() || vector.steps.iter().any(expects), "nothing is expected");
    let mut run = Run::default();
    run.log.extend(vector.seed.as_deref().map(genesis).transpose()?);
    for (name, client) in vector.peers {
        run.peers.insert(name, load(client, &run.log)?);
    }
    for (n, mut step) in (1..).zip(vector.steps) {
        if step.remove("profile").is_none_or(|profile| profile == "plain") {
            run.step(from_value(step.into())?).with_context(|| format!("step {n}"))?;
        }
    }
    run.step(Step::Sync { from: None, peer: None })?;
    let reader = load(READER, &run.log)?;
    for peer in run.peers.values() {
        ensure!((peer.canonical(), peer.snapshot()) == (reader.canonical(), reader.snapshot()), "replicas differ");
    }
    ensure!(vector.known_gap.is_none_or(|gap| gap["ideal_canonical"] != reader.canonical()), "the gap has closed");
    vector.expect.map_or(Ok(()), |expect| check(&reader, &expect))
}

#[derive(Default)]
struct Run {
    peers: BTreeMap<String, Replica>,
    log: Vec<Vec<u8>>,
    updates: HashMap<String, Vec<u8>>,
    snapshots: HashMap<String, Snapshot>,
}

impl Run {
    fn step(&mut self, step: Step) -> Result<()> {
        let peers = &self.peers;
        match step {
            Step::Edit { peer, ops, r#as, bytes, max_bytes } => {
                let update = peers[&peer].edit(&ops)?;
                let got = hex::encode(&update);
                ensure!(bytes.is_none_or(|want| want == got), "the update is {got}");
                ensure!(max_bytes.is_none_or(|most| update.len() <= most), "the update has {} bytes", update.len());
                self.updates.extend(r#as.map(|label| (label, update.clone())));
                self.log.extend(Some(update).filter(|update| !update.is_empty()));
            }
            Step::Snapshot { peer, r#as } => drop(self.snapshots.insert(r#as, peers[&peer].doc.transact().snapshot())),
            Step::Fork { peer, snapshot, expect } => check(&peers[&peer].fork(&self.snapshots[&snapshot])?, &expect)?,
            Step::Sync { from: Some(from), peer: Some(peer) } => {
                let since = peers[&peer].doc.transact().state_vector();
                peers[&peer].apply(&peers[&from].diff(&since))?;
            }
            Step::Sync { .. } => {
                for peer in peers.values() {
                    self.log.iter().try_for_each(|update| peer.apply(update))?;
                }
            }
            Step::Deliver { peer, update } => peers[&peer].apply(&self.updates[&update])?,
            Step::Apply { peer, hex } => {
                let update = hex::decode(hex)?;
                peers[&peer].apply(&update)?;
                self.log.push(update);
            }
            Step::Reload { peer } => self.reload(peer, None)?,
            Step::SetClient { peer, client } => self.reload(peer, Some(client))?,
            Step::Expect { peer: Some(peer), expect } => check(&peers[&peer], &expect)?,
            Step::Expect { peer: None, expect } => peers.values().try_for_each(|peer| check(peer, &expect))?,
            Step::Compare { peer, snapshot, same } => {
                ensure!((peers[&peer].doc.transact().snapshot() == self.snapshots[&snapshot]) == same, "snapshots");
            }
        }
        Ok(())
    }

    fn reload(&mut self, name: String, client: Option<u64>) -> Result<()> {
        let old = &self.peers[&name];
        let new = load(client.unwrap_or(old.doc.client_id().get()), &[old.diff(&StateVector::default())])?;
        self.peers.insert(name, new);
        Ok(())
    }
}
