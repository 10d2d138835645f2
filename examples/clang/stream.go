package clang

import (
	"time"

	"github.com/lockstep-go/lockstep/backend"
)

// A stream does its work at once, which is the simplest way to do it in order.
type stream struct{ dev *device }

func (d *device) NewStream() (backend.Stream, error)        { return &stream{d}, nil }
func (*device) AdoptStream(uintptr) (backend.Stream, error) { return nil, lacks("foreign streams") }

func (*stream) Write(dst backend.Buffer, offset int, src []byte) error {
	copy(bytesOf(dst)[offset:], src)
	return nil
}

func (*stream) Read(dst []byte, src backend.Buffer, offset int) error {
	copy(dst, bytesOf(src)[offset:])
	return nil
}

func (*stream) Copy(dst, src backend.Region, width, rows int) error {
	for row := range rows {
		copy(bytesOf(dst.Buffer)[dst.Offset+row*dst.Pitch:][:width], bytesOf(src.Buffer)[src.Offset+row*src.Pitch:])
	}
	return nil
}

func (*stream) Fill(dst backend.Buffer, offset, size int, pattern []byte) error {
	part := bytesOf(dst)[offset:][:size]
	for done := copy(part, pattern); done < size; {
		done += copy(part[done:], part[:done])
	}
	return nil
}

func (s *stream) Launch(k backend.Kernel, l *backend.Launch) error {
	s.dev.running.Lock()
	defer s.dev.running.Unlock()
	return k.(*kernel).run(l)
}

func (*stream) Record() (backend.Event, error) { return &event{time.Now()}, nil }
func (*stream) Wait(backend.Event) error       { return nil }
func (*stream) Abort() error                   { return lacks("way to stop a kernel") }
func (*stream) Handle() uintptr                { return 0 }
func (*stream) Close() error                   { return nil }

// An event has always happened.
type event struct{ at time.Time }

func (e *event) Since(start backend.Event) (time.Duration, error) {
	return e.at.Sub(start.(*event).at), nil
}

func (*event) Done() (bool, error) { return true, nil }
func (*event) Wait() error         { return nil }
func (*event) Close() error        { return nil }
