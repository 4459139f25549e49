//! The share of a step that runs on the calling thread alone, stage by stage:
//! `cargo bench --features bench --bench serial`. It needs at least two cores.

use std::time::Instant;

use euclidean_gas::objectives::Quadratic;
use euclidean_gas::{GasConfig, Result, Swarm, bench};

const ROUNDS: usize = 4;
const WHOLE: &str = "whole step";

/// The seconds that `job` takes, and those of them in which no work was open to helpers.
fn seconds(job: &mut dyn FnMut() -> Result<()>) -> (f64, f64) {
    bench::take_shared_time();
    let start = Instant::now();
    job().unwrap();
    let all = start.elapsed();
    (all.as_secs_f64(), (all - bench::take_shared_time()).as_secs_f64())
}

/// Each stage's least serial time on two threads, over the least time of a step on one.
fn shares(n: usize, config: GasConfig) -> Result<Vec<(String, f64)>> {
    let canonical = GasConfig::euclidean(config.d, 0.04);
    let mut warm = Swarm::uniform(canonical, Quadratic::default(), n, 1)?;
    warm.run(20)?;
    let swarm = Swarm::new(config, Quadratic::default(), warm.state().clone(), 2)?;

    let mut swarm = swarm.with_threads(1)?;
    let mut step = f64::INFINITY;
    for _ in 0..3 {
        step = step.min(seconds(&mut || swarm.run(1).map(drop)).0);
    }
    let mut swarm = swarm.with_threads(2)?;
    let mut shares: Vec<(String, f64)> = Vec::new();
    let mut note = |name: &str, job: &mut dyn FnMut() -> Result<()>| {
        let share = seconds(job).1 / step;
        match shares.iter_mut().find(|(known, _)| known == name) {
            Some((_, least)) => *least = least.min(share),
            None => shares.push((name.into(), share)),
        }
    };
    for _ in 0..ROUNDS {
        bench::each_stage(&swarm, 2, &mut note)?;
        note(WHOLE, &mut || swarm.run(1).map(drop));
    }
    Ok(shares)
}

fn main() -> Result<()> {
    let changed = |d, change: fn(&mut GasConfig)| {
        let mut config = GasConfig::euclidean(d, 0.04);
        change(&mut config);
        config
    };
    let narrow = |c: &mut GasConfig| (c.companion_width, c.donor_width) = (0.02, 0.02);
    let cases = [
        ("d = 2", 1_000_000, changed(2, |_| {})),
        ("d = 2, widths 0.02", 1_000_000, changed(2, narrow)),
        ("d = 2, locality 0.002", 1_000_000, changed(2, |c| c.locality = 0.002)),
        ("d = 2, deadly noise", 1_000_000, changed(2, |c| c.position_noise = 4.0)),
        ("d = 64", 10_000, changed(64, |_| {})),
        ("d = 64, widths 0.02", 10_000, changed(64, narrow)),
    ];
    let columns = cases.each_ref().map(|(_, n, config)| shares(*n, config.clone()).unwrap());
    let row = |name: &str, cells: [String; 6]| println!("| {name} | {} |", cells.join(" | "));
    row("Stage", cases.each_ref().map(|case| case.0.into()));
    println!("{}|", "|---".repeat(cases.len() + 1));
    for (k, (name, _)) in columns[0].iter().enumerate() {
        row(name, columns.each_ref().map(|shares| format!("{:.2}%", 100.0 * shares[k].1)));
    }
    let whole = columns.map(|shares| shares[shares.len() - 1].1);
    for cores in [8.0, 64.0] {
        let bound = |share: f64| format!("{:.1}×", 1.0 / (share + (1.0 - share) / cores));
        row(&format!("Bound on {cores} cores"), whole.map(bound));
    }
    Ok(())
}
