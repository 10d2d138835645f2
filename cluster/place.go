package cluster

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
)

// A place is where a rank stands among those on its machine.
type place struct {
	localRank, localSize int
	sharers              int // the ranks that may run on the same cores, with this one
}

func (c *Comm) findPlace(ctx context.Context) error {
	type address struct{ machine, cores [sha256.Size]byte }
	return c.collective(ctx, nil, "Run", "", func(k *call) {
		machine, _ := os.Hostname() // ranks that cannot tell count as one machine
		ours := address{sha256.Sum256([]byte(machine)), sha256.Sum256(allowedCores())}
		for rank, theirs := range gatherValues(k, ours) {
			if rank == k.rank {
				c.place.localRank = c.place.localSize
			}
			if theirs.machine == ours.machine {
				c.place.localSize++
			}
			if theirs == ours {
				c.place.sharers++
			}
		}
	})
}

// shareCores keeps processes on the same cores from each starting a thread for all of them.
func (c *Comm) shareCores() {
	if c.place.sharers > 1 && os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0)/c.place.sharers, 1))
	}
}

// Local returns this rank's number among those on its machine, and how many those are.
func (c *Comm) Local() (rank, size int) {
	if !c.valid() {
		return 0, 0
	}
	return c.place.localRank, c.place.localSize
}

// Open is [lockstep.Open] for this rank. The ranks on a machine take turns at the GPUs of the
// backend that is named, or that "auto" picks. A device's ID gives them all that device.
// They also take turns at a list of names, such as "cuda,cpu".
func (c *Comm) Open(names string, opts ...lockstep.OpenOption) (*lockstep.Device, error) {
	if !c.valid() {
		return nil, fmt.Errorf("cluster.Open: %w: the Comm is nil", lockstep.ErrArgument)
	}
	if strings.TrimSpace(names) == "auto" {
		names = cmp.Or(strings.TrimSpace(os.Getenv("LOCKSTEP_DEVICE")), names)
	}
	name, turn := pickName(names, c.place.localRank)
	if name == "cpu" || strings.Contains(name, ":") { // and so no driver need be loaded
		return lockstep.Open(name, opts...)
	}
	id := pickDevice(lockstep.Backends(), name, turn)
	dev, err := lockstep.Open(id, opts...)
	if name == "auto" && id != name && (err != nil || dev.Info().Slow != "") { // which only opening it has shown
		_ = dev.Close() // it is unused
		return lockstep.Open(name, opts...)
	}
	return dev, err
}

// pickName returns a rank's name in a list, and how many ranks before it have the same.
func pickName(names string, rank int) (name string, turn int) {
	list := strings.Split(names, ",")
	nameOf := func(rank int) string { return strings.TrimSpace(list[rank%len(list)]) }
	for before := range rank {
		if nameOf(before) == nameOf(rank) {
			turn++
		}
	}
	return nameOf(rank), turn
}

// pickDevice returns the ID of the GPU whose turn it is, or else the name as it is.
func pickDevice(backends []lockstep.BackendStatus, name string, turn int) string {
	for _, b := range backends {
		gpus := slices.DeleteFunc(slices.Clone(b.Devices), func(d lockstep.DeviceInfo) bool {
			return d.Kind == backend.CPU || d.Unlisted || d.Unfit != "" || name == "auto" && d.Slow != ""
		})
		if (name == b.Name || name == "auto") && len(gpus) > 1 {
			return gpus[turn%len(gpus)].ID
		}
		if name == "auto" && len(gpus) > 0 {
			break
		}
	}
	return name
}
