//! The seed, the threads and the limits of a run.

use regweave::options::{count, non_negative};
use regweave::{Context, Error, Monitor, Result};

/// Bytes from a size such as `4G`, `500MB` or `1.5GiB`.
fn size(text: &str) -> Result<u64, &'static str> {
    let text = text.to_uppercase();
    let (number, unit) = text.split_at(text.find(|symbol: char| symbol.is_alphabetic()).unwrap_or(text.len()));
    let (prefix, base) =
        unit.strip_suffix("IB").map_or((unit.trim_end_matches('B'), 1000f64), |prefix| (prefix, 1024.0));
    match (number.trim().parse::<f64>(), ["", "K", "M", "G", "T"].iter().position(|known| *known == prefix)) {
        (Ok(number), Some(power)) if number > 0.0 => Ok((number * base.powi(power as i32)) as u64),
        _ => Err("must be a size such as 500M or 4G"),
    }
}

/// The memory that the machine, the process's cgroup and its own limits leave free.
fn free_memory() -> u64 {
    let mut limits = Vec::new();
    if let Ok(system) = sysinfo::System::new_with_specifics(
        sysinfo::RefreshKind::nothing().with_memory(sysinfo::MemoryRefreshKind::nothing().with_ram()),
    ) {
        limits.push(Some(system.available_memory()).filter(|&bytes| bytes > 0));
        limits.push(system.cgroup_limits().map(|limits| limits.total_memory.saturating_sub(limits.rss)));
    }
    #[cfg(unix)]
    {
        use rustix::process::{Resource, getrlimit};
        // Address space also holds code, stacks and the allocator's reserves.
        limits.extend(
            [Resource::As, Resource::Data].map(|resource| getrlimit(resource).current.map(|bytes| bytes / 4 * 3)),
        );
    }
    limits.into_iter().flatten().min().unwrap_or(u64::MAX)
}

/// The options that every computing command has.
#[derive(Debug, Clone, clap::Args)]
#[command(about = None, long_about = None, next_help_heading = "Running")]
pub struct Resources {
    /// The seed of every random choice
    #[arg(long, value_name = "S", default_value_t = 1)]
    pub seed: u64,
    /// How many threads to use; the result does not depend on it [default: all cores]
    #[arg(long, value_name = "N", value_parser = count(1, 4096))]
    pub threads: Option<usize>,
    /// Refuse a job that needs more memory than this, such as 4G [default: what is free]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    pub max_memory: Option<u64>,
    /// Refuse a step that is estimated to take more CPU seconds [default: 900 for searches over sets of genes, else 86400]
    #[arg(long, value_name = "SECONDS", value_parser = non_negative)]
    pub max_work: Option<f64>,
    /// Print no summary and no progress
    #[arg(long, short)]
    pub quiet: bool,
}

impl Resources {
    /// Runs `work` on the threads, and in the surroundings, that the options ask for.
    pub fn run<T: Send>(&self, monitor: &dyn Monitor, work: impl FnOnce(&Context) -> Result<T> + Send) -> Result<T> {
        let context = Context {
            seed: self.seed,
            max_memory: self.max_memory.unwrap_or_else(free_memory),
            max_work: self.max_work,
            monitor,
            ..Context::default()
        };
        let Some(threads) = self.threads else { return work(&context) };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        pool.map_err(|cause| Error::Input(format!("{threads} threads cannot be started: {cause}")))?
            .install(|| work(&context))
    }
}
