//! The commands.

mod compare;
mod evaluate;
mod infer;
mod prepare;
mod simulate;

use std::ffi::OsString;

use clap::{ArgMatches, Args, Command, CommandFactory, FromArgMatches, Parser};
use regweave::methods::REGISTRY;
use regweave::{Result, options};

use crate::output::to_stdout;

const EXAMPLES: &str = "Examples:
  regweave infer consensus expression.tsv -o network.tsv --report network.html
  regweave infer spca counts.h5ad --regulators tfs.txt -o network.tsv
  regweave evaluate network.tsv --truth truth.tsv";

/// Infers gene and protein regulatory networks from expression data
#[derive(Parser)]
#[command(name = "regweave", bin_name = "regweave", version, before_help = EXAMPLES)]
enum Others {
    /// Score networks against a reference
    #[command(
        before_help = "Examples:\n  regweave evaluate network.tsv --truth truth.tsv\n  regweave evaluate a.tsv b.tsv --truth gold.tsv --convention dream4 --json"
    )]
    Evaluate(evaluate::Evaluate),
    /// Run several methods on the same data, side by side
    #[command(
        before_help = "Examples:\n  regweave compare data.tsv --truth truth.tsv --report comparison.html\n  regweave compare data.tsv --methods pca-pmi,pca-pmi:stable,spca --sweep epsilon=0.03,0.05"
    )]
    Compare(Box<compare::Compare>),
    /// Write a page for networks that were inferred earlier
    #[command(before_help = "Examples:\n  regweave report network.tsv -o network.html")]
    Report(evaluate::Report),
    /// Write the data once they are transformed, filtered and corrected, and check the samples
    #[command(before_help = "Examples:\n  regweave prepare counts.h5ad --top-genes 2000 -o prepared.tsv")]
    Prepare(Box<prepare::Prepare>),
    /// Make a network and data from it
    #[command(before_help = "Examples:\n  regweave simulate --genes 100 --samples 200 -o demo")]
    Simulate(simulate::Simulate),
    /// Finish a job from its shards
    #[command(before_help = "Examples:\n  regweave merge part-*.shard -o network.tsv")]
    Merge(Box<infer::Merge>),
    /// List the methods
    Methods,
    /// Print a completion script for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// The command line. A method's options are declared only if it is named, or if all are needed.
pub fn declare(arguments: &[OsString]) -> Command {
    let is_named = |name: &str| arguments.is_empty() || arguments.iter().any(|word| word == name);
    let methods = REGISTRY.iter().map(|entry| {
        let mut command = Command::new(entry.name);
        if is_named(entry.name) {
            command = infer::Infer::augment_args((entry.declare)(command.next_help_heading("Method")).next_help_heading(None::<&str>));
        }
        let example = format!("Examples:\n  regweave infer {0} expression.tsv -o network.tsv\n  regweave infer {0} expression.tsv --regulators tfs.txt --edges 5000 --report network.html", entry.name);
        command.about(entry.summary).long_about(None::<&str>).before_help(example).after_help(format!("Cite: {}", entry.citation))
    });
    let infer =
        Command::new("infer").about("Infer a network").before_help(EXAMPLES).display_order(0).subcommands(methods);
    Others::command().subcommand(
        infer
            .subcommand_required(true)
            .arg_required_else_help(true)
            .subcommand_value_name("METHOD")
            .subcommand_help_heading("Methods"),
    )
}

fn parsed<T: FromArgMatches>(matches: &ArgMatches) -> Result<T> {
    T::from_arg_matches(matches).map_err(|error| options::usage_error(&error))
}

fn list_methods() -> Result<()> {
    let mut text = String::new();
    for family in REGISTRY.chunk_by(|a, b| a.family == b.family) {
        text += &format!("{}\n", family[0].family);
        for entry in family {
            text += &format!(
                "  {:<13} {}{}\n",
                entry.name,
                entry.summary,
                if entry.parse(&[])?.only_ranks() { " (only ranks)" } else { "" }
            );
        }
    }
    to_stdout(|out| out.write_all(text.as_bytes()))
}

/// Runs the command that was parsed from `line`.
pub fn run(matches: &ArgMatches, line: &str) -> Result<()> {
    if let Some((name, matches)) = matches.subcommand_matches("infer").and_then(ArgMatches::subcommand) {
        return parsed::<infer::Infer>(matches)?.run(name, &*(regweave::methods::find(name)?.build)(matches)?, line);
    }
    match parsed(matches)? {
        Others::Evaluate(command) => command.run(),
        Others::Compare(command) => command.run(line),
        Others::Report(command) => command.run(),
        Others::Prepare(command) => command.run(),
        Others::Simulate(command) => command.run(),
        Others::Merge(command) => command.run(),
        Others::Methods => list_methods(),
        Others::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut declare(&[]), "regweave", &mut script);
            to_stdout(|out| out.write_all(&script))
        }
    }
}
