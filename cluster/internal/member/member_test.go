package member

import (
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lockstep-go/lockstep/cluster/internal/transport"
)

// A lagging transport takes a second to reach rank 0.
type lagging struct {
	transport.Transport
	queue chan *transport.Request
}

func (l lagging) Post(r *transport.Request) {
	if r.Peer == 0 && !r.Receives {
		l.queue <- r
	} else {
		l.Transport.Post(r)
	}
}

// Rank 1 gives up because rank 2 has failed, and rank 0 hears from rank 1 first.
func TestAConsequenceHidesNoFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ends := transport.Local(3)
		slow := lagging{ends[2], make(chan *transport.Request, 100)}
		defer close(slow.queue)
		go func() {
			time.Sleep(time.Second)
			for r := range slow.queue {
				slow.Transport.Post(r)
			}
		}()
		ends[2] = slow
		var ranks sync.WaitGroup
		for rank, end := range ends {
			ranks.Go(func() {
				m := New(t.Context(), end, time.Minute)
				switch rank {
				case 0:
					c, _ := m.Begin("Recv", Lane{1, 1, true})
					c.Recv(1, nil)
				case 2:
					_ = m.Fail(errors.New("the cause")) // Leave returns it
				}
				<-m.Context().Done()
				if err := m.Leave(); err == nil || err.Error() != "rank 2: the cause" {
					t.Errorf("rank %d has %v", rank, err)
				}
			})
		}
		ranks.Wait()
	})
}
