//! What is known of the edges beforehand.

use serde::{Deserialize, Serialize};

use super::expression::Expression;
use crate::{Result, bad_input, examples};

/// What is known of the edges beforehand, for `bn` and `sem`. Methods take genes by number; a `Prior<String>` has
/// them by name, as files do.
///
/// ```
/// use regweave::{Context, Priors, Request, methods::Bn};
/// let data = regweave::simulate::example();
/// let edge = (data.number("G3").unwrap(), data.number("G9").unwrap());
/// let request = Request { priors: Priors { required: vec![edge], ..Priors::default() }, ..Request::default() };
/// let network = regweave::infer(&Bn::default(), &data, &request, &Context::default())?;
/// assert!(network.edges.iter().any(|found| found.ends() == edge));
/// # Ok::<(), regweave::Error>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Prior<Gene = usize> {
    /// Directed edges that must be there.
    pub required: Vec<(Gene, Gene)>,
    /// Directed edges that must not.
    pub forbidden: Vec<(Gene, Gene)>,
    /// Genes that nothing regulates.
    pub exogenous: Vec<Gene>,
    /// The structure to fit, instead of a search.
    pub structure: Option<Vec<(Gene, Gene)>>,
}

/// A [`Prior`] by gene number, as a [`Request`](crate::Request) holds it.
pub type Priors = Prior<usize>;

impl<Gene> Prior<Gene> {
    /// Whether nothing is known.
    pub fn is_empty(&self) -> bool {
        self.genes().next().is_none() && self.structure.is_none()
    }

    /// Every gene that is named, as often as it is.
    pub(crate) fn genes(&self) -> impl Iterator<Item = &Gene> {
        let edges = self.required.iter().chain(&self.forbidden).chain(self.structure.iter().flatten());
        edges.flat_map(|(source, target)| [source, target]).chain(&self.exogenous)
    }
}

fn number(name: &str, data: &Expression) -> Result<usize> {
    match data.number(name) {
        Some(number) => Ok(number),
        None => bad_input!(
            "the prior knowledge names {name}, which is not among the prepared genes ({})",
            examples(data.genes())
        ),
    }
}

fn number_edges(edges: &[(String, String)], data: &Expression) -> Result<Vec<(usize, usize)>> {
    edges.iter().map(|(source, target)| Ok((number(source, data)?, number(target, data)?))).collect()
}

impl Prior {
    /// The same knowledge for data in which genes may have other numbers, because others were set aside.
    pub(crate) fn renumbered(&self, from: &Expression, to: &Expression) -> Result<Self> {
        if from.genes() == to.genes() {
            return Ok(self.clone());
        }
        let name = |gene: &usize| from.genes()[*gene].clone();
        let names = |edges: &Vec<(usize, usize)>| edges.iter().map(|(from, to)| (name(from), name(to))).collect();
        let by_name = Prior {
            required: names(&self.required),
            forbidden: names(&self.forbidden),
            exogenous: self.exogenous.iter().map(name).collect(),
            structure: self.structure.as_ref().map(names),
        };
        by_name.numbered(to)
    }
}

impl Prior<String> {
    /// The same knowledge by the numbers that the genes have in `data`.
    pub fn numbered(&self, data: &Expression) -> Result<Prior> {
        let mut forbidden = Vec::new();
        for (source, target) in &self.forbidden {
            // An edge to a gene that is not there is absent anyway.
            forbidden.extend(data.number(source).zip(data.number(target)));
        }
        Ok(Prior {
            exogenous: self.exogenous.iter().map(|name| number(name, data)).collect::<Result<_>>()?,
            required: number_edges(&self.required, data)?,
            forbidden,
            structure: self.structure.as_ref().map(|edges| number_edges(edges, data)).transpose()?,
        })
    }
}
