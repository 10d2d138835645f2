package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
)

func TestLayoutsAndDevicesAgree(t *testing.T) {
	report := regexp.MustCompile(`(?s)labels (\w+)\n.*\ntuning\.nearest +20 `)
	digests := map[string]bool{}
	for _, dev := range devicetest.All(t) {
		for _, byColumn := range []bool{false, true} {
			var out strings.Builder
			if err := run(t.Context(), &out, dev.Info().ID, 40, byColumn); err != nil {
				t.Fatal(err)
			}
			found := report.FindStringSubmatch(out.String())
			if found == nil {
				t.Fatalf("no digest, or no row for the kernel:\n%s", &out)
			}
			digests[found[1]] = true
		}
	}
	if len(digests) != 1 {
		t.Errorf("the labels have the digests %v", digests)
	}
}
