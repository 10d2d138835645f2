// Package glcontext makes OpenGL contexts and calls OpenGL, without cgo, for this
// repository's examples, checks and benchmarks. It stands where a user's program has
// GLFW and go-gl.
//
// Making a context locks the goroutine to its thread, until the context is closed.
//
// Of this module, the package imports only internal/gl and ffi.
package glcontext

import (
	"unsafe"

	"github.com/lockstep-go/lockstep/internal/gl"
)

// From glcorearb.h, without GL_.
const (
	Points         = 0
	One            = 1
	Blend          = 0x0be2
	ColorBufferBit = 0x4000
	UnsignedByte   = 0x1401
	Float          = 0x1406
	RGBA           = 0x1908
	RGBA8          = 0x8058
	Renderer       = 0x1f01

	ArrayBuffer       = 0x8892
	PixelPackBuffer   = 0x88eb
	PixelUnpackBuffer = 0x88ec
	DynamicDraw       = 0x88e8
	Texture2D         = 0x0de1
	PackAlignment     = 0x0d05
	UnpackAlignment   = 0x0cf5
	Framebuffer       = 0x8d40
	ColorAttachment0  = 0x8ce0
	VertexShader      = 0x8b31
	FragmentShader    = 0x8b30
	LinkStatus        = 0x8b82
)

// Functions are those of one context. OpenGL ES lacks the optional ones.
type Functions struct {
	GetError    func() uint32
	GetString   func(name uint32) string
	GetIntegerv func(name uint32, value *int32)
	Enable      func(capability uint32)
	Finish      func()

	GenBuffers     func(n int32, buffers *uint32)
	DeleteBuffers  func(n int32, buffers *uint32)
	IsBuffer       func(buffer uint32) bool
	BindBuffer     func(target, buffer uint32)
	BufferData     func(target uint32, size int, data []byte, usage uint32)
	BufferSubData  func(target uint32, offset, size int, data []byte)
	BufferStorage  func(target uint32, size int, data []byte, flags uint32) `gl:"optional"`
	MapBufferRange func(target uint32, offset, size int, access uint32) *byte
	UnmapBuffer    func(target uint32) bool

	GenTextures    func(n int32, textures *uint32)
	DeleteTextures func(n int32, textures *uint32)
	BindTexture    func(target, texture uint32)
	PixelStorei    func(name uint32, value int32)
	TexImage2D     func(target uint32, level int32, internal uint32, width, height, border int32, format, typ uint32, pixels []byte)
	TexImage3D     func(target uint32, level int32, internal uint32, width, height, depth, border int32, format, typ uint32, pixels []byte)
	TexSubImage2D  func(target uint32, level, x, y, width, height int32, format, typ uint32, pixels []byte)
	GetTexImage    func(target uint32, level int32, format, typ uint32, pixels []byte) `gl:"optional"`

	GenFramebuffers      func(n int32, framebuffers *uint32)
	BindFramebuffer      func(target, framebuffer uint32)
	FramebufferTexture2D func(target, attachment, textureTarget, texture uint32, level int32)
	ReadPixels           func(x, y, width, height int32, format, typ uint32, pixels []byte)

	CreateShader       func(kind uint32) uint32
	ShaderSource       func(shader uint32, n int32, texts **byte, lengths *int32)
	CompileShader      func(shader uint32)
	CreateProgram      func() uint32
	AttachShader       func(program, shader uint32)
	BindAttribLocation func(program, index uint32, name string)
	LinkProgram        func(program uint32)
	GetProgramiv       func(program, name uint32, value *int32)
	GetProgramInfoLog  func(program uint32, size int32, length *int32, log []byte)
	UseProgram         func(program uint32)

	GenVertexArrays         func(n int32, arrays *uint32)
	BindVertexArray         func(array uint32)
	EnableVertexAttribArray func(index uint32)
	VertexAttribPointer     func(index uint32, size int32, typ uint32, normalized bool, stride int32, offset uintptr)

	Viewport   func(x, y, width, height int32)
	ClearColor func(red, green, blue, alpha float32)
	Clear      func(mask uint32)
	BlendFunc  func(source, destination uint32)
	PointSize  func(size float32) `gl:"optional"`
	DrawArrays func(mode uint32, first, count int32)
}

// load finds the functions of the current context.
func (f *Functions) load() error {
	c, err := gl.Current()
	if err != nil {
		return err
	}
	return gl.Bind(f, "gl", c.Library)
}

// NewBuffer returns a buffer object that holds data, and leaves it bound as the array buffer.
func (f *Functions) NewBuffer(data []byte) (name uint32) {
	f.GenBuffers(1, &name)
	f.BindBuffer(ArrayBuffer, name)
	f.BufferData(ArrayBuffer, len(data), data, DynamicDraw)
	return name
}

// BufferBytes returns the first bytes of a buffer object, or nil if it cannot be mapped.
// It leaves that bound as the array buffer.
func (f *Functions) BufferBytes(name uint32, size int) []byte {
	const read = 1
	f.BindBuffer(ArrayBuffer, name)
	mapped := f.MapBufferRange(ArrayBuffer, 0, size, read)
	if mapped == nil {
		return nil
	}
	defer f.UnmapBuffer(ArrayBuffer)
	return append([]byte(nil), unsafe.Slice(mapped, size)...)
}

// NewTexture returns a 2D texture of one of [gl.Formats], and leaves it bound. Its texels may be nil.
func (f *Functions) NewTexture(internal uint32, width, height int, texels []byte) (name uint32) {
	format := gl.Formats[internal]
	f.GenTextures(1, &name)
	f.BindTexture(Texture2D, name)
	f.PixelStorei(UnpackAlignment, 1)
	f.TexImage2D(Texture2D, 0, internal, int32(width), int32(height), 0, format.Channels, format.Type, texels)
	return name
}

// TextureBytes returns the texels of such a texture, and leaves it bound. It is not for OpenGL ES.
func (f *Functions) TextureBytes(name, internal uint32, width, height int) []byte {
	format := gl.Formats[internal]
	texels := make([]byte, width*height*format.Bytes)
	f.BindTexture(Texture2D, name)
	f.PixelStorei(PackAlignment, 1)
	f.GetTexImage(Texture2D, 0, format.Channels, format.Type, texels)
	return texels
}
