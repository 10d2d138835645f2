package poison_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lockstep-go/lockstep/internal/runtime/poison"
	rt "github.com/lockstep-go/lockstep/internal/testing/runtimetest"
)

// A stream retires each command as it is given.
type stream struct {
	*poison.Ledger
	poison.Notices
}

// begin returns a wait for the commands so far.
func (s *stream) begin() *poison.Wait {
	notices := s.Checkpoint()
	return &poison.Wait{Notices: &notices, Began: s.Now()}
}

func (s *stream) sync() error { return s.Answer(s.begin()) }

// The model keeps a flag for each byte. A command reads one buffer and writes the other.
func TestAgainstAFlagForEachByte(t *testing.T) {
	const size = 12
	type state int
	const (
		clean state = iota
		reported
		unreported
	)
	for seed := range uint64(300) {
		r, s := rand.New(rand.NewPCG(seed, 0)), stream{Ledger: new(poison.Ledger)}
		var (
			ranges [2]poison.Ranges
			model  [2][size]state
			first  error // since the last wait
		)
		access := func(buffer int, writes bool) (poison.Access, []state) {
			lo := r.IntN(size)
			hi := min(size, lo+1+r.IntN(5))
			return poison.Access{Ranges: &ranges[buffer], Lo: lo, Hi: hi, Reads: !writes, Writes: writes}, model[buffer][lo:hi]
		}
		for step := range 80 {
			if r.IntN(6) == 0 {
				rt.Equal(t, "what a wait returns", s.sync(), first)
				first = nil
				for i := range 2 * size {
					model[i%2][i/2] = min(model[i%2][i/2], reported)
				}
				continue
			}
			from := r.IntN(2)
			read, in := access(from, false)
			write, out := access(1-from, true)
			result := slices.Max(in)
			if result != clean {
				result = max(result, slices.Max(out))
			}
			var own *poison.Cause
			if r.IntN(10) == 0 {
				err := fmt.Errorf("fault %d", step)
				if own, result = s.Raise(poison.Fault, err), unreported; first == nil {
					first = err
				}
			}
			cause := poison.Apply([]poison.Access{read, write}, s.Now(), own)
			rt.Equal(t, "whether the result is spoilt", cause != nil, result != clean)
			for i := range out {
				if result != clean || out[i] == reported {
					out[i] = result
				}
			}
			for i := range 2 * size {
				if got := ranges[i%2].Find(i/2, i/2+1) != nil; got != (model[i%2][i/2] != clean) {
					t.Fatalf("seed %d, step %d: poison in byte %d of buffer %d is %v, want %v", seed, step, i/2, i%2, got, model)
				}
			}
		}
	}
}

var errFirst, errSecond = errors.New("first"), errors.New("second")

func TestWhatCuresPoison(t *testing.T) {
	asked := func(s *stream) error { return s.sync() }
	byTheWay := func(s *stream) error { return s.AnswerRead(s.begin(), nil) }
	for name, c := range map[string]struct {
		wait   func(*stream) error
		early  bool // the command was queued before the wait
		access poison.Access
		cures  bool
	}{
		"a write":                           {byTheWay, false, poison.Access{Writes: true}, true},
		"an early write":                    {asked, true, poison.Access{Writes: true}, false},
		"a new buffer":                      {asked, true, poison.Access{Writes: true, Renews: true}, true},
		"an update":                         {asked, false, poison.Access{Reads: true, Writes: true}, true},
		"an update after a read of another": {byTheWay, false, poison.Access{Reads: true, Writes: true}, false},
		"a read":                            {asked, false, poison.Access{Reads: true, Volatile: true}, false},
	} {
		s, r := &stream{Ledger: new(poison.Ledger)}, new(poison.Ranges)
		poison.Apply([]poison.Access{{Ranges: r, Hi: 4, Writes: true}}, s.Now(), s.Raise(poison.Fault, errFirst))
		queued := s.Now()
		if rt.Fails(t, c.wait(s), errFirst); !c.early {
			queued = s.Now()
		}
		c.access.Ranges, c.access.Hi = r, 4
		spreads := poison.Apply([]poison.Access{c.access}, queued, nil) != nil
		rt.Equal(t, name+" cures", r.Find(0, 4) == nil, c.cures)
		rt.Equal(t, name+" spreads", spreads, c.access.Reads && !c.access.Volatile && !c.cures)
	}
}

func TestWhichWaitsReturnAnError(t *testing.T) {
	// Two waits are under way. The first is asked twice, and then a third begins.
	for kind, want := range map[poison.Kind][]error{
		poison.Fault:   {errFirst, nil, nil, nil},
		poison.BadRead: {errFirst, errFirst, nil, nil},
		poison.Abort:   {errFirst, errFirst, errFirst, nil},
	} {
		s := stream{Ledger: new(poison.Ledger)}
		tooEarly := s.begin()
		s.Raise(kind, errFirst)
		s.Checkpoint()
		s.Raise(kind, errSecond)
		a, b := s.begin(), s.begin()
		rt.OK(t, s.Answer(tooEarly))
		rt.Equal(t, fmt.Sprint("kind ", kind), []error{s.Answer(a), s.Answer(b), s.Answer(a), s.sync()}, want)
	}
}

func TestFollowerInheritsOnlyNews(t *testing.T) {
	ledger := new(poison.Ledger)
	leader, early, late := stream{Ledger: ledger}, stream{Ledger: ledger}, stream{Ledger: ledger}
	leader.Raise(poison.Fault, errFirst)
	event, queued := leader.begin(), ledger.Now()
	rt.Fails(t, leader.sync(), errFirst)
	early.Inherit(event, queued)
	late.Inherit(event, ledger.Now())
	rt.Fails(t, early.sync(), errFirst)
	rt.OK(t, early.sync(), late.sync())
}

func TestPoisonThatSpreadsLateSurvivesAnUpdate(t *testing.T) {
	s, x, y := &stream{Ledger: new(poison.Ledger)}, new(poison.Ranges), new(poison.Ranges)
	spoils := func(accesses ...poison.Access) bool { return poison.Apply(accesses, s.Now(), nil) != nil }
	read, write := poison.Access{Ranges: x, Hi: 4, Reads: true}, poison.Access{Ranges: y, Hi: 4, Writes: true}
	update := poison.Access{Ranges: y, Hi: 4, Reads: true, Writes: true}
	poison.Apply([]poison.Access{{Ranges: x, Hi: 4, Writes: true}}, s.Now(), s.Raise(poison.Fault, errFirst))
	rt.Fails(t, s.sync(), errFirst)
	for range 2 {
		rt.Equal(t, "a copy is spoilt", spoils(read, write), true)
		rt.OK(t, s.sync())
		rt.Equal(t, "and stays so", spoils(update), true)
		rt.Equal(t, "it spreads from memory that others can write", spoils(poison.Access{Ranges: y, Hi: 4, Reads: true, Volatile: true}), true)
		rt.Fails(t, s.AnswerRead(s.begin(), y.Find(0, 4)), errFirst)
		rt.Equal(t, "it stays so once it has been read", spoils(update), false)
	}
	rt.Equal(t, "a write cures it unread", spoils(read, write) && !spoils(write) && y.Find(0, 4) == nil, true)
}
