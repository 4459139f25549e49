//! The search, through its public names.

use std::cell::Cell;

use euclidean_gas_minimize::{Answers, Ending, Result, Search, Settings};

fn bowl(x: &[f64]) -> f64 {
    x.iter().enumerate().map(|(k, x)| (k + 1) as f64 * (x - 1.0) * (x - 1.0)).sum()
}

/// Answers one batch. The constraints are the products of neighbouring variables.
fn answer(search: &mut Search, interrupted: &dyn Fn() -> bool) -> Result<()> {
    let points = search.ask().chunks(search.variables());
    let values: Vec<_> = points.clone().map(bowl).collect();
    let products: Vec<_> = points.flat_map(|x| x.windows(2).map(|x| x[0] * x[1])).collect();
    let answers = Answers { values: &values, constraints: &products, gradients: &[] };
    search.tell_unless(answers, interrupted)
}

fn constrained(d: usize, limits: (f64, f64)) -> Result<Search> {
    let mut settings = Settings::new(vec![(-4.0, 5.0); d], 7);
    settings.constraints = vec![limits; d - 1];
    settings.maxfev = Some(3000);
    Search::new(&settings)
}

#[test]
fn the_constrained_polish_asks_about_an_interrupt_for_each_row_and_heeds_it() -> Result<()> {
    let most_questions_in_a_call = |reply| -> Result<u32> {
        let (mut search, mut most) = (constrained(40, (0.5, 0.5))?, 0);
        while search.ending().is_none() {
            let questions = Cell::new(0);
            answer(&mut search, &|| {
                questions.set(questions.get() + 1);
                reply
            })?;
            most = questions.get().max(most);
        }
        Ok(most)
    };
    assert!(most_questions_in_a_call(false)? >= 39);
    assert!(most_questions_in_a_call(true)? <= 2);
    Ok(())
}

/// Runs a search on a rippled bowl with its gradient, plus `noise` of the number of the evaluation.
fn rippled(settings: &Settings, noise: impl Fn(u64) -> f64) -> Result<Search> {
    let mut search = Search::new(settings)?;
    while search.ending().is_none() {
        let points = search.ask().chunks(search.variables());
        let value = |(x, count): (&[f64], u64)| {
            x.iter().map(|&x| x * x - libm::cos(9.0 * x)).sum::<f64>() + noise(count)
        };
        let values: Vec<_> = points.zip(search.progress().nfev..).map(value).collect();
        let slope = |&x: &f64| 2.0 * x + 9.0 * libm::sin(9.0 * x);
        let gradients: Vec<_> = search.ask().iter().map(slope).collect();
        search.tell(Answers { values: &values, gradients: &gradients, constraints: &[] })?;
    }
    Ok(search)
}

#[test]
fn constraints_hops_and_noise_have_their_pinned_bits() -> Result<()> {
    let mut equalities = constrained(6, (0.5, 0.5))?;
    while equalities.ending().is_none() {
        answer(&mut equalities, &|| false)?;
    }
    let mut settings = Settings::new(vec![(-4.0, 5.0); 6], 7);
    (settings.gradient, settings.maxfev) = (true, Some(3000));
    let hops = rippled(&settings, |_| 0.0)?;
    let noisy = rippled(&settings, |count| libm::sin((count * count) as f64))?;
    let digest = |search: &Search| {
        assert_eq!(search.ending(), Some(Ending::Budget));
        let points = search.minima().iter().flat_map(|minimum| &minimum.x);
        points.chain(&search.progress().x).fold(0, |hash: u64, x| hash.rotate_left(7) ^ x.to_bits())
    };
    assert_eq!(
        [&equalities, &hops, &noisy].map(digest),
        [3182659658943761271, 8243251463653187244, 1362443054684372754]
    );
    Ok(())
}
