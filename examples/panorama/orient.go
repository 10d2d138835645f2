package main

import (
	"image"
	"image/color"
	"io"

	"github.com/bep/imagemeta"
)

var formats = map[string]imagemeta.ImageFormat{"jpeg": imagemeta.JPEG, "png": imagemeta.PNG}

// upright returns m as viewers show it. Cameras store a picture as the sensor
// lay, with an EXIF tag that says how to turn it.
func upright(m image.Image, file io.ReadSeeker, format string) (image.Image, error) {
	_, err := imagemeta.Decode(imagemeta.Options{
		R: file, ImageFormat: formats[format], Sources: imagemeta.EXIF,
		ShouldHandleTag: func(tag imagemeta.TagInfo) bool { return tag.Namespace == "IFD0" && tag.Tag == "Orientation" },
		HandleTag: func(tag imagemeta.TagInfo) error {
			if o, ok := tag.Value.(uint16); ok && o >= 2 && o <= 8 {
				m = turned{Image: m, transpose: o >= 5, flipX: o == 2 || o == 3 || o >= 7, flipY: o == 3 || o == 4 || o == 6 || o == 7}
			}
			return imagemeta.ErrStopWalking
		},
	})
	return m, err
}

// A turned image is another one, flipped and then transposed.
type turned struct {
	image.Image
	flipX, flipY, transpose bool
}

func (t turned) Bounds() image.Rectangle {
	r := t.Image.Bounds()
	if t.transpose {
		return image.Rect(r.Min.Y, r.Min.X, r.Max.Y, r.Max.X)
	}
	return r
}

func (t turned) At(x, y int) color.Color {
	r := t.Image.Bounds()
	if t.transpose {
		x, y = y, x
	}
	if t.flipX {
		x = r.Min.X + r.Max.X - 1 - x
	}
	if t.flipY {
		y = r.Min.Y + r.Max.Y - 1 - y
	}
	return t.Image.At(x, y)
}
