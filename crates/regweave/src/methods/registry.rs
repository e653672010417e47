//! The list of methods. A line here puts a method into the command, into Python and into the shared tests.
//!
//! The consensus can take any of these as a member, so it is not among them: `catalogue.rs` adds it.

use super::coexpression::{AsymmetricN, HardThreshold, SymmetricN, Wgcna};
use super::entry::Entry;
use super::graphical::{Bn, Dbn, Ggm, Glasso, Parcora, Pc, Sem};
use super::information::{Aracne, C3net, Clr, Mrnet, Rn};
use super::path::{Cmi2ni, PcaCmi, PcaPmi, Spca};
use super::regression::Forest;
use super::triplet::{Cmi, Dcm, Mi3, MiCmi, SaClr};

const PATH: &str = "path consistency";
const COEXPRESSION: &str = "co-expression";
const GRAPHICAL: &str = "graphical and causal";
const INFORMATION: &str = "mutual information";
const TRIPLET: &str = "three-gene information";
pub(super) const REGRESSION: &str = "regression and ensembles";

/// The methods that stand alone, family by family.
#[rustfmt::skip]
pub(super) static STANDALONE: &[Entry] = &[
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
];
