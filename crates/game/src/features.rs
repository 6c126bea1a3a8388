//! Filling in a feature vector.

/// Writes groups of features one after another, into a vector of zeros.
pub(crate) struct Features<'a>(pub &'a mut [f32]);

impl Features<'_> {
    /// Passes over the next `len` features, and returns them.
    pub fn group(&mut self, len: usize) -> &mut [f32] {
        let (group, rest) = std::mem::take(&mut self.0).split_at_mut(len);
        self.0 = rest;
        group
    }

    pub fn one_hot(&mut self, index: usize, len: usize) {
        self.group(len)[index] = 1.0;
    }

    pub fn ratio(&mut self, part: i32, whole: i32) {
        self.group(1)[0] = part as f32 / whole as f32;
    }
}
