package gl

// A Format is how texels lie in memory: OpenGL's format and type for a transfer that
// converts nothing.
type Format struct {
	Channels, Type uint32
	Bytes          int // of a texel
}

// From glcorearb.h.
const (
	red, rg, rgb, rgba                             = 0x1903, 0x8227, 0x1907, 0x1908
	redInteger, rgInteger, rgbInteger, rgbaInteger = 0x8d94, 0x8228, 0x8d98, 0x8d99

	int8s, uint8s, int16s, uint16s, int32s, uint32s = 0x1400, 0x1401, 0x1402, 0x1403, 0x1404, 0x1405
	float32s, float16s, packed1010102               = 0x1406, 0x140b, 0x8368

	srgb8, srgb8Alpha8, rgb10A2 = 0x8c41, 0x8c43, 0x8059
)

// Formats has the sized internal formats whose every bit pattern is a texel.
var Formats = func() map[uint32]Format {
	plain, integer := [4]uint32{red, rg, rgb, rgba}, [4]uint32{redInteger, rgInteger, rgbInteger, rgbaInteger}
	all := map[uint32]Format{srgb8: {rgb, uint8s, 3}, srgb8Alpha8: {rgba, uint8s, 4}, rgb10A2: {rgba, packed1010102, 4}}
	for _, family := range []struct {
		internal, channels [4]uint32 // for R, RG, RGB and RGBA
		typ                uint32
		bytes              int
	}{
		{[4]uint32{0x8229, 0x822b, 0x8051, 0x8058}, plain, uint8s, 1},    // 8
		{[4]uint32{0x822a, 0x822c, 0x8054, 0x805b}, plain, uint16s, 2},   // 16
		{[4]uint32{0x822d, 0x822f, 0x881b, 0x881a}, plain, float16s, 2},  // 16F
		{[4]uint32{0x822e, 0x8230, 0x8815, 0x8814}, plain, float32s, 4},  // 32F
		{[4]uint32{0x8231, 0x8237, 0x8d8f, 0x8d8e}, integer, int8s, 1},   // 8I
		{[4]uint32{0x8232, 0x8238, 0x8d7d, 0x8d7c}, integer, uint8s, 1},  // 8UI
		{[4]uint32{0x8233, 0x8239, 0x8d89, 0x8d88}, integer, int16s, 2},  // 16I
		{[4]uint32{0x8234, 0x823a, 0x8d77, 0x8d76}, integer, uint16s, 2}, // 16UI
		{[4]uint32{0x8235, 0x823b, 0x8d83, 0x8d82}, integer, int32s, 4},  // 32I
		{[4]uint32{0x8236, 0x823c, 0x8d71, 0x8d70}, integer, uint32s, 4}, // 32UI
	} {
		for i, internal := range family.internal {
			all[internal] = Format{family.channels[i], family.typ, (i + 1) * family.bytes}
		}
	}
	return all
}()

// unsizedFormats are the internal formats that leave the size to the driver, if it has chosen 8 bits.
var unsizedFormats = map[uint32]Format{red: {red, uint8s, 1}, rg: {rg, uint8s, 2}, rgb: {rgb, uint8s, 3}, rgba: {rgba, uint8s, 4}}

// alwaysReadable reports whether OpenGL ES must let a framebuffer of the format be read in it.
func (f Format) alwaysReadable() bool {
	return f.Channels == rgba && (f.Type == uint8s || f.Type == float32s || f.Type == packed1010102) ||
		f.Channels == rgbaInteger && (f.Type == int32s || f.Type == uint32s)
}

// A pixelStore is the names of the settings for one direction of transfers, and its buffer's binding.
type pixelStore struct {
	buffer    bindingPoint
	alignment uint32
	zeroed    []uint32 // the others, all of which are off at zero
}

func (c *Context) packing() pixelStore {
	s := pixelStore{pixelPackBuffer, 0x0d05, []uint32{0x0d02, 0x0d03, 0x0d04}} // ROW_LENGTH, SKIP_ROWS, SKIP_PIXELS
	if !c.es {
		s.zeroed = append(s.zeroed, 0x0d00, 0x806b, 0x806c) // SWAP_BYTES, SKIP_IMAGES, IMAGE_HEIGHT
	}
	if c.extensions["GL_MESA_pack_invert"] {
		s.zeroed = append(s.zeroed, 0x8758)
	}
	if c.extensions["GL_ANGLE_pack_reverse_row_order"] {
		s.zeroed = append(s.zeroed, 0x93a4)
	}
	return s
}

func (c *Context) unpacking() pixelStore {
	s := pixelStore{pixelUnpackBuffer, 0x0cf5, []uint32{0x0cf2, 0x0cf3, 0x0cf4, 0x806d, 0x806e}} // as above
	if !c.es {
		s.zeroed = append(s.zeroed, 0x0cf0) // SWAP_BYTES
	}
	return s
}

// packTightly makes transfers use a buffer object, or the host's memory for zero, with
// nothing between rows. That lasts until restore is called.
func (c *Context) packTightly(s pixelStore, buffer uint32) (restore func()) {
	changed := map[uint32]int32{}
	set := func(name uint32, value int32) {
		if old := c.integer(name); old != value {
			changed[name] = old
			c.PixelStorei(name, value)
		}
	}
	set(s.alignment, 1)
	for _, name := range s.zeroed {
		set(name, 0)
	}
	unbind := c.bind(c.BindBuffer, s.buffer, buffer)
	return func() {
		unbind()
		for name, old := range changed {
			c.PixelStorei(name, old)
		}
	}
}
