//! `simulate`: a folder of data with a known network.

use std::path::{Path, PathBuf};

use regweave::data::SampleSheet;
use regweave::options::command_line::Arguments;
use regweave::simulate::{Experiment, Simulated, Simulation};
use regweave::{Error, Result, bad_input};
use regweave_io::checksum;
use regweave_io::write::{Staged, stage, write_expression, write_rows};
use regweave_job::Resources;
use serde_json::{Map, Value, json};

use crate::progress::Console;

const EXPRESSION: &str = "expression.tsv";
const TRUTH: &str = "truth.tsv";
const REGULATORS: &str = "regulators.txt";
const SAMPLES: &str = "samples.tsv";
const PERTURBATIONS: &str = "perturbations.tsv";
/// Holds the options, and the checksums by which a later simulation knows those files from the user's own.
const RECORD: &str = "simulation.json";

#[derive(clap::Args)]
pub struct Simulate {
    /// The folder for expression.tsv, truth.tsv, regulators.txt and, if there is one, the sample sheet
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    #[command(flatten)]
    simulation: Arguments<Simulation>,
    /// Replace files that are in the folder already
    #[arg(long)]
    force: bool,
    #[command(flatten, next_help_heading = "Running")]
    resources: Arguments<Resources>,
}

fn stage_sheet(path: &Path, sheet: &SampleSheet) -> Result<Staged> {
    let mut header = vec!["sample"];
    header.extend(sheet.columns.iter().map(|(heading, _)| heading.as_str()));
    let mut rows = vec![header];
    for (sample, name) in sheet.samples.iter().enumerate() {
        let mut row = vec![name.as_str()];
        row.extend(sheet.columns.iter().map(|(_, cells)| cells[sample].as_str()));
        rows.push(row);
    }
    stage(path, |out| write_rows(out, b'\t', rows))
}

impl Simulate {
    fn path(&self, name: &str) -> PathBuf {
        self.output.join(name)
    }

    fn sheet_name(&self) -> &'static str {
        if self.simulation.kind == Experiment::Knockout { PERTURBATIONS } else { SAMPLES }
    }

    /// The files in the folder that are as an earlier simulation left them.
    fn earlier_files(&self) -> Vec<&'static str> {
        let stored = std::fs::read(self.path(RECORD)).unwrap_or_default();
        let record: Value = serde_json::from_slice(&stored).unwrap_or_default();
        let is_unchanged = |name: &&str| checksum(&self.path(name)).is_ok_and(|sum| record["checksums"][name] == sum);
        [EXPRESSION, TRUTH, REGULATORS, SAMPLES, PERTURBATIONS].into_iter().filter(is_unchanged).collect()
    }

    fn write_tables(&self, simulated: &Simulated) -> Result<()> {
        let Simulated { table, truth, regulators } = simulated;
        let read_gene = |gene: usize, values: &mut [f64]| table.values.read(gene, values);
        let mut edges = vec![["regulator", "target"]];
        edges.extend(truth.edges.iter().map(|(regulator, target)| [regulator.as_str(), target.as_str()]));
        let mut staged = vec![
            stage(&self.path(EXPRESSION), |out| {
                write_expression(out, b'\t', &table.genes, &table.samples, &read_gene)
            })?,
            stage(&self.path(TRUTH), |out| write_rows(out, b'\t', edges))?,
            stage(&self.path(REGULATORS), |out| write_rows(out, b'\t', regulators.iter().map(|name| [name])))?,
        ];
        if let Some(sheet) = &table.sheet {
            staged.push(stage_sheet(&self.path(self.sheet_name()), sheet)?);
        }
        staged.into_iter().try_for_each(Staged::commit)
    }

    fn write_record(&self, names: &[&str]) -> Result<()> {
        let mut checksums = Map::new();
        for &name in names {
            checksums.insert(name.to_owned(), checksum(&self.path(name))?.into());
        }
        let record = json!({ "seed": self.resources.seed, "options": *self.simulation, "checksums": checksums });
        stage(&self.path(RECORD), |out| writeln!(out, "{record:#}"))?.commit()
    }

    fn write(&self, simulated: &Simulated) -> Result<()> {
        let mut names = vec![EXPRESSION, TRUTH, REGULATORS];
        if simulated.table.sheet.is_some() {
            names.push(self.sheet_name());
        }
        let earlier = self.earlier_files();
        for name in &names {
            if !self.force && !earlier.contains(name) && self.path(name).exists() {
                bad_input!(
                    "{} is there already, and is not from a simulation. Choose another folder, or pass `--force`",
                    self.path(name).display()
                );
            }
        }
        let unwritable = |cause| Error::io(format!("{} cannot be written to", self.output.display()), cause);
        std::fs::create_dir_all(&self.output).map_err(unwritable)?;
        self.write_tables(simulated)?;
        // The sheet of an earlier simulation would not fit the new table.
        for stale in earlier.iter().filter(|name| !names.contains(name)) {
            std::fs::remove_file(self.path(stale)).map_err(unwritable)?;
        }
        self.write_record(&names)
    }

    pub fn run(self) -> Result<()> {
        let console = Console::new(self.resources.quiet);
        self.resources.run(&console, |context| {
            let simulated = self.simulation.run(context)?;
            self.write(&simulated)?;
            console.tell(&format!(
                "wrote {} genes x {} samples and {} true edges to {}",
                simulated.table.genes.len(),
                simulated.table.samples.len(),
                simulated.truth.edges.len(),
                self.output.display()
            ));
            Ok(())
        })
    }
}
