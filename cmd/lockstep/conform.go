package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/conformance"
)

// maxProcesses bounds the default, since each takes some of a GPU's memory.
const maxProcesses = 8

var conformCommand = command{
	name:    "conform",
	summary: "check that devices give the promised bits",
	details: `Conform runs the conformance suite, and prints a table of cases by devices. It
fails if a device fails a case, cannot run Go kernels, or skips every case.`,
	setup: func(flags *flag.FlagSet) action {
		var opts conformance.Options
		devices := flags.String("device", "", "the `names` of the devices, between commas (default: all that are listed)")
		asJSON := flags.Bool("json", false, "print the report as JSON")
		processes := flags.Int("p", min(max(runtime.GOMAXPROCS(0)/2, 1), maxProcesses), "the `number` of processes to share the cases, each of which opens the devices")
		flags.Func("run", "run only the cases whose names match a `regexp`", func(text string) (err error) {
			opts.Filter, err = regexp.Compile(text)
			return err
		})
		return func(ctx context.Context, out console, _ []string) error {
			if *processes < 1 {
				return usageError("-p must be at least 1")
			}
			names := strings.Fields(strings.ReplaceAll(*devices, ",", " "))
			if len(names) == 0 {
				for _, d := range lockstep.Devices() {
					names = append(names, d.ID)
				}
			}
			report, err := conform(ctx, out.stderr, *processes, names, opts)
			if err != nil {
				return err
			}
			if *asJSON {
				err = json.NewEncoder(out.stdout).Encode(report)
			} else {
				_, err = fmt.Fprint(out.stdout, report)
			}
			return errors.Join(err, report.Err())
		}
	},
}

func conform(ctx context.Context, log io.Writer, processes int, names []string, opts conformance.Options) (*conformance.Report, error) {
	opts.Progress = func(done, total int) {
		if 10*done/total > 10*(done-1)/total { // ten lines in all
			fmt.Fprintf(log, progressLine, done, total)
		}
	}
	if isTerminal(log) {
		opts.Progress = func(done, total int) {
			fmt.Fprint(log, "\r", progressBar("conform", done, total, fmt.Sprint(done, " of ", total)))
		}
		defer clearBar(log)
	}

	devices := make([]*lockstep.Device, len(names))
	for i, name := range names {
		// Asking for a binary to keep makes some drivers compile a second time.
		dev, err := lockstep.Open(name, lockstep.CacheDir(""))
		if err != nil {
			return nil, err
		}
		defer dev.Close()
		devices[i] = dev
	}
	cases := slices.DeleteFunc(conformance.Cases(), func(name string) bool { return opts.Filter != nil && !opts.Filter.MatchString(name) })
	if n := min(processes, len(cases)); n > 1 {
		return conformInShards(ctx, n, names, cases, opts.Progress)
	}
	return conformance.Run(ctx, opts, devices...)
}
