package randkernel

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing/fstest"
	"time"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/testing/randkernel/grammar"
	"github.com/lockstep-go/lockstep/internal/testing/randkernel/prelude"
	"github.com/lockstep-go/lockstep/internal/testing/randkernel/trial"
	"github.com/lockstep-go/lockstep/kernel"
)

const (
	// errorPrefix starts the outcome of a case that could not be built or launched.
	errorPrefix = "error: "
	// patience is how long a launch may take. Some drivers compile during it.
	patience = 5 * time.Minute
)

// Run returns the outcomes of cases on dev. It builds them as one program, so
// their names must differ. An error counts as an outcome, which no twin has.
func Run(ctx context.Context, dev *lockstep.Device, cases []grammar.Case) []trial.Outcome {
	outcomes, err := runProgram(ctx, dev, cases)
	switch half := len(cases) / 2; {
	case err == nil:
		return outcomes
	case half == 0:
		return []trial.Outcome{trial.Outcome(errorPrefix + err.Error())}
	default:
		return append(Run(ctx, dev, cases[:half]), Run(ctx, dev, cases[half:])...)
	}
}

func build(ctx context.Context, dev *lockstep.Device, cases ...grammar.Case) (*lockstep.Program, error) {
	files := fstest.MapFS{}
	for _, c := range cases {
		files[c.Name+"_kernel.go"] = &fstest.MapFile{Data: []byte(c.Source())}
	}
	return dev.Build(ctx, lockstep.SourceFS(files, slices.Sorted(maps.Keys(files))...))
}

func runProgram(ctx context.Context, dev *lockstep.Device, cases []grammar.Case) (_ []trial.Outcome, err error) {
	prog, err := build(ctx, dev, cases...)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, prog.Close()) }()

	outcomes := make([]trial.Outcome, len(cases))
	for i, c := range cases {
		k, err := prog.Kernel(c.Name + c.TypeArgs)
		if errors.Is(err, lockstep.ErrUnsupported) { // the others are built
			outcomes[i] = trial.Outcome(errorPrefix + err.Error())
			continue
		}
		if err != nil {
			return nil, err
		}
		outcomes[i], err = c.Launch.Run(elemTypes(c.Launch), func(values []reflect.Value) (*trial.Fault, error) {
			return launch(ctx, dev.Stream(), k, c.Launch, values)
		})
		if err != nil {
			return nil, err
		}
	}
	return outcomes, nil
}

func elemTypes(l trial.Launch) []reflect.Type {
	types := make([]reflect.Type, len(l.Args))
	for i, arg := range l.Args {
		types[i] = carriers[arg.Type].elem
	}
	return types
}

func launch(ctx context.Context, s *lockstep.Stream, k *lockstep.Kernel, l trial.Launch, values []reflect.Value) (_ *trial.Fault, err error) {
	args, buffers := make([]any, len(values)), make([]buffer, len(values))
	for i, arg := range l.Args {
		switch {
		case arg.Len == 0:
			args[i] = values[i].Interface()
		case arg.Alias:
			args[i], err = buffers[i-1].tail(arg.Len)
		default:
			if buffers[i], err = carriers[arg.Type].upload(s, values[i]); err == nil {
				defer func() { err = errors.Join(err, buffers[i].close()) }()
				args[i], err = buffers[i].tail(arg.Len)
			}
		}
		if err == nil && arg.Dims != nil {
			args[i], err = buffers[i].view(arg.Dims, arg.Strides)
		}
		if err != nil {
			return nil, err
		}
	}
	shape := lockstep.Grid(l.Grid[:]...)
	if l.Rule != trial.RoundUp && l.Group != [3]int{} {
		shape = shape.Group(l.Group[:]...)
	}
	if err := k.Launch(s, shape, args...); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := s.Sync(ctx); err != nil {
		if f, ok := errors.AsType[*lockstep.FaultError](err); ok {
			fault := &trial.Fault{Thread: f.Thread, Line: f.Line, Message: strings.Replace(f.Message, " for "+f.Name, "", 1)}
			for c := f.Caller; c != nil; c = c.Caller {
				fault.Calls = append(fault.Calls, c.Line)
			}
			return fault, nil
		}
		return nil, errors.Join(err, s.Abort()) // a kernel that was compiled wrongly may never end
	}
	for i, arg := range l.Args {
		if arg.Writes && !arg.Alias {
			if err := buffers[i].readBack(ctx); err != nil {
				return nil, err
			}
		}
	}
	return nil, nil
}

// A buffer is a slice's copy on a device, whatever its element type.
type buffer struct {
	tail     func(n int) (lockstep.AnyBuffer, error)
	view     func(dims, strides []int) (any, error)
	readBack func(context.Context) error
	close    func() error
}

// A carrier takes slices of one element type to a device.
type carrier struct {
	elem   reflect.Type
	upload func(*lockstep.Stream, reflect.Value) (buffer, error)
}

func carry[T any]() carrier {
	return carrier{reflect.TypeFor[T](), func(s *lockstep.Stream, slice reflect.Value) (buffer, error) {
		host, _ := reflect.TypeAssert[[]T](slice)
		b, err := lockstep.Upload(s, host)
		if err != nil {
			return buffer{}, fmt.Errorf("uploading %T: %w", host, err)
		}
		return buffer{
			tail:     func(n int) (lockstep.AnyBuffer, error) { return b.Slice(len(host)-n, len(host)) },
			view:     func(dims, strides []int) (any, error) { return newView(b, dims, strides) },
			readBack: func(ctx context.Context) error { return lockstep.Read(ctx, s, host, b) },
			close:    b.Close,
		}, nil
	}}
}

func newView[T any](b *lockstep.Buffer[T], dims, strides []int) (any, error) {
	switch len(dims) {
	case 1:
		return lockstep.NewStridedView(b, [1]int(dims), [1]int(strides))
	case 2:
		return lockstep.NewStridedView(b, [2]int(dims), [2]int(strides))
	case 3:
		return lockstep.NewStridedView(b, [3]int(dims), [3]int(strides))
	default:
		return lockstep.NewStridedView(b, [4]int(dims), [4]int(strides))
	}
}

// carriers has one for each type that package grammar passes, by name.
var carriers = func() map[string]carrier {
	byName := map[string]carrier{}
	for _, c := range []carrier{
		carry[int8](), carry[int16](), carry[int32](), carry[int64](), carry[int](),
		carry[uint8](), carry[uint16](), carry[uint32](), carry[uint64](), carry[uint](),
		carry[float32](), carry[float64](), carry[bool](), carry[complex64](), carry[complex128](),
		carry[kernel.Float16](), carry[kernel.BFloat16](), carry[[3]float32](), carry[[2][2]int16](),
		carry[prelude.Pixel](), carry[prelude.Padded](), carry[prelude.Nested](), carry[prelude.Pair[int64, uint8]](),
	} {
		byName[c.elem.String()] = c
	}
	return byName
}()
