module github.com/lockstep-go/lockstep/internal/crosscheck

go 1.26.0

require (
	github.com/lockstep-go/lockstep v0.0.0
	golang.org/x/arch v0.33.0
	gonum.org/v1/gonum v0.17.0
)

require (
	github.com/ebitengine/purego v0.11.3 // indirect
	github.com/hashicorp/errwrap v1.0.0 // indirect
	github.com/hashicorp/go-multierror v1.1.1 // indirect
	golang.org/x/sync v0.25.0 // indirect
	golang.org/x/sys v0.51.0 // indirect
)

replace github.com/lockstep-go/lockstep => ../..
