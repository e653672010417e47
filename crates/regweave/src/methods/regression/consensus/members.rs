//! The members of a consensus, and what they return.

use serde::{Deserialize, Serialize};

use crate::methods::registry::STANDALONE;
use crate::methods::{Method, entry};
use crate::{Result, bad_usage};

pub(super) enum Kind {
    Stepwise,
    Ridge,
    Forest,
    /// Forward selection one time point ahead.
    Lagged,
    Other(Box<dyn Method>),
}

pub(super) struct Member {
    /// The heading of its column.
    pub label: String,
    pub kind: Kind,
}

impl Member {
    /// The members that the user's `labels` stand for.
    pub fn from_labels(labels: &[String]) -> Result<Vec<Self>> {
        let mut members = Vec::new();
        for label in labels {
            let is_repeated = labels.iter().filter(|&other| other == label).count() > 1;
            if is_repeated || label.starts_with("consensus") {
                bad_usage!("`--members` cannot hold `{label}` twice, or consensus itself");
            }
            let kind = match label.as_str() {
                "stepwise" => Kind::Stepwise,
                "ridge" => Kind::Ridge,
                "forest" => Kind::Forest,
                _ => {
                    let (_, method) = entry::from_label(STANDALONE, label)?;
                    Kind::Other(method)
                }
            };
            members.push(Self { label: label.clone(), kind });
        }
        Ok(members)
    }

    /// The member that joins by itself when the samples are ordered in time.
    pub fn lagged() -> Self {
        Self { label: "lagged".into(), kind: Kind::Lagged }
    }

    /// The built-in members count as linear: they predict values, and leave ranks alone where those follow depth.
    pub fn is_linear(&self) -> bool {
        match &self.kind {
            Kind::Stepwise | Kind::Ridge | Kind::Forest | Kind::Lagged => true,
            Kind::Other(method) => method.is_linear(),
        }
    }
}

/// What the members found for consecutive targets.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Evidence {
    /// One table for each member: target by target, a value for every regulator.
    pub tables: Vec<Vec<f32>>,
    /// How well ridge regression predicts each target, from 0 to 1. Empty if ridge is no member.
    pub fits: Vec<f32>,
}

impl Evidence {
    /// Adds the evidence for the next targets.
    pub fn append(&mut self, next: Self) {
        for (table, part) in self.tables.iter_mut().zip(next.tables) {
            table.extend(part);
        }
        self.fits.extend(next.fits);
    }
}
