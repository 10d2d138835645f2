package runtimetest

import (
	"bytes"
	"slices"
	"time"

	"github.com/lockstep-go/lockstep/backend"
)

// A Stream is a stream of a [Driver].
type Stream struct {
	backend.Stream
	Events int // how many have been recorded

	dev    *Driver
	paused bool
	aborts int
	work   []func() (done bool)
}

// NewStream returns a *[Stream].
func (d *Driver) NewStream() (backend.Stream, error) {
	s := &Stream{dev: d}
	c := &commands{of: s}
	c.init(d)
	s.Stream = c
	d.update(func() { d.streams = append(d.streams, s) })
	return s, nil
}

// Pause holds back the work that is queued from now on.
func (s *Stream) Pause() { s.dev.update(func() { s.paused = true }) }

// Resume ends a Pause.
func (s *Stream) Resume() { s.dev.update(func() { s.paused = false }) }

// commands is the part of a Stream that the runtime calls.
type commands struct {
	object
	of *Stream
}

func (c *commands) add(work func()) error {
	return c.addTry(func() bool { work(); return true })
}

func (c *commands) addTry(try func() bool) error {
	c.dev.update(func() { c.of.work = append(c.of.work, try) })
	return nil
}

func (*commands) Handle() uintptr { return 1 }

func (c *commands) Write(dst backend.Buffer, offset int, src []byte) error {
	return c.add(func() { copy(bytesOf(dst)[offset:][:len(src)], src) })
}

func (c *commands) Read(dst []byte, src backend.Buffer, offset int) error {
	return c.add(func() { copy(dst, bytesOf(src)[offset:][:len(dst)]) })
}

// Copy goes byte by byte, and so goes wrong if the sides overlap.
func (c *commands) Copy(dst, src backend.Region, width, rows int) error {
	return c.add(func() {
		to, from := bytesOf(dst.Buffer)[dst.Offset:], bytesOf(src.Buffer)[src.Offset:]
		for row := range rows {
			for i := range width {
				to[row*dst.Pitch+i] = from[row*src.Pitch+i]
			}
		}
	})
}

func (c *commands) Fill(dst backend.Buffer, offset, size int, pattern []byte) error {
	if n := len(pattern); n != 1 && n != 2 && n != 4 || offset%n != 0 || size%n != 0 {
		panic("a fill that drivers do not take")
	}
	data := bytes.Repeat(pattern, size/len(pattern))
	return c.Write(dst, offset, data)
}

func (c *commands) Launch(k backend.Kernel, l *backend.Launch) error {
	own := *l
	own.Args = slices.Clone(l.Args)
	for i := range own.Args {
		own.Args[i].Value = bytes.Clone(own.Args[i].Value)
	}
	c.dev.update(func() {
		aborts := c.of.aborts
		c.of.work = append(c.of.work, func() bool {
			if c.of.aborts == aborts {
				k.(*Kernel).Run(&own)
			}
			return true
		})
	})
	return nil
}

func (c *commands) Abort() error {
	c.dev.update(func() { c.of.aborts++ })
	return nil
}

func (c *commands) Record() (backend.Event, error) {
	e := &event{happened: make(chan struct{})}
	e.init(c.dev)
	c.of.Events++
	return e, c.add(func() { close(e.happened) })
}

func (c *commands) Wait(e backend.Event) error { return c.addTry(e.(*event).hasHappened) }

type event struct {
	object
	happened chan struct{}
}

func (e *event) hasHappened() bool {
	select {
	case <-e.happened:
		return true
	default:
		return false
	}
}

func (e *event) Done() (bool, error) {
	e.dev.mu.Lock()
	defer e.dev.mu.Unlock()
	if e.dev.lost {
		return false, backend.ErrDeviceLost
	}
	return e.hasHappened(), nil
}

func (e *event) Wait() error {
	e.dev.Waits.Add(1)
	defer e.dev.Waits.Add(-1)
	<-e.happened
	_, err := e.Done()
	return err
}

func (*event) Since(backend.Event) (time.Duration, error) { return 0, nil }
