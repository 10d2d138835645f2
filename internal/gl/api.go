package gl

import (
	"reflect"

	"github.com/ebitengine/purego"

	"github.com/lockstep-go/lockstep/internal/ffi"
)

// Bind makes each field of the struct that table points to call the C function of its
// name, after a prefix. Those that lib lacks stay nil, and the error names them unless
// their tag is gl:"optional".
//
// Unlike an [ffi.Func], these have types. Apple's arm64 packs arguments on the stack
// by their sizes, and some of OpenGL's functions have eleven.
func Bind(table any, prefix string, lib ffi.Library) error {
	b := ffi.Binder{Library: lib}
	for field, value := range reflect.ValueOf(table).Elem().Fields() {
		if address := lib(prefix + field.Name); address != 0 {
			purego.RegisterFunc(value.Addr().Interface(), address)
		} else if field.Tag.Get("gl") != "optional" {
			b.Required(prefix + field.Name)
		}
	}
	return b.Err()
}

// api holds the functions that the package uses. All that are not optional are in both
// OpenGL 3.2 and OpenGL ES 3.0.
type api struct {
	GetString     func(name uint32) string
	GetStringi    func(name, index uint32) string
	GetIntegerv   func(name uint32, value *int32)
	Finish        func()
	MemoryBarrier func(barriers uint32) `gl:"optional"`

	IsBuffer               func(buffer uint32) bool
	GenBuffers             func(n int32, buffers *uint32)
	DeleteBuffers          func(n int32, buffers *uint32)
	BindBuffer             func(target, buffer uint32)
	GetBufferParameteri64v func(target, name uint32, value *int64)
	BufferData             func(target uint32, size int, data []byte, usage uint32)
	BufferSubData          func(target uint32, offset, size int, data []byte)
	GetBufferSubData       func(target uint32, offset, size int, data []byte) `gl:"optional"`
	CopyBufferSubData      func(from, to uint32, fromOffset, toOffset, size int)
	MapBufferRange         func(target uint32, offset, size int, access uint32) *byte
	UnmapBuffer            func(target uint32) bool

	// Pixels are an address, or an offset into the buffer object that is bound for them.
	IsTexture              func(texture uint32) bool
	BindTexture            func(target, texture uint32)
	GetTextureParameteriv  func(texture, name uint32, value *int32)                    `gl:"optional"`
	GetTexLevelParameteriv func(target uint32, level int32, name uint32, value *int32) `gl:"optional"`
	PixelStorei            func(name uint32, value int32)
	TexSubImage2D          func(target uint32, level, x, y, width, height int32, format, typ uint32, pixels uintptr)
	TexSubImage3D          func(target uint32, level, x, y, z, width, height, depth int32, format, typ uint32, pixels uintptr)
	GetTexImage            func(target uint32, level int32, format, typ uint32, pixels uintptr) `gl:"optional"`

	GenFramebuffers         func(n int32, framebuffers *uint32)
	DeleteFramebuffers      func(n int32, framebuffers *uint32)
	BindFramebuffer         func(target, framebuffer uint32)
	FramebufferTexture2D    func(target, attachment, textureTarget, texture uint32, level int32)
	FramebufferTextureLayer func(target, attachment, texture uint32, level, layer int32)
	CheckFramebufferStatus  func(target uint32) uint32
	ReadPixels              func(x, y, width, height int32, format, typ uint32, pixels uintptr)
}

// From glcorearb.h.
const (
	versionString   = 0x1f02
	extensionString = 0x1f03
	numExtensions   = 0x821d
	allBarrierBits  = 0xffffffff

	bufferSize             = 0x8764
	bufferMapped           = 0x88bc
	bufferAccessFlags      = 0x911f
	bufferImmutableStorage = 0x821f
	mapReadBit             = 0x0001
	mapPersistentBit       = 0x0040
	streamRead             = 0x88e1
	dynamicCopy            = 0x88ea

	textureWidth          = 0x1000
	textureHeight         = 0x1001
	textureInternalFormat = 0x1003
	textureTarget         = 0x1006
	textureRedSize        = 0x805c
	textureDepth          = 0x8071

	readFramebuffer               = 0x8ca8
	readFramebufferBinding        = 0x8caa
	framebufferComplete           = 0x8cd5
	colorAttachment0              = 0x8ce0
	implementationColorReadType   = 0x8b9a
	implementationColorReadFormat = 0x8b9b
)

// A bindingPoint is a target, and the name under which its binding is asked for.
type bindingPoint struct{ target, binding uint32 }

var (
	copyReadBuffer    = bindingPoint{0x8f36, 0x8f36}
	copyWriteBuffer   = bindingPoint{0x8f37, 0x8f37}
	pixelPackBuffer   = bindingPoint{0x88eb, 0x88ed}
	pixelUnpackBuffer = bindingPoint{0x88ec, 0x88ef}
)

// bind binds an object with one of the glBind functions, until restore is called.
func (c *Context) bind(bind func(target, name uint32), at bindingPoint, name uint32) (restore func()) {
	old := uint32(c.integer(at.binding))
	bind(at.target, name)
	return func() { bind(at.target, old) }
}
