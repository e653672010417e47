//! `merge`: a network from the shards of a job.

use std::path::PathBuf;

use regweave::options::command_line::Arguments;
use regweave::options::{Options, Unused};
use regweave::{Result, Spelling};
use regweave_job::{Outputs, Resources};

use crate::progress::Console;

#[derive(Options)]
#[options(unused = Self::unused)]
struct Running {
    #[option(flatten)]
    resources: Resources,
}

impl Running {
    fn unused(&self, unused: &mut Unused) {
        unused.add(&["seed"], "here, because the shards hold theirs");
    }
}

#[derive(clap::Args)]
pub struct Merge {
    /// All shards of the job, in any order
    #[arg(required = true, value_name = "SHARD")]
    shards: Vec<PathBuf>,
    #[command(flatten, next_help_heading = "Output")]
    outputs: Arguments<Outputs>,
    #[command(flatten, next_help_heading = "Running")]
    running: Arguments<Running>,
}

impl Merge {
    pub fn run(self) -> Result<()> {
        self.outputs.check(&self.shards)?;
        let truth = self.outputs.reference.read()?;
        let console = Console::new(self.running.resources.quiet);
        self.running.resources.run(&console, |context| {
            let outcome = regweave_job::merge(&self.shards, Spelling::Command, context)?;
            console.tell_notes(&outcome.record.notes);
            self.outputs.write(&outcome, truth.as_ref())
        })
    }
}
