package opengl_test

import (
	"errors"
	"maps"
	"slices"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/gl"
	"github.com/lockstep-go/lockstep/internal/gl/glcheck"
	"github.com/lockstep-go/lockstep/internal/gl/glcontext"
	"github.com/lockstep-go/lockstep/opengl"
)

const (
	texture3D, texture2DArray, textureRectangle = 0x806f, 0x8c1a, 0x84f5
	textureCubeMap, firstFace                   = 0x8513, 0x8515
	r8, rgb8, rgba32ui                          = 0x8229, 0x8051, 0x8d70
)

// exchange checks that t holds want, and then gives it other bytes, which it returns.
func (r *rig) exchange(t *opengl.Texture, want []byte) (written []byte, err error) {
	r.Helper()
	x := must(lockstep.Alloc[byte](r.s, len(want)))
	for _, want := range [][]byte{want, glcheck.Pattern(9, len(want))} {
		if written != nil {
			r.ok(lockstep.Write(r.s, x, want), t.Write(r.Context(), r.s, x), lockstep.Fill(r.s, x, 0))
		}
		if err := t.Read(r.s, x); err != nil {
			return nil, err
		}
		if written = must(lockstep.Download(r.Context(), r.s, x)); !slices.Equal(written, want) {
			r.Errorf("the texture holds %x, want %x", written, want)
		}
	}
	return written, t.Close()
}

func TestFormats(t *testing.T) {
	const width, height = 7, 3
	eachAPI(t, func(r *rig, es bool) {
		for internal, format := range gl.Formats {
			texels := glcheck.Pattern(1, width*height*format.Bytes)
			name := r.gl.NewTexture(internal, width, height, texels)
			if es && r.gl.GetError() != 0 {
				continue // an extension is missing
			}
			written, err := r.exchange(must(opengl.NewTexture(r.dev, glcontext.Texture2D, name, 0)), texels)
			switch {
			case es && errors.Is(err, lockstep.ErrUnsupported) && internal != glcontext.RGBA8 && internal != rgba32ui:
			case err != nil:
				r.Errorf("format %#x: %v", internal, err)
			case !es && !slices.Equal(r.gl.TextureBytes(name, internal, width, height), written):
				r.Errorf("format %#x: OpenGL has other texels", internal)
			}
			r.noGLError()
		}
	})
}

func TestTargets(t *testing.T) {
	eachAPI(t, func(r *rig, es bool) {
		for _, c := range []struct{ bound, target, internal, level, depth uint32 }{
			{glcontext.Texture2D, glcontext.Texture2D, glcontext.RGBA, 0, 1},
			{glcontext.Texture2D, glcontext.Texture2D, glcontext.RGBA8, 2, 1},
			{textureRectangle, textureRectangle, glcontext.RGBA8, 0, 1},
			{textureCubeMap, firstFace + 3, glcontext.RGBA8, 0, 1},
			{texture2DArray, texture2DArray, glcontext.RGBA8, 0, 3},
			{texture3D, texture3D, glcontext.RGBA8, 0, 2},
		} {
			if es && (c.bound == textureRectangle || c.level > 0) {
				continue // it has no rectangles, and renders to no level of an incomplete texture
			}
			var name uint32
			r.gl.GenTextures(1, &name)
			r.gl.BindTexture(c.bound, name)
			texels := glcheck.Pattern(2, int(5*5*4*c.depth))
			define := func(target uint32, texels []byte) {
				r.gl.TexImage2D(target, int32(c.level), c.internal, 5, 5, 0, glcontext.RGBA, glcontext.UnsignedByte, texels)
			}
			for face := uint32(0); c.bound == textureCubeMap && face < 6; face++ {
				define(firstFace+face, make([]byte, len(texels)))
			}
			if c.depth > 1 {
				r.gl.TexImage3D(c.target, 0, c.internal, 5, 5, int32(c.depth), 0, glcontext.RGBA, glcontext.UnsignedByte, texels)
			} else {
				define(c.target, texels)
			}
			texture := must(opengl.NewTexture(r.dev, c.target, name, int(c.level)))
			if width, height, depth := texture.Size(); width != 5 || height != 5 || depth != int(c.depth) {
				r.Errorf("%#x: the size is %d x %d x %d", c, width, height, depth)
			}
			r.ok(failure(r.exchange(texture, texels)))
			r.noGLError()
		}
	})
}

func TestBadTextures(t *testing.T) {
	eachAPI(t, func(r *rig, es bool) {
		open := func(target, name uint32, level int) error {
			return failure(opengl.NewTexture(r.dev, target, name, level))
		}
		depth := r.gl.NewTexture(r8, 1, 1, nil)
		r.gl.TexImage2D(glcontext.Texture2D, 0, 0x81a5, 1, 1, 0, 0x1902, 0x1403, nil) // DEPTH_COMPONENT16
		name := r.gl.NewTexture(glcontext.RGBA8, 2, 2, nil)
		r.refused(open(glcontext.Texture2D, depth, 0), lockstep.ErrUnsupported, "internal format 0x81a5")
		r.refused(open(textureCubeMap, name, 0), lockstep.ErrUnsupported, "face of a cube map")
		r.refused(open(glcontext.Texture2D, 999, 0), lockstep.ErrArgument, "not a texture")
		r.refused(open(glcontext.Texture2D, name, 1), lockstep.ErrArgument, "is empty")
		r.refused(open(glcontext.Texture2D, name, -1), lockstep.ErrArgument, "no level")
		r.refused(open(glcontext.Texture2D, name, 40), lockstep.ErrArgument, "no level")
		r.noGLError()
		if r.refused(open(texture3D, name, 0), lockstep.ErrArgument, "does not have the target"); es {
			r.gl.GetError() // only binding it can tell
		}

		texture := must(opengl.NewTexture(r.dev, glcontext.Texture2D, name, 0))
		twin := must(opengl.NewTexture(r.dev, glcontext.Texture2D, name, 0))
		x := must(lockstep.Alloc[uint32](r.s, 4))
		r.refused(texture.Read(r.s, x.ReadOnly()), lockstep.ErrArgument, "read-only")
		r.refused(texture.Write(r.Context(), r.s, must(x.Slice(0, 3))), lockstep.ErrArgument, "12 bytes for a texture of 16")
		r.gl.TexImage2D(glcontext.Texture2D, 0, glcontext.RGBA8, 4, 1, 0, glcontext.RGBA, glcontext.UnsignedByte, nil)
		r.refused(texture.Write(r.Context(), r.s, x), opengl.ErrChanged, "resized from 2 x 2 x 1")
		r.gl.DeleteTextures(1, &name)
		r.refused(twin.Read(r.s, x), opengl.ErrChanged, "was deleted")
		r.ok(texture.Close(), texture.Close())
		r.refused(texture.Read(r.s, x), lockstep.ErrClosed, "texture")
		r.noGLError()
	})
}

// The caller's state neither changes a result nor is changed.
func TestStateIsKept(t *testing.T) {
	const invalidEnum, width, height = 0x500, 3, 4
	eachAPI(t, func(r *rig, es bool) {
		internal := uint32(0x8236) // R32UI
		if es {
			internal = glcontext.RGBA8
		}
		texels := glcheck.Pattern(1, width*height*4)
		texture, buffer := r.gl.NewTexture(internal, width, height, texels), r.gl.NewBuffer(words(1, 2))

		want := map[uint32]int32{0x0d05: 8, 0x0d02: 9, 0x0d03: 1, 0x0d04: 2, 0x0cf5: 8, 0x0cf2: 7, 0x0cf3: 2, 0x0cf4: 1, 0x806d: 1, 0x806e: 9}
		if !es {
			maps.Copy(want, map[uint32]int32{0x0d00: 1, 0x0cf0: 1, 0x806b: 1, 0x806c: 9})
		}
		want[0x8069] = int32(r.gl.NewTexture(rgb8, 1, 1, nil))
		for name, value := range want {
			if name != 0x8069 {
				r.gl.PixelStorei(name, value)
			}
		}
		for target, binding := range map[uint32]uint32{0x8f36: 0x8f36, 0x8f37: 0x8f37, 0x88eb: 0x88ed, 0x88ec: 0x88ef} {
			want[binding] = int32(r.gl.NewBuffer(words(0)))
			r.gl.BindBuffer(target, uint32(want[binding]))
		}
		var framebuffer uint32
		r.gl.GenFramebuffers(1, &framebuffer)
		r.gl.BindFramebuffer(glcontext.Framebuffer, framebuffer)
		want[0x8caa], want[0x8ca6], want[0x8894] = int32(framebuffer), int32(framebuffer), int32(r.gl.NewBuffer(words(0)))
		r.noGLError()
		r.gl.Enable(0)

		r.ok(failure(r.exchange(must(opengl.NewTexture(r.dev, glcontext.Texture2D, texture, 0)), texels)))
		b := must(opengl.NewBuffer[uint32](r.dev, buffer))
		r.ok(lockstep.Fill(r.s, must(must(b.Acquire(r.s, opengl.ReadWrite)).Slice(0, 1)), 3), b.Release(r.Context(), r.s), b.Close())

		if code := r.gl.GetError(); code != invalidEnum {
			r.Errorf("the pending error is %#x, want %#x", code, invalidEnum)
		}
		for name, value := range want {
			var got int32
			if r.gl.GetIntegerv(name, &got); got != value {
				r.Errorf("the state %#x is %d, and was %d", name, got, value)
			}
		}
		r.holds(buffer, 3, 2)
		r.noGLError()
	})
}
