//! An agent's end of a match, in the server's process or in its own.

use crate::{Agent, AgentError, Blob, Profile, Reply, Request, Welcome};

type Factory = Box<dyn Fn(&Welcome) -> Result<Box<dyn Agent>, AgentError> + Send>;

/// Makes an agent when it is welcomed, and passes the match's requests to it.
pub struct Player {
    profile: Profile,
    factory: Factory,
    agent: Option<Box<dyn Agent>>,
}

impl Player {
    /// The `factory` makes the agent anew for each welcome.
    pub fn new(
        profile: Profile,
        factory: impl Fn(&Welcome) -> Result<Box<dyn Agent>, AgentError> + Send + 'static,
    ) -> Player {
        Player { profile, factory: Box::new(factory), agent: None }
    }

    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    /// Carries out a request, and gives the reply if one is due.
    pub fn answer(&mut self, request: Request) -> Result<Option<Reply>, AgentError> {
        if let Request::Welcome(welcome) = &request {
            self.agent = Some((self.factory)(welcome)?);
        }
        let Some(agent) = &mut self.agent else {
            return Err(AgentError("the match began without a welcome".to_owned()));
        };
        let mut reply = None;
        match request {
            Request::Act(tick, mut actions) => {
                actions.clear();
                agent.act(&tick, &mut actions)?;
                reply = Some(Reply::Act(actions));
            }
            Request::Policy(kind, views) => {
                reply = Some(Reply::Policy(agent.policy(kind, views).unwrap_or_default()));
            }
            Request::Fetch(Blob::State) => reply = Some(Reply::Blob(agent.spool()?)),
            Request::Fetch(Blob::Network) => {
                reply = Some(Reply::Blob(agent.network().unwrap_or_default().into()));
            }
            Request::Restore(saved) => agent.restore(&saved)?,
            Request::Names(names) => {
                names.iter().try_for_each(|(key, name)| agent.name_view(*key, name))?;
            }
            Request::OpponentPolicy(probabilities) => agent.observe_opponent(probabilities),
            Request::States(states) => agent.observe_states(states)?,
            Request::Welcome(_) | Request::Finish { .. } => {}
        }
        Ok(reply)
    }
}
