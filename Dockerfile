FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked

FROM debian:bookworm-slim
# Skills' bundled scripts need bubblewrap and Python, and `jineng add` needs git.
RUN apt-get update \
    && apt-get install -y --no-install-recommends bubblewrap ca-certificates git python3 tzdata \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --create-home --home-dir /var/lib/jineng jineng \
    && install -d -o jineng /srv/workspace
COPY --from=build /source/target/release/jineng /usr/local/bin/
USER jineng
ENV JINENG_HOME=/var/lib/jineng
VOLUME /var/lib/jineng
WORKDIR /srv/workspace
EXPOSE 7411
ENTRYPOINT ["jineng"]
CMD ["serve", "--listen", "0.0.0.0:7411"]
