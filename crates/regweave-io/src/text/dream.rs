//! The sample sheet that DREAM's files hold in their first column: `Time` or `strain`.

use regweave::data::{SampleSheet, Table};

use super::numbers::parse_any;
use super::words::plain_word;

/// Gives `table` a sheet if `corner`, the heading of its sample names, says that they are times or strains.
pub(super) fn add_sheet(table: &mut Table, corner: &str) {
    match plain_word(corner).as_str() {
        "time" => add_times(table),
        "strain" => add_knockouts(table),
        _ => {}
    }
}

/// A new series starts wherever the time falls back. Times recur, so the samples are renamed, as in `TS2_t50`.
fn add_times(table: &mut Table) {
    let times: Option<Vec<f64>> = table.samples.iter().map(|label| parse_any(label)).collect();
    let Some(times) = times else { return };

    let mut series = Vec::new();
    let mut n_series = 0;
    for (sample, &time) in times.iter().enumerate() {
        if sample == 0 || time < times[sample - 1] {
            n_series += 1;
        }
        series.push(format!("TS{n_series}"));
        table.samples[sample] = format!("TS{n_series}_t{time}");
    }
    let times = times.iter().map(f64::to_string).collect();
    let columns = vec![("series".into(), series), ("time".into(), times)];
    table.sheet = Some(SampleSheet { samples: table.samples.clone(), columns });
}

/// The strain `G1(-/-)` lacks both copies of G1, and `G1(+/-)` one. Any other is a wild type.
fn add_knockouts(table: &mut Table) {
    let mut perturbed = Vec::new();
    for strain in &table.samples {
        let gene = strain.strip_suffix("(-/-)").or(strain.strip_suffix("(+/-)"));
        perturbed.push(gene.unwrap_or_default().to_owned());
    }
    let columns = vec![("perturbed".into(), perturbed)];
    table.sheet = Some(SampleSheet { samples: table.samples.clone(), columns });
}
