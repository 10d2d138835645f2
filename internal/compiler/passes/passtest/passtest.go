// Package passtest tests passes on files that hold a little IR, and what the
// pass should make of it.
//
// The file for a pass is testdata/NAME.ir. It holds cases with a blank line
// between them. A case is a comment that says what it shows, a kernel as
// [ir.Parse] reads it, a line "=>", and then one of:
//
//   - the kernel after the pass, less its header if that is unchanged, and a line
//     "precondition: ..." for each that the pass added to the guard;
//   - "unchanged";
//   - "error: " and the diagnostic.
//
// Checks whose cause is "waived" are those that a directive turns off.
// "go test -update" writes the second half of each case, for you to review.
//
// Of this module, the package imports only ir, guard and passes.
package passtest

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep/internal/compiler/guard"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/passes"
)

var update = flag.Bool("update", false, "rewrite the results in testdata/*.ir")

const (
	arrow     = "\n=>\n"
	unchanged = "unchanged"
	// maxPrivateBytes is low, so that a few lines can pass it.
	maxPrivateBytes = 1024
)

// Run tests each pass on its file. It fails if a pass has no file, or none of
// whose cases it changes or refuses, and if a file belongs to no pass. A pass that
// runs again, such as "licm.2", is tested where it first runs.
func Run(t *testing.T, list ...passes.Pass) {
	stray, err := filepath.Glob(filepath.Join("testdata", "*.ir"))
	if err != nil {
		t.Fatal(err)
	}
	for _, pass := range list {
		if !strings.Contains(pass.Name, ".") {
			file := filepath.Join("testdata", pass.Name+".ir")
			stray = slices.DeleteFunc(stray, func(name string) bool { return name == file })
			t.Run(pass.Name, func(t *testing.T) { runFile(t, pass, file) })
		}
	}
	for _, file := range stray {
		t.Errorf("%s belongs to no pass", file)
	}
}

func runFile(t *testing.T, pass passes.Pass, file string) {
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatalf("pass %s needs a test: %v", pass.Name, err)
	}
	cases, acts := strings.Split(strings.TrimSpace(strings.ReplaceAll(string(text), "\r", "")), "\n\n"), false
	for i, c := range cases {
		input, want, _ := strings.Cut(c, arrow)
		got, err := apply(pass, input)
		switch {
		case err != nil:
			t.Errorf("%s, case %d: %v\n%s", file, i+1, err, input)
			continue
		case got != want && !*update:
			t.Errorf("%s, case %d:\n%s\ngives\n%s\nwant\n%s", file, i+1, input, got, want)
		}
		cases[i], acts = input+arrow+got, acts || got != unchanged
	}
	if !acts {
		t.Errorf("%s has no case that the pass changes or refuses", file)
	}
	if *update {
		if err := os.WriteFile(file, []byte(strings.Join(cases, "\n\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// apply runs a pass on a kernel's text, and returns the second half of its case.
func apply(pass passes.Pass, input string) (string, error) {
	k, err := ir.Parse(input)
	if err != nil {
		return "", err
	}
	before, c := k.String(), contextFor(k)
	known := len(c.Guard.Preconditions())
	if k, err = pass.Run(k, c); err != nil {
		return "error: " + err.Error(), nil //nolint:nilerr // a diagnostic is a result
	}
	if err := ir.Verify(k); err != nil {
		return "", fmt.Errorf("after the pass: %w", err)
	}
	after := k.String()
	if header, _, _ := strings.Cut(before, "{\n"); after == before {
		after = unchanged
	} else if body, ok := strings.CutPrefix(after, header+"{\n"); ok {
		after = "{\n" + body
	}
	after = strings.TrimSpace(after)
	for _, p := range c.Guard.Preconditions()[known:] {
		after += "\nprecondition: " + p
	}
	return after, nil
}

func contextFor(k *ir.Kernel) *passes.Context {
	c := &passes.Context{
		Errorf:          func(_ ir.Pos, format string, args ...any) error { return fmt.Errorf(format, args...) },
		Where:           func(ir.Pos) string { return "POSITION" },
		MaxPrivateBytes: maxPrivateBytes,
		Waived:          map[uint64]bool{},
		Guard:           guard.NewBuilder(k),
	}
	for i, site := range k.Sites {
		c.Waived[uint64(i)] = site.Cause == "waived"
	}
	return c
}
