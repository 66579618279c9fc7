//! XTXP's plain profile on the yrs crate.
//!
//! `xtxp-yrs replay FOLDER...` runs the vectors, and `xtxp-yrs serve` lends replicas to the differential tests.

mod canonical;
mod replica;
mod serve;
mod vectors;
mod xml;

use anyhow::{Result, bail};

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    match args.split_first() {
        Some((command, [])) if command == "serve" => serve::serve(),
        Some((command, folders @ [_, ..])) if command == "replay" => vectors::replay(folders),
        _ => bail!("usage: xtxp-yrs replay FOLDER... | xtxp-yrs serve"),
    }
}
