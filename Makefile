# A target needs only Go and make, unless its comment names more.

GO            ?= go
GOLANGCI_LINT ?= golangci-lint
TAGS          ?= cuda,opencl
PACKAGES      ?= ./...
PLATFORMS     ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64

export CGO_ENABLED := 0

.PHONY: build test test-fused race demo bench record generate check-generated lint cross cross-quick clean

# Type-checks every package, and leaves the command in bin/.
build:
	$(GO) build -tags '$(TAGS)' ./...
	$(GO) build -o bin/ ./cmd/lockstep

# Uses whatever devices exist. LOCKSTEP_REQUIRE=opencl,cuda makes a missing backend a failure.
test:
	$(GO) test -tags '$(TAGS)' ./...

# Go fuses multiplications and additions on these targets, and the maths must not
# change there. Needs an amd64 host with FMA, and qemu-user-static.
fused := -run 'Recorded|PackageMath' ./internal/mathtest
test-fused:
	GOAMD64=v3 $(GO) test $(fused)
	GOARCH=arm64 $(GO) test -exec qemu-aarch64-static $(fused)

# The race detector needs a C compiler.
race:
	CGO_ENABLED=1 $(GO) test -race -short -tags '$(TAGS)' . ./registry/... ./backend/...

# Blends a panorama on every device, compares the results and writes pictures to out/.
demo:
	$(GO) run -tags '$(TAGS)' ./examples/panorama -out out

# Compares Lockstep with its peers, and names those that are missing. BENCH=-help lists the choices.
bench:
	$(GO) run -tags '$(TAGS)' ./bench $(BENCH)

# Needs CUDA and OpenCL on a GPU. Records the digests of the conformance cases.
record:
	$(GO) test -tags '$(TAGS)' ./conformance -run TestRecord -record digests.txt

generate:
	$(GO) generate ./...

# Has git list the tree before and after, so that uncommitted work does not count.
snapshot = git ls-files --cached --others --exclude-standard -z | xargs -0 cksum 2>/dev/null | sort -k3
check-generated:
	@mkdir -p out
	@$(snapshot) >out/before-generate
	$(GO) generate ./...
	@$(snapshot) | diff out/before-generate - || { echo 'Generated files were stale: commit the new ones.'; exit 1; }

# Needs golangci-lint 2.
lint:
	$(GOLANGCI_LINT) run

# Builds for every platform, with and without the tags. That takes a minute each on two cores.
cross:
	@set -e; for p in $(PLATFORMS); do for tags in '' '$(TAGS)'; do \
		echo "GOOS=$${p%/*} GOARCH=$${p#*/} go build -tags '$$tags' $(PACKAGES)"; \
		GOOS=$${p%/*} GOARCH=$${p#*/} $(GO) build -tags "$$tags" $(PACKAGES); \
	done; done

# The root package links all the code that differs by platform.
cross-quick:
	$(MAKE) cross PACKAGES=. PLATFORMS='darwin/arm64 windows/amd64'

clean:
	rm -rf bin out
