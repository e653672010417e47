//! Information from nearest neighbours (Kraskov et al. 2004; Frenzel and Pompe 2007).
//!
//! The distance between two samples is the largest of their differences in each gene. Each sample's `k`-th neighbour
//! sets a radius, and the estimate compares `k` with how many samples lie within that radius in fewer genes.

mod conditional;
mod gene;
mod lanes;
mod neighbours;
mod search;

pub(super) use conditional::NeighbourTriplets;
pub(super) use neighbours::Neighbours;
