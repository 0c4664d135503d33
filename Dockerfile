FROM rust:1.95-bookworm AS build
# `--build-arg FEATURES=etcd` adds the etcd backend, whose build needs protoc and protobuf's own
# .proto files.
ARG FEATURES=""
RUN if [ -n "$FEATURES" ]; then \
        apt-get update && \
        apt-get install -y --no-install-recommends protobuf-compiler libprotobuf-dev; \
    fi
WORKDIR /src
COPY . .
RUN cargo build --release --locked --bin autoscaling-apiserver --features "$FEATURES"

FROM debian:bookworm-slim
COPY --from=build /src/target/release/autoscaling-apiserver /usr/local/bin/
RUN install -d -o 65532 -g 65532 /data
# A number, so that the kubelet can tell that it is not root.
USER 65532:65532
WORKDIR /data
EXPOSE 8443
ENTRYPOINT ["autoscaling-apiserver"]
CMD ["serve", "--listen=0.0.0.0:8443", "--tls", "--kubeconfig-out=/data/kubeconfig"]
