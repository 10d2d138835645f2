// Package queue takes work to a device's streams, and brings back what became of it.
//
// All work is a [Command], and reaches the driver through [Handle.Submit]. That
// checks it, holds the caller back if the device is far behind, and notes it in the
// stream's journal. A checkpoint ends a segment of the journal and sends for its
// fault records. When the segment has run it is retired: faults are decoded, errors
// follow the data, and printed text is written. Waits return what retiring found.
//
// Of this module, it imports backend, and the runtime's errs, lifetime, timeline,
// memory, poison, ordering, profile, report and reuse.
package queue

import (
	"cmp"
	"context"
	"io"
	"sync"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/lifetime"
	"github.com/lockstep-go/lockstep/internal/runtime/memory"
	"github.com/lockstep-go/lockstep/internal/runtime/ordering"
	"github.com/lockstep-go/lockstep/internal/runtime/poison"
	"github.com/lockstep-go/lockstep/internal/runtime/profile"
	"github.com/lockstep-go/lockstep/internal/runtime/report"
	"github.com/lockstep-go/lockstep/internal/runtime/timeline"
)

// All devices share one ledger, since events carry errors from one to another.
var ledger poison.Ledger

// A Device is what the queues of one open device share.
type Device struct {
	ID        string
	Driver    backend.Device
	Timelines *timeline.Device
	Heap      *memory.Heap
	InHost    bool         // the driver is a [backend.HostDevice]
	Profile   *profile.Log // nil unless the device is profiled

	depth    int64 // how far the caller may run ahead, in numbers of a timeline
	newFault func(report.Fault) error
	checker  ordering.Checker
	queues   lifetime.Set[*Queue]
	events   lifetime.Set[*Event]
	graphs   lifetime.Set[*Graph]
	owned    lifetime.Set[io.Closer]
	origin   reading // of the device's clock, when a profile began
}

// A Config is what a [Device] is made from.
type Config struct {
	Driver      backend.Device
	Info        backend.DeviceInfo
	Timelines   *timeline.Device
	MemoryLimit int                      // or zero
	Profile     *profile.Log             // or nil
	NewFault    func(report.Fault) error // makes the error that users see
}

// defaultDepth keeps queues and staging memory bounded however seldom the caller waits.
const defaultDepth = 1280

// NewDevice returns a device with no queues.
func NewDevice(c Config) *Device {
	_, inHost := c.Driver.(backend.HostDevice)
	return &Device{
		ID: c.Info.ID, Driver: c.Driver, Timelines: c.Timelines, InHost: inHost, Profile: c.Profile, newFault: c.NewFault,
		Heap:  memory.NewHeap(c.Driver, c.Info, c.Timelines, c.MemoryLimit),
		depth: int64(cmp.Or(backend.TraitsOf(c.Driver, c.Info).QueueDepth, defaultDepth)),
	}
}

// Reaches reports whether the driver of d can use the events and the memory of other.
func (d *Device) Reaches(other *Device) bool {
	peer, ok := d.Driver.(backend.Peer)
	return ok && peer.Reaches(other.Driver)
}

// Close closes the queues and events of a device whose gate is shut. It returns
// the errors that the user would otherwise miss.
func (d *Device) Close() error {
	queues := d.queues.Seal()
	for _, q := range queues {
		if q.line.Abandoned() {
			for _, q := range queues { // all, since that one may be waiting for another
				q.tryAbort()
			}
			break
		}
	}
	var failures []error
	for _, q := range queues {
		failures = append(failures, q.close())
	}
	for _, e := range d.events.Seal() {
		e.Close()
	}
	return errs.Join(failures...)
}

// Free frees what is left once the device is closed and its last user has gone.
func (d *Device) Free() error {
	failures := []error{d.Timelines.FreeUnused(), d.origin.close()}
	for _, c := range d.owned.Seal() {
		failures = append(failures, c.Close())
	}
	for _, g := range d.graphs.Seal() {
		failures = append(failures, g.driver.Close())
	}
	return errs.Join(append(failures, d.Heap.Close())...)
}

// A Queue is a driver's stream, and what is known of its work.
type Queue struct {
	dev      *Device
	driver   backend.Stream
	commands backend.Commands   // driver, converted once
	races    backend.RaceFinder // driver, if it is one
	line     *timeline.Timeline

	// Protected by line's lock.
	journal
	records     faultRecords
	launches    uint64                       // how many the driver has been given
	exposed     bool                         // foreign code may queue work too
	initialised int64                        // the last work that initialises a buffer, if no fence follows it yet
	after       map[*timeline.Timeline]int64 // the work of other streams that this one has waited for

	retiring sync.Mutex     // keeps segments in order
	lost     error          // why no more can be retired; protected by retiring
	notices  poison.Notices // protected by the ledger
	spoilt   int64          // the last work to leave bad data where the user can read it; protected by the ledger
	order    ordering.Stream
	track    int     // in a profile
	clock    reading // the last that a profile has; protected by retiring

	aborting sync.Mutex // protects what follows, and keeps driver open during Abort
	aborts   []abort    // of work that is not retired
	freed    bool

	closing sync.Once
}

// NewQueue returns a queue on a new stream.
func (d *Device) NewQueue() (*Queue, error) { return d.newQueue(d.Driver.NewStream, false) }

// AdoptQueue returns a queue on a stream of the user's.
func (d *Device) AdoptQueue(handle uintptr) (*Queue, error) {
	return d.newQueue(func() (backend.Stream, error) { return d.Driver.AdoptStream(handle) }, true)
}

func (d *Device) newQueue(create func() (backend.Stream, error), foreign bool) (*Queue, error) {
	if err := d.Timelines.Gate.Enter(); err != nil {
		return nil, err
	}
	defer d.Timelines.Gate.Leave()
	driver, err := create()
	if err != nil {
		return nil, err
	}
	q := &Queue{dev: d, driver: driver, commands: driver, exposed: foreign, after: map[*timeline.Timeline]int64{}}
	if err = q.joinProfile(); err == nil {
		err = q.records.open(d.Driver, int(d.depth))
	}
	if err != nil {
		return nil, errs.Join(err, driver.Close())
	}
	q.races, _ = driver.(backend.RaceFinder)
	q.line, q.last = d.Timelines.New(driver), new(checkpoint)
	if !d.queues.Add(q) {
		return nil, errs.Join(errs.Closed("device"), q.close())
	}
	return q, nil
}

// Device returns the device that q belongs to.
func (q *Queue) Device() *Device { return q.dev }

// Expose returns the driver's handle, or zero once q is closed. Waits then cover
// the work that others queue on it.
func (q *Queue) Expose() uintptr {
	if q.line.LockOpen() != nil {
		return 0
	}
	defer q.line.Unlock()
	q.exposed = true
	return q.driver.Handle()
}

// Close waits for the queued work, but aborts it if a wait for it was cancelled.
// It returns the errors that the user would otherwise miss.
func (q *Queue) Close() error {
	if q.line.Abandoned() {
		q.tryAbort()
	}
	return q.close()
}

func (q *Queue) close() (err error) {
	q.closing.Do(func() {
		q.line.Lock()
		q.line.Issue(1)
		last, lost := q.checkpoint()
		q.line.Close()
		q.line.Unlock()

		if lost == nil {
			lost = q.retireUpTo(context.Background(), last.at)
		}
		if lost != nil {
			q.discard(lost)
		} else {
			err = q.unreported(last)
		}

		q.aborting.Lock()
		q.freed = true
		q.aborting.Unlock()
		err = errs.Join(lost, err, q.clock.close(), q.records.close(), q.driver.Close())
		q.dev.queues.Remove(q)
	})
	return err
}

// FindsRaces reports whether the queue's driver is a [backend.RaceFinder].
func (q *Queue) FindsRaces() bool { return q.races != nil }
