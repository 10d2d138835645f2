module github.com/lockstep-go/lockstep

go 1.26.0

require (
	github.com/ebitengine/purego v0.11.3
	github.com/hashicorp/go-multierror v1.1.1
	golang.org/x/sync v0.25.0
	golang.org/x/sys v0.51.0
	golang.org/x/tools v0.53.0
)

require github.com/hashicorp/errwrap v1.0.0 // indirect
