package cuda_test

import (
	"slices"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/backend/cuda"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
	"github.com/lockstep-go/lockstep/registry"
)

type renamed struct{ backend.Backend }

func (renamed) Name() string { return "mock" }

func TestTransferGoesDirectly(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	registry.RegisterBackend(renamed{cuda.Mocked(nil)})
	from, want, before := devicetest.Open(t, "mock:0").Stream(), []int32{1, 2, 3}, cuda.MockConnections()
	src, err := lockstep.Upload(from, want)
	must(err)
	for _, name := range []string{"mock:0", "mock:1"} {
		to := devicetest.Open(t, name).Stream()
		dst, err := lockstep.Alloc[int32](to, len(want))
		must(err)
		ready, err := from.Record()
		must(err)
		must(to.Wait(ready))
		for range 2 {
			must(lockstep.Transfer(t.Context(), to, dst, from, src))
		}
		if pinned := to.Device().Memory().Pinned; pinned > 0 {
			t.Errorf("%s took %d bytes of host memory", name, pinned)
		}
		if got, err := lockstep.Download(t.Context(), to, dst); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s got %v, %v", name, got, err)
		}
	}
	if got := cuda.MockConnections() - before; got != 1 {
		t.Errorf("peer access was enabled %d times, want once", got)
	}
}
