package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep/internal/digest"
)

var ones = strings.Repeat("1", 64)

// A case that has changed fails against its old digest, and has a new one.
var report = `{"devices": [{"id": "g", "kind": "GPU"}, {"id": "c", "kind": "CPU"}], "cases": [
	{"name": "a", "results": [{"status": "failed", "digest": "` + ones + `"}, {"status": "skipped"}]}]}`

// recordInto records a report into files that start with zeros for the named cases, and
// returns what they then hold.
func recordInto(t *testing.T, report, final, provisional string, cases ...string) (string, string, error) {
	t.Helper()
	dir := t.TempDir()
	finalFile, provisionalFile := filepath.Join(dir, "digests.txt"), filepath.Join(dir, "provisional.txt")
	zeros := func(name string) digest.Record { return digest.Record{Sums: map[string]digest.Sum{name: {}}} }
	if err := errors.Join(write(finalFile, zeros(final)), write(provisionalFile, zeros(provisional))); err != nil {
		t.Fatal(err)
	}
	err := record(dir, strings.NewReader(report), cases)
	finalText, _ := os.ReadFile(finalFile)
	provisionalText, _ := os.ReadFile(provisionalFile)
	return string(finalText), string(provisionalText), err
}

func TestOnlyAgreementIsRecorded(t *testing.T) {
	const skip = `{"status": "skipped"}`
	for _, c := range []struct{ old, new, want string }{
		{"", "", ones + ` "a"` + "\nlockstep digests 1\n<nil>"},
		{`"a"`, `"b"`, "other cases"},
		{skip, `{"status": "failed", "reason": "why"}`, "c failed a: why"},
		{skip, `{"status": "passed", "digest": "2` + ones[1:] + `"}`, "c failed a"},
		{`"failed"`, `"skipped"`, "no device passed a"},
		{"]}]}", "", "reading the report"},
	} {
		if got := fmt.Sprint(recordInto(t, strings.Replace(report, c.old, c.new, 1), "gone", "a", "a")); !strings.Contains(got, c.want) {
			t.Errorf("with %s: got %s, want %s", c.new, got, c.want)
		}
	}
}

func TestWithoutAGPUDigestsAreProvisional(t *testing.T) {
	report := strings.Replace(report, `"GPU"`, `"CPU"`, 1)
	final, provisional, err := recordInto(t, report, "b", "c", "a", "b", "c")
	if err != nil || strings.Contains(final, ones) || !strings.Contains(provisional, ones+` "a"`) || !strings.Contains(provisional, `"c"`+"\n") {
		t.Errorf("a new case gave\n%s%s%v", final, provisional, err)
	}
	final, provisional, err = recordInto(t, report, "a", "gone", "a")
	if err != nil || strings.Contains(final+provisional, ones) || strings.Contains(provisional, "gone") {
		t.Errorf("a case that a GPU has run gave\n%s%s%v", final, provisional, err)
	}
}
