# `build-image` prepares the context: the static binary, and an empty folder.
FROM scratch
COPY sparring /sparring
# A new named volume takes its owner from the folder that it is mounted on.
COPY --chown=65532:65532 runs /runs
USER 65532:65532
EXPOSE 7727
ENTRYPOINT ["/sparring"]
