# Built by the release workflow, so that no Home Assistant device has to compile Rust.
# The program comes from the server's image: docker build --build-arg SERVER_IMAGE=cheap-eyes packaging/home-assistant
ARG SERVER_IMAGE=scratch
FROM ${SERVER_IMAGE} AS server

FROM alpine:3.23
ARG BUILD_VERSION
LABEL io.hass.type="app" io.hass.version="${BUILD_VERSION}" io.hass.arch="amd64|aarch64"
RUN apk add --no-cache ca-certificates curl jq tesseract-ocr tesseract-ocr-data-eng tesseract-ocr-data-osd tzdata
COPY --from=server /usr/local/bin/cheap-eyes /usr/local/bin/
COPY run.sh settings.jq /app/
CMD ["sh", "/app/run.sh", "--host", "0.0.0.0"]
