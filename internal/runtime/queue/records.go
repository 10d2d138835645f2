package queue

import (
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/runtime/errs"
)

// faultRecords is a ring of fault records, and its copy on the host. Each launch
// that can fault has one until it is retired, so no fault hides another.
type faultRecords struct {
	device backend.Buffer
	host   backend.HostBuffer
	size   int

	// These count the records ever taken, so each names a place in the ring.
	taken, fetched int
	dirty          interval // of records to be zeroed before their next use
}

// An interval is the numbers from lo to hi-1.
type interval struct{ lo, hi int }

func (r *faultRecords) open(d backend.Device, size int) (err error) {
	if r.device, err = d.Alloc(size * backend.FaultSize); err != nil {
		return err
	}
	if r.host, err = d.AllocHost(size * backend.FaultSize); err != nil {
		return errs.Join(err, r.device.Close())
	}
	r.size, r.dirty = size, interval{0, size}
	return nil
}

func (r *faultRecords) close() error { return errs.Join(r.device.Close(), r.host.Close()) }

var zeroWord = make([]byte, 4)

// take returns the index of a record that will be zero when s gets that far.
func (r *faultRecords) take(s backend.Stream) (int, error) {
	if r.dirty.lo < r.dirty.hi {
		err := r.each(r.dirty, func(offset, size int) error { return s.Fill(r.device, offset, size, zeroWord) })
		if err != nil {
			return 0, err
		}
		r.dirty = interval{}
	}
	r.taken++
	return (r.taken - 1) % r.size, nil
}

// fetch queues a read of the records that were taken since the last, and returns them.
func (r *faultRecords) fetch(s backend.Stream) (interval, error) {
	records := interval{r.fetched, r.taken}
	err := r.each(records, func(offset, size int) error { return s.Read(r.host.Bytes()[offset:][:size], r.device, offset) })
	if err == nil {
		r.fetched = r.taken
	}
	return records, err
}

// get returns a record that has arrived.
func (r *faultRecords) get(index int) []byte {
	return r.host.Bytes()[index*backend.FaultSize:][:backend.FaultSize]
}

// markDirty notes that a fault has written to some of the records that were just retired.
func (r *faultRecords) markDirty(records interval) {
	if r.dirty.lo == r.dirty.hi {
		r.dirty.lo = records.lo
	}
	// A graph has its own records, so it can fault while all of a new stream's are still dirty.
	r.dirty.hi = max(r.dirty.hi, records.hi)
}

// each calls f for the one or two ranges of bytes that hold some records.
func (r *faultRecords) each(records interval, f func(offset, size int) error) error {
	for lo := records.lo; lo < records.hi; {
		n := min(records.hi-lo, r.size-lo%r.size)
		if err := f(lo%r.size*backend.FaultSize, n*backend.FaultSize); err != nil {
			return err
		}
		lo += n
	}
	return nil
}
