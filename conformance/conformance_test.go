package conformance

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/conformance/internal/check"
	"github.com/lockstep-go/lockstep/internal/digest"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
)

func recorded(t *testing.T) digest.Record {
	t.Helper()
	record, err := parseDigests()
	if err != nil {
		t.Fatal(err)
	}
	return record
}

// aboutTheDriver matches the cases that ask most of a backend and its driver.
var aboutTheDriver = regexp.MustCompile(`^(host|opengl|language/(faults|reports|found|groups|atomics|floats|print))/`)

// slowToBuild reports whether dev is a driver for the CPU that was found, and not asked
// for. Its compiler would take minutes over the whole suite.
func slowToBuild(dev *lockstep.Device) bool {
	return dev.Info().Kind == backend.CPU && dev.Handle() != 0 && os.Getenv("LOCKSTEP_TEST_DEVICES") == ""
}

// TestDevices does what Run does, in subtests that go test can choose among.
func TestDevices(t *testing.T) {
	devices, record := devicetest.Checked(t), recorded(t)
	var earlier sync.Map
	for _, dev := range devices {
		t.Run(dev.Info().ID, func(t *testing.T) {
			var programs check.Programs
			t.Cleanup(func() {
				if err := programs.Close(); err != nil {
					t.Error(err)
				}
			})
			ctx := t.Context()
			for _, c := range allCases() {
				t.Run(c.Name, func(t *testing.T) {
					if slowToBuild(dev) && !aboutTheDriver.MatchString(c.Name) {
						t.Skip("it runs where LOCKSTEP_TEST_DEVICES names the device, as in make test-opencl")
					}
					if casesAtOnce(dev) > 1 {
						t.Parallel()
					}
					result := judge(c.Name, check.Run(ctx, dev, &programs, c), record)
					switch result.Status {
					case Failed:
						t.Fatal(result.Reason)
					case Skipped:
						if dev.Info().Kind == backend.CPU && strings.HasPrefix(c.Name, "language/") && !devicetest.LacksAtomics(dev, result.Reason) {
							t.Fatalf("a CPU has the whole language, but: %s", result.Reason)
						}
						t.Skip(result.Reason)
					case Passed:
						if other, _ := earlier.LoadOrStore(c.Name, result.Digest); other != result.Digest {
							t.Errorf("the digest is %s, and was %s on another device", result.Digest, other)
						}
					}
				})
			}
		})
	}
}

// TestEachCaseHasOneDigest also finds two cases with one name.
func TestEachCaseHasOneDigest(t *testing.T) {
	record, seen := recorded(t), map[string]bool{}
	var missing []string
	for _, c := range allCases() {
		if _, ok := record.Sums[c.Name]; seen[c.Name] {
			t.Errorf("two cases are named %s", c.Name)
		} else if !ok {
			missing = append(missing, c.Name)
		}
		seen[c.Name] = true
		delete(record.Sums, c.Name)
	}
	if len(missing)+len(record.Sums) > 0 {
		t.Errorf("cases with no digest: %q\ndigests with no case: %q\nRun: make record",
			missing, slices.Sorted(maps.Keys(record.Sums)))
	}
}
