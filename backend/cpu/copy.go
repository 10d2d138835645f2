package cpu

import (
	"bytes"
	"time"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/exec"
)

// Copies and fills divide into tasks of at most chunk bytes. One call of copy
// cannot be preempted, so this also bounds how long they hold up the scheduler.
const (
	chunk              = 64 << 10
	bytesPerNanosecond = 16 // about what one core moves
)

func (s *stream) Write(dst backend.Buffer, offset int, src []byte) error {
	s.push(&copying{dst: bytesOf(dst)[offset:], src: src, width: len(src), rows: 1})
	return nil
}

func (s *stream) Read(dst []byte, src backend.Buffer, offset int) error {
	s.push(&copying{dst: dst, src: bytesOf(src)[offset:], width: len(dst), rows: 1})
	return nil
}

func (s *stream) Copy(dst, src backend.Region, width, rows int) error {
	s.push(&copying{bytesOf(dst.Buffer)[dst.Offset:], bytesOf(src.Buffer)[src.Offset:], dst.Pitch, src.Pitch, width, rows})
	return nil
}

func (s *stream) Fill(dst backend.Buffer, offset, size int, pattern []byte) error {
	s.push(&filling{bytesOf(dst)[offset:][:size], bytes.Clone(pattern)})
	return nil
}

type copying struct {
	dst, src           []byte
	dstPitch, srcPitch int
	width, rows        int
}

func (c *copying) execute(workers *workerPool) {
	workers.run(c, c.rows*chunks(c.width), time.Duration(c.rows*c.width/bytesPerNanosecond))
}

func (c *copying) run(lo, hi int) exec.Fault {
	perRow := chunks(c.width)
	for task := lo; task < hi; task++ {
		row, from := task/perRow, task%perRow*chunk
		to := min(from+chunk, c.width)
		copy(c.dst[row*c.dstPitch:][from:to], c.src[row*c.srcPitch:][from:to])
	}
	return exec.NoFault
}

type filling struct {
	dst, pattern []byte
}

func (f *filling) execute(workers *workerPool) {
	workers.run(f, chunks(len(f.dst)), time.Duration(len(f.dst)/bytesPerNanosecond))
}

func (f *filling) run(lo, hi int) exec.Fault {
	for task := lo; task < hi; task++ {
		part := f.dst[task*chunk : min((task+1)*chunk, len(f.dst))]
		for n := copy(part, f.pattern); n < len(part); n *= 2 {
			copy(part[n:], part[:n])
		}
	}
	return exec.NoFault
}

func chunks(size int) int { return (size + chunk - 1) / chunk }
