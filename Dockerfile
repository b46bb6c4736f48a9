ARG GO_IMAGE=golang:1.26
FROM ${GO_IMAGE} AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X purser/app.version=${VERSION}" -o /out/purser . \
    && mkdir -m 0700 /out/data

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/purser /usr/local/bin/purser
# A new volume takes its owner from this folder, which is what makes it writable.
COPY --from=build --chown=65532:65532 /out/data /data
# For the demo, and for what verify sorts.
COPY --from=build --chown=65532:65532 /out/data /tmp
USER 65532:65532
WORKDIR /data
VOLUME /data
ENV PATH=/usr/local/bin PURSER_LISTEN=:8402 PURSER_DATABASE=/data/purser.db
EXPOSE 8402
HEALTHCHECK --interval=30s --timeout=5s --start-period=5s CMD ["purser", "healthcheck"]
ENTRYPOINT ["purser"]
