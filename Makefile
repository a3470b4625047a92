# Where `make push` puts the module, and where `make manifests` looks for it. Nothing is published at the default.
EXAMPLE_REGISTRY := registry.example.com/policies
REGISTRY ?= $(EXAMPLE_REGISTRY)
VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
MODULE := registry://$(REGISTRY)/clusterfit:v$(VERSION)
PLATFORM ?= kubernetes

TARGET_DIR := $(or $(CARGO_TARGET_DIR),target)
HOST_TARGET = $(shell rustc --print host-tuple)
DEMO_DIR = $(TARGET_DIR)/$(HOST_TARGET)/demo
WASM_TARGET ?= wasm32-wasip1
WASM_DIR := $(TARGET_DIR)/$(WASM_TARGET)/policy
WASM_FLAGS := --locked --profile policy --target $(WASM_TARGET)
bats_with = PATH="$(abspath $(TARGET_DIR))/debug:$$PATH" $(1) bats --print-output-on-failure
BATS = $(call bats_with)
OWN_NETWORK := cluster-test/own-network.sh

.PHONY: demo test lint generate transcripts deploy push chart server-image manifests command e2e-tests tool-tests slow-tests control-plane-test \
        cluster-test openshift-test node-test data-test last-release bench bench-server bench-load bench-why fuzz toolchain FORCE \
        require-control-plane require-kubernetes require-openshift require-node require-data

# Paths of the build machine stay out of the module, so that two builds of one commit are equal.
# With that much heap from the start, an ordinary request never has the host grow its memory.
policy.wasm: FORCE | toolchain
	RUSTFLAGS="--remap-path-prefix=$(or $(CARGO_HOME),$(HOME)/.cargo)=cargo" \
	  cargo rustc $(WASM_FLAGS) -p clusterfit-policy --lib --crate-type cdylib -- -C link-arg=--initial-heap=65536
	@cp $(WASM_DIR)/clusterfit_policy.wasm $@

floor.wasm: FORCE | toolchain
	cargo build $(WASM_FLAGS) -p clusterfit-floor --target-dir $(TARGET_DIR)/floor
	@cp $(TARGET_DIR)/floor/$(WASM_TARGET)/policy/clusterfit_floor.wasm $@

toolchain:
	@test -d "$$(rustc --print target-libdir --target $(WASM_TARGET))" || rustup target add $(WASM_TARGET)

# The demo builds as little as it can: the module unoptimised, an interpreter for it, and the command without a network.
# With a --target in both builds, they share their derive macros. Cargo.lock keeps idna_adapter at 1.1, which needs no ICU.
demo: | toolchain
	cargo rustc --locked --profile demo --target $(WASM_TARGET) -p clusterfit-policy --lib --crate-type cdylib
	cargo build --locked --profile demo --target $(HOST_TARGET) --no-default-features -p clusterfit-host -p clusterfit
	@$(DEMO_DIR)/clusterfit-demo $(TARGET_DIR)/$(WASM_TARGET)/demo/clusterfit_policy.wasm
	@printf '\n=== The same answer with no cluster: clusterfit check examples/fixed-uid ===\n\n'
	@$(DEMO_DIR)/clusterfit check examples/fixed-uid; test $$? = 1
	@printf '\n=== clusterfit fix examples/fixed-uid | clusterfit check - ===\n\n'
	@$(DEMO_DIR)/clusterfit fix examples/fixed-uid | $(DEMO_DIR)/clusterfit check -
	@printf '\n=== The command reads the image, and so keeps the UID: clusterfit fix examples/needs-its-uid --image ... ===\n\n'
	@$(DEMO_DIR)/clusterfit fix examples/needs-its-uid/manifests.yaml \
	  --image registry.example.com/store:1.0=docker-archive:examples/needs-its-uid/image.tar.gz

test: lint policy.wasm
	cargo test --locked --workspace -- $(TEST_FLAGS)

lint: | toolchain
	@cargo fmt --version >/dev/null 2>&1 && cargo clippy --version >/dev/null 2>&1 || rustup component add rustfmt clippy
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings
	cargo clippy --locked --no-default-features -p clusterfit -p clusterfit-host -- -D warnings
	cargo clippy --locked -p clusterfit-policy -p clusterfit-floor --target $(WASM_TARGET) -- -D warnings

generate: policy.wasm
	cargo build --locked --workspace
	$(TARGET_DIR)/debug/clusterfit-host generate

# Rewrites what the manual shows the command to print. It needs helm.
transcripts: command
	PATH="$(abspath $(TARGET_DIR))/debug:$$PATH" python3 cli/tests/transcripts.py --write

# Rewrites the kustomizations and the chart's schema. It needs helm and PyYAML.
deploy:
	python3 deploy/generate.py

annotated-policy.wasm: policy.wasm FORCE
	@mkdir -p $(TARGET_DIR)
	sed 's|$(EXAMPLE_REGISTRY)|$(REGISTRY)|' metadata.yml >$(TARGET_DIR)/metadata.yml
	kwctl annotate -m $(TARGET_DIR)/metadata.yml -u README.md -o $@ policy.wasm

push: annotated-policy.wasm
	@test "$(REGISTRY)" != $(EXAMPLE_REGISTRY) || { echo 'Name a registry: make push REGISTRY=HOST/PATH' >&2; exit 2; }
	kwctl push $(KWCTL_FLAGS) annotated-policy.wasm $(MODULE)

# The chart, with the module's address as its default.
chart:
	@rm -rf $(TARGET_DIR)/chart && mkdir -p $(TARGET_DIR) && cp -R deploy/chart $(TARGET_DIR)/chart
	sed 's|$(EXAMPLE_REGISTRY)|$(REGISTRY)|; s|Nothing is published at this address. ||' deploy/chart/values.yaml >$(TARGET_DIR)/chart/values.yaml
	helm package $(TARGET_DIR)/chart --destination $(TARGET_DIR)

CONTAINER_TOOL ?= podman
server-image: annotated-policy.wasm
	@test -n "$(SERVER_IMAGE)" || { echo "Name the image of Kubewarden's policy-server: make server-image SERVER_IMAGE=IMAGE" >&2; exit 2; }
	@rm -rf $(TARGET_DIR)/server-image && mkdir $(TARGET_DIR)/server-image && cp annotated-policy.wasm $(TARGET_DIR)/server-image
	$(CONTAINER_TOOL) build --build-arg SERVER_IMAGE=$(SERVER_IMAGE) -f deploy/server.Containerfile \
	  -t $(REGISTRY)/clusterfit-server:v$(VERSION) $(TARGET_DIR)/server-image

manifests:
	@deploy/render.sh $(PLATFORM) $(MODULE) $(if $(filter-out 0 false no,$(ENFORCE)),enforce)

e2e-tests: $(if $(shell command -v kwctl),annotated-policy.wasm)
	bats e2e.bats

command:
	cargo build --locked -p clusterfit

# These build the command anew, or build and start containers.
SLOW_BATS := cli/tests/install.bats cli/tests/trial.bats cli/tests/real-images.bats

tool-tests: command
	$(BATS) $(filter-out $(SLOW_BATS),$(wildcard cli/tests/*.bats))

# What a release must pass besides the tests of every change.
slow-tests: demo command $(if $(KUBEWARDEN_CONTROLLER),cluster-test,control-plane-test)
	$(if $(KUBEWARDEN_CONTROLLER),,@echo '# skip the part of the cluster test that needs Kubewarden')
	$(BATS) $(SLOW_BATS)

# $(call run_on,PLATFORM,FILES[,WRAPPER]): a file whose name ends in the other platform is left out.
run_on = PLATFORM=$(1) $(call bats_with,$(3)) $(filter-out %-$(filter-out $(1),kubernetes openshift).bats,$(2))
WITHOUT_KUBEWARDEN := cluster-test/install.bats $(wildcard cluster-test/live*.bats)

# These come first among a target's prerequisites, so that what is missing is named before anything is built.
require-control-plane:
	@cluster-test/require.sh kubernetes bats curl python3

require-kubernetes require-openshift: require-%:
	@cluster-test/require.sh --kubewarden $* bats

# The part of the cluster test that needs none of Kubewarden's programs.
control-plane-test: require-control-plane command
	$(call run_on,kubernetes,$(WITHOUT_KUBEWARDEN))

# The tests of upgrading start from this commit's module and manifests.
LAST_RELEASE_COMMIT := 596f9f2
export LAST_RELEASE := $(abspath $(TARGET_DIR))/release-$(LAST_RELEASE_COMMIT)
last-release: $(LAST_RELEASE)/policy.wasm
$(LAST_RELEASE)/policy.wasm:
	mkdir -p $(@D) && git archive $(LAST_RELEASE_COMMIT) | tar -x -C $(@D)
	env -u CARGO_TARGET_DIR $(MAKE) -C $(@D) policy.wasm

ON_EITHER := cluster-test/production.bats cluster-test/upgrade.bats $(WITHOUT_KUBEWARDEN)
cluster-test: require-kubernetes policy.wasm command last-release
	$(call run_on,kubernetes,cluster-test/cluster.bats $(ON_EITHER),$(OWN_NETWORK))

# Runs under both defaults of Pod Security, unless POD_SECURITY names one. MANIFESTS is one more folder to compare on.
POD_SECURITY_DEFAULTS := $(or $(POD_SECURITY),privileged restricted)
openshift-test: require-openshift policy.wasm command last-release
	for level in $(POD_SECURITY_DEFAULTS); do \
	  echo "Pod Security enforces $$level by default."; \
	  POD_SECURITY=$$level MANIFESTS="$(abspath $(or $(MANIFESTS),$(CORPUS)))" \
	    $(call run_on,openshift,cluster-test/openshift.bats $(ON_EITHER),$(OWN_NETWORK)) || exit; \
	done

# CASES are files or folders. In OUTCOMES, the lines of other cases stay as they are.
CASES ?= cluster-test/node/cases
OUTCOMES ?= $(TARGET_DIR)/node/$(PLATFORM).jsonl.gz
node-test require-node: PLATFORM = openshift
require-node:
	@cluster-test/require.sh --node $(PLATFORM)

node-test: require-node $(if $(CLUSTERFIT),,command)
	PLATFORM=$(PLATFORM) CLUSTERFIT=$(or $(CLUSTERFIT),$(TARGET_DIR)/debug/clusterfit) \
	  cluster-test/node/test.sh $(TARGET_DIR)/node $(OUTCOMES) $(CASES)

require-data:
	@cluster-test/require.sh --node --kubewarden kubernetes bats

# The policy against a database on that node. What comes from Debian is fetched first, while there is a network.
data-test: export NODE_FOLDER := $(abspath $(TARGET_DIR))/node
data-test: export DEBIAN_CACHE := $(abspath $(TARGET_DIR))/node/debian
data-test: require-data policy.wasm command last-release
	rm -rf $(NODE_FOLDER)/images && python3 -B cluster-test/node/images.py $(NODE_FOLDER)/images cluster-test/node/database.yaml
	bash -c 'source cluster-test/node/node.bash && cluster-test/node/debian.sh "$${NODE_PACKAGES[@]}"' >/dev/null
	$(call run_on,kubernetes,cluster-test/data.bats,$(OWN_NETWORK))

bench: policy.wasm floor.wasm
	cargo build --locked --release --workspace
	$(TARGET_DIR)/release/clusterfit-host bench floor.wasm $(if $(PEER),--peer $(PEER))
	bench/command.sh $(TARGET_DIR)/release/clusterfit $(CORPUS)
	bench/images.sh $(TARGET_DIR)/release/clusterfit
	bench/repositories.sh $(TARGET_DIR)/release/clusterfit

bench-server: policy.wasm floor.wasm
	bench/server.sh floor.wasm policy.wasm $(PEER)

bench-load: require-kubernetes policy.wasm floor.wasm
	$(OWN_NETWORK) bench/load.sh floor.wasm policy.wasm

bench-why:
	@cluster-test/require.sh $(PLATFORM) python3
	cargo build --locked --release -p clusterfit
	PLATFORM=$(PLATFORM) bench/why.sh $(TARGET_DIR)/release/clusterfit

FUZZ_SECONDS ?= 60
fuzz:
	fuzz/seed.sh
	for target in $$(cargo fuzz list); do \
	  cargo fuzz run --sanitizer none $$target -- -max_total_time=$(FUZZ_SECONDS) -dict=fuzz/tokens.dict || exit; \
	done
