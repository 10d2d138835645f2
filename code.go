package lockstep

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler"
	"github.com/lockstep-go/lockstep/internal/diskcache"
)

// An Origin says where a program's code came from.
type Origin string

// The origins.
const (
	FromSource Origin = "source"
	FromCache  Origin = "cache"
	FromExport Origin = "export"
)

// code is one program of the driver's.
type code struct {
	program  backend.Program
	language backend.Language
	key      diskcache.Key
	origin   Origin
	usage    usage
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
	if d.cache == nil || !selfContained(src) {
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

// buildCode builds src: from the export's binary alone if there is an export,
// otherwise from the cache or the text.
func (d *Device) buildCode(ctx context.Context, src backend.Source, export *exportedBinary) (*code, error) {
	began := time.Now()
	c := &code{language: src.Language, key: d.keyOf(src)}
	switch {
	case export == nil:
		src.Binary, c.origin = d.cached(src), FromCache
	case export.Key == c.key:
		src.Binary, c.origin = export.Binary, FromExport
	}

	var err error
	if len(src.Binary) > 0 {
		if c.program, err = d.driver.Build(ctx, src); err != nil {
			d.log.Warn("the driver rejected a binary", "program", src.Name, "origin", c.origin, "error", err)
		}
	}
	if len(src.Binary) == 0 || err != nil {
		if export != nil {
			return nil, errNoBinary
		}
		src.Binary, c.origin = nil, FromSource
		if c.program, err = d.driver.Build(ctx, src); err != nil {
			return nil, err
		}
		if key, ok := d.cacheKey(src); ok {
			d.store(key, c)
		}
	}
	d.code.add(c)
	d.log.Debug("built", "program", src.Name, "origin", c.origin, "took", time.Since(began))
	return c, nil
}

// store puts c in the disk cache. Failing to costs only time, on the next run.
func (d *Device) store(key diskcache.Key, c *code) {
	binary, err := c.program.Binary()
	if err == nil {
		err = d.cache.Put(key, binary)
	}
	if err != nil {
		d.log.Warn("a binary was not cached", "error", err)
	}
}

// retire frees c once no queued work needs it. The caller keeps the driver open.
func (d *Device) retire(c *code) error {
	if !c.usage.close() {
		return nil
	}
	d.code.remove(c)
	return d.retired.bury(&c.usage, c.program.Close)
}

// newKernel returns an entry point of c.
func (d *Device) newKernel(c *code, name, symbol string) (*Kernel, error) {
	driver, err := c.program.Kernel(symbol)
	if err != nil {
		return nil, fmt.Errorf("kernel %s: %w", name, err)
	}
	return &Kernel{dev: d, name: name, id: d.kernelIDs.Add(1), code: c, driver: driver, info: driver.Info()}, nil
}

// newGoKernel returns the entry points of c that a Go kernel was compiled to.
func (d *Device) newGoKernel(c *code, compiled *compiler.Kernel) (*Kernel, error) {
	entries := compiled.Entries()
	sig := entries[0].Signature
	k, err := d.newKernel(c, sig.Name, sig.Symbol)
	if err != nil {
		return nil, err
	}
	k.sig = &sig
	for _, v := range entries[1:] {
		driver, err := c.program.Kernel(v.Signature.Symbol)
		if err != nil {
			return nil, fmt.Errorf("kernel %s: %w", sig.Name, err)
		}
		k.variants = append(k.variants, variant{driver, driver.Info(), v})
	}
	return k, nil
}

// refusal says what the device lacks to run a Go kernel exactly, or is nil.
func (d *Device) refusal(sig *backend.Signature) error {
	argBytes := sig.BlockSize + 8
	for _, p := range sig.Params {
		if p.Buffer {
			argBytes += 8
		}
	}
	var why string
	switch lacks := sig.Needs &^ d.info.Has; {
	case d.info.Unfit != "":
		why = d.info.Unfit
	case lacks&backend.Float64 != 0:
		why = "the device has no float64"
	case lacks&backend.Atomic64 != 0:
		why = "the device has no 64-bit atomics"
	case sig.SharedBytes > d.info.MaxSharedBytes:
		why = fmt.Sprintf("it needs %d bytes of shared memory, and the device has %d", sig.SharedBytes, d.info.MaxSharedBytes)
	case argBytes > d.info.MaxArgBytes:
		why = fmt.Sprintf("its arguments take %d bytes, and the device allows %d: pass large values in a buffer", argBytes, d.info.MaxArgBytes)
	default:
		return nil
	}
	return unsupported("%s cannot run kernel %s: %s", d.info.ID, sig.Name, why)
}

// A lowering is some Go kernels, and the source that the device builds for them.
type lowering struct {
	backend.Source
	kernels []*compiler.Kernel
}

func (d *Device) lower(ctx context.Context, name string, kernels []*compiler.Kernel) (*lowering, error) {
	m := &compiler.Module{Kernels: kernels}
	if err := m.AddVariants(ctx, backend.TraitsOf(d.driver, d.info).Variants); err != nil {
		return nil, err
	}
	src, err := d.driver.Lower(m)
	if err != nil {
		return nil, err
	}
	src.Name = name
	return &lowering{src, kernels}, nil
}
