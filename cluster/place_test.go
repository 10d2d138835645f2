package cluster

import (
	"fmt"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
)

func TestRanksTakeTurnsAtGPUs(t *testing.T) {
	gpu := func(id string) lockstep.DeviceInfo { return lockstep.DeviceInfo{ID: id, Kind: backend.GPU} }
	backends := []lockstep.BackendStatus{
		{Name: "cuda", Devices: []lockstep.DeviceInfo{gpu("cuda:0"), {ID: "cuda:1", Kind: backend.GPU, Unfit: "old"}, gpu("cuda:2"), {ID: "cuda:3", Kind: backend.GPU, Slow: "small"}}},
		{Name: "opencl", Devices: []lockstep.DeviceInfo{gpu("opencl:0"), {ID: "opencl:1", Kind: backend.CPU}}},
	}
	for _, c := range []struct {
		name string
		turn int
		want string
	}{{"auto", 0, "cuda:0"}, {"auto", 1, "cuda:2"}, {"auto", 2, "cuda:0"}, {"cuda", 2, "cuda:3"}, {"opencl", 1, "opencl"}, {"none", 1, "none"}} {
		if got := pickDevice(backends, c.name, c.turn); got != c.want {
			t.Errorf("turn %d at %s gives %s, want %s", c.turn, c.name, got, c.want)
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
