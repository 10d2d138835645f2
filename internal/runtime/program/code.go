package program

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"
	"weak"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/diskcache"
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

// code is one program of the driver's.
type code struct {
	launch.Code
	dev    *Device
	key    diskcache.Key
	origin Origin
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

// buildCode builds src: from an export's binary alone if there is one, otherwise
// from the cache or the text.
func (d *Device) buildCode(ctx context.Context, src backend.Source, exported *export.Binary) (*code, error) {
	began := time.Now()
	c := &code{Code: launch.Code{Language: src.Language}, dev: d, key: d.keyOf(src)}
	switch {
	case exported == nil:
		src.Binary, c.origin = d.cached(src), FromCache
	case exported.Key == c.key:
		src.Binary, c.origin = exported.Code, FromExport
	}

	var err error
	if len(src.Binary) > 0 {
		if c.Program, err = d.driver.Build(ctx, src); err != nil {
			d.kernels.Log.Warn("the driver rejected a binary", "program", src.Name, "origin", c.origin, "error", err)
		}
	}
	if len(src.Binary) == 0 || err != nil {
		if exported != nil {
			return nil, errNoBinary
		}
		src.Binary, c.origin = nil, FromSource
		if c.Program, err = d.driver.Build(ctx, src); err != nil {
			return nil, err
		}
		if key, ok := d.cacheKey(src); ok {
			d.store(key, c)
		}
	}
	d.code.Add(c)
	d.kernels.Log.Debug("built", "program", src.Name, "origin", c.origin, "took", time.Since(began))
	return c, nil
}

// store puts c in the disk cache. Failing to costs only time, on the next run.
func (d *Device) store(key diskcache.Key, c *code) {
	binary, err := c.Program.Binary()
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
	return d.timelines.Free(&c.Usage, c.Program.Close)
}

// freeForgotten is free for code whose kernel has been collected. A strong pointer
// would lead, through the device, back to the kernel.
func freeForgotten(p weak.Pointer[code]) {
	if c := p.Value(); c != nil && c.dev.gate.Enter() == nil {
		defer c.dev.gate.Leave()
		c.dev.timelines.WarnFreeing(c.dev.free(c))
	}
}
