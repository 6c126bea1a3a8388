# A server and two players. `./up` builds the image, makes up the tokens and plays the match.

x-process: &process
  image: ${SPARRING_IMAGE:-sparring}
  restart: on-failure:10
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  server:
    <<: *process
    command:
      - serve
      - --config=/match/config.toml
      - --out=/runs/match
      - --resume
      - --listen=0.0.0.0:7727
      - --plaintext
    environment:
      RUST_LOG: info
      SPARRING_TOKEN_1: ${SPARRING_TOKEN_1:?start with ./up}
      SPARRING_TOKEN_2: ${SPARRING_TOKEN_2:?start with ./up}
    volumes:
      - ${SPARRING_MATCH:-./match}:/match:ro
      - runs:/runs
    # So it is stopped first: its last checkpoint needs the players' state.
    depends_on: [player-1, player-2]
    stop_grace_period: 2m

  player-1:
    <<: *process
    command: [play, "${SPARRING_P1:-fsp}", --seat=1, "--connect=server:7727", --patience=10m]
    environment:
      SPARRING_TOKEN: ${SPARRING_TOKEN_1}

  player-2:
    <<: *process
    command: [play, "${SPARRING_P2:-fsp}", --seat=2, "--connect=server:7727", --patience=10m]
    environment:
      SPARRING_TOKEN: ${SPARRING_TOKEN_2}

networks:
  # The traffic is plain text, so it stays on this machine.
  default:
    internal: true

volumes:
  runs:
