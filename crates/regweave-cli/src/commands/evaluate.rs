//! `evaluate` and `report`: the commands on networks that were written earlier.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use regweave::Result;
use regweave::data::Network;
use regweave::evaluate::{Evaluation, Scores, Scoring, evaluate};
use regweave_io::write::check_destination;
use regweave_io::{read_network, read_truth};
use regweave_report::Shown;
use serde_json::{Value, json};

use crate::job::Record;
use crate::output::{Reference, record_path, to_stdout, write_to};

#[derive(clap::Args)]
pub struct Evaluate {
    /// Edge tables: our own, or regulator, target and score
    #[arg(required = true, value_name = "NETWORK")]
    networks: Vec<PathBuf>,
    /// The true edges: regulator and target, or a DREAM gold standard
    #[arg(long, value_name = "FILE")]
    truth: PathBuf,
    #[command(flatten)]
    scoring: Scoring,
    /// Print JSON: a list with one object per network
    #[arg(long)]
    json: bool,
}

/// Reads networks with their run records, if those lie beside them. All get the same genes, those without an edge
/// included, so that they are judged on the same pairs.
fn read_networks(paths: &[PathBuf]) -> Result<Vec<(Network, Option<Record>)>> {
    let record = |path: &PathBuf| {
        let record: Record = serde_json::from_slice(&std::fs::read(record_path(path)).ok()?).ok()?;
        let is_own = record.output_checksum == regweave_io::checksum(path).ok();
        if !is_own {
            eprintln!("{} has changed since its run record was written, so the record is not used", path.display());
        }
        is_own.then_some(record)
    };
    let mut all = paths.iter().map(|path| Ok((read_network(path)?, record(path)))).collect::<Result<Vec<_>>>()?;
    let genes: BTreeSet<String> = all
        .iter()
        .flat_map(|(network, record)| network.genes.iter().chain(record.iter().flat_map(|record| &record.genes)))
        .cloned()
        .collect();
    for (network, _) in &mut all {
        let own: BTreeSet<String> = network.genes.iter().cloned().collect();
        network.genes.extend(genes.difference(&own).cloned());
    }
    Ok(all)
}

fn describe(path: &Path, evaluation: &Evaluation) -> String {
    let Evaluation { convention, judged, sources, targets, ignored_edges, directed, undirected } = evaluation;
    let rules = format!("{convention:?} convention, --pairs {judged:?}").to_lowercase();
    let mut text = format!(
        "{}\n  {rules}: from {sources} genes to {targets}; {ignored_edges} edges lie outside\n",
        path.display()
    );
    let rows = |scores: &Scores| {
        let (cut, share) = (&scores.cut, |value: f64| format!("{value:.4}"));
        [
            ("pairs judged", scores.pairs.to_string()),
            ("true pairs", scores.true_pairs.to_string()),
            ("chance level", share(scores.chance)),
            ("AUROC", share(scores.auroc)),
            ("average precision", share(scores.average_precision)),
            ("AUPR", share(scores.aupr)),
            ("early precision", share(scores.early_precision)),
            ("TP", cut.tp.to_string()),
            ("FP", cut.fp.to_string()),
            ("TN", cut.tn.to_string()),
            ("FN", cut.r#fn.to_string()),
            ("TPR", share(cut.tpr)),
            ("FPR", share(cut.fpr)),
            ("PPV", share(cut.ppv)),
            ("accuracy", share(cut.accuracy)),
            ("F1", share(cut.f1)),
        ]
    };
    let _ = writeln!(text, "  {:<18} {:>11} {:>11}", "", "directed", "undirected");
    for ((name, first), (_, second)) in rows(directed).into_iter().zip(rows(undirected)) {
        let _ = writeln!(text, "  {name:<18} {first:>11} {second:>11}");
    }
    text
}

impl Evaluate {
    pub fn run(self) -> Result<()> {
        let truth = read_truth(&self.truth)?;
        let networks = self.networks.iter().zip(read_networks(&self.networks)?);
        let evaluations = networks
            .map(|(path, (network, _))| Ok((path, evaluate(&network, &truth, &self.scoring)?)))
            .collect::<Result<Vec<_>>>()?;
        let as_json = |(path, evaluation): &(&PathBuf, Evaluation)| {
            let mut object = json!(evaluation);
            object["network"] = path.display().to_string().into();
            object
        };
        to_stdout(|out| match self.json {
            true => writeln!(out, "{:#}", evaluations.iter().map(as_json).collect::<Value>()),
            false => evaluations
                .iter()
                .try_for_each(|(path, evaluation)| out.write_all(describe(path, evaluation).as_bytes())),
        })
    }
}

#[derive(clap::Args)]
pub struct Report {
    /// Edge tables; a run record beside one adds its diagnostics
    #[arg(required = true, value_name = "NETWORK")]
    networks: Vec<PathBuf>,
    /// The page to write
    #[arg(short, long, value_name = "OUT.html")]
    output: PathBuf,
    #[command(flatten)]
    reference: Reference,
    /// The seed of the layout
    #[arg(long, value_name = "S", default_value_t = 1)]
    seed: u64,
}

impl Report {
    pub fn run(self) -> Result<()> {
        let inputs =
            self.networks.iter().flat_map(|path| [path.clone(), record_path(path)]).chain(self.reference.truth.clone());
        check_destination(&self.output, &inputs.collect::<Vec<_>>())?;
        let describe = |(path, (mut network, record)): (&PathBuf, (Network, _))| {
            network.sort();
            (path.display().to_string(), network, json!(record))
        };
        let networks: Vec<_> = self.networks.iter().zip(read_networks(&self.networks)?).map(describe).collect();
        let truth = self.reference.read()?;
        let shown: Vec<Shown> =
            networks.iter().map(|(label, network, record)| Shown { label, network, record }).collect();
        let page =
            regweave_report::render(&shown, truth.as_ref().map(|truth| (truth, &self.reference.scoring)), self.seed)?;
        write_to(Some(&self.output), |out| out.write_all(page.as_bytes()))
    }
}
