use std::collections::HashMap;

use sparring_core::{ActionId, Info, Observations, Rng, Seat, ViewKey};

use super::architecture::Part;
use super::*;

const ROWS: usize = 4;
const COLS: usize = 5;
const CELLS: usize = ROWS * COLS;

/// A made-up game in which each move puts a stone on a board with two planes. A plain feature comes
/// before the board, and two come after it.
#[derive(Clone, Copy)]
struct Stones {
    planes_first: bool,
    actions: usize,
    cell_of: CellOf,
}

/// Where an action puts its stone, given any other number.
type CellOf = fn(usize, usize) -> usize;

const BY_CELL: Stones = Stones { planes_first: false, actions: CELLS, cell_of: |action, _| action };
const BY_COLUMN: Stones =
    Stones { planes_first: true, actions: COLS, cell_of: |col, any| any % ROWS * COLS + col };

impl Stones {
    fn info(self) -> Info {
        let names = Vec::from_iter((0..self.actions).map(|action| action.to_string()));
        let board = if self.planes_first { vec![2, ROWS, COLS] } else { vec![ROWS, COLS, 2] };
        Info {
            shapes: vec![vec![1], board],
            ..Info::new("stones", 1.0, [names.clone(), names], 2 * CELLS + 3)
        }
    }

    fn position(self, cell: usize, plane: usize) -> usize {
        1 + if self.planes_first { plane * CELLS + cell } else { 2 * cell + plane }
    }

    /// Pairs of views, each with the action that leads from the first to the second.
    fn play(self, moves: usize, rng: &mut Rng) -> (Observations, Vec<ActionId>) {
        let (mut views, mut actions) =
            (Observations::new(self.actions, self.info().features), Vec::new());
        for _ in 0..moves {
            let mut owners = Vec::from_iter((0..CELLS).map(|_| rng.below(3)));
            actions.push(ActionId(rng.below(self.actions) as u16));
            for owner in [0, 1] {
                owners[(self.cell_of)(actions[actions.len() - 1].index(), actions.len())] = owner;
                let legal =
                    (0..self.actions as u16).filter(|&a| a != 1 || owner == 0).map(ActionId);
                let features = views.push(ViewKey(0), legal);
                for cell in (0..CELLS).filter(|&cell| owners[cell] > 0) {
                    features[self.position(cell, owners[cell] - 1)] = 1.0;
                }
                (features[0], features[2 * CELLS + 2]) = (rng.unit() as f32, -2.0);
            }
        }
        (views, actions)
    }

    fn board(self) -> Board {
        let (views, actions) = self.play(200, &mut Rng::new(1));
        let inputs = inputs(&views, None);
        let moves = inputs.chunks(2).zip(actions).map(|(pair, action)| Move {
            before: &pair[0],
            action,
            after: Some(&pair[1]),
        });
        Board::detect(&self.info().shapes, self.actions, &Vec::from_iter(moves)).unwrap()
    }

    /// With random weights everywhere, and views in which some cells are of no known kind.
    fn network(self, board: Option<Board>, rng: &mut Rng) -> (Network, Observations) {
        let architecture =
            Architecture::new(self.info().features, self.actions, vec![20, 7], board);
        let mut network = Network::zeros(Architecture { scales: [0.7, 1.3], ..architecture });
        for (part, matrix) in network.architecture.parts().into_iter().zip(&mut network.weights) {
            let [rows, cols] = network.architecture.shape(part);
            for row in 0..rows {
                matrix.row_mut(row)[..cols].fill_with(|| 0.6 * rng.unit() as f32 - 0.3);
            }
        }
        let (mut views, _) = self.play(SHARD / 2 + 3, rng);
        for view in views.features.chunks_mut(views.feature_len) {
            view[self.position(rng.below(CELLS), rng.below(2))] = 0.3;
        }
        (network, views)
    }
}

fn inputs(views: &Observations, architecture: Option<&Architecture>) -> Vec<Input> {
    let read = |row| {
        let mut input = Input::default();
        input.read(views, row);
        architecture.inspect(|architecture| architecture.encode(&mut input));
        input
    };
    (0..views.len()).map(read).collect()
}

fn each_kind_of_network(test: impl Fn(Stones, Network, Observations, &mut Rng)) {
    for (game, board) in
        [(BY_CELL, None), (BY_CELL, Some(BY_CELL.board())), (BY_COLUMN, Some(BY_COLUMN.board()))]
    {
        let rng = &mut Rng::new(2);
        let (network, views) = game.network(board, rng);
        test(game, network, views, rng);
    }
}

#[test]
fn the_gradient_of_every_matrix_agrees_with_finite_differences() {
    each_kind_of_network(|_, network, views, rng| {
        let inputs = inputs(&views, Some(&network.architecture));
        let inputs = Vec::from_iter(&inputs);
        let factors = |view: usize| {
            let legal =
                inputs[view].legal.iter().flat_map(|&action| [energy(action), advantage(action)]);
            legal
                .chain([VALUE])
                .map(move |output| (output, ((view * 31 + output * 7) as f32).sin()))
        };
        let loss = |network: &Network| {
            let mut activations = Activations::default();
            network.forward(&inputs, &mut activations);
            let terms = |view| factors(view).map(move |(output, factor)| (view, output, factor));
            let terms = (0..inputs.len()).flat_map(terms);
            terms
                .map(|(view, output, factor)| f64::from(factor * activations.outputs(view)[output]))
                .sum::<f64>()
        };
        let mut trainer = Trainer::new(network.clone());
        trainer.differentiate(&inputs, |view, _, gradients| {
            factors(view).for_each(|(output, factor)| gradients[output] = factor);
        });

        for (matrix, part) in network.architecture.parts().into_iter().enumerate() {
            let gradient = trainer.optimizers[matrix].gradient.numbers();
            // A difference is wrong where it steps over the corner of a ReLU, so the median counts.
            let mut errors = [(); 15].map(|()| {
                let direction = Vec::from_iter(
                    gradient.iter().map(|_| if rng.chance(0.5) { 1e-4 } else { -1e-4 }),
                );
                let [up, down] = [1.0, -1.0].map(|sign| {
                    let mut moved = network.clone();
                    let weights = moved.weights[matrix].numbers_mut().iter_mut();
                    let [_, cols] = network.architecture.shape(part);
                    let width = network.weights[matrix].width();
                    let real =
                        weights.zip(&direction).enumerate().filter(|(n, _)| n % width < cols);
                    real.for_each(|(_, (weight, step))| *weight += sign * step);
                    loss(&moved)
                });
                let expected: f32 = gradient.iter().zip(&direction).map(|(g, step)| g * step).sum();
                ((up - down) / 2.0 / f64::from(expected) - 1.0).abs()
            });
            errors.sort_by(f64::total_cmp);
            assert!(errors[7] < 0.03, "{part:?}: {errors:?}");
        }
    });
}

#[test]
fn steps_do_not_depend_on_the_number_of_threads() {
    each_kind_of_network(|_, network, views, _| {
        let inputs = inputs(&views, Some(&network.architecture));
        let inputs = Vec::from_iter(inputs.iter().cycle().take(5 * SHARD));
        let [one, three] = [1, 3].map(|threads| {
            let mut trainer = Trainer::new(network.clone());
            rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
                for _ in 0..10 {
                    trainer.step(&inputs, 0.01, |view, outputs, gradients| {
                        for output in [VALUE, energy(ActionId(0))] {
                            gradients[output] = outputs[output] - view as f32;
                        }
                    });
                }
            });
            trainer.network
        });
        assert!(one == three && one != network);
    });
}

#[test]
fn a_file_plays_the_policy_of_its_network() {
    each_kind_of_network(|game, network, views, _| {
        let readout = Readout { energy: 0.4, advantage: 2.0 };
        let expected = network.probabilities(&views, readout, 0.0);
        let bytes = NetworkPolicy::new(network, readout, &game.info(), Seat::Two).to_bytes();
        let policy = NetworkPolicy::from_bytes(&bytes).unwrap();
        assert_eq!(policy.check(&game.info(), Seat::Two), Ok(()));
        let played = policy.probabilities(&views).unwrap();
        assert!(played.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-4));
        assert!(played.len() == expected.len() && (played[0] - played[2]).abs() > 0.002);
    });
}

#[test]
fn the_planes_and_the_cells_of_actions_are_found_from_play() {
    let centre = |taps: &[(u32, u32)]| {
        taps.iter().find(|(_, filter)| filter % 9 == 4).map(|tap| tap.0 as usize)
    };
    let layouts: [(usize, CellOf); 4] = [
        (CELLS + 1, |action, any| if action < CELLS { action } else { any % CELLS }),
        (CELLS, |action, _| action % ROWS * COLS + action / ROWS),
        (3 * CELLS, |action, _| action / 3),
        (3 * CELLS, |action, _| action % CELLS),
    ];
    for (number, (actions, cell_of)) in layouts.into_iter().enumerate() {
        let planes_first = number % 2 == 0;
        let board = Stones { planes_first, actions, cell_of }.board();
        assert_eq!(
            (board.start, board.rows, board.cols, board.planes_first),
            (1, ROWS, COLS, planes_first)
        );
        assert!(board.kinds.len() == 3 && board.fits(2 * CELLS + 3, actions));
        for (action, taps) in board.taps.iter().enumerate() {
            assert_eq!(
                centre(taps),
                (action < actions / CELLS * CELLS).then(|| cell_of(action, 0))
            );
        }
    }
    assert_eq!(BY_COLUMN.board().taps[2], [(2, 0), (7, 0), (12, 0), (17, 0)]);
    let unrelated = Stones { cell_of: |_, any| any % CELLS, ..BY_CELL };
    assert!(unrelated.board().taps.iter().all(Vec::is_empty));
}

#[test]
fn a_clock_and_a_plane_of_noise_change_neither_the_kinds_nor_the_layout() {
    let (mut views, mut rng) = (Observations::new(CELLS, 3 * CELLS), Rng::new(4));
    let cell_of = |action: usize| action % ROWS * COLS + action / ROWS;
    for step in 0..400 {
        let features = views.push(ViewKey(0), [ActionId(0)]);
        features[cell_of(step / 2 % CELLS)] = (step % 2) as f32;
        features[(step / 2 * 7) % CELLS] -= 1.0;
        features[CELLS..2 * CELLS].fill((step % 10) as f32);
        features[2 * CELLS..].fill_with(|| rng.unit() as f32);
    }
    let inputs = inputs(&views, None);
    let moves = inputs.chunks(2).enumerate().map(|(number, pair)| Move {
        before: &pair[0],
        action: ActionId((number % CELLS) as u16),
        after: Some(&pair[1]),
    });
    let board = Board::detect(&[vec![1, 3, ROWS, COLS]], CELLS, &Vec::from_iter(moves)).unwrap();
    assert_eq!(board.kinds, [[0.0, 0.0, 0.0], [-1.0, 0.0, 0.0]]);
    assert!(board.taps[6].contains(&(cell_of(6) as u32, 4)));
}

#[test]
fn cells_share_a_row_of_a_table_only_if_their_patterns_are_equal() {
    let (board, (views, _)) = (BY_CELL.board(), BY_CELL.play(300, &mut Rng::new(3)));
    let architecture = Architecture::new(views.feature_len, CELLS, vec![1], Some(board.clone()));
    for (table, pattern) in board.patterns.iter().enumerate() {
        let (mut by_row, mut by_contents) = (HashMap::new(), HashMap::new());
        for (view, input) in inputs(&views, Some(&architecture)).iter().enumerate() {
            for cell in 0..CELLS {
                let contents = Vec::from_iter(pattern.iter().map(|&(down, right, _)| {
                    let row =
                        (cell / COLS).checked_add_signed(down.into()).filter(|&row| row < ROWS)?;
                    let col =
                        (cell % COLS).checked_add_signed(right.into()).filter(|&col| col < COLS)?;
                    Some([0, 1].map(|plane| {
                        views.features(view)[BY_CELL.position(row * COLS + col, plane)] > 0.0
                    }))
                }));
                let row = usize::from(input.patterns[table * CELLS + cell]);
                assert!(row < architecture.shape(Part::Patterns(table))[0]);
                assert_eq!(*by_row.entry(row).or_insert(contents.clone()), contents);
                assert_eq!(*by_contents.entry(contents).or_insert(row), row);
            }
        }
    }
}
