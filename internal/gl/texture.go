package gl

import (
	"fmt"
	"math/bits"
	"runtime"
	"unsafe"

	"github.com/lockstep-go/lockstep/internal/runtime/errs"
)

// A textureKind is what the textures of one target have in common.
type textureKind struct {
	bindingPoint
	maxSize uint32 // the name of the limit on a side, or zero if there are no mipmaps
	layered bool
}

// kindOf returns the kind for a target of glTexImage2D or glTexImage3D.
func (c *Context) kindOf(target uint32) (textureKind, bool) {
	const maxTextureSize, max3DTextureSize, maxCubeMapTextureSize = 0x0d33, 0x8073, 0x851c
	switch {
	case target == 0x0de1: // GL_TEXTURE_2D
		return textureKind{bindingPoint{target, 0x8069}, maxTextureSize, false}, true
	case target == 0x84f5 && !c.es: // GL_TEXTURE_RECTANGLE
		return textureKind{bindingPoint{target, 0x84f6}, 0, false}, true
	case 0x8515 <= target && target <= 0x851a: // the faces of GL_TEXTURE_CUBE_MAP
		return textureKind{bindingPoint{0x8513, 0x8514}, maxCubeMapTextureSize, false}, true
	case target == 0x8c1a: // GL_TEXTURE_2D_ARRAY
		return textureKind{bindingPoint{target, 0x8c1d}, maxTextureSize, true}, true
	case target == 0x806f: // GL_TEXTURE_3D
		return textureKind{bindingPoint{target, 0x806a}, max3DTextureSize, true}, true
	}
	return textureKind{}, false
}

// A Texture is one level of a texture, with the shape that it had when it was looked up.
type Texture struct {
	Shape
	c            *Context
	kind         textureKind
	target, name uint32
	level        int32
	format       Format
}

// A Shape is the size and the internal format of a level.
type Shape struct {
	Width, Height, Depth int32
	internalFormat       int32
}

func (s Shape) String() string {
	return fmt.Sprintf("%d x %d x %d texels of format %#x", s.Width, s.Height, s.Depth, s.internalFormat)
}

// Texture looks up a level of one of the caller's textures.
func (c *Context) Texture(target, name uint32, level int) (*Texture, error) {
	if !c.atLeast(32, 31) || c.GetTexLevelParameteriv == nil {
		return nil, errs.Unsupported("textures need OpenGL ES 3.1, before which their sizes cannot be asked for")
	}
	kind, ok := c.kindOf(target)
	if !ok {
		return nil, errs.Unsupported("the target %#x is not that of a 2D, rectangle, 2D array or 3D texture, or a face of a cube map", target)
	}
	if !c.IsTexture(name) {
		return nil, errs.Invalid("%d is not a texture of the current OpenGL context, or has never been bound", name)
	}
	levels := 1
	if kind.maxSize != 0 {
		levels = bits.Len32(uint32(c.integer(kind.maxSize)))
	}
	if level < 0 || level >= levels {
		return nil, errs.Invalid("texture %d has no level %d", name, level)
	}
	t := &Texture{c: c, kind: kind, target: target, name: name, level: int32(level)}
	restore, ok := t.bindIfOfKind()
	if !ok {
		return nil, errs.Invalid("texture %d does not have the target %#x", name, target)
	}
	defer restore()
	if t.Shape = t.shape(); t.Width == 0 || t.Height == 0 || t.Depth == 0 {
		return nil, errs.Invalid("level %d of texture %d is empty: give it storage with glTexImage or glTexStorage", level, name)
	}
	internal := uint32(t.internalFormat)
	if t.format, ok = Formats[internal]; !ok && t.parameter(textureRedSize) == 8 {
		t.format, ok = unsizedFormats[internal]
	}
	if !ok {
		return nil, errs.Unsupported("texture %d has the internal format %#x: use one such as GL_RGBA8, GL_R32F or GL_RG16UI", name, internal)
	}
	return t, nil
}

// Bytes returns the size of the level.
func (t *Texture) Bytes() int { return int(t.Width) * int(t.Height) * int(t.Depth) * t.format.Bytes }

func (t *Texture) bind() (restore func()) {
	return t.c.bind(t.c.BindTexture, t.kind.bindingPoint, t.name)
}

// bindIfOfKind is bind for a texture that may have another target. Without direct state
// access only trying can tell, and a failure raises GL_INVALID_OPERATION.
func (t *Texture) bindIfOfKind() (restore func(), ok bool) {
	c := t.c
	if c.GetTextureParameteriv != nil && (c.atLeast(45, never) || c.extensions["GL_ARB_direct_state_access"]) {
		var target int32
		if c.GetTextureParameteriv(t.name, textureTarget, &target); target != 0 && uint32(target) != t.kind.target {
			return nil, false
		}
	}
	restore = t.bind()
	return restore, uint32(c.integer(t.kind.binding)) == t.name
}

// parameter asks about the level, whose texture is bound.
func (t *Texture) parameter(name uint32) (value int32) {
	t.c.GetTexLevelParameteriv(t.target, t.level, name, &value)
	return value
}

func (t *Texture) shape() Shape {
	s := Shape{t.parameter(textureWidth), t.parameter(textureHeight), 1, t.parameter(textureInternalFormat)}
	if t.kind.layered {
		s.Depth = t.parameter(textureDepth)
	}
	return s
}

// Check checks that t is still what it was.
func (t *Texture) Check() error {
	if t.c.IsTexture(t.name) {
		if restore, ok := t.bindIfOfKind(); ok {
			defer restore()
			if now := t.shape(); now != t.Shape {
				return fmt.Errorf("%w: texture %d was resized from %v to %v", ErrChanged, t.name, t.Shape, now)
			}
			return nil
		}
	}
	return fmt.Errorf("%w: texture %d was deleted", ErrChanged, t.name)
}

// Pixels are the other side of a transfer: the host's memory, or else a buffer object.
// They are as long as the level.
type Pixels struct {
	Host   []byte
	Buffer Buffer
}

// transfer calls f with what OpenGL takes for the start of p.
func (t *Texture) transfer(store pixelStore, p Pixels, f func(start uintptr)) {
	var pinner runtime.Pinner
	defer pinner.Unpin()
	var start uintptr
	if p.Host != nil {
		pinner.Pin(&p.Host[0])
		start = uintptr(unsafe.Pointer(&p.Host[0]))
	}
	t.c.ShowShaderWrites()
	defer t.c.packTightly(store, p.Buffer.Name)()
	defer t.bind()()
	f(start)
}

// Write copies src to t.
func (t *Texture) Write(src Pixels) {
	c, f := t.c, t.format
	t.transfer(c.unpacking(), src, func(start uintptr) {
		if t.kind.layered {
			c.TexSubImage3D(t.target, t.level, 0, 0, 0, t.Width, t.Height, t.Depth, f.Channels, f.Type, start)
		} else {
			c.TexSubImage2D(t.target, t.level, 0, 0, t.Width, t.Height, f.Channels, f.Type, start)
		}
	})
}

// Read copies t to dst.
func (t *Texture) Read(dst Pixels) (err error) {
	c := t.c
	t.transfer(c.packing(), dst, func(start uintptr) {
		if c.es {
			err = t.readAsFramebuffer(start)
		} else {
			c.GetTexImage(t.target, t.level, t.format.Channels, t.format.Type, start)
		}
	})
	return err
}

// readAsFramebuffer stands in for glGetTexImage, which OpenGL ES lacks.
func (t *Texture) readAsFramebuffer(start uintptr) error {
	c, f := t.c, t.format
	var framebuffer uint32
	c.GenFramebuffers(1, &framebuffer)
	defer c.DeleteFramebuffers(1, &framebuffer)
	defer c.bind(c.BindFramebuffer, bindingPoint{readFramebuffer, readFramebufferBinding}, framebuffer)()
	for layer := range t.Depth {
		if t.kind.layered {
			c.FramebufferTextureLayer(readFramebuffer, colorAttachment0, t.name, t.level, layer)
		} else {
			c.FramebufferTexture2D(readFramebuffer, colorAttachment0, t.target, t.name, t.level)
		}
		if c.CheckFramebufferStatus(readFramebuffer) != framebufferComplete {
			return errs.Unsupported("OpenGL ES reads only what it can render to, and cannot render to level %d of texture %d, with %v", t.level, t.name, t.Shape)
		}
		preferred := Format{uint32(c.integer(implementationColorReadFormat)), uint32(c.integer(implementationColorReadType)), f.Bytes}
		if f != preferred && !f.alwaysReadable() {
			return errs.Unsupported("this OpenGL ES cannot read the format %#x without converting it", t.internalFormat)
		}
		c.ReadPixels(0, 0, t.Width, t.Height, f.Channels, f.Type, start+uintptr(t.Bytes()/int(t.Depth)*int(layer)))
	}
	return nil
}
