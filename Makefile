# A target needs only Go and make, unless its comment names more.
# The pattern "work" is every package of every module in go.work.

GO            ?= go
GOLANGCI_LINT ?= golangci-lint
TAGS          ?= cuda,opencl
PACKAGES      ?= work
PLATFORMS     ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
TOOLS         ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/lockstep-ci

export CGO_ENABLED := 0

.PHONY: build test test-opencl test-gpu-variants test-emulation test-emulation-quick test-intel test-windows test-v3 test-arm64 test-arm64-all race test-install test-outside
.PHONY: test-opencl-quick test-mpi demo bench record dist api mumax generate check-generated check-modules lint lint-mumax cross cross-quick clean

# Type-checks every package, and leaves the command in bin/.
build:
	$(GO) build -tags '$(TAGS)' work
	$(GO) build -o bin/ ./cmd/lockstep

# Uses whatever devices exist. LOCKSTEP_REQUIRE=opencl,cuda makes a missing backend a failure.
test:
	$(GO) test -timeout 20m -tags '$(TAGS)' work

# Runs conformance on the devices in $(1), and fails if one is missing. CASES=language/faults runs fewer,
# and SKIP leaves out those that match.
CASES ?=
SKIP  ?=
conform = LOCKSTEP_REQUIRE= LOCKSTEP_TEST_DEVICES=$(1) $(GO) test -count 1 -timeout 20m -tags '$(TAGS)' ./conformance -run 'TestDevices/./$(CASES)' -skip '$(SKIP)'

# Runs all of conformance on the first OpenCL device. On a CPU's driver, test runs only part.
test-opencl:
	$(call conform,opencl:0)

# The libraries that this leaves out take PoCL's compiler minutes, and test-intel has their kernels for CPUs.
test-opencl-quick:
	$(MAKE) test-opencl CASES='(language|imaging|maths|random|cluster)'

# Needs PoCL, which is given the kernel variants and tile sizes of a GPU.
test-gpu-variants:
	$(call conform,opencl-as-gpu:0)
	$(if $(CASES),,LOCKSTEP_REQUIRE= LOCKSTEP_TEST_DEVICES=opencl-as-gpu:0 $(GO) test -count 1 -tags '$(TAGS)' ./examples/llama -run DevicesAgree)

# Runs conformance and random kernels on the first OpenCL device, without float64 or 64-bit atomics.
# PoCL's environment has it flush subnormals, which the probe must find out.
# Any other driver needs EMULATE=subnormals,float64,atomic64.
EMULATE ?= float64,atomic64
SEEDS   ?= 1-1000
lacking = POCL_EXTRA_BUILD_FLAGS=-cl-denorms-are-zero LOCKSTEP_EMULATE='$(EMULATE)'
test-emulation:
	$(lacking) $(call conform,opencl:0)
	$(lacking) LOCKSTEP_REQUIRE= LOCKSTEP_TEST_DEVICES=opencl:0 \
		$(GO) test -count 1 -timeout 0 -tags '$(TAGS)' ./internal/testing/randkernel -v -run DevicesAgree -seeds $(SEEDS)

test-emulation-quick:
	$(MAKE) test-emulation CASES='language/(emulated|floats|print)' SEEDS=1-8

# Needs Intel's OpenCL for CPUs: micromamba create -p $(INTEL_OPENCL) -c conda-forge intel-opencl-rt
INTEL_OPENCL ?= $(TOOLS)/intel-opencl
test-intel:
	OCL_ICD_VENDORS='$(INTEL_OPENCL)/etc/OpenCL/vendors' $(call conform,opencl:0)

# Go itself fuses multiplications and additions with GOAMD64=v3 and on arm64. That
# must change nothing in the interpreter, the constant folder, the twins or the maths.
on-cpu = LOCKSTEP_REQUIRE= LOCKSTEP_TEST_DEVICES=cpu:reference,$(1)
maths  = -run 'Recorded|PackageMath|RoundsOnce|HalfRounding' ./internal/testing/mathtest ./kernel

# These builds share nothing with the others, and are a quarter quicker without debug information.
# It goes in GOFLAGS, for the twins that the tests build.
lean = $$($(GO) env GOFLAGS) -gcflags=all=-dwarf=false

# Needs an amd64 host with FMA. Interpreting the parallel library takes long, and multiplies no floats.
v3 = GOAMD64=v3 GOFLAGS="$(lean)" $(call on-cpu,cpu) $(GO) test
test-v3:
	$(v3) ./conformance -run TestDevices -skip TestDevices/reference/parallel
	$(v3) ./internal/testing/randkernel -run DevicesAgree -seeds 1-50
	$(v3) $(maths)

# Needs qemu-user-static. Emulation is slow, so the interpreter gets only the cases about floats.
# The JIT is spared the largest programs, whose operations the other cases and its own tests
# have too. A Cortex-A53 has ARMv8.0 and nothing later, and "max" has the newer atomics.
arm64 = GOARCH=arm64 GOFLAGS="$(lean) -exec=qemu-aarch64-static" QEMU_CPU=$(1) GOGC=400 $(call on-cpu,cpu:neon) $(GO) test
test-arm64:
	$(call arm64,cortex-a53) ./conformance -run 'TestDevices/neon|TestDevices/reference/language/(floats|complex|math|half)' \
		-skip 'TestDevices/neon/(parallel|linalg|sparse|maths)|TestDevices/neon/language/integers|TestDevices/neon/fft/(primes|long|axes|real|graph)'
	$(call arm64,max) ./internal/testing/randkernel -run DevicesAgree -seeds 1-25
	$(call arm64,max) ./internal/cpu/jit -run 'Forms|Usual|Endless|Interpreter/(atomics|exchange|inactive|far)' -forms 500
	$(call arm64,max) $(maths)

# All that bears on arm64. It is too slow for CI.
test-arm64-all:
	$(call arm64,cortex-a53) -timeout 0 ./conformance ./internal/cpu/... ./internal/testing/mathtest ./kernel/...
	$(call arm64,max) -timeout 0 ./internal/testing/randkernel -run DevicesAgree -seeds 1-1000

# Needs an amd64 host with GNU ld, and Wine: Debian's wine64.
WINE ?= /usr/lib/wine/wine64
wine    = WINEPREFIX='$(TOOLS)/wine' WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe='
windows = GOOS=windows GOFLAGS="$(lean) -exec=$(WINE)" $(wine)
prng    = $(TOOLS)/wine/drive_c/windows/system32/bcryptprimitives.dll
test-windows: $(prng)
	$(windows) $(GO) build . ./opengl
	$(windows) $(call conform,cpu)

$(prng):
	mkdir -p '$(TOOLS)'
	$(wine) $(WINE) wineboot --init
	ld -m i386pep --shared --entry 0 -o '$@' .ci/bcryptprimitives.def

# Needs the launchers in MPIEXEC, a list like PATH: conda-forge's mpich and openmpi, and Debian's openmpi-bin.
MPIEXEC ?= $(TOOLS)/mpich/bin/mpiexec:$(TOOLS)/openmpi/bin/mpiexec:/usr/bin/mpiexec.openmpi
test-mpi:
	LOCKSTEP_TEST_MPIEXEC='$(MPIEXEC)' $(GO) test -count 1 -p 1 -tags '$(TAGS)' ./cluster ./examples/heat -run UnderMPI

# The race detector needs a C compiler.
race:
	CGO_ENABLED=1 GOFLAGS="$(lean)" $(GO) test -race -short -tags '$(TAGS)' . ./registry/... ./backend/... ./internal/runtime/... ./cluster/... \
		-skip 'TestScenarios/./6|TestLoadOnOtherRanks|TestTraining'

# Blends a panorama on every device, compares the results and writes pictures to out/.
demo:
	$(GO) run -tags '$(TAGS)' ./examples/panorama -out out

# Compares Lockstep with its peers, and names those that are missing. BENCH=-help lists the choices.
bench:
	$(GO) run -tags '$(TAGS)' ./bench $(BENCH)

# Records the digests of the conformance cases. Without a GPU they are provisional, and CASES can name fewer.
record:
	$(GO) run ./cmd/lockstep conform -json -run '$(CASES)' | $(GO) run ./conformance/internal/record conformance

# Packs the last commit as a module zip, in a folder that GOPROXY can name. Needs git.
dist:
	$(GO) run ./internal/release/dist out/dist

# Adds new exported names to api.txt, after which they can never change.
api:
	$(GO) test ./internal/release -run TestAPI -record

# Follows the README in a new module, by each of its routes. Needs git.
test-install:
	$(GO) test ./internal/release -run TestInstall -install

# Runs the conformance suite on a backend in another module. Needs Clang, which CLANG can name.
# OUTSIDE=-short keeps to the cases that ask most of a backend itself.
test-outside:
	cd examples/clang && $(GO) test $(OUTSIDE) .

# Needs a C compiler and the headers of CUDA 12.
CUDA12 ?= /usr/local/cuda-12
in-mumax = cd interop/mumax && CGO_ENABLED=1 CGO_CFLAGS='-I$(CUDA12)/include' CGO_LDFLAGS='-L$(CUDA12)/lib/stubs -L$(CUDA12)/lib64/stubs'
mumax:
	$(in-mumax) $(GO) build -o ../../bin/ .

generate:
	$(GO) generate work

# Has git list the tree before and after, so that uncommitted work does not count.
snapshot = git ls-files --cached --others --exclude-standard -z | xargs -0 cksum 2>/dev/null | sort -k3
check-generated:
	@mkdir -p out
	@$(snapshot) >out/before-generate
	$(GO) generate work
	@$(snapshot) | diff out/before-generate - || { echo 'Generated files were stale: commit the new ones.'; exit 1; }

# A workspace lends each module the requirements of the others, so this checks each alone. Needs git.
check-modules:
	@set -e; for mod in $$(git ls-files '*go.mod'); do \
		echo "$$mod"; GOWORK=off $(GO) -C $$(dirname $$mod) mod tidy -diff; \
	done

# The linter caches findings with the path of the checkout that made them, and looks there for //nolint. So no two checkouts share a cache.
export GOLANGCI_LINT_CACHE := $(CURDIR)/out/lint-cache

# Needs golangci-lint 2.
lint:
	$(GOLANGCI_LINT) run $$($(GO) list -m -f '{{.Dir}}/...')
	cd examples/clang && $(GOLANGCI_LINT) run

# Needs what lint and mumax do. Two linters cannot run at once.
lint-mumax: lint
	$(in-mumax) $(GOLANGCI_LINT) run
	cd interop/mumax && $(GO) tool lockstep vet

# Builds for every platform, with and without the tags. Nothing runs the result, so it is not optimised.
cross:
	@set -e; for p in $(PLATFORMS); do for tags in '' '$(TAGS)'; do \
		echo "GOOS=$${p%/*} GOARCH=$${p#*/} go build -tags '$$tags' $(PACKAGES)"; \
		GOOS=$${p%/*} GOARCH=$${p#*/} $(GO) build -gcflags='all=-N -l -dwarf=false' -tags "$$tags" $(PACKAGES); \
	done; done

# Package opengl and its imports have all the code that differs by platform. Windows has test-windows.
cross-quick:
	$(MAKE) cross PACKAGES=./opengl PLATFORMS=darwin/arm64

clean:
	rm -rf bin out
