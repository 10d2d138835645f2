package cluster

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/runtime/bridge"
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
	turns := bridge.TakeTurns(func(names string) (string, int) { return pickName(names, c.place.localRank) })
	return lockstep.Open(names, append(slices.Clip(opts), turns.(lockstep.OpenOption))...)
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
