//! `evaluate`: networks against a reference.

use std::io::{self, Write};
use std::path::PathBuf;

use regweave::Result;
use regweave::evaluate::{Evaluation, Scores, Scoring, evaluate};
use regweave::options::Choice;
use regweave::options::command_line::Arguments;
use regweave_io::read_truth;
use regweave_job::to_stdout;
use serde_json::{Value, json};

use super::networks::read_networks;

#[derive(clap::Args)]
pub struct Evaluate {
    /// Edge tables: our own, or regulator, target and score
    #[arg(required = true, value_name = "NETWORK")]
    networks: Vec<PathBuf>,
    /// The true edges: regulator and target, or a DREAM gold standard
    #[arg(long, value_name = "FILE")]
    truth: PathBuf,
    #[command(flatten)]
    scoring: Arguments<Scoring>,
    /// Print JSON: a list with one object per network
    #[arg(long)]
    json: bool,
}

/// Each figure's name and value.
fn figures(scores: &Scores) -> Vec<(&'static str, String)> {
    let share = |value: f64| format!("{value:.4}");
    let cut = &scores.cut;
    vec![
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
}

fn write_text(out: &mut dyn Write, evaluations: &[(String, Evaluation)]) -> io::Result<()> {
    for (name, evaluation) in evaluations {
        let Evaluation { convention, judged, sources, targets, ignored_edges, directed, undirected } = evaluation;
        let rules = format!("{} convention, --pairs {}", convention.name(), judged.name());
        writeln!(out, "{name}")?;
        writeln!(out, "  {rules}: from {sources} genes to {targets}; {ignored_edges} edges lie outside")?;
        writeln!(out, "  {:<18} {:>11} {:>11}", "", "directed", "undirected")?;
        for ((figure, directed), (_, undirected)) in figures(directed).into_iter().zip(figures(undirected)) {
            writeln!(out, "  {figure:<18} {directed:>11} {undirected:>11}")?;
        }
    }
    Ok(())
}

fn write_json(out: &mut dyn Write, evaluations: &[(String, Evaluation)]) -> io::Result<()> {
    let mut objects = Vec::new();
    for (name, evaluation) in evaluations {
        let mut object = json!(evaluation);
        object["network"] = json!(name);
        objects.push(object);
    }
    writeln!(out, "{:#}", Value::Array(objects))
}

impl Evaluate {
    pub fn run(self) -> Result<()> {
        let truth = read_truth(&self.truth)?;
        let mut evaluations = Vec::new();
        for stored in read_networks(&self.networks)? {
            evaluations.push((stored.name, evaluate(&stored.network, &truth, &self.scoring)?));
        }
        let write = if self.json { write_json } else { write_text };
        to_stdout(|out| write(out, &evaluations))
    }
}
