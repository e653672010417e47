//! Any bytes give each reader a result or an error, never a panic.
#![no_main]

use regweave_io::{Hints, parse_table, read_list, read_network, read_pairs, read_sheet, read_table, read_truth};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let hints = Hints { max_memory: 100 << 20, ..Hints::default() };
    let _ = parse_table(bytes, &Default::default(), &hints);
    let _ = regweave_io::shard::Shard::parse(bytes);

    let folder = std::env::temp_dir().join(format!("regweave-fuzz-{}", std::process::id()));
    let file = folder.join("matrix.mtx");
    if std::fs::create_dir(&folder).is_ok() {
        std::fs::write(folder.join("genes.tsv"), "a\nb\n").unwrap();
        std::fs::write(folder.join("barcodes.tsv"), "c\nd\n").unwrap();
    }
    std::fs::write(&file, bytes).unwrap();
    let _ = (read_list(&file), read_pairs(&file), read_sheet(&file), read_truth(&file), read_network(&file));
    let _ = read_table(&folder, &Default::default(), &hints);
});
