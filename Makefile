CARGO ?= cargo
WASM_TARGET := wasm32-wasip1
TARGET_DIR := $(or $(CARGO_TARGET_DIR),target)

.PHONY: wasm-target FORCE

# Paths of the build machine stay out of the module, so that two builds of one commit are equal.
policy.wasm: FORCE | wasm-target
	RUSTFLAGS="--remap-path-prefix=$(or $(CARGO_HOME),$(HOME)/.cargo)=cargo" \
	  $(CARGO) rustc --locked -p clusterfit-policy --lib --crate-type cdylib --profile policy --target $(WASM_TARGET)
	@cmp -s $(TARGET_DIR)/$(WASM_TARGET)/policy/clusterfit_policy.wasm $@ || \
	  cp $(TARGET_DIR)/$(WASM_TARGET)/policy/clusterfit_policy.wasm $@

wasm-target:
	@test -d "$$(rustc --print target-libdir --target $(WASM_TARGET))" || rustup target add $(WASM_TARGET)
