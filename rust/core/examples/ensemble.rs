//! Measures how the life of a swarm in a narrow box grows with its size.

use euclidean_gas::ensemble::{Ending, Ensemble, Job};
use euclidean_gas::objectives::Flat;
use euclidean_gas::{GasConfig, PerAxis, Result, Start};

const SEEDS: u128 = 1000;

fn mean_life(ensemble: &Ensemble, walkers: usize) -> Result<f64> {
    let job = |seed| Job { point: 0, seed, start: Start::Uniform(walkers) };
    let batches = ensemble.run_to_end(&Vec::from_iter((0..SEEDS).map(job)))?;
    let mut steps = 0;
    // The batches have a stretch of steps for each job.
    for stretch in batches.into_iter().flat_map(|batch| batch.stretches) {
        match stretch.ending {
            Ending::Failed(error) => return Err(error),
            _ => steps += stretch.last,
        }
    }
    Ok(steps as f64 / SEEDS as f64)
}

fn main() -> Result<()> {
    let mut config = GasConfig::euclidean(2, 0.04);
    (config.low, config.high) = (PerAxis::All(-0.05), PerAxis::All(0.05));
    // A replica that dies out costs only the steps that it took.
    let ensemble = Ensemble::new(vec![(config, Flat.into())], u64::MAX);

    let (two, four) = (mean_life(&ensemble, 2)?, mean_life(&ensemble, 4)?);
    println!("two walkers live {two:.1} steps, and four {four:.1}");
    assert!(four > 1.2 * two);
    Ok(())
}
