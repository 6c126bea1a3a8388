//! Finding a board from the shapes of the features, and from a sample of play.

use std::cmp::Reverse;

use indexmap::IndexMap;
use sparring_core::ActionId;

use super::{Board, MAX_CELLS, MAX_KINDS, REACH};
use crate::network::Input;

/// A board has at least so many rows and columns.
const LEAST_SIDE: usize = 3;
/// The most contents that one pattern may have, away from the edges. With more, each would be too
/// rare to learn.
const MOST_PATTERNS: usize = 6600;
/// A layout is accepted if, in this share of the moves, one of the action's cells changed.
const AGREEMENT: f64 = 0.8;
/// So many actions may follow those of the cells, such as a pass.
const MOST_OTHER_ACTIONS: usize = 2;

/// One of the seat's decisions in the sample.
pub struct Move<'a> {
    pub before: &'a Input,
    pub action: ActionId,
    /// The seat's next decision, if the episode had one.
    pub after: Option<&'a Input>,
}

/// How actions may lie on a board.
#[derive(Clone, Copy, Debug)]
enum Layout {
    /// Each cell has as many. The ids go through all actions of a cell first, or through all cells
    /// first; and through the cells by rows, or else by columns.
    Cells {
        cell_first: bool,
        by_rows: bool,
    },
    Columns,
    Rows,
}

impl Board {
    /// The largest array that can be read as a board, if its cells differ.
    pub fn detect(shapes: &[Vec<usize>], actions: usize, sample: &[Move]) -> Option<Board> {
        let (mut start, mut boards) = (0, Vec::new());
        for shape in shapes {
            boards.extend(candidate_boards(start, shape));
            start += shape.iter().product::<usize>();
        }
        let counted = boards.into_iter().map(|board| {
            let planes = board.informative_planes(sample);
            (board.count_kinds(sample, &planes), planes, board)
        });
        // Along the wrong axis, a "cell" is a whole line of the board, and has far more kinds. Where both
        // axes give many, a square board is the likelier.
        let varied = counted.filter(|(kinds, ..)| kinds.len() > 1);
        let (mut kinds, planes, mut board) = varied.min_by_key(|(kinds, _, board)| {
            let is_oblong = board.rows != board.cols;
            (Reverse(board.len()), kinds.len().min(MAX_KINDS + 1), is_oblong, board.planes)
        })?;
        kinds.truncate(MAX_KINDS);
        board.kinds = kinds;
        let layout = board.find_layout(actions, sample, &planes);
        board.taps = (0..actions).map(|action| board.taps_of(layout, actions, action)).collect();
        board.patterns = lines(board.kinds.len());
        if !matches!(layout, Some(Layout::Columns | Layout::Rows)) {
            board.patterns.extend(blocks(board.kinds.len()));
        }
        Some(board)
    }

    /// Whether it has more kinds of cell than a board from an earlier sample, or is the first to
    /// place the actions.
    pub fn improves_on(&self, earlier: Option<&Board>) -> bool {
        let has_taps = |board: &Board| board.filters() > 0;
        earlier.is_none_or(|earlier| {
            self.kinds.len() > earlier.kinds.len() || has_taps(self) && !has_taps(earlier)
        })
    }

    /// Which planes tell the kind of a cell. One that is the same in all cells, such as a clock, does not.
    /// Nor does one with very many values, unless there is no other.
    fn informative_planes(&self, sample: &[Move]) -> Vec<bool> {
        let (all, mut varies) = (vec![true; self.planes], vec![false; self.planes]);
        let mut values = vec![Vec::new(); self.planes];
        for contents in sample.iter().map(|step| self.contents(step.before, &all)) {
            for cell in contents.chunks_exact(self.planes) {
                for (plane, (values, value)) in values.iter_mut().zip(cell).enumerate() {
                    varies[plane] |= *value != contents[plane];
                    if values.len() <= MAX_KINDS && !values.contains(value) {
                        values.push(*value);
                    }
                }
            }
        }
        let discrete = Vec::from_iter(
            varies.iter().zip(values).map(|(&varies, values)| varies && values.len() <= MAX_KINDS),
        );
        if discrete.contains(&true) { discrete } else { varies }
    }

    /// The values of the planes, cell after cell, with 0 for all but the chosen `planes`.
    fn contents(&self, input: &Input, planes: &[bool]) -> Vec<u32> {
        let mut contents = vec![0; self.len()];
        for &(position, x) in &input.features {
            let feature = (position as usize).checked_sub(self.start).filter(|&f| f < self.len());
            if let Some((cell, plane)) = feature.map(|feature| self.place(feature))
                && planes[plane]
            {
                contents[cell * self.planes + plane] = x.to_bits();
            }
        }
        contents
    }

    /// All that the cells hold in the sample, from the most frequent down.
    fn count_kinds(&self, sample: &[Move], planes: &[bool]) -> Vec<Vec<f32>> {
        let mut counts = IndexMap::<Vec<u32>, usize>::new();
        for contents in sample.iter().map(|step| self.contents(step.before, planes)) {
            for cell in contents.chunks_exact(self.planes) {
                match counts.get_mut(cell) {
                    Some(count) => *count += 1,
                    None => _ = counts.insert(cell.to_vec(), 1),
                }
            }
        }
        counts.sort_by_cached_key(|_, count| Reverse(*count));
        counts.into_keys().map(|kind| kind.into_iter().map(f32::from_bits).collect()).collect()
    }

    /// The layout under which moves most often change the cells of their actions.
    fn find_layout(&self, actions: usize, sample: &[Move], planes: &[bool]) -> Option<Layout> {
        let changes = sample.iter().filter_map(|step| {
            let [before, after] =
                [step.before, step.after?].map(|input| self.contents(input, planes));
            let cells = before.chunks_exact(self.planes).zip(after.chunks_exact(self.planes));
            Some((step.action.index(), cells.map(|(a, b)| a != b).collect::<Vec<_>>()))
        });
        let changes: Vec<_> = changes.collect();
        let agreement = |layout| {
            let placed = changes.iter().filter_map(|(action, changed)| {
                let (cells, _) = self.place_action(layout, actions, *action)?;
                Some(cells.into_iter().any(|cell| changed[cell]))
            });
            let (agreed, all) =
                placed.fold((0, 0), |(sum, n), agrees| (sum + u32::from(agrees), n + 1));
            (f64::from(agreed) / f64::from(all.max(1)), layout)
        };
        let of_cells = [(true, true), (false, true), (true, false), (false, false)]
            .map(|(cell_first, by_rows)| Layout::Cells { cell_first, by_rows });
        let layouts = of_cells.into_iter().chain([Layout::Columns, Layout::Rows]).map(agreement);
        let best = layouts.reduce(|best, other| if other.0 > best.0 { other } else { best });
        best.filter(|&(share, _)| share >= AGREEMENT).map(|(_, layout)| layout)
    }

    /// The cells of one of so many `actions`, and which of their actions it is.
    fn place_action(
        &self,
        layout: Layout,
        actions: usize,
        action: usize,
    ) -> Option<(Vec<usize>, usize)> {
        let Board { rows, cols, .. } = *self;
        let (places, each) = match layout {
            Layout::Cells { .. } => (self.cells(), actions / self.cells()),
            Layout::Columns => (cols, 1),
            Layout::Rows => (rows, 1),
        };
        let others = actions.checked_sub(places * each)?;
        (action < places * each && others <= MOST_OTHER_ACTIONS).then(|| match layout {
            Layout::Cells { cell_first, by_rows } => {
                let (cell, which) = match cell_first {
                    true => (action / each, action % each),
                    false => (action % places, action / places),
                };
                (vec![if by_rows { cell } else { cell % rows * cols + cell / rows }], which)
            }
            Layout::Columns => ((0..rows).map(|row| row * cols + action).collect(), 0),
            Layout::Rows => ((0..cols).map(|col| action * cols + col).collect(), 0),
        })
    }

    /// An action at one cell reads that and its eight neighbours, each by a filter of its own. One
    /// along a line reads all its cells by the same filter.
    fn taps_of(&self, layout: Option<Layout>, actions: usize, action: usize) -> Vec<(u32, u32)> {
        let placed = layout.and_then(|layout| self.place_action(layout, actions, action));
        let (cells, which) = placed.unwrap_or_default();
        let [cell] = cells[..] else { return cells.iter().map(|&cell| (cell as u32, 0)).collect() };
        let taps = (0..9).filter_map(|filter| {
            let row =
                (cell / self.cols + filter / 3).checked_sub(1).filter(|&row| row < self.rows)?;
            let col =
                (cell % self.cols + filter % 3).checked_sub(1).filter(|&col| col < self.cols)?;
            Some(((row * self.cols + col) as u32, (9 * which + filter) as u32))
        });
        taps.collect()
    }
}

/// The ways to read an array of features as a board.
fn candidate_boards(start: usize, shape: &[usize]) -> Vec<Board> {
    let is_flat_square = |cells: usize, planes| cells.isqrt().pow(2) == cells && cells > 4 * planes;
    let sizes = match Vec::from_iter(shape.iter().copied().filter(|&length| length > 1))[..] {
        [a, b, c] => vec![(a, b, c, false), (b, c, a, true)],
        [planes, cells] if is_flat_square(cells, planes) => {
            vec![(cells.isqrt(), cells.isqrt(), planes, true)]
        }
        [rows, cols] => vec![(rows, cols, 1, false)],
        _ => vec![],
    };
    let boards = sizes.into_iter().map(|(rows, cols, planes, planes_first)| {
        let (kinds, patterns, taps) = Default::default();
        Board { start, rows, cols, planes, planes_first, kinds, patterns, taps }
    });
    boards
        .filter(|board| board.rows.min(board.cols) >= LEAST_SIDE && board.cells() <= MAX_CELLS)
        .collect()
}

/// The longest lines through a cell that are not too many, in the four directions.
fn lines(kinds: usize) -> Vec<Vec<(i8, i8, u16)>> {
    let fits = |reach: &u32| kinds.pow(2 * reach + 1) <= MOST_PATTERNS;
    let reach = (1..=REACH as u32).take_while(fits).count() as u32;
    // An arm leaves the board only at its far end, so it is a numeral in bijective base `kinds`.
    let arms: usize = (0..=reach).map(|length| kinds.pow(length)).sum();
    let line = |(down, right): (i8, i8)| {
        let pairs = (1..=reach).flat_map(|distance| {
            let (factor, steps) = (kinds.pow(distance), distance as i8);
            [(steps, factor), (-steps, factor * arms)]
        });
        let cells = [(0, 1)].into_iter().chain(pairs);
        cells.map(|(steps, factor)| (steps * down, steps * right, factor as u16)).collect()
    };
    [(0, 1), (1, 0), (1, 1), (1, -1)].map(line).into()
}

/// As many as fit of a cell and its neighbours on one side, turned in the four directions.
fn blocks(kinds: usize) -> Vec<Vec<(i8, i8, u16)>> {
    const CELLS: [(i8, i8); 6] = [(0, 0), (0, 1), (1, 0), (1, 1), (1, -1), (0, -1)];
    let factors = (0..).map(|place| (kinds + 1).pow(place));
    let factors = factors.take_while(|factor| factor * (kinds + 1) <= MOST_PATTERNS);
    let block =
        CELLS.iter().zip(factors).map(|(&(down, right), factor)| (down, right, factor as u16));
    let turn = |block: &Vec<(i8, i8, u16)>| {
        Some(block.iter().map(|&(down, right, factor)| (right, -down, factor)).collect())
    };
    std::iter::successors(Some(block.collect()), turn).take(4).collect()
}
