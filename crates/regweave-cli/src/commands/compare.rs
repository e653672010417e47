//! `compare`: several methods on one reading of the data.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Instant;

use regweave::data::Expression;
use regweave::evaluate::{Truth, evaluate};
use regweave::methods::{self, Method};
use regweave::structure::EDGES_PER_GENE;
use regweave::{Context, Edges, Error, Request, Result, bad_usage, structure};
use regweave_io::write::{check_destination, write_rows};
use regweave_report::Shown;

use crate::job::{Input, Job, Knowledge, Outcome, Record, prepare_source};
use crate::output::{Reference, to_stdout, write_to};
use crate::progress::Console;
use crate::resources::Resources;

/// With a reference, methods rank all pairs if there are no more than this, so that the curves are whole.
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
    reference: Reference,
    #[command(flatten, next_help_heading = "Edges")]
    request: Request,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    resources: Resources,
}

fn page_path(text: &str) -> Result<PathBuf, &'static str> {
    match [".tsv", ".csv", ".txt", ".xlsx"].iter().any(|ending| text.ends_with(ending)) {
        true => Err("this is for the HTML page. The table goes to standard output; save it with `>`"),
        false => Ok(text.into()),
    }
}

struct Entrant {
    label: String,
    name: String,
    method: Box<dyn Method>,
    request: Request,
}

struct Run {
    label: String,
    outcome: Outcome,
    seconds: f64,
}

impl Entrant {
    /// With `whole`, all pairs are ranked unless a cut was asked for.
    fn run(&self, prepared: (Expression, Record), whole: bool, context: &Context) -> Result<Run> {
        let (mut request, n_genes) = (self.request.clone(), prepared.0.n_genes());
        let is_uncut = request.edges == Edges::Own && !request.connect && request.min_score.is_none();
        if is_uncut && whole && prepared.0.n_pairs() <= MOST_RANKED {
            request.edges = Edges::All;
        }
        let job = Job::new(prepared, &self.name, &*self.method, &request, &Knowledge::default(), context.seed)?;
        let started = Instant::now();
        let mut outcome = job.run(context)?;
        let seconds = started.elapsed().as_secs_f64();
        // A ranking needs a cut to have a size.
        let cut = match request.edges {
            Edges::Best(count) => Some(count),
            _ if request.min_score.is_some() => None,
            _ => self.method.only_ranks().then_some(EDGES_PER_GENE * n_genes),
        };
        if let Some(cut) = cut {
            outcome.network = outcome.network.keeping(|at, _| at < cut);
        }
        Ok(Run { label: self.label.clone(), outcome, seconds })
    }
}

impl Compare {
    fn entrant(&self, label: String) -> Result<Entrant> {
        let (cuts, options): (Vec<&str>, Vec<&str>) =
            label.split(':').partition(|setting| setting.starts_with("edges="));
        let mut request = self.request.clone();
        if let Some((_, edges)) = cuts.last().and_then(|cut| cut.split_once('=')) {
            request.edges = edges.parse().map_err(|cause| Error::Usage(format!("{label}: edges {cause}")))?;
        }
        let (entry, method) = methods::from_label(&options.join(":"))?;
        Ok(Entrant { name: entry.name.into(), label, method, request })
    }

    fn entrants(&self) -> Result<Vec<Entrant>> {
        let mut entrants =
            self.methods.iter().map(|label| self.entrant(label.trim().into())).collect::<Result<Vec<_>>>()?;
        for sweep in &self.sweep {
            let Some((option, values)) = sweep.split_once('=') else {
                bad_usage!("--sweep takes an option and its values, such as epsilon=0.03,0.05")
            };
            let has_option = |entrant: &Entrant| {
                option == "edges" || entrant.method.to_json().get(option.replace('-', "_")).is_some()
            };
            if !entrants.iter().any(has_option) {
                bad_usage!("none of the methods has the option `{option}` to sweep");
            }
            let labels = |entrant: &Entrant| match has_option(entrant) {
                true => values.split(',').map(|value| format!("{}:{option}={value}", entrant.label)).collect(),
                false => vec![entrant.label.clone()],
            };
            entrants = entrants.iter().flat_map(labels).map(|label| self.entrant(label)).collect::<Result<_>>()?;
        }
        Ok(entrants)
    }

    fn table(&self, results: &[Run], truth: Option<&Truth>) -> Result<Vec<Vec<String>>> {
        let pairs: Vec<HashSet<(u32, u32)>> = results
            .iter()
            .map(|run| structure::pairs(run.outcome.network.kept_edges()).into_iter().collect())
            .collect();
        let accuracy = ["auroc", "average_precision", "ppv", "f1", "directed_average_precision"];
        let header = ["method", "seconds", "edges"]
            .into_iter()
            .chain(accuracy.into_iter().filter(|_| truth.is_some()))
            .map(String::from);
        let mut rows = vec![header.chain(results.iter().map(|run| format!("overlap:{}", run.label))).collect()];
        for (Run { label, outcome: Outcome { network, .. }, seconds }, own) in results.iter().zip(&pairs) {
            let mut row = vec![label.clone(), format!("{seconds:.3}"), network.kept_edges().count().to_string()];
            if let Some(found) = truth.map(|truth| evaluate(network, truth, &self.reference.scoring)).transpose()? {
                let scores = &found.undirected;
                row.extend(
                    [
                        scores.auroc,
                        scores.average_precision,
                        scores.cut.ppv,
                        scores.cut.f1,
                        found.directed.average_precision,
                    ]
                    .map(|value| format!("{value:.4}")),
                );
            }
            row.extend(pairs.iter().map(|other| {
                format!("{:.3}", own.intersection(other).count() as f64 / own.union(other).count().max(1) as f64)
            }));
            rows.push(row);
        }
        Ok(rows)
    }

    fn page(&self, results: &[Run], truth: Option<&Truth>, line: &str) -> Result<String> {
        let record = |run: &Run| {
            let mut record = serde_json::json!(run.outcome.record);
            (record["seconds"], record["command"]) = (run.seconds.into(), line.into());
            record
        };
        let records: Vec<_> = results.iter().map(record).collect();
        let shown = results.iter().zip(&records).map(|(run, record)| Shown {
            label: &run.label,
            network: &run.outcome.network,
            record,
        });
        let truth = truth.map(|truth| (truth, &self.reference.scoring));
        regweave_report::render(&shown.collect::<Vec<_>>(), truth, self.resources.seed)
    }

    pub fn run(self, line: &str) -> Result<()> {
        let entrants = self.entrants()?;
        if let Some(path) = &self.report {
            let inputs =
                self.input.files().chain(regweave_io::files_of(&self.data)).chain(self.reference.truth.clone());
            check_destination(path, &inputs.collect::<Vec<_>>())?;
        }
        let console = Console::new(self.resources.quiet);
        self.resources.run(&console, |context| {
            let truth = self.reference.read()?;
            let mut source = self.input.read(&self.data, self.input.annotations()?, context)?;
            // Counts are corrected in one way for linear methods, and in another for the rest.
            let (mut prepared, mut results) = ([None, None], Vec::new());
            for entrant in &entrants {
                source.annotations.for_ranks = !entrant.method.is_linear();
                let prepared = match &mut prepared[usize::from(source.annotations.for_ranks)] {
                    Some(known) => known,
                    slot => slot.insert(prepare_source(source.clone(), &self.input, context)?),
                };
                console.tell(prepared.1.notes.iter().filter(|_| results.is_empty()));
                let run = entrant.run(prepared.clone(), truth.is_some(), context);
                results.push(run.inspect_err(|_| console.tell([format!("while running {}:", entrant.label)]))?);
            }
            console.tell([
                "overlap is the share of two networks' pairs that both hold".into(),
                format!("a method that only ranks is cut at {EDGES_PER_GENE} edges per gene, unless you ask otherwise"),
            ]);
            console.tell(truth.iter().map(|_| "AUROC and average precision are those of each method's whole ranking"));
            if let Some(path) = &self.report {
                let page = self.page(&results, truth.as_ref(), line)?;
                write_to(Some(path), |out| out.write_all(page.as_bytes()))?;
            }
            let rows = self.table(&results, truth.as_ref())?;
            to_stdout(|out| write_rows(out, b'\t', rows))
        })
    }
}
