//! `report`: a page for networks that were written earlier.

use std::path::PathBuf;

use regweave::options::command_line::Arguments;
use regweave::{Context, Result};
use regweave_io::write::check_destination;
use regweave_job::{Record, Reference, write_to};
use regweave_report::Shown;
use serde_json::json;

use super::networks::read_networks;

#[derive(clap::Args)]
pub struct Report {
    /// Edge tables; a run record beside one adds its diagnostics
    #[arg(required = true, value_name = "NETWORK")]
    networks: Vec<PathBuf>,
    /// The page to write
    #[arg(short, long, value_name = "OUT.html")]
    output: PathBuf,
    #[command(flatten)]
    reference: Arguments<Reference>,
    /// The seed of the layout
    #[arg(long, value_name = "S", default_value_t = Context::default().seed)]
    seed: u64,
}

impl Report {
    pub fn run(self) -> Result<()> {
        let mut inputs = self.networks.clone();
        inputs.extend(self.networks.iter().map(|path| Record::path_beside(path)));
        inputs.extend(self.reference.truth.clone());
        check_destination(&self.output, &inputs)?;

        let mut networks = read_networks(&self.networks)?;
        let truth = self.reference.read()?;
        let mut shown = Vec::new();
        for stored in &mut networks {
            stored.network.sort();
            shown.push(Shown { label: &stored.name, network: &stored.network, record: json!(stored.record) });
        }
        let truth = truth.as_ref().map(|truth| (truth, &self.reference.scoring));
        let page = regweave_report::render(&shown, truth, self.seed)?;
        write_to(Some(&self.output), |out| out.write_all(page.as_bytes()))
    }
}
