//! The seed, the threads and the limits of a run.

use regweave::options::{Kind, Misfit, OptionValue, Options, Setting};
use regweave::{Context, Error, Monitor, Result};
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

/// An amount of memory. Users give it as a number of bytes, or as a size such as `4G`, `500MB` or `1.5GiB`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Bytes(pub u64);

/// The bytes in one `unit`, which is in capitals.
fn bytes_in(unit: &str) -> Option<f64> {
    let (prefix, base) = match unit.strip_suffix("IB") {
        Some(prefix) => (prefix, 1024_f64),
        None => (unit.strip_suffix('B').unwrap_or(unit), 1000_f64),
    };
    let power = ["", "K", "M", "G", "T"].iter().position(|&known| known == prefix)?;
    Some(base.powi(power as i32))
}

impl OptionValue for Bytes {
    fn kind() -> Kind {
        Kind::Text("a size such as 500M or 4G")
    }

    fn from_setting(setting: &Setting) -> Result<Self, Misfit> {
        let text = String::from_setting(setting)?.to_uppercase();
        let (number, unit) = text.split_at(text.trim_end_matches(char::is_alphabetic).len());
        match (number.trim().parse::<f64>(), bytes_in(unit)) {
            (Ok(number), Some(bytes)) if number > 0.0 => Ok(Self((number * bytes) as u64)),
            _ => Err(Misfit::Value),
        }
    }

    fn to_setting(&self) -> Setting {
        self.0.to_setting()
    }
}

/// The memory that the machine, the process's cgroup and its own limits leave free.
fn free_memory() -> u64 {
    let mut limits = Vec::new();
    let only_memory = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
    if let Ok(system) = System::new_with_specifics(only_memory) {
        // A system that does not say gives 0.
        if system.available_memory() > 0 {
            limits.push(system.available_memory());
        }
        if let Some(cgroup) = system.cgroup_limits() {
            limits.push(cgroup.total_memory.saturating_sub(cgroup.rss));
        }
    }
    #[cfg(unix)]
    for resource in [rustix::process::Resource::As, rustix::process::Resource::Data] {
        if let Some(bytes) = rustix::process::getrlimit(resource).current {
            // A quarter is left for code, stacks and the allocator's reserves.
            limits.push(bytes / 4 * 3);
        }
    }
    limits.into_iter().min().unwrap_or(u64::MAX)
}

/// The options that every computing command has.
#[derive(Debug, Clone, Options)]
pub struct Resources {
    /// The seed of every random choice
    #[option(default = Context::default().seed, placeholder = "S")]
    pub seed: u64,
    /// How many threads to use; the result does not depend on it [default: all cores]
    #[option(range = 1..=4096, placeholder = "N")]
    pub threads: Option<usize>,
    /// Refuse a job that needs more memory than this, such as 4G [default: what is free]
    #[option(placeholder = "SIZE")]
    pub max_memory: Option<Bytes>,
    /// Refuse a step that is estimated to take more CPU seconds [default: 900 for searches over sets of genes, else 86400]
    #[option(range = 0.0.., placeholder = "SECONDS")]
    pub max_work: Option<f64>,
    /// Print no summary and no progress
    #[option(short = 'q')]
    pub quiet: bool,
}

impl Resources {
    /// Runs `work` on the threads, and in the surroundings, that the options ask for.
    pub fn run<T: Send>(&self, monitor: &dyn Monitor, work: impl FnOnce(&Context) -> Result<T> + Send) -> Result<T> {
        regweave::vector_level()?;
        let context = Context {
            seed: self.seed,
            max_memory: self.max_memory.map_or_else(free_memory, |limit| limit.0),
            max_work: self.max_work,
            monitor,
            ..Context::default()
        };
        let Some(threads) = self.threads else { return work(&context) };
        match rayon::ThreadPoolBuilder::new().num_threads(threads).build() {
            Ok(pool) => pool.install(|| work(&context)),
            Err(cause) => Err(Error::io(format!("{threads} threads cannot be started"), std::io::Error::other(cause))),
        }
    }
}
