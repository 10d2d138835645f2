package profile_test

import (
	"bytes"
	"encoding/json"
	"strconv"
	"testing"
	"time"

	"github.com/lockstep-go/lockstep/internal/runtime/profile"
	rt "github.com/lockstep-go/lockstep/internal/testing/runtimetest"
)

func sample() *profile.Log {
	l := profile.New("fake")
	track := l.NewTrack()
	l.Built("a/blur", []string{"rows", "unused"}, 4*time.Millisecond)
	l.Add(profile.Span{Name: "Fill", Track: track, Length: time.Millisecond})
	l.Add(profile.Span{Name: "rows", Caller: "two\nlines", Entry: &profile.Entry{Program: "a/blur", Registers: 32}, Track: track, Start: time.Second, Length: 1765433})
	l.Add(profile.Span{
		Name: "rows", Entry: &profile.Entry{Program: "a/blur", Registers: 20, SpillBytes: 8}, FailedPrecondition: "k.go:3: why",
		Track: track, Start: 2 * time.Second, Length: 1234567,
	})
	return l
}

func TestTable(t *testing.T) {
	rt.Equal(t, "table", "\n"+profile.Table(sample().Rows()), `
kernel       launches  time  share  each   build  registers  spills  called by
blur.rows    2         3ms   75.0%  1.5ms  2ms    32         8 B     "two\nlines"
Fill         1         1ms   25.0%  1ms    -      -          -
blur.unused  0         -     -      -      2ms    -          -

blur.rows ran its general code in 1 of 2 launches:
  k.go:3: why
`)
}

func TestNotesAreBounded(t *testing.T) {
	l := profile.New("fake")
	for i := range 100 {
		l.Add(profile.Span{Name: "k", Caller: strconv.Itoa(i / 2), FailedPrecondition: strconv.Itoa(i)})
	}
	row := l.Rows()[0]
	rt.Equal(t, "callers", row.Callers, []string{"0", "1", "2", "3", "4", "5", "6", "7"})
	rt.Equal(t, "failures and reasons", []int{row.General, len(row.FailedPreconditions)}, []int{100, 8})
}

func TestTimeline(t *testing.T) {
	l := sample()
	timeline := l.Timeline()
	l.Add(profile.Span{Name: "too late", Track: 1})
	var text bytes.Buffer
	var events []struct {
		Name, Ph string
		TS, Dur  float64
		Args     map[string]string
	}
	rt.OK(t, timeline.Write(&text), json.Unmarshal(text.Bytes(), &events))
	var listing []string
	for _, e := range events {
		listing = append(listing, e.Ph+" "+e.Name)
	}
	rt.Equal(t, "events", listing, []string{"M process_name", "M thread_name", "b build a/blur", "e build a/blur", "X Fill", "X rows", "X rows"})
	rt.Equal(t, "microseconds", []float64{events[5].TS, events[5].Dur}, []float64{1e6, 1765.433})
	rt.Equal(t, "details", events[5].Args, map[string]string{"program": "a/blur", "called by": "two\nlines"})
}
