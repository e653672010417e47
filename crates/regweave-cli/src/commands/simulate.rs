//! `simulate`: a folder of data with a known network.

use std::path::{Path, PathBuf};

use regweave::data::SampleSheet;
use regweave::simulate::{Experiment, Simulated, Simulation};
use regweave::{Error, Result, bad_input};
use regweave_io::checksum;
use regweave_io::write::{Staged, stage, write_expression, write_rows};
use serde_json::{Map, Value, json};

use crate::progress::Console;
use crate::resources::Resources;

const FILES: [&str; 5] = ["expression.tsv", "truth.tsv", "regulators.txt", "samples.tsv", "perturbations.tsv"];
/// Holds the options, and the checksums by which a later simulation knows these files from the user's own.
const RECORD: &str = "simulation.json";

#[derive(clap::Args)]
pub struct Simulate {
    /// The folder for expression.tsv, truth.tsv, regulators.txt and, if there is one, the sample sheet
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    #[command(flatten)]
    simulation: Simulation,
    /// Replace files that are in the folder already
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    resources: Resources,
}

fn stage_sheet(path: &Path, sheet: &SampleSheet) -> Result<Staged> {
    let header: Vec<&str> = std::iter::once("sample").chain(sheet.columns.iter().map(|(name, _)| &**name)).collect();
    let row = |at: usize| {
        std::iter::once(&*sheet.samples[at]).chain(sheet.columns.iter().map(|(_, cells)| &*cells[at])).collect()
    };
    stage(path, |out| write_rows(out, b'\t', std::iter::once(header).chain((0..sheet.samples.len()).map(row))))
}

impl Simulate {
    /// The files in the folder that are as an earlier simulation left them.
    fn earlier_files(&self) -> Vec<&'static str> {
        let record: Value =
            serde_json::from_slice(&std::fs::read(self.output.join(RECORD)).unwrap_or_default()).unwrap_or_default();
        let is_unchanged =
            |name: &&str| checksum(&self.output.join(name)).is_ok_and(|sum| record["checksums"][name] == sum);
        FILES.into_iter().filter(is_unchanged).collect()
    }

    fn write(&self, Simulated { table, truth, regulators }: &Simulated, seed: u64) -> Result<()> {
        let sheet_name = FILES[if self.simulation.kind == Experiment::Knockout { 4 } else { 3 }];
        let names: Vec<&str> = FILES[..3].iter().copied().chain(table.sheet.as_ref().map(|_| sheet_name)).collect();
        let (earlier, path) = (self.earlier_files(), |name: &str| self.output.join(name));
        if let Some(name) = names.iter().find(|name| !self.force && !earlier.contains(name) && path(name).exists()) {
            bad_input!(
                "{} is there already, and is not from a simulation. Choose another folder, or pass --force",
                path(name).display()
            );
        }
        let failed = |cause| Error::Input(format!("{} cannot be written to: {cause}", self.output.display()));
        std::fs::create_dir_all(&self.output).map_err(failed)?;
        let read = |row, values: &mut [f64]| table.values.read(row, values);
        let edges = truth.edges.iter().map(|(from, to)| [from.as_str(), to.as_str()]);
        let mut staged = vec![
            stage(&path(names[0]), |out| write_expression(out, b'\t', &table.genes, &table.samples, &read))?,
            stage(&path(names[1]), |out| {
                write_rows(out, b'\t', std::iter::once(["regulator", "target"]).chain(edges))
            })?,
            stage(&path(names[2]), |out| write_rows(out, b'\t', regulators.iter().map(|name| [name])))?,
        ];
        if let Some(sheet) = &table.sheet {
            staged.push(stage_sheet(&path(sheet_name), sheet)?);
        }
        staged.into_iter().try_for_each(Staged::commit)?;
        for stale in earlier.iter().filter(|name| !names.contains(name)) {
            std::fs::remove_file(path(stale)).map_err(failed)?;
        }
        let checksums = names.iter().map(|&name| Ok((name.to_owned(), checksum(&path(name))?.into())));
        let record =
            json!({ "seed": seed, "options": self.simulation, "checksums": checksums.collect::<Result<Map<_, _>>>()? });
        stage(&path(RECORD), |out| writeln!(out, "{record:#}"))?.commit()
    }

    pub fn run(self) -> Result<()> {
        let console = Console::new(self.resources.quiet);
        self.resources.run(&console, |context| {
            let simulated = self.simulation.run(context)?;
            self.write(&simulated, context.seed)?;
            let Simulated { table, truth, .. } = simulated;
            console.tell([format!(
                "wrote {} genes x {} samples and {} true edges to {}",
                table.genes.len(),
                table.samples.len(),
                truth.edges.len(),
                self.output.display()
            )]);
            Ok(())
        })
    }
}
