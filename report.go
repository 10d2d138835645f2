package lockstep

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/lockstep-go/lockstep/backend"
)

// printBytes is the size of one launch's print buffer. A call of println takes
// 16 bytes, and 8 for each operand that is not a string.
const printBytes = 1 << 20

// A report is something that kernels wrote for the host, on its way there.
type report struct {
	at     int64
	host   *allocation
	decode func([]byte)
}

// fetch queues a read of src into host, to be decoded when it has arrived.
// s.mu is held.
func (s *Stream) fetch(host *allocation, src backend.Buffer, decode func([]byte)) error {
	host.usage.note(s)
	s.reports = append(s.reports, report{s.queued, host, decode})
	clear(host.bytes[:host.size]) // reports nothing, should the read fail
	return s.driver.Read(host.bytes[:host.size], src, 0)
}

// suspect notes that k may fault before the next checkpoint. s.mu is held.
func (s *Stream) suspect(k *Kernel) {
	if s.lastSuspect == k.sig || len(k.sig.Sites) == 0 && s.races == nil {
		return
	}
	if s.suspects == nil {
		s.suspects = map[uint32]*backend.Signature{}
	}
	s.suspects[k.id], s.lastSuspect = k.sig, k.sig
}

// deliver decodes the reports that have arrived.
func (s *Stream) deliver() {
	s.delivering.Lock()
	defer s.delivering.Unlock()
	for {
		s.mu.Lock()
		if len(s.reports) == 0 || s.reports[0].at > s.done.Load() {
			s.mu.Unlock()
			return
		}
		r := s.reports[0]
		s.reports = slices.Delete(s.reports, 0, 1)
		s.mu.Unlock()

		r.decode(r.host.bytes[:r.host.size])
		r.host.release()
	}
}

// checkpoint marks the place where the work queued so far has finished and its
// faults are known.
func (s *Stream) checkpoint() (int64, error) {
	if err := s.lock(); err != nil {
		return 0, err
	}
	var host *allocation
	if len(s.suspects) > 0 {
		s.dev.busy.Add(1) // not enter, which would refuse the device's own Close
		defer s.dev.leave()
		s.mu.Unlock() // the pool may need it
		var err error
		if host, err = s.dev.pinned.take(backend.FaultSize, nil); err != nil {
			return 0, err
		}
		if err := s.lock(); err != nil {
			host.release()
			return 0, err
		}
	}
	defer s.mu.Unlock()

	if host != nil || s.exposed {
		s.queued++
	}
	if host != nil {
		at, suspects := s.queued, s.suspects
		s.suspects, s.lastSuspect = nil, nil
		err := s.fetch(host, s.record, func(record []byte) { s.noteFault(at, s.decodeFault(record, suspects)) })
		if err = cmp.Or(err, s.clearRecord()); err != nil {
			return 0, err
		}
	}
	if s.done.Load() == s.queued {
		return s.queued, nil
	}
	_, err := s.markAt(s.queued)
	return s.queued, err
}

var zeroWord = make([]byte, 4)

func (s *Stream) clearRecord() error { return s.driver.Fill(s.record, 0, backend.FaultSize, zeroWord) }

func (s *Stream) takeFault() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	err := s.fault
	s.fault = nil
	return err
}

// A raceFinder is a stream that also reports races, as faults.
type raceFinder interface {
	// TakeRace returns the race that made the launch with the given number
	// fill in the fault record, or nil if that was a plain fault.
	TakeRace(launch uint32) error
}

// decodeFault returns what a fault record describes, or nil.
func (s *Stream) decodeFault(record []byte, suspects map[uint32]*backend.Signature) error {
	le := binary.LittleEndian
	launch := le.Uint32(record[backend.FaultLaunch:])
	if launch == 0 {
		return nil
	}
	if s.races != nil {
		if race := s.races.TakeRace(launch); race != nil {
			return race
		}
	}
	sig := suspects[le.Uint32(record[backend.FaultKernel:])]
	key := ^le.Uint64(record[backend.FaultKey:])
	thread, site := key>>backend.SiteBits, int(key&(1<<backend.SiteBits-1))
	width, height := le.Uint64(record[backend.FaultWidth:]), le.Uint64(record[backend.FaultHeight:])
	if sig == nil || site >= len(sig.Sites) || width == 0 || height == 0 {
		return fmt.Errorf("a kernel without checks wrote out of bounds, over the fault record: %x", record)
	}
	return &FaultError{
		Kernel:   sig.Name,
		Position: sig.Sites[site].Position,
		Cause:    sig.Sites[site].Cause,
		Thread:   [3]int{int(thread % width), int(thread / width % height), int(thread / width / height)},
	}
}

// print writes the text that one launch of a kernel left in its print buffer.
func (d *Device) print(sig *backend.Signature, buffer []byte) {
	text := decodePrints(sig, elements[uint64](buffer))
	if len(text) == 0 {
		return
	}
	d.printing.Lock()
	defer d.printing.Unlock()
	if _, err := d.output.Write(text); err != nil {
		d.log.Warn("writing a kernel's output", "kernel", sig.Name, "error", err)
	}
}

// decodePrints returns the text of a print buffer's records, in thread order.
func decodePrints(sig *backend.Signature, words []uint64) []byte {
	asked, words := words[0], words[1:]
	overflowed := asked > uint64(len(words))

	var records [][]uint64 // the thread, the call and the operands
	for len(words) >= 2 && words[1]-1 < uint64(len(sig.Prints)) {
		n := 2 + len(sig.Prints[words[1]-1].Operands)
		if n > len(words) {
			break
		}
		records, words = append(records, words[:n]), words[n:]
	}
	slices.SortStableFunc(records, func(a, b []uint64) int { return cmp.Compare(a[0], b[0]) })

	var text []byte
	for _, r := range records {
		call := sig.Prints[r[1]-1]
		text = append(text, call.Text[0]...)
		for i, kind := range call.Operands {
			text = append(appendOperand(text, kind, r[2+i]), call.Text[i+1]...)
		}
	}
	if overflowed {
		text = fmt.Appendf(text, "lockstep: output of kernel %s was dropped: it needs %d bytes, and a launch has %d\n",
			sig.Name, 8*(asked+1), printBytes)
	}
	return text
}

func appendOperand(text []byte, kind backend.PrintKind, word uint64) []byte {
	switch kind {
	case backend.PrintInt:
		return strconv.AppendInt(text, int64(word), 10)
	case backend.PrintUint:
		return strconv.AppendUint(text, word, 10)
	case backend.PrintBool:
		return strconv.AppendBool(text, word != 0)
	case backend.PrintFloat32:
		return strconv.AppendFloat(text, float64(math.Float32frombits(uint32(word))), 'g', -1, 32)
	default:
		return strconv.AppendFloat(text, math.Float64frombits(word), 'g', -1, 64)
	}
}
