package lifetime_test

import (
	"slices"
	"testing"
	"testing/synctest"

	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/lifetime"
	rt "github.com/lockstep-go/lockstep/internal/testing/runtimetest"
)

func TestGateWaitsForItsUsers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := lifetime.NewGate()
		rt.OK(t, g.Enter(), g.Err(), g.Context().Err())
		g.Shut()
		<-g.Context().Done()
		rt.Fails(t, g.Enter(), errs.ErrClosed, "device")
		g.Retain()

		emptied := make(chan struct{}, 1)
		go func() { g.Wait(); emptied <- struct{}{} }()
		for range 2 {
			synctest.Wait()
			rt.Equal(t, "waits that ended early", len(emptied), 0)
			g.Leave()
		}
		<-emptied
	})
}

func TestSealedSetTakesNoMore(t *testing.T) {
	var s lifetime.Set[int]
	s.Remove(1)
	for _, n := range []int{1, 2, 3, 3} {
		rt.Equal(t, "added", s.Add(n), true)
	}
	s.Remove(2)
	rt.Equal(t, "members", slices.Sorted(slices.Values(s.Seal())), []int{1, 3})
	rt.Equal(t, "added late", s.Add(4), false)
	s.Remove(1)
	rt.Equal(t, "members left", s.List(), []int{3})
}
