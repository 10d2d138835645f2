package optest

import (
	"bytes"
	"errors"
	"fmt"
	"sync/atomic"
	"unsafe"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/exec"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// A result is what a launch of a program leaves.
type result struct {
	out   []byte
	fault exec.Fault
}

// cell returns what a thread has recorded in a row.
func (r result) cell(row, thread int) []byte { return r.out[(row*threads+thread)*cell:][:cell] }

// arguments returns a zeroed output buffer, the input buffer and the argument block.
func (p program) arguments() (out, in, block []byte) {
	out, in, block = make([]byte, max(len(p.rows), 1)*threads*cell), inputs(), make([]byte, blockSize)
	for offset, n := range map[int]int{
		backend.BlockGrid: threads, backend.BlockGrid + 8: 1, backend.BlockGrid + 16: 1, backend.BlockLaunch: 1,
		outOffset + 8: len(out) / cell, inOffset + 8: len(in) / cell, paramOffset: -0x12345678_12345678,
	} {
		ir.MemI64.Encode(block[offset:], uint64(n))
	}
	return out, in, block
}

// run launches the program on one of the CPU's engines, and closes that.
func (p program) run(code exec.Code) (result, error) {
	out, in, block := p.arguments()
	l := &exec.Launch{
		Grid: [3]int{threads, 1, 1}, Group: p.Group, Block: block, Stop: new(atomic.Bool),
		Buffers: []unsafe.Pointer{unsafe.Pointer(&out[0]), unsafe.Pointer(&in[0])},
	}
	fault := code.Run(l, 0, code.Tasks(l))
	return result{out, fault}, code.Close()
}

// compare returns an error for each row in which got differs from the interpreter's result.
func (p program) compare(got, want result) error {
	if got.fault != want.fault {
		return fmt.Errorf("the fault is %#x, and the interpreter's is %#x", got.fault, want.fault)
	}
	var errs []error
	for i, r := range p.rows {
		for thread := range threads {
			if g, w := got.cell(i, thread), want.cell(i, thread); r.value != nil && want.fault == exec.NoFault && !bytes.Equal(g, w) {
				errs = append(errs, fmt.Errorf("%s, with %s: thread %d gives %#x, and the interpreter %#x (if that result is unspecified, say so in builder.confine)",
					r.sample, r.mode, thread, ir.MemI64.Decode(g), ir.MemI64.Decode(w)))
				break
			}
		}
	}
	return errors.Join(errs...)
}

// check runs code, and compares its result with want.
func (p program) check(code exec.Code, want result) error {
	got, err := p.run(code)
	return errors.Join(err, p.compare(got, want))
}

// catch returns f's error, or its panic as one.
func catch(f func() error) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("%v", r)
		}
	}()
	return f()
}
