package imaging

// RGBA is a pixel of four bytes, with red in the lowest. It is solid if its
// alpha is not zero, and otherwise void. Alpha is never a weight, and the
// colour is not premultiplied.
type RGBA uint32

// PackRGBA returns the pixel with the given channels, each modulo 256.
func PackRGBA(r, g, b, a int32) RGBA {
	return RGBA(r&0xff) | RGBA(g&0xff)<<8 | RGBA(b&0xff)<<16 | RGBA(a)<<24
}

// Unpack returns the channels of p, each from 0 to 255.
func (p RGBA) Unpack() (r, g, b, a int32) {
	return int32(p & 0xff), int32(p >> 8 & 0xff), int32(p >> 16 & 0xff), p.alpha()
}

// Solid reports whether p's alpha is not zero.
func (p RGBA) Solid() bool { return p.alpha() != 0 }

func (p RGBA) alpha() int32 { return int32(p >> 24) }

// RGB210 is a pixel of three signed 10-bit channels, with red in the lowest
// bits. It is solid if bit 31 is set. It can hold the difference of two [RGBA].
type RGB210 uint32

// PackRGB210 returns the pixel with the given colour, each channel modulo
// 1024. It is solid if a is positive.
func PackRGB210(r, g, b, a int32) RGB210 {
	p := RGB210(r&0x3ff) | RGB210(g&0x3ff)<<10 | RGB210(b&0x3ff)<<20
	if a > 0 {
		p |= 1 << 31
	}
	return p
}

// Unpack returns the colour of p, each channel from -512 to 511, and an alpha
// of 255 or 0.
func (p RGB210) Unpack() (r, g, b, a int32) {
	return int32(p<<22) >> 22, int32(p<<12) >> 22, int32(p<<2) >> 22, int32(p) >> 31 & 0xff
}

// Solid reports whether bit 31 of p is set.
func (p RGB210) Solid() bool { return p>>31 != 0 }

// Float2 is a pair of numbers that are resampled independently, such as a
// texture coordinate.
type Float2 struct{ X, Y float32 }
