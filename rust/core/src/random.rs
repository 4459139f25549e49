//! Random streams. Every draw is a pure function of the seed, the step, its role and a counter,
//! through the Philox4x32-10 generator, so no draw depends on the order of the work. Long runs of
//! draws come from xoshiro256++ generators that Philox seeds.

use std::hint::black_box;
use std::iter::repeat_n;

use itertools::izip;
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::memory::at_least;
use crate::numerics::lanes::LANES;
use crate::numerics::math::{ln, small_sine};
use crate::numerics::simd::vectorized;

/// Changes whenever a release changes what a seed gives. Most runs keep their bits all the same:
/// see [`crate::GasConfig::keeps_bits_of_streams_1`].
pub const STREAM_VERSION: u32 = 3;

const LOW: u64 = u32::MAX as u64;
/// The draws that vector code makes at once. Padding a buffer to this saves time and changes no draw.
pub const DRAWS_A_VECTOR: usize = 2 * LANES;
/// The pairs of normals that are made at a time.
const BATCH: usize = 64;

/// What a stream is for. The numbers are part of what a seed gives.
#[derive(Clone, Copy, Debug)]
pub enum Role {
    Start = 0,
    Companion = 1,
    Donor = 2,
    Gate = 3,
    Jitter = 4,
    Rotation = 5,
    Thermostat = 6,
    Diffusion = 7,
}

const ROLES: usize = Role::Diffusion as usize + 1;

/// The streams of one step, one for each role. They are derived in one vector.
#[derive(Clone, Copy)]
pub struct Streams {
    keys: [u64; ROLES],
    nonces: [u64; ROLES],
    /// The source of each stream's first run of normals, for which a small swarm would else wait.
    run_keys: [u64; ROLES],
    run_nonces: [u64; ROLES],
}

impl Streams {
    pub fn new(seed: u128, step: u64) -> Self {
        let zeros = [0; ROLES];
        let mut streams = Self { keys: zeros, nonces: zeros, run_keys: zeros, run_nonces: zeros };
        let Self { keys, nonces, run_keys, run_nonces } = &mut streams;
        let root = Stream { key: seed as u64, nonce: (seed >> 64) as u64 };
        // A loop of known length would be unrolled first, and then not vectorized.
        let roles = izip!(0..black_box(ROLES as u64), keys, nonces, run_keys, run_nonces);
        vectorized!(for (role, key, nonce, run_key, run_nonce) in roles {
            let stream = root.child(step << 8 | role);
            let Run(run) = stream.run(0);
            (*key, *nonce, *run_key, *run_nonce) = (stream.key, stream.nonce, run.key, run.nonce);
        });
        streams
    }

    /// [`Stream::run`] of one of them.
    #[inline]
    pub fn run(&self, role: Role, name: usize) -> Run {
        let (key, nonce) = (self.run_keys[role as usize], self.run_nonces[role as usize]);
        if name == 0 { Run(Stream { key, nonce }) } else { self.get(role).run(name) }
    }

    #[inline]
    pub fn get(&self, role: Role) -> Stream {
        Stream { key: self.keys[role as usize], nonce: self.nonces[role as usize] }
    }
}

/// 2⁶⁴ independent blocks of 128 random bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stream {
    key: u64,
    nonce: u64,
}

impl Stream {
    pub fn new(seed: u128, step: u64, role: Role) -> Self {
        Streams::new(seed, step).get(role)
    }

    /// An independent stream, named by a counter that is used for nothing else.
    #[inline(always)]
    pub fn child(self, counter: u64) -> Self {
        let (key, nonce) = self.bits(counter);
        Self { key, nonce }
    }

    /// A sequential generator, for work whose number of draws is not known in advance.
    pub fn generator(self, counter: u64) -> Xoshiro256PlusPlus {
        let ((a, b), (c, d)) = (self.bits(!(2 * counter)), self.bits(!(2 * counter + 1)));
        let words = [a, b, c, d].map(u64::to_le_bytes);
        Xoshiro256PlusPlus::from_seed(std::array::from_fn(|k| words[k / 8][k % 8]))
    }

    /// The block at `counter`. Each 32-bit word sits in a 64-bit lane, whose high half is ignored.
    #[inline(always)]
    pub fn bits(self, counter: u64) -> (u64, u64) {
        let mut word = [counter, counter >> 32, self.nonce, self.nonce >> 32];
        let mut key = [self.key, self.key >> 32];
        for _ in 0..10 {
            let (a, b) = ((word[0] & LOW) * 0xD251_1F53, (word[2] & LOW) * 0xCD9E_8D57);
            word = [b >> 32 ^ word[1] ^ key[0], b, a >> 32 ^ word[3] ^ key[1], a];
            key = [key[0].wrapping_add(0x9E37_79B9), key[1].wrapping_add(0xBB67_AE85)];
        }
        (word[0] & LOW | word[1] << 32, word[2] & LOW | word[3] << 32)
    }

    /// Uniforms on [0, 1), from number `first` of the stream on. `first` is even.
    pub fn uniforms(self, first: usize, out: &mut [f64]) {
        debug_assert!(first.is_multiple_of(2));
        let (counter, (pairs, odd)) = (first as u64 / 2, out.as_chunks_mut::<2>());
        if let [odd] = odd {
            *odd = uniform(self.bits(counter + pairs.len() as u64).0);
        }
        vectorized!(for (k, pair) in pairs.iter_mut().enumerate() {
            let (a, b) = self.bits(counter + k as u64);
            *pair = [uniform(a), uniform(b)];
        });
    }

    /// A run of standard normals. Runs with different names are independent.
    #[inline(always)]
    pub fn run(self, name: usize) -> Run {
        Run(self.child(1 << 63 | name as u64))
    }

    /// Writes the first normals of a [`Self::run`].
    pub fn normals(self, name: usize, out: &mut [f64]) {
        self.run(name).normals(out);
    }

    /// [`KeyedNormals::draw`] into a new array.
    pub fn keyed_normals(self, keys: impl ExactSizeIterator<Item = u64>, d: usize) -> Vec<f64> {
        KeyedNormals::default().draw(self, keys, d).to_vec()
    }
}

/// A sequence of standard normals.
#[derive(Clone, Copy)]
pub struct Run(Stream);

impl Run {
    /// Writes its first normals.
    pub fn normals(self, out: &mut [f64]) {
        vectorized!({
            let mut generators = Generators::new(self.0);
            let (mut radii, mut angles) =
                ([[0; LANES]; BATCH / LANES], [[0; LANES]; BATCH / LANES]);
            for out in out.chunks_mut(2 * BATCH) {
                let vectors = out.len().div_ceil(2 * LANES);
                for (radii, angles) in izip!(&mut radii[..vectors], &mut angles) {
                    (*radii, *angles) = (generators.next(), generators.next());
                }
                let (radii, angles) = (radii.as_flattened(), angles.as_flattened());
                if out.len() == vectors * 2 * LANES {
                    box_muller(radii, angles, out.as_chunks_mut().0);
                } else {
                    let mut last = [[0.0; 2]; BATCH];
                    box_muller(radii, angles, &mut last[..vectors * LANES]);
                    out.copy_from_slice(&last.as_flattened()[..out.len()]);
                }
            }
        });
    }
}

/// The first few draws of each of many streams, which share their vectors.
#[derive(Default)]
pub struct ShortRuns {
    streams: Vec<Stream>,
    /// Two words of random bits for each pair of draws.
    words: [Vec<u64>; 2],
    pairs: Vec<[f64; 2]>,
}

impl ShortRuns {
    /// For each stream in turn, the first `len` numbers of [`Stream::uniforms`].
    pub fn uniforms(&mut self, streams: impl Iterator<Item = Stream>, len: usize) -> &[f64] {
        let stride = len.div_ceil(2);
        let counters = &mut self.words[0];
        counters.clear();
        self.streams.clear();
        for stream in streams {
            self.streams.extend(repeat_n(stream, stride));
            counters.extend(0..stride as u64);
        }
        let count = counters.len();
        let lanes = izip!(at_least(&mut self.pairs, count), &self.streams, &*counters);
        vectorized!(for (pair, stream, &counter) in lanes {
            let (a, b) = stream.bits(counter);
            *pair = [uniform(a), uniform(b)];
        });
        without_padding(self.pairs[..count].as_flattened_mut(), len)
    }

    /// The first `len` normals of each run in turn.
    pub fn normals(&mut self, runs: impl ExactSizeIterator<Item = Run>, len: usize) -> &[f64] {
        let stride = len.div_ceil(2);
        let count = runs.len() * stride;
        let [radii, angles] = self.words.each_mut().map(|words| at_least(words, count + LANES));
        let pairs = at_least(&mut self.pairs, count);
        vectorized!({
            for (k, run) in runs.enumerate() {
                let mut generators = Generators::new(run.0);
                // A whole vector may run over into the next run's words, which come later.
                for at in (k * stride..(k + 1) * stride).step_by(LANES) {
                    radii[at..][..LANES].copy_from_slice(&generators.next());
                    angles[at..][..LANES].copy_from_slice(&generators.next());
                }
            }
            box_muller(radii, angles, pairs);
        });
        without_padding(self.pairs[..count].as_flattened_mut(), len)
    }
}

/// Moves runs of `len` numbers together, each of which was padded to an even length.
fn without_padding(values: &mut [f64], len: usize) -> &[f64] {
    if len.is_multiple_of(2) {
        return values;
    }
    let runs = values.len() / (len + 1);
    for k in 1..runs {
        values.copy_within(k * (len + 1)..k * (len + 1) + len, k * len);
    }
    &values[..runs * len]
}

/// The working arrays of normals that are drawn by key.
#[derive(Default)]
pub struct KeyedNormals {
    counters: Vec<u64>,
    /// The stream of each counter, if they do not share one.
    streams: Vec<Stream>,
    /// Two words of random bits for each pair of a batch.
    words: Vec<u64>,
    pairs: Vec<[f64; 2]>,
}

impl KeyedNormals {
    /// Standard normals for each of `keys`, whatever the other keys are. A row of the result has
    /// `d` of them and is padded to an even length.
    pub fn draw(
        &mut self,
        stream: Stream,
        keys: impl ExactSizeIterator<Item = u64>,
        d: usize,
    ) -> &mut [f64] {
        self.fill(Some(stream), keys, d)
    }

    /// [`Self::draw`] with a stream for each key.
    pub fn draw_each(
        &mut self,
        keys: impl ExactSizeIterator<Item = (Stream, u64)> + Clone,
        d: usize,
    ) -> &mut [f64] {
        let stride = d.div_ceil(2);
        let streams = at_least(&mut self.streams, (keys.len() * stride).next_multiple_of(LANES));
        for (row, (stream, _)) in izip!(streams.chunks_exact_mut(stride), keys.clone()) {
            row.fill(stream);
        }
        self.fill(None, keys.map(|(_, key)| key), d)
    }

    fn fill(
        &mut self,
        shared: Option<Stream>,
        keys: impl ExactSizeIterator<Item = u64>,
        d: usize,
    ) -> &mut [f64] {
        let stride = d.div_ceil(2);
        let count = keys.len() * stride;
        if count == 0 {
            return &mut [];
        }
        // Long rows are written in whole vectors, each of which may run over into the next row.
        let counters = at_least(&mut self.counters, count + LANES);
        let pairs = at_least(&mut self.pairs, count.next_multiple_of(LANES));
        let streams = &self.streams[..];
        let (radii, angles) = at_least(&mut self.words, 2 * BATCH).split_at_mut(BATCH);
        vectorized!(stride, [1, 2], {
            let run = if stride <= 2 { stride } else { LANES };
            for (row, key) in keys.enumerate() {
                for offset in (0..stride).step_by(run) {
                    let first = key * stride as u64 + offset as u64;
                    let next: [u64; LANES] = std::array::from_fn(|lane| first + lane as u64);
                    counters[row * stride + offset..][..run].copy_from_slice(&next[..run]);
                }
            }
            for (batch, pairs) in pairs.chunks_mut(BATCH).enumerate() {
                let counters = &counters[batch * BATCH..][..pairs.len()];
                let lanes = izip!(counters, &mut *radii, &mut *angles);
                if let Some(stream) = shared {
                    for (&counter, radius, angle) in lanes {
                        (*radius, *angle) = stream.bits(counter);
                    }
                } else {
                    for ((&counter, radius, angle), stream) in lanes.zip(&streams[batch * BATCH..])
                    {
                        (*radius, *angle) = stream.bits(counter);
                    }
                }
                box_muller(radii, angles, pairs);
            }
        });
        self.pairs[..count].as_flattened_mut()
    }
}

/// Eight xoshiro256++ generators side by side. In bulk they cost a third of what Philox does.
struct Generators([[u64; LANES]; 4]);

impl Generators {
    #[inline(always)]
    fn new(stream: Stream) -> Self {
        let mut words = [[0; LANES]; 4];
        let (low, high) = words.as_flattened_mut().split_at_mut(2 * LANES);
        for (k, (low, high)) in izip!(low, high).enumerate() {
            (*low, *high) = stream.bits(k as u64);
        }
        Self(words)
    }

    #[inline(always)]
    fn next(&mut self) -> [u64; LANES] {
        let ([a, b, c, d], mut out) = (&mut self.0, [0; LANES]);
        for k in 0..LANES {
            out[k] = a[k].wrapping_add(d[k]).rotate_left(23).wrapping_add(a[k]);
            let (ac, bd) = (a[k] ^ c[k], b[k] ^ d[k]);
            (a[k], b[k], c[k], d[k]) = (a[k] ^ bd, b[k] ^ ac, ac ^ b[k] << 17, bd.rotate_left(45));
        }
        out
    }
}

/// Makes a pair of normals from 64 bits for its length and 64 for its direction.
#[inline(always)]
fn box_muller(radii: &[u64], angles: &[u64], pairs: &mut [[f64; 2]]) {
    for (pair, &radius, &angle) in izip!(pairs, radii, angles) {
        let (radius, (sin, cos)) = (normal_radius(radius), direction(angle));
        *pair = [radius * cos, radius * sin];
    }
}

/// A uniform on [0, 1) from the top 52 bits.
#[inline(always)]
pub fn uniform(bits: u64) -> f64 {
    f64::from_bits(1f64.to_bits() | bits >> 12) - 1.0
}

/// A uniform on (0, 1) from the top 52 bits.
#[inline(always)]
pub fn open_uniform(bits: u64) -> f64 {
    uniform(bits) + 0.5 * f64::EPSILON
}

/// A uniform integer below `count`, to within one part in 2³².
#[inline(always)]
pub fn index(bits: u64, count: u32) -> u32 {
    let count = u64::from(count);
    (((bits >> 32) * count + (((bits & LOW) * count) >> 32)) >> 32) as u32
}

/// The length of a pair of normals, by Box and Muller. All 64 bits count, so it reaches 9.49.
#[inline(always)]
fn normal_radius(bits: u64) -> f64 {
    let u = (bits as f64 + 0.5) * (1.0 / (1u128 << 64) as f64);
    const BELOW_ONE: f64 = 1.0 - 0.5 * f64::EPSILON;
    (-2.0 * ln(if u < BELOW_ONE { u } else { BELOW_ONE })).sqrt()
}

/// A uniform point of the unit circle: an angle within 45° of an axis, and the choice of that axis.
#[inline(always)]
fn direction(bits: u64) -> (f64, f64) {
    let angle = (uniform(bits) - (0.5 - 0.5 * f64::EPSILON)) * std::f64::consts::FRAC_PI_2;
    let across = small_sine(angle);
    let along = f64::from_bits((1.0 - across * across).sqrt().to_bits() | bits << 63);
    if bits & 2 == 0 { (across, along) } else { (along, across) }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The known answers published with Philox by Salmon, Moraes, Dror and Shaw.
    #[test]
    fn philox_gives_the_known_answers() {
        let zero = Stream { key: 0, nonce: 0 };
        assert_eq!(zero.bits(0), (0xe169c58d_6627e8d5, 0x9b00dbd8_bc57ac4c));
        let ones = Stream { key: !0, nonce: !0 };
        assert_eq!(ones.bits(!0), (0x41c83b0e_408f276d, 0x6d5451fd_a20bc7c6));
        let pi = Stream { key: 0x299f31d0_a4093822, nonce: 0x03707344_13198a2e };
        assert_eq!(pi.bits(0x85a308d3_243f6a88), (0x94fdcceb_d16cfe09, 0x24126ea1_5001e420));
    }

    #[test]
    fn each_lane_is_xoshiro() {
        let mut lanes = Generators::new(Stream::new(7, 3, Role::Jitter));
        let words = lanes.0.map(|word| word[5].to_le_bytes());
        let mut reference = Xoshiro256PlusPlus::from_seed(words.as_flattened().try_into().unwrap());
        for _ in 0..100 {
            assert_eq!(lanes.next()[5], rand::Rng::next_u64(&mut reference));
        }
    }

    #[test]
    fn draws_do_not_depend_on_what_is_drawn_with_them() {
        let stream = Stream::new(7, 3, Role::Jitter);
        let (mut whole, mut part) = (vec![0.0; 400], vec![0.0; 131]);
        stream.uniforms(0, &mut whole);
        stream.uniforms(200, &mut part);
        assert_eq!(part, whole[200..331]);
        stream.normals(0, &mut whole);
        stream.normals(0, &mut part);
        assert_eq!(part, whole[..131]);
        let keyed = |keys: &[u64]| stream.keyed_normals(keys.iter().copied(), 19);
        assert_eq!(keyed(&[9, 2])[20..39], keyed(&[2])[..19]);
    }

    #[test]
    fn the_radius_is_exact_to_the_end_of_its_range() {
        for bits in (0..64).map(|shift| 0xDEAD_BEEF_1234_5678 >> shift).chain([0]) {
            let tail = libm::exp(-0.5 * normal_radius(bits).powi(2));
            assert!((tail * 2f64.powi(64) / (bits as f64 + 0.5) - 1.0).abs() < 1e-13);
        }
        assert!(normal_radius(0) > 9.49 && normal_radius(u64::MAX) > 0.0);
    }

    #[test]
    fn normals_follow_their_law_into_the_tails() {
        const DRAWS: usize = 1 << 25;
        let stream = Stream::new(1, 1, Role::Thermostat);
        // Bins of width 1/4; the outer ones hold all beyond 4.75.
        let mut counts = [0.0; 40];
        let mut block = [0.0; 4096];
        for first in (0..DRAWS).step_by(block.len()) {
            stream.normals(first, &mut block);
            let keyed = stream.keyed_normals([first as u64].into_iter(), block.len() / 2);
            block[..keyed.len()].copy_from_slice(&keyed);
            for z in block {
                counts[((4.0 * z + 20.0) as usize).min(39)] += 1.0;
            }
        }
        let chi_square = |deviation: f64| -> f64 {
            let below = |k: usize| match k {
                0 => 0.0,
                40 => 1.0,
                _ => 0.5 * libm::erfc((20.0 - k as f64) / 4.0 / deviation / 2f64.sqrt()),
            };
            let expected = |k| DRAWS as f64 * (below(k + 1) - below(k));
            (0..40).map(|k| (counts[k] - expected(k)).powi(2) / expected(k)).sum()
        };
        assert!(chi_square(1.0) < 72.0, "the 0.999 quantile at 39 degrees of freedom");
        assert!(chi_square(1.002) > 72.0);
    }
}
