//! Grid soccer: Littman's (1994), and OpenSpiel's variant of it.
//!
//! Seat 1 is player `a`. The two moves are carried out in random order. A player who runs into the
//! other stays put, and hands over the ball if he has it. Carrying it into the goal wins 1.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sparring_core::spec::Parameters;
use sparring_core::{ActionId, Info, Seat, ViewKey};

use super::{Built, both};
use crate::features::Features;
use crate::{Model, Size, Successors};

/// A row from the top, and a column from the left.
type Square = [i32; 2];

const MOVES: [(&str, Square); 5] =
    [("up", [-1, 0]), ("down", [1, 0]), ("left", [0, -1]), ("right", [0, 1]), ("stand", [0, 0])];

/// The features tell apart the offsets between the players up to this distance.
const NEAR: i32 = 3;

struct Soccer {
    name: &'static str,
    /// The number of rows and of columns.
    extent: [i32; 2],
    /// The column, just off the pitch, in which each seat scores.
    goals: [i32; 2],
    kick_off: [Square; 2],
    /// Where a loose ball may lie. If nowhere, a coin decides who has the ball first.
    spots: Vec<Square>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "u64", into = "u64")]
struct State {
    players: [Square; 2],
    ball: Ball,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Ball {
    Held(Seat),
    /// On the spot with this index.
    Loose(u8),
}

pub fn markov(parameters: &mut Parameters) -> Built {
    let rows = parameters.number("rows", 4, 2..=1000)?;
    let cols = parameters.number("cols", 5, 3..=1000)?;
    let with_opposite = |[row, col]: Square| [[row, col], [rows - 1 - row, cols - 1 - col]];
    let mut spots = with_opposite([(rows - 1) / 2, cols / 2]).to_vec();
    spots.dedup();
    let kick_off = with_opposite([rows / 2, (cols - 1) / 4]);
    let (extent, goals) = ([rows, cols], [cols, -1]);
    Ok(Arc::new(Soccer { name: "markov-soccer", extent, goals, kick_off, spots }))
}

pub fn littman(_: &mut Parameters) -> Built {
    Ok(Arc::new(Soccer {
        name: "littman-soccer",
        extent: [4, 5],
        goals: [-1, 5],
        kick_off: [[1, 3], [2, 1]],
        spots: Vec::new(),
    }))
}

impl Ball {
    fn number(self) -> usize {
        match self {
            Ball::Held(seat) => seat as usize,
            Ball::Loose(spot) => 2 + usize::from(spot),
        }
    }
}

impl From<u64> for State {
    fn from(packed: u64) -> State {
        let [ball, a, b, c, d] = [48, 36, 24, 12, 0].map(|shift| (packed >> shift & 0xfff) as i32);
        let ball = match ball as usize {
            seat @ 0..2 => Ball::Held(Seat::BOTH[seat]),
            number => Ball::Loose(number as u8 - 2),
        };
        State { players: [[a, b], [c, d]], ball }
    }
}

impl From<State> for u64 {
    fn from(State { players, ball }: State) -> u64 {
        let fields = players.as_flattened().iter();
        fields.fold(ball.number() as u64, |packed, &field| packed << 12 | field as u64)
    }
}

impl Soccer {
    /// A goal spans the middle half of the rows.
    fn faces_goal(&self, row: i32) -> bool {
        let rows = self.extent[0];
        (rows / 4..rows - rows / 4).contains(&row)
    }

    /// The state after one player's move, or that player if he scores.
    fn run(&self, mut state: State, seat: Seat, action: ActionId) -> Result<State, Seat> {
        let ([row, col], (_, [down, right])) = (state.players[seat], MOVES[action.index()]);
        let to = [row + down, col + right];
        let has_ball = state.ball == Ball::Held(seat);
        if has_ball && to[1] == self.goals[seat] && self.faces_goal(row) {
            return Err(seat);
        }
        if to == state.players[seat.other()] {
            if has_ball {
                state.ball = Ball::Held(seat.other());
            }
        } else if (0..2).all(|axis| (0..self.extent[axis]).contains(&to[axis])) {
            state.players[seat] = to;
            if matches!(state.ball, Ball::Loose(spot) if self.spots[usize::from(spot)] == to) {
                state.ball = Ball::Held(seat);
            }
        }
        Ok(state)
    }
}

impl Model for Soccer {
    type State = State;

    fn info(&self) -> Info {
        let one_hot = |axis: i32| 2 * axis + 2 * NEAR + 1;
        let axes: i32 = self.extent.into_iter().map(|axis| one_hot(axis) + 3).sum();
        Info::new(
            self.name,
            0.9,
            both(MOVES.map(|(name, _)| name)),
            axes as usize + 2 + self.spots.len(),
        )
    }

    fn size(&self) -> Size {
        let squares = f64::from(self.extent[0] * self.extent[1]);
        let states = squares * (squares - 1.0) * (2 + self.spots.len()) as f64;
        // The order of the moves matters only where the players are within two steps of each other.
        let close = squares * 12.0 * (2 + self.spots.len()) as f64;
        Size { states, transitions: 25.0 * (states + close) }
    }

    fn start(&self) -> Vec<(State, f64)> {
        let balls: Vec<_> = match self.spots.len() {
            0 => Seat::BOTH.map(Ball::Held).into(),
            spots => (0..spots as u8).map(Ball::Loose).collect(),
        };
        let state = |ball| State { players: self.kick_off, ball };
        balls.iter().map(|&ball| (state(ball), 1.0 / balls.len() as f64)).collect()
    }

    fn legal(&self, _: &State, _: Seat, out: &mut Vec<ActionId>) {
        out.extend((0..MOVES.len() as u16).map(ActionId));
    }

    fn step(&self, &state: &State, actions: [ActionId; 2], out: &mut Successors<State>) -> f64 {
        let mut reward = 0.0;
        for first in Seat::BOTH {
            let run = |state, seat| self.run(state, seat, actions[seat]);
            let after = [first, first.other()].into_iter().try_fold(state, run);
            out.push((after.ok(), 0.5));
            reward += after.err().map_or(0.0, |scorer| 0.5 * scorer.sign());
        }
        reward
    }

    fn state_name(&self, &state: &State) -> String {
        let State { players: [a, b], ball } = state;
        let square = |[row, col]: Square| format!("{row},{col}");
        let ball = match ball {
            Ball::Held(seat) => ["a", "b"][seat].to_owned(),
            Ball::Loose(spot) => square(self.spots[usize::from(spot)]),
        };
        format!("a={} b={} ball={ball}", square(a), square(b))
    }

    fn view_key(&self, &state: &State, _: Seat) -> ViewKey {
        ViewKey(state.into())
    }

    fn features(&self, &state: &State, _: Seat, out: &mut [f32]) {
        let (State { players: [a, b], ball }, mut features) = (state, Features(out));
        for (axis, extent) in self.extent.into_iter().enumerate() {
            for player in [a, b] {
                features.one_hot(player[axis] as usize, extent as usize);
                features.ratio(2 * player[axis] - (extent - 1), extent - 1);
            }
            let offset = b[axis] - a[axis];
            features.one_hot((offset.clamp(-NEAR, NEAR) + NEAR) as usize, 2 * NEAR as usize + 1);
            features.ratio(offset, extent - 1);
        }
        features.one_hot(ball.number(), 2 + self.spots.len());
    }

    /// The player with the ball is a capital, a loose ball is `O`, and the goals are `|`.
    fn draw(&self, &state: &State) -> Option<String> {
        let State { players, ball } = state;
        let symbol = |square| match Seat::BOTH.into_iter().find(|&seat| players[seat] == square) {
            Some(seat) if ball == Ball::Held(seat) => ['A', 'B'][seat],
            Some(seat) => ['a', 'b'][seat],
            None if matches!(ball, Ball::Loose(spot) if self.spots[usize::from(spot)] == square) => {
                'O'
            }
            None => '.',
        };
        let line = |row| {
            let squares: String = (0..self.extent[1]).map(|col| symbol([row, col])).collect();
            let edge = if self.faces_goal(row) { '|' } else { ' ' };
            format!("{edge}{squares}{edge}")
        };
        Some(Vec::from_iter((0..self.extent[0]).map(line)).join("\n"))
    }
}
