VERIFPAL_VERSION := 1.6.7
VERIFPAL_HOME := $(DEPS)/verifpal-$(VERIFPAL_VERSION)-release

.PHONY: prove
prove: python $(VERIFPAL_HOME)/bin/verifpal
	VERIFPAL=$(VERIFPAL_HOME)/bin/verifpal $(PYTHON) -m pytest --timeout 0 -v protocol/model

# It asks for Rust 1.98 and builds with 1.95. The search of two sessions needs an optimised build,
# but no link-time optimisation.
$(VERIFPAL_HOME)/bin/verifpal:
	@command -v cargo >/dev/null || { echo "make prove needs Rust 1.95 or later" >&2; exit 1; }
	cargo install verifpal@$(VERIFPAL_VERSION) --locked --ignore-rust-version --quiet -j $(JOBS) \
	    --config profile.release.lto=false --config profile.release.codegen-units=16 \
	    --root $(VERIFPAL_HOME)
