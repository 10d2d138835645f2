package cluster

import (
	"runtime"
	"testing"
	"time"

	"github.com/lockstep-go/lockstep/internal/job"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
)

func TestMailboxGivesItsStageBack(t *testing.T) {
	s := devicetest.Open(t, "cpu").Stream()
	for name, drop := range map[string]func(*job.Job, *mailbox){
		"closed":    func(j *job.Job, m *mailbox) { j.Note(m.close()) },
		"forgotten": func(*job.Job, *mailbox) {},
	} {
		var pool stagePool
		if err := job.Run(name, s, func(j *job.Job) { drop(j, newMailbox(j, &pool, 4<<10)) }); err != nil {
			t.Fatal(err)
		}
		free := func() int {
			pool.Lock()
			defer pool.Unlock()
			return len(pool.free[stageClass{nil, 4 << 10}])
		}
		for deadline := time.Now().Add(time.Minute); free() == 0 && time.Now().Before(deadline); {
			runtime.GC()
		}
		if runtime.GC(); free() != 1 {
			t.Errorf("%s: the pool has %d free stages, want 1", name, free())
		}
	}
}
