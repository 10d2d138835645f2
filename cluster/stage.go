package cluster

import (
	"math/bits"
	"sync"

	"github.com/lockstep-go/lockstep"
)

// A stage is host memory that messages pass through.
type stage struct {
	class  stageClass
	bytes  []byte
	pinned *lockstep.HostBuffer[byte] // nil if it is for no device
}

type stageClass struct {
	dev  *lockstep.Device
	size int
}

// A stagePool keeps every stage until the job ends. An MPI library remembers which pages
// it has shown to the network card, and would not notice Go giving them back to the system.
type stagePool struct {
	sync.Mutex
	all  []*stage
	free map[stageClass][]*stage
}

// get returns a stage with at least size bytes. The device may be nil.
func (p *stagePool) get(dev *lockstep.Device, size int) (*stage, error) {
	class := stageClass{dev, 1 << bits.Len(uint(max(size, 4<<10)-1))}
	p.Lock()
	defer p.Unlock()
	if free := p.free[class]; len(free) > 0 {
		p.free[class] = free[:len(free)-1]
		return free[len(free)-1], nil
	}
	s := &stage{class: class}
	if dev == nil {
		s.bytes = make([]byte, class.size)
	} else {
		var err error
		if s.pinned, err = lockstep.AllocHost[byte](dev, class.size); err != nil {
			return nil, err
		}
		s.bytes = s.pinned.Data()
	}
	p.all = append(p.all, s)
	return s, nil
}

func (p *stagePool) put(s *stage) {
	p.Lock()
	defer p.Unlock()
	if p.free == nil {
		p.free = map[stageClass][]*stage{}
	}
	p.free[s.class] = append(p.free[s.class], s)
}

func (p *stagePool) close() {
	p.Lock()
	defer p.Unlock()
	for _, s := range p.all {
		_ = s.pinned.Close() // it cannot fail
	}
}

// stage returns a stage, or nil if the call has failed. It is to be released.
func (k *call) stage(dev *lockstep.Device, size int) (s *stage) {
	if k.OK() {
		var err error
		s, err = k.comm.stages.get(dev, size)
		k.Note(err)
	}
	return s
}

// release lets other calls use a stage. After a failure, MPI may not be done with it.
func (k *call) release(s *stage) {
	if k.OK() {
		k.comm.stages.put(s)
	}
}
