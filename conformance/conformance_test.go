package conformance_test

import (
	"crypto/sha256"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/conformance"
	"github.com/lockstep-go/lockstep/internal/devicetest"
)

func TestDevices(t *testing.T) {
	digests := map[string][sha256.Size]byte{}
	devicetest.Each(t, func(t *testing.T, dev *lockstep.Device) {
		r := conformance.NewRunner(dev)
		defer r.Close()
		for _, c := range conformance.Cases() {
			t.Run(c.Name(), func(t *testing.T) {
				result := r.Run(t.Context(), c)
				switch result.Status {
				case conformance.Failed:
					t.Fatal(result.Err)
				case conformance.Skipped:
					if dev.Info().Kind == backend.CPU && strings.HasPrefix(c.Name(), "language/") {
						t.Fatalf("a CPU has the whole language, but: %s", result.Reason)
					}
					t.Skip(result.Reason)
				}
				if earlier, ok := digests[c.Name()]; ok && earlier != result.Digest {
					t.Errorf("the digest is %x, and was %x on another device", result.Digest, earlier)
				}
				digests[c.Name()] = result.Digest
			})
		}
	})
}

func TestNamesAreUnique(t *testing.T) {
	seen := map[string]bool{}
	for _, c := range conformance.Cases() {
		if seen[c.Name()] {
			t.Errorf("two cases are named %s", c.Name())
		}
		seen[c.Name()] = true
	}
}
