# From the repository's root:  docker build -f packaging/docker/Dockerfile -t cheap-eyes .

FROM rust:1.100-alpine AS build
RUN apk add --no-cache musl-dev
WORKDIR /source
COPY . .
RUN cargo build --release --locked --package cheap-eyes

# A release puts its own programs in this stage's place, by --build-context, and so compiles nothing here.
FROM scratch AS programs
ARG TARGETARCH
COPY --from=build /source/target/release/cheap-eyes /$TARGETARCH/cheap-eyes

FROM alpine:3.23
ARG TARGETARCH
RUN apk add --no-cache ca-certificates tesseract-ocr tesseract-ocr-data-eng tesseract-ocr-data-osd tzdata \
    && install -d -o 1000 -g 1000 /data /input
COPY --from=programs --chmod=755 /$TARGETARCH/cheap-eyes /usr/local/bin/cheap-eyes
COPY LICENSE /usr/share/licenses/cheap-eyes/
USER 1000:1000
ENV PATH=/usr/local/bin:/usr/bin HOME=/data CHEAP_EYES_STATE_DIR=/data CHEAP_EYES_READ_ROOTS=/input
WORKDIR /input
VOLUME /data
EXPOSE 3400
ENTRYPOINT ["cheap-eyes"]
CMD ["serve", "--http", "--host", "0.0.0.0"]
