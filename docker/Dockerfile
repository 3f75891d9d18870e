# From the repository's root: docker build -f docker/Dockerfile -t loopscope .
FROM docker.io/library/gcc:16-trixie AS build
# Debian 13 has CMake 4.4 in its backports.
RUN sed -i 's/trixie-updates/& trixie-backports/' /etc/apt/sources.list.d/debian.sources \
 && apt-get update && apt-get install -y --no-install-recommends \
      cmake/trixie-backports cmake-data/trixie-backports ninja-build patch libuv1-dev \
      libcjson-dev libcurl4-openssl-dev libunistring-dev libssl-dev libllhttp-dev libjs-chart.js \
      libjs-codemirror node-buffer node-path-browserify
COPY . /src
RUN /src/cmake/get-engine --or-current \
 && cmake -S /src -B /build -G Ninja -DBUILD_TESTING=OFF \
 && cmake --build /build --target loopscope \
 && strip /build/loopscope

FROM docker.io/library/debian:13-slim
RUN apt-get update && apt-get install -y --no-install-recommends \
      ca-certificates curl libcjson1 libcurl4t64 libllhttp9.2 libssl3t64 libunistring5 libuv1t64 \
 && apt-get clean && rm -rf /var/lib/apt/lists/*
COPY --from=build /build/loopscope /usr/local/bin/
COPY examples /usr/local/share/loopscope/examples

# On this host the server starts only with a token. The grace period and the two seconds for the
# last replies fit in the ten that `docker stop` allows.
ENV LOOPSCOPE_HOST=0.0.0.0 \
    LOOPSCOPE_ADMIN_PORT=8081 \
    LOOPSCOPE_ROOT=/usr/local/share/loopscope/examples/files \
    LOOPSCOPE_JOBS=/usr/local/share/loopscope/examples \
    LOOPSCOPE_GRACE_MS=7000
USER 65534:65534
EXPOSE 8080 8081
HEALTHCHECK --interval=5s --timeout=3s \
  CMD curl -fsS --noproxy '*' "http://127.0.0.1:$LOOPSCOPE_ADMIN_PORT/healthz"
ENTRYPOINT ["loopscope"]
