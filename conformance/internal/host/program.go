package host

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"testing/fstest"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/conformance/internal/check"
)

var programCases = []check.Case{
	{Name: "host/programs/defaults", Run: defaults},
	{Name: "host/programs/closed-while-queued", Run: programClosedWhileQueued},
	{Name: "host/programs/cache", Run: cache},
	{Name: "host/programs/export", Run: export},
	{Name: "host/programs/candidates", Run: candidates},
	{Name: "host/programs/warm", Run: warm},
}

// answerSource has a kernel that stores 42, from a helper in another file.
var answerSource = lockstep.SourceFS(fstest.MapFS{
	"a.go": {Data: []byte("package p\nimport \"github.com/lockstep-go/lockstep/kernel\"\n" +
		"//lockstep:kernel\nfunc answer(t kernel.Thread, out []int32) { out[t.X()] = twice(21) }\n")},
	"b.go": {Data: []byte("package p\nfunc twice(n int32) int32 { return 2 * n }\n")},
}, "a.go", "b.go")

// answers checks that p's kernel "answer" stores want, and closes p.
func answers(t *check.T, s *lockstep.Stream, p *lockstep.Program, want int32) {
	out := try(lockstep.Alloc[int32](s, 1)).or(t)
	t.Cleanup(out.Close)
	t.Must(t.Kernel(p, "answer").Launch(s, lockstep.Grid(1), out))
	t.Must(p.Close())
	holds(t, "the answer", s, out, want)
}

// ifBinaries returns origin if the device has binaries at all.
func ifBinaries(t *check.T, origin lockstep.Origin) lockstep.Origin {
	if t.Device.Info().BinaryFormat == "" {
		return lockstep.FromSource
	}
	return origin
}

func tempDir(t *check.T) string {
	dir := try(os.MkdirTemp("", "lockstep")).or(t)
	t.Cleanup(func() error { return os.RemoveAll(dir) })
	return dir
}

func defaults(t *check.T) {
	dev := t.Reopen(lockstep.Defaults(lockstep.Define("conformanceBias", 100), lockstep.Define("Unmatched", true)))
	s := dev.Stream()
	b := try(lockstep.Alloc[int32](s, 1)).or(t)
	t.Must(launchAdd(s, lockstep.Grid(1), b, b, 1))
	t.Must(launchAdd(s, lockstep.Grid(1), b, b, 1, lockstep.Define("conformanceBias", 20)))
	holds(t, "the sum", s, b, 122)

	prog := try(dev.Program(t.Ctx, lockstepProgram.Name)).or(t)
	check.EqualText(t, "the constants", fmt.Sprint(dev.Defaults(), prog.Constants()), "map[Unmatched:true conformanceBias:100] map[conformanceBias:100]")
	_, isSource := errors.AsType[*lockstep.SourceError](launchAdd(s, lockstep.Grid(1), b, b, 1, lockstep.Define("Unmatched", true)))
	is(t, "whether a program's own unknown name is an error", isSource, true)
}

func programClosedWhileQueued(t *check.T) {
	p := try(t.Device.Build(t.Ctx, answerSource)).or(t)
	k := t.Kernel(p, "answer")
	refused(t, "an unknown kernel", try(p.Kernel("question")).err, lockstep.ErrArgument, "question", "answer")
	out := delay(t, t.Stream)
	answers(t, t.Stream, p, 42)
	refused(t, "a launch", k.Launch(t.Stream, lockstep.Grid(1), out), lockstep.ErrClosed, "program")
	refused(t, "Kernel", try(p.Kernel("answer")).err, lockstep.ErrClosed, "program")
}

func cache(t *check.T) {
	dir := tempDir(t)
	for _, origin := range []lockstep.Origin{lockstep.FromSource, ifBinaries(t, lockstep.FromCache)} {
		dev := t.Reopen(lockstep.CacheDir(dir))
		p := try(dev.Build(t.Ctx, answerSource)).or(t)
		is(t, "the origin", p.Origin(), origin)
		answers(t, dev.Stream(), p, 42)
	}
}

func export(t *check.T) {
	data := try(t.Program("host/answer", answerSource).Export(t.Ctx)).or(t)
	cpu := try(lockstep.Open("cpu:reference")).or(t)
	t.Cleanup(cpu.Close)
	programs := try(lockstep.BuildAll(t.Ctx, []*lockstep.Device{t.Device, cpu}, lockstep.Exported(data))).or(t)
	is(t, "the origin", programs[0].Origin(), ifBinaries(t, lockstep.FromExport))
	answers(t, t.Stream, programs[0], 42)
	answers(t, cpu.Stream(), programs[1], 42)

	flipped := slices.Clone(data)
	flipped[len(data)/2] ^= 1
	for _, damaged := range [][]byte{nil, data[:20], data[:len(data)-1], flipped} {
		refused(t, "a damaged export", try(t.Device.Build(t.Ctx, lockstep.Exported(damaged))).err, lockstep.ErrArgument, "exported program")
	}
}

func candidates(t *check.T) {
	useless := lockstep.FirstOf(lockstep.Exported([]byte("junk")), lockstep.GoSource("wrong.go", "package"))
	err := try(t.Device.Build(t.Ctx, useless)).err
	refused(t, "two useless candidates", err, lockstep.ErrArgument, "not an exported program", "wrong.go:1:")

	good := lockstep.Exported(try(t.Program("host/answer", answerSource).Export(t.Ctx)).or(t))
	answers(t, t.Stream, try(t.Device.Build(t.Ctx, lockstep.FirstOf(useless, good))).or(t), 42)
}

func warm(t *check.T) {
	var last lockstep.WarmProgress
	opts := lockstep.WarmOptions{Programs: []string{lockstepProgram.Name}, Progress: func(p lockstep.WarmProgress) { last = p }}
	t.Must(t.Device.Warm(t.Ctx, opts))
	is(t, "the work done", last.Done, last.Total)
	t.Must(t.Device.Warm(t.Ctx, opts))
	is(t, "the work of a second warm-up", last.Total, 0)

	b := check.Alloc[int32](t, 1)
	t.Must(launchPoke(t.Stream, lockstep.Grid(1), b, 0))
	check.Holds(t, "the result of a warm kernel", b, []int32{1})
}
