package main

import (
	"context"
	"errors"
	"flag"
	"strings"

	"github.com/lockstep-go/lockstep/internal/gen"
)

var vetCommand = command{
	name:      "vet",
	arguments: "[packages]",
	summary:   "check kernels and generated files, and change nothing",
	details: `Vet reports what gen would refuse in each package, by default the one in the
working directory, and the generated files that gen would change.

The go command can run the same checks:

	go vet -vettool="$(go tool -n lockstep)" ./...`,
	setup: func(*flag.FlagSet) action {
		return func(ctx context.Context, _ console, args []string) error {
			pkgs, err := gen.Find(ctx, args...)
			errs := []error{err}
			for _, p := range pkgs {
				errs = append(errs, p.Vet(ctx))
			}
			return errors.Join(errs...)
		}
	},
}

// calledByVet reports whether the arguments are those that "go vet" gives its tool.
func calledByVet(args []string) bool {
	return len(args) > 0 && (args[0] == "-V=full" || args[0] == "-flags" || strings.HasSuffix(args[len(args)-1], "vet.cfg"))
}
