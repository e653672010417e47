//! MRNET (Meyer et al. 2007): forward selection per target by relevance less mean redundancy.

use serde::Serialize;

use crate::data::{Edge, Network};
use crate::measure::information::{Estimator, Tuning};
use crate::measure::pairs::FEWER_GENES;
use crate::measure::{PairMatrix, PairMeasure};
use crate::methods::{BY_TARGETS, Job, Method};
use crate::options::count;
use crate::simd::{self, vectorised};
use crate::top::Top;
use crate::{Context, Result};

/// MRNET: maximum relevance, minimum redundancy.
#[derive(Debug, Clone, clap::Args, Serialize)]
pub struct Mrnet {
    /// How information is estimated
    #[arg(long, value_enum, default_value = "copula")]
    pub estimator: Estimator,
    /// The most genes to select per target [default: no limit]
    #[arg(long, value_parser = count(1, 1_000_000))]
    pub max_selected: Option<usize>,
    /// Options of the estimator.
    #[command(flatten)]
    #[serde(flatten)]
    pub tuning: Tuning,
}

impl Mrnet {
    fn select(&self, information: &PairMatrix, target: usize, top: &mut Top) {
        let mut relevance = information.column(target);
        if let Some(own) = relevance.get_mut(target) {
            *own = f64::NEG_INFINITY;
        }
        let (mut redundancy, mut scores) = (vec![0.0; relevance.len()], relevance.clone());
        // No gene scores above its relevance, so the selection can end once those that could make the list are in.
        let floor = top.floor();
        let mut waiting = relevance.iter().filter(|&&value| value >= floor).count();
        vectorised!(for selected in 1..=self.max_selected.unwrap_or(usize::MAX) {
            let Some((gene, score)) = simd::argmax(&scores).filter(|&(_, score)| score > 0.0 && waiting > 0) else {
                break;
            };
            top.offer(Edge::between(gene.min(target), gene.max(target), score));
            waiting -= usize::from(relevance[gene] >= floor);
            relevance[gene] = f64::NEG_INFINITY;
            let share = 1.0 / selected as f64;
            for (((score, sum), relevance), shared) in
                scores.iter_mut().zip(&mut redundancy).zip(&relevance).zip(information.row(gene))
            {
                *sum += shared;
                *score = relevance - *sum * share;
            }
        });
    }

    /// The best `count` edges of a ready matrix of mutual information, which must not be negative.
    pub fn on_matrix(&self, information: &PairMatrix, count: usize, context: &Context) -> Result<Vec<Edge>> {
        let (n_genes, regulators) = (information.n_genes(), information.n_rows());
        let room = count.saturating_mul(2).min(n_genes * regulators);
        context.check_memory(crate::top::edge_bytes(room / 2), "listing the edges", "a smaller --edges")?;
        let steps = self.max_selected.unwrap_or(usize::MAX).min(regulators / 2).min(100 + 10 * room / n_genes);
        context.check_work(
            (n_genes * regulators) as f64 * steps as f64,
            "the selection",
            &format!("--max-selected, {FEWER_GENES}"),
        )?;
        let lists = context.split(n_genes, |targets| {
            let tops = context.fold(
                "selecting",
                targets,
                || Top::new(room, 0.0),
                |top, target| self.select(information, target, top),
            )?;
            Ok(Top::join(tops.into_iter().map(Top::unsorted), room))
        })?;
        let mut edges = Top::join(lists, room);
        edges.sort_unstable_by(|a, b| a.pair().cmp(&b.pair()).then(a.rank(b)));
        edges.dedup_by_key(|edge| edge.pair());
        Ok(Top::ranked([edges], count))
    }
}

impl Method for Mrnet {
    fn run(&self, job: &Job) -> Result<Network> {
        let whole = job.context.whole();
        PairMatrix::check_room(job.data.n_regulators(), job.data.n_genes(), &whole)?;
        let information = PairMatrix::information(
            &*self.estimator.pairs(&self.tuning, job.data, &whole)?,
            job.data.n_regulators(),
            &whole,
        )?;
        Ok(Network::of(self.on_matrix(&information, job.length(), job.context)?))
    }

    fn only_ranks(&self) -> bool {
        true
    }

    fn is_linear(&self) -> bool {
        self.estimator == Estimator::Gaussian
    }

    fn split_by(&self) -> Option<&'static str> {
        BY_TARGETS
    }
}
