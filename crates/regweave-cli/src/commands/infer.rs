//! `infer`: one method on one table.

use std::path::PathBuf;

use regweave::options::Settings;
use regweave::options::command_line::Arguments;
use regweave::{Context, Edges, Request, Result, Spelling, bad_usage};
use regweave_io::write::Format;
use regweave_job::{Data, Input, Job, Objects, Outputs, PreparedJob, PriorFiles, Resources, ShardNumber, write_to};

use crate::progress::Console;

fn shard_number(text: &str) -> Result<ShardNumber> {
    let (number, count) = text.split_once('/').unwrap_or_default();
    // No shard has the number 0, so what is not a number gets the same message.
    ShardNumber::new(number.parse().unwrap_or(0), count.parse().unwrap_or(0))
}

#[derive(clap::Args)]
pub struct Infer {
    /// The expression table: text (may be gzipped), xlsx, h5ad, loom, 10x, or - for standard input
    data: PathBuf,
    #[command(flatten, next_help_heading = "Edges")]
    request: Arguments<Request>,
    #[command(flatten, next_help_heading = "Output")]
    outputs: Arguments<Outputs>,
    #[command(flatten)]
    input: Arguments<Input>,
    #[command(flatten, next_help_heading = "Prior knowledge (bn and sem)")]
    prior: Arguments<PriorFiles>,
    #[command(flatten, next_help_heading = "Running")]
    resources: Arguments<Resources>,
    /// Compute only part I of N, and write it to OUT for `regweave merge`
    #[arg(long, value_name = "I/N", value_parser = shard_number)]
    #[arg(conflicts_with_all = ["checkpoint", "report", "gene_table", "format"])]
    shard: Option<ShardNumber>,
    /// Keep finished parts in this folder, and resume from them
    #[arg(long, value_name = "DIR")]
    checkpoint: Option<PathBuf>,
}

impl Infer {
    /// The job of the method called `name` with its own `options`.
    fn job(&self, name: &str, options: Settings) -> Result<Job> {
        let mut job = Job {
            method: name.into(),
            options,
            request: self.request.clone(),
            input: self.input.clone(),
            prior: self.prior.clone(),
            seed: self.resources.seed,
            spelling: Spelling::Command,
        };
        let method = job.method()?;
        if self.shard.is_some() && self.outputs.network_file().is_none() {
            bad_usage!("`--shard` writes a binary file. Name it with -o");
        }
        if self.shard.is_some() || self.checkpoint.is_some() {
            regweave::check_split(&*method, &job.request)?;
        }
        // pySCENIC sets its thresholds from the whole list, so a cut list would change its regulons.
        if self.outputs.format == Some(Format::Pyscenic) && method.only_ranks() && job.request.edges == Edges::Own {
            job.request.edges = Edges::All;
            // All pairs hold a spanning tree already.
            job.request.connect = false;
        }
        Ok(job)
    }

    fn write_shard(&self, job: &PreparedJob, which: ShardNumber, console: &Console, context: &Context) -> Result<()> {
        let shard = job.run_shard(which, context)?;
        write_to(self.outputs.network_file(), |out| shard.write(out))?;
        console.tell(&format!("wrote shard {which}"));
        Ok(())
    }

    pub fn run(self, name: &str, options: Settings, line: &str) -> Result<()> {
        let job = self.job(name, options)?;
        let data = Data::File(self.data.clone());
        self.outputs.check(&job.files(&data))?;
        let truth = self.outputs.reference.read()?;
        let console = Console::new(self.resources.quiet);
        self.resources.run(&console, |context| {
            // Each step's notes are told at once, so that they are there to see if the next step fails or takes long.
            let source = job.read(data, Objects::default(), context)?;
            console.tell_notes(source.notes());
            let told = source.notes().len();
            let mut job = job.prepare(source, context)?;
            job.record.command = Some(line.into());
            console.tell_notes(&job.record.notes[told..]);

            if let Some(which) = self.shard {
                return self.write_shard(&job, which, &console, context);
            }
            let (outcome, resumed) = match &self.checkpoint {
                Some(folder) => job.run_with_checkpoints(folder, context)?,
                None => (job.run(context)?, 0),
            };
            if resumed > 0 {
                console.tell(&format!("resumed from {resumed} finished parts"));
            }
            console.tell_notes(&outcome.network.notes);
            self.outputs.write(&outcome, truth.as_ref())
        })
    }
}
