package opengl

import (
	"context"
	"runtime"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/gl"
	"github.com/lockstep-go/lockstep/internal/runtime/bridge"
	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/memory"
	"github.com/lockstep-go/lockstep/internal/runtime/queue"
	"github.com/lockstep-go/lockstep/internal/runtime/transfer"
)

// A Texture is one level of an OpenGL texture, which can be copied to and from a
// device's buffers. In a buffer its texels lie in their own format, in the order of
// glTexImage: row 0 first, with nothing between rows or layers.
type Texture struct {
	o  *object
	gl *gl.Texture
	// pixels is a buffer object of our own that the texels pass through, if the device
	// shares it. OpenGL thus lays them out itself, the same for every driver.
	pixels gl.Buffer
}

const textureKind = "OpenGL texture"

// NewTexture ties a level of the texture of a name, in the current context, to a device.
//
// The target is GL_TEXTURE_2D, GL_TEXTURE_RECTANGLE, GL_TEXTURE_2D_ARRAY, GL_TEXTURE_3D or
// a face of a cube map. The format is R, RG, RGB or RGBA with 8, 16, 16F, 32F, or 8 to 32
// bits of I or UI; or SRGB8, SRGB8_ALPHA8 or RGB10_A2. An unsized one counts as 8.
func NewTexture(dev *lockstep.Device, target, name uint32, level int) (*Texture, error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	o, err := newObject(textureKind, dev)
	if err != nil {
		return nil, err
	}
	t := &Texture{o: o}
	if t.gl, err = o.context.Texture(target, name, level); err != nil {
		return nil, err
	}
	err = o.share(func() (_ gl.Buffer, err error) {
		t.pixels, err = o.context.NewBuffer(t.gl.Bytes())
		return t.pixels, err
	})
	if o.shared == nil && t.pixels.Name != 0 {
		t.pixels.Delete()
	}
	if err != nil {
		return nil, err
	}
	return t, nil
}

func (t *Texture) valid() error {
	if t == nil || t.o == nil {
		return errs.Nil(textureKind)
	}
	return nil
}

// Size returns the level's size in texels. The depth is 1 unless it has layers.
func (t *Texture) Size() (width, height, depth int) {
	if t.valid() != nil {
		return 0, 0, 0
	}
	return int(t.gl.Width), int(t.gl.Height), int(t.gl.Depth)
}

// Shared reports whether the texels stay on the GPU. If not, Read and Write copy through the host.
func (t *Texture) Shared() bool { return t.Fallback() == nil }

// Fallback says why the texture is copied through the host. It is nil if it is shared.
func (t *Texture) Fallback() error {
	if err := t.valid(); err != nil {
		return err
	}
	return t.o.fallback
}

// Read queues a copy of the texture, as the OpenGL commands so far leave it, to dst.
// That must have as many bytes, and may have any element type.
func (t *Texture) Read(s *lockstep.Stream, dst lockstep.AnyBuffer) error {
	h, err := bridge.Handle(s, "an OpenGL texture is read")
	if err != nil {
		return err
	}
	return t.copy(h, dst, queue.Writes, func(dst *memory.View, shared *registration) error {
		if shared == nil {
			return transfer.WriteFunc(h, dst, queue.Writes, func(host []byte) error { return t.gl.Read(gl.Pixels{Host: host}) })
		}
		if err := shared.drain(h); err != nil {
			return err
		}
		if err := t.gl.Read(gl.Pixels{Buffer: t.pixels}); err != nil {
			return err
		}
		return t.withPixels(h, func(pixels *memory.View) queue.Copy { return transfer.Whole(dst, pixels) })
	})
}

// Write copies src, as the work so far on s leaves it, to the texture, for OpenGL's next
// commands. It must have as many bytes, and may have any element type.
//
// Write waits and fails as [Buffer.Release] does. After an error the texture is as it was.
func (t *Texture) Write(ctx context.Context, s *lockstep.Stream, src lockstep.AnyBuffer) error {
	h, err := bridge.Waiting(ctx, s)
	if err != nil {
		return err
	}
	return t.copy(h, src, queue.Reads, func(src *memory.View, shared *registration) error {
		if shared == nil {
			return transfer.ReadFunc(h, src, func(host []byte) error {
				t.gl.Write(gl.Pixels{Host: host})
				return nil
			})
		}
		if err := shared.verify(h, src); err != nil {
			return err
		}
		if err := t.withPixels(h, func(pixels *memory.View) queue.Copy { return transfer.Whole(pixels, src) }); err != nil {
			return err
		}
		t.gl.Write(gl.Pixels{Buffer: t.pixels})
		return nil
	})
}

// copy checks a copy between the texture and b, and has f make it.
func (t *Texture) copy(h queue.Handle, b lockstep.AnyBuffer, mode queue.Mode, f func(*memory.View, *registration) error) error {
	if err := t.valid(); err != nil {
		return err
	}
	return t.o.doOn(h, func() error {
		v := bridge.View(b)
		if err := v.UsableBy(t.o.queues.Heap, mode == queue.Writes); err != nil {
			return err
		}
		if err := t.o.unchanged(t.gl.Check); err != nil {
			return err
		}
		if v.Size() != t.gl.Bytes() {
			return errs.Invalid("a buffer of %d bytes for a texture of %d: %v", v.Size(), t.gl.Bytes(), t.gl.Shape)
		}
		return f(v, t.o.shared)
	})
}

// withPixels gives the device a turn with t.pixels, for one copy.
func (t *Texture) withPixels(h queue.Handle, plan func(pixels *memory.View) queue.Copy) error {
	pixels, err := t.o.shared.acquire(h)
	if err != nil {
		return err
	}
	err = transfer.Copy(h, plan(pixels))
	return errs.Join(err, t.o.shared.release(h, pixels))
}

// Close unties the texture from the device, and leaves it to OpenGL. It needs the
// context to be current. Closing the device and the context frees all that a Texture holds too.
func (t *Texture) Close() error {
	if t.valid() == nil {
		return t.o.close(t.free)
	}
	return nil
}

func (t *Texture) free() error {
	if t.o.shared == nil {
		return nil
	}
	defer t.pixels.Delete()
	return t.o.shared.unregister(nil)
}
