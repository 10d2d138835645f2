package strict

import (
	"encoding/json"
	"errors"
	"os"
	"reflect"
	"strings"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/testing/randkernel/trial"
	"github.com/lockstep-go/lockstep/kernel"
	"github.com/lockstep-go/lockstep/kerneltest"
)

// Main reads a launch for each kernel function from standard input, and writes
// their outcomes to standard output, both as JSON arrays.
func Main(kernels ...any) error {
	var launches []trial.Launch
	if err := json.NewDecoder(os.Stdin).Decode(&launches); err != nil {
		return err
	}
	outcomes := make([]trial.Outcome, len(launches))
	for i, l := range launches {
		var err error
		if outcomes[i], err = run(reflect.ValueOf(kernels[i]), l); err != nil {
			return err
		}
	}
	return json.NewEncoder(os.Stdout).Encode(outcomes)
}

func run(fn reflect.Value, l trial.Launch) (trial.Outcome, error) {
	args, parts := newParams(fn.Type())
	types := make([]reflect.Type, len(l.Args))
	for i, arg := range l.Args {
		if types[i] = dataOf(parts[i]).Type(); arg.Len > 0 {
			types[i] = types[i].Elem()
		}
	}
	shape := lockstep.Grid(l.Grid[:]...)
	if l.Rule != trial.Free {
		shape = shape.Group(l.Group[:]...)
	}
	return l.Run(types, func(values []reflect.Value) (*trial.Fault, error) {
		for i, arg := range l.Args {
			if dataOf(parts[i]).Set(values[i]); arg.Dims != nil {
				setAxes(parts[i], arg)
			}
		}
		err := kerneltest.Run(shape, func(t kernel.Thread) {
			args[0] = reflect.ValueOf(t) // threads take turns, and a call copies its arguments at once
			fn.Call(args)
		})
		if f, ok := errors.AsType[*lockstep.FaultError](err); ok && !errors.Is(f, kerneltest.ErrDiverged) {
			return faultOf(f), nil
		}
		for i, arg := range l.Args {
			if arg.Writes {
				trial.Canonicalize(values[i])
			}
		}
		return nil, err
	})
}

// faultOf returns what a device would report in place of f.
func faultOf(f *lockstep.FaultError) *trial.Fault {
	lines := []int{f.Line}
	for c := f.Caller; c.Caller != nil; c = c.Caller { // the last is the call of the kernel
		lines = append(lines, c.Line)
	}
	message := strings.Replace(f.Message, " for "+f.Name, "", 1)
	if own, ok := f.Value.(failure); ok {
		lines, message = lines[1:], string(own)
	} else if strings.Contains(message, "nil pointer") {
		message = "nil pointer dereference"
	}
	return &trial.Fault{Thread: f.Thread, Line: lines[0], Calls: lines[1:], Message: message}
}
