//! Hands a network to the writer of its format.

use std::io::{self, Write};

use regweave::data::Network;

use super::format::Format;
use super::{delimited, exports, graphs, workbook};

/// Writes a network. `delimiter` counts for the formats that leave it to the file's ending.
///
/// If the format cannot hold the network, the error is of the kind [`io::ErrorKind::InvalidData`].
pub fn write_network(out: &mut dyn Write, network: &Network, format: Format, delimiter: u8) -> io::Result<()> {
    match format {
        Format::Tsv => delimited::write_edges(out, network, b'\t'),
        Format::Csv => delimited::write_edges(out, network, b','),
        Format::Matrix => delimited::write_matrix(out, network, delimiter),
        Format::Xlsx => workbook::write_edges(out, network),
        Format::Graphml => graphs::write_graphml(out, network),
        Format::Dot => graphs::write_dot(out, network),
        Format::Sif => exports::write_sif(out, network),
        Format::Pyscenic => exports::write_pyscenic(out, network, delimiter),
        Format::Viper => exports::write_viper(out, network),
        Format::Decoupler => exports::write_decoupler(out, network, delimiter),
        Format::Beeline => exports::write_beeline(out, network),
        Format::Dream => exports::write_dream(out, network),
    }
}
