//! Saves a swarm in mid-run, and goes on from the saved bytes.
//!
//! The format must describe itself and hold infinities, as CBOR does and JSON does not.

use std::error::Error;

use euclidean_gas::objectives::Quadratic;
use euclidean_gas::{GasConfig, STREAM_VERSION, Snapshot, Swarm};
use serde::{Deserialize, Serialize};

/// All that determines a swarm's future, apart from its functions.
#[derive(Serialize, Deserialize)]
struct Checkpoint {
    stream_version: u32,
    config: GasConfig,
    seed: u128,
    snapshot: Snapshot,
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut swarm = Swarm::uniform(GasConfig::euclidean(3, 0.04), Quadratic::default(), 200, 7)?;
    swarm.run(50)?;
    let checkpoint = Checkpoint {
        stream_version: STREAM_VERSION,
        config: swarm.config().clone(),
        seed: swarm.seed(),
        snapshot: swarm.snapshot().clone(),
    };
    let mut bytes = Vec::new();
    ciborium::into_writer(&checkpoint, &mut bytes)?;

    let saved: Checkpoint = ciborium::from_reader(&bytes[..])?;
    assert_eq!(saved.stream_version, STREAM_VERSION, "another release may draw other numbers");
    let mut resumed = Swarm::new(saved.config, Quadratic::default(), saved.snapshot, saved.seed)?;
    assert_eq!(resumed.run(50)?, swarm.run(50)?);
    assert_eq!(resumed.snapshot(), swarm.snapshot());
    println!("went on from {} bytes with the same bits", bytes.len());
    Ok(())
}
