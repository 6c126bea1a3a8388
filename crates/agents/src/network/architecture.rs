//! Which matrices a network has, and how a view becomes its input.

use std::ops::Range;

use sparring_core::hot::{prefetch_all, refill};
use sparring_core::{ActionId, Observations};

use super::Board;
use super::board::{CHANNELS, Geometry};
use super::matrix::VECTOR_LEN;

/// The features outside the board are scaled to about this Euclidean length, so that their units do
/// not matter.
pub const INPUT_LENGTH: f32 = 3.0;

#[derive(Clone, Debug, PartialEq)]
pub struct Architecture {
    pub features: usize,
    pub actions: usize,
    /// Of each hidden layer. There is at least one.
    pub widths: Vec<usize>,
    /// Fixed factors on the features outside the board, and on those of the board.
    pub scales: [f32; 2],
    pub(super) geometry: Option<Geometry>,
}

/// One matrix of weights. Each has a row for each of its inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// The first takes the features outside the board, and the last gives the outputs. The last row
    /// holds the biases.
    Dense(usize),
    /// From the channels of all cells to the first hidden layer.
    Trunk,
    /// To the channels of a cell: from its position, from its difference to its kind, and from one
    /// of its patterns.
    Cells,
    Planes,
    Patterns(usize),
    /// From the channels of a cell to an action's energy and advantage. The last row is the value's.
    Filters,
}

/// What a network takes of one view.
#[derive(Clone, Debug, Default)]
pub struct Input {
    /// The position and the value of each feature that is not 0, in order.
    pub features: Vec<(u32, f32)>,
    pub legal: Vec<ActionId>,
    /// Which of those features lie on the board.
    pub(super) on_board: Range<usize>,
    /// For each table of patterns in turn, the row of each cell.
    pub(super) patterns: Vec<u16>,
    /// Where a cell is not exactly its kind: the cell, a plane, and the difference there.
    pub(super) deviations: Vec<(u16, u16, f32)>,
}

impl Input {
    /// Begins to load it into the cache.
    pub fn prefetch(&self) {
        prefetch_all(&self.features);
        prefetch_all(&self.legal);
        prefetch_all(&self.patterns);
    }

    /// Takes a view, which must then be [encoded](Architecture::encode).
    pub fn read(&mut self, views: &Observations, row: usize) {
        refill(&mut self.legal, views.mask(row).actions());
        self.features.clear();
        for (start, block) in (0..).step_by(64).zip(views.features(row).chunks(64)) {
            // A branch for each feature would be mispredicted.
            let marks = block.iter().enumerate().map(|(place, &x)| u64::from(x != 0.0) << place);
            let mut nonzero = marks.fold(0, |all, mark| all | mark);
            self.features.extend((0..nonzero.count_ones()).map(|_| {
                let place = nonzero.trailing_zeros();
                nonzero &= nonzero - 1;
                (start + place, block[place as usize])
            }));
        }
    }
}

impl Architecture {
    /// Of a layer that is learned here.
    pub const MAX_WIDTH: usize = 1024;

    /// A `board` must [fit](Board::fits).
    pub fn new(features: usize, actions: usize, widths: Vec<usize>, board: Option<Board>) -> Self {
        let geometry = board.map(Geometry::new);
        Architecture { features, actions, widths, scales: [1.0; 2], geometry }
    }

    pub fn board(&self) -> Option<&Board> {
        self.geometry.as_ref().map(|geometry| &geometry.board)
    }

    /// Sets the scales by a sample of views.
    pub fn fit_scales<'a>(&mut self, sample: impl ExactSizeIterator<Item = &'a Input>) {
        let (count, span) = (sample.len() as f64, self.board_span());
        let (mut squares, mut largest) = (0.0, 0f32);
        for &(position, x) in sample.flat_map(|input| &input.features) {
            match span.contains(&position) {
                true => largest = largest.max(x.abs()),
                false => squares += f64::from(x).powi(2),
            }
        }
        let scales = [INPUT_LENGTH / (squares / count).sqrt() as f32, largest.recip()];
        self.scales = scales.map(|scale| if scale.is_normal() { scale } else { 1.0 });
    }

    /// Whether a stored input could be one of this network's.
    pub fn admits(&self, Input { features, legal, .. }: &Input) -> bool {
        features.is_sorted_by(|a, b| a.0 < b.0)
            && features
                .iter()
                .all(|&(position, x)| (position as usize) < self.features && x.is_finite())
            && legal.iter().all(|action| action.index() < self.actions)
    }

    pub fn encode(&self, input: &mut Input) {
        let Range { start, end } = self.board_span();
        let before = |limit| input.features.partition_point(|&(position, _)| position < limit);
        input.on_board = before(start)..before(end);
        if let Some(geometry) = &self.geometry {
            geometry.encode(input);
        }
    }

    fn board_span(&self) -> Range<u32> {
        self.board().map_or(0..0, |board| board.start as u32..(board.start + board.len()) as u32)
    }

    /// The rows of the first dense layer that an input takes, each with its factor. The last is the bias.
    #[inline(always)]
    pub(super) fn dense_inputs(&self, input: &Input) -> impl Iterator<Item = (usize, f32)> {
        let (skipped, scale) = (self.board_span().len(), self.scales[0]);
        let before = input.features[..input.on_board.start].iter();
        let after = input.features[input.on_board.end..].iter();
        (before.map(move |&(position, x)| (position as usize, scale * x)))
            .chain(after.map(move |&(position, x)| (position as usize - skipped, scale * x)))
            .chain([(self.features - skipped, 1.0)])
    }

    /// The dense layers come first, in order, and the tables of patterns last.
    pub(super) fn parts(&self) -> Vec<Part> {
        let mut parts: Vec<_> = (0..=self.widths.len()).map(Part::Dense).collect();
        if let Some(board) = self.board() {
            parts.extend([Part::Trunk, Part::Cells, Part::Planes, Part::Filters]);
            parts.extend((0..board.patterns.len()).map(Part::Patterns));
        }
        parts
    }

    /// The rows and the columns of a part. A dense layer takes a hidden layer with its padding.
    pub(super) fn shape(&self, part: Part) -> [usize; 2] {
        let outputs =
            |layer: usize| self.widths.get(layer).copied().unwrap_or(1 + 2 * self.actions);
        let board = || self.board().expect("only a board has such a part");
        match part {
            Part::Dense(0) => [self.features - self.board_span().len() + 1, outputs(0)],
            Part::Dense(layer) => {
                [outputs(layer - 1).next_multiple_of(VECTOR_LEN) + 1, outputs(layer)]
            }
            Part::Trunk => [board().cells() * CHANNELS, outputs(0)],
            Part::Cells => [board().cells(), CHANNELS],
            Part::Planes => [board().planes, CHANNELS],
            Part::Patterns(table) => [board().table_rows(table), CHANNELS],
            Part::Filters => [board().filters() + 1, 2 * CHANNELS],
        }
    }
}
