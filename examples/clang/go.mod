module example.com/clang

go 1.26.0

require (
	github.com/ebitengine/purego v0.11.3
	github.com/lockstep-go/lockstep v0.0.0
)

require (
	github.com/hashicorp/errwrap v1.0.0 // indirect
	github.com/hashicorp/go-multierror v1.1.1 // indirect
	golang.org/x/sync v0.25.0 // indirect
	golang.org/x/sys v0.51.0 // indirect
)

replace github.com/lockstep-go/lockstep => ../..
