package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestOnlyAgreementIsRecorded(t *testing.T) {
	ones := strings.Repeat("1", 64)
	// A case that has changed fails against its old digest, and has a new one.
	report := `{"devices": [{"id": "g", "kind": "GPU"}, {"id": "c", "kind": "CPU"}], "cases": [
		{"name": "a", "results": [{"status": "failed", "digest": "` + ones + `"}, {"status": "skipped"}]}]}`
	const skip = `{"status": "skipped"}`
	for _, c := range []struct{ old, new, want string }{
		{"", "", ones + ` "a"` + "\n<nil>"},
		{`"GPU"`, `"CPU"`, "no GPU"},
		{`"a"`, `"b"`, "other cases"},
		{skip, `{"status": "failed", "reason": "why"}`, "c failed a: why"},
		{skip, `{"status": "passed", "digest": "2` + ones[1:] + `"}`, "c failed a"},
		{`"failed"`, `"skipped"`, "no device passed a"},
		{"]}]}", "", "reading the report"},
	} {
		record, err := agreed(strings.NewReader(strings.Replace(report, c.old, c.new, 1)), []string{"a"})
		if got := fmt.Sprint(string(record.Format()), err); !strings.Contains(got, c.want) {
			t.Errorf("with %s: got %s, want %s", c.new, got, c.want)
		}
	}
}
