//! The peers of a match, and the server that they reach it by.

mod drive;
mod lobby;
mod place;
mod simulation;

use std::ffi::OsString;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use sparring_arena::{AgentSpec, Insight};
use sparring_game::Seat;
use sparring_learn::Profile;
use sparring_report::Config;
use sparring_wire::{Dismissal, Server, Tls, Token, Tokens};

use crate::child::{self, Child};
use crate::host::{Audience, Notice};
use crate::plan::Plan;
use crate::{Error, Host};
use place::Place;
use simulation::Simulation;

const ANY_LOOPBACK_PORT: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 0);
/// How long a child may take to exit after it has been told of a fault.
const GRACE_AFTER_FAULT: Duration = Duration::from_millis(500);

pub(crate) struct Venue {
    config: Config,
    server: Server,
    /// Where remote peers dial. There is none if every peer is in this process.
    address: Option<SocketAddr>,
    /// Whether each seat's token was made up here.
    made_up: [bool; 2],
    places: [Place; 2],
    simulation: Simulation,
}

impl Venue {
    /// Listens, and starts the children. They are seated by [`Venue::gather`].
    pub async fn open(plan: &Plan) -> Result<Venue, Error> {
        let config = plan.config.clone();
        let (tokens, made_up) = tokens()?;
        let mut server = Server::new(tokens);
        let inside = plan.agents.each_ref().map(|agent| match agent {
            AgentSpec::Own(own) if config.in_process || own.insight() != Insight::Never => {
                Some(own)
            }
            _ => None,
        });
        let addresses = match inside {
            [Some(_), Some(_)] if config.listen.is_none() => None,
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
        let simulation = Simulation::new(plan.game.simulator());
        let address = addresses.map(|(public, _)| public);
        Ok(Venue { config, server, address, made_up, places, simulation })
    }

    /// Says how to take each remote seat.
    pub fn announce(&self, audience: &Audience) {
        let Some(address) = self.address else { return };
        for seat in Seat::BOTH.into_iter().filter(|&seat| self.places[seat].is_remote()) {
            let token = self.made_up[seat].then_some(&self.server.tokens().seats[seat]);
            let tls = self.config.tls_cert.is_some();
            audience(Notice::AwaitingAgent { seat, address, tls, token });
        }
    }

    /// Of the agents that [`Venue::gather`] seated.
    pub fn profiles(&self) -> [Profile; 2] {
        self.places.each_ref().map(|place| place.profile().cloned().unwrap_or_default())
    }

    /// Sends everyone home, and tells them of the `failure` if there was one.
    pub async fn close(self, host: &mut Host, failure: Option<&Error>) {
        let dismissal = failure.map(|failure| Dismissal::Aborted(failure.to_string()));
        let children = self.places.map(|place| place.leave(dismissal.clone()));
        // After a match that went well, an agent may have work of its own to save.
        let grace = if failure.is_some() { GRACE_AFTER_FAULT } else { self.config.deadline };
        let everyone_gone = async {
            self.server.close().await;
            for child in children.into_iter().flatten() {
                child.end(grace).await;
            }
        };
        tokio::select! {
            () = everyone_gone => {}
            () = host.interrupt() => {}
        }
    }
}

/// The seats' tokens, and whether each was made up.
fn tokens() -> Result<(Tokens, [bool; 2]), Error> {
    let given = [Token::from_env("SPARRING_TOKEN_1")?, Token::from_env("SPARRING_TOKEN_2")?];
    let made_up = given.each_ref().map(Option::is_none);
    let [one, two] = given.map(|token| token.map_or_else(Token::generate, Ok));
    let seats = [one?, two?];
    if seats[0].matches(seats[1].reveal()) {
        let why = "SPARRING_TOKEN_1 and SPARRING_TOKEN_2 are equal; each seat needs its own";
        return Err(Error::Refused(why.to_owned()));
    }
    Ok((Tokens { seats }, made_up))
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
