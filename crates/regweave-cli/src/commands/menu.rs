//! The list of commands, and the way from a parsed line to one of them.

use std::ffi::OsString;

use clap::{ArgMatches, Args, Command, CommandFactory, FromArgMatches, Parser};
use regweave::methods::{self, Entry, REGISTRY};
use regweave::options::command_line;
use regweave::{Error, Result};
use regweave_job::to_stdout;

use super::compare::Compare;
use super::evaluate::Evaluate;
use super::infer::Infer;
use super::merge::Merge;
use super::prepare::Prepare;
use super::report::Report;
use super::simulate::Simulate;

const EXAMPLES: &str = "Examples:
  regweave infer consensus expression.tsv -o network.tsv --report network.html
  regweave infer spca counts.h5ad --regulators tfs.txt -o network.tsv
  regweave evaluate network.tsv --truth truth.tsv";

/// Infers gene and protein regulatory networks from expression data
// `infer` is not here, because it has a subcommand for each entry of the registry.
#[derive(Parser)]
#[command(name = "regweave", bin_name = "regweave", version, before_help = EXAMPLES)]
enum Menu {
    /// Score networks against a reference
    #[command(before_help = "Examples:
  regweave evaluate network.tsv --truth truth.tsv
  regweave evaluate a.tsv b.tsv --truth gold.tsv --convention dream4 --json")]
    Evaluate(Evaluate),
    /// Run several methods on the same data, side by side
    #[command(before_help = "Examples:
  regweave compare data.tsv --truth truth.tsv --report comparison.html
  regweave compare data.tsv --methods pca-pmi,pca-pmi:stable,spca --sweep epsilon=0.03,0.05")]
    Compare(Box<Compare>),
    /// Write a page for networks that were inferred earlier
    #[command(before_help = "Examples:\n  regweave report network.tsv -o network.html")]
    Report(Report),
    /// Write the data once they are transformed, filtered and corrected, and check the samples
    #[command(before_help = "Examples:\n  regweave prepare counts.h5ad --top-genes 2000 -o prepared.tsv")]
    Prepare(Box<Prepare>),
    /// Make a network and data from it
    #[command(before_help = "Examples:\n  regweave simulate --genes 100 --samples 200 -o demo")]
    Simulate(Simulate),
    /// Finish a job from its shards
    #[command(before_help = "Examples:\n  regweave merge part-*.shard -o network.tsv")]
    Merge(Box<Merge>),
    /// List the methods
    Methods,
    /// Print a completion script for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// The subcommand of `infer` for one method. Declaring options takes time, so that is done only `with_options`.
fn method_command(entry: &Entry, with_options: bool) -> Command {
    let name = entry.name;
    let mut command = Command::new(name);
    if with_options {
        command = command_line::declare(command.next_help_heading("Method"), &*entry.with_defaults());
        command = Infer::augment_args(command.next_help_heading(None::<&str>));
    }
    let examples = format!(
        "Examples:
  regweave infer {name} expression.tsv -o network.tsv
  regweave infer {name} expression.tsv --regulators tfs.txt --edges 5000 --report network.html"
    );
    let citation = format!("Cite: {}", entry.citation);
    command.about(entry.summary).long_about(None::<&str>).before_help(examples).after_help(citation)
}

/// The command line, with the options of the methods that `arguments` name; or of all, if there are no arguments.
pub fn declare(arguments: &[OsString]) -> Command {
    let mut infer = Command::new("infer")
        .about("Infer a network")
        .before_help(EXAMPLES)
        .display_order(0)
        .subcommand_required(true)
        // An unknown name gets through, so that the registry can say which method is meant.
        .allow_external_subcommands(true)
        .arg_required_else_help(true)
        .subcommand_value_name("METHOD")
        .subcommand_help_heading("Methods");
    for entry in REGISTRY.iter() {
        let is_needed = arguments.is_empty() || arguments.iter().any(|word| word == entry.name);
        infer = infer.subcommand(method_command(entry, is_needed));
    }
    Menu::command().subcommand(infer)
}

/// The arguments of a command, once its options are validated.
fn parsed<T: FromArgMatches>(matches: &ArgMatches) -> Result<T> {
    T::from_arg_matches(matches).map_err(|error| {
        let message = error.to_string();
        Error::Usage(message.trim_start_matches("error: ").trim_end().to_owned())
    })
}

fn list_methods() -> Result<()> {
    to_stdout(|out| {
        for family in REGISTRY.chunk_by(|a, b| a.family == b.family) {
            writeln!(out, "{}", family[0].family)?;
            for entry in family {
                let remark = if entry.with_defaults().only_ranks() { " (only ranks)" } else { "" };
                writeln!(out, "  {:<13} {}{remark}", entry.name, entry.summary)?;
            }
        }
        Ok(())
    })
}

fn print_completions(shell: clap_complete::Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut declare(&[]), "regweave", &mut script);
    to_stdout(|out| out.write_all(&script))
}

/// Runs the command that was parsed from `line`.
pub fn run(matches: &ArgMatches, line: &str) -> Result<()> {
    if let Some((method, matches)) = matches.subcommand_matches("infer").and_then(ArgMatches::subcommand) {
        let options = command_line::typed(matches, &*methods::find(method)?.with_defaults());
        return parsed::<Infer>(matches)?.run(method, options, line);
    }
    match parsed(matches)? {
        Menu::Evaluate(command) => command.run(),
        Menu::Compare(command) => command.run(line),
        Menu::Report(command) => command.run(),
        Menu::Prepare(command) => command.run(),
        Menu::Simulate(command) => command.run(),
        Menu::Merge(command) => command.run(),
        Menu::Methods => list_methods(),
        Menu::Completions { shell } => print_completions(shell),
    }
}
