//! `prepare` and `simulate`: the commands that write expression tables.

use std::path::PathBuf;

use regweave::simulate::{Experiment, Simulated, Simulation};
use regweave::{Error, Result, bad_usage};
use regweave_io::write::{Format, Staged, check_destination, stage, write_expression, write_rows};

use crate::job::{Input, prepare_source};
use crate::output::{file, write_to};
use crate::progress::Console;
use crate::resources::Resources;

#[derive(clap::Args)]
pub struct Prepare {
    /// The expression table: text (may be gzipped), xlsx, h5ad, loom, 10x, or - for standard input
    data: PathBuf,
    /// The table to write, with genes in rows; .csv for commas, .gz to pack it [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    resources: Resources,
}

impl Prepare {
    pub fn run(self) -> Result<()> {
        let path = file(self.output.as_deref());
        path.map(Format::check_ending).transpose()?;
        if path.is_some_and(|path| !matches!(Format::of(path), Format::Tsv | Format::Csv)) {
            bad_usage!("prepare writes text. Name the output .tsv or .csv");
        }
        path.map(|path| {
            check_destination(path, &self.input.files().chain(regweave_io::files_of(&self.data)).collect::<Vec<_>>())
        })
        .transpose()?;
        let console = Console::new(self.resources.quiet);
        self.resources.run(&console, |context| {
            let (data, record) =
                prepare_source(self.input.read(&self.data, self.input.annotations()?, context)?, &self.input, context)?;
            console.tell(&record.notes);
            let data = data.in_file_order();
            write_to(path, |out| {
                write_expression(
                    out,
                    path.map_or(b'\t', Format::delimiter),
                    data.genes(),
                    &data.layout().samples,
                    &|row, values| data.read(row, values),
                )
            })
        })
    }
}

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

impl Simulate {
    pub fn run(self) -> Result<()> {
        let sheet_name = if self.simulation.kind == Experiment::Knockout { "perturbations.tsv" } else { "samples.tsv" };
        let paths = ["expression.tsv", "truth.tsv", "regulators.txt", sheet_name].map(|name| self.output.join(name));
        let console = Console::new(self.resources.quiet);
        self.resources.run(&console, |context| {
            let Simulated { table, truth, regulators } = self.simulation.run(context)?;
            // These are the names that real data have too, so only an earlier simulation is replaced unasked.
            let marker = self.output.join("simulation.json");
            if let Some(path) = paths.iter().find(|path| path.exists()).filter(|_| !self.force && !marker.exists()) {
                regweave::bad_input!(
                    "{} is there already, and is not from a simulation. Choose another folder, or pass --force",
                    path.display()
                );
            }
            std::fs::create_dir_all(&self.output)
                .map_err(|cause| Error::Input(format!("{} cannot be made: {cause}", self.output.display())))?;
            let edges = truth.edges.iter().map(|(from, to)| [from.as_str(), to.as_str()]);
            let mut staged = vec![
                stage(&paths[0], |out| {
                    write_expression(out, b'\t', &table.genes, &table.samples, &|row, values| {
                        table.values.read(row, values)
                    })
                })?,
                stage(&paths[1], |out| write_rows(out, b'\t', std::iter::once(["regulator", "target"]).chain(edges)))?,
                stage(&paths[2], |out| write_rows(out, b'\t', regulators.iter().map(|name| [name])))?,
                stage(&marker, |out| {
                    writeln!(out, "{:#}", serde_json::json!({ "seed": context.seed, "options": self.simulation }))
                })?,
            ];
            if let Some(sheet) = &table.sheet {
                let header = std::iter::once("sample")
                    .chain(sheet.columns.iter().map(|(name, _)| name.as_str()))
                    .collect::<Vec<_>>();
                let row = |at: usize| {
                    std::iter::once(&sheet.samples[at])
                        .chain(sheet.columns.iter().map(|(_, cells)| &cells[at]))
                        .map(String::as_str)
                        .collect()
                };
                staged.push(stage(&paths[3], |out| {
                    write_rows(out, b'\t', std::iter::once(header).chain((0..sheet.samples.len()).map(row)))
                })?);
            }
            staged.into_iter().try_for_each(Staged::commit)?;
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
