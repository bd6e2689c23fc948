.DEFAULT_GOAL := help
.PHONY: help version build install dist sdks generate test test-lab test-devstack fuzz record-api lint bench bench-ingress demo demo-talos demo-openstack demo-aws clean

# RUN selects tests, as `go test -run` does. It reaches the shell as a variable, so that $ and | need no quoting.
override RUN := $(value RUN)
export RUN
# Suites spend much of their time waiting, so two run side by side, the longest first.
SUITES_AT_ONCE ?= 2
# FUZZ_TIME is for each fuzz test.
FUZZ_TIME ?= 20s

# VERSION is stamped into the plugin and the SDKs, with or without its v.
VERSION = $(shell sed -n 's/^var Version = "\(.*\)"$$/\1/p' internal/release/release.go)
SEMVER = $(or $(shell printf '%s\n' '$(VERSION:v%=%)' | grep -Ex '[0-9]+(\.[0-9]+){2}(-[0-9A-Za-z.-]+)?'), \
	$(error VERSION is "$(VERSION)"; give one such as 1.2.3 or 1.2.3-rc.1))
STAMP = -X github.com/hatalos/pulumi-hatalos/internal/release.Version=$(SEMVER)
PLUGIN = pulumi-resource-hatalos
PLATFORMS = linux-amd64 linux-arm64 darwin-amd64 darwin-arm64 windows-amd64 windows-arm64
# A release runs on any distribution, and holds no path of the machine that built it.
RELEASE_BUILD = CGO_ENABLED=0 go build -trimpath
BIN_DIR = bin
DIST_DIR = dist
SDK_DIR = sdk

FILES = git ls-files --cached --others --exclude-standard
# Modules that only pin a tool's version have no code to check. Talos's has none but that of a module inside it.
GO_MODULES = $(shell for mod in $$($(FILES) '*go.mod' ':!tests/lab/tools/talos/go.mod'); do dir=$$(dirname $$mod); \
	[ -z "$$($(FILES) "$$dir/*.go")" ] || echo $$dir; done)
# The lab's wrappers around providers get only the linters that need no types. The others would analyse the providers too.
UNTYPED_MODULES = $(filter tests/lab/tools/%,$(GO_MODULES))
PYTHON_FILES = $(shell $(FILES) '*.py')
WORKFLOWS = $(wildcard .github/workflows/*.yml)

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-15s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build the plugin, bin/pulumi-resource-hatalos
	go build -ldflags "-s -w $(STAMP)" -o "$(BIN_DIR)/$(PLUGIN)$$(go env GOEXE)" .

install: build ## Build the plugin and install it among Pulumi's plugins
	pulumi plugin install resource hatalos $(SEMVER) --reinstall --file "$(BIN_DIR)/$(PLUGIN)$$(go env GOEXE)"

dist: $(PLATFORMS:%=dist-%) ## Build the plugin's archives into dist; PLATFORMS="linux-amd64 ..." selects some
	cd "$(DIST_DIR)" && shasum -a 256 $(PLUGIN)-v$(SEMVER)-*.tar.gz >$(PLUGIN)-v$(SEMVER)-checksums.txt

dist-%:
	@set -e; stage=$$(mktemp -d); trap 'rm -rf "$$stage"' EXIT; echo "Building $(SEMVER) for $*"; \
		export GOOS=$(word 1,$(subst -, ,$*)) GOARCH=$(word 2,$(subst -, ,$*)); program=$(PLUGIN)$$(go env GOEXE); \
		$(RELEASE_BUILD) -ldflags "-s -w $(STAMP)" -o "$$stage/$$program" .; \
		cp LICENSE "$$stage"; mkdir -p "$(DIST_DIR)"; \
		tar -czf "$(DIST_DIR)/$(PLUGIN)-v$(SEMVER)-$*.tar.gz" -C "$$stage" "$$program" LICENSE

sdks: ## Generate the Go, TypeScript and Python SDKs into sdk
	mkdir -p "$(SDK_DIR)" && out=$$(cd "$(SDK_DIR)" && pwd) && \
		go run -C tools/sdkgen . -schema ../../schema.json -version $(SEMVER) -out "$$out"

version: ## Print the version that is stamped; VERSION=1.2.3 sets another for any target
	@echo $(SEMVER)

generate: ## Generate schema.json, docs/reference.md and the diagram in docs/architecture.md
	go generate ./...
	go test -run TestTheDiagramIsCurrent ./providers/openstack -update

test: ## Run the tests that need no lab
	go test -run "$$RUN" ./...
	cd tests && go test -short -run "$$RUN" ./...
	@# Go's test cache does not watch files outside the module.
	cd tests && go test -count=1 -run "$$RUN" ./docs

# Real Talos keeps its own time, so its suites run alone, after the others.
REAL_SUITES = ./conformance ./realclouds ./released ./realtalos
test-lab: ## Run the lab's tests; RUN=regexp selects some
	cd tests && failed= && others=$$(go list ./... | grep -vFx "$$(go list $(REAL_SUITES))") && \
		{ go test -v -count=1 -timeout=90m -p=$(SUITES_AT_ONCE) -run "$$RUN" ./octavia ./daytwo ./ingress ./multiregion ./aws $$others || failed=1; } && \
		go test -v -count=1 -timeout=90m -p=1 -run "$$RUN" $(REAL_SUITES) && [ -z "$$failed" ]

test-devstack: ## Run the OpenStack tests against the cloud that OS_CLOUD names
	@[ -n "$$OS_CLOUD" ] || { echo "Set OS_CLOUD to an entry of your clouds.yaml." >&2; exit 1; }
	cd tests && HATALOS_REAL_CLOUD=1 go test -v -count=1 -timeout=4h -run "$$RUN" ./octavia

# `go test -fuzz` would compile every dependency again for coverage. This does so for the module's own packages only.
fuzz: ## Fuzz every parser, and try the properties with a new seed; RUN=regexp selects some
	@set -e; for file in $$(grep -l '^func Fuzz' $$($(FILES) '*_test.go' ':!tests')); do \
		for name in $$(grep -o '^func Fuzz[A-Za-z0-9]*' $$file | cut -c6- | grep -E "$$RUN"); do echo "$$name in $$file"; \
			go test -count=1 -gcflags="$$(go list -m)/...=-d=libfuzzer" ./$$(dirname $$file) -run '^$$' -args \
				-test.fuzz="^$$name\$$" -test.fuzztime=$(FUZZ_TIME) -test.fuzzcachedir="$(CURDIR)/bin/fuzz/$$file"; \
		done; done
	go test -count=1 ./internal/dev/properties -run "$$RUN" -rapid.seed=0 -effort=3

record-api: generate ## Record today's Go API, schema and make targets as promised
	go test -count=1 -run TestNoPromiseIsBroken . -record

# golangci-lint caches findings with their paths, so a cache shared with another checkout reports that one's files.
lint: export GOLANGCI_LINT_CACHE = $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/hatalos-lint$(CURDIR)
lint: ## Run go vet, golangci-lint, deadcode, ruff, mypy, shellcheck and actionlint
	@for tool in golangci-lint ruff mypy shellcheck actionlint; do command -v $$tool >/dev/null || \
		{ echo "$$tool is not on PATH; .ci/run names the conda-forge packages to install." >&2; exit 1; }; done
	@failed=; for module in $(filter-out $(UNTYPED_MODULES),$(GO_MODULES)); do echo "go vet and golangci-lint in $$module"; \
		(cd $$module && go vet ./... && golangci-lint run ./...) || failed=1; done; [ -z "$$failed" ]
	for module in $(UNTYPED_MODULES); do (cd $$module && golangci-lint run --fast-only ./...) || exit 1; done
	@# Tests keep nothing of the product alive, and its public API counts as used.
	go build -C tools/deadcode -o "$(CURDIR)/bin/deadcode" golang.org/x/tools/cmd/deadcode
	dead=$$(bin/deadcode -filter 'pulumi-hatalos/(internal|providers|components/internal)' . && \
		cd tests && ../bin/deadcode -test -filter pulumi-hatalos/tests ./...) && echo "$$dead" && [ -z "$$dead" ]
	$(if $(PYTHON_FILES),ruff check $(PYTHON_FILES))
	$(if $(PYTHON_FILES),mypy --strict --ignore-missing-imports --allow-subclassing-any $(PYTHON_FILES))
	shellcheck .ci/run $$($(FILES) '*.sh')
	$(if $(WORKFLOWS),actionlint $(WORKFLOWS))

bench: ## Measure speed and failover in the lab, on a quiet machine; RUN=regexp selects some measures
	! echo bookkeeping | grep -Eq "$$RUN" || go test -run '^$$' -bench Bookkeeping -benchtime 1x ./internal/lifecycle/observe
	[ "$$RUN" = bookkeeping ] || { cd tests && go run ./cmd/bench -run "$$RUN"; }

bench-ingress: ## Measure the failover of a control-plane ingress's VIP, with MetalLB's own programs
	cd tests && go test -count=1 -timeout=30m -run '^$$' -bench . -benchtime 4x ./failover

demo: ## Build a cluster on an L2 VIP in the lab, and kill a control plane
	@echo "Compiling the demo. The first run also builds Pulumi and etcd, which takes some minutes."
	@cd tests && go run ./cmd/demo

demo-talos: ## Build that cluster on real Talos, and have a pod answer; needs root
	@echo "Compiling the demo. The first run also builds Talos and containerd, which takes about 10 minutes on two cores."
	@cd tests && go run ./cmd/demo-talos

demo-openstack: ## The first demo on OpenStack with Octavia
	@echo "Compiling the demo. The first run also installs OpenStack, which takes some minutes."
	@cd tests && go run ./cmd/demo-openstack

demo-aws: ## The first demo on an emulated AWS
	@echo "Compiling the demo. The first run also builds the AWS plugin, which takes some minutes."
	@cd tests && go run ./cmd/demo-aws

clean: ## Remove what was built in this checkout, and the lab's logs
	rm -rf bin dist sdk
