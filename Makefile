# Needs Rust, Python 3.11 or later and make; the targets that use kind also need Docker.
# Whatever else a target needs is fetched into ${XDG_CACHE_HOME:-~/.cache}/firesteel.

# The kind cluster to use. Without one, e2e, e2e-full and bench make their own and delete it after.
KIND_CLUSTER ?=
# More arguments for pytest, such as ARGS='-k barrier', or the parts of the benchmark to run.
ARGS ?=

RUN := python3 -m tools run
HOST := $(shell rustc --print host-tuple)
STATIC := target/$(HOST)/release
CONTEXT := target/image
IMAGE = $(shell $(RUN) helm template charts/firesteel | awk '$$1 == "image:" { print $$2; exit }')

SPARKS := $(shell python3 -c 'from tools import fetch; print(*fetch.SPARK_VERSIONS)')
PLUGINS := $(SPARKS:%=target/plugins/%.built)
PLUGIN_SOURCES := $(shell find executor/spark executor/build* protocol/proto -type f)

.PHONY: help demo test lint build binaries fleet fetch image deploy e2e e2e-full bench
.NOTPARALLEL:

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "%-10s %s\n", $$1, $$2 }' Makefile

demo: ## Count the lines of a text that contain "the", with `firesteel run`
	cargo build --locked
	$(RUN) --spark $(lastword $(SPARKS)) target/debug/firesteel run examples/count_lines.py LICENSE the

test: ## Run the Rust tests, real Spark jobs, and the controller against a real API server
	cargo build --locked --bins --tests
	cargo test --locked
	$(RUN) pytest tests/render tests/controller tests/sharing tests/spark $(ARGS)

lint: ## Check everything but the Scala, which is checked whenever it is compiled here
	cargo fmt --check
	cargo clippy --locked --all-targets -- --deny warnings
	$(RUN) ruff format --check
	$(RUN) ruff check
	$(RUN) mypy
	$(RUN) shellcheck .ci/run $(shell git ls-files '*.sh')
	$(RUN) actionlint -shellcheck "$$(python3 -m tools path shellcheck)"
	$(RUN) helm lint --strict charts/firesteel

build: binaries $(PLUGINS) ## Fetch and compile all that image, deploy and e2e need
	python3 -m tools path helm kind kubectl airflow kubeflow >/dev/null

# Both are static, so that they share one build of their dependencies and need no base image.
# With --target, the flag stays away from procedural macros.
BUILD_STATIC := RUSTFLAGS='-C target-feature=+crt-static' \
  cargo build --release --locked --target $(HOST) -p firesteel -p firesteel-executor

binaries:
	$(BUILD_STATIC)
	@headers=$$(readelf --program-headers $(STATIC)/firesteel-executor) && \
	  case $$headers in *INTERP*) echo 'firesteel-executor is not static' >&2; exit 1; esac
	install -D -t $(CONTEXT) $(STATIC)/firesteel $(STATIC)/firesteel-executor
	install -D -t target/release $(STATIC)/firesteel

target/plugins/%.built: $(PLUGIN_SOURCES) | binaries
	mkdir -p $(@D) $(CONTEXT)/plugins
	$(RUN) --spark $* $(STATIC)/firesteel-executor build-plugin --lint $(CONTEXT)/plugins
	touch $@

fetch: ## Fetch all that e2e-full and bench need besides, to run them with no network
	cargo fetch --locked
	python3 -m tools path spark-3.5.0 java-8 java-11 >/dev/null
	$(RUN) python -m tests.bench.tpch

image: build ## Build the container image, under the name that the chart expects
	docker build --tag $(IMAGE) --file Dockerfile $(CONTEXT)

deploy: image ## Install the image and the chart into the kind cluster KIND_CLUSTER
	$(if $(KIND_CLUSTER),,$(error name a kind cluster: make deploy KIND_CLUSTER=NAME))
	$(RUN) kind load docker-image $(IMAGE) --name $(KIND_CLUSTER)
	$(RUN) helm upgrade --install firesteel charts/firesteel --kube-context kind-$(KIND_CLUSTER) \
	  --namespace firesteel --create-namespace --wait
# The tag stays the same from build to build, so an upgrade alone would keep the old binary running.
	$(KUBECTL) rollout restart deployment/firesteel
	$(KUBECTL) rollout status deployment/firesteel --timeout 5m

deploy: KUBECTL = $(RUN) kubectl --context kind-$(KIND_CLUSTER) --namespace firesteel

e2e e2e-full bench: export FIRESTEEL = target/release/firesteel
e2e e2e-full bench: export KIND_CLUSTER := $(KIND_CLUSTER)

e2e: build ## Test on kind
	tools/with-cluster.sh $(RUN) pytest tests/kind tests/clients $(ARGS)

e2e-full: build ## Test every supported Spark and Java, Spark's own tests, and more on kind
	$(RUN) pytest --full -m full tests/sharing tests/spark $(ARGS)
	tools/with-cluster.sh $(RUN) pytest --full tests/kind tests/clients $(ARGS)

# With the flags and packages of `binaries`, so that no dependency is compiled again.
fleet: binaries
	$(BUILD_STATIC) -p firesteel-fleet
	install -D -t target/release $(STATIC)/firesteel-fleet

bench: build fleet ## Measure firesteel beside stock Spark
	$(RUN) python -m tests.bench $(ARGS)
