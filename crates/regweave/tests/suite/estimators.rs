//! Each fast estimator against a plain twin, and the error rates of the tests on them.

use regweave::Context;
use regweave::data::Expression;
use regweave::measure::information::Estimator;
use regweave::measure::{Correlation, PairMatrix, PairMeasure};
use statrs::function::gamma::digamma;

use crate::common::*;

fn related(samples: usize, seed: u64) -> Expression {
    let mut draw = Draw::new(seed);
    let shared = draw.normals(samples);
    let gene = |at: usize| {
        draw.normals(samples).iter().zip(&shared).map(|(own, shared)| own + shared.powi(at as i32 % 3) * 1.5).collect()
    };
    prepared(table(&regweave::data::Table::numbered("G", 35).join(" "), &(0..35).map(gene).collect::<Vec<_>>()))
}

fn measure(estimator: Estimator, tuning: &str, data: &Expression) -> Box<dyn PairMeasure> {
    estimator.pairs(&with_options(tuning), data, &Context::default()).unwrap()
}

/// Checks both the tiles and the single pairs.
#[track_caller]
fn assert_twin(fast: &dyn PairMeasure, data: &Expression, plain: impl Fn(&[f64], &[f64]) -> f64) {
    let matrix = PairMatrix::measure(fast, data.n_genes(), &Context::default()).unwrap();
    for (a, b) in [(0, 1), (0, 34), (2, 31), (5, 32), (33, 34), (7, 9)] {
        let expected = plain(&data.gene(a), &data.gene(b));
        assert_close(matrix.get(a, b), expected, 1e-9);
        assert_close(fast.pair(a, b), expected, 1e-9);
    }
}

fn ranks(values: &[f64]) -> Vec<usize> {
    values.iter().map(|value| values.iter().filter(|other| *other < value).count()).collect()
}

/// Mutual information from each sample's weights in bins.
fn from_weights(x: &[Vec<f64>], y: &[Vec<f64>], entropy: impl Fn(&[f64]) -> f64) -> f64 {
    let joint: Vec<Vec<f64>> =
        x.iter().zip(y).map(|(x, y)| x.iter().flat_map(|a| y.iter().map(move |b| a * b)).collect()).collect();
    let of = |weights: &[Vec<f64>]| {
        entropy(
            &(0..weights[0].len())
                .map(|bin| weights.iter().map(|sample| sample[bin]).sum::<f64>() / x.len() as f64)
                .collect::<Vec<_>>(),
        )
    };
    of(x) + of(y) - of(&joint)
}

fn plugin(shares: &[f64]) -> f64 {
    shares.iter().filter(|&&share| share > 0.0).map(|share| -share * share.ln()).sum()
}

#[test]
fn binned() {
    for (samples, bins) in [(40, 2), (130, 5), (200, 14), (300, 25)] {
        let (data, n) = (related(samples, 1), samples as f64);
        let weights = |values: &[f64]| {
            ranks(values)
                .iter()
                .map(|rank| (0..bins).map(|bin| f64::from((2 * rank + 1) * bins / (2 * samples) == bin)).collect())
                .collect::<Vec<_>>()
        };
        let corrected = |shares: &[f64]| {
            plugin(shares) + (shares.iter().filter(|&&share| share > 0.0).count() - 1) as f64 / (2.0 * n)
        };
        let shrunk = |shares: &[f64]| {
            let even = 1.0 / shares.len() as f64;
            let weight = ((1.0 - dot(shares, shares))
                / ((n - 1.0) * shares.iter().map(|share| (even - share).powi(2)).sum::<f64>()))
            .min(1.0);
            plugin(&shares.iter().map(|share| weight * even + (1.0 - weight) * share).collect::<Vec<_>>())
        };
        for (name, entropy) in
            [("plugin", &plugin as &dyn Fn(&[f64]) -> f64), ("miller-madow", &corrected), ("shrinkage", &shrunk)]
        {
            assert_twin(
                &*measure(Estimator::Binned, &format!("--bins={bins} --entropy={name}"), &data),
                &data,
                |x, y| from_weights(&weights(x), &weights(y), entropy),
            );
        }
    }
}

fn basis(knots: &[f64], at: usize, order: usize, z: f64) -> f64 {
    let part =
        |above: f64, span: f64, at: usize| if span > 0.0 { above / span * basis(knots, at, order - 1, z) } else { 0.0 };
    match order {
        1 => f64::from(knots[at] <= z && z < knots[at + 1]),
        _ => {
            part(z - knots[at], knots[at + order - 1] - knots[at], at)
                + part(knots[at + order] - z, knots[at + order] - knots[at + 1], at + 1)
        }
    }
}

#[test]
fn bspline() {
    let data = related(90, 2);
    for (bins, order) in [(10usize, 3usize), (6, 1), (7, 4)] {
        let spans = bins - order + 1;
        let knots: Vec<f64> = (0..bins + order).map(|at| (at + 1).saturating_sub(order).min(spans) as f64).collect();
        let weights = |values: &[f64]| {
            let (low, high) =
                (values.iter().copied().fold(f64::MAX, f64::min), values.iter().copied().fold(f64::MIN, f64::max));
            values
                .iter()
                .map(|value| {
                    (0..bins)
                        .map(|bin| basis(&knots, bin, order, (value - low) / (high - low) * (spans as f64 - 1e-13)))
                        .collect()
                })
                .collect::<Vec<_>>()
        };
        assert_twin(
            &*measure(Estimator::Bspline, &format!("--bins={bins} --spline-order={order}"), &data),
            &data,
            |x, y| from_weights(&weights(x), &weights(y), plugin),
        );
    }
}

#[test]
fn neighbours() {
    for (samples, k) in [(9, 3), (100, 3), (150, 1), (70, 20)] {
        let data = related(samples, 3);
        let plain = |x: &[f64], y: &[f64]| {
            let spread =
                |values: &[f64]| (dot(values, values) - values.iter().sum::<f64>().powi(2) / samples as f64).sqrt();
            let term = |at: usize| {
                let [dx, dy] = [x, y].map(|values| {
                    (0..samples)
                        .filter(|&other| other != at)
                        .map(|other| (values[other] - values[at]).abs() / spread(values))
                        .collect::<Vec<_>>()
                });
                let mut joint: Vec<f64> = dx.iter().zip(&dy).map(|(dx, dy)| dx.max(*dy)).collect();
                joint.sort_by(f64::total_cmp);
                [dx, dy]
                    .iter()
                    .map(|distances| {
                        digamma(distances.iter().filter(|&&distance| distance < joint[k - 1]).count() as f64 + 1.0)
                    })
                    .sum::<f64>()
            };
            digamma(k as f64) + digamma(samples as f64) - (0..samples).map(term).sum::<f64>() / samples as f64
        };
        assert_twin(&*measure(Estimator::Knn, &format!("--neighbours={k}"), &data), &data, plain);
    }
}

fn partition(points: &[[usize; 2]], cell: [(usize, usize); 2], total: usize) -> f64 {
    let (count, middle) = (points.len() as f64, cell.map(|(low, high)| (low + high) / 2));
    let quadrants = [[false, false], [true, false], [false, true], [true, true]].map(|upper| {
        let inside: Vec<[usize; 2]> = points
            .iter()
            .copied()
            .filter(|point| (0..2).all(|axis| (point[axis] >= middle[axis]) == upper[axis]))
            .collect();
        (
            inside,
            [0, 1].map(|axis| if upper[axis] { (middle[axis], cell[axis].1) } else { (cell[axis].0, middle[axis]) }),
        )
    });
    let unevenness: f64 =
        quadrants.iter().map(|(inside, _)| (inside.len() as f64 - count / 4.0).powi(2) / (count / 4.0)).sum();
    match points.len() {
        0 => 0.0,
        3.. if cell == [(0, total); 2] || unevenness > 7.815 => {
            quadrants.iter().map(|(inside, cell)| partition(inside, *cell, total)).sum()
        }
        _ => {
            count / total as f64
                * (count * total as f64 / ((cell[0].1 - cell[0].0) * (cell[1].1 - cell[1].0)) as f64).ln()
        }
    }
}

#[test]
fn adaptive_partitioning() {
    for samples in [17, 64, 333] {
        let data = related(samples, 4);
        let plain = |x: &[f64], y: &[f64]| {
            partition(
                &ranks(x).into_iter().zip(ranks(y)).map(|(x, y)| [x, y]).collect::<Vec<_>>(),
                [(0, samples); 2],
                samples,
            )
        };
        assert_twin(&*measure(Estimator::Adaptive, "", &data), &data, plain);
    }
    let values = Draw::new(1).normals(16);
    assert_close(
        measure(Estimator::Adaptive, "", &prepared(table("A B", &[values.clone(), values]))).pair(0, 1),
        4f64.ln(),
        1e-12,
    );
}

#[test]
fn kendall_by_bits_and_by_tree() {
    for samples in [70, 3100] {
        let data = prepared(Draw::new(5).noise(35, samples, |x| (3.0 * x).round() + 0.5));
        let plain = |x: &[f64], y: &[f64]| {
            let signs = |values: &[f64]| {
                values
                    .iter()
                    .enumerate()
                    .flat_map(|(at, a)| values[..at].iter().map(move |b| f64::from(a.total_cmp(b) as i8)))
                    .collect::<Vec<_>>()
            };
            let (x, y) = (signs(x), signs(y));
            dot(&x, &y) / (dot(&x, &x) * dot(&y, &y)).sqrt()
        };
        assert_twin(&*Correlation::Kendall.measure(&data, &Context::default()).unwrap(), &data, plain);
    }
}

#[test]
fn three_gene_forms_find_the_chain() {
    let data = prepared(linear("X Y Z", &[(&[], 1.0), (&[0.8], 0.6), (&[0.0, 0.7], 0.51f64.sqrt())]));
    assert_values(
        &all("cmi --estimator=knn --threshold=0.05", &data),
        "score",
        &[("XY", 0.323), ("YZ", 0.149), ("XZ", 0.0)],
        0.04,
    );
    assert_values(&all("rn --estimator=bspline --threshold=0", &data), "score", &[("XY", 0.27)], 0.05);
    for estimator in ["bspline", "binned", "binned --entropy=shrinkage", "spearman"] {
        assert_eq!(
            graph(&own(&format!("cmi --threshold=0.04 --estimator={estimator}"), &data)),
            "X-Y Y-Z",
            "{estimator}"
        );
    }
}

#[test]
fn the_best_edges_are_the_start_of_the_whole_ranking() {
    let simulated = regweave::simulate::Simulation { genes: 900, samples: 40, ..Default::default() }
        .run(&Context::default())
        .unwrap();
    let data = prepared(simulated.table);
    for line in ["correlation", "clr", "mrnet", "wgcna", "ggm", "cmi", "dcm", "symmetric-n", "spca --epsilon=0.3"] {
        let best = try_run(line, &data, &regweave::Request::of(regweave::Edges::Best(700))).unwrap();
        assert_eq!(best.edges, all(line, &data).edges[..700], "{line}");
    }
}

#[test]
fn genes_with_one_outlier_do_not_hide_the_others() {
    let related = related(80, 9);
    let spikes = (0..200).map(|gene| (0..80).map(|sample| 0.5 * f64::from(sample == gene * 7 % 80)).collect());
    let rows: Vec<Vec<f64>> = (0..35).map(|gene| related.gene(gene)).chain(spikes).collect();
    assert!(
        own("correlation", &prepared(table(&regweave::data::Table::numbered("G", 235).join(" "), &rows))).edges.len()
            > 50
    );
}

#[test]
fn tests_keep_their_error_rate_with_and_without_ties() {
    for (seed, shape) in [(1, (|x| x) as fn(f64) -> f64), (2, |x| (x - 0.8).max(0.0))] {
        let data = prepared(Draw::new(seed).noise(120, 80, shape));
        for estimator in
            ["gaussian", "spearman", "copula", "binned", "binned --binning=width", "bspline", "knn", "adaptive"]
        {
            let share = own(&format!("rn --estimator={estimator} --correction=none --alpha=0.05"), &data).edges.len()
                as f64
                / data.n_pairs() as f64;
            assert!((0.035..0.06).contains(&share), "{estimator}: {share}");
            for correction in ["fdr", "bonferroni"] {
                assert!(
                    own(&format!("rn --estimator={estimator} --correction={correction}"), &data).edges.len() <= 1,
                    "{estimator} {correction}"
                );
            }
        }
    }
}
