//! The peers of a match, and the server that they reach it by.

mod crew;
mod drive;
mod lobby;
mod place;
mod secrets;
mod simulation;

use std::ffi::OsString;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::process::ExitStatus;
use std::time::Duration;

use sparring_arena::{AgentSpec, Insight, Player};
use sparring_game::{Info, Seat};
use sparring_learn::Profile;
use sparring_report::Config;
use sparring_wire::{Dismissal, Server, Tls};

use crate::child::{self, Child};
use crate::host::{Audience, Notice};
use crate::plan::Plan;
use crate::{Error, Host};
use crew::Crew;
pub(crate) use drive::Scribe;
use place::Place;
pub(crate) use secrets::Secrets;
use simulation::Simulation;

const ANY_LOOPBACK_PORT: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 0);
/// How long a child may take to exit when the server is in a hurry, as after a fault.
const SHORT_GRACE: Duration = Duration::from_millis(500);

pub(crate) struct Venue {
    config: Config,
    server: Server,
    /// Where remote peers dial. There is none if every peer is in this process.
    address: Option<SocketAddr>,
    /// Whether each seat's token was made up here, and then the workers'.
    made_up: [bool; 3],
    places: [Place; 2],
    simulation: Simulation,
    /// The agents whose match is over, while other matches go on.
    retired: Vec<Place>,
}

impl Venue {
    /// Listens, and starts the children. They are seated by [`Venue::gather`].
    pub async fn open(plan: &Plan) -> Result<Venue, Error> {
        Venue::open_with(plan, Secrets::new()?).await
    }

    pub async fn open_with(plan: &Plan, secrets: Secrets) -> Result<Venue, Error> {
        let (config, Secrets { tokens, made_up }) = (plan.config.clone(), secrets);
        let mut server = Server::new(tokens);
        let inside = plan.agents.each_ref().map(|agent| match agent {
            AgentSpec::Own(own) if config.in_process || own.insight() != Insight::Never => {
                Some(own)
            }
            _ => None,
        });
        let addresses = match inside {
            [Some(_), Some(_)] if config.listen.is_none() && plan.game.is_some() => None,
            _ => Some(listen(&mut server, &config).await?),
        };
        let place = |seat: Seat| match (inside[seat], addresses) {
            (Some(own), _) => Ok(Place::inside(own.player(plan.table().cloned()))),
            (None, addresses) => {
                let start = |(words, (_, private)): (Vec<OsString>, (_, SocketAddr))| {
                    let variables = [("SPARRING_SEAT", seat.number().to_string())];
                    Child::spawn(&words, private, &server.tokens().seats[seat], &variables)
                };
                let child = command(&plan.agents[seat])?.zip(addresses).map(start).transpose();
                child.map(Place::outside)
            }
        };
        let places = [place(Seat::One)?, place(Seat::Two)?];
        let worker = |number: usize| {
            let start = |(command, (_, private))| {
                let variables = [("SPARRING_WORKER", number.to_string())];
                Child::spawn(&child::words(command)?, private, &server.tokens().workers, &variables)
            };
            config.game.strip_prefix("exec:").zip(addresses).map(start).transpose()
        };
        let simulation = match &plan.game {
            Some(game) => Simulation::inside(game),
            None => {
                let children: Result<_, _> = (1..=config.workers).map(worker).collect();
                Simulation::Outside(Crew::new(children?))
            }
        };
        let address = addresses.map(|(public, _)| public);
        Ok(Venue { config, server, address, made_up, places, simulation, retired: Vec::new() })
    }

    pub fn address(&self) -> Option<SocketAddr> {
        self.address
    }

    pub fn has_child(&self, seat: Seat) -> bool {
        self.places[seat].has_child()
    }

    /// Says how to take each remote place.
    pub fn announce(&self, audience: &Audience) {
        let Some(address) = self.address else { return };
        let (tokens, tls) = (self.server.tokens(), self.config.tls_cert.is_some());
        let [seats @ .., workers] = self.made_up;
        for seat in Seat::BOTH.into_iter().filter(|&seat| self.places[seat].is_remote()) {
            let token = seats[seat].then_some(&tokens.seats[seat]);
            audience(Notice::AwaitingAgent { seat, address, tls, token });
        }
        if matches!(&self.simulation, Simulation::Outside(crew) if crew.is_remote()) {
            let (count, token) = (self.config.workers, workers.then_some(&tokens.workers));
            audience(Notice::AwaitingWorkers { count, address, tls, token });
        }
    }

    /// The simulator's own account of the game, once [`Venue::gather`] has succeeded.
    pub fn game(&self) -> &Info {
        self.simulation.game().expect("the workers have been gathered")
    }

    /// Of the agents that [`Venue::gather`] seated.
    pub fn profiles(&self) -> [Profile; 2] {
        self.places.each_ref().map(|place| place.profile().cloned().unwrap_or_default())
    }

    /// Gives the seats to players in this process, for another match on the same simulator.
    pub fn reseat(&mut self, players: [Player; 2]) {
        let earlier = std::mem::replace(&mut self.places, players.map(Place::inside));
        self.retired
            .extend(earlier.into_iter().filter(|place| place.has_child() || place.is_remote()));
    }

    /// Sends everyone home, and tells them of the `failure` if there was one. Unless it is
    /// interrupted, it gives the status of each seat's child that exited by itself.
    pub async fn close(
        mut self,
        host: &mut Host,
        failure: Option<&Error>,
        hurry: bool,
    ) -> Option<[Option<ExitStatus>; 2]> {
        let dismissal = failure.map(|failure| Dismissal::Aborted(failure.to_string()));
        let agents = self.places.map(|place| place.leave(dismissal.clone()));
        let retired = self.retired.into_iter().filter_map(|place| place.leave(dismissal.clone()));
        let retired = Vec::from_iter(retired);
        let workers = self.simulation.crew().map(|crew| crew.leave(dismissal)).unwrap_or_default();
        // After a match that went well, an agent may have work of its own to save.
        let grace = if hurry { SHORT_GRACE } else { self.config.deadline };
        let everyone_gone = async {
            self.server.close().await;
            let mut exits = [None; 2];
            for (child, exit) in agents.into_iter().zip(&mut exits) {
                if let Some(child) = child {
                    *exit = child.end(grace).await;
                }
            }
            for child in retired.into_iter().chain(workers) {
                child.end(grace).await;
            }
            exits
        };
        tokio::select! {
            exits = everyone_gone => Some(exits),
            () = host.interrupt() => None,
        }
    }
}

/// The address for remote peers, and the one for children, which need no certificate.
async fn listen(server: &mut Server, config: &Config) -> Result<(SocketAddr, SocketAddr), Error> {
    let files = config.tls_cert.clone().zip(config.tls_key.clone());
    let tls = files.map(|(certificate, key)| Tls { certificate, key });
    let public = server.listen(config.listen.unwrap_or(ANY_LOOPBACK_PORT), tls.as_ref()).await?;
    tracing::info!(%public, "listening");
    let private = match public.ip() {
        _ if tls.is_some() => server.listen(ANY_LOOPBACK_PORT, None).await?,
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => (Ipv4Addr::LOCALHOST, public.port()).into(),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => (Ipv6Addr::LOCALHOST, public.port()).into(),
        _ => public,
    };
    Ok((public, private))
}

/// The command that starts an agent, unless someone else does. Our own are this very program.
fn command(agent: &AgentSpec) -> Result<Option<Vec<OsString>>, Error> {
    Ok(match agent {
        AgentSpec::Own(own) => {
            let arguments = ["play", own.spec(), "--patience", "0s", "--quiet"].map(OsString::from);
            Some([std::env::current_exe()?.into()].into_iter().chain(arguments).collect())
        }
        AgentSpec::Exec(command) => Some(child::words(command)?),
        AgentSpec::Remote => None,
    })
}
