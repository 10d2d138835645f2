// Lockstep generates launchers for kernels, shows their compiled code, and
// looks after devices and the cache of their binaries.
//
// Usage:
//
//	lockstep <command> [flags] [arguments]
//
// Run "lockstep help" for the commands. The exit status is 0 on success, 1 on
// failure and 2 for a wrong command line.
//
// It may import any package of this module, and nothing imports it.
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

	"golang.org/x/tools/go/analysis/unitchecker"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/vet"
)

// A command is one of the program's verbs.
type command struct {
	name, arguments, summary, details string
	// setup defines the flags, and returns what runs once they are parsed.
	setup func(*flag.FlagSet) action
}

type action func(ctx context.Context, out console, args []string) error

type console struct{ stdout, stderr io.Writer }

// A usageError is a mistake on the command line.
type usageError string

func (e usageError) Error() string { return string(e) }

var commands = []command{genCommand, vetCommand, emitCommand, devicesCommand, conformCommand, warmCommand, cacheCommand, versionCommand}

func main() {
	if calledByVet(os.Args[1:]) {
		unitchecker.Main(vet.Analyzer)
	}
	os.Exit(run(context.Background(), console{os.Stdout, os.Stderr}, os.Args[1:]))
}

// run returns the exit status.
func run(ctx context.Context, out console, args []string) int {
	if len(args) == 0 {
		overview(out.stderr)
		return 2
	}
	name, args := args[0], args[1:]
	switch name {
	case "help", "-h", "-help", "--help":
		if len(args) == 0 || args[0] == "help" {
			overview(out.stdout)
			return 0
		}
		name, args = args[0], []string{"-h"}
	case "-version", "--version":
		name = "version"
	}
	i := slices.IndexFunc(commands, func(c command) bool { return c.name == name })
	if i < 0 {
		fmt.Fprintf(out.stderr, "lockstep: unknown command %q\nRun \"lockstep help\" for the list.\n", name)
		return 2
	}
	return commands[i].run(ctx, out, args)
}

func (c command) run(ctx context.Context, out console, args []string) int {
	flags := flag.NewFlagSet(c.name, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	act := c.setup(flags)
	err := flags.Parse(args)
	late := slices.IndexFunc(flags.Args(), func(arg string) bool { return strings.HasPrefix(arg, "-") })
	switch {
	case errors.Is(err, flag.ErrHelp):
		c.help(out.stdout, flags)
		return 0
	case err != nil:
		err = usageError(err.Error())
	case late >= 0:
		err = usageError(flags.Arg(late) + " must come before the arguments")
	case c.arguments == "" && flags.NArg() > 0:
		err = usageError("it takes no arguments")
	default:
		err = act(ctx, out, flags.Args())
	}

	if err == nil {
		return 0
	}
	if _, ok := errors.AsType[usageError](err); ok {
		fmt.Fprintf(out.stderr, "lockstep %s: %v\nRun \"lockstep help %[1]s\" for its usage.\n", c.name, err)
		return 2
	}
	// Editors look for file:line:column at the start of a line.
	if _, ok := errors.AsType[*backend.SourceError](err); !ok {
		fmt.Fprintf(out.stderr, "lockstep %s: ", c.name)
	}
	fmt.Fprintln(out.stderr, err)
	return 1
}

func overview(w io.Writer) {
	fmt.Fprint(w, "Lockstep runs kernels written in Go on CUDA, OpenCL and the CPU, with the same bits.\n\n")
	fmt.Fprint(w, "usage: lockstep <command> [flags] [arguments]\n\n")
	for _, c := range commands {
		fmt.Fprintf(w, "  %-9s%s\n", c.name, c.summary)
	}
	fmt.Fprint(w, "\nRun \"lockstep help <command>\" for more.\n")
}

func (c command) help(w io.Writer, flags *flag.FlagSet) {
	var defaults strings.Builder
	flags.SetOutput(&defaults)
	flags.PrintDefaults()
	usage, details := "lockstep "+c.name, c.details
	if defaults.Len() > 0 {
		usage, details = usage+" [flags]", details+"\n\n"+defaults.String()
	}
	fmt.Fprintf(w, "usage: %s\n\n%s\n", strings.TrimSpace(usage+" "+c.arguments), strings.TrimSpace(details))
}
