package main

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/jpeg"
	"image/png"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
)

// encoded returns a 16x8 picture, whose left half is white, as PNG and as JPEG.
func encoded(t *testing.T) (asPNG, asJPEG []byte) {
	m := image.NewGray(image.Rect(0, 0, 16, 8))
	for i := range m.Pix {
		if i%16 < 8 {
			m.Pix[i] = 255
		}
	}
	var p, j bytes.Buffer
	check(t, png.Encode(&p, m))
	check(t, jpeg.Encode(&j, m, nil))
	return p.Bytes(), j.Bytes()
}

func TestOrientation(t *testing.T) {
	t.Chdir(t.TempDir())
	_, data := encoded(t)
	// Orientation 6 asks for a quarter turn clockwise.
	const exif = "\xff\xe1\x00\x22Exif\x00\x00MM\x00\x2a\x00\x00\x00\x08\x00\x01" +
		"\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00" + "\x00\x00\x00\x00"
	check(t, os.WriteFile("me@1,2 é.jpg", slices.Concat(data[:2], []byte(exif), data[2:]), 0o666))
	p, err := readPicture("me@1,2 é.jpg@-3,+4")
	check(t, err)
	top, _, _, _ := p.At(7, 0).RGBA()
	bottom, _, _, _ := p.At(0, 15).RGBA()
	if p.Bounds().Size() != image.Pt(8, 16) || p.at != image.Pt(-3, 4) || top != 0xffff || bottom != 0 {
		t.Errorf("got %v at %v, from %x down to %x; want 8x16 at (-3,4), from white to black", p.Bounds(), p.at, top, bottom)
	}
}

func TestBadInput(t *testing.T) {
	t.Chdir(t.TempDir())
	good, asJPEG := encoded(t)
	huge := slices.Clone(good)
	copy(huge[16:], "\x00\x0f\x42\x40\x00\x0f\x42\x40")
	binary.BigEndian.PutUint32(huge[29:], crc32.ChecksumIEEE(huge[12:29]))
	for name, data := range map[string][]byte{
		"panorama.png": good, "huge.png": huge, "short.png": good[:len(good)-20], "short.jpg": asJPEG[:len(asJPEG)-8],
		"empty.png": nil, "text.png": []byte("no picture"),
	} {
		check(t, os.WriteFile(name, data, 0o666))
	}
	for _, tt := range []struct {
		args  string
		width int
		want  string
	}{
		{"panorama.png", 0, "want file@x,y"},
		{"panorama.png@1.5,0", 0, "want file@x,y"},
		{"panorama.png@0,99999999999999999999", 0, "want file@x,y"},
		{"absent.png@0,0", 0, "open absent.png"},
		{"empty.png@0,0", 0, "not a readable PNG or JPEG"},
		{"text.png@0,0", 0, "not a readable PNG or JPEG"},
		{"short.png@0,0", 0, "cut short"},
		{"short.jpg@0,0", 0, "cut short"},
		{"huge.png@0,0", 0, "the picture is 1000000x1000000"},
		{"panorama.png@0,0 panorama.png@999999999,0", 0, "the panorama is 1000000015x8"},
		{"panorama.png@0,0", -20, "the panorama is -20x8"},
		{"panorama.png@0,0", 15, "picture 1 is 16 wide"},
		{"panorama.png@0,0", 0, "panorama.png is one of the inputs"},
	} {
		sc, err := newScene(strings.Fields(tt.args), tt.width)
		if err == nil {
			err = run(t.Context(), io.Discard, sc, []string{"cpu"}, ".")
		}
		if err == nil || !strings.Contains(err.Error(), tt.want) {
			t.Errorf("%s: got %v, want %q", tt.args, err, tt.want)
		}
	}
}
