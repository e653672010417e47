use clap::{ArgMatches, Args, Command, FromArgMatches};

use super::*;
use crate::error::Error;

/// A method as the command and Python know it.
pub struct Entry {
    /// Its name on the command line.
    pub name: &'static str,
    /// Its family.
    pub family: &'static str,
    /// One line on what it does.
    pub summary: &'static str,
    /// What to cite.
    pub citation: &'static str,
    /// Adds its options to a command.
    pub declare: fn(Command) -> Command,
    /// The method with the options that such a command parsed.
    pub build: fn(&ArgMatches) -> Result<Box<dyn Method>>,
}

impl Entry {
    const fn of<M: Method + Args + FromArgMatches + 'static>(
        name: &'static str,
        family: &'static str,
        summary: &'static str,
        citation: &'static str,
    ) -> Self {
        fn build<M: Method + FromArgMatches + 'static>(matches: &ArgMatches) -> Result<Box<dyn Method>> {
            let method = M::from_arg_matches(matches).map_err(|error| options::usage_error(&error))?;
            method.check()?;
            Ok(Box::new(method))
        }
        Self { name, family, summary, citation, declare: M::augment_args, build: build::<M> }
    }

    /// The method with options given as command-line words, such as `--epsilon=0.03`.
    pub fn parse(&self, words: &[String]) -> Result<Box<dyn Method>> {
        let matches = (self.declare)(Command::new(self.name).no_binary_name(true)).try_get_matches_from(words);
        (self.build)(&matches.map_err(|error| options::usage_error(&error))?)
    }
}

/// The entry called `name`.
pub fn find(name: &str) -> Result<&'static Entry> {
    REGISTRY.iter().find(|entry| entry.name == name).ok_or_else(|| {
        let names: Vec<&str> = REGISTRY.iter().map(|entry| entry.name).collect();
        Error::Usage(format!("there is no method `{name}`. The methods are {}", names.join(", ")))
    })
}

/// The entry and the method that a label such as `spca:criterion=mw:stable` stands for. A `+` stands for the
/// comma in a list, as in `consensus:members=clr+ridge`.
pub fn from_label(label: &str) -> Result<(&'static Entry, Box<dyn Method>)> {
    let mut parts = label.split(':');
    let entry = find(parts.next().unwrap_or_default())?;
    let method = entry.parse(&parts.map(|option| format!("--{}", option.replace('+', ","))).collect::<Vec<_>>());
    Ok((entry, method.map_err(|error| Error::Usage(format!("{label}: {error}")))?))
}

const PATH: &str = "path consistency";
const COEXPRESSION: &str = "co-expression";
const GRAPHICAL: &str = "graphical and causal";
const INFORMATION: &str = "mutual information";
const TRIPLET: &str = "three-gene information";
const REGRESSION: &str = "regression and ensembles";

/// Every method.
#[rustfmt::skip]
pub static REGISTRY: &[Entry] = &[
    Entry::of::<Spca>("spca", PATH, "Path consistency with part mutual information over many gene orders", "Entropy 24:693 (2022); Zhao et al., PNAS 113:5130 (2016)"),
    Entry::of::<PcaPmi>("pca-pmi", PATH, "One path-consistency pass with part mutual information", "Zhao et al., PNAS 113:5130 (2016)"),
    Entry::of::<PcaCmi>("pca-cmi", PATH, "One pass with conditional mutual information", "Zhang et al., Bioinformatics 28:98 (2012)"),
    Entry::of::<Cmi2ni>("cmi2ni", PATH, "One pass with conditional mutual inclusive information", "Zhang et al., Nucleic Acids Res 43:e31 (2015)"),
    Entry::of::<HardThreshold>("correlation", COEXPRESSION, "Pairs whose correlation passes a threshold", "Carter et al., Bioinformatics 20:2242 (2004)"),
    Entry::of::<Wgcna>("wgcna", COEXPRESSION, "Soft threshold and topological overlap", "Zhang and Horvath, Stat Appl Genet Mol Biol 4:17 (2005)"),
    Entry::of::<SymmetricN>("symmetric-n", COEXPRESSION, "Genes that are among each other's nearest", "Agrawal, Phys Rev Lett 89:268702 (2002)"),
    Entry::of::<AsymmetricN>("asymmetric-n", COEXPRESSION, "The same, with longer lists for regulators", "Chen et al., BMC Bioinformatics 9:75 (2008)"),
    Entry::of::<Parcora>("parcora", GRAPHICAL, "Low-order partial correlation, the 0-1 graph and FOCI", "de la Fuente et al., Bioinformatics 20:3565 (2004)"),
    Entry::of::<Ggm>("ggm", GRAPHICAL, "Gaussian graphical model by shrinkage", "Schaefer and Strimmer, Stat Appl Genet Mol Biol 4:32 (2005)"),
    Entry::of::<Glasso>("glasso", GRAPHICAL, "Graphical lasso", "Friedman, Hastie and Tibshirani, Biostatistics 9:432 (2008)"),
    Entry::of::<Sem>("sem", GRAPHICAL, "Structural equation model, with feedback loops", "Xiong, Li and Fang, Genetics 166:1037 (2004)"),
    Entry::of::<Bn>("bn", GRAPHICAL, "Bayesian network by tabu search", "Friedman et al., J Comput Biol 7:601 (2000)"),
    Entry::of::<Pc>("pc", GRAPHICAL, "The stable PC algorithm", "Colombo and Maathuis, JMLR 15:3741 (2014)"),
    Entry::of::<Dbn>("dbn", GRAPHICAL, "Dynamic Bayesian network for time series", "Husmeier, Bioinformatics 19:2271 (2003)"),
    Entry::of::<Rn>("rn", INFORMATION, "Relevance network: pairs with significant mutual information", "Butte and Kohane, Pac Symp Biocomput 5:418 (2000)"),
    Entry::of::<Aracne>("aracne", INFORMATION, "The relevance network less the weakest edge of each triangle", "Margolin et al., BMC Bioinformatics 7(S1):S7 (2006)"),
    Entry::of::<Clr>("clr", INFORMATION, "Mutual information against each gene's background", "Faith et al., PLoS Biology 5:e8 (2007)"),
    Entry::of::<C3net>("c3net", INFORMATION, "Each gene's strongest significant partner", "Altay and Emmert-Streib, BMC Systems Biology 4:132 (2010)"),
    Entry::of::<Mrnet>("mrnet", INFORMATION, "Maximum relevance, minimum redundancy", "Meyer et al., EURASIP J Bioinform Syst Biol 2007:79879"),
    Entry::of::<SaClr>("sa-clr", TRIPLET, "CLR with the synergy of two regulators", "Watkinson et al., Ann NY Acad Sci 1158:302 (2009)"),
    Entry::of::<Mi3>("mi3", TRIPLET, "The best pair of regulators for each gene", "Luo, Hankenson and Woolf, BMC Bioinformatics 9:467 (2008)"),
    Entry::of::<Cmi>("cmi", TRIPLET, "The least conditional information given any one gene", "Soranzo, Bianconi and Altafini, Bioinformatics 23:1640 (2007)"),
    Entry::of::<Dcm>("dcm", TRIPLET, "Mutual information times the least conditional information", "Zhao, Serpedin and Dougherty, IEEE/ACM TCBB 5:262 (2008)"),
    Entry::of::<MiCmi>("mi-cmi", TRIPLET, "Mutual information, pruned and extended by conditioning", "Liang and Wang, EURASIP J Bioinform Syst Biol 2008:253894"),
    Entry::of::<Forest>("forest", REGRESSION, "Tree ensembles per target, as in GENIE3", "Huynh-Thu et al., PLoS ONE 5:e12776 (2010)"),
    Entry::of::<Consensus>("consensus", REGRESSION, "Recommended: randomised regression, ridge and forest combined", "regweave, and for its forest Huynh-Thu et al., PLoS ONE 5:e12776 (2010)"),
];
