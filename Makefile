# Every target installs what it needs. See docs/testing.md.

# The released main, which every change must stay compatible with.
RELEASED := a1ad93f37416abf31fd21ca5cb3f17f6c5fd299c
# What this one stored must still open too.
FIRST_RELEASE := 54312a193725e6d025068c64d1898afd0f931815

INSTALL := python3 rig/install.py
BUILD := $(abspath $(or $(CARGO_TARGET_DIR),target))
BUILD_ALL := cargo build --locked --workspace --bins --examples
OLD := $(BUILD)/released
# The settings by which a release's profile differs from this build's. See `released`.
APART := strip=true
# Each of these starts a command.
WITH_LINTERS := linters=$$($(INSTALL) linters) && PATH=$$linters:$$PATH &&
# Always the whole workspace: a part of it would ask for other features, and build the dependencies again.
TEST := cargo test --locked --workspace --no-fail-fast
# The tests spend most of their time waiting for servers.
THREADS := --test-threads=4
TEST_WHOLE := STOWAGE_SWEEP=whole $(TEST) --profile sweep --lib --test cluster -- --nocapture
# The ignored tests of the library and of the local server are those that need Google's data. This runs them if that is here.
GOOGLE_DATA := $(wildcard $(or $(STOWAGE_GOOGLE_DATA),../shared/data/cloudsql)/sqladmin.v1.json)
TEST_WITH_GOOGLE_DATA := $(if $(GOOGLE_DATA),$(TEST) --lib --test localsql -- --ignored)
# What CI has no time for. A name here stands for every test whose path contains it.
COSTLY := accidents:: alerts:: apps:: database_users::changes:: database_users::corners:: database_users::rotation:: \
	database_users::differential:: database_users::ordinary:: database_users::owners:: \
		google::conformance::every google::proxy:: fleet::garage_lists:: fleet::silence::dead_connections limits::property:: \
	day_two::recipes:: combinations::the_tries_thin_out maintenance::an_edit_that_waits maintenance::the_tries \
	pull_requests::mutations:: pull_requests::sizes:: recovery::composite:: recovery::copies:: recovery::roles:: \
	sweep::database_users:: sweep::garage::in_process:: sweep::recovery:: sweep::sql:: sweep::undoing:: sweep::own_server:: \
	a_moved_mysql_instance a_saved_file_whose_owner a_deleted_composite
# CI runs the same story through the first door, on PostgreSQL, or with a small difference.
REPEATS := remote:: on_own_server:: cloud_sql_takes_a_connection_limit levels::on_mysql::a_poll levels::on_mysql::names overlap::on_mysql:: root_password::on_mysql:: \
	sql_database::on_mysql stories::mysql_comes_back crowds::users_that_wait in_two_edits under_client_side_apply \
	day_two::access::on_mysql:: access::copies::on_mysql:: access::deleting::on_mysql:: access::guests::on_mysql:: access::passwords::on_mysql:: \
	access::rights::on_mysql:: a_user_that_takes_up_a_login_in_a_copy moving_in::sql::from_upjets recovery::runbook:: tutorial:: undoing::manual:: a_pruned_folder
LONG := $(COSTLY) $(REPEATS)
# CI runs these all the same, so that it has a slice of each story that could lose data or a password.
SLICES := accidents::a_few_steps copies::a_copy_gets_its_own_label \
	rotation::on_postgres::a_confined_user rotation::on_mysql::an_unconfined_user \
	sweep::database_users::on_postgres::rotation_with_access sweep::garage::remote:: sweep::recovery::a_clone sweep::sql::a_user \
	sweep::own_server::a_database sweep::undoing::a_bucket ordinary::an_app_that_is_confined owners::on_postgres::every_sort_of_object
SERVERLESS := --lib $(patsubst tests/%.rs,--test %,$(wildcard tests/*.rs))

.PHONY: demo playground conformance check lint compatible advisories test test-long sweep e2e e2e-upgrade e2e-first-release \
	e2e-crossplane e2e-crossplane-debug e2e-garage e2e-pod can-run-pods released bench generate

demo: ## Start everything on loopback, show it at work, and stop.
	$(BUILD_ALL)
	$(BUILD)/debug/examples/playground bash rig/demo.sh

playground: ## Start everything on loopback, and leave it running.
	$(BUILD_ALL)
	$(BUILD)/debug/examples/playground

conformance: ## Check the provider against a real Cloud SQL project: CONFIG=config.yaml CREDENTIALS=key.json. It asks first.
	$(if $(CONFIG),,$(error Give CONFIG, a file with a provider config. See docs/google.md))
	$(BUILD_ALL)
	$(BUILD)/debug/stowage-conformance --config "$(CONFIG)" $(if $(CREDENTIALS),--credentials "$(CREDENTIALS)") $(FLAGS)

check: lint ## The linters, and every test that needs no server.
	$(TEST) $(SERVERLESS) -- --skip with_servers::
	$(TEST_WITH_GOOGLE_DATA)
	$(TEST) --test cluster generated_files_are_current

lint: compatible lint-release
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets --test crossplane --test pod -- -D warnings
	$(WITH_LINTERS) ruff check . && ruff format --check . && mypy --strict --cache-dir=$(BUILD)/mypy rig/*.py package/*.py examples/recipes/*.py
	$(WITH_LINTERS) shellcheck .ci/run rig/*.sh tests/pod/*.sh tests/pod/node/*.sh && buf lint proto
	$(WITH_LINTERS) cargo-deny --locked check bans licenses sources

compatible: $(OLD)/$(RELEASED) ## Nothing that the released main offers in its APIs is gone.
	$(WITH_LINTERS) buf breaking proto --against $(OLD)/source/proto
	$(WITH_LINTERS) python3 -m unittest discover --quiet rig && python3 rig/schemas.py $(OLD)/source/package package

advisories: ## Needs to reach RustSec's database.
	$(WITH_LINTERS) cargo-deny --locked check advisories

test:
	$(TEST) -- $(THREADS) $(addprefix --skip ,$(LONG))
	$(TEST) --test cluster -- $(THREADS) $(SLICES)
	$(TEST_WITH_GOOGLE_DATA)

test-long: ## The tests that `test` leaves out for their cost.
	$(TEST) -- $(THREADS) $(LONG) $(addprefix --skip ,$(SLICES))

# The random tests' providers poll for as long as they run, so beside the stories they would cost many times as much.
# The stories all start at once, since the longest would otherwise be left waiting on an idle machine at the end.
# Each of them is then several times slower, and so needs more patience.
sweep: ## The whole fault sweep, and long runs of the random tests and of rotations, of which the two above run slices.
	$(TEST_WHOLE) --test-threads=8 tests::walk:: accidents:: a_dead_password agreement::
	STOWAGE_PATIENCE=$(or $(STOWAGE_PATIENCE),300) $(TEST_WHOLE) --test-threads=40 sweep::

e2e: e2e-upgrade e2e-first-release e2e-crossplane e2e-garage e2e-pod

e2e-upgrade: released
	STOWAGE_RELEASED=$(OLD)/debug $(TEST) --test cluster -- --ignored from_the_released_main

# The number of codegen units keeps its files apart from the released main's, as `strip` keeps both from this build's.
e2e-first-release:
	$(MAKE) released RELEASED=$(FIRST_RELEASE) OLD=$(BUILD)/first-release APART="$(APART) codegen-units=16"
	STOWAGE_RELEASED=$(BUILD)/first-release/debug $(TEST) --test cluster -- --ignored from_the_first_release

# All that needs the network comes first, because the tests run without one. They take turns at Crossplane's fixed ports.
define test-under-crossplane
	$(INSTALL) servers && $(INSTALL) crossplane
	$(TEST) --test crossplane --no-run
	STOWAGE_PACKAGES=$(1) python3 rig/isolate.py $(TEST) --offline --test crossplane -- --test-threads=1
endef

e2e-crossplane: package-host
	$(call test-under-crossplane,dist)

e2e-crossplane-debug: ## The same tests, without waiting for the static build.
	$(BUILD_ALL)
	$(PACK) --debug $(BUILD)/debug/stowage $(BUILD)/debug-packages
	$(call test-under-crossplane,$(BUILD)/debug-packages)

# Cargo starts the test itself in the sandbox, where nothing could be built or installed.
IN_SANDBOX := --config 'target."cfg(all())".runner = ["python3", "rig/sandbox.py"]'

can-run-pods:
	python3 rig/sandbox.py

e2e-pod: can-run-pods static $(OLD)/packages ## The packages and the chart as real pods. It needs root.
	$(PACK) --repository 127.0.0.1:5000/org $(STATIC) $(BUILD)/pod-packages
	for set in servers crossplane helm node; do $(INSTALL) $$set || exit; done
	STOWAGE_PACKAGES=$(BUILD)/pod-packages STOWAGE_RELEASED_PACKAGES=$(OLD)/packages \
		$(TEST) $(IN_SANDBOX) --test pod -- --nocapture

e2e-garage:
	programs=$$($(INSTALL) newest-garage) && STOWAGE_GARAGE=$$programs/garage \
		$(TEST) --test cluster -- $(THREADS) --include-ignored --skip remote:: --skip sweep:: \
		pruning:: buckets:: bucket_contents:: object_store:: keys:: ownership:: fleet::garage_lists:: fleet::purge:: fleet::two_providers:: a_grant_across

# The files get the present time, so that cargo never takes them for those of an earlier release.
$(OLD)/$(RELEASED):
	@git cat-file -e $(RELEASED) || { echo "The release $(RELEASED) is not in this clone's history. In a shallow clone, run: git fetch --unshallow" >&2; exit 1; }
	rm -rf $(OLD) && mkdir -p $(OLD)/source
	git archive --output=$(OLD)/source.tar $(RELEASED)
	tar --extract --touch --file=$(OLD)/source.tar --directory=$(OLD)/source
	touch $@

# It shares the current build's dependencies, and names an example to get them with the same features. Cargo
# hashes a workspace member alike in any folder, so `strip` is there to keep the members' own files apart.
released: $(OLD)/$(RELEASED) ## Build the released main's programs.
	shared=$$(cargo metadata --no-deps --format-version=1 | python3 -c 'import json, sys; print(json.load(sys.stdin)["build_directory"])') && \
		cd $(OLD)/source && CARGO_BUILD_BUILD_DIR=$$shared CARGO_INCREMENTAL=0 \
		RUSTC_WORKSPACE_WRAPPER=$(abspath rig/link-statically.sh) \
		cargo build --locked --workspace --bins --example playground --target-dir $(OLD) \
		$(foreach member,provider-stowage stowage-rig,$(addprefix --config profile.dev.package.$(member).,$(APART)))

# By its own script, but without the limit on size, since the binary is not optimised.
$(OLD)/packages: $(OLD)/$(RELEASED) | released
	roots=$$($(INSTALL) roots) && python3 $(OLD)/source/package/build.py --debug \
		--roots $$(dirname $$roots)/ssl/cacert.pem $(OLD)/debug/stowage $@.partial
	mv $@.partial $@

# The binary is dropped from the page cache, since how the linker left it there can add 2 MiB to its resident size.
bench: static
	$(BUILD_STATIC) --package provider-stowage --bin stowage-localsql
	$(BUILD_STATIC) --package stowage-rig --example bench
	sync $(STATIC) && dd if=$(STATIC) iflag=nocache count=0 status=none
	programs=$$($(INSTALL) newest-garage) && STOWAGE_GARAGE=$$programs/garage $(dir $(STATIC))examples/bench $(STATIC) $(ONLY)

generate: standalone ## Rewrite what is made from the Rust types and from the chart.
	$(BUILD_ALL)
	$(BUILD)/debug/stowage crds > package/crds.yaml
	$(BUILD)/debug/stowage crds --of function > package/inputs.yaml
	$(BUILD)/debug/stowage crds --of platform > package/platform.yaml
	$(BUILD)/debug/stowage reference > docs/kinds.md

include package/release.mk
