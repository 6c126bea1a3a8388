//! The choice between a table and a network, for agents that leave it to the run.

use sparring_arena::Repetition;
use sparring_core::progress::Phase;
use sparring_core::{Info, MAX_NETWORK_FEATURES, Seat};

use super::Run;
use crate::checkpoint::Checkpoint;
use crate::session::SeatConnection;
use crate::{Control, Error, Session};

impl Run {
    /// The seats that are to learn by a network if they offer one, and a sentence that says why.
    /// A run that has a checkpoint keeps to its choice.
    pub(super) async fn choose_models(
        &mut self,
        game: &Info,
        checkpoint: Option<&Checkpoint>,
        control: &mut Control,
    ) -> Result<([bool; 2], Option<String>), Error> {
        let profiles = self.session.profiles();
        let Some(seat) = Seat::BOTH.into_iter().find(|&seat| profiles[seat].offers_network) else {
            return Ok(([false; 2], None));
        };
        let has_table = self.plan.game.as_ref().is_some_and(|game| game.raw_table().is_ok());
        let (networks, why) = match checkpoint {
            Some(Checkpoint { identity, .. }) => (
                identity.agents.each_ref().map(|agent| agent.has_network),
                "the run began with one".to_owned(),
            ),
            None if Repetition::is_needed(game, has_table, &profiles) => {
                let repetition = self.session.measure_repetition(control, game).await?;
                let (steps, percent) =
                    (repetition.steps, 100.0 * repetition.share_new.unwrap_or(0.0));
                let most = 100.0 * Repetition::MOST_NEW;
                let why = format!(
                    "after {steps} steps of random play, {percent:.0}% of the states were new; a table suits up to {most:.0}%"
                );
                ([repetition.states_rarely_repeat(); 2], why)
            }
            None if has_table => ([false; 2], "the game's states can be listed".to_owned()),
            None if game.features == 0 => ([false; 2], "the game has no features".to_owned()),
            None => {
                let why = format!(
                    "a network takes at most {MAX_NETWORK_FEATURES} features, and the game has {}",
                    game.features
                );
                ([false; 2], why)
            }
        };
        let (name, model) =
            (&profiles[seat].name, if networks[seat] { "a network" } else { "a table" });
        let alone = if profiles[seat.other()].offers_network {
            String::new()
        } else {
            format!(" in {seat}")
        };
        Ok((networks, Some(format!("{name} learns by {model}{alone}: {why}."))))
    }
}

impl Session {
    pub(crate) async fn measure_repetition(
        &mut self,
        control: &mut Control,
        game: &Info,
    ) -> Result<&Repetition, Error> {
        let repetition = match self.repetition.take() {
            Some(measured) => measured,
            None => self.play_for_repetition(control, game).await?,
        };
        Ok(self.repetition.insert(repetition))
    }

    async fn play_for_repetition(
        &mut self,
        control: &mut Control,
        game: &Info,
    ) -> Result<Repetition, Error> {
        let _phase = Phase::begin("Finding out whether states repeat");
        let (mut repetition, mut players) =
            (Repetition::default(), Repetition::players().map(SeatConnection::in_process));
        let sink = |record| repetition.record(record);
        self.play_side_match(control, &mut players.each_mut(), game, Repetition::settings(), sink)
            .await?;
        Ok(repetition)
    }
}
