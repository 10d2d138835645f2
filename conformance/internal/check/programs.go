package check

import (
	"errors"
	"sync"

	"github.com/lockstep-go/lockstep"
)

// Programs holds the programs that cases have built on one device, by name. The
// zero value is empty. It is safe for concurrent use.
type Programs struct {
	mu     sync.Mutex
	builds map[string]func() (*lockstep.Program, error)
}

// get returns the named program, which only the first caller builds.
func (p *Programs) get(name string, build func() (*lockstep.Program, error)) (*lockstep.Program, error) {
	p.mu.Lock()
	if p.builds == nil {
		p.builds = map[string]func() (*lockstep.Program, error){}
	}
	if p.builds[name] == nil {
		p.builds[name] = sync.OnceValues(build)
	}
	once := p.builds[name]
	p.mu.Unlock()
	return once()
}

// Close frees the programs, once no case is running.
func (p *Programs) Close() error {
	var errs []error
	for _, build := range p.builds {
		if program, err := build(); err == nil {
			errs = append(errs, program.Close())
		}
	}
	return errors.Join(errs...)
}
