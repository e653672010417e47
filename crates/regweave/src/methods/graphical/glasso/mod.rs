//! The graphical lasso (Friedman et al. 2008): a sparse estimate Ω of the inverse of the correlation matrix R. It maximises
//!
//! ```text
//! ln det Ω - tr(R Ω) - λ Σ |Ω_ij|    over i ≠ j
//! ```
//!
//! The genes are split into the components of the graph `|r| > λ`, which are independent problems (Mazumder and Hastie
//! 2012). For a component of s genes, a sweep takes s² times the mean degree in time, and s² in memory.
//!
//! Unlike the paper, we put no penalty on the diagonal. With a regulator list, two genes that are not regulators get no
//! edge. The form of the extended BIC that chooses λ is our own.
//!
//! | file | job |
//! | --- | --- |
//! | `method.rs` | The options, and what is written. |
//! | `path.rs` | The components at a penalty, and the choice of penalty. |
//! | `block.rs` | The solution for one component. |
//! | `lasso.rs` | The lasso regression of one gene on the others. |

mod block;
mod lasso;
mod method;
mod path;

pub use method::Glasso;
