package cluster

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
	"github.com/lockstep-go/lockstep/registry"
)

// A farm is a backend whose devices are the CPU under other descriptions.
type farm struct {
	backend.Backend
	infos []backend.DeviceInfo
}

func (*farm) Name() string                             { return "farm" }
func (f *farm) Devices() ([]backend.DeviceInfo, error) { return f.infos, nil }

func (f *farm) Open(_ int, opts backend.Options) (backend.Device, error) {
	return f.Backend.Open(0, opts)
}

func TestRanksTakeTurnsAtGPUs(t *testing.T) {
	t.Setenv("LOCKSTEP_DEVICE", "")
	if id := devicetest.Open(t, "auto").Info().ID; id != "cpu" {
		t.Skipf("%s would come before the farm", id)
	}
	cpu, _ := registry.Backend("cpu")
	gpu := devicetest.Open(t, "cpu").Info()
	gpu.ID, gpu.Kind = "", backend.GPU
	f := &farm{cpu, slices.Repeat([]backend.DeviceInfo{gpu}, 5)}
	f.infos[1].Unfit, f.infos[3].Slow, f.infos[4].Kind = "old", "small", backend.CPU
	registry.RegisterBackend(f)
	defer func() { f.infos = nil }()

	for _, c := range []struct{ names, variable, want string }{
		{"auto", "", "[farm:0 farm:2 farm:0 farm:2]"},
		{"farm", "", "[farm:0 farm:2 farm:3 farm:0]"},
		{"farm:2", "", "[farm:2 farm:2 farm:2 farm:2]"},
		{"auto,cpu", "", "[farm:0 cpu farm:2 cpu]"},
		{"auto", "cpu,farm", "[cpu farm:0 cpu farm:2]"},
		{"auto,cpu", "cpu:reference", "[cpu:reference cpu cpu:reference cpu]"},
	} {
		t.Setenv("LOCKSTEP_DEVICE", c.variable)
		ids := make([]string, 4)
		err := RunLocal(t.Context(), len(ids), func(_ context.Context, comm *Comm) error {
			dev, err := comm.Open(c.names)
			if err != nil {
				return err
			}
			ids[comm.Rank()] = dev.Info().ID
			return dev.Close()
		})
		if err != nil || fmt.Sprint(ids) != c.want {
			t.Errorf("%+v: got %v and %v", c, ids, err)
		}
	}
}

func TestRanksTakeTurnsAtNames(t *testing.T) {
	for rank, want := range []string{"cuda 0", "cuda 1", "cpu 0", "cuda 2", "cuda 3", "cpu 1"} {
		if name, turn := pickName("cuda, cuda,cpu", rank); fmt.Sprint(name, " ", turn) != want {
			t.Errorf("rank %d has turn %d at %s, want %s", rank, turn, name, want)
		}
	}
}
