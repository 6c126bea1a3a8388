//! An agent's end of a match, be it in the server's process or in its own.

use std::sync::{Arc, Mutex, PoisonError};

use sparring_game::Policy;
use sparring_learn::{Agent, AgentError, Profile, Welcome};

use crate::{Blob, Insight, Reply, Request};

type Factory = Box<dyn Fn(&Welcome, Window) -> Result<Box<dyn Agent>, AgentError> + Send>;

/// Makes an agent when it is welcomed, and puts the match's requests to it.
pub struct Player {
    profile: Profile,
    pub(crate) insight: Insight,
    factory: Factory,
    agent: Option<Box<dyn Agent>>,
    window: Window,
}

/// Where an agent with [`Insight`] finds the other seat's policy. Read it only
/// while acting or saving: at other times it depends on which seat answered first.
#[derive(Clone, Default)]
pub struct Window(Arc<Mutex<Option<Arc<Policy>>>>);

impl Window {
    /// The policy that was last shown.
    pub fn opponent(&self) -> Option<Arc<Policy>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub(crate) fn show(&self, policy: Arc<Policy>) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Some(policy);
    }
}

impl Player {
    /// The `factory` makes the agent anew for each welcome.
    pub fn new(
        profile: Profile,
        factory: impl Fn(&Welcome, Window) -> Result<Box<dyn Agent>, AgentError> + Send + 'static,
    ) -> Player {
        let (insight, window) = Default::default();
        Player { profile, insight, factory: Box::new(factory), agent: None, window }
    }

    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    /// Carries out a request, and gives the reply if one is due.
    pub fn answer(&mut self, request: Request) -> Result<Option<Reply>, AgentError> {
        if let Request::Welcome(welcome) = &request {
            self.window = Window::default();
            self.agent = Some((self.factory)(welcome, self.window.clone())?);
        }
        let Some(agent) = &mut self.agent else {
            return Err(AgentError("the match began without a welcome".to_owned()));
        };
        let mut reply = None;
        match request {
            Request::Observe(tick) => reply = Some(Reply::Act(agent.act(&tick)?)),
            Request::Policy(kind, states) => {
                reply = Some(Reply::Policy(agent.policy(kind, &states).unwrap_or_default()));
            }
            Request::Fetch(Blob::State) => reply = Some(Reply::Blob(agent.save()?)),
            Request::Fetch(Blob::Network) => {
                reply = Some(Reply::Blob(agent.network().unwrap_or_default()));
            }
            Request::Restore(saved) => agent.restore(&saved)?,
            Request::Names(names) => {
                names.iter().try_for_each(|(key, name)| agent.name_state(*key, name))?;
            }
            Request::Opponent(policy) => self.window.show(policy),
            Request::Welcome(_) | Request::Finish { .. } => {}
        }
        Ok(reply)
    }
}
