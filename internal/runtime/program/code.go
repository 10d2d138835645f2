package program

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"sync"
	"time"
	"weak"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/diskcache"
	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/export"
	"github.com/lockstep-go/lockstep/internal/runtime/launch"
	"github.com/lockstep-go/lockstep/internal/runtime/recipe"
)

// An Origin says where code came from, as lockstep.Origin does.
type Origin string

// The origins.
const (
	FromSource Origin = "source"
	FromCache  Origin = "cache"
	FromExport Origin = "export"
)

// An artifact is one program of the driver's.
type artifact struct {
	backend.Program
	key    diskcache.Key
	origin Origin
}

// code holds the artifacts of some kernels, which are freed together.
type code struct {
	launch.Code
	dev *Device

	mu        sync.Mutex
	artifacts []*artifact
	freed     bool
}

// add makes a a part of c. If c has been freed, so is a.
func (c *code) add(a *artifact) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.freed {
		return errs.Join(errs.Closed("program"), a.Close())
	}
	c.artifacts = append(c.artifacts, a)
	return nil
}

// release gives c's artifacts back to the driver. No queued work needs them.
func (c *code) release() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	var failures []error
	for _, a := range c.artifacts {
		failures = append(failures, a.Close())
	}
	c.artifacts, c.freed = nil, true
	return errs.Join(failures...)
}

// keyOf returns the digest of all that the binary of src depends on. For Go
// kernels that is the generated text, so no change to a helper, a constant or
// the compiler can be missed.
func (d *Device) keyOf(src backend.Source) diskcache.Key {
	h := sha256.New()
	fmt.Fprintf(h, "%d %q %q %q %q\n%s", backend.Convention, d.info.BinaryFormat, src.Language, src.Options, src.Headers, src.Text)
	return diskcache.Key(h.Sum(nil))
}

// cacheKey returns the key of src in the disk cache, if it belongs there.
func (d *Device) cacheKey(src backend.Source) (diskcache.Key, bool) {
	if d.cache == nil || !recipe.SelfContained(src) {
		return diskcache.Key{}, false
	}
	key := d.keyOf(src)
	return sha256.Sum256(append(key[:], d.driver.Compiler(src.Language)...)), true
}

// cached returns the binary that the disk cache has for src, or nil.
func (d *Device) cached(src backend.Source) []byte {
	if key, ok := d.cacheKey(src); ok {
		return d.cache.Get(key)
	}
	return nil
}

// errNoBinary means that an export has no binary that the device takes.
var errNoBinary = errors.New("no binary for this device")

// buildArtifact builds src: from an export's binary alone if there is one,
// otherwise from the cache or the text.
func (d *Device) buildArtifact(ctx context.Context, src backend.Source, exported *export.Binary) (*artifact, error) {
	began := time.Now()
	a := &artifact{key: d.keyOf(src)}
	switch {
	case exported == nil:
		src.Binary, a.origin = d.cached(src), FromCache
	case exported.Key == a.key:
		src.Binary, a.origin = exported.Code, FromExport
	}

	var err error
	if len(src.Binary) > 0 {
		if a.Program, err = d.driver.Build(ctx, src); err != nil {
			d.kernels.Log.Warn("the driver rejected a binary", "program", src.Name, "origin", a.origin, "error", err)
		}
	}
	if len(src.Binary) == 0 || err != nil {
		if exported != nil {
			return nil, errNoBinary
		}
		src.Binary, a.origin = nil, FromSource
		if a.Program, err = d.driver.Build(ctx, src); err != nil {
			return nil, err
		}
	}
	d.kernels.Log.Debug("built", "program", src.Name, "origin", a.origin, "took", time.Since(began))
	return a, nil
}

// store puts what was built from the text of src in the disk cache. Failing to costs
// only time, on the next run.
func (d *Device) store(src backend.Source, a *artifact) {
	if a.origin != FromSource {
		return
	}
	key, ok := d.cacheKey(src)
	if !ok {
		return
	}
	binary, err := a.Binary()
	if err == nil {
		err = d.cache.Put(key, binary)
	}
	if err != nil {
		d.kernels.Log.Warn("a binary was not cached", "error", err)
	}
}

// free frees c once no queued work needs it. The caller keeps the driver open.
func (d *Device) free(c *code) error {
	if !c.Usage.Close() {
		return nil
	}
	d.code.Remove(c)
	return d.timelines.Free(&c.Usage, c.release)
}

// freeForgotten is free for code whose kernel has been collected. A strong pointer
// would lead, through the device, back to the kernel.
func freeForgotten(p weak.Pointer[code]) {
	if c := p.Value(); c != nil && c.dev.gate.Enter() == nil {
		defer c.dev.gate.Leave()
		c.dev.timelines.WarnFreeing(c.dev.free(c))
	}
}
