//! A new order of the samples.

/// The samples' former positions in their new order, and the other way round.
#[derive(Debug, Clone)]
pub(crate) struct Reordering {
    former: Vec<usize>,
    new: Vec<usize>,
}

impl Reordering {
    /// `former` lists each position once.
    pub fn new(former: Vec<usize>) -> Self {
        let mut new = vec![0; former.len()];
        for (position, &sample) in former.iter().enumerate() {
            new[sample] = position;
        }
        Self { former, new }
    }

    pub fn changes_nothing(&self) -> bool {
        self.former.is_sorted()
    }

    /// The reordering that undoes this one.
    pub fn inverse(self) -> Self {
        Self { former: self.new, new: self.former }
    }

    pub fn n_samples(&self) -> usize {
        self.former.len()
    }

    /// Where a sample goes.
    pub fn new_position(&self, sample: usize) -> usize {
        self.new[sample]
    }

    /// Reorders `items`, which has one for each sample or none at all. `scratch` is only room to work in.
    pub fn apply_with<T: Clone>(&self, items: &mut [T], scratch: &mut Vec<T>) {
        if scratch.len() != items.len() {
            *scratch = items.to_vec();
        }
        // The items are read in their order, and moved while they arrive from memory. Copying them first is slower.
        for (item, &position) in items.iter().zip(&self.new) {
            scratch[position].clone_from(item);
        }
        items.clone_from_slice(scratch);
    }

    /// Reorders `items`, which has one for each sample or none at all.
    pub fn apply<T: Clone>(&self, items: &mut [T]) {
        self.apply_with(items, &mut Vec::new());
    }

    /// Gives the members of each group of samples their new positions, in order.
    pub fn apply_to_groups(&self, groups: &mut [Vec<usize>]) {
        for group in groups {
            for sample in group.iter_mut() {
                *sample = self.new[*sample];
            }
            group.sort_unstable();
        }
    }
}
