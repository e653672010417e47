//! MRNET (Meyer et al. 2007): forward selection per target by relevance less mean redundancy.

use crate::data::{Edge, Network};
use crate::measure::information::{Estimator, Tuning};
use crate::measure::pairs::FEWER_GENES;
use crate::measure::{PairMatrix, PairMeasure};
use crate::methods::{Method, Task};
use crate::options::Options;
use crate::simd::{self, vectorised};
use crate::top::Top;
use crate::{Context, Result};

/// For a list of the best edges, a target's selection ends once its best score is below this share of what the list
/// needs, and no gene could reach that within `HORIZON` more steps. Most of a whole selection is noise far below it.
const FAR_BELOW: f64 = 0.8;
const HORIZON: usize = 24;

/// MRNET: maximum relevance, minimum redundancy.
#[derive(Debug, Clone, Options)]
pub struct Mrnet {
    /// How information is estimated
    #[option(default = Estimator::Copula)]
    pub estimator: Estimator,
    /// The most genes to select per target [default: no limit]
    #[option(range = 1..=1_000_000)]
    pub max_selected: Option<usize>,
    /// Options of the estimator.
    #[option(flatten)]
    pub tuning: Tuning,
}

impl Mrnet {
    /// Selects at most `most` genes for a target. Scores below `floor` are of no interest.
    fn select(information: &PairMatrix, target: usize, most: usize, floor: f64, top: &mut Top) {
        let mut relevance = information.column(target);
        if let Some(own) = relevance.get_mut(target) {
            *own = f64::NEG_INFINITY;
        }
        let (mut redundancy, mut scores) = (vec![0.0; relevance.len()], relevance.clone());
        vectorised!(for selected in 1..=most {
            let Some((gene, score)) = simd::argmax(&scores).filter(|&(_, score)| score > 0.0) else { break };
            // A score can rise again, as later genes dilute its redundancy.
            let diluted = |(relevance, sum): (&f64, &f64)| relevance - sum / (selected + HORIZON) as f64;
            if score < FAR_BELOW * floor
                && selected % 8 == 0
                && relevance.iter().zip(&redundancy).all(|gene| diluted(gene) < floor)
            {
                break;
            }
            top.offer(Edge::between(gene.min(target), gene.max(target), score));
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
        context.check_memory(crate::top::edge_bytes(room / 2), "listing the edges", "a smaller `--edges`")?;
        let steps = self.max_selected.unwrap_or(usize::MAX).min(regulators / 2).min(100 + 10 * room / n_genes);
        context.check_work(
            (n_genes * regulators) as f64 * steps as f64,
            "the selection",
            &format!("`--max-selected`, {FEWER_GENES}"),
        )?;
        let select = |targets, most: usize, floor: f64| -> Result<Vec<Edge>> {
            let tops = context.fold(
                "selecting",
                targets,
                || Top::new(room, floor),
                |top, target| Self::select(information, target, most, floor, top),
            )?;
            Ok(Top::join(tops.into_iter().map(Top::unsorted), room))
        };
        let best_pairs = |mut edges: Vec<Edge>| {
            edges.sort_unstable_by(|a, b| a.pair().cmp(&b.pair()).then(a.rank(b)));
            edges.dedup_by_key(|edge| edge.pair());
            Top::ranked([edges], count)
        };
        // The first few steps of every target show what score the list will need at least.
        let (most, pilot) = (self.max_selected.unwrap_or(usize::MAX), room / n_genes + 8);
        let floor = match 20 * pilot < regulators.min(most) {
            true => {
                best_pairs(select(0..n_genes, pilot, 0.0)?).get(count.saturating_sub(1)).map_or(0.0, |last| last.score)
            }
            false => 0.0,
        };
        Ok(best_pairs(Top::join(context.split(n_genes, |targets| select(targets, most, floor))?, room)))
    }
}

impl Method for Mrnet {
    fn run(&self, task: &Task) -> Result<Network> {
        let whole = task.context.whole();
        PairMatrix::check_room(task.data.n_regulators(), task.data.n_genes(), &whole)?;
        let information = PairMatrix::information(
            &*self.estimator.pairs(&self.tuning, task.data, &whole)?,
            task.data.n_regulators(),
            &whole,
        )?;
        Ok(Network::of(self.on_matrix(&information, task.length(), task.context)?))
    }

    fn only_ranks(&self) -> bool {
        true
    }

    fn is_linear(&self) -> bool {
        self.estimator == Estimator::Gaussian
    }

    fn can_split(&self) -> bool {
        true
    }
}
