//! `infer` and `merge`.

use std::path::PathBuf;

use regweave::methods::Method;
use regweave::{Edges, Request, Result, bad_usage};
use regweave_io::shard::Header;
use regweave_io::write::Format;

use crate::job::{Input, Job, KnowledgeFiles, prepare_source};
use crate::output::{Outputs, file, write_to};
use crate::progress::Console;
use crate::resources::Resources;
use crate::splitting::{self, MOST_SHARDS};

fn shard(text: &str) -> Result<(usize, usize), String> {
    match text.split_once('/').map(|(number, count)| (number.parse(), count.parse())) {
        Some((Ok(number), Ok(count))) if (1..=count).contains(&number) && count <= MOST_SHARDS => Ok((number, count)),
        _ => Err(format!("must be I/N, with I from 1 to N and N at most {MOST_SHARDS}")),
    }
}

#[derive(clap::Args)]
pub struct Infer {
    /// The expression table: text (may be gzipped), xlsx, h5ad, loom, 10x, or - for standard input
    data: PathBuf,
    #[command(flatten, next_help_heading = "Edges")]
    request: Request,
    #[command(flatten)]
    outputs: Outputs,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    knowledge: KnowledgeFiles,
    #[command(flatten)]
    resources: Resources,
    /// Compute only part I of N, and write it to OUT for `regweave merge`
    #[arg(long, value_name = "I/N", value_parser = shard, help_heading = "Running", conflicts_with_all = ["checkpoint", "report", "gene_table"])]
    shard: Option<(usize, usize)>,
    /// Keep finished parts in this folder, and resume from them
    #[arg(long, value_name = "DIR", help_heading = "Running")]
    checkpoint: Option<PathBuf>,
}

impl Infer {
    pub fn run(mut self, name: &str, method: &dyn Method, line: &str) -> Result<()> {
        if self.shard.is_some() && file(self.outputs.output.as_deref()).is_none() {
            bad_usage!("--shard writes a binary file. Name it with -o");
        }
        if self.shard.is_some() || self.checkpoint.is_some() {
            regweave::check_split(method, &self.request)?;
        }
        // pySCENIC sets its thresholds from the whole list, so a cut list would change its regulons.
        if self.outputs.format == Some(Format::Pyscenic) && method.only_ranks() && self.request.edges == Edges::Own {
            self.request.edges = Edges::All;
        }
        self.outputs
            .check(self.input.files().chain(self.knowledge.files()).chain(regweave_io::files_of(&self.data)))?;
        let console = Console::new(self.resources.quiet);
        self.resources.run(&console, |context| {
            let (knowledge, truth) = (self.knowledge.read()?, self.outputs.reference.read()?);
            let mut source = self.input.read(&self.data, self.input.annotations()?, context)?;
            console.tell(&source.table.notes);
            let told = source.table.notes.len();
            source.annotations.for_ranks = !method.is_linear();
            let mut job = Job::new(
                prepare_source(source, &self.input, context)?,
                name,
                method,
                &self.request,
                &knowledge,
                context.seed,
            )?;
            job.record.command = Some(line.into());
            job.record.add_options(&self.knowledge);
            console.tell(&job.record.notes[told..]);

            if let Some((number, count)) = self.shard {
                let (part, mut shard) = (job.run_part(number, count, context)?, job.to_shard());
                (shard.header, shard.part) = (Header { number, count, ..shard.header }, part);
                shard.data.take_if(|_| number > 1);
                write_to(self.outputs.output.as_deref(), |out| shard.write(out))?;
                console.tell([format!("wrote shard {number}/{count}")]);
                return Ok(());
            }
            let (outcome, resumed) = match &self.checkpoint {
                Some(folder) => job.run_with_checkpoints(folder, context)?,
                None => (job.run(context)?, 0),
            };
            console.tell(
                (resumed > 0)
                    .then(|| format!("resumed from {resumed} finished parts"))
                    .iter()
                    .chain(&outcome.network.notes),
            );
            self.outputs.write(&outcome, truth.as_ref())
        })
    }
}

#[derive(clap::Args)]
pub struct Merge {
    /// All shards of the job, in any order
    #[arg(required = true, value_name = "SHARD")]
    shards: Vec<PathBuf>,
    #[command(flatten)]
    outputs: Outputs,
    #[command(flatten)]
    resources: Resources,
}

impl Merge {
    pub fn run(self) -> Result<()> {
        self.outputs.check(self.shards.iter().cloned())?;
        let console = Console::new(self.resources.quiet);
        self.resources.run(&console, |context| {
            let (truth, outcome) = (self.outputs.reference.read()?, splitting::merge(&self.shards, context)?);
            console.tell(&outcome.record.notes);
            self.outputs.write(&outcome, truth.as_ref())
        })
    }
}
