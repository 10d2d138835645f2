package main

import (
	"context"
	"flag"

	"github.com/lockstep-go/lockstep/internal/gen"
)

var genCommand = command{
	name:      "gen",
	arguments: "[packages]",
	summary:   "write typed launchers for the kernels of a package",
	details: `Gen checks the files named *_kernel.go in each package, by default the one in the
working directory. It writes lockstep_gen.go, which embeds them and has a
launcher for each kernel, and lockstep_gen_test.go, which compiles the kernels.
A package with tables also gets 0-lockstep_gen.go, which registers them.

Run it again after adding or removing a kernel file, a kernel or a table, or
changing a kernel's signature, name= or types=. A change to a body needs no new
run.`,
	setup: func(flags *flag.FlagSet) action {
		var o gen.Options
		o.Flags(flags)
		return func(ctx context.Context, _ console, args []string) error { return gen.Run(ctx, o, args...) }
	},
}
