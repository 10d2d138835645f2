package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime"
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
fails if a device fails a case, cannot run Go kernels, or skips every case. The
cases run in other processes, so a driver that crashes fails only its case.`,
	setup: func(flags *flag.FlagSet) action {
		var filter *regexp.Regexp
		devices := flags.String("device", "", "the `names` of the devices, between commas (default: all that are listed)")
		asJSON := flags.Bool("json", false, "print the report as JSON")
		processes := flags.Int("p", min(max(runtime.GOMAXPROCS(0)/2, 1), maxProcesses), "the `number` of processes that share the cases of each device")
		flags.Func("run", "run only the cases whose names match a `regexp`", func(text string) (err error) {
			filter, err = regexp.Compile(text)
			return err
		})
		return func(ctx context.Context, out console, _ []string) error {
			if device, ok := os.LookupEnv(workerVariable); ok {
				return serveCases(ctx, device, os.Stdin, out.stdout)
			}
			if *processes < 1 {
				return usageError("-p must be at least 1")
			}
			names := strings.Fields(strings.ReplaceAll(*devices, ",", " "))
			if len(names) == 0 {
				for _, d := range lockstep.Devices() {
					names = append(names, d.ID)
				}
			}
			report, err := conform(ctx, out.stderr, *processes, names, filter)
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

func conform(ctx context.Context, log io.Writer, processes int, devices []string, filter *regexp.Regexp) (*conformance.Report, error) {
	progress := func(done, total int) {
		if 10*done/total > 10*(done-1)/total { // ten lines in all
			fmt.Fprintf(log, "%d of %d done\n", done, total)
		}
	}
	if isTerminal(log) {
		progress = func(done, total int) {
			fmt.Fprint(log, "\r", progressBar("conform", done, total, fmt.Sprint(done, " of ", total)))
		}
		defer clearBar(log)
	}
	report, err := conformance.NewReport(filter, len(devices))
	if err != nil {
		return nil, err
	}
	return report, runShards(ctx, report, devices, processes, progress)
}
