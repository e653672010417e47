//! `compare`: several methods on one reading of the data.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Instant;

use regweave::evaluate::{Truth, evaluate};
use regweave::methods::{self, Method};
use regweave::{Edges, Error, Request, Result, bad_usage, structure};
use regweave_io::write::{check_destination, write_rows};
use regweave_report::Shown;

use crate::job::{Input, Job, Knowledge, Outcome, prepare_source};
use crate::output::{Reference, to_stdout, write_to};
use crate::progress::Console;
use crate::resources::Resources;

/// With a reference, methods rank all pairs if there are no more than this, so that the curves are whole.
const MOST_RANKED: usize = 2_000_000;

#[derive(clap::Args)]
pub struct Compare {
    /// The expression table
    data: PathBuf,
    /// The methods, with commas. Options follow a colon: pca-pmi:stable, spca:criterion=mw:orders=100
    #[arg(long, value_delimiter = ',', default_value = "consensus,spca,clr,aracne,ggm,correlation")]
    methods: Vec<String>,
    /// Run each method that has this option at each of the values, such as epsilon=0.03,0.05
    #[arg(long, value_name = "OPTION=VALUES")]
    sweep: Vec<String>,
    /// Write the report, with all curves overlaid
    #[arg(long, short = 'o', visible_alias = "output", value_name = "OUT.html")]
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

struct Entrant {
    label: String,
    name: String,
    method: Box<dyn Method>,
    request: Request,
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

    fn table(&self, results: &[(&Entrant, Outcome, f64)], truth: Option<&Truth>) -> Result<Vec<Vec<String>>> {
        let pairs: Vec<HashSet<(u32, u32)>> = results
            .iter()
            .map(|(_, outcome, _)| structure::pairs(outcome.network.kept_edges()).into_iter().collect())
            .collect();
        let accuracy = ["auroc", "average_precision", "ppv", "f1", "directed_average_precision"];
        let header = ["method", "seconds", "edges"]
            .into_iter()
            .chain(accuracy.into_iter().filter(|_| truth.is_some()))
            .map(String::from);
        let mut rows =
            vec![header.chain(results.iter().map(|(entrant, ..)| format!("overlap:{}", entrant.label))).collect()];
        for ((entrant, Outcome { network, .. }, seconds), own) in results.iter().zip(&pairs) {
            let mut row =
                vec![entrant.label.clone(), format!("{seconds:.3}"), network.kept_edges().count().to_string()];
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

    pub fn run(self, line: &str) -> Result<()> {
        let entrants = self.entrants()?;
        let inputs: Vec<PathBuf> =
            self.input.files().chain(regweave_io::files_of(&self.data)).chain(self.reference.truth.clone()).collect();
        self.report.iter().try_for_each(|path| check_destination(path, &inputs))?;
        let console = Console::new(self.resources.quiet);
        self.resources.run(&console, |context| {
            let (truth, mut source) = (self.reference.read()?, self.input.read(&self.data, self.input.annotations()?, context)?);
            let (mut prepared, mut results) = ([None, None], Vec::new());
            for entrant in &entrants {
                source.annotations.for_ranks = !entrant.method.is_linear();
                let (data, record) = match &mut prepared[usize::from(source.annotations.for_ranks)] {
                    Some(known) => known,
                    slot => slot.insert(prepare_source(source.clone(), &self.input, context)?),
                };
                console.tell(record.notes.iter().filter(|_| results.is_empty()));
                let mut request = entrant.request.clone();
                if truth.is_some() && request.edges == Edges::Own && !request.connect && request.min_score.is_none() && data.n_pairs() <= MOST_RANKED {
                    request.edges = Edges::All;
                }
                let (job, started) = (Job::new((data.clone(), record.clone()), &entrant.name, &*entrant.method, &request, &Knowledge::default(), context.seed)?, Instant::now());
                let mut outcome = job.run(context).inspect_err(|_| console.tell([format!("while running {}:", entrant.label)]))?;
                let seconds = started.elapsed().as_secs_f64();
                // A ranking needs a cut to have a size: the best 3 per gene, or the number that was asked for.
                let cut = if let Edges::Best(count) = request.edges { Some(count) } else { entrant.method.only_ranks().then_some(3 * data.n_genes()) };
                if let Some(cut) = cut {
                    outcome.network = outcome.network.keeping(|at, _| at < cut);
                }
                outcome.record.command = Some(line.into());
                results.push((entrant, outcome, seconds));
            }
            console.tell(["overlap is the share of two networks' pairs that both hold; a method that only ranks is cut at 3 edges per gene"]);
            if let Some(path) = &self.report {
                let record = |(_, outcome, seconds): &(_, Outcome, f64)| {
                    let mut record = serde_json::json!(outcome.record);
                    record["seconds"] = (*seconds).into();
                    record
                };
                let records: Vec<_> = results.iter().map(record).collect();
                let shown: Vec<Shown> = results.iter().zip(&records).map(|((entrant, outcome, _), record)| Shown { label: &entrant.label, network: &outcome.network, record }).collect();
                let page = regweave_report::render(&shown, truth.as_ref().map(|truth| (truth, &self.reference.scoring)), context.seed)?;
                write_to(Some(path), |out| out.write_all(page.as_bytes()))?;
            }
            let rows = self.table(&results, truth.as_ref())?;
            to_stdout(|out| write_rows(out, b'\t', rows))
        })
    }
}
