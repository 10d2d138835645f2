// Command gen is "lockstep gen" for this module's own packages. It links no
// generated code, so it builds even while some is stale.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"

	"github.com/lockstep-go/lockstep/internal/gen"
)

func main() {
	var o gen.Options
	o.Flags(flag.CommandLine)
	flag.Parse()
	if err := gen.Run(context.Background(), o, flag.Args()...); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
