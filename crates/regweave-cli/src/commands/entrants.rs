//! The jobs that `compare` runs, from labels such as `spca:criterion=mw` and from sweeps.

use regweave::methods::{PriorUse, split_label};
use regweave::options::{self, Settings};
use regweave::{Result, bad_usage};
use regweave_job::{Job, PriorFiles};

/// The one option of a label that belongs to the request, and not to the method.
const CUT: &str = "edges";

/// One method with its options.
pub struct Entrant {
    /// Its name in the table and on the page.
    pub label: String,
    pub job: Job,
}

/// The files of `prior` that a method can use.
fn usable(prior: &PriorFiles, prior_use: PriorUse) -> PriorFiles {
    match prior_use {
        PriorUse::Nothing => PriorFiles::default(),
        PriorUse::Constraints => PriorFiles { structure: None, ..prior.clone() },
        PriorUse::Structure => prior.clone(),
    }
}

impl Entrant {
    /// `common` holds all but the method.
    fn new(label: String, common: &Job) -> Result<Self> {
        let (name, settings) = split_label(&label);
        let (cut, options): (Settings, Settings) = settings.into_iter().partition(|(option, _)| option == CUT);
        let mut job = Job { method: name.into(), options, ..common.clone() };
        options::apply(&mut [&mut job.request], &cut).map_err(|error| error.within(&label))?;
        let method = job.method().map_err(|error| error.within(&label))?;
        job.prior = usable(&common.prior, method.prior_use());
        Ok(Self { label, job })
    }

    /// Whether `option` would change what this entrant does.
    fn depends_on(&self, option: &str) -> Result<bool> {
        let option = option.replace('-', "_");
        let method = self.job.method()?;
        Ok(option == CUT || (method.has_option(&option) && !method.without_effect().contains(&option)))
    }
}

/// Replaces each entrant that depends on the option of a sweep, such as `epsilon=0.03,0.05`, by one for each value.
fn swept(entrants: Vec<Entrant>, sweep: &str, common: &Job) -> Result<Vec<Entrant>> {
    let Some((option, values)) = sweep.split_once('=') else {
        bad_usage!("`--sweep` takes an option and its values, such as epsilon=0.03,0.05")
    };
    let mut swept = Vec::new();
    let mut is_used = false;
    for entrant in entrants {
        if entrant.depends_on(option)? {
            is_used = true;
            for value in values.split(',') {
                swept.push(Entrant::new(format!("{}:{option}={value}", entrant.label), common)?);
            }
        } else {
            swept.push(entrant);
        }
    }
    if !is_used {
        bad_usage!("none of the methods has the option `{option}` to sweep, or it has no effect on them");
    }
    Ok(swept)
}

/// An entrant for each of the `labels` and each combination of the values of the `sweeps`. Prior knowledge goes to
/// those that can use it.
pub fn entrants(labels: &[String], sweeps: &[String], common: &Job) -> Result<Vec<Entrant>> {
    let mut entrants = Vec::new();
    for label in labels {
        entrants.push(Entrant::new(label.trim().into(), common)?);
    }
    for sweep in sweeps {
        entrants = swept(entrants, sweep, common)?;
    }
    let most_used = entrants.iter().map(|entrant| entrant.job.prior.files().count()).max().unwrap_or(0);
    if most_used < common.prior.files().count() {
        bad_usage!("prior knowledge is for bn and sem, and `--structure` for sem only. Name one in `--methods`");
    }
    Ok(entrants)
}
