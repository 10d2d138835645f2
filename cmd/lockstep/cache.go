package main

import (
	"context"
	"flag"
	"fmt"

	"github.com/lockstep-go/lockstep/internal/diskcache"
)

var cacheCommand = command{
	name:    "cache",
	summary: "show or clear the cache of driver binaries",
	details: `Cache prints where the binaries that drivers build are kept, and how much room
they take. LOCKSTEP_CACHE names another directory, or is "off".`,
	setup: func(flags *flag.FlagSet) action {
		empty := flags.Bool("clear", false, "remove every entry first")
		return func(_ context.Context, out console, _ []string) error {
			dir := diskcache.Default()
			if dir == "" {
				_, err := fmt.Fprintln(out.stdout, "The cache is off.")
				return err
			}
			cache := diskcache.New(dir)
			if *empty {
				if err := cache.Clear(); err != nil {
					return err
				}
			}
			entries, bytes, err := cache.Usage()
			if err == nil {
				_, err = fmt.Fprintf(out.stdout, "directory  %s\nentries    %d\nsize       %s of %s\n", dir, entries, size(bytes), size[int64](diskcache.MaxBytes))
			}
			return err
		}
	},
}
