package profile

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"sync"
	"time"
)

// A Timeline is a device's work up to some moment.
type Timeline struct {
	device  string
	spans   []Span
	tracks  int
	dropped int
}

// An event is one of the Trace Event Format, which Perfetto and Chrome open.
type event struct {
	Name     string            `json:"name"`
	Category string            `json:"cat,omitempty"`
	Phase    string            `json:"ph"`
	Start    float64           `json:"ts"`
	Length   float64           `json:"dur,omitempty"`
	Process  int               `json:"pid"`
	Thread   int               `json:"tid"`
	ID       int               `json:"id,omitempty"`
	Args     map[string]string `json:"args,omitempty"`
}

func microseconds(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }

// events shows the device as a process, and each stream as a thread.
func (t Timeline) events(process int) iter.Seq[event] {
	return func(yield func(event) bool) {
		title := t.device
		if t.dropped > 0 {
			title += fmt.Sprintf(", without its last %d pieces of work", t.dropped)
		}
		more := yield(event{Name: "process_name", Phase: "M", Process: process, Args: map[string]string{"name": title}})
		for track := 1; more && track <= t.tracks; track++ {
			name := map[string]string{"name": fmt.Sprint("stream ", track)}
			more = yield(event{Name: "thread_name", Phase: "M", Process: process, Thread: track, Args: name})
		}
		for i := 0; more && i < len(t.spans); i++ {
			e := t.spans[i].event()
			if e.Process = process; e.Thread != buildTrack {
				more = yield(e)
				continue
			}
			// Builds overlap, which only asynchronous events may.
			e.Category, e.Phase, e.ID, e.Name = "build", "b", process*MaxSpans+i, "build "+e.Name
			end := e
			e.Length, end.Length, end.Phase, end.Start, end.Args = 0, 0, "e", e.Start+e.Length, nil
			more = yield(e) && yield(end)
		}
	}
}

func (s *Span) event() event {
	e := event{Name: s.Name, Category: "copy", Phase: "X", Thread: s.Track, Args: map[string]string{}}
	e.Start, e.Length = microseconds(s.Start), microseconds(max(s.Length, 1))
	if s.Entry != nil {
		e.Category, e.Args["program"] = "kernel", s.Entry.Program
	}
	if s.Caller != "" {
		e.Args["called by"] = s.Caller
	}
	if s.FailedPrecondition != "" {
		e.Args["general code"] = s.FailedPrecondition
	}
	return e
}

const traceEnd = "\n]\n"

// Write writes t as a whole trace.
func (t Timeline) Write(w io.Writer) error { return t.write(w, 1) }

// write writes the events of a process, counted from 1, and the end of the trace.
func (t Timeline) write(w io.Writer, process int) error {
	out, separator := bufio.NewWriter(w), ",\n"
	if process == 1 {
		separator = "[\n"
	}
	for e := range t.events(process) {
		text, err := json.Marshal(e)
		if err == nil {
			_, err = fmt.Fprintf(out, "%s%s", separator, text)
		}
		if err != nil {
			return err
		}
		separator = ",\n"
	}
	if _, err := out.WriteString(traceEnd); err != nil {
		return err
	}
	return out.Flush()
}

// saved counts the timelines that this process has put in each file.
var saved = struct {
	sync.Mutex
	count map[string]int
}{count: map[string]int{}}

// Save adds t to the trace in a file. The first of a process replaces what was there.
func (t Timeline) Save(name string) (err error) {
	saved.Lock()
	defer saved.Unlock()
	flags, earlier := os.O_WRONLY, saved.count[name]
	if earlier == 0 {
		flags |= os.O_CREATE | os.O_TRUNC
	}
	f, err := os.OpenFile(name, flags, 0o666)
	if err != nil {
		return err
	}
	if earlier > 0 {
		_, err = f.Seek(-int64(len(traceEnd)), io.SeekEnd)
	}
	if err == nil {
		saved.count[name]++
		err = t.write(f, earlier+1)
	}
	return errors.Join(err, f.Close())
}
