package gen

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep/backend"
)

// wantComment matches the expectation of a diagnostic on the comment's line, or
// that many lines away.
var wantComment = regexp.MustCompile(`// want([-+]\d+)? "(.*)"`)

func TestRefusals(t *testing.T) {
	dirs, err := filepath.Glob(filepath.Join("testdata", "*"))
	if err != nil || len(dirs) == 0 {
		t.Fatalf("no test packages: %v", err)
	}
	for _, dir := range dirs {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			err := Run(t.Context(), Options{}, "./"+dir)
			refusal, ok := errors.AsType[*backend.SourceError](err)
			if !ok {
				t.Fatalf("got %v, want diagnostics", err)
			}
			want := expectations(t, dir)
			for _, d := range refusal.Diagnostics {
				at := fmt.Sprintf("%s:%d", d.File, d.Line)
				if want[at] == nil || !want[at].MatchString(d.Message) {
					t.Errorf("unexpected %v", d)
				}
				delete(want, at)
			}
			for at, message := range want {
				t.Errorf("%s: no diagnostic matches %q", at, message)
			}
			if _, err := os.Stat(filepath.Join(dir, codeFile)); err == nil {
				t.Errorf("the refused package has a %s", codeFile)
			}
		})
	}
}

// expectations returns the diagnostics that the files in dir ask for, by file and line.
func expectations(t *testing.T, dir string) map[string]*regexp.Regexp {
	want := map[string]*regexp.Regexp{}
	files, _ := filepath.Glob(filepath.Join(dir, "*.go"))
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for i, line := range strings.Split(string(text), "\n") {
			if m := wantComment.FindStringSubmatch(line); m != nil {
				offset, _ := strconv.Atoi(m[1])
				want[fmt.Sprintf("%s:%d", file, i+1+offset)] = regexp.MustCompile(m[2])
			}
		}
	}
	return want
}
