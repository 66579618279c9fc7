//! XTXP's plain profile on the yrs crate, as an adaptor for `xtxp replay --impl`.
//!
//! docs/adaptors.md has the protocol. The differential tests borrow its replicas too.

mod canonical;
mod hello;
mod replica;
mod serve;
mod xml;

fn main() -> anyhow::Result<()> {
    serve::serve()
}
