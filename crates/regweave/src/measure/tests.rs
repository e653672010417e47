//! The vector kernels of the measures against plain twins, at every level of the vector instructions.

use super::information::{Bins, Entropy, Estimator, Tuning};
use super::pairs::Pairs;
use super::{Conditional, Correlation, PairMatrix, PairMeasure, conditional_information};
use crate::data::Expression;
use crate::simd::at_every_level;
use crate::{Context, linalg, stats};

/// Simulated values are rounded. This splits their ties, for which the twins have no rules.
fn example() -> Expression {
    crate::simulate::example().with_values(|_, values| {
        for (sample, value) in values.iter_mut().enumerate() {
            *value += 1e-7 * (sample as f64).sqrt();
        }
    })
}

#[track_caller]
fn assert_close(found: f64, expected: f64) {
    assert!((found - expected).abs() < 1e-9, "{found} is not {expected}");
}

/// Compares the tiles of `measure` with `plain`, which is given two genes' values.
#[track_caller]
fn assert_tiles_match(measure: &dyn PairMeasure, data: &Expression, plain: impl Fn(&[f64], &[f64]) -> f64) {
    let matrix = PairMatrix::measure(measure, data.n_genes(), &Context::default()).unwrap();
    for a in 0..3 {
        for b in a + 1..data.n_genes() {
            assert_close(matrix.get(a, b), plain(&data.gene(a), &data.gene(b)));
        }
    }
}

/// Per sample, how many values are smaller.
fn ranks(values: &[f64]) -> Vec<usize> {
    values.iter().map(|value| values.iter().filter(|other| *other < value).count()).collect()
}

/// The plug-in entropy of the samples' labels.
fn entropy<T: Ord>(mut labels: Vec<T>) -> f64 {
    labels.sort();
    let shares = labels.chunk_by(|a, b| a == b).map(|same| same.len() as f64 / labels.len() as f64);
    shares.map(|share| -share * share.ln()).sum()
}

fn information_of_bins(x: Vec<usize>, y: Vec<usize>) -> f64 {
    let joint = entropy(x.iter().zip(&y).collect());
    entropy(x) + entropy(y) - joint
}

/// The Gaussian information of the first two `genes` given the rest, from the inverse of their correlations.
fn plain_conditional_information(data: &Expression, genes: &[usize]) -> f64 {
    let vectors: Vec<f64> = genes.iter().flat_map(|&gene| data.block(gene..gene + 1, &stats::standardise)).collect();
    let correlations = linalg::gram(linalg::view(&vectors, data.n_samples()));
    let (inverse, _) = linalg::invert(&correlations, genes.len());
    -0.5 * (1.0 - inverse[1].powi(2) / (inverse[0] * inverse[genes.len() + 1])).ln()
}

#[test]
fn kendall_matches_a_count_of_sample_pairs() {
    let data = example().with_values(|gene, values| {
        if gene % 2 == 0 {
            for value in values {
                *value = (4.0 * *value).round();
            }
        }
    });
    let agreement = |x: &[f64], y: &[f64]| {
        let mut sum = 0;
        for i in 0..x.len() {
            for j in 0..i {
                sum += x[i].partial_cmp(&x[j]).unwrap() as i32 * y[i].partial_cmp(&y[j]).unwrap() as i32;
            }
        }
        f64::from(sum)
    };
    at_every_level(|| {
        let measure = Correlation::Kendall.measure(&data, &Context::default()).unwrap();
        assert_tiles_match(&*measure, &data, |x, y| agreement(x, y) / (agreement(x, x) * agreement(y, y)).sqrt());
    });
}

#[test]
fn binned_information_matches_a_count_of_cells() {
    let data = example();
    at_every_level(|| {
        for bins in [2, 3, 5, 12] {
            let options = Bins { bins: Some(bins), entropy: Entropy::Plugin, ..Bins::default() };
            let tuning = Tuning { bins: options, ..Tuning::default() };
            let measure = Estimator::Binned.pairs(&tuning, &data, &Context::default()).unwrap();
            let cut =
                |values: &[f64]| ranks(values).iter().map(|rank| (2 * rank + 1) * bins / (2 * values.len())).collect();
            assert_tiles_match(&*measure, &data, |x, y| information_of_bins(cut(x), cut(y)));
        }
    });
}

#[test]
fn splines_of_order_one_match_bins_of_equal_width() {
    let data = example();
    let cut = |values: &[f64]| {
        let (low, high) = stats::range(values);
        values.iter().map(|value| (((value - low) / (high - low) * 10.0) as usize).min(9)).collect()
    };
    at_every_level(|| {
        let tuning = Tuning { spline_order: 1, ..Tuning::default() };
        let measure = Estimator::Bspline.pairs(&tuning, &data, &Context::default()).unwrap();
        assert_tiles_match(&*measure, &data, |x, y| information_of_bins(cut(x), cut(y)));
    });
}

/// What the `points` in a cell with these `sides` add to the adaptive estimate. They count from the cell's corner.
fn partition(points: &[[usize; 2]], sides: [usize; 2], n_samples: usize) -> f64 {
    let count = points.len() as f64;
    if points.is_empty() {
        return 0.0;
    }
    let mut quadrants = vec![Vec::new(); 4];
    for point in points {
        let upper = [0, 1].map(|axis| usize::from(point[axis] >= sides[axis] / 2));
        quadrants[upper[0] + 2 * upper[1]].push([0, 1].map(|axis| point[axis] - upper[axis] * (sides[axis] / 2)));
    }
    let chi_square: f64 =
        quadrants.iter().map(|inside| (inside.len() as f64 - count / 4.0).powi(2) * 4.0 / count).sum();
    if sides[0] < n_samples && (count < 3.0 || chi_square <= 7.815) {
        return count / n_samples as f64 * (count * n_samples as f64 / (sides[0] * sides[1]) as f64).ln();
    }
    (0..4).map(|at| partition(&quadrants[at], [(sides[0] + at % 2) / 2, (sides[1] + at / 2) / 2], n_samples)).sum()
}

#[test]
fn adaptive_information_matches_a_recursion() {
    let data = example();
    at_every_level(|| {
        let measure = Estimator::Adaptive.pairs(&Tuning::default(), &data, &Context::default()).unwrap();
        assert_tiles_match(&*measure, &data, |x, y| {
            let points: Vec<[usize; 2]> = ranks(x).into_iter().zip(ranks(y)).map(|(x, y)| [x, y]).collect();
            partition(&points, [x.len(); 2], x.len())
        });
    });
}

/// Frenzel and Pompe's estimate of I(x; y | z) from all distances. With a constant `z` it is Kraskov's first.
fn plain_neighbours(genes: [&[f64]; 3], k: usize) -> f64 {
    use statrs::function::gamma::digamma;
    let [x, y, z] = genes.map(|values| {
        let mut values = values.to_vec();
        stats::standardise(&mut values);
        values
    });
    let mut sum = 0.0;
    for own in 0..x.len() {
        let distances = |space: &[&[f64]]| -> Vec<f64> {
            let to = |other: usize| space.iter().map(|gene| (gene[other] - gene[own]).abs()).fold(0.0, f64::max);
            (0..x.len()).map(to).collect()
        };
        let mut joint = distances(&[&x, &y, &z]);
        joint.sort_by(f64::total_cmp);
        let term =
            |space: &[&[f64]]| digamma(distances(space).iter().filter(|&&found| found < joint[k]).count() as f64);
        sum += term(&[&x, &z]) + term(&[&y, &z]) - term(&[&z]);
    }
    digamma(k as f64) - sum / x.len() as f64
}

#[test]
fn nearest_neighbours_match_a_search_of_all_samples() {
    let data = example();
    let constant = vec![0.0; data.n_samples()];
    at_every_level(|| {
        for neighbours in [3, 7] {
            let tuning = Tuning { neighbours, ..Tuning::default() };
            let triplets = Estimator::Knn.triplets(&tuning, &data, 2, &Context::default()).unwrap();
            let [x, y, z] = [0, 1, 2].map(|gene| data.gene(gene));
            let information = triplets.information().get(0, 1);
            assert_close(information, plain_neighbours([&x, &y, &constant], neighbours));
            let mut synergy = [0.0];
            triplets.synergies(0, 1, 2..3, &mut synergy);
            assert_close(information + synergy[0], plain_neighbours([&x, &y, &z], neighbours));
        }
    });
}

#[test]
fn gaussian_conditioning_matches_an_inverse() {
    let data = example();
    at_every_level(|| {
        let triplets = Estimator::Gaussian.triplets(&Tuning::default(), &data, 2, &Context::default()).unwrap();
        let information = triplets.information().get(0, 1);
        assert_close(information, plain_conditional_information(&data, &[0, 1]));
        let mut synergies = vec![0.0; data.n_genes() - 2];
        triplets.synergies(0, 1, 2..data.n_genes(), &mut synergies);
        for (z, synergy) in (2..).zip(synergies) {
            assert_close(information + synergy, plain_conditional_information(&data, &[0, 1, z]));
        }
        let genes: Vec<usize> = (0..data.n_genes()).collect();
        for size in 3..=genes.len() {
            let found = conditional_information(&data, Conditional::Cmi, (0, 1), &genes[2..size]).unwrap();
            assert_close(found, plain_conditional_information(&data, &genes[..size]));
        }
    });
}

#[test]
fn the_screen_and_the_sums_match_a_loop_over_all_pairs() {
    let context = Context::default();
    // Enough genes for two tiles across, so that the second is screened against a floor.
    let simulated =
        crate::simulate::Simulation { genes: 450, samples: 30, ..Default::default() }.run(&context).unwrap();
    let prepared = crate::prepare::prepare(simulated.table, &Default::default(), &Default::default(), &context);
    let data = prepared.unwrap().expression;
    at_every_level(|| {
        for correlation in [Correlation::Pearson, Correlation::Kendall] {
            let measure = correlation.measure(&data, &context).unwrap();
            let pairs = Pairs::new(&*measure, data.n_genes());
            let mut strengths = Vec::new();
            let mut sums = vec![0.0; data.n_genes()];
            for b in 0..data.n_genes() {
                for a in 0..b {
                    let value = measure.pair(a, b);
                    strengths.push(value.abs());
                    sums[a] += value;
                    sums[b] += value;
                }
            }
            strengths.sort_by(|a, b| b.total_cmp(a));
            let found: Vec<f64> = pairs.strongest(200, &context).unwrap().iter().map(|edge| edge.score).collect();
            assert_eq!(found, strengths[..200]);
            let found = pairs.gene_sums(1, &|_, values, out| out.copy_from_slice(values), &context).unwrap();
            for (found, expected) in found.iter().zip(sums) {
                assert_close(found[0], expected);
            }
        }
    });
}
