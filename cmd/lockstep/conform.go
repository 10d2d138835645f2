package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/conformance"
)

var conformCommand = command{
	name:    "conform",
	summary: "check that devices give the promised bits",
	details: `Conform runs the conformance suite, and prints a table of cases by devices. It
fails if a device fails a case, cannot run Go kernels, or skips every case.`,
	setup: func(flags *flag.FlagSet) action {
		var opts conformance.Options
		devices := flags.String("device", "", "the `names` of the devices, between commas (default: all that are listed)")
		asJSON := flags.Bool("json", false, "print the report as JSON")
		flags.Func("run", "run only the cases whose names match a `regexp`", func(text string) (err error) {
			opts.Filter, err = regexp.Compile(text)
			return err
		})
		return func(ctx context.Context, out console, _ []string) error {
			names := strings.Fields(strings.ReplaceAll(*devices, ",", " "))
			if len(names) == 0 {
				for _, d := range lockstep.Devices() {
					names = append(names, d.ID)
				}
			}
			report, err := conform(ctx, out.stderr, names, opts)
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

func conform(ctx context.Context, progress io.Writer, names []string, opts conformance.Options) (*conformance.Report, error) {
	devices := make([]*lockstep.Device, len(names))
	for i, name := range names {
		dev, err := lockstep.Open(name)
		if err != nil {
			return nil, err
		}
		defer dev.Close()
		devices[i] = dev
	}
	opts.Progress = func(done, total int) {
		if 10*done/total > 10*(done-1)/total { // a log gets ten lines
			fmt.Fprintf(progress, "%d of %d done\n", done, total)
		}
	}
	if isTerminal(progress) {
		opts.Progress = func(done, total int) {
			fmt.Fprint(progress, "\r", progressBar("conform", done, total, fmt.Sprint(done, " of ", total)))
		}
		defer clearBar(progress)
	}
	return conformance.Run(ctx, opts, devices...)
}
