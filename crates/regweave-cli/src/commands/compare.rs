//! `compare`: several methods on one reading of the data.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Instant;

use regweave::data::EDGES_PER_GENE;
use regweave::evaluate::{Truth, evaluate};
use regweave::options::command_line::Arguments;
use regweave::{Context, Edges, Request, Result, Spelling, structure};
use regweave_io::write::{check_destination, write_rows};
use regweave_job::{
    Data, Input, Job, Objects, Outcome, PreparedJob, PriorFiles, Reference, Resources, Source, prepare_together,
    to_stdout, write_to,
};
use regweave_report::Shown;
use serde_json::json;

use super::entrants::{Entrant, entrants};
use crate::progress::Console;

/// With a reference, methods rank all pairs if there are no more than this, so that the curves are whole. It is the
/// pairs of 2,000 genes.
const MOST_RANKED: usize = 2_000_000;

#[derive(clap::Args)]
pub struct Compare {
    /// The expression table
    data: PathBuf,
    /// The methods, with commas. Options follow a colon: pca-pmi:stable, spca:criterion=mw:orders=100, consensus:members=clr+ridge
    #[arg(long, value_delimiter = ',', default_value = "consensus,spca,clr,aracne,ggm,correlation")]
    methods: Vec<String>,
    /// Run each method that has this option at each of the values, such as epsilon=0.03,0.05
    #[arg(long, value_name = "OPTION=VALUES")]
    sweep: Vec<String>,
    /// Write the report, with all curves overlaid
    #[arg(long, short = 'o', visible_alias = "output", value_name = "OUT.html", value_parser = page_path)]
    report: Option<PathBuf>,
    #[command(flatten)]
    reference: Arguments<Reference>,
    #[command(flatten, next_help_heading = "Edges")]
    request: Arguments<Request>,
    #[command(flatten)]
    input: Arguments<Input>,
    #[command(flatten, next_help_heading = "Prior knowledge (for bn and sem among the methods)")]
    prior: Arguments<PriorFiles>,
    #[command(flatten, next_help_heading = "Running")]
    resources: Arguments<Resources>,
}

fn page_path(text: &str) -> Result<PathBuf, &'static str> {
    if [".tsv", ".csv", ".txt", ".xlsx"].iter().any(|ending| text.ends_with(ending)) {
        return Err("this is for the HTML page. The table goes to standard output; save it with `>`");
    }
    Ok(text.into())
}

/// What one entrant gave.
struct Run {
    label: String,
    outcome: Outcome,
    seconds: f64,
}

impl Run {
    /// With `has_truth`, all pairs are ranked unless a cut was asked for.
    fn new(entrant: &Entrant, mut job: PreparedJob, has_truth: bool, context: &Context) -> Result<Self> {
        let request = &entrant.job.request;
        if !request.chooses_cut() && has_truth && job.data.n_pairs() <= MOST_RANKED {
            job = job.with_request(Request { edges: Edges::All, ..request.clone() });
        }
        let started = Instant::now();
        let mut outcome = job.run(context)?;
        let seconds = started.elapsed().as_secs_f64();
        // Scores at the cut are those of the kept edges, so the network is marked as kept. Methods are compared at the
        // same size if one is asked for, whatever their own tests say.
        let in_network: Vec<bool> = outcome.network.membership().collect();
        outcome.network = match request.edges {
            Edges::Best(count) => outcome.network.keeping(|row, _| row < count),
            _ => outcome.network.keeping(|row, _| in_network[row]),
        };
        Ok(Self { label: entrant.label.clone(), outcome, seconds })
    }

    fn pairs(&self) -> HashSet<(u32, u32)> {
        structure::pairs(self.outcome.network.network_edges()).into_iter().collect()
    }
}

/// The Jaccard index: the share of two networks' pairs that both hold.
fn overlap(first: &HashSet<(u32, u32)>, second: &HashSet<(u32, u32)>) -> f64 {
    let in_both = first.intersection(second).count();
    let in_either = first.len() + second.len() - in_both;
    in_both as f64 / in_either.max(1) as f64
}

impl Compare {
    /// The header, and a row for each run.
    fn table(&self, runs: &[Run], truth: Option<&Truth>) -> Result<Vec<Vec<String>>> {
        let mut header = ["method", "seconds", "edges"].map(String::from).to_vec();
        if truth.is_some() {
            header.extend(["auroc", "average_precision", "ppv", "f1", "directed_average_precision"].map(String::from));
        }
        header.extend(runs.iter().map(|run| format!("overlap:{}", run.label)));

        let all_pairs: Vec<_> = runs.iter().map(Run::pairs).collect();
        let mut rows = vec![header];
        for (run, own_pairs) in runs.iter().zip(&all_pairs) {
            let network = &run.outcome.network;
            let mut row =
                vec![run.label.clone(), format!("{:.3}", run.seconds), network.network_edges().count().to_string()];
            if let Some(truth) = truth {
                let found = evaluate(network, truth, &self.reference.scoring)?;
                let scores = &found.undirected;
                let directed = found.directed.average_precision;
                for figure in [scores.auroc, scores.average_precision, scores.cut.ppv, scores.cut.f1, directed] {
                    row.push(format!("{figure:.4}"));
                }
            }
            for other_pairs in &all_pairs {
                row.push(format!("{:.3}", overlap(own_pairs, other_pairs)));
            }
            rows.push(row);
        }
        Ok(rows)
    }

    fn page(&self, runs: &[Run], truth: Option<&Truth>, line: &str) -> Result<String> {
        let mut shown = Vec::new();
        for run in runs {
            let mut record = json!(run.outcome.record);
            record["seconds"] = run.seconds.into();
            record["command"] = line.into();
            shown.push(Shown { label: &run.label, network: &run.outcome.network, record });
        }
        regweave_report::render(&shown, truth.map(|truth| (truth, &self.reference.scoring)), self.resources.seed)
    }

    pub fn run(self, line: &str) -> Result<()> {
        let common = Job {
            request: self.request.clone(),
            input: self.input.clone(),
            prior: self.prior.clone(),
            seed: self.resources.seed,
            spelling: Spelling::Command,
            ..Job::default()
        };
        let entrants = entrants(&self.methods, &self.sweep, &common)?;
        let data = Data::File(self.data.clone());
        if let Some(path) = &self.report {
            let mut inputs = common.files(&data);
            inputs.extend(self.reference.truth.clone());
            check_destination(path, &inputs)?;
        }
        let truth = self.reference.read()?;
        let console = Console::new(self.resources.quiet);
        self.resources.run(&console, |context| {
            let jobs: Vec<Job> = entrants.iter().map(|entrant| entrant.job.clone()).collect();
            let source = Source::read(data, Objects::default(), &common.input, context)?;
            let prepared = prepare_together(&jobs, &source, context)?;
            drop(source);
            if let Some(first) = prepared.first() {
                console.tell_notes(&first.record.notes);
            }
            let mut runs = Vec::new();
            for (entrant, job) in entrants.iter().zip(prepared) {
                let run = Run::new(entrant, job, truth.is_some(), context);
                runs.push(run.map_err(|error| error.within(&entrant.label))?);
            }

            console.tell("overlap is the share of two networks' pairs that both hold");
            console.tell(&format!(
                "a method that only ranks is cut at {EDGES_PER_GENE} edges per gene, unless you ask otherwise"
            ));
            if truth.is_some() {
                console.tell("AUROC and average precision are those of each method's whole ranking");
            }
            if let Some(path) = &self.report {
                let page = self.page(&runs, truth.as_ref(), line)?;
                write_to(Some(path), |out| out.write_all(page.as_bytes()))?;
            }
            let rows = self.table(&runs, truth.as_ref())?;
            to_stdout(|out| write_rows(out, b'\t', rows))
        })
    }
}
