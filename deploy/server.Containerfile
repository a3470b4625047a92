# A policy-server that holds the module, and so starts while the module's registry is down. `make server-image` builds it.
ARG SERVER_IMAGE
FROM ${SERVER_IMAGE}
COPY --chmod=0444 annotated-policy.wasm /clusterfit.wasm
