//! A person at the terminal. They read standard error, since standard output may hold JSON.

use std::io::{self, Write};

use rustc_hash::FxHashMap;
use sparring_core::simulator::Outcome;
use sparring_core::{
    ActionId, Agent, AgentError, Feedback, Info, Mask, Observations, PolicyAnswer, PolicyKind,
    Seat, States, Tick, ViewKey, Welcome,
};

/// A longer list of legal actions is cut short.
const ACTIONS_SHOWN: usize = 100;

/// Its profile must ask for names and drawings.
pub struct Human {
    game: Info,
    seat: Seat,
    names: FxHashMap<ViewKey, String>,
    drawing: Option<String>,
    /// The board of the last step, if they had no move in it and so have not been shown it.
    unseen_drawing: Option<String>,
    /// The sum of the episode's rewards.
    earned: f64,
    /// The person had a choice in the last step. If not, the move was the opponent's.
    had_choice: bool,
    /// The person has had to wait before, so the seats take turns.
    has_waited: bool,
}

impl Human {
    pub fn new(welcome: &Welcome) -> Result<Human, AgentError> {
        if welcome.lanes > 1 {
            return Err(AgentError(format!("a person plays 1 lane, not {}", welcome.lanes)));
        }
        let (game, seat) = (welcome.game.clone(), welcome.seat);
        Ok(Human {
            game,
            seat,
            names: FxHashMap::default(),
            drawing: None,
            unseen_drawing: None,
            earned: 0.0,
            had_choice: false,
            has_waited: false,
        })
    }

    /// Tells what came of the last step.
    fn report(&mut self, Feedback { rewards, outcomes, opponent, .. }: Feedback) {
        // A game has no state after its last move, so this is the last board that can be drawn.
        if let (Some(drawing), Outcome::Ended) = (&self.unseen_drawing, outcomes[0]) {
            say("");
            drawing.lines().for_each(say);
        }
        let theirs = &self.game.actions[self.seat.other()];
        let has_moved = outcomes[0].is_step() && !(self.had_choice && self.has_waited);
        if let Some(action) = opponent.first().filter(|_| has_moved) {
            say(&format!("Your opponent played {}.", theirs[action.index()]));
        }
        self.earned += rewards[0];
        match outcomes[0] {
            Outcome::Continued if rewards[0] != 0.0 => say(&format!("You got {}.", rewards[0])),
            Outcome::Continued | Outcome::Held => {}
            Outcome::Ended | Outcome::Truncated | Outcome::Abandoned => {
                say(&format!(
                    "The game is over, and you got {} in all.",
                    std::mem::take(&mut self.earned)
                ));
            }
        }
    }

    fn ask(&self, key: ViewKey, legal: Mask) -> Result<ActionId, AgentError> {
        let name = |action: ActionId| self.game.actions[self.seat][action.index()].as_str();
        let mut choices = Vec::from_iter(legal.actions().take(ACTIONS_SHOWN).map(name));
        choices.extend((legal.count() > ACTIONS_SHOWN).then_some("..."));
        say("");
        self.drawing
            .iter()
            .chain(self.names.get(&key))
            .take(1)
            .flat_map(|text| text.lines())
            .for_each(say);
        loop {
            say(&format!("Your move ({}):", choices.join(", ")));
            let line =
                io::stdin().lines().next().unwrap_or(Err(io::ErrorKind::UnexpectedEof.into()));
            let line =
                line.map_err(|error| AgentError(format!("no move could be read: {error}")))?;
            match legal.actions().find(|&action| name(action).trim() == line.trim()) {
                Some(action) => return Ok(action),
                None => say(&format!("`{}` is not a legal move.", line.trim())),
            }
        }
    }
}

/// A game's control characters must not steer the terminal.
fn say(line: &str) {
    let _ = writeln!(io::stderr(), "{}", line.replace(char::is_control, "\u{fffd}"));
}

impl Agent for Human {
    fn name_view(&mut self, key: ViewKey, name: &str) -> Result<(), AgentError> {
        self.names.insert(key, name.to_owned());
        Ok(())
    }

    fn observe_states(&mut self, states: States) -> Result<(), AgentError> {
        let States::Drawings(drawings) = states else { return Ok(()) };
        self.drawing = drawings.first().filter(|drawing| !drawing.is_empty()).cloned();
        Ok(())
    }

    fn act(&mut self, tick: &Tick, actions: &mut Vec<ActionId>) -> Result<(), AgentError> {
        let legal = tick.now.mask(0);
        self.has_waited |= legal.count() == 1;
        tick.feedback.into_iter().for_each(|feedback| self.report(feedback));
        if !tick.last
            && tick.feedback.is_none_or(|feedback| feedback.outcomes != [Outcome::Continued])
        {
            say(&format!("A new game begins, with you in {}.", self.seat));
        }
        self.had_choice = legal.count() > 1 && !tick.last;
        self.unseen_drawing = self.drawing.take_if(|_| !self.had_choice);
        actions.push(if self.had_choice {
            self.ask(tick.now.keys[0], legal)?
        } else {
            legal.nth(0)
        });
        Ok(())
    }

    fn policy(&mut self, _: PolicyKind, _: &Observations) -> Option<PolicyAnswer> {
        None
    }

    fn save(&self) -> Result<Vec<u8>, AgentError> {
        Err(AgentError("a person has no state to save".to_owned()))
    }

    fn restore(&mut self, _: &[u8]) -> Result<(), AgentError> {
        Err(AgentError("a person has no state to restore".to_owned()))
    }
}
