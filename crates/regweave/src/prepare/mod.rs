//! From what a file held to data that every method can trust.
//!
//! The methods assume that samples are independent and equally precise, and that two genes move together only if they
//! are related. Real tables break that. A deeply sequenced sample raises all genes at once, a failed one lies far out
//! in all of them, and replicates repeat each other. Each such flaw makes unrelated genes look linked. [`prepare`]
//! looks for the flaws once, for all methods, and either corrects the values or tells the tests of significance what to
//! allow for. `docs/samples.md` describes the same for users.
//!
//! Three rules hold throughout:
//!
//! - **A guard acts only on evidence**, so a clean table is left as it is. A [`Guard`] is the defence against one flaw.
//! - **The table is judged by all its rows**, so choosing genes does not change what is decided about the samples.
//!   Only a screen is recognised by the chosen genes.
//! - **Each gene is then corrected on its own**, so sparse input need never be made dense as a whole. The exceptions
//!   are `--missing pca`, and a table in which a number stands for the missing values.
//!
//! # The two models
//!
//! The *value model* says what the numbers are: counts, intensities or logarithms, and of single cells or not. The
//! transform follows from it.
//!
//! The *sample model* says how far each sample can be trusted. It gives every sample a weight, so that a noisy one
//! counts for less. It groups samples that repeat each other into units, and measures the memory of time series, so
//! that tests do not count the same evidence twice. And it holds the directions to regress out. The header of
//! `samples.rs` walks through it. What both models decided is recorded in a [`Check`], which the run record lists under
//! `model`.
//!
//! # Vocabulary
//!
//! | word | meaning |
//! | --- | --- |
//! | gap | A missing value, held as NaN until it is filled. |
//! | floor | A gene's lowest value. It stands for "not detected", even after a logarithm or z-scores. |
//! | panel | A table of so few genes that a sample's flaw cannot be told from its biology. |
//! | survey | The values of up to 1,000 well-measured genes, by which the samples are judged. |
//! | scale | The factor by which loading or sequencing moved all genes of a sample alike. |
//! | depth, offset | The scale of counts, and the logarithm of a scale. |
//! | trend | What depth still explains of single cells' values once they are scaled. |
//! | stratum | Samples of like depth, among which a null shuffles. |
//! | weight | How much a sample counts in a correlation. |
//! | unit | Samples that repeat each other: a subject, the replicates of a time point, or near copies. |
//! | memory | A gene's correlation between one time point and the next. |
//! | design | The samples' times and perturbed genes. |
//! | screen | An experiment in which most samples each have a gene knocked out. |
//! | spike | One of a gene's few extreme values that hold much of its variance. |
//!
//! # The stages, and their files
//!
//! Start at `stages.rs`, which runs them in this order.
//!
//! | stage | files |
//! | --- | --- |
//! | 1. Choose and order the samples, and name the rows | `start.rs`, `sheet.rs`, `sample_order.rs`, `naming.rs` |
//! | 2. Decide what the values are | `zeros.rs` (does 0 mean missing?), `values.rs` |
//! | 3. Plan the transforms, and estimate the scales | `plan.rs`, `scales.rs`, `offsets.rs` (bulk), `depth.rs` (cells) |
//! | 4. Choose the genes, and read the covariates | `lists.rs`, `duplicates.rs`, `filters.rs`, `covariates.rs` |
//! | 5. Read or guess the design | `design.rs`, `screen.rs` |
//! | 6. Fit the sample model | `samples.rs`, with `noise.rs`, `units.rs`, `copies.rs`, `components.rs`, `structure.rs` |
//! | 7. Set aside the genes that tell too little | `filters.rs` |
//! | 8. Send each gene through the pipeline | `pipeline.rs` |
//!
//! The pipeline scales and transforms a gene (`transform.rs`, `counts.rs`), fills its gaps (`impute.rs`,
//! `iterative_pca.rs`), and applies the weights and covariates (`adjustment.rs`). Spikes are clipped later, just before
//! a method runs (`spikes.rs`), so the table that the user gets keeps them.
//!
//! The other files hold what the stages share: the options (`options.rs`, `choices.rs`), the table in progress
//! (`work.rs`, `gene.rs`), a summary of each row (`profile.rs`), the survey (`survey.rs`) and the record (`check.rs`).

mod adjustment;
mod check;
mod choices;
mod components;
mod copies;
mod counts;
mod covariates;
mod depth;
mod design;
mod duplicates;
mod filters;
mod gene;
mod impute;
mod iterative_pca;
mod lists;
mod naming;
mod noise;
mod offsets;
mod options;
mod pipeline;
mod plan;
mod profile;
mod sample_order;
mod samples;
mod scales;
mod screen;
mod sheet;
mod spikes;
mod stages;
mod start;
mod structure;
mod survey;
mod transform;
mod units;
mod values;
mod work;
mod zeros;

pub use check::{Check, HiddenStructure, Units};
pub use choices::{Duplicates, Guard, Missing, Transform, ValueKind};
pub use options::{Annotations, Preparation};
pub use screen::recognise_screen;
pub(crate) use spikes::clip_spikes;
pub use stages::{Prepared, prepare, prepare_in_one_form};
pub use work::SetAside;
