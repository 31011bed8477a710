FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
COPY client/go.mod client/
COPY receive/go.mod receive/
COPY resource/go.mod resource/
COPY signature/go.mod signature/
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION=devel
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath \
      -ldflags "-s -w -X $(go list -m)/internal/cli.version=$VERSION" -o /out/hookline ./cmd/hookline \
 && mkdir -p -m 700 /writable/data \
 && mkdir -m 1777 /writable/tmp

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build --chown=65532:65532 /writable/ /
COPY --from=build /out/hookline /usr/bin/hookline
USER 65532:65532
ENV HOOKLINE_LISTEN=:8470 HOOKLINE_DATA=/data
EXPOSE 8470
VOLUME /data
HEALTHCHECK --interval=15s --timeout=15s --start-period=1m CMD ["/usr/bin/hookline", "health"]
ENTRYPOINT ["/usr/bin/hookline"]
CMD ["serve"]
