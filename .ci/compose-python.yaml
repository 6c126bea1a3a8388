# For .ci/compose-python. The image has no Python, so two services mount this machine's.

x-python: &python
  image: ${SPARRING_IMAGE}
  entrypoint: ["${PYTHON}"]
  user: "0"
  read_only: true
  volumes:
    - /usr:/usr:ro
    - /lib:/lib:ro
    - /lib64:/lib64:ro
    - ${PYTHON_BASE}/bin:${PYTHON_BASE}/bin:ro
    - ${PYTHON_BASE}/lib:${PYTHON_BASE}/lib:ro
    - ${PYTHON_PREFIX}:${PYTHON_PREFIX}:ro
    - ${CHECKOUT}/examples/python:/examples:ro

services:
  server:
    image: ${SPARRING_IMAGE}
    command: >-
      serve remote --steps=1e12 --checkpoint-every=300ms --out=/runs/match --resume
      --listen=0.0.0.0:7727 --plaintext
    environment:
      RUST_LOG: info
      SPARRING_TOKEN_1: one
      SPARRING_TOKEN_2: two
      SPARRING_TOKEN_WORKERS: three
    volumes:
      - runs:/runs

  player-1:
    image: ${SPARRING_IMAGE}
    command: play fsp --seat=1 --connect=server:7727 --patience=5m
    environment: {SPARRING_TOKEN: one}

  player-2:
    <<: *python
    command: /examples/bot.py
    environment: {SPARRING_ADDRESS: "server:7727", SPARRING_SEAT: "2", SPARRING_TOKEN: two}

  worker:
    <<: *python
    command: -m sparring openspiel matrix_rps
    environment: {SPARRING_ADDRESS: "server:7727", SPARRING_TOKEN: three}

networks:
  default:
    internal: true

volumes:
  runs:
