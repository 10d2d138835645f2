package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/diskcache"
	"github.com/lockstep-go/lockstep/internal/gen"
)

var warmCommand = command{
	name:      "warm",
	arguments: "[packages]",
	summary:   "build kernels ahead of time, into the cache",
	details: `Warm builds the kernels of the packages, by default those that come with
Lockstep, so that programs find the binaries in the cache and start sooner.`,
	setup: func(flags *flag.FlagSet) action {
		devices := flags.String("device", "", "the `names` of the devices, between commas (default: all whose driver makes binaries)")
		likely := flags.Bool("likely", false, "build only the packages that were generated with -likely")
		return func(ctx context.Context, out console, args []string) error {
			return warm(ctx, out, deviceNames(*devices), args, lockstep.WarmOptions{LikelyOnly: *likely})
		}
	},
}

func deviceNames(list string) []string {
	if list != "" {
		return strings.Split(list, ",")
	}
	var names []string
	for _, d := range lockstep.Devices() {
		if d.BinaryFormat != "" && d.Unfit == "" {
			names = append(names, d.ID)
		}
	}
	return names
}

func warm(ctx context.Context, out console, devices, patterns []string, options lockstep.WarmOptions) error {
	if diskcache.Default() == "" {
		return errors.New("the cache is off, so nothing would be kept: set LOCKSTEP_CACHE to a directory")
	}
	// The conformance suite's programs are linked too.
	options.Programs = slices.DeleteFunc(lockstep.Programs(), func(name string) bool { return !strings.Contains(name, "/kernelsrc/") })
	if len(patterns) > 0 {
		var err error
		if options.Programs, err = gen.Register(ctx, patterns...); err != nil {
			return err
		}
	}
	if devices == nil {
		fmt.Fprintln(out.stdout, "No device here has binaries to cache. The CPU compiles as it goes.")
	}
	var errs []error
	for _, name := range devices {
		if err := warmDevice(ctx, out, name, options); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", name, err))
		}
	}
	return errors.Join(errs...)
}

func warmDevice(ctx context.Context, out console, name string, options lockstep.WarmOptions) error {
	dev, err := lockstep.Open(name)
	if err != nil {
		return err
	}
	defer dev.Close()
	start := time.Now()
	if isTerminal(out.stderr) {
		options.Progress = func(p lockstep.WarmProgress) {
			fmt.Fprint(out.stderr, "\r", progressBar(name, p.Done, p.Total, p.Kernel))
		}
	}
	err = dev.Warm(ctx, options)
	if options.Progress != nil {
		clearBar(out.stderr)
	}
	if err == nil {
		_, err = fmt.Fprintf(out.stdout, "%s is warm after %.1f s\n", name, time.Since(start).Seconds())
	}
	return err
}

const lineWidth = 79

// progressBar returns a line of a fixed width, so that it covers the last.
func progressBar(label string, done, total int, detail string) string {
	const cells = 30
	percent := 100
	if done < total {
		percent = 100 * done / total
	}
	line := fmt.Sprintf("%s [%-*s] %3d%% %s", label, cells, strings.Repeat("=", cells*percent/100), percent, detail)
	return fmt.Sprintf("%-*.*s", lineWidth, lineWidth, line)
}

func clearBar(w io.Writer) { fmt.Fprintf(w, "\r%*s\r", lineWidth, "") }

func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	if !ok {
		return false
	}
	info, err := f.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice != 0
}
