//! The crate as a Rust program uses it. Most laws are tested from Python.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use euclidean_gas::ensemble::{Ensemble, Job};
use euclidean_gas::objectives::Quadratic;
use euclidean_gas::{
    Absorption, CallbackError, Collision, Error, GasConfig, Objective, Result, Stage, Start,
    Summaries, Swarm,
};

fn swarm(objective: impl Objective + 'static, threads: usize) -> Swarm {
    let swarm = Swarm::uniform(GasConfig::euclidean(3, 0.04), objective, 5000, 7);
    swarm.unwrap().with_threads(threads).unwrap()
}

/// A quadratic whose gradient goes wrong on one call.
struct Faulty {
    calls: AtomicUsize,
    fault: fn() -> Result<(), CallbackError>,
}

impl Objective for Faulty {
    fn values(&self, x: &[f64], d: usize, out: &mut [f64]) -> Result<(), CallbackError> {
        Quadratic::default().values(x, d, out)
    }

    fn gradients(&self, x: &[f64], d: usize, out: &mut [f64]) -> Result<(), CallbackError> {
        if self.calls.fetch_add(1, Relaxed) == 20 {
            (self.fault)()?;
        }
        Quadratic::default().gradients(x, d, out)
    }
}

#[test]
fn a_failed_step_changes_nothing() {
    let mut failing = swarm(Faulty { calls: 0.into(), fault: || Err("no gradient".into()) }, 2);
    assert!(matches!(failing.run(3), Err(Error::Callback(e)) if e.to_string() == "no gradient"));
    assert_eq!(failing.snapshot().steps_taken, 0);

    let mut sound = swarm(Quadratic::default(), 1);
    assert_eq!(failing.run(3).unwrap(), sound.run(3).unwrap());
    assert_eq!(failing.snapshot(), sound.snapshot());
}

#[test]
#[should_panic]
fn a_panic_on_any_thread_reaches_the_caller() {
    let _ = swarm(Faulty { calls: 0.into(), fault: || panic!("in the objective") }, 2).run(1);
}

#[test]
fn an_interrupt_abandons_the_step() {
    let (mut swarm, polls) = (swarm(Quadratic::default(), 1), AtomicUsize::new(0));
    let before = swarm.snapshot().clone();
    let interrupt = || if polls.fetch_add(1, Relaxed) < 40 { Ok(()) } else { Err("stop".into()) };
    assert!(swarm.advance(&interrupt).is_err());
    assert_eq!(swarm.snapshot(), &before);
}

#[test]
fn a_step_replays_under_another_seed() {
    let mut original = swarm(Quadratic::default(), 1);
    original.run(5).unwrap();
    let (config, start) = (original.config().clone(), original.snapshot().clone());
    let mut twin = Swarm::new(config, Quadratic::default(), start, 8).unwrap();

    let recorded = original.step().unwrap();
    let replayed = twin.replay(&recorded.innovations(), &|| Ok(())).unwrap();
    let pairs = recorded.v(Stage::Terminal).iter().zip(replayed.v(Stage::Terminal));
    assert!(pairs.map(|(a, b)| (a - b).abs()).fold(0.0, f64::max) < 1e-14);
}

#[test]
fn a_bad_configuration_is_refused_by_name() {
    let mut config = GasConfig::euclidean(2, 0.04);
    config.friction = -1.0;
    let refusal = Swarm::uniform(config, Quadratic::default(), 10, 1).err().unwrap();
    assert!(refusal.to_string().starts_with("friction must be"));
}

/// One thread runs all the replicas, each in the working arrays of the one before.
#[test]
fn a_replica_owes_nothing_to_the_one_before() -> Result<()> {
    let sizes = [1300, 3, 600, 17, 1, 2100, 8];
    for (d, absorption, collision) in [
        (1, Absorption::Terminal, Collision::Copy),
        (2, Absorption::Substep, Collision::Component),
        (5, Absorption::Substep, Collision::DonorGroup),
        (11, Absorption::Terminal, Collision::Component),
    ] {
        let mut config = GasConfig::euclidean(d, 0.04);
        (config.absorption, config.collision, config.position_noise) = (absorption, collision, 3.0);
        let mut ensemble = Ensemble::new(vec![(config.clone(), Quadratic::default().into())], 6);
        ensemble.threads = Some(1);
        let jobs = sizes.map(|n| Job { point: 0, seed: n as u128, start: Start::Uniform(n) });
        let mut alone = Summaries::default();
        for n in sizes {
            let mut swarm = Swarm::uniform(config.clone(), Quadratic::default(), n, n as u128)?;
            alone.extend(&swarm.run(6)?);
        }
        assert!(alone.revived.iter().any(|&revived| revived > 0));
        // As text, a NaN equals itself.
        assert_eq!(format!("{:?}", ensemble.run_to_end(&jobs)?[0].summaries), format!("{alone:?}"));
    }
    Ok(())
}
