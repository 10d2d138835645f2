package report_test

import (
	"encoding/binary"
	"math"
	"testing"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/runtime/report"
	rt "github.com/lockstep-go/lockstep/internal/testing/runtimetest"
)

func TestDecodeFault(t *testing.T) {
	le, record := binary.LittleEndian, make([]byte, backend.FaultSize)
	sig := &backend.Signature{Name: "k", Sites: []backend.Site{{Cause: "first"}, {Cause: "second"}}}
	rt.Equal(t, "faulted", report.Faulted(record), false)
	le.PutUint32(record[backend.FaultLaunch:], 9)
	le.PutUint64(record[backend.FaultKey:], ^uint64((3+10*(4+5*6))<<backend.SiteBits|1))
	le.PutUint64(record[backend.FaultWidth:], 10)
	le.PutUint64(record[backend.FaultHeight:], 5)
	rt.Equal(t, "faulted", report.Faulted(record), true)
	rt.Equal(t, "fault", rt.Must(report.DecodeFault(sig, record)), report.Fault{Kernel: "k", Site: sig.Sites[1], Thread: [3]int{3, 4, 6}})

	for _, field := range []int{backend.FaultKey, backend.FaultWidth, backend.FaultHeight} {
		overwritten := [backend.FaultSize]byte(record)
		clear(overwritten[field:][:8])
		if f, err := report.DecodeFault(sig, overwritten[:]); err == nil {
			t.Errorf("a record without its word at %d gives %+v", field, f)
		}
	}
}

func TestDecodePrints(t *testing.T) {
	sig := &backend.Signature{Name: "k", Prints: []backend.Print{
		{Text: []string{"n=", " ", " ", "\n"}, Operands: []backend.PrintKind{backend.PrintInt, backend.PrintUint, backend.PrintBool}},
		{Text: []string{"", " ", "\n"}, Operands: []backend.PrintKind{backend.PrintFloat32, backend.PrintFloat64}},
	}}
	decode := func(words ...uint64) string {
		return string(report.DecodePrints(sig, rt.Must(binary.Append(nil, binary.LittleEndian, words))))
	}
	rt.Equal(t, "thread order", decode(13,
		7, 2, uint64(math.Float32bits(0.1)), math.Float64bits(0.1),
		7, 1, math.MaxUint64, math.MaxUint64, 1,
		2, 2, 1, 1,
		0, 0,
	), "1e-45 5e-324\n0.1 0.1\nn=-1 18446744073709551615 true\n")
	rt.Equal(t, "a full buffer", decode(9, 0, 2, 0, 0, 1, 1, 0), "0 0\nlockstep: output of kernel k was dropped: it needs 80 bytes, and a launch has 64\n")
	rt.Equal(t, "a record of no call", decode(2, 0, 3), "")
}
