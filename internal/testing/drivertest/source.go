package drivertest

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/lockstep-go/lockstep/backend"
)

// C tests headers, options and logs in a dialect of C, on each device of b.
// Head declares a kernel k with one parameter x, a pointer to unsigned.
func C(t *testing.T, b backend.Backend, language backend.Language, head string) {
	src := func(before, body string) backend.Source {
		return backend.Source{Language: language, Name: "test", Text: before + "\n" + head + " {\n" + body + "\n}\n"}
	}
	for name, test := range map[string]func(*Rig, sourceFunc){
		"Headers":  headers,
		"WholeLog": wholeLog,
		"Failures": failures,
		"Warning":  warning,
	} {
		t.Run(name, func(t *testing.T) { Each(t, b, func(r *Rig) { test(r, src) }) })
	}
}

// A sourceFunc returns source with some text before the kernel and its body.
type sourceFunc func(before, body string) backend.Source

// headers changes only a header between builds, which a driver's own cache may miss.
func headers(r *Rig, source sourceFunc) {
	src := source(`#include "outer.h"`, "x[0] = INNER + OUTER + OPTION;")
	src.Options = []string{"-DOPTION=300"}
	for _, inner := range []uint32{1, 2} {
		src.Headers = []backend.Header{
			{Name: "outer.h", Text: "#include \"deep/inner.h\"\n#define OUTER 20\n"},
			{Name: "deep/inner.h", Text: fmt.Sprintf("#define INNER %d\n", inner)},
			{Name: "empty.h"},
		}
		loaded := src
		var err error
		loaded.Binary, err = r.Build(src).Binary()
		r.Check(err)
		for _, src := range []backend.Source{src, loaded} {
			x := r.Upload(Words(0))
			r.Check(r.Stream.Launch(r.Kernel(src, "k"), Line(1, 1, backend.Arg{Buffer: x})))
			r.Expect(x, 0, Words(320+inner))
		}
	}
}

func wholeLog(r *Rig, source sourceFunc) {
	var body strings.Builder
	name := func(i int) string { return fmt.Sprintf("unknown_%s_%d", strings.Repeat("x", 2000), i) }
	const mistakes = 15
	for i := range mistakes {
		fmt.Fprintf(&body, "x[0] = %s;\n", name(i))
	}
	_, err := r.Device.Build(r.Context(), source("", body.String()))
	e, ok := errors.AsType[*backend.BuildError](err)
	if !ok {
		r.Fatalf("got %v, want a BuildError", err)
	}
	for i := range mistakes {
		if !strings.Contains(e.Log, name(i)) {
			r.Fatalf("a log of %d bytes leaves out mistake %d", len(e.Log), i)
		}
	}
}

func failures(r *Rig, source sourceFunc) {
	option, inHeader, noHeader := source("", ""), source(`#include "bad.h"`, ""), source("", "")
	option.Options = []string{"-no-such-option"}
	inHeader.Headers = []backend.Header{{Name: "bad.h", Text: "#error in the header\n"}}
	noHeader.Text += "#include \"absent.h\"\n"
	for want, src := range map[string]backend.Source{"no-such-option": option, "in the header": inHeader, "absent.h": noHeader} {
		_, err := r.Device.Build(r.Context(), src)
		if !errors.As(err, new(*backend.BuildError)) || !strings.Contains(err.Error(), want) {
			r.Errorf("got %v, want a BuildError with %q", err, want)
		}
	}
}

// warning takes any warning, for NVIDIA's OpenCL drops this one and has its own.
func warning(r *Rig, source sourceFunc) {
	var log bytes.Buffer
	r.Run("logged", func(t *testing.T) {
		logged := Open(t, r.Backend, r.Index, backend.Options{Logger: slog.New(slog.NewTextHandler(&log, nil))})
		// The time keeps the driver's cache, which may hold no log, out of it.
		logged.Build(source("#warning look here", fmt.Sprintf("x[0] = %d;", time.Now().UnixMicro()%1e9)))
	})
	if !strings.Contains(strings.ToLower(log.String()), "warning") {
		r.Errorf("the logger got %q, want the compiler's warning", &log)
	}
}
