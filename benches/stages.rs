//! Each stage of the canonical step on one thread: `cargo bench --features bench`.

use std::time::Duration;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use euclidean_gas::objectives::Quadratic;
use euclidean_gas::{GasConfig, Swarm, bench};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

fn stages(criterion: &mut Criterion) {
    for (n, d) in [(20_000, 2), (8_000, 16), (1_000, 256)] {
        let config = GasConfig::euclidean(d, 0.04);
        let swarm = Swarm::uniform(config, Quadratic::default(), n, 1);
        let mut swarm = swarm.and_then(|swarm| swarm.with_threads(1)).unwrap();
        swarm.run(40).unwrap();

        let mut group = criterion.benchmark_group(format!("N={n},d={d}"));
        group.throughput(Throughput::Elements(n as u64)).sample_size(20);
        group.warm_up_time(Duration::from_millis(100)).measurement_time(Duration::from_millis(500));
        bench::each_stage(&swarm, 1, |name, stage| {
            group.bench_function(name, |bencher| bencher.iter(|| stage().unwrap()));
        })
        .unwrap();
        group.bench_function("normals", |bencher| bencher.iter(|| bench::kinetic_normals(&swarm)));

        // What the engine's own sampler has to beat.
        let (mut rng, mut normals) =
            (Xoshiro256PlusPlus::seed_from_u64(1), vec![0.0f64; 2 * n * d]);
        group.bench_function("normals by rand_distr", |bencher| {
            bencher.iter(|| {
                std::hint::black_box(&mut normals).fill_with(|| rng.sample(StandardNormal))
            });
        });
        group.bench_function("whole step", |bencher| bencher.iter(|| swarm.run(1).unwrap()));
    }
}

criterion_group!(benches, stages);
criterion_main!(benches);
